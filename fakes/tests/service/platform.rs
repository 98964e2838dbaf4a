use std::future::pending;

use tokio::time::{Instant, sleep};
use winddown_fakes::phase;
use winddown_fakes::platform::rules::SIGKILL;
use winddown_fakes::platform::{Ended, Platform, exit};
use winddown_fakes::signal::Sig;
use winddown_fakes::signal::rules::UNHANDLED;
use winddown_fakes::signal::unix::{SignalKind, signal};
use winddown_harness::{Ledger, Script, Window, Work, choose, delay};

use super::*;

async fn sigterm() {
    signal(SignalKind::terminate()).unwrap().recv().await;
}

async fn stops_in(time: Duration, platform: Platform) {
    let program = async {
        sigterm().await;
        sleep(time).await;
    };
    platform.run(program).await.returned();
}

#[test]
fn each_platform_allows_its_time_after_the_signal_and_no_more() {
    let kubernetes = Platform::kubernetes();
    for (platform, seconds) in [
        (kubernetes, 30),
        (kubernetes.pre_stop(5 * SECOND), 25),
        (kubernetes.pre_stop(5500 * MS), 25),
        (kubernetes.pre_stop(29 * SECOND), 2),
        (kubernetes.pre_stop(60 * SECOND), 2),
        (Platform::ecs_alb(), 30),
        (Platform::docker(), 10),
        (Platform::systemd(), 90),
        (Platform::cloud_run(), 10),
        (Platform::heroku(), 30),
    ] {
        passes(move || stops_in(seconds * SECOND - MS, platform));
        breaks(SIGKILL, move || stops_in(seconds * SECOND + MS, platform));
    }
}

#[test]
fn with_no_handler_pid_1_lasts_until_sigkill_and_any_other_process_dies_at_once() {
    let deaf = |platform: Platform| async move { _ = platform.run(pending::<()>()).await };
    assert!(breaks(SIGKILL, move || deaf(Platform::docker())).message.contains("PID 1 had discarded"));
    breaks(UNHANDLED, move || deaf(Platform::docker().pid_1(false)));
    breaks(UNHANDLED, move || deaf(Platform::cloud_run()));
    passes(|| async {
        let ended = Platform::systemd().allow_kill(true).run(pending::<()>()).await;
        assert_eq!(ended, Ended::Signalled(Sig::Term));
    });
}

#[test]
fn a_late_handler_is_in_time_only_if_something_keeps_the_signal_back() {
    let late = |platform: Platform| async move {
        let program = async {
            sleep(SECOND).await;
            sigterm().await;
        };
        platform.run(program).await;
    };
    let report = breaks(SIGKILL, move || late(Platform::kubernetes())).to_string();
    assert!(report.contains("began to listen only after") && report.contains("first thing in `main`"), "{report}");
    passes(move || late(Platform::kubernetes().pre_stop(2 * SECOND)));
    passes(move || late(Platform::kubernetes().start_up(2 * SECOND)));
}

#[test]
fn a_pre_stop_wait_does_not_hide_work_from_the_signal() {
    breaks(Rule::WORK_CUT_OFF, || async {
        let program = async {
            tokio::spawn(Work::new("job").takes(MS).run(1));
            sigterm().await;
        };
        Platform::kubernetes().pre_stop(5 * SECOND).run(program).await;
    });
}

#[test]
fn the_summary_gives_the_worst_stop_and_what_used_the_time() {
    let summary = passes(|| async {
        let program = async {
            sigterm().await;
            Work::new("flush").takes(MS..=3 * SECOND).run(1).await.unwrap();
            sleep(SECOND).await;
            phase::hook("pool", sleep(2 * SECOND)).await;
        };
        Platform::kubernetes().pre_stop(5 * SECOND).run(program).await;
    });
    let line = "worst stop on kubernetes: 11s of 30s (preStop 5s, flush 3s, pool 2s, other waits 1s)";
    assert!(summary.to_string().contains(line), "{summary}");
}

struct CompletesOnDrop(Ledger);

