//! The calls that a test body makes.

use std::fmt::Debug;
use std::future::{Future, IntoFuture, poll_fn};
use std::panic::Location;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use crate::checks::ExitStatus;
use crate::model::{Brief, Shared, Window};
use crate::world::{StopRequest, World};

/// Resolves when the search asks the program to stop: at a different moment in every run.
///
/// Any number of tasks may wait for it.
#[track_caller]
pub fn shutdown_requested() -> StopRequest {
    World::current().stop_request()
}

/// Gives the future's output, or fails the run if the future is still pending once `bound` has passed.
///
/// The time counts from the first poll. A test may call this more than once.
#[track_caller]
pub fn stops_within<F: IntoFuture>(bound: Duration, future: F) -> impl Future<Output = F::Output> {
    let (world, site, future) = (World::current(), Location::caller(), future.into_future());
    async move {
        let _deadline = world.deadline(bound, site);
        future.await
    }
}

/// Tests a program that is one long future, such as `run(token)`.
///
/// Drives `program` from the start, calls `trigger` at the stop request, and gives the program `bound` to return.
#[track_caller]
pub fn run_and_stop<F: IntoFuture>(
    program: F,
    trigger: impl FnOnce(),
    bound: Duration,
) -> impl Future<Output = F::Output> {
    let (world, site, program) = (World::current(), Location::caller(), program.into_future());
    async move {
        let (mut program, mut stop) = (pin!(program), world.stop_request());
        let early = poll_fn(|cx| match Pin::new(&mut stop).poll(cx) {
            Poll::Ready(()) => Poll::Ready(None),
            Poll::Pending => program.as_mut().poll(cx).map(Some),
        });
        if let Some(output) = early.await {
            ExitStatus::of(&output).ended_before("the stop request", &world, || format!(" at {}", Brief(world.now())));
            return output;
        }
        if world.is_stop_unhurried() {
            ExitStatus::stayed_up(&world);
        }
        let _deadline = world.deadline(bound, site);
        trigger();
        program.await
    }
}

/// Kills the program as SIGKILL would, and returns on a new runtime where a successor can start.
///
/// Every task is dropped, and what its destructors do reaches no fake. The fakes keep their state. Await this in the
/// test body, and keep no tokio timer or task handle across it.
#[track_caller]
pub fn kill() -> impl Future<Output = ()> {
    let world = World::current();
    async move {
        let epoch = world.epoch();
        world.kill();
        // The host polls the body again when the new runtime starts.
        poll_fn(|_| if world.epoch() > epoch { Poll::Ready(()) } else { Poll::Pending }).await;
    }
}

/// Cancels `future` at one of its awaits, a different one in each run, and gives `None`. In other runs it finishes.
///
/// The search drops it both as it begins to wait, and when it has been woken but not yet polled. A test that uses
/// this needs no stop request.
#[track_caller]
pub fn cancel_anywhere<F: IntoFuture>(name: &str, future: F) -> impl Future<Output = Option<F::Output>> + use<F> {
    let (actor, site, future) = (World::current().actor(name), Location::caller(), future.into_future());
    async move {
        let (mut future, mut awaits) = (pin!(future), 0);
        let cancels = |awaits: u32, when: &str| {
            let cancels = actor.fault("cancel", 1) == 1;
            if cancels {
                actor.world().count_as_stopped();
                actor.event("cancel").at(site).say(|| format!("drops {} {when} await number {awaits}", actor.name()));
            }
            cancels
        };
        poll_fn(|cx| {
            if awaits > 0 && cancels(awaits, "when it is about to resume from") {
                return Poll::Ready(None);
            }
            if let Poll::Ready(output) = future.as_mut().poll(cx) {
                return Poll::Ready(Some(output));
            }
            awaits += 1;
            if cancels(awaits, "as it begins") { Poll::Ready(None) } else { Poll::Pending }
        })
        .await
    }
}

/// Marks a place where the search may land the stop request, or let other tasks go first. No time passes.
///
/// Scripts can wait for `name`, and hold `name.resume`. Outside a run this does nothing.
#[track_caller]
pub fn point(name: &str) -> impl Future<Output = ()> + use<> {
    let (actor, site) = (World::try_current().map(|world| world.actor(name)), Location::caller());
    async move {
        let Some(actor) = actor else { return };
        actor.event("").at(site).say(|| format!("reaches {}", actor.name()));
        let mut yielded = false;
        poll_fn(|cx| {
            if std::mem::replace(&mut yielded, true) {
                return Poll::Ready(());
            }
            cx.waker().wake_by_ref();
            Poll::Pending
        })
        .await;
        actor.turn("resume", Some(site)).await;
    }
}

/// Waits for a time within `window` that the search picks. Scripts can hold and release it by `name`.
#[track_caller]
pub fn delay<W: Into<Window>>(name: &str, window: W) -> impl Future<Output = ()> + use<W> {
    let (actor, site, window) = (World::current().actor(name), Location::caller(), window.into());
    async move {
        let since = if actor.world().is_narrated() { actor.world().now() } else { Duration::ZERO };
        actor
            .step("", window)
            .at(site)
            .say(|| format!("finishes {}, begun at {}", actor.name(), Brief(since)))
            .wait()
            .await;
    }
}

/// Gives one of `options`, picked by the search. The baseline run takes the first.
#[track_caller]
pub fn choose<T: Debug>(name: &str, options: impl IntoIterator<Item = T>) -> T {
    let actor = World::current().actor(name);
    let mut options: Vec<T> = options.into_iter().collect();
    let option = options.swap_remove(actor.choose("", options.len()));
    actor.event("").at(Location::caller()).say(|| format!("chooses {name} = {option:?}"));
    option
}

/// Lets the program panic without failing this run, if it catches the panic or supervises its tasks. The summary counts
/// them. A panic that ends the test body still fails.
#[track_caller]
pub fn allow_panics() {
    *panics_allowed(&World::current()).lock() = true;
}

pub(crate) fn panics_allowed(world: &World) -> Shared<bool> {
    #[derive(Clone, Default)]
    struct Allowed(Shared<bool>);
    world.shared(Allowed::default).0
}
