//! A load balancer that hears of a stop late.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use hyper::StatusCode;
use tokio::sync::SetOnce;
use winddown_fakes::platform::{Instance, RoutedRequest};
use winddown_harness::fake::{Actor, Shared};
use winddown_harness::{Violation, Window};

use crate::connection::Connection;
use crate::{Client, Clients, rules};

/// A load balancer in front of a [`Listener`](crate::Listener).
///
/// It routes from when the program first accepts, or first passes the health check, until the platform withdraws the
/// instance or the check has failed. It always has another request to send, so the run fails if the listener closes
/// before then, as it does if a request is refused. After that it repeats a refused request elsewhere if that is
/// safe. Any other is lost, as is one that gets a 503, and fails the run.
///
/// For a listener called `api`, its events are `api.balancer.routing`, `api.balancer.healthy` and
/// `api.balancer.unhealthy`, and its steps `api.balancer.probe`, `api.balancer.idle` and `api.balancer.remove`.
#[derive(Clone, Debug)]
pub struct Balancer {
    pub(crate) clients: Clients,
    actor: Actor,
    started: Arc<SetOnce<()>>,
    state: Shared<Target>,
}

#[derive(Debug)]
struct Target {
    check: Option<HealthCheck>,
    lag: Window,
    removed: bool,
}

#[derive(Clone, Debug)]
struct HealthCheck {
    probe: Client,
    period: Duration,
    failures: u32,
}

impl Balancer {
    pub(crate) fn new(clients: Clients) -> Balancer {
        let actor = clients.actor().world().actor(&format!("{}.balancer", clients.actor().name()));
        let state = Shared::new(Target { check: None, lag: Window::millis(0, 1000), removed: false });
        let balancer = Balancer { clients, actor, started: Arc::default(), state };
        balancer.clients.spawner.spawn(balancer.clone().watch());
        balancer
    }

    /// Probes `path` every `period`, and takes the instance out after `failures` bad answers in a row.
    ///
    /// A status of 400 or more is bad, or under a platform's `strict_health` any but 200. So is no answer within the
    /// period. No probe is made between the first good answer and the stop request.
    ///
    /// # Panics
    /// If `period` or `failures` is zero, or the program is serving already.
    #[track_caller]
    pub fn health_check(self, path: &str, period: Duration, failures: u32) -> Balancer {
        assert!(!period.is_zero() && failures > 0, "winddown: a health check's period and failures are above zero");
        assert!(!self.started.initialized(), "winddown: set the health check before the program starts");
        self.state.lock().check = Some(HealthCheck { probe: Client::one_shot(path), period, failures });
        self
    }

    /// Sets how long it goes on routing once the health check has failed: up to 1 s by default.
    #[track_caller]
    pub fn lag(self, lag: impl Into<Window>) -> Balancer {
        self.state.lock().lag = lag.into();
        self
    }

    /// Whether a request would be sent to this instance now.
    pub fn is_routing(&self) -> bool {
        self.started.initialized() && !self.state.lock().removed && !self.instance().is_withdrawn()
    }

    /// Holds a request until the instance has started, and says whether it is sent there.
    pub(crate) async fn routes_here(&self) -> bool {
        self.started.wait().await;
        self.is_routing()
    }

    pub(crate) fn route(&self) -> RoutedRequest {
        self.instance().note_routed_request()
    }

    /// Resolves when it would close a connection that is idle from now on.
    pub(crate) async fn idle_timeout(&self) {
        match self.instance().platform().map(|platform| platform.idle_timeout).filter(|time| !time.is_zero()) {
            Some(time) => self.actor.step("idle", time).wait().await,
            None => pending().await,
        }
    }

    /// Some run must get as far as routing. If none does, the report gives what was `seen` in the first.
    fn require_routing(&self, seen: impl FnOnce() -> String) {
        self.actor.require("routing", || {
            let message =
                format!("in no run did the load balancer route to {}: {}", self.clients.actor().name(), seen());
            Violation::new(rules::UNSERVED, message)
        });
    }

    fn instance(&self) -> Instance {
        Instance::of(self.actor.world())
    }

    async fn watch(self) {
        let serves = async {
            self.clients.address.accepting().await;
            tokio::select! {
                biased;
                () = self.clients.address.closed() => {}
                () = self.follow_health() => self.clients.address.closed().await,
            }
        };
        let is_closed = self.clients.until_exit(serves).await.is_some();
        self.require_routing(|| "the program answered no connection".into());
        if self.is_routing() {
            let (name, what) = (self.clients.actor().name(), if is_closed { "stopped listening" } else { "ended" });
            if self.state.lock().check.is_none() && !self.instance().is_managed() {
                self.actor.world().note(
                    "nothing could have told the balancer: no platform withdraws this instance, so give it a \
                     `health_check`, or send with `Listener::clients`",
                );
            }
            self.actor.event("refused").say(|| "routes its next request here, where nothing listens".into());
            self.actor
                .fail(rules::REFUSED_TOO_SOON, format!("{name} {what} while the load balancer still routed to it"));
        }
    }

    async fn follow_health(&self) {
        let Some(check) = self.state.lock().check.clone() else { return self.start() };
        self.probe_until(&check, |healthy| healthy).await;
        self.start();
        self.clients.stop_requested().await;
        // The stop falls anywhere between two probes.
        self.actor.step("probe", Duration::ZERO..=check.period).wait().await;
        let mut failures = 0;
        let has_failed = |healthy| {
            failures = if healthy { 0 } else { failures + 1 };
            failures == check.failures
        };
        self.probe_until(&check, has_failed).await;
        let lag = self.state.lock().lag;
        self.actor.step("remove", lag).say(|| "routes no more requests here".into()).wait().await;
        self.state.lock().removed = true;
    }

    fn start(&self) {
        self.actor.event("routing").say(|| "starts to route requests here".into());
        let _ = self.started.set(());
    }

    /// Probes once in each period, and tells `is_done` whether the answer was good.
    async fn probe_until(&self, check: &HealthCheck, mut is_done: impl FnMut(bool) -> bool) {
        loop {
            let mut period = self.actor.step("probe", check.period).wait();
            tokio::select! {
                biased;
                status = self.probe(check) => match is_done(self.judge_probe(check, status)) {
                    true => return,
                    false => period.await,
                },
                () = &mut period => if is_done(self.judge_probe(check, None)) { return },
            }
        }
    }

    async fn probe(&self, check: &HealthCheck) -> Option<StatusCode> {
        let stream = self.clients.address.clone().background().connect().await.ok()?;
        let mut connection = Connection::open(&check.probe, stream, &self.clients.spawner).await.ok()?;
        Some(connection.send(&check.probe, None).await.ok()?.status())
    }

    /// Says whether the answer was good.
    fn judge_probe(&self, check: &HealthCheck, status: Option<StatusCode>) -> bool {
        let is_strict = self.instance().platform().is_some_and(|platform| platform.strict_health);
        let healthy =
            status.is_some_and(|status| if is_strict { status == StatusCode::OK } else { status.as_u16() < 400 });
        let path = check.probe.request.uri();
        let answer = || status.map_or("no answer".into(), |status| status.to_string());
        if !healthy {
            let wanted = if is_strict { ", and this platform's `strict_health` takes only 200" } else { "" };
            self.require_routing(|| format!("the health check of {path} got {}{wanted}", answer()));
        }
        self.actor.event(if healthy { "healthy" } else { "unhealthy" }).say(|| format!("probes {path}: {}", answer()));
        healthy
    }
}
