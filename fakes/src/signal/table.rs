//! One run's handlers and listeners.

use std::collections::BTreeMap;
use std::sync::MutexGuard;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use winddown_harness::Violation;
use winddown_harness::fake::{Actor, Shared, Site, World, source_line};

use super::Sig;
use super::kind::{DefaultAction, Kind};
use super::rules::{SEVERAL_OWNERS, UNHANDLED};

/// What a signal met.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arrival {
    Handled,
    /// It is ignored by default, or the program is PID 1, which has no default actions.
    Discarded,
    Fatal,
}

#[derive(Clone, Debug)]
pub(crate) struct Table {
    pub(super) actor: Actor,
    state: Shared<Handlers>,
}

#[derive(Debug, Default)]
struct Handlers {
    epoch: u32,
    started: Duration,
    is_pid_1: bool,
    /// Ends the program if its platform allows death by this signal, and says whether it did.
    excuse: Option<fn(&World, Kind) -> bool>,
    /// tokio never takes a handler down again.
    installed: Vec<Kind>,
    one_owner: Vec<Kind>,
    listeners: BTreeMap<u64, Registration>,
    next_id: u64,
}

#[derive(Debug)]
struct Registration {
    signal: Kind,
    site: Site,
    /// Any number of signals between two receives are one event.
    pending: bool,
    waker: Option<Waker>,
}

impl Table {
    pub(crate) fn of(world: &World) -> Table {
        world.shared(|| Table { actor: world.actor("signal"), state: Shared::default() })
    }

    /// A successor starts with no handlers.
    fn lock(&self) -> MutexGuard<'_, Handlers> {
        let (mut state, epoch) = (self.state.lock(), self.actor.world().epoch());
        if epoch > state.epoch {
            (state.epoch, state.started) = (epoch, self.actor.world().now());
            state.installed.clear();
            state.listeners.clear();
        }
        state
    }

    pub(crate) fn deploy(&self, is_pid_1: bool, excuse: fn(&World, Kind) -> bool) {
        let mut state = self.lock();
        (state.is_pid_1, state.excuse) = (is_pid_1, Some(excuse));
    }

    pub(crate) fn is_handled(&self, signal: Sig) -> bool {
        self.lock().installed.contains(&Kind::Named(signal))
    }

    pub(crate) fn has_listener(&self, signal: Sig) -> bool {
        self.lock().listeners.values().any(|listener| listener.signal == Kind::Named(signal))
    }

    pub(super) fn is_in_first_instant(&self) -> bool {
        self.lock().started == self.actor.world().now()
    }

    pub(super) fn expect_one_owner(&self, signal: Sig) {
        self.lock().one_owner.push(Kind::Named(signal));
        let never_sent = || format!("{signal} is expected to have one owner, and no run sent it");
        self.actor.require(signal.name(), || Violation::new(winddown_harness::Rule::UNREACHED, never_sent()));
    }

    pub(super) fn listen(&self, signal: Kind, site: Site) -> Subscription {
        // Scripts count these events, so they are kept for the handlers that a stop depends on.
        if matches!(signal, Kind::Named(_)) && signal.default_action() == DefaultAction::Terminate {
            self.actor.event("listen").at(site).say(|| format!("listens for {signal}"));
        }
        let mut state = self.lock();
        if !state.installed.contains(&signal) {
            state.installed.push(signal);
        }
        state.next_id += 1;
        let id = state.next_id;
        state.listeners.insert(id, Registration { signal, site, pending: false, waker: None });
        Subscription { state: self.state.clone(), id }
    }

    /// Delivers a signal, and fails the run if that is the end of the program and has no excuse.
    pub(super) fn send(&self, signal: Kind) {
        let is_noticed = signal.default_action() != DefaultAction::Ignore || self.lock().installed.contains(&signal);
        // Every child's exit sends SIGCHLD, which is no part of the story unless the program listens.
        if (is_noticed || matches!(signal, Kind::Named(_))) && self.deliver(signal) == Arrival::Fatal {
            let excuse = self.lock().excuse;
            if !excuse.is_some_and(|excuse| excuse(self.actor.world(), signal)) {
                self.fail_unhandled(signal);
            }
        }
    }

    pub(crate) fn deliver(&self, signal: Kind) -> Arrival {
        let (mut state, is_ignored) = (self.lock(), signal.default_action() == DefaultAction::Ignore);
        let arrival = match (state.installed.contains(&signal), state.is_pid_1 || is_ignored) {
            (true, _) => Arrival::Handled,
            (false, true) => Arrival::Discarded,
            (false, false) => Arrival::Fatal,
        };
        let (mut sites, mut wakers) = (Vec::new(), Vec::new());
        for listener in state.listeners.values_mut().filter(|listener| listener.signal == signal) {
            listener.pending = true;
            sites.push(listener.site);
            wakers.extend(listener.waker.take());
        }
        let is_contested = sites.len() > 1 && state.one_owner.contains(&signal);
        drop(state);
        self.actor.event(signal.event()).say(|| match (arrival, sites.len()) {
            (Arrival::Fatal, _) => format!("{signal} finds no handler, and ends the program"),
            (Arrival::Discarded, _) if is_ignored => format!("{signal} finds no handler, and is ignored"),
            (Arrival::Discarded, _) => format!("{signal} finds no handler in PID 1, and is discarded"),
            (Arrival::Handled, 0) => format!("{signal} is swallowed: its listeners are gone"),
            (Arrival::Handled, 1) => format!("{signal} reaches its listener"),
            (Arrival::Handled, listeners) => format!("{signal} reaches {listeners} listeners"),
        });
        if is_contested {
            let lines: Vec<_> = sites.iter().map(|site| format!("listener at {}", source_line(site))).collect();
            let violation = Violation::new(SEVERAL_OWNERS, format!("{signal} reached {} listeners", sites.len()));
            self.actor.world().fail(violation.detail(lines.join("\n")));
        }
        wakers.into_iter().for_each(Waker::wake);
        arrival
    }

    pub(crate) fn fail_unhandled(&self, signal: Kind) {
        let effect = if signal.default_action() == DefaultAction::Terminate { "ended" } else { "suspended" };
        self.actor.fail(UNHANDLED, format!("{signal} {effect} the program at once, because it had no handler"));
    }
}

#[derive(Debug)]
pub(super) struct Subscription {
    state: Shared<Handlers>,
    id: u64,
}

impl Subscription {
    pub(super) fn poll(&self, cx: &mut Context<'_>) -> Poll<()> {
        let mut state = self.state.lock();
        let Some(registration) = state.listeners.get_mut(&self.id) else { return Poll::Pending };
        if std::mem::take(&mut registration.pending) {
            return Poll::Ready(());
        }
        registration.waker = Some(cx.waker().clone());
        Poll::Pending
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let _gone = self.state.lock().listeners.remove(&self.id);
    }
}
