//! One client's life.

use std::future::pending;

use winddown_fakes::net::Stream;
use winddown_harness::Window;
use winddown_harness::fake::Actor;

use crate::client::Habit;
use crate::{Client, Clients, Fate, Sent};

pub(crate) struct Visit {
    pub(crate) client: Client,
    pub(crate) number: u64,
    /// The client whose connection it takes over.
    pub(crate) follows: Option<Sent>,
    pub(crate) sent: Sent,
}

impl Visit {
    pub(crate) async fn run(self) {
        let comes = self.clients().before_the_end(self.arrive()).await == Some(true);
        let routed = self.sent.balancer.as_ref().filter(|_| comes).map(|balancer| balancer.route());
        if self.client.habit == Habit::Silent {
            drop(routed);
            return self.stay_silent(comes).await;
        }
        let mut channel = None;
        let fate = if comes {
            self.tell("request", || format!("a client sends {}", self.label()));
            let _in_flight = self.actor().in_flight("request", None);
            self.judge(self.exchange(&mut channel).await)
        } else {
            self.note_no_answer(|| "was never sent".into());
            Fate::NotSent
        };
        drop(routed);
        if self.client.habit == Habit::KeepAlive {
            *self.sent.kept.lock() = channel.take();
        }
        let _ = self.sent.fate.set(fate);
        if self.sent.kept.lock().is_some() {
            self.idle().await;
            channel = self.sent.kept.lock().take();
        }
        drop(channel);
    }

    /// Says whether the client comes to this instance.
    async fn arrive(&self) -> bool {
        let is_late = self.client.arrives.is_none() && self.comes_late();
        if let Some(first) = &self.follows {
            first.settled().await;
        }
        if is_late {
            self.clients().stop_requested().await;
        }
        let window = self.client.arrives.unwrap_or(Window::millis(0, if is_late { 100 } else { 30_000 }));
        self.actor().step("arrive", window).item(self.number).wait().await;
        match &self.sent.balancer {
            Some(balancer) => balancer.routes_here().await,
            None => true,
        }
    }

    /// Each client's choice has a name of its own, so that the search sweeps the stop request under each.
    fn comes_late(&self) -> bool {
        let name = format!("{}.{}", self.actor().name(), self.number);
        self.actor().world().actor(&name).choose("late", 2) == 1
    }

    async fn stay_silent(&self, comes: bool) {
        let stream = if comes { self.connect().await } else { None };
        if stream.is_some() {
            self.tell("silent", || format!("client #{} connects, and sends nothing", self.number));
        }
        let _ = self.sent.fate.set(Fate::NotSent);
        if stream.is_some() {
            self.idle().await;
        }
    }

    /// Lasts for as long as an idle connection is kept.
    async fn idle(&self) {
        let timeout = async {
            match &self.sent.balancer {
                Some(balancer) => balancer.idle_timeout().await,
                None => pending().await,
            }
        };
        self.clients().before_the_end(timeout).await;
    }

    pub(crate) async fn connect(&self) -> Option<Stream> {
        let stream = self.clients().before_the_end(self.clients().address.connect()).await?.ok()?;
        self.clients().track(self.number, stream.tap());
        Some(stream)
    }

    pub(crate) fn clients(&self) -> &Clients {
        &self.sent.clients
    }

    pub(crate) fn actor(&self) -> &Actor {
        self.clients().actor()
    }

    pub(crate) fn label(&self) -> String {
        format!("#{} ({} {})", self.number, self.client.request.method(), self.client.request.uri())
    }

    pub(crate) fn tell(&self, event: &'static str, text: impl FnOnce() -> String) {
        self.actor().event(event).item(self.number).say(text);
    }
}
