//! The ready-made behaviours.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use winddown_harness::Window;

use super::Action::{self, Exit, GiveUp, Ignore, Ready, Sleep, Trailer, WaitForChildren};
use super::{Behaviour, Reach, Signal, SpawnError};

const STOP_SIGNALS: [Signal; 2] = [Signal::INT, Signal::TERM];

/// How long a healthy program takes to finish its output.
const FINISHING: Window = Window::millis(1, 100);

/// Twice what a pipe holds, in lines of 1 KiB.
static FLOOD: LazyLock<[Action; 2]> = LazyLock::new(|| {
    let lines = format!("{}\n", ".".repeat(1023)).repeat(128);
    [Action::stderr(&lines), Action::stdout(&lines)]
});

/// Built once, as a test asks for it in every run.
static ALL: LazyLock<Vec<Behaviour>> = LazyLock::new(|| {
    let seconds = |from: u64, to: u64| Window::millis(from * 1000, to * 1000);
    vec![
        Behaviour::runs_until_signalled(),
        Behaviour::may_end_at_any_moment(),
        Behaviour::fails_to_spawn(SpawnError::NotFound),
        Behaviour::fails_to_spawn(SpawnError::PermissionDenied),
        Behaviour::fails_to_spawn(SpawnError::BadFormat),
        Behaviour::fails_to_spawn(SpawnError::InvalidInput),
        Behaviour::fails_to_spawn(SpawnError::TooManyProcesses),
        Behaviour::crashes_early(),
        Behaviour::exits_before_stop(),
        Behaviour::ignores_sigint(),
        Behaviour::ignores_sigterm(),
        Behaviour::slow_to_install_handler(seconds(1, 5)),
        Behaviour::slow_to_become_ready(seconds(1, 5)),
        Behaviour::slow_to_exit(seconds(1, 60)),
        Behaviour::cannot_be_signalled(),
        Behaviour::survives_sigkill(),
        Behaviour::floods_output(),
        Behaviour::leaves_grandchild(),
        Behaviour::ffmpeg(),
    ]
});

/// Installs a handler that finishes within `window`, writes the trailer and exits 0. Further signals are ignored.
fn stops_on(signals: &[Signal], window: Window) -> impl Iterator<Item = Action> {
    let handler = move || STOP_SIGNALS.map(Ignore).into_iter().chain([Sleep(window), Trailer, Exit(0)]);
    signals.iter().map(move |signal| Action::on(*signal, handler()))
}

fn healthy() -> impl Iterator<Item = Action> {
    stops_on(&STOP_SIGNALS, FINISHING).chain([Ready])
}

fn ignoring(name: &str, ignored: Signal, handled: Signal) -> Behaviour {
    Behaviour::new(name, [Ignore(ignored)].into_iter().chain(stops_on(&[handled], FINISHING)).chain([Ready]))
}

impl Behaviour {
    /// Every ready-made behaviour, the healthy one first. The slow ones take 1 to 5 s to start, or 1 to 60 s to exit.
    pub fn all() -> impl ExactSizeIterator<Item = Behaviour> {
        Behaviour::ready_made().iter().cloned()
    }

