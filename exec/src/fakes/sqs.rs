//! The fake broker behind a loopback HTTP server, and the messages that the program is sent.

use std::time::SystemTime;

use http_body_util::Limited;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use tokio::net::TcpListener;
use tokio::sync::SetOnce;
use tokio::task::AbortHandle;
use winddown_broker::internal::{Broker, Settings, serve_externally};
use winddown_broker::{NewMessage, Queue, sqs};

use super::*;

/// A held reply must outlast the program's reaction to a few other steps.
const REPLY_TIME: Window = Window::millis(1, 500);
/// SQS takes 1 MiB of messages, which JSON may escape to six times that.
const LARGEST_REQUEST: usize = 8 << 20;

pub struct Server {
    pub sqs: Rc<Sqs>,
    pub task: AbortHandle,
}

pub struct Sqs {
    run: Rc<Run>,
    endpoint: String,
    name: String,
    /// The first is the one that gets messages.
    queues: Vec<Queue>,
    sent: Cell<u16>,
    deliveries: Cell<u16>,
    touched: SetOnce<()>,
    /// Each pending receive holds a clone.
    polls: Rc<()>,
}

pub fn check(subject: &Subject) -> io::Result<()> {
    let mut broker = Broker::default();
    for name in &subject.sqs {
        let refused = |flag, error: winddown_broker::Error| io::Error::other(format!("{flag}: {}", error.message()));
        let queue = broker
            .create_queue(Duration::ZERO, name, Settings::for_name(name))
            .map_err(|error| refused("--sqs", error))?;
        broker
            .send(Duration::ZERO, queue, message(name, &subject.body, 1))
            .map_err(|error| refused("--body", error))?;
    }
    Ok(())
}

fn message(queue: &str, body: &str, number: u16) -> NewMessage {
    let message = NewMessage::new(body.replace("{number}", &number.to_string()));
    // In groups of their own, the messages of a FIFO queue can be in flight together.
    if queue.ends_with(".fifo") {
        // A program may remember deduplication ids from one run to the next.
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        message.group(&number.to_string()).deduplication_id(&format!("{now:x}-{number}"))
    } else {
        message
    }
}

impl Sqs {
    pub async fn serve(run: &Rc<Run>, command: &mut Command) -> io::Result<Server> {
        let subject = &run.exec.subject;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (endpoint, name) = (format!("http://{}", listener.local_addr()?), subject.sqs[0].clone());
        aws::point_at(&endpoint, command);
        command.env("QUEUE_URL", sqs::queue_url(&endpoint, &name));
        serve_externally(run.world(), SystemTime::now());
        let queue = |name: &String| Queue::of(run.world(), name).reply_time(REPLY_TIME).provisional();
        let queues: Vec<_> = subject.sqs.iter().map(queue).collect();
        subject.queues.build(run.world());
        if subject.allow_redelivery {
            queues.iter().for_each(Queue::allow_any_redelivery);
        }
        let (sent, deliveries, touched, polls) = Default::default();
        let sqs = Rc::new(Sqs { run: run.clone(), endpoint, name, queues, sent, deliveries, touched, polls });
        run.spawn(sqs.clone().begin_sending());
        Ok(Server { task: run.spawn(sqs.clone().accept(listener)), sqs })
    }

    fn messages(&self) -> u16 {
        self.run.exec.subject.messages
    }

    pub fn only_polls_wait(&self) -> bool {
        Rc::strong_count(&self.polls) > 1 && self.queues.iter().all(|queue| queue.counts().hidden == 0)
    }

    /// The first message finds a poll waiting, and each of the others is sent when the one before it is delivered.
    async fn begin_sending(self: Rc<Self>) -> io::Result<()> {
        self.touched.wait().await;
        self.run.ready.wait().await;
        if self.run.world().actor(&self.name).choose("backlog", 2) == 1 {
            std::iter::from_fn(|| self.next_message()).for_each(|message| self.queues[0].preload(message));
        }
        self.send_next();
        Ok(())
    }

    fn next_message(&self) -> Option<NewMessage> {
        let number = Some(self.sent.get() + 1).filter(|number| *number <= self.messages())?;
        self.sent.set(number);
        Some(message(&self.name, &self.run.exec.subject.body, number))
    }

    fn send_next(&self) {
        self.run.mark(Change::Progressed);
        if let Some(message) = self.next_message() {
            self.queues[0].send(message);
        }
    }

    async fn accept(self: Rc<Self>, listener: TcpListener) -> io::Result<()> {
        let mut connections = JoinSet::new();
        loop {
            let (stream, _) = listener.accept().await?;
            stream.set_nodelay(true)?;
            while connections.try_join_next().is_some() {}
            let sqs = self.clone();
            let service = service_fn(move |request| sqs.clone().answer(request));
            connections.spawn_local(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
        }
    }

    async fn answer(
        self: Rc<Self>,
        request: hyper::Request<Incoming>,
    ) -> Result<hyper::Response<Full<Bytes>>, Box<dyn Error + Send + Sync>> {
        let (head, body) = request.into_parts();
        let target = head.headers.get("x-amz-target").and_then(|target| target.to_str().ok()).unwrap_or_default();
        if !target.starts_with("AmazonSQS.") {
            let refusal = aws::refusal(&head.headers);
            self.run.give_up(io::Error::other(refusal.clone()));
            return Err(refusal.into());
        }
        let body = Limited::new(body, LARGEST_REQUEST).collect().await?.to_bytes();
        let poll = (target == "AmazonSQS.ReceiveMessage").then(|| self.polls.clone());
        if poll.is_some() || self.messages() == 0 {
            let _ = self.touched.set(());
        }
        self.run.note_activity();
        let answer = self.queues[0].client().handle_at(&self.endpoint, target, &body).await?;
        let delivers = || {
            serde_json::from_slice::<serde_json::Value>(&answer.body).is_ok_and(|reply| reply.get("Messages").is_some())
        };
        if poll.is_some() && self.deliveries.get() < self.messages() && delivers() {
            self.deliveries.set(self.deliveries.get() + 1);
            self.send_next();
        }
        let response = hyper::Response::builder().status(answer.status);
        let response =
            answer.headers.into_iter().fold(response, |response, (name, value)| response.header(name, value));
        Ok(response.body(answer.body.into())?)
    }

    pub fn completion(&self) -> Completion {
        let (name, counts) = (&self.name, self.queues[0].counts());
        if !self.touched.initialized() {
            Completion::Unused(format!("{} {name}", if self.messages() > 0 { "received from" } else { "called" }))
        } else if counts.visible + counts.hidden > 0 {
            let advice = "if the handler refuses the default body, give one with --body";
            Completion::Unfinished(format!("{name} still held a message after a whole grace with no signal: {advice}"))
        } else {
            Completion::Done
        }
    }
}
