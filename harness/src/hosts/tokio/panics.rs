//! Turns a panic inside a run into that run's failure.

use std::backtrace::Backtrace;
use std::cell::Cell;
use std::panic::PanicHookInfo;

use super::UNPAUSED;
use super::tasks;
use super::waits::line_in;
use crate::body::panics_allowed;
use crate::hosts::panic_hook;
use crate::model::{Rule, Violation, source_line};
use crate::world::{CARRIED_OVER, Driver, World};

thread_local! {
    /// The test body's latest panic, which the body may yet catch.
    static IN_BODY: Cell<Option<Violation>> = const { Cell::new(None) };
}

pub(super) fn record(world: &World, info: &PanicHookInfo<'_>) {
    let message = panic_hook::message(info.payload());
    let place = info.location().map(source_line).unwrap_or_default();
    let task = tasks::current_name().unwrap_or_else(|| "a fake".into());
    // A limit is met deep in tokio, and the user wants the line that led there. Finding it is slow.
    let own_line = || world.is_narrated().then(|| line_in(&Backtrace::force_capture())).flatten();
    let violation = limit_reached(message, || own_line().unwrap_or_else(|| place.clone()), &place)
        .unwrap_or_else(|| Violation::from_text(Rule::PANIC, &format!("{task} panicked at {place}: {message}")));
    let allowed = violation.rule == Rule::PANIC && *panics_allowed(world).lock();
    if tasks::in_test_body() {
        IN_BODY.set(Some(violation.clone()));
    }
    // A task's name depends on whether the run has text, so it is no part of the event's.
    let test = world.actor("test");
    let is_allowed_task = allowed && !tasks::in_test_body();
    test.event("panic")
        .say_as(task, || format!("panics at {place}{}", if is_allowed_task { ", which the test allows" } else { "" }));
    if allowed { test.count("allowed panic") } else { world.fail(violation) }
}

/// Fails the run for a panic that has ended the test body. No setting allows that, so the report advises none.
pub(in crate::hosts) fn ended_body(driver: &Driver) {
    // The hook has seen it, unless it was resumed or another hook has taken its place.
    let seen = IN_BODY.take().unwrap_or_else(|| Violation::new(Rule::PANIC, "the test body panicked"));
    if driver.broken().is_none() {
        driver.world().fail(seen.clone());
    }
    driver.amend(|verdict| {
        let own =
            verdict.violations.iter_mut().filter(|known| known.rule == Rule::PANIC && known.message == seen.message);
        own.for_each(|known| known.rule = Rule::new(Rule::PANIC.name(), ""));
    });
}

pub(super) fn forget_earlier_runs() {
    IN_BODY.take();
}

pub(super) fn needs_io(message: &str) -> bool {
    message.contains("but IO is disabled")
}

/// Some panics say that the harness was misused or cannot host the program, not that the program is wrong.
fn limit_reached(message: &str, own_line: impl Fn() -> String, place: &str) -> Option<Violation> {
    let unsupported = |what: &str, cure: &str| {
        Some(Violation::new(Rule::UNSUPPORTED, format!("{what}, at {}", own_line())).detail(cure))
    };
    if message.starts_with(CARRIED_OVER) {
        Some(Violation::new(Rule::STATE_SURVIVES, message.trim_start_matches("winddown: ")))
    } else if let Some(message) = message.strip_prefix("winddown: ") {
        Some(Violation::new(Rule::MISUSE, format!("{message} (at {place})")))
    } else if needs_io(message) || message.contains("there is no signal driver running") {
        unsupported(
            "the program uses a real socket, child process or signal under the paused clock",
            &format!(
                "A paused clock would jump past real I/O. Give the program one of winddown's fakes, or use {UNPAUSED}."
            ),
        )
    } else if message.contains("cannot call `block_in_place`") || message.contains("can call blocking only when") {
        unsupported(
            "the program calls `block_in_place`, which needs tokio's multi-threaded runtime",
            "A run has one thread. Use `spawn_blocking`, or test the built program with `winddown exec`.",
        )
    } else if message.contains("Cannot start a runtime from within a runtime") {
        unsupported(
            "the program starts a runtime of its own",
            "The test body is already on a runtime. Await the program's async function, or test the built program \
             with `winddown exec`.",
        )
    } else {
        None
    }
}
