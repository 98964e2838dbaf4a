use winddown_fakes::platform::Platform;
use winddown_fakes::signal::unix::{SignalKind, signal};
use winddown_process::{Action, Signal, Trigger, rules};

use super::*;

#[test]
fn a_child_gets_the_platforms_signal_only_where_every_process_does() {
    for (platform, is_signalled) in [(Platform::systemd(), true), (Platform::kubernetes(), false)] {
        Search::new().runs(50).check(move || async move {
            Program::new("recorder", Behaviour::runs_until_signalled());
            let main = async {
                let mut sigterm = signal(SignalKind::terminate()).unwrap();
                let mut child = Command::new("recorder").spawn().unwrap();
                sigterm.recv().await;
                tokio::time::sleep(Duration::from_secs(1)).await;
                assert_eq!(child.try_wait().unwrap().is_some(), is_signalled);
                child.kill().await.unwrap();
            };
            platform.run(main).await;
        });
    }
}

/// The program spawns a child, and exits at the signal with no thought for it.
async fn forgets_its_child(platform: Platform, behaviour: Behaviour) {
    Program::new("tool", behaviour);
    let main = async {
        let mut sigterm = signal(SignalKind::terminate()).unwrap();
        let _child = Command::new("tool").spawn().unwrap();
        sigterm.recv().await;
    };
    platform.run(main).await;
}

#[test]
fn a_child_that_the_platform_stops_in_time_is_not_left_running() {
    for platform in [Platform::systemd(), Platform::heroku()] {
        passes(move || forgets_its_child(platform, Behaviour::runs_until_signalled()));
        passes(move || forgets_its_child(platform, Behaviour::leaves_grandchild()));
        let failure = breaks(rules::LEFT_RUNNING, move || forgets_its_child(platform, Behaviour::ignores_sigterm()));
        assert!(failure.message.ends_with("SIGTERM to its SIGKILL"), "{failure}");
    }
}

#[test]
fn a_slow_child_is_held_to_the_platforms_own_deadline() {
    let slow = || Behaviour::slow_to_exit(secs(1)..=secs(60));
    passes(move || forgets_its_child(Platform::systemd(), slow()));
    breaks(rules::LEFT_RUNNING, move || forgets_its_child(Platform::heroku(), slow()));
}

#[test]
fn systemd_stops_a_child_that_was_spawned_after_its_signal() {
    passes(|| async {
        healthy();
        let main = async {
            signal(SignalKind::terminate()).unwrap().recv().await;
            Command::new("tool").spawn().unwrap()
        };
        Platform::systemd().run(main).await;
    });
}

#[test]
fn a_child_that_dies_with_its_container_fails_only_if_it_owes_a_trailer() {
    for platform in [Platform::docker(), Platform::kubernetes().pid_1(false), Platform::cloud_run()] {
        passes(move || forgets_its_child(platform, Behaviour::new("proxy", [Action::Ready])));
        let failure = breaks(rules::LEFT_RUNNING, move || forgets_its_child(platform, Behaviour::ffmpeg()));
        assert!(failure.message.ends_with("dies of SIGKILL with its trailer unwritten"), "{failure}");
    }
}

#[test]
fn systemd_resumes_a_suspended_child_so_that_it_can_stop() {
    let body = |platform: Platform| async move {
        healthy();
        let main = async {
            let mut sigterm = signal(SignalKind::terminate()).unwrap();
            let mut child = Command::new("tool").spawn().unwrap();
            child.signal(Signal::STOP).unwrap();
            sigterm.recv().await;
            child.wait().await.unwrap();
        };
        platform.run(main).await;
    };
    passes(move || body(Platform::systemd()));
    passes(move || body(Platform::heroku().sends_sigcont(true)));
    breaks(winddown_fakes::platform::rules::SIGKILL, move || body(Platform::systemd().sends_sigcont(false)));
    breaks(winddown_fakes::platform::rules::SIGKILL, move || body(Platform::heroku()));
}

#[test]
fn a_services_child_finds_an_inherited_stdin_at_its_end() {
    let ends = |platform: Option<Platform>| {
        results(Search::new().runs(20), move || async move {
            Program::new("tool", Behaviour::new("filter", [Action::on(Trigger::EndOfInput, [Action::Exit(0)])]));
            let main = async {
                let _handler = signal(SignalKind::terminate()).unwrap();
                let mut child = Command::new("tool").kill_on_drop(true).spawn().unwrap();
                shutdown_requested().await;
                tokio::time::timeout(secs(1), child.wait()).await.is_ok().to_string()
            };
            match platform {
                Some(platform) => platform.run(main).await.returned(),
                None => main.await,
            }
        })
    };
    assert_eq!([ends(Some(Platform::docker())), ends(None)], [["true"], ["false"]]);
}
