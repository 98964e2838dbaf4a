//! One client's request, from its arrival to its verdict.

mod exchange;
mod sent;
mod verdict;

use winddown_fakes::net::Stream;
use winddown_harness::Window;
use winddown_harness::fake::Actor;

use crate::client::Style;
use crate::{Client, Clients, Fate};
pub use sent::Sent;

struct Attempt {
    client: Client,
    number: u64,
    /// The client whose connection it takes over.
    follows: Option<Sent>,
    sent: Sent,
}

impl Attempt {
    async fn run(self) {
        let comes = self.clients().until_exit(self.arrive()).await == Some(true);
        let routed = self.sent.balancer.as_ref().filter(|_| comes).map(|balancer| balancer.route());
        if self.client.style == Style::Silent {
            drop(routed);
            return self.stay_silent(comes).await;
        }
        let mut connection = None;
        let fate = if comes {
            self.say("request", || format!("a client sends {}", self.label()));
            let _in_flight = self.actor().in_flight("request", None);
            self.judge(self.exchange(&mut connection).await)
        } else {
            self.note_no_answer(|| "was never sent".into());
            Fate::NotSent
        };
        drop(routed);
        if self.client.style == Style::KeepAlive {
            *self.sent.kept.lock() = connection.take();
        }
        let _ = self.sent.fate.set(fate);
        if self.sent.kept.lock().is_some() {
            self.idle().await;
            connection = self.sent.kept.lock().take();
        }
        drop(connection);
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
            self.say("silent", || format!("client #{} connects, and sends nothing", self.number));
        }
        let _ = self.sent.fate.set(Fate::NotSent);
        if stream.is_some() {
            self.idle().await;
        }
    }

    /// Lasts for as long as an idle connection is kept.
    async fn idle(&self) {
        match &self.sent.balancer {
            Some(balancer) => _ = self.clients().until_exit(balancer.idle_timeout()).await,
            None => _ = self.clients().ended.wait().await,
        }
    }

    async fn connect(&self) -> Option<Stream> {
        let stream = self.clients().until_exit(self.clients().address.connect()).await?.ok()?;
        self.clients().track(self.number, stream.tap());
        Some(stream)
    }

    fn clients(&self) -> &Clients {
        &self.sent.clients
    }

    fn actor(&self) -> &Actor {
        self.clients().actor()
    }

    fn label(&self) -> String {
        format!("#{} ({} {})", self.number, self.client.request.method(), self.client.request.uri())
    }

    fn say(&self, event: &'static str, text: impl FnOnce() -> String) {
        self.actor().event(event).item(self.number).say(text);
    }
}
