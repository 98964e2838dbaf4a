//! Tells a timeout that a real thread explains from a real one. A paused clock waits for no thread.
//!
//! That a thread exists shows nothing: it may be a logger, or another test's. The evidence is a wake-up from outside
//! the runtime, or a timer that this very run has set with a crate that keeps time on a thread.

use std::cell::Cell;
use std::time::Duration;

use winddown_os::{Thread, clock};

use super::UNPAUSED;
use crate::model::{Profile, Rule, Violation};
use crate::world::{Driver, World};

/// Crates that keep time on one thread for the whole process, which bears their name.
const FOREIGN_TIMERS: [&str; 2] = ["futures-timer", "async-io"];
/// How long the program's own threads may stay at work before they are taken to have no part in the timeout.
const LONGEST_WAIT: Duration = Duration::from_secs(3);
const FIRST_GLANCE: Duration = Duration::from_micros(50);
const LONGEST_GLANCE: Duration = Duration::from_millis(5);

// What the search on this thread has learnt, so that a costly test is made once and not in every rerun.
thread_local! {
static TIMED_OUT_BEFORE: Cell<bool> = const { Cell::new(false) };
static OWN_THREADS_CLEARED: Cell<bool> = const { Cell::new(false) };
static TIMERS_CLEARED: Cell<bool> = const { Cell::new(false) };
/// The tally of threads when none of them was the program's or a timer's.
static ONLY_STRANGERS: Cell<Option<u64>> = const { Cell::new(None) };
}

/// The threads that there are before a run, if it may be reported.
pub(super) fn list_before(world: &World, profile: &Profile) -> Option<Vec<u32>> {
    (profile.owns_clock && world.is_narrated()).then(Thread::ids)
}

/// The threads that may be the program's. Another test's may pass for one, which costs a wait and decides nothing.
struct Own<'a> {
    worker: Thread,
    older: Option<&'a [u32]>,
}

impl Own<'_> {
    fn may_include(&self, thread: &Thread) -> bool {
        let is_new = self.older.is_some_and(|older| !older.contains(&thread.id));
        thread.has_name_of(&self.worker) || (is_new && !thread.name.starts_with("winddown-"))
    }

    /// But for tokio's blocking pool, which holds the clock, and the shared timers.
    fn at_work(&self, mut threads: Vec<Thread>) -> Vec<Thread> {
        threads.retain(|it| self.may_include(it) && !it.name.starts_with("tokio-") && !is_timer(it) && it.is_at_work());
        threads
    }
}

fn is_timer(thread: &Thread) -> bool {
    FOREIGN_TIMERS.contains(&&*thread.name)
}

/// Puts our limit ahead of a timeout that has shown nothing. `is_woken` says whether another thread has woken the
/// program since it last ran. This may wait for seconds.
pub(super) fn excuse_timeout(driver: &Driver, older: Option<&[u32]>, is_woken: &dyn Fn() -> bool) {
    if !driver.broken().is_some_and(|rule| rule == Rule::OVERRUN || rule == Rule::HANG) {
        return;
    }
    let tally = Thread::tally();
    if tally.is_some() && tally == ONLY_STRANGERS.get() && !is_woken() {
        return;
    }
    let (world, threads, own) =
        (driver.world(), named_threads(), Thread::current().map(|worker| Own { worker, older }));
    let has_none = |own: &Own<'_>| !threads.iter().any(|thread| own.may_include(thread) || is_timer(thread));
    ONLY_STRANGERS.set(tally.filter(|_| own.as_ref().is_some_and(has_none)));
    let waits_for_thread = |threads| is_woken() || own.is_some_and(|own| is_waited_for(world, &own, threads, is_woken));
    if let Some(limit) = foreign_timer(world, &threads).or_else(|| waits_for_thread(threads).then(real_thread)) {
        driver.amend(|verdict| verdict.violations.insert(0, limit));
    }
}

/// On a busy machine, a search can end before a timer's thread that another test has just started has its name.
fn named_threads() -> Vec<Thread> {
    let are_named = |threads: &[Thread]| !threads.iter().any(|thread| thread.is_starting(threads));
    let threads = Thread::all();
    if TIMED_OUT_BEFORE.replace(true) || are_named(&threads) {
        return threads;
    }
    wait_until(&|| are_named(&Thread::all()));
    Thread::all()
}

/// A pending timer may be another test's, so it only has the rerun show who reads the clock.
fn foreign_timer(world: &World, threads: &[Thread]) -> Option<Violation> {
    let readers = clock::take_readers();
    let mut timers = threads.iter().filter(|thread| is_timer(thread) && thread.is_at_work());
    let pending = timers.next()?;
    if !readers.is_empty() {
        let stacks = format!("{readers:?}");
        let is_used = |timer: &&Thread| stacks.contains(&format!("{}::", timer.name.replace('-', "_")));
        if let Some(timer) = std::iter::once(pending).chain(timers).find(is_used) {
            let message =
                format!("the run timed out with a timer from `{}`, which ignores the paused clock", timer.name);
            let cure = format!(
                "That crate keeps real time on a thread of its own. Give the program a tokio timer, or use {UNPAUSED}."
            );
            return Some(Violation::new(Rule::UNSUPPORTED, message).detail(cure));
        }
        TIMERS_CLEARED.set(true);
    } else if !TIMERS_CLEARED.get() {
        clock::record_readers();
    }
    // A replay makes no rerun, and an optimised build may have inlined the crate away.
    world.note(format!(
        "this process uses `{}`, whose timers ignore the paused clock. If the stop waits for one, this is no bug: give \
         the program a tokio timer, or use {UNPAUSED}",
        pending.name
    ));
    None
}

fn is_waited_for(world: &World, own: &Own<'_>, threads: Vec<Thread>, is_woken: &dyn Fn() -> bool) -> bool {
    let busy = own.at_work(threads);
    if !busy.is_empty() && !OWN_THREADS_CLEARED.get() {
        wait_until(&|| is_woken() || own.at_work(Thread::all()).is_empty());
        // A program may poll for the end of a thread. A service's thread has a name, or comes to rest. On a busy
        // machine, that of an earlier run may end only now.
        let has_finished = |it: &Thread| it.has_ended() && !own.older.is_some_and(|older| older.contains(&it.id));
        let is_job =
            |it: &Thread| it.has_name_of(&own.worker) && !it.is_renamed() && (has_finished(it) || it.is_at_work());
        if is_woken() || busy.iter().any(is_job) {
            return true;
        }
        OWN_THREADS_CLEARED.set(true);
    }
    if busy.iter().any(|thread| thread.has_name_of(&own.worker)) {
        world.note(format!(
            "a thread that the program started was still at work, and the paused clock waits for none. If the stop depends \
             on it, this is no bug: use `spawn_blocking`, or {UNPAUSED}"
        ));
    }
    false
}

fn real_thread() -> Violation {
    Violation::new(Rule::UNSUPPORTED, "the run timed out while it waited for a real thread").detail(format!(
        "The paused clock jumps as soon as every task waits, whatever a thread is doing. Use `spawn_blocking`, which holds \
         the clock, for work that ends by itself. Otherwise use {UNPAUSED}."
    ))
}

/// Glances are counted, since this thread's clock is the virtual one.
fn wait_until(is_over: &dyn Fn() -> bool) {
    let (mut waited, mut glance) = (Duration::ZERO, FIRST_GLANCE);
    while waited < LONGEST_WAIT && !is_over() {
        std::thread::sleep(glance);
        (waited, glance) = (waited + glance, LONGEST_GLANCE.min(2 * glance));
    }
}
