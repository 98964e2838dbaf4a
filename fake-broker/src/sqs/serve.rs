//! The protocol inside a run, through the same steps and checks as the typed client.

use winddown_harness::fake::Site;

use super::*;
use crate::fake::{Receiving, round_trip};
use crate::model::Predictable;
use crate::{Client, Queue};

impl Client {
    /// Answers one request of the SQS JSON protocol, for any queue of the run. `target` is the `X-Amz-Target`
    /// header.
    ///
    /// Dropping the future is a client's closing its connection. The only error is
    /// [`ErrorKind::ConnectionLost`], on which a server should close the connection without a response.
    pub fn handle(&self, target: &str, body: &[u8]) -> impl Future<Output = Result<Response, Error>> + Send + use<> {
        self.handle_at(ENDPOINT, target, body)
    }

    /// As [`Client::handle`], for a server whose queue URLs begin with `endpoint`.
    pub fn handle_at(
        &self,
        endpoint: &str,
        target: &str,
        body: &[u8],
    ) -> impl Future<Output = Result<Response, Error>> + Send + use<> {
        self.serve(endpoint, target, body, None)
    }

    pub(crate) fn serve(
        &self,
        endpoint: &str,
        target: &str,
        body: &[u8],
        site: Option<Site>,
    ) -> impl Future<Output = Result<Response, Error>> + Send + use<> {
        let fake = self.fake.clone();
        let request = Request::decode(&fake.state.lock().broker, endpoint, target, body);
        async move {
            let result = match request {
                Request::Call(call) => round_trip(fake, call, site).await,
                Request::Receive(queue, receive, view) => {
                    let messages = Receiving::begin(fake.clone(), queue, receive, site).await;
                    messages.map(|messages| view.encode(&fake.state.lock().broker, &messages))
                }
            };
            match result {
                Err(error) if error.kind() == ErrorKind::ConnectionLost => Err(error),
                result => Ok(result.into()),
            }
        }
    }
}

impl Queue {
    /// The URL by which an SQS client names this queue.
    pub fn url(&self) -> String {
        let Client { fake, queue } = self.client();
        queue_url(ENDPOINT, fake.state.lock().broker.name(queue))
    }
}

/// Answers one request from a bare model, at once: a long poll does not wait, and nothing is checked.
///
/// `target` is the `X-Amz-Target` header.
pub fn answer(broker: &mut Broker, now: Duration, target: &str, body: &[u8]) -> Response {
    Response::from(match Request::decode(broker, ENDPOINT, target, body) {
        Request::Call(call) => (call.run)(broker, now, &mut Predictable),
        Request::Receive(queue, receive, view) => broker
            .accept(now, queue, &receive)
            .and_then(|_| broker.claim(now, queue, &receive))
            .map(|messages| view.encode(broker, &messages)),
    })
}
