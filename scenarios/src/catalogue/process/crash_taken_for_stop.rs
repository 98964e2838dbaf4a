//! The stop checks that the child is alive, sends SIGINT, and reaps code 0. That looks like a stop on request. But
//! the child can die on its own between the check and the signal, and the result of `kill` does not show it: the
//! call succeeds on a zombie. Only the child can tell, as it does with its trailer.

use winddown_process::{Action, Behaviour, Ending, Exit, Signal, rules};

use super::{Entry, Recorder, recorder_with, test_stop};

pub(super) const ENTRY: Entry = Entry {
    name: "crash-taken-for-stop",
    bug: "The child dies on its own with a clean-looking code just before SIGINT, and is reported as stopped.",
    twins: &[
        buggy!(rules::MISREPORTED, test(Evidence::AliveAtCheck)),
        buggy!(rules::MISREPORTED, test(Evidence::KillSucceeded)).named("buggy-trusting-kill"),
        fixed!(test(Evidence::Trailer)),
    ],
};

/// What the stop takes as proof that the child ended because it was asked to.
#[derive(Clone, Copy, PartialEq)]
enum Evidence {
    AliveAtCheck,
    KillSucceeded,
    Trailer,
}

async fn stop(twin: Evidence, mut recorder: Recorder) -> Ending {
    if twin != Evidence::KillSucceeded && !matches!(recorder.child.try_wait(), Ok(None)) {
        return Ending::OnItsOwn;
    }
    let sent = recorder.child.signal(Signal::INT);
    let is_clean = recorder.child.wait().await.is_ok_and(|status| status.success());
    let was_asked = match twin {
        Evidence::AliveAtCheck => true,
        Evidence::KillSucceeded => sent.is_ok(),
        Evidence::Trailer => recorder.output.finds("trailer").await,
    };
    if is_clean && was_asked { Ending::Stopped } else { Ending::OnItsOwn }
}

async fn test(twin: Evidence) {
    // Its handler takes no time, so a signal that finds it alive always gets a trailer.
    let actions = [Action::on(Signal::INT, [Action::Trailer, Action::Exit(0)]), Action::Ready];
    let program = recorder_with([Behaviour::new("input-may-end", actions).may_end_with(Exit::Code(0))]);
    test_stop(program, async |recorder| stop(twin, recorder).await).await;
}
