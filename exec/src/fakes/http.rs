//! The program's clients: a health probe, a one-shot request, and a request on a connection that then stays open.

use std::cell::RefCell;

use hyper::body::Body;
use hyper::client::conn::http1;
use hyper::http::uri::PathAndQuery;
use hyper::{Method, StatusCode, header};
use winddown_harness::Violation;

use super::port::Port;
use super::*;
use crate::rules;
use crate::settings::Request;
use crate::state::Need;
use crate::state::answer::{Answer, Framing, is_good};

/// Nothing announces a new listener, so it is asked for this often.
const CONNECT_INTERVAL: Duration = Duration::from_millis(20);
/// A server that is not yet healthy is left in peace for this long.
const RETRY: Duration = Duration::from_millis(100);
const SEND: Window = Window::millis(0, 1000);

type Exchanged = Result<Answer, Box<dyn Error>>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Connection {
    OneShot,
    KeepAlive,
}

pub struct Http {
    run: Rc<Run>,
    actor: Actor,
    port: Port,
    probe: Request,
    completion: RefCell<Completion>,
}

impl Http {
    pub fn new(run: &Rc<Run>, command: &mut Command) -> io::Result<Rc<Http>> {
        let (port, actor) = (Port::claim()?, run.world().actor("http"));
        command.env("PORT", port.number.to_string());
        actor.require("request", || Violation::new(rules::VACUOUS, "no run got as far as sending a request"));
        let path = run.exec.subject.health.clone().unwrap_or(PathAndQuery::from_static("/health"));
        let probe = Request { method: Method::GET, path, body: String::new() };
        let completion = Completion::Unused("listened on PORT".into()).into();
        Ok(Rc::new(Http { run: run.clone(), actor, port, probe, completion }))
    }

    pub async fn wait_for_listener(&self) -> TcpStream {
        loop {
            match connect(self.port.number).await {
                Ok(stream) => return stream,
                Err(_) => tokio::time::sleep(CONNECT_INTERVAL).await,
            }
        }
    }

    /// One request at a time, so that each has reached even a server with one thread before a signal follows it.
    pub async fn drive(self: Rc<Self>, first: TcpStream) {
        self.set_under_way();
        let http = self.clone();
        tokio::task::spawn_local(async move {
            http.run.world().stop_request().await;
            http.actor.step("late_probe", Window::ANY_TIME).wait().await;
            // It only tells the story: once the program is stopping, to refuse it is as good as to answer.
            let status = http.status_of(&http.probe, None).await;
            http.tell_probe(&http.probe, status);
        });
        // A server may lack a path that the user has not named. It then cannot say that it is well, only that it is not.
        let is_well = |status: Option<StatusCode>| match self.run.exec.subject.health {
            Some(_) => status.is_some_and(is_good),
            None => status != Some(StatusCode::SERVICE_UNAVAILABLE),
        };
        self.probe_until(&self.probe, Some(first), is_well).await;
        if self.run.provides.contains(&Need::WarmUp) {
            self.probe_until(&self.run.exec.subject.request, None, |status| status.is_some_and(is_good)).await;
        }
        let mut usual = None;
        for (number, connection) in [(1, Connection::OneShot), (2, Connection::KeepAlive)] {
            self.set_under_way();
            self.actor.step("send", SEND).wait().await;
            if self.run.world().is_stop_requested() {
                break;
            }
            usual = self.request(number, connection, usual).await;
        }
        self.completion.replace(Completion::Done);
    }

    fn set_under_way(&self) {
        self.run.mark(Change::Progressed);
        self.completion.replace(Completion::Unfinished(
            "a request was still unanswered after a whole grace with no signal".into(),
        ));
    }

    /// The story gets only the answers that differ from the one before.
    async fn probe_until(
        &self,
        probe: &Request,
        mut stream: Option<TcpStream>,
        is_well: impl Fn(Option<StatusCode>) -> bool,
    ) {
        let mut told = None;
        while !self.run.world().is_stop_requested() {
            let status = self.status_of(probe, stream.take()).await;
            if told.replace(status) != Some(status) {
                self.tell_probe(probe, status);
            }
            if is_well(status) {
                return;
            }
            self.completion
                .replace(Completion::Unhealthy(format!("became healthy: {probe} still gets {}", shown(status))));
            tokio::time::sleep(RETRY).await;
        }
    }

    async fn status_of(&self, probe: &Request, stream: Option<TcpStream>) -> Option<StatusCode> {
        let stream = if let Some(stream) = stream { stream } else { connect(self.port.number).await.ok()? };
        Some(self.exchange(stream, probe, Connection::OneShot).await.ok()?.status)
    }

    fn tell_probe(&self, probe: &Request, status: Option<StatusCode>) {
        self.run.note_activity();
        let event = status.map_or("unreachable", |status| if is_good(status) { "healthy" } else { "unhealthy" });
        self.actor.event(event).say(|| format!("the probe of {} gets {}", probe.path, shown(status)));
    }

    async fn request(&self, number: u64, connection: Connection, usual: Option<StatusCode>) -> Option<StatusCode> {
        let request = &self.run.exec.subject.request;
        let how = if connection == Connection::KeepAlive { " on a keep-alive connection" } else { "" };
        self.actor.event("request").item(number).say(|| format!("sends request #{number}, {request}{how}"));
        let in_flight = self.actor.in_flight("request", None);
        let answer = async { self.exchange(connect(self.port.number).await?, request, connection).await }.await;
        drop(in_flight);
        self.run.note_activity();

        let stopping = self.run.world().is_stop_requested();
        let status = answer.and_then(|answer| match stopping {
            true => self.run.exec.observed.lock().answered_in_stop(&answer).map_err(Into::into),
            false => Ok(self.run.exec.observed.lock().answered(&answer, number)),
        });
        let fail = |rule, what: String| {
            self.run.violations.borrow_mut().push(Violation::new(rule, format!("{request} {what}")).about(number))
        };
        match &status {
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
        status.ok()
    }

    async fn exchange(&self, stream: TcpStream, request: &Request, connection: Connection) -> Exchanged {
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
        let is_stated = body.size_hint().exact().is_some() || head.headers.contains_key(header::TRANSFER_ENCODING);
        let mut answer = Answer::new(head.status, if is_stated { Framing::Stated } else { Framing::Close });
        while let Some(frame) = body.frame().await.transpose()? {
            let push = if self.run.world().is_stop_requested() { Answer::push } else { Answer::push_before_stop };
            push(&mut answer, frame.data_ref().map_or(&[], |bytes| bytes));
        }

        if connection == Connection::KeepAlive {
            let (run, actor) = (self.run.clone(), self.actor.clone());
            tokio::task::spawn_local(async move {
                let _open = (sender, actor.in_flight("idle_connection", None));
                let _ = socket.await;
                run.note_activity();
                actor.event("closed").say(|| "sees the keep-alive connection closed".into());
            });
        }
        Ok(answer)
    }

    pub fn completion(&self) -> Completion {
        self.completion.borrow().clone()
    }
}

fn shown(status: Option<StatusCode>) -> String {
    status.map_or("no answer".into(), |status| status.to_string())
}
