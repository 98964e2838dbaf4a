//! One partition of a Kafka-style log, with one consumer. `docs/writing-a-fake.md` explains it.

use winddown_harness as winddown;

// The manual shows the rest of this file.
use std::future::poll_fn;
use std::panic::Location;
use std::task::{Poll, Waker};
use std::time::Duration;

use winddown::fake::{Actor, Shared, Stage, World};
use winddown::{Rule, Violation, Window, Work};

pub const SKIPPED: Rule = Rule::new("skipped record", "Store an offset only when its record's work has finished.");

const ROUND_TRIP: Window = Window::millis(1, 20);
const AUTO_COMMIT: Duration = Duration::from_secs(5);

/// When a record's offset becomes part of the next commit.
#[derive(Clone, Copy, PartialEq)]
pub enum Store {
    OnHandOver,
    ByHand,
}

/// Each counts the records that have got this far.
#[derive(Default)]
struct Offsets {
    appended: u64,
    handed_over: u64,
    stored: u64,
    committed: u64,
    reader: Option<Waker>,
}

#[derive(Clone)]
pub struct Log {
    actor: Actor,
    store: Store,
    work: Work,
    offsets: Shared<Offsets>,
}

impl Log {
    pub fn new(name: &str, store: Store) -> Log {
        let world = World::current();
        let work = Work::of(world.actor(&format!("{name}.work"))).may_be_cut_off();
        let log = Log { actor: world.actor(name), store, work, offsets: Shared::default() };
        for stage in [Stage::Settled, Stage::Kill] {
            let log = log.clone();
            world.on(stage, move || log.judge());
        }
        log.auto_commit();
        log
    }

    /// Stand-in work, keyed by offset.
    pub fn work(&self) -> &Work {
        &self.work
    }

    /// Adds a record at some moment in the next ten seconds.
    pub fn append(&self) {
        self.actor.require("deliver", || Violation::new(Rule::VACUOUS, "no run read a record"));
        let offsets = self.offsets.clone();
        self.actor.step("append", Window::millis(0, 10_000)).then(move |step| {
            let mut offsets = offsets.lock();
            step.say(|| format!("gets record #{}", offsets.appended));
            offsets.appended += 1;
            if let Some(reader) = offsets.reader.take() {
                reader.wake();
            }
        });
    }

    /// The offset of the next record. Dropping the future loses nothing.
    #[track_caller]
    pub fn recv(&self) -> impl Future<Output = u64> + use<> {
        let (log, site) = (self.clone(), Location::caller());
        async move {
            let _pending = log.actor.in_flight("recv", Some(site));
            let offset = poll_fn(|cx| {
                let mut offsets = log.offsets.lock();
                offsets.reader = Some(cx.waker().clone());
                if offsets.handed_over < offsets.appended { Poll::Ready(offsets.handed_over) } else { Poll::Pending }
            })
            .await;
            log.actor.step("fetch", ROUND_TRIP).item(offset).wait().await;
            log.actor.event("deliver").item(offset).at(site).say(|| format!("gets record #{offset}"));
            log.offsets.lock().handed_over = offset + 1;
            if log.store == Store::OnHandOver {
                log.store(offset);
            }
            offset
        }
    }

    /// Has the next commit cover this record and all before it.
    pub fn store(&self, offset: u64) {
        if self.actor.world().is_live() {
            self.offsets.lock().stored = offset + 1;
        }
    }

    /// Commits what is stored.
    #[track_caller]
    pub fn close(&self) -> impl Future<Output = ()> + use<> {
        let (log, site) = (self.clone(), Location::caller());
        async move {
            log.actor.event("close").at(site).say(|| "closes its consumer".into());
            log.actor.step("closed", ROUND_TRIP).wait().await;
            log.commit();
        }
    }

    fn auto_commit(&self) {
        let log = self.clone();
        self.actor.step("tick", AUTO_COMMIT).then(move |_| {
            log.commit();
            log.auto_commit();
        });
    }

    fn commit(&self) {
        let mut offsets = self.offsets.lock();
        if offsets.stored > offsets.committed {
            offsets.committed = offsets.stored;
            let last = offsets.stored - 1;
            self.actor.event("commit").item(last).say(|| format!("commits everything up to #{last}"));
        }
    }

    fn judge(&self) {
        let committed = self.offsets.lock().committed;
        if let Some(offset) = (0..committed).find(|offset| self.work.tally(*offset).finished == 0) {
            let message = format!("{} #{offset} was committed, and its work never finished", self.actor.name());
            self.actor.world().fail(Violation::new(SKIPPED, message).about(offset));
        }
    }
}
