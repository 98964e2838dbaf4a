//! Shutdown bugs, each as buggy and fixed twins under one test.
//!
//! An entry is one file that reads as a lesson: what goes wrong, the twins, the test. The search gets no hint of
//! where the bug is.

/// A twin whose `test` must break `rule`.
macro_rules! buggy {
    ($rule:expr, $test:expr) => {
        $crate::catalogue::Twin::buggy($rule, || Box::pin($test))
    };
}

/// A twin whose `test` must pass.
macro_rules! fixed {
    ($test:expr) => {
        $crate::catalogue::Twin::fixed(|| Box::pin($test))
    };
}

mod events;
#[cfg(unix)]
mod process;
mod queue;
#[cfg(unix)]
mod service;

use std::pin::Pin;

use winddown_harness::{Outcome, Rule, Search};

/// One run of a test body.
pub type Body = fn() -> Pin<Box<dyn Future<Output = ()>>>;

/// A bug, with programs that have it and programs that do not.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Entry {
    /// As `winddown reproduce` takes it.
    pub name: &'static str,
    /// The bug, in one sentence.
    pub bug: &'static str,
    /// At least one buggy twin and one fixed.
    pub twins: &'static [Twin],
}

/// One version of an entry's program, under the entry's test.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Twin {
    /// `buggy` or `fixed`, with a suffix where an entry has several.
    pub name: &'static str,
    /// The rule that a buggy twin must break. A fixed twin has none.
    pub breaks: Option<Rule>,
    /// The test, with this twin in it.
    pub body: Body,
}

impl Twin {
    /// A twin that must break `rule`.
    pub const fn buggy(rule: Rule, body: Body) -> Twin {
        Twin { name: "buggy", breaks: Some(rule), body }
    }

    /// A twin that must pass.
    pub const fn fixed(body: Body) -> Twin {
        Twin { name: "fixed", breaks: None, body }
    }

    /// Names a further twin, as in `fixed-by-abort`.
    pub const fn named(self, name: &'static str) -> Twin {
        Twin { name, ..self }
    }

    /// Searches this twin.
    pub fn run(&self, search: Search) -> Outcome {
        search.run(self.body)
    }

    /// Whether `outcome` is what this twin is meant to give.
    pub fn expects(&self, outcome: &Outcome) -> bool {
        outcome.failure().map(|failure| failure.rule) == self.breaks
    }
}

/// Every entry.
pub fn entries() -> impl Iterator<Item = &'static Entry> {
    let entries = queue::ENTRIES.iter().chain(events::ENTRIES);
    // These send and take Unix signals.
    #[cfg(unix)]
    let entries = entries.chain(process::ENTRIES).chain(service::ENTRIES);
    entries
}

/// The entry of this name.
pub fn find(name: &str) -> Option<&'static Entry> {
    entries().find(|entry| entry.name == name)
}
