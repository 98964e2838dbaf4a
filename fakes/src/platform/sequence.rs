//! A platform's stop, step by step.

use std::time::Duration;

use winddown_harness::fake::{Actor, Brief, ExitStatus, Scheduled, Shared, Site, World, source_line};
use winddown_harness::{Violation, Window};

use super::{Ended, Instance, Platform, rules};
use crate::signal::FIRST_INSTANT;
use crate::signal::kind::Kind;
use crate::signal::table::{Arrival, Table};

#[derive(Clone)]
pub(super) struct StopSequence {
    pub(super) platform: Platform,
    actor: Actor,
    started: Duration,
    state: Shared<StopState>,
}

#[derive(Default)]
struct StopState {
    signalled: Option<Duration>,
    /// What became of the signal, unless a listener got it.
    unheard: Option<Unheard>,
    /// The signal, while it waits for requests.
    held_signal: Option<Scheduled>,
    steps: Vec<Scheduled>,
    ended: Option<Ended<()>>,
}

#[derive(Clone, Copy)]
enum Unheard {
    NoHandler,
    NoListener,
}

#[derive(Clone, Copy, PartialEq)]
enum Delivery {
    First,
    Repeat,
}

impl StopSequence {
    pub(super) fn new(platform: Platform, world: &World) -> StopSequence {
        Table::of(world).deploy(platform.pid_1, excuse_signal);
        StopSequence { platform, actor: world.actor(platform.name), started: world.now(), state: Shared::default() }
    }

    fn world(&self) -> &World {
        self.actor.world()
    }

    fn after(&self, name: &'static str, window: impl Into<Window>, act: fn(&StopSequence)) {
        let sequence = self.clone();
        let step = self.actor.step(name, window).then(move |_| act(&sequence));
        self.state.lock().steps.push(step);
    }

    /// The search aims the stop request, and what it must aim is the signal. The program cannot see the wait
    /// before that, so the stop is dated back as far as the run so far allows.
    pub(super) fn begin(&self) {
        if self.ended().is_some() {
            return;
        }
        let Platform { withdraws, endpoint_lag, stop_signal, start_up, .. } = self.platform;
        let (now, lead) = (self.world().now(), self.platform.signal_after());
        let mut due = now.max(self.started.saturating_add(start_up));
        if !Table::of(self.world()).is_handled(stop_signal) {
            due = due.max(self.started.saturating_add(lead.max(FIRST_INSTANT)));
        }
        if withdraws {
            if let Some(routed) = Instance::of(self.world()).state.lock().last_routed {
                due = due.max(routed.saturating_add(lead).saturating_sub(endpoint_lag));
            }
            match due.saturating_add(endpoint_lag).saturating_sub(lead).saturating_sub(now) {
                Duration::ZERO => self.withdraw(),
                left => self.after("withdraw", Duration::ZERO..=left, StopSequence::withdraw),
            }
        }
        if due > now {
            self.after("signal", due - now, StopSequence::wait_for_requests)
        } else {
            self.wait_for_requests()
        }
    }

    fn wait_for_requests(&self) {
        let (wait, sequence) = (self.platform.request_wait, self.clone());
        if wait.is_zero() || Instance::of(self.world()).state.lock().open_requests == 0 {
            return self.signal();
        }
        self.actor.event("waiting").say(|| format!("waits up to {} for the requests in flight", Brief(wait)));
        let step = self.actor.step("signal", wait).then(move |_| sequence.signal());
        self.state.lock().held_signal = Some(step);
    }

    pub(super) fn requests_ended(&self) {
        let Some(step) = self.state.lock().held_signal.take() else { return };
        step.cancel();
        self.after("signal", Duration::ZERO, StopSequence::signal);
    }

    fn withdraw(&self) {
        let instance = Instance::of(self.world());
        let mut deployment = instance.state.lock();
        if !std::mem::replace(&mut deployment.withdrawn, true) && deployment.last_routed.is_some() {
            self.actor.event("withdrawn").say(|| "routes no more requests here".into());
        }
    }

    pub(super) fn signal(&self) {
        let Platform { stop_signal, repeats, freezes, withdraws, endpoint_lag, .. } = self.platform;
        let (lead, left) = (self.platform.signal_after(), self.platform.kill_after());
        // The withdrawal wins a tie.
        if withdraws && endpoint_lag <= lead {
            self.withdraw();
        }
        let mut state = self.state.lock();
        (state.signalled, state.held_signal) = (Some(self.world().now()), None);
        drop(state);
        if freezes || self.world().is_stop_unhurried() {
            ExitStatus::stayed_up(self.world());
        }
        if freezes && left.is_zero() {
            return self.time_up();
        }
        self.actor.event("send").say(|| {
            let waited = if lead.is_zero() { String::new() } else { format!(" {} into the stop", Brief(lead)) };
            format!("sends {stop_signal}{waited}; SIGKILL follows in {}", Brief(left))
        });
        self.world().show_deadline(left, || self.platform.name.into());
        self.after("sigkill", left, StopSequence::time_up);
        if repeats {
            self.after("repeat", Window::ANY_TIME, StopSequence::repeat);
        }
        self.deliver(Delivery::First);
    }

    fn repeat(&self) {
        self.actor.event("send").say(|| format!("sends {} again", self.platform.stop_signal));
        self.deliver(Delivery::Repeat);
    }

