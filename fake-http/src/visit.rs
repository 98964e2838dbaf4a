//! One client's life, and the verdict on its request.

use std::future::pending;

use http_body_util::BodyExt;
use hyper::Response;
use hyper::body::{Bytes, Incoming};
use winddown_harness::fake::{Actor, Brief};
use winddown_harness::net::Stream;
use winddown_harness::{Rule, Violation, Window};

use crate::client::Habit;
use crate::dial::{self, Channel};
use crate::fate::{Class, classify};
use crate::upload::Pause;
use crate::{Balancer, Client, Clients, Fate, Sent, rules};

pub(crate) struct Visit {
    pub(crate) clients: Clients,
    pub(crate) balancer: Option<Balancer>,
    pub(crate) client: Client,
    pub(crate) number: u64,
    pub(crate) sent: Sent,
}

/// How a request came to have no whole response.
enum Loss {
    NoConnection,
    Unread,
    NoResponse,
    Truncated,
    TimedOut,
}

impl Visit {
    pub(crate) async fn run(self) {
        let mut channel = None;
        let fate = match self.clients.before_the_end(self.arrive()).await {
            Some(true) if self.client.habit == Habit::Silent => {
                channel = self.connect().await.map(|stream| Box::new(stream) as Channel);
                if channel.is_some() {
                    self.tell("silent", || format!("client #{} connects, and sends nothing", self.number));
                }
                Fate::NotSent
            }
            Some(true) => {
                self.tell("request", || format!("a client sends {}", self.label()));
                let _in_flight = self.actor().in_flight("request", None);
                match self.exchange(&mut channel).await {
                    Ok(response) => self.judge_response(response),
                    Err(loss) => self.judge_loss(loss),
                }
            }
            _ => Fate::NotSent,
        };
        let _ = self.sent.0.set(fate);
        if matches!(self.client.habit, Habit::KeepAlive | Habit::Silent) {
            self.clients.ended.wait().await;
        }
        drop(channel);
    }

    /// Says whether the client comes to this instance.
    async fn arrive(&self) -> bool {
        let window = match self.client.arrives {
            Some(window) => window,
            None if !self.comes_late() => Window::millis(0, 30_000),
            None => {
                self.clients.stop_requested().await;
                Window::millis(0, 100)
            }
        };
        self.actor().step("arrive", window).item(self.number).wait().await;
        match &self.balancer {
            Some(balancer) => balancer.route().await,
            None => true,
        }
    }

    /// Each client's choice has a name of its own, so that the search sweeps the stop request under each.
    fn comes_late(&self) -> bool {
        let name = format!("{}.{}", self.actor().name(), self.number);
        self.actor().world().actor(&name).choose("late", 2) == 1
    }

    async fn connect(&self) -> Option<Stream> {
        let stream = self.clients.before_the_end(self.clients.address.connect()).await?.ok()?;
        self.clients.track(self.number, stream.tap());
        Some(stream)
    }

    async fn exchange(&self, channel: &mut Option<Channel>) -> Result<Response<Bytes>, Loss> {
        let timeout = async {
            match self.client.timeout {
                Some(timeout) => self.actor().step("timeout", timeout).wait().await,
                None => pending().await,
            }
        };
        let response = tokio::select! {
            biased;
            response = self.response_head(channel) => response?,
            () = timeout => return Err(Loss::TimedOut),
        };
        if let Some(pause) = self.pause() {
            pause.await;
        }
        let (mut head, mut body) = response.into_parts();
        let mut kept = Vec::new();
        while let Some(frame) = body.frame().await {
            match frame.map_err(|_| Loss::Truncated)?.into_data() {
                Ok(_) if self.client.habit == Habit::Streaming => {}
                Ok(data) => kept.extend_from_slice(&data),
                Err(frame) => head.headers.extend(frame.into_trailers().unwrap_or_default()),
            }
        }
        Ok(Response::from_parts(head, kept.into()))
    }

