//! What a story says of a signal, and the names that scripts have for it.

use tokio::time::sleep;
use winddown_harness::{Script, expect_sequence};
use winddown_process::Signal;

use super::*;

#[test]
fn the_story_says_why_a_signal_does_not_do_what_the_program_meant() {
    for (behaviour, signal, effect) in [
        (Behaviour::runs_until_signalled(), Signal::KILL, ""),
        (Behaviour::runs_until_signalled(), Signal::CONT, ""),
        (Behaviour::runs_until_signalled(), Signal::HUP, "; it has no handler"),
        (Behaviour::ignores_sigterm(), Signal::TERM, "; it ignores that"),
        (Behaviour::cannot_be_signalled(), Signal::TERM, "; that is not permitted"),
        (Behaviour::survives_sigkill(), Signal::KILL, "; it is stuck in the kernel"),
        (Behaviour::crashes_early(), Signal::TERM, "; it has exited, yet the call succeeds"),
    ] {
        let failure = breaks(Rule::PANIC, move || {
            Program::new("tool", behaviour.clone());
            async move {
                let child = tool().spawn().unwrap();
                sleep(secs(1)).await;
                let _ = child.signal(signal);
                panic!("to have a story");
            }
        });
        let told = format!("sends {signal} to tool{effect}");
        assert!(failure.story.iter().any(|entry| entry.what == told), "{failure}");
    }
}

#[test]
fn a_probe_a_signal_and_a_kill_have_names_of_their_own() {
    let baseline = ["check", "signal", "kill"].map(|call| format!("tool.before-{call}"));
    let script = baseline.iter().fold(Script::new(), |script, choice| script.choose(choice.as_str(), 0));
    let outcome = Search::new().runs(20).script(script).run(|| async {
        expect_sequence(["tool.signal", "tool.kill"]);
        Program::new("tool", Behaviour::ignores_sigterm().may_end_with(winddown_process::Exit::Code(1)));
        shutdown_requested().await;
        let child = tool().spawn().unwrap();
        for signal in [Signal(0), Signal::TERM, Signal::KILL] {
            winddown_process::kill(child.id().unwrap() as i32, signal).unwrap();
        }
    });
    outcome.unwrap_passed();
}