impl Drop for CompletesOnDrop {
    fn drop(&mut self) {
        let ledger = self.0.clone();
        ledger.complete(1);
        tokio::spawn(async move { ledger.complete(1) });
    }
}

#[derive(Clone, Copy)]
enum End {
    ExitInMain,
    ExitInTask,
    Sigkill,
}

async fn end(how: End) {
    sigterm().await;
    match how {
        End::ExitInMain => exit(3),
        End::ExitInTask => tokio::spawn(async { exit(3) }).await.unwrap(),
        End::Sigkill => pending().await,
    }
}

#[test]
fn destructors_earn_nothing_at_an_exit_or_a_sigkill() {
    let ends =
        [(End::ExitInMain, Ended::Exited(3)), (End::ExitInTask, Ended::Exited(3)), (End::Sigkill, Ended::Killed)];
    for (how, ended) in ends {
        let platform = Platform::docker().allow_kill(true);
        passes(move || async move { assert_eq!(platform.run(end(how)).await, ended) });
        breaks(Rule::MISMATCH, move || async move {
            let program = async {
                let guard = CompletesOnDrop(Ledger::new("jobs"));
                guard.0.accept(1);
                end(how).await;
            };
            platform.run(program).await;
            sleep(SECOND).await;
        });
    }
}

#[test]
fn an_exit_is_no_excuse_for_running_work_and_an_allowed_kill_is() {
    let busy = |how: End| async move {
        let program = async { tokio::join!(Work::new("job").takes(60 * SECOND).run(1), end(how)) };
        Platform::docker().allow_kill(true).run(program).await;
    };
    breaks(Rule::WORK_CUT_OFF, move || busy(End::ExitInTask));
    assert!(passes(move || busy(End::Sigkill)).times_decided("docker.killed") > 0);
}

#[test]
fn exit_without_a_platform_and_a_platform_in_a_task_are_misuses() {
    breaks(Rule::MISUSE, || async { exit(0) });
    breaks(Rule::MISUSE, || async { _ = tokio::spawn(Platform::docker().run(sigterm())).await });
}

#[test]
fn work_left_after_a_lambda_handler_gets_its_share_of_the_shutdown() {
    let leaves = |time: Duration, handles: bool, platform: Platform| async move {
        let handler = async {
            let _listener = handles.then(|| signal(SignalKind::terminate()));
            sleep(SECOND).await;
            tokio::spawn(Work::new("flush").takes(time).run(1));
            tokio::task::yield_now().await;
        };
        platform.run(handler).await.returned();
    };
    for (platform, share) in
        [(Platform::lambda_internal_extension(), 500), (Platform::lambda_external_extension(), 300)]
    {
        passes(move || leaves((share - 1) * MS, true, platform));
        breaks(Rule::WORK_CUT_OFF, move || leaves((share + 1) * MS, true, platform));
        breaks(Rule::WORK_CUT_OFF, move || leaves(MS, false, platform));
    }
    breaks(Rule::WORK_CUT_OFF, move || leaves(MS, true, Platform::lambda()));
}

#[cfg(feature = "serde")]
#[test]
fn platforms_are_read_from_text_and_tables() {
    let expected = Platform::kubernetes().grace(60 * SECOND).pid_1(false).stop_signal(Sig::Int);
    assert_eq!(" Kubernetes grace=1m, pid-1=false stop_signal=INT\n".parse(), Ok(expected));
    assert_eq!("docker allow_kill=true".parse(), Ok(Platform::docker().allow_kill(true)));
    let table = r#"{"grace": "1m", "name": "kubernetes", "pid_1": false, "stop_signal": "SIGINT"}"#;
    assert_eq!(serde_json::from_str::<Platform>(table).unwrap(), expected);
    for preset in Platform::PRESETS {
        assert_eq!(serde_json::from_value::<Platform>(preset.name.into()).unwrap(), preset);
    }
    for (text, complaint) in [
        ("kubernets", "did you mean `kubernetes`?"),
        ("", "there are kubernetes, ecs"),
        ("docker prestop=5s", "did you mean `pre_stop`?"),
        ("docker grace=30", "`grace` cannot be \"30\": `30` is not a duration with its unit"),
        ("docker grace=1M", "Minutes are `m`"),
        ("docker grace", "is not `setting=value`"),
        ("docker grace=1s grace=2s", "set twice"),
    ] {
        let error = text.parse::<Platform>().unwrap_err().to_string();
        assert!(error.contains(complaint), "{error}");
    }
}

