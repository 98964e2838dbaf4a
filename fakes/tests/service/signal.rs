use tokio::time::{sleep, timeout};
use winddown_fakes::platform::Platform;
use winddown_fakes::signal::rules::{SEVERAL_OWNERS, UNHANDLED};
use winddown_fakes::signal::unix::{Signal, SignalKind, signal};
use winddown_fakes::signal::{Sig, ctrl_c, expect_one_owner, send, send_raw};
use winddown_harness::fake::World;
use winddown_harness::{kill, run_and_stop, shutdown_requested};

use super::*;

async fn has_event(listener: &mut Signal) -> bool {
    timeout(50 * MS, listener.recv()).await.is_ok()
}

/// What tokio does with SIGUSR1, which `raise` sends.
async fn listens_like_tokio(raise: impl Fn()) {
    let listen = || signal(SignalKind::user_defined1()).unwrap();
    let (mut first, mut second) = (listen(), listen());
    for _ in 0..2 {
        raise();
        sleep(20 * MS).await;
    }
    let mut late = listen();
    assert!(has_event(&mut first).await && has_event(&mut second).await, "each listener gets a copy");
    assert!(!has_event(&mut first).await, "two signals are one event");
    assert!(!has_event(&mut late).await, "a late listener misses it");
    drop((first, second, late));
    raise();
    sleep(20 * MS).await;
    assert_eq!(signal(SignalKind::from_raw(9)).unwrap_err().to_string(), "Refusing to register signal 9");
    assert_eq!(signal(SignalKind::from_raw(200)).unwrap_err().to_string(), "signal too large");
    #[cfg(target_os = "linux")]
    assert!(signal(SignalKind::from_raw(32)).is_err() && signal(SignalKind::from_raw(40)).is_ok());
}

#[test]
fn inside_a_run_listeners_behave_like_tokios() {
    passes(|| async {
        listens_like_tokio(|| send(Sig::Usr1)).await;
        shutdown_requested().await;
    });
}

#[tokio::test]
async fn outside_a_run_listeners_are_tokios() {
    let command = format!("kill -USR1 {}", std::process::id());
    listens_like_tokio(|| assert!(std::process::Command::new("sh").args(["-c", &command]).status().unwrap().success()))
        .await;
}

#[test]
fn ctrl_c_installs_nothing_until_it_is_polled() {
    let program = async || {
        let interrupt = ctrl_c();
        sleep(SECOND).await;
        interrupt.await.unwrap();
    };
    breaks(UNHANDLED, move || run_and_stop(program(), || send(Sig::Int), 2 * SECOND));
}

#[test]
fn a_handler_installed_by_a_spawned_task_at_the_start_is_in_time() {
    let program = async || tokio::spawn(ctrl_c()).await.unwrap().unwrap();
    passes(move || run_and_stop(program(), || send(Sig::Int), SECOND));
}

#[test]
fn a_second_owner_is_reported_with_the_line_of_each() {
    let line = line!();
    let failure = breaks(SEVERAL_OWNERS, || async {
        let _framework = signal(SignalKind::terminate());
        let _library = signal(SignalKind::terminate());
        expect_one_owner(Sig::Term);
        shutdown_requested().await;
        send(Sig::Term);
    });
    let lines = format!("listener at {0}:{1}\nlistener at {0}:{2}", file!(), line + 2, line + 3);
    assert_eq!(failure.detail, Some(lines));
}

#[test]
fn a_successor_inherits_no_handler() {
    breaks(UNHANDLED, || async {
        drop(signal(SignalKind::terminate()));
        shutdown_requested().await;
        kill().await;
        send(Sig::Term);
        sleep(SECOND).await;
    });
}

#[test]
fn signals_are_named_as_people_write_them() {
    assert_eq!(["SIGTERM", "term", "SigInt"].map(str::parse), [Ok(Sig::Term), Ok(Sig::Term), Ok(Sig::Int)]);
    assert!("KILL".parse::<Sig>().unwrap_err().to_string().starts_with("\"KILL\" is not one of SIGHUP"));
}

#[test]
fn one_owner_passes_though_it_had_a_predecessor() {
    passes(|| async {
        expect_one_owner(Sig::Term);
        drop(signal(SignalKind::terminate()));
        let _owner = signal(SignalKind::terminate());
        shutdown_requested().await;
        send(Sig::Term);
    });
}

#[test]
fn a_handler_that_comes_just_after_the_signal_is_too_late() {
    let failure = breaks(UNHANDLED, || async {
        sleep(SECOND).await;
        shutdown_requested().await;
        send(Sig::Term);
        signal(SignalKind::terminate()).unwrap().recv().await;
    });
    assert_eq!(failure.message, "SIGTERM ended the program at once, because it had no handler");
}

#[test]
fn any_signal_reaches_its_listener_and_has_its_default_effect_without_one() {
    let body = |kind: SignalKind, listens: bool| async move {
        let listener = listens.then(|| signal(kind).unwrap());
        shutdown_requested().await;
        send_raw(&World::current(), kind.as_raw_value());
        if let Some(mut listener) = listener {
            assert!(has_event(&mut listener).await);
        }
    };
    passes(move || body(SignalKind::alarm(), true));
    passes(move || body(SignalKind::child(), true));
    passes(move || body(SignalKind::child(), false));
    let failure = breaks(UNHANDLED, move || body(SignalKind::alarm(), false));
    assert_eq!(failure.message, "SIGALRM ended the program at once, because it had no handler");
}

#[test]
fn sigwinch_can_be_the_stop_signal_and_is_ignored_with_no_handler() {
    let body = |kind: SignalKind| async move {
        let platform = Platform::systemd().stop_signal("SIGWINCH".parse().unwrap());
        platform.run(async { signal(kind).unwrap().recv().await }).await;
    };
    passes(move || body(SignalKind::window_change()));
    breaks(winddown_fakes::platform::rules::SIGKILL, move || body(SignalKind::terminate()));
}