    fn deliver(&self, delivery: Delivery) {
        let (signal, table) = (self.platform.stop_signal, Table::of(self.world()));
        let is_heard = table.has_listener(signal);
        let unheard = match table.deliver(Kind::Named(signal)) {
            Arrival::Handled => (!is_heard).then_some(Unheard::NoListener),
            Arrival::Discarded => Some(Unheard::NoHandler),
            Arrival::Fatal => return self.kill(Ended::Signalled(signal), || table.fail_unhandled(Kind::Named(signal))),
        };
        let mut state = self.state.lock();
        // A repeat that finds nobody takes nothing from a signal that was heard.
        if delivery == Delivery::First || unheard.is_none() {
            state.unheard = unheard;
        }
        drop(state);
        if self.platform.signals_children {
            let hooks = Instance::of(self.world()).state.lock().on_broadcast.clone();
            hooks.iter().for_each(|hook| hook(signal));
        }
    }

    fn time_up(&self) {
        self.actor.event("kill").say(|| "sends SIGKILL".into());
        self.kill(Ended::Killed, || self.world().fail(self.why_killed()));
    }

    fn why_killed(&self) -> Violation {
        let Platform { name, stop_signal, .. } = self.platform;
        let killed = format!("{name} killed the program {} after {stop_signal}", Brief(self.platform.kill_after()));
        let cause = match self.state.lock().unheard {
            Some(Unheard::NoHandler) if !self.platform.pid_1 => "which it had ignored for want of a handler",
            Some(Unheard::NoHandler) => "which PID 1 had discarded for want of a handler",
            Some(Unheard::NoListener) => "which came when its listeners were gone",
            None => {
                let mut violation = Violation::new(rules::SIGKILL, killed);
                violation.detail = self.world().still_pending();
                return violation;
            }
        };
        let violation = Violation::new(rules::UNHEARD, format!("{killed}, {cause}"));
        match Table::of(self.world()).has_listener(stop_signal) {
            true => {
                violation.detail("It began to listen only after the signal, which is not kept for a later listener.")
            }
            false => violation,
        }
    }

    /// The program ends itself.
    pub(super) fn judge_own_end(&self, status: ExitStatus, site: Option<Site>) {
        if status.is_error() {
            self.world().actor("program").count("non-zero exit");
        }
        if self.state.lock().signalled.is_none() {
            status.ended_before("any signal", self.world(), || {
                let place = site.map(|site| format!(" at {}", source_line(site))).unwrap_or_default();
                format!("{place} after {}", Brief(self.world().now() - self.started))
            });
        }
    }

    fn kill(&self, how: Ended<()>, fail: impl FnOnce()) {
        match self.platform {
            // Every function ends this way, so it is no failure, and no excuse for work left undone.
            Platform { freezes: true, allow_kill: false, .. } => self.halt(how),
            Platform { allow_kill: true, .. } => {
                self.actor.count("killed");
                self.end(how);
                self.world().kill();
            }
            _ => fail(),
        }
    }

    pub(super) fn halt(&self, how: Ended<()>) {
        self.end(how);
        self.world().halt();
    }

    pub(super) fn ended(&self) -> Option<Ended<()>> {
        self.state.lock().ended
    }

    /// The program is gone. Only the first call counts.
    pub(super) fn end(&self, how: Ended<()>) {
        let mut state = self.state.lock();
        if state.ended.is_some() {
            return;
        }
        state.ended = Some(how);
        let (mut steps, signalled) = (std::mem::take(&mut state.steps), state.signalled);
        steps.extend(state.held_signal.take());
        drop(state);
        steps.iter().for_each(Scheduled::cancel);
        let instance = Instance::of(self.world());
        let hooks = instance.state.lock().on_end.clone();
        hooks.iter().for_each(|hook| hook());
        instance.state.lock().sequence = None;
        if let Some(signalled) = signalled.filter(|_| !self.platform.freezes) {
            self.record_stop_time(signalled);
        }
    }

    fn record_stop_time(&self, signalled: Duration) {
        let Platform { name, drain, .. } = self.platform;
        let (lead, own) = (self.platform.signal_after(), self.world().now() - signalled);
        self.world().worst(&format!("stop on {name}"), lead.saturating_add(own), || {
            let mut shares = vec![("drain".into(), drain), ("preStop".into(), lead - drain)];
            let spent = self.world().time_spent(signalled);
            let rest = own - spent.iter().map(|(_, time)| *time).sum::<Duration>();
            shares.extend(spent.into_iter().chain([("other waits".into(), rest)]));
            shares.retain(|(_, time)| !time.is_zero());
            let shares: Vec<String> = shares.iter().map(|(name, time)| format!("{name} {}", Brief(*time))).collect();
            let budget = Brief(lead.saturating_add(self.platform.kill_after()));
            if shares.is_empty() { format!("of {budget}") } else { format!("of {budget} ({})", shares.join(", ")) }
        });
    }
}

/// Applies `allow_kill` to a fatal signal that the program or the test has sent.
fn excuse_signal(world: &World, signal: Kind) -> bool {
    let how = match signal {
        Kind::Named(signal) => Ended::Signalled(signal),
        #[cfg(unix)]
        Kind::Other(libc::SIGKILL) => Ended::Killed,
        #[cfg(unix)]
        Kind::Other(_) => return false,
    };
    let allowing = Instance::of(world).state.lock().sequence.clone().filter(|sequence| sequence.platform.allow_kill);
    allowing.map(|sequence| sequence.kill(how, || ())).is_some()
}