#[test]
fn only_a_non_zero_exit_is_counted() {
    let counted = |code| {
        let program = async move || {
            sigterm().await;
            exit(code)
        };
        passes(move || async move { _ = Platform::docker().run(program()).await })
            .times_decided("program.non-zero exit")
    };
    assert!(counted(0) == 0 && counted(3) > 0);
}

#[test]
fn the_signal_of_an_early_stop_comes_as_the_start_up_ends() {
    let script = Script::new().pass(SECOND).stop();
    let outcome = Search::new().replay(script).run(|| async {
        let start = Instant::now();
        Platform::docker().start_up(5 * SECOND).run(sigterm()).await;
        assert_eq!(start.elapsed(), 5 * SECOND);
    });
    outcome.unwrap_passed();
}

#[test]
fn only_a_stop_that_was_heard_is_called_slow() {
    let deaf_at_times = breaks(SIGKILL, || async {
        let program = async {
            while tokio::time::timeout(SECOND, sigterm()).await.is_err() {
                sleep(SECOND).await;
            }
        };
        Platform::docker().run(program).await;
    });
    assert!(deaf_at_times.message.contains("its listeners were gone"), "{deaf_at_times}");
    assert!(deaf_at_times.rule.hint().contains("never heard"));
    assert_eq!(breaks(SIGKILL, || stops_in(60 * SECOND, Platform::heroku())).rule.hint(), SIGKILL.hint());
}

/// A program that stops at once on the signal, unless `work` ends first.
async fn races<T: Default>(work: impl Future<Output = T>) {
    let program = async {
        tokio::select! {
            biased;
            () = sigterm() => None,
            output = work => Some(output),
        }
    };
    Platform::kubernetes().run(async { program.await.unwrap_or_default() }).await;
}

async fn fails_after(trouble: impl Future<Output = ()>) {
    let program = async {
        tokio::select! {
            biased;
            () = sigterm() => Ok(()),
            () = trouble => Err(std::io::Error::other("no database")),
        }
    };
    Platform::kubernetes().run(program).await;
}

#[test]
fn a_program_that_always_fails_before_the_signal_is_no_pass() {
    for time in [Duration::ZERO, 5 * MS, 10 * SECOND] {
        let exited = breaks(Rule::VACUOUS, move || {
            races::<()>(async move {
                sleep(time).await;
                exit(1)
            })
        });
        assert!(exited.message.starts_with("the program exited with code 1 at "), "{exited}");
    }
    let returned = breaks(Rule::VACUOUS, || fails_after(delay("connect", MS..=SECOND)));
    assert!(returned.message.starts_with("the program returned `Err` after 1ms"), "{returned}");
    let at_once = breaks(Rule::VACUOUS, || async { _ = Platform::docker().run(async { Err::<u8, _>("no") }).await });
    assert!(at_once.to_string().contains("the program returned `Err`"), "{at_once}");
}

#[test]
fn a_program_that_fails_only_in_some_runs_passes_with_a_note() {
    let by_choice = |failing| {
        passes(move || {
            fails_after(async move {
                if choose("config", 0..2) != failing {
                    pending().await
                }
            })
        })
    };
    for summary in [by_choice(0), by_choice(1), passes(|| fails_after(delay("upstream", Window::ANY_TIME)))] {
        assert!(summary.to_string().contains("the program returned `Err` before any signal"), "{summary}");
    }
}

#[test]
fn a_program_that_ends_by_itself_passes_with_a_note() {
    for summary in [
        passes(|| races(sleep(SECOND))),
        passes(|| {
            races(async {
                sleep(SECOND).await;
                Some(1)
            })
        }),
    ] {
        assert!(summary.to_string().contains("the program returned before any signal"), "{summary}");
    }
    assert!(passes(|| fails_after(pending())).notes.is_empty());
}