    pub(crate) fn ready_made() -> &'static [Behaviour] {
        &ALL
    }

    /// Says that it is ready, and runs until SIGINT or SIGTERM. Within 100 ms it then writes its trailer and exits 0.
    ///
    /// The others differ from this one only as they say.
    pub fn runs_until_signalled() -> Behaviour {
        Behaviour::new("runs-until-signalled", healthy())
    }

    /// May end at any moment with no trailer, with code 0 or code 1.
    pub fn may_end_at_any_moment() -> Behaviour {
        let may_end = vec![super::Exit::Code(0), super::Exit::Code(1)];
        Behaviour { may_end, ..Behaviour::new("may-end-at-any-moment", healthy()) }
    }

    /// Cannot be spawned.
    pub fn fails_to_spawn(error: SpawnError) -> Behaviour {
        let name = match error {
            SpawnError::NotFound => "not-found",
            SpawnError::PermissionDenied => "permission-denied",
            SpawnError::BadFormat => "bad-format",
            SpawnError::InvalidInput => "invalid-input",
            SpawnError::TooManyProcesses => "too-many-processes",
        };
        Behaviour { spawn_error: Some(error), ..Behaviour::new(name, []) }
    }

    /// Writes an error to stderr and exits 1 within 100 ms, without ever being ready.
    pub fn crashes_early() -> Behaviour {
        let actions = [Sleep(Window::millis(1, 90)), Action::stderr("error: cannot open the input\n"), Exit(1)];
        Behaviour::new("crashes-early", actions)
    }

    /// Exits 0 with no trailer, a second after it is ready.
    pub fn exits_before_stop() -> Behaviour {
        Behaviour::new("exits-before-stop", healthy().chain([Sleep(Window::millis(1000, 1000)), Exit(0)]))
    }

    /// Ignores SIGINT.
    pub fn ignores_sigint() -> Behaviour {
        ignoring("ignores-sigint", Signal::INT, Signal::TERM)
    }

    /// Ignores SIGTERM.
    pub fn ignores_sigterm() -> Behaviour {
        ignoring("ignores-sigterm", Signal::TERM, Signal::INT)
    }

    /// Takes this long before it has a handler and says that it is ready. Until then a signal kills it.
    #[track_caller]
    pub fn slow_to_install_handler(takes: impl Into<Window>) -> Behaviour {
        Behaviour::new("slow-to-install-handler", [Action::sleep(takes)].into_iter().chain(healthy()))
    }

    /// Has its handler at once, but takes this long to say that it is ready.
    #[track_caller]
    pub fn slow_to_become_ready(takes: impl Into<Window>) -> Behaviour {
        Behaviour::new("slow-to-become-ready", stops_on(&STOP_SIGNALS, FINISHING).chain([Action::sleep(takes), Ready]))
    }

    /// Takes this long from the signal to its trailer.
    #[track_caller]
    pub fn slow_to_exit(takes: impl Into<Window>) -> Behaviour {
        Behaviour::new("slow-to-exit", stops_on(&STOP_SIGNALS, takes.into()).chain([Ready]))
    }

    /// Every signal to it fails with `EPERM`.
    pub fn cannot_be_signalled() -> Behaviour {
        Behaviour::new("cannot-be-signalled", healthy()).with_reach(Reach::Denied)
    }

    /// No signal has any effect on it, not even SIGKILL.
    pub fn survives_sigkill() -> Behaviour {
        Behaviour::new("survives-sigkill", healthy()).with_reach(Reach::Stuck)
    }

    /// Writes 128 KiB to stderr and as much to stdout: once when it is ready, and again ahead of its trailer.
    pub fn floods_output() -> Behaviour {
        let flood = || FLOOD.iter().cloned();
        let handler = || STOP_SIGNALS.map(Ignore).into_iter().chain(flood()).chain([Trailer, Exit(0)]);
        let handlers = STOP_SIGNALS.map(|signal| Action::on(signal, handler()));
        Behaviour::new("floods-output", handlers.into_iter().chain([Ready]).chain(flood()))
    }

    /// A wrapper, like `sh -c`, with no handler. The healthy program is its child, and shares its pipes.
    pub fn leaves_grandchild() -> Behaviour {
        Behaviour::new("leaves-grandchild", [Action::fork(healthy()), WaitForChildren, Exit(0)])
    }

    /// Acts like ffmpeg. `q` on stdin makes it write its trailer and exit 0. A signal does the same with code 255,
    /// and a second signal cuts the trailer. Finishing takes up to 1 s.
    pub fn ffmpeg() -> Behaviour {
        let finish = |code| [Sleep(Window::millis(1, 1000)), Trailer, Exit(code)];
        let second_signal = || STOP_SIGNALS.map(|signal| Action::on(signal, [GiveUp(255)]));
        let first_signal =
            STOP_SIGNALS.map(|signal| Action::on(signal, second_signal().into_iter().chain(finish(255))));
        Behaviour::new("ffmpeg", first_signal.into_iter().chain([Action::on("q", finish(0)), Ready]))
    }
}

impl FromStr for Behaviour {
    type Err = ParseBehaviourError;

    fn from_str(name: &str) -> Result<Behaviour, ParseBehaviourError> {
        ALL.iter().find(|known| *known.name == *name).cloned().ok_or_else(|| ParseBehaviourError(name.to_owned()))
    }
}

/// A name that no ready-made behaviour has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseBehaviourError(String);

impl fmt::Display for ParseBehaviourError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<&str> = ALL.iter().map(|known| &*known.name).collect();
        write!(f, "no behaviour is called {:?}; ", self.0)?;
        match winddown_harness::fake::nearest(&self.0, names.iter().copied()) {
            Some(near) => write!(f, "did you mean {near:?}?"),
            None => write!(f, "the names are {}", names.join(", ")),
        }
    }
}

impl std::error::Error for ParseBehaviourError {}
