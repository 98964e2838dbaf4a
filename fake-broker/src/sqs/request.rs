//! From a target and a body to something that the broker can run.

use super::receive::View;
use super::*;

pub(crate) enum Request {
    /// Apart from the rest because it can wait.
    Receive(QueueId, Receive, View),
    Call(Call<Value>),
}

impl Request {
    /// A request that cannot be decoded becomes a call that fails, so that it takes a round trip too.
    pub fn decode(broker: &Broker, endpoint: &str, target: &str, body: &[u8]) -> Self {
        Self::route(broker, endpoint, target, body)
            .unwrap_or_else(|error| Self::Call(queues::manage(None, |_, _| Err(error))))
    }

    fn route(broker: &Broker, endpoint: &str, target: &str, body: &[u8]) -> Result<Self, Error> {
        let unsupported =
            || ErrorKind::UnsupportedOperation.because(format!("winddown's SQS does not support {target:?}"));
        let operation = target.strip_prefix("AmazonSQS.").ok_or_else(unsupported)?;
        let body = &Body(serde_json::from_slice(body).map_err(malformed)?);
        let queue = || body.queue(broker);
        Ok(Self::Call(match operation {
            "ReceiveMessage" => return receive::decode(queue()?, body.read()?),
            "SendMessage" => messages::send(queue()?, body.read()?)?,
            "DeleteMessage" => messages::delete(queue()?, body.read()?)?,
            "ChangeMessageVisibility" => messages::change_visibility(queue()?, body.read()?)?,
            "SendMessageBatch" => batches::send(queue()?, body.read()?)?,
            "DeleteMessageBatch" => batches::delete(queue()?, body.read()?)?,
            "ChangeMessageVisibilityBatch" => batches::change_visibility(queue()?, body.read()?)?,
            "CreateQueue" => queues::create(endpoint.into(), body.read()?),
            "GetQueueUrl" => queues::url(endpoint.into(), body.read()?),
            "ListQueues" => queues::list(endpoint.into(), body.read()?),
            "GetQueueAttributes" => queues::get_attributes(queue()?, body.read()?),
            "SetQueueAttributes" => queues::set_attributes(queue()?, body.read()?),
            "PurgeQueue" => queues::purge(queue()?),
            "DeleteQueue" => queues::delete(queue()?),
            _ => return Err(unsupported()),
        }))
    }
}

struct Body(Value);

impl Body {
    fn read<T: serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(&self.0).map_err(malformed)
    }

    fn queue(&self, broker: &Broker) -> Result<QueueId, Error> {
        #[derive(Deserialize)]
        #[serde(rename_all = "PascalCase")]
        struct Addressed {
            queue_url: Option<String>,
        }
        let url = required("QueueUrl", self.read::<Addressed>()?.queue_url)?;
        broker.find(url.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
    }
}

fn malformed(error: serde_json::Error) -> Error {
    invalid(format!("the request's body is malformed: {error}"))
}

pub(super) fn required<T>(name: &str, value: Option<T>) -> Result<T, Error> {
    value.ok_or_else(|| ErrorKind::MissingParameter.because(format!("the request must contain {name}")))
}

pub(super) fn unsigned(name: &str, value: i64) -> Result<u64, Error> {
    let negative = |_| invalid(format!("{name} is {value}, but must not be negative"));
    value.try_into().map_err(negative)
}

pub(super) fn seconds(name: &str, value: Option<i64>) -> Result<Option<Duration>, Error> {
    value.map(|value| unsigned(name, value).map(Duration::from_secs)).transpose()
}