    async fn response_head(&self, channel: &mut Option<Channel>) -> Result<Response<Incoming>, Loss> {
        let stream = self.connect().await.ok_or(Loss::NoConnection)?;
        let (tap, outside) = (stream.tap(), &self.clients.outside);
        let (reply, open) = dial::send(&self.client, stream, self.pause(), outside).await.map_err(|_| Loss::Unread)?;
        *channel = Some(open);
        outside.idle().await;
        // A server that has read less than this, the head at least, cannot have begun on the request.
        let opening = tap.written().max(1);
        reply.await.map_err(|error| match tap.read_by_peer() < opening || dial::is_disowned(&error) {
            true => Loss::Unread,
            false => Loss::NoResponse,
        })
    }

    fn pause(&self) -> Option<Pause> {
        let Habit::Slow(window) = self.client.habit else { return None };
        let (clients, number) = (self.clients.clone(), self.number);
        Some(Box::pin(async move {
            let pause = clients.actor().step("pause", window).item(number);
            clients.before_the_end(pause.say(|| format!("the slow client of #{number} goes on")).wait()).await;
        }))
    }

    fn judge_response(&self, response: Response<Bytes>) -> Fate {
        let (class, status) = classify(&response);
        let event = match class {
            _ if self.client.allows_errors => "answered",
            Class::Success => "answered",
            Class::Unavailable => return self.refused(|| format!("with {}", status())),
            Class::ClientError | Class::ServerError => "rejected",
        };
        self.tell(event, || format!("#{} is answered with {}", self.number, status()));
        self.actor().count(event);
        if class == Class::ServerError && !self.client.allows_errors {
            self.fail(rules::SERVER_ERROR, format!("was answered with {}", status()));
        }
        Fate::Answered(Box::new(response))
    }

    fn judge_loss(&self, loss: Loss) -> Fate {
        let what = match loss {
            Loss::NoConnection => return self.refused(|| "for want of a listener".into()),
            Loss::Unread => return self.refused(|| "by a close before the server had taken it".into()),
            Loss::TimedOut => {
                let timeout = Brief(self.client.timeout.unwrap_or_default());
                self.tell("timed_out", || format!("the client of #{} gives up", self.number));
                self.fail(rules::UNANSWERED, format!("was neither answered nor refused in {timeout}"));
                return Fate::CutOff;
            }
            Loss::NoResponse => "with no response",
            Loss::Truncated => "in the middle of the response",
        };
        let cause = if self.clients.ended.initialized() { "the program ended" } else { "its connection closed" };
        self.tell("cut_off", || format!("#{} is cut off: {cause} {what}", self.number));
        self.actor().count("cut_off");
        if !self.client.allows_cut_off {
            self.fail(rules::CUT_OFF, format!("was read by the server, and {cause} {what}"));
        }
        Fate::CutOff
    }

    fn refused(&self, how: impl Fn() -> String) -> Fate {
        self.tell("refused", || format!("#{} is refused {}", self.number, how()));
        self.actor().count("refused");
        // At the program's end, the balancer speaks for itself.
        if self.balancer.as_ref().is_some_and(Balancer::is_routing) && !self.clients.ended.initialized() {
            self.fail(
                rules::REFUSED_TOO_SOON,
                format!("was refused {}, while the load balancer still routed here", how()),
            );
        }
        Fate::Refused
    }

    fn actor(&self) -> &Actor {
        self.clients.actor()
    }

    fn label(&self) -> String {
        format!("#{} ({} {})", self.number, self.client.request.method(), self.client.request.uri())
    }

    fn tell(&self, event: &'static str, text: impl FnOnce() -> String) {
        self.actor().event(event).item(self.number).say(text);
    }

    fn fail(&self, rule: Rule, what: String) {
        let message = format!("{} {} {what}", self.actor().name(), self.label());
        self.actor().world().fail(Violation::new(rule, message).about(self.number));
    }
}
