//! The program's clients: a health probe, a one-shot request, and a request on a connection that then stays open.

use std::cell::Cell;
use std::error::Error;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper::client::conn::http1;
use hyper::{Method, StatusCode, header};
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use winddown_harness::fake::Actor;
use winddown_harness::{Violation, Window};

use super::{Fake, Standing};
use crate::exec::environment::Environment;
use crate::exec::hub::Hub;
use crate::exec::port::{Port, connect};
use crate::exec::rules;
use crate::exec::subject::{Request, Subject};

/// Nothing announces a new listener, so it is asked for this often.
const KNOCK: Duration = Duration::from_millis(20);
const SEND: Window = Window::millis(0, 1000);

type Answer = Result<StatusCode, Box<dyn Error>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Connection {
    OneShot,
    KeepAlive,
}

pub struct Http {
    hub: Rc<Hub>,
    actor: Actor,
    port: Port,
    request: Request,
    probe: Request,
    finished: Cell<bool>,
}

impl Http {
    pub fn new(subject: &Subject, hub: &Rc<Hub>, environment: &mut Environment) -> io::Result<Rc<Http>> {
        let (port, actor) = (Port::claim()?, hub.world().actor("http"));
        environment.set("PORT", port.number.to_string());
        actor.require("request", || Violation::new(rules::VACUOUS, "no run got as far as sending a request"));
        let probe = Request { method: Method::GET, path: subject.health.clone(), body: String::new() };
        let request = subject.request.clone();
        Ok(Rc::new(Http { hub: hub.clone(), actor, port, request, probe, finished: Cell::new(false) }))
    }

    pub async fn wait_for_listener(&self) -> TcpStream {
        loop {
            match connect(self.port.number).await {
                Ok(stream) => return stream,
                Err(_) => tokio::time::sleep(KNOCK).await,
            }
        }
    }

    /// One request at a time, so that each has reached even a server with one thread before a signal follows it.
    pub async fn drive(self: Rc<Self>, first: TcpStream) {
        let http = self.clone();
        tokio::task::spawn_local(async move {
            http.hub.world().stop_request().await;
            http.actor.step("late_probe", Window::ANY_TIME).wait().await;
            http.probe(connect(http.port.number).await).await;
        });
        self.probe(Ok(first)).await;
        let mut usual = None;
        for (number, connection) in [(1, Connection::OneShot), (2, Connection::KeepAlive)] {
            self.hub.progressed.set(true);
            self.actor.step("send", SEND).wait().await;
            if self.hub.world().is_stop_requested() {
                break;
            }
            usual = self.request(number, connection, usual).await;
        }
        self.finished.set(true);
    }

    /// A probe only tells the story: once the program is stopping, to refuse it is as good as to answer.
    async fn probe(&self, stream: io::Result<TcpStream>) {
        let answer = async { self.exchange(stream?, &self.probe, Connection::OneShot).await }.await;
        self.hub.stir();
        let (event, what) = match answer {
            Ok(status) if status.is_server_error() => ("unhealthy", format!("gets {status}")),
            Ok(status) => ("healthy", format!("gets {status}")),
            Err(_) => ("unreachable", "gets no answer".into()),
        };
        self.actor.event(event).say(|| format!("the probe of {} {what}", self.probe.path));
    }

    async fn request(&self, number: u64, connection: Connection, usual: Option<StatusCode>) -> Option<StatusCode> {
        let Request { method, path, .. } = &self.request;
        let kept = if connection == Connection::KeepAlive { " on a keep-alive connection" } else { "" };
        self.actor.event("request").item(number).say(|| format!("sends request #{number}, {method} {path}{kept}"));
        let in_flight = self.actor.in_flight("request", None);
        let answer = async { self.exchange(connect(self.port.number).await?, &self.request, connection).await }.await;
        drop(in_flight);
        self.hub.stir();

        let stopping = self.hub.world().is_stop_requested();
        let fail =
            |rule, what: String| self.hub.fail(Violation::new(rule, format!("{method} {path} {what}")).about(number));
        match &answer {
            Ok(status) => {
                self.actor.event("response").item(number).say(|| format!("gets {status} for #{number}"));
                // 503 is a decision, and tells the client to try elsewhere.
                let broke = status.is_server_error() && *status != StatusCode::SERVICE_UNAVAILABLE;
                if let Some(usual) = usual.filter(|usual| stopping && broke && !usual.is_server_error()) {
                    fail(rules::REQUEST_FAILED, format!("got {status} during the stop, and {usual} before it"));
                }
            }
            Err(error) => {
                self.actor.event("cut").item(number).say(|| format!("gets no whole answer to #{number}: {error}"));
                match stopping {
                    true => fail(
                        rules::REQUEST_CUT_OFF,
                        "was in flight at the stop request, and never answered in full".into(),
                    ),
                    false => fail(rules::VACUOUS, format!("failed before any stop request: {error}")),
                }
            }
        }
        answer.ok()
    }

    async fn exchange(&self, stream: TcpStream, request: &Request, connection: Connection) -> Answer {
        let mut head = hyper::Request::builder().method(&request.method).uri(request.path.clone());
        head = head.header(header::HOST, format!("localhost:{}", self.port.number));
        if connection == Connection::OneShot {
            head = head.header(header::CONNECTION, "close");
        }
        if !request.body.is_empty() {
            head = head.header(header::CONTENT_TYPE, "application/json");
        }
        let (mut sender, socket) = http1::handshake(TokioIo::new(stream)).await?;
        let socket = tokio::task::spawn_local(socket);
        let response = sender.send_request(head.body(Full::new(Bytes::from(request.body.clone())))?).await?;
        let (head, mut body) = response.into_parts();
        while body.frame().await.transpose()?.is_some() {}

        if connection == Connection::KeepAlive {
            let (hub, actor) = (self.hub.clone(), self.actor.clone());
            tokio::task::spawn_local(async move {
                let _open = (sender, actor.in_flight("idle_connection", None));
                let _ = socket.await;
                hub.stir();
                actor.event("closed").say(|| "sees the keep-alive connection closed".into());
            });
        }
        Ok(head.status)
    }
}

impl Fake for Http {
    fn standing(&self) -> Standing {
        if !self.hub.ready.initialized() {
            Standing::Untouched("listened on PORT".into())
        } else if self.finished.get() {
            Standing::Done
        } else {
            Standing::Unfinished("a request was still unanswered after a whole grace with no signal".into())
        }
    }
}
