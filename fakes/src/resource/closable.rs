//! A stand-in for a page, pool, transaction or socket.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::panic::Location;
use std::task::{Poll, Waker};

use winddown_harness::fake::{Actor, Shared, Site, Stage, World, source_line};
use winddown_harness::{CloseCheck, Rule, Window};

/// Something whose operations and close take time.
///
/// The run fails if an operation starts once the close has begun, if the close begins during an operation, or if
/// the exit cuts an operation off. Its events are `name.use` and `name.close`; `name.done` is the step that ends an
/// operation, and `name.closed` the close.
#[derive(Clone, Debug)]
pub struct Resource {
    actor: Actor,
    check: CloseCheck,
    may_be_cut_off: bool,
    state: Shared<ResourceState>,
}

#[derive(Debug)]
struct ResourceState {
    takes: Window,
    close_takes: Window,
    close_waits: bool,
    /// The operations that the program has begun and has neither finished nor dropped before the exit, by number.
    unfinished: BTreeMap<u64, Call>,
    started: u64,
    under_way: usize,
    close_state: CloseState,
    closers: Vec<Waker>,
}

#[derive(Debug)]
struct Call {
    operation: &'static str,
    site: Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum CloseState {
    Open,
    /// The close waits for operations to end.
    Draining,
    Closing,
    Closed,
}

impl Resource {
    /// An open resource in the current run. Each operation, and the close, takes from 1 ms to 100 ms.
    #[track_caller]
    pub fn new(name: &str) -> Resource {
        let actor = World::current().actor(name);
        let usual = Window::millis(1, 100);
        let state = ResourceState {
            takes: usual,
            close_takes: usual,
            close_waits: false,
            unfinished: BTreeMap::new(),
            started: 0,
            under_way: 0,
            close_state: CloseState::Open,
            closers: Vec::new(),
        };
        let resource =
            Resource { check: CloseCheck::of(actor.clone()), actor, may_be_cut_off: false, state: Shared::new(state) };
        let (judged, killed) = (resource.clone(), resource.state.clone());
        resource.actor.world().on(Stage::Settled, move || judged.judge());
        resource.actor.world().on(Stage::Kill, move || killed.lock().unfinished.clear());
        resource
    }

    /// Lets the exit cut off the operations of this handle and its later clones. Give `db.clone().may_be_cut_off()` to a
    /// health check, and the other handles are still held to the rule.
    pub fn may_be_cut_off(self) -> Resource {
        Resource { may_be_cut_off: true, ..self }
    }

    /// Sets how long an operation takes.
    #[track_caller]
    pub fn takes(self, window: impl Into<Window>) -> Resource {
        self.state.lock().takes = window.into();
        self
    }

    /// Sets how long the close takes.
    #[track_caller]
    pub fn close_takes(self, window: impl Into<Window>) -> Resource {
        self.state.lock().close_takes = window.into();
        self
    }

    /// Makes the close wait for the operations under way, as a connection pool's does. A new one still fails the run.
    pub fn close_waits(self) -> Resource {
        self.state.lock().close_waits = true;
        self
    }

    /// Fails a run in which the close has not finished when the test body returns.
    pub fn must_close(self) -> Resource {
        let Resource { actor, state, .. } = self.clone();
        self.actor.world().on(Stage::Exit, move || {
            let what = match state.lock().close_state {
                CloseState::Open => "was never closed",
                CloseState::Draining | CloseState::Closing => "was still closing when the test body returned",
                CloseState::Closed => return,
            };
            actor.fail(Rule::LEFT_OPEN, format!("{} {what}", actor.name()));
        });
        self
    }

    /// Does one operation, which the story calls `operation`. It starts at the first poll, and ends early if dropped.
    #[track_caller]
    pub fn run(&self, operation: &'static str) -> impl Future<Output = ()> + Send + use<> {
        let (resource, site) = (self.clone(), Location::caller());
        async move {
            let Resource { actor, check, may_be_cut_off, state } = &resource;
            let (takes, close_waits, number) = {
                let mut state = state.lock();
                state.started += 1;
                state.under_way += 1;
                if actor.world().is_live() && !may_be_cut_off {
                    let number = state.started;
                    state.unfinished.insert(number, Call { operation, site });
                }
                (state.takes, state.close_waits, state.started)
            };
            let verb = if actor.world().is_narrated() { format!("starts `{operation}` on") } else { String::new() };
            let _use = (!close_waits).then(|| check.begin_at(&verb, site));
            let _in_flight = close_waits.then(|| {
                check.touch_at(&verb, site);
                actor.in_flight("use", Some(site))
            });
            let _operation = Operation { resource: &resource, number };
            // Operations are not numbered as items, or a health check in a loop would count as progress for ever.
            actor.step("done", takes).say(|| format!("ends `{operation}` (operation {number})")).wait().await;
        }
    }

    /// Closes it. The close begins at the first poll and goes on if the future is dropped. A later call joins it.
    #[track_caller]
    pub fn close(&self) -> impl Future<Output = ()> + Send + use<> {
        let (resource, site) = (self.clone(), Location::caller());
        async move {
            let _in_flight = resource.actor.in_flight("close", Some(site));
            resource.check.close_at(site);
            if resource.actor.world().is_live() {
                let mut state = resource.state.lock();
                if state.close_state == CloseState::Open {
                    state.close_state = CloseState::Draining;
                    resource.close_if_drained(&mut state);
                }
            }
            poll_fn(|cx| {
                let mut state = resource.state.lock();
                if state.close_state == CloseState::Closed {
                    return Poll::Ready(());
                }
                crate::wakers::register(&mut state.closers, cx.waker());
                Poll::Pending
            })
            .await;
        }
    }

    /// Whether the close has begun.
    pub fn is_closed(&self) -> bool {
        self.check.is_closed()
    }

    fn judge(&self) {
        let state = self.state.lock();
        if let Some(Call { operation, site }) = state.unfinished.values().next() {
            let (name, line) = (self.actor.name(), source_line(site));
            let message = format!("`{operation}` on {name}, begun at {line}, was still under way at the exit");
            self.actor.fail(Rule::WORK_CUT_OFF, message);
        }
    }

    fn close_if_drained(&self, state: &mut ResourceState) {
        if state.close_state != CloseState::Draining || state.under_way > 0 {
            return;
        }
        if !self.actor.world().is_live() {
            // A killed program takes its operations with it, and nothing is left to wait for.
            state.close_state = CloseState::Closed;
            return;
        }
        state.close_state = CloseState::Closing;
        let shared = self.state.clone();
        self.actor.step("closed", state.close_takes).say(|| "has closed".into()).then(move |_| {
            let mut state = shared.lock();
            state.close_state = CloseState::Closed;
            let closers = std::mem::take(&mut state.closers);
            drop(state);
            closers.into_iter().for_each(Waker::wake);
        });
    }
}

impl AsRef<CloseCheck> for Resource {
    fn as_ref(&self) -> &CloseCheck {
        &self.check
    }
}

struct Operation<'a> {
    resource: &'a Resource,
    number: u64,
}

impl Drop for Operation<'_> {
    fn drop(&mut self) {
        let mut state = self.resource.state.lock();
        state.under_way -= 1;
        if self.resource.actor.world().is_live() && !self.resource.actor.world().has_exited() {
            state.unfinished.remove(&self.number);
        }
        self.resource.close_if_drained(&mut state);
    }
}
