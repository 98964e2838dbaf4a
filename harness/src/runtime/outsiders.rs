//! Tells a timeout that a real thread explains from a real one. A paused clock waits for no thread.
//!
//! That a thread exists shows nothing: it may be a logger, or another test's. The evidence is a wake-up from outside
//! the runtime, or a timer that this very run has set with a crate that keeps time on a thread.

use std::cell::{Cell, RefCell};
use std::time::Duration;

use winddown_os::{Thread, clock};

use crate::rule::{Rule, Violation};
use crate::world::World;

/// Crates that keep time on one thread for the whole process, which bears their name.
const FOREIGN_TIMERS: [&str; 2] = ["futures-timer", "async-io"];
/// How long the program's own threads may stay at work before they are taken to have no part in the timeout.
const PATIENCE: Duration = Duration::from_secs(3);
const FIRST_GLANCE: Duration = Duration::from_micros(50);
const LONGEST_GLANCE: Duration = Duration::from_millis(5);

// What the search on this thread has learnt, so that a costly test is made once and not in every rerun.
thread_local! {
    static TIMED_OUT_BEFORE: Cell<bool> = const { Cell::new(false) };
    static OWN_THREADS_CLEARED: Cell<bool> = const { Cell::new(false) };
    static TIMERS_CLEARED: Cell<bool> = const { Cell::new(false) };
    /// The tally of threads when none of them was the program's or a timer's.
    static ONLY_STRANGERS: Cell<Option<u64>> = const { Cell::new(None) };
    /// The threads that there were before this run, if it may be reported.
    static OLDER: RefCell<Option<Vec<u32>>> = const { RefCell::new(None) };
}

pub(super) fn before_run(world: &World) {
    OLDER.set(world.is_narrated().then(Thread::ids));
}

/// Another test's thread may pass for one, which costs a wait and decides nothing.
fn may_be_own(thread: &Thread, worker: &Thread) -> bool {
    let is_new = OLDER.with_borrow(|older| older.as_ref().is_some_and(|older| !older.contains(&thread.id)));
    thread.has_name_of(worker) || (is_new && !thread.name.starts_with("winddown-"))
}

/// Puts our limit ahead of a timeout that has shown nothing. `is_woken` says whether another thread has woken the
/// program since it last ran.
pub(super) fn excuse_timeout(world: &World, is_woken: &dyn Fn() -> bool) {
    let timed_out = |violation: &Violation| violation.rule == Rule::OVERRUN || violation.rule == Rule::HANG;
    if !world.with(|state| !state.real_time && state.violations.first().is_some_and(timed_out)) {
        return;
    }
    let tally = Thread::tally();
    if tally.is_some() && tally == ONLY_STRANGERS.get() && !is_woken() {
        return;
    }
    let threads = named_threads(world);
    ONLY_STRANGERS.set(tally.filter(|_| are_strangers(&threads)));
    if let Some(limit) = foreign_timer(world, &threads).or_else(|| own_thread(world, threads, is_woken)) {
        world.with(|state| state.violations.insert(0, limit));
    }
}

fn are_strangers(threads: &[Thread]) -> bool {
    let Some(worker) = Thread::current() else { return false };
    !threads.iter().any(|thread| may_be_own(thread, &worker) || FOREIGN_TIMERS.contains(&&*thread.name))
}

/// On a busy machine, a search can end before a timer's thread that another test has just started has its name.
fn named_threads(world: &World) -> Vec<Thread> {
    let are_named = |threads: &[Thread]| !threads.iter().any(|thread| thread.is_starting(threads));
    let threads = Thread::all();
    if TIMED_OUT_BEFORE.replace(true) || are_named(&threads) {
        return threads;
    }
    wait_aside(world, &|| are_named(&Thread::all()));
    Thread::all()
}

