//! What the engine takes for granted about tokio's scheduling, which tokio does not promise. Each is tried once per
//! process, on the tokio that is linked.

use std::future::{Future, poll_fn};
use std::pin::pin;
use std::sync::OnceLock;
use std::task::{Poll, Waker};
use std::time::Duration;

use tokio::runtime::Builder;
use tokio::sync::{Notify, Semaphore};
use tokio::task::coop;
use tokio::time::{Instant, sleep};

use super::holds::spend_all_but;
use crate::model::{Rule, Shared, Violation};

/// Which of the optional assumptions hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Assumed {
    /// A task that the park hook wakes runs before the clock moves. Runs skip parks on the strength of it.
    pub(super) parks_can_be_skipped: bool,
    /// A task's budget can be spent down to any amount. Task holds do that.
    pub(super) budgets_can_be_spent: bool,
    /// With no budget left, a task takes no permit of a semaphore.
    pub(super) budget_guards_semaphores: bool,
}

/// Fails if this tokio cannot host a search at all.
pub(crate) fn check() -> Result<Assumed, Violation> {
    if cfg!(loom) {
        let message =
            "`--cfg loom` takes out the parts of tokio that a run needs. Run only the loom tests under that flag";
        return Err(Violation::new(Rule::MISUSE, message));
    }
    static CHECKED: OnceLock<Result<Assumed, Violation>> = OnceLock::new();
    // The caller may be inside a runtime.
    let on_a_thread = || std::thread::spawn(|| try_on(paused)).join().expect("winddown: trying tokio panicked");
    CHECKED.get_or_init(on_a_thread).clone()
}

pub(super) fn assumed() -> Assumed {
    check().unwrap_or_default()
}

/// A runtime on the paused clock that polls its `block_on` future between any two tasks.
pub(super) fn paused() -> Builder {
    let mut builder = Builder::new_current_thread();
    builder.enable_time().start_paused(true).event_interval(1);
    builder
}

fn try_on(builder: fn() -> Builder) -> Result<Assumed, Violation> {
    let refuse = |assumption: &str| {
        Err(Violation::new(Rule::UNSUPPORTED, format!("this version of tokio is unsupported: {assumption}")).detail(
            "The search rests on that. Update winddown, or go back with `cargo update tokio --precise VERSION`.",
        ))
    };
    match order_of_polls(builder()).as_str() {
        "-a-b-c-" => {}
        order if order.replace('-', "") == "abc" => return refuse("`block_on` does not get a turn between two tasks"),
        _ => return refuse("tasks do not run in the order in which they were woken"),
    }
    let parks = Parks::observe(builder);
    if !parks.hooks_surround_jump {
        return refuse("the park hooks are not called on either side of a jump of the paused clock");
    }
    if !parks.driver_prevents_jump {
        return refuse("the paused clock jumps although the park hook has woken `block_on`");
    }
    let (budgets_can_be_spent, budget_guards_semaphores) = run(builder(), async {
        spend_all_but(1);
        let had_one = coop::has_budget_remaining();
        coop::consume_budget().await;
        let permits = Semaphore::new(1);
        let (was_spent, mut acquire) = (had_one && !coop::has_budget_remaining(), pin!(permits.acquire()));
        poll_fn(|cx| {
            Poll::Ready((was_spent, acquire.as_mut().poll(cx).is_pending() && permits.available_permits() == 1))
        })
        .await
    });
    Ok(Assumed { parks_can_be_skipped: parks.task_prevents_jump, budgets_can_be_spent, budget_guards_semaphores })
}

fn run<F: Future>(mut builder: Builder, future: F) -> F::Output {
    builder.build().expect("winddown: tokio could not build a runtime").block_on(future)
}

/// A letter for each of three tasks, and a dash for each poll of the `block_on` future.
fn order_of_polls(builder: Builder) -> String {
    let order = Shared::<String>::default();
    let watch = async {
        for letter in ['a', 'b', 'c'] {
            let order = order.clone();
            tokio::spawn(async move { order.lock().push(letter) });
        }
        poll_fn(|cx| {
            let mut order = order.lock();
            order.push('-');
            cx.waker().wake_by_ref();
            if order.replace('-', "").len() == 3 || order.len() > 100 {
                Poll::Ready(order.clone())
            } else {
                Poll::Pending
            }
        })
        .await
    };
    run(builder, watch)
}

#[derive(Default)]
struct Parks {
    hooks_surround_jump: bool,
    driver_prevents_jump: bool,
    task_prevents_jump: bool,
}

impl Parks {
    #[cfg(loom)]
    fn observe(_: fn() -> Builder) -> Parks {
        Parks::default()
    }

    #[cfg(not(loom))]
    fn observe(builder: fn() -> Builder) -> Parks {
        const NAP: Duration = Duration::from_millis(10);
        let (parked, unparked) = (Shared::<Vec<Instant>>::default(), Shared::<Vec<Instant>>::default());
        let (driver, task) = (Shared::<Option<Waker>>::default(), std::sync::Arc::new(Notify::new()));
        let mut builder = builder();
        builder.on_thread_park({
            let (parked, driver, task) = (parked.clone(), driver.clone(), task.clone());
            move || {
                parked.lock().push(Instant::now());
                driver.lock().take().into_iter().for_each(Waker::wake);
                task.notify_waiters();
            }
        });
        builder.on_thread_unpark({
            let unparked = unparked.clone();
            move || unparked.lock().push(Instant::now())
        });
        run(builder, async {
            let start = Instant::now();
            sleep(NAP).await;
            let hooks_surround_jump = parked.lock().contains(&start) && unparked.lock().contains(&(start + NAP));

            let (start, mut nap, mut waits) = (Instant::now(), pin!(sleep(NAP)), true);
            poll_fn(|cx| {
                if !std::mem::take(&mut waits) {
                    return Poll::Ready(());
                }
                *driver.lock() = Some(cx.waker().clone());
                nap.as_mut().poll(cx)
            })
            .await;
            let driver_prevents_jump = Instant::now() == start;

            let woken = tokio::spawn(async move {
                task.notified().await;
                Instant::now()
            });
            let woken_at = tokio::time::timeout(NAP, woken).await.ok().and_then(Result::ok);
            Parks { hooks_surround_jump, driver_prevents_jump, task_prevents_jump: woken_at == Some(start) }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(builder: fn() -> Builder) -> String {
        try_on(builder).unwrap_err().message
    }

    #[test]
    fn the_linked_tokio_needs_nothing_turned_off() {
        let assumed = check().unwrap();
        assert!(assumed.parks_can_be_skipped && assumed.budgets_can_be_spent);
    }

    #[test]
    fn a_scheduler_that_runs_tasks_in_batches_is_refused() {
        let in_batches = || {
            let mut builder = paused();
            builder.event_interval(61);
            builder
        };
        assert!(refusal(in_batches).contains("does not get a turn"));
    }

    #[test]
    fn a_clock_that_does_not_jump_is_refused() {
        let unpaused = || {
            let mut builder = paused();
            builder.start_paused(false);
            builder
        };
        assert!(refusal(unpaused).contains("park hooks"));
    }
}
