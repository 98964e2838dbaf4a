//! Running a program on a platform, to its end.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, Location, catch_unwind, resume_unwind};
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use winddown_harness::fake::{ExitStatus, Stage, World};

use super::sequence::StopSequence;
use super::{Instance, Platform};
use crate::signal::Sig;

/// How a program ended. See [`Platform::run`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ended<T> {
    /// Its future gave this.
    Returned(T),
    /// It called [`exit`] with this code.
    Exited(i32),
    /// It died of this signal, which [`Platform::allow_kill`] allows.
    Signalled(Sig),
    /// SIGKILL ended it, which [`Platform::allow_kill`] allows.
    Killed,
}

impl<T> Ended<T> {
    /// What the program returned.
    ///
    /// # Panics
    /// If it ended in another way.
    #[track_caller]
    pub fn returned(self) -> T {
        match self {
            Ended::Returned(output) => output,
            Ended::Exited(code) => panic!("the program exited with code {code}, and did not return"),
            Ended::Signalled(signal) => panic!("the program died of {signal}, and did not return"),
            Ended::Killed => panic!("the program was killed, and did not return"),
        }
    }
}

impl Platform {
    /// Drives `program` as its `main`, and stops it as this platform does, at the search's stop request.
    ///
    /// The run fails if the program dies of the signal or is still there for SIGKILL. Await this in the test body, not
    /// in a task. Unless the program returns, every task is dropped as by [`kill`](winddown_harness::kill).
    ///
    /// The search fails as vacuous if the program, left alone, always returns `Err` or exits with an error.
    #[track_caller]
    pub fn run<F: IntoFuture>(self, program: F) -> impl Future<Output = Ended<F::Output>> {
        let world = World::current();
        async move {
            let (sequence, epoch) = (self.deploy(&world), world.epoch());
            let is_dead = || world.epoch() > epoch;
            let death = || poll_fn(|_| if is_dead() { Poll::Ready(()) } else { Poll::Pending });
            let runtime = tokio::runtime::Handle::current();
            let mut program = pin!(Some(program.into_future()));
            // The host polls the test body again when a new runtime starts.
            let output = poll_fn(|cx| match program.as_mut().as_pin_mut().filter(|_| !is_dead()) {
                Some(program) => poll_main(program, cx).map(Some),
                None => Poll::Ready(None),
            });
            let output = output.await;
            // It may have returned in the poll in which it sent itself a fatal signal.
            if sequence.ended().is_some() {
                death().await;
            }
            let Some(output) = output.filter(|_| !is_dead()) else {
                // In the dead runtime, so that what a destructor spawns never runs.
                let _dead = runtime.enter();
                world.discard(|| program.set(None));
                sequence.end(Ended::Killed);
                return match sequence.ended() {
                    Some(Ended::Exited(code)) => Ended::Exited(code),
                    Some(Ended::Signalled(signal)) => Ended::Signalled(signal),
                    _ => Ended::Killed,
                };
            };
            if self.freezes {
                // No time passes for a frozen program, so it sees the shutdown straight after its last return.
                world.actor(self.name).event("freeze").say(|| "freezes the program: its handler has returned".into());
                world.request_stop();
                world.stop_request().await;
                sequence.signal();
                death().await;
            } else {
                world.actor("program").event("exit").record();
                sequence.judge_own_end(ExitStatus::of(&output), None);
                sequence.end(Ended::Returned(()));
            }
            Ended::Returned(output)
        }
    }

    fn deploy(self, world: &World) -> StopSequence {
        assert!(tokio::task::try_id().is_none(), "winddown: await `Platform::run` in the test body, not in a task");
        let sequence = StopSequence::new(self, world);
        let instance = Instance::of(world);
        let mut deployment = instance.state.lock();
        assert!(deployment.sequence.is_none(), "winddown: a platform runs one program at a time");
        deployment.sequence = Some(sequence.clone());
        deployment.withdraws = self.withdraws;
        drop(deployment);
        let (stopped, killed) = (sequence.clone(), sequence.clone());
        world.on(Stage::Kill, move || killed.end(Ended::Killed));
        match (self.freezes, world.is_stop_requested()) {
            (true, _) => {}
            (false, true) => sequence.begin(),
            (false, false) => world.on(Stage::Stop, move || stopped.begin()),
        }
        sequence
    }
}

/// The payload that carries [`exit`] out of the calling task.
struct Exiting;

fn poll_main<F: Future>(program: Pin<&mut F>, cx: &mut Context<'_>) -> Poll<F::Output> {
    match catch_unwind(AssertUnwindSafe(|| program.poll(cx))) {
        Ok(poll) => poll,
        Err(payload) if payload.is::<Exiting>() => Poll::Pending,
        Err(payload) => resume_unwind(payload),
    }
}

/// `std::process::exit`, which it is outside a run.
///
/// Inside [`Platform::run`] it ends the program alone, from any of its tasks. No destructor earns anything, and the
/// fakes judge what is left as they would after a return.
#[track_caller]
pub fn exit(code: i32) -> ! {
    let Some(world) = World::try_current() else { std::process::exit(code) };
    if world.is_live() && !world.has_exited() {
        let sequence = Instance::of(&world).state.lock().sequence.clone();
        let Some(sequence) = sequence else { panic!("winddown: `exit` needs a program that `Platform::run` runs") };
        let program = world.actor("program");
        program.event("exit").at(Location::caller()).say(|| format!("exits with code {code}"));
        sequence.judge_own_end(ExitStatus::Exited(code), Some(Location::caller()));
        sequence.halt(Ended::Exited(code));
    }
    resume_unwind(Box::new(Exiting))
}