/// A pending timer may be another test's, so it only has the rerun show who reads the clock.
fn foreign_timer(world: &World, threads: &[Thread]) -> Option<Violation> {
    let readers = clock::take_readers();
    let mut timers = threads.iter().filter(|thread| FOREIGN_TIMERS.contains(&&*thread.name) && thread.is_at_work());
    let pending = timers.next()?;
    if !readers.is_empty() {
        let stacks = format!("{readers:?}");
        let is_used = |timer: &&Thread| stacks.contains(&format!("{}::", timer.name.replace('-', "_")));
        if let Some(timer) = std::iter::once(pending).chain(timers).find(is_used) {
            let message =
                format!("the run timed out with a timer from `{}`, which ignores the paused clock", timer.name);
            return Some(Violation::new(Rule::UNSUPPORTED, message).detail(
                "That crate keeps real time on a thread of its own. Give the program a tokio timer, or run on the real \
                 clock with `#[winddown::test(real_time)]`.",
            ));
        }
        TIMERS_CLEARED.set(true);
    } else if !TIMERS_CLEARED.get() {
        clock::record_readers();
    }
    // A replay makes no rerun, and an optimised build may have inlined the crate away.
    world.note(format!(
        "this process uses `{}`, whose timers ignore the paused clock. If the stop waits for one, this is no bug: give \
         the program a tokio timer, or use `#[winddown::test(real_time)]`",
        pending.name
    ));
    None
}

fn own_thread(world: &World, threads: Vec<Thread>, is_woken: &dyn Fn() -> bool) -> Option<Violation> {
    let (busy, worker) = (at_work(threads), Thread::current());
    let is_unnamed = |thread: &Thread| worker.as_ref().is_some_and(|worker| thread.has_name_of(worker));
    let mut is_waited_for = is_woken();
    if !is_waited_for && !busy.is_empty() && !OWN_THREADS_CLEARED.get() {
        wait_aside(world, &|| is_woken() || at_work(Thread::all()).is_empty());
        // A program may poll for the end of a thread. A service's thread has a name, or comes to rest.
        let is_job =
            |thread: &Thread| is_unnamed(thread) && !thread.is_renamed() && (thread.has_ended() || thread.is_at_work());
        is_waited_for = is_woken() || busy.iter().any(is_job);
        OWN_THREADS_CLEARED.set(!is_waited_for);
    }
    if is_waited_for {
        return Some(Violation::new(Rule::UNSUPPORTED, "the run timed out while it waited for a real thread").detail(
            "The paused clock jumps as soon as every task waits, whatever a thread is doing. Use `spawn_blocking`, which \
             holds the clock, for work that ends by itself. Otherwise run on the real clock with `#[winddown::test(real_time)]`.",
        ));
    }
    if busy.iter().any(is_unnamed) {
        world.note(
        "a thread that the program started was still at work, and the paused clock waits for none. If the stop depends \
         on it, this is no bug: use `spawn_blocking`, or `#[winddown::test(real_time)]`",
    );
    }
    None
}

/// Those that this search has started, but for tokio's blocking pool, which holds the clock, and the shared timers.
fn at_work(mut threads: Vec<Thread>) -> Vec<Thread> {
    let worker = Thread::current();
    threads.retain(|thread| {
        worker.as_ref().is_some_and(|worker| may_be_own(thread, worker))
            && !thread.name.starts_with("tokio-")
            && !FOREIGN_TIMERS.contains(&&*thread.name)
            && thread.is_at_work()
    });
    threads
}

/// Waits in real time, unseen by the watchdog. Glances are counted, since this thread's clock is the virtual one.
fn wait_aside(world: &World, is_over: &dyn Fn() -> bool) {
    let was_aside = world.with(|state| std::mem::replace(&mut state.run.aside, true));
    let (mut waited, mut glance) = (Duration::ZERO, FIRST_GLANCE);
    while waited < PATIENCE && !is_over() {
        std::thread::sleep(glance);
        (waited, glance) = (waited + glance, LONGEST_GLANCE.min(2 * glance));
    }
    world.with(|state| state.run.aside = was_aside);
}
