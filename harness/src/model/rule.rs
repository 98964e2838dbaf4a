//! The rules that a run can break.

use std::fmt;

const LONGEST_VALUE: usize = 60;

/// A kind of failure. Those of the names at the crate's root are below. A module with a fake has its own `rules`.
#[derive(Clone, Copy, Debug)]
pub struct Rule {
    name: &'static str,
    hint: &'static str,
    binds_leftovers: bool,
}

impl Rule {
    /// A rule with the name that opens its report, and advice on how to keep it.
    pub const fn new(name: &'static str, hint: &'static str) -> Rule {
        Rule { name, hint, binds_leftovers: false }
    }

    /// Makes the rule bind tasks that run on after the test body has returned.
    #[must_use]
    pub const fn binding_leftovers(self) -> Rule {
        Rule { binds_leftovers: true, ..self }
    }

    /// The name that opens the report.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// Advice on how to keep the rule.
    pub const fn hint(self) -> &'static str {
        self.hint
    }

    pub(crate) fn binds_leftovers(self) -> bool {
        self.binds_leftovers
    }

    /// A future given to `stops_within` was still pending at its bound.
    pub const OVERRUN: Rule = Rule::new(
        "stop overran its bound",
        "Everything that the stop waits for must be woken by it, or have a deadline inside the bound.",
    );
    /// The test body never returned.
    pub const HANG: Rule = Rule::new(
        "hang",
        "Something waits for a wake-up that never comes. Wrap the stop in `stops_within` to state its bound.",
    );
    /// A task kept running without ever waiting, and the run could not finish.
    pub const SPIN: Rule = Rule::new(
        "endless spin",
        "A loop yields without ever waiting, and its exit condition never holds. Look for a closed channel or a fired token that is ready on every pass.",
    );
    /// The runtime's thread made no progress in real time.
    pub const BLOCKED: Rule = Rule::new(
        "blocked thread",
        "Look for a loop with no `.await`, a std lock or channel that waits for another task, or a `spawn_blocking` call that outlives the program.",
    );
    /// A task or the test body panicked.
    pub const PANIC: Rule = Rule::new(
        "panic",
        "A panic in any task fails the run. If a supervisor is meant to catch it, call `winddown::allow_panics()` first.",
    );
    /// The two sides of a ledger differ.
    pub const MISMATCH: Rule =
        Rule::new("counts do not match", "Stop taking new items first, then wait until every accepted item is done.");
    /// The stop cancelled work that nothing did again, the exit cut work off, or it had to finish and did not.
    pub const WORK_CUT_OFF: Rule = Rule::new(
        "work cut off",
        "The process exits when the stop returns. Wait for running work. If it may be lost, say so with `.may_be_cut_off()`. For a message that is handed back, use its queue's `work()`.",
    );
    /// Something was used after its close began.
    pub const USE_AFTER_CLOSE: Rule =
        Rule::new("use after close", "Stop intake, wait until nothing that uses it is left, and only then close it.")
            .binding_leftovers();
    /// Something was closed while a use of it was under way.
    pub const CLOSE_DURING_USE: Rule =
        Rule::new("close during use", "Wait for the operations in flight, or cancel them, before closing.")
            .binding_leftovers();
    /// A resource that must close had not done so when the test body returned.
    pub const LEFT_OPEN: Rule =
        Rule::new("left open", "Close it on every path of the stop, and await the close before returning.");
    /// Something reached a `Collector` that was already finalized.
    pub const ADDED_AFTER_FINALIZE: Rule =
        Rule::new("added after finalize", "Stop intake, wait until every handler is done, and only then finalize.")
            .binding_leftovers();
    /// An event expected exactly once happened twice, or never.
    pub const NOT_ONCE: Rule = Rule::new(
        "not exactly once",
        "Give the step one owner, and let every other path wait for that owner's result.",
    );
    /// Events happened in an order that the test forbids.
    pub const OUT_OF_ORDER: Rule = Rule::new("wrong order", "Await the earlier step before starting the later one.");
    /// A task was still alive after the test body had returned, and the test expected none.
    pub const TASK_LEFT: Rule = Rule::new(
        "task outlives the stop",
        "Keep each task's handle, in a `JoinSet` or a `TaskTracker`, and have the stop await it or abort it.",
    );
    /// No run reached an event that some run had to.
    pub const UNREACHED: Rule =
        Rule::new("never reached", "Check the name, and that the test gives the program a reason to get there.");
    /// No run followed the script to its end.
    pub const SCRIPT_MISSED: Rule = Rule::new(
        "script not followed",
        "The ordering that the script pins did not happen, so the test proves nothing. Mend the name, or pin an ordering that the program still allows.",
    );
    /// The runs never saw the stop request, or never took their input.
    pub const VACUOUS: Rule = Rule::new(
        "vacuous test",
        "A test must start the program on the fakes, await `winddown::shutdown_requested()`, and then stop the program.",
    );
    /// Later runs were changed by something that the first one left behind.
    pub const STATE_SURVIVES: Rule = Rule::new(
        "state survives between runs",
        "Every run shares this process. Build tokens, channels and fakes inside the test body, not in a `static` or outside the closure. To test a program that needs its statics, use `winddown exec`.",
    );
    /// A set-up panicked, or it or a tear-down did not finish. This says nothing about the program.
    pub const SET_UP: Rule = Rule::new("fixture failed", "");
    /// A tear-down panicked.
    pub const TEAR_DOWN: Rule = Rule::new("tear-down failed", "");
    /// The harness was called in a way that cannot work. This says nothing about the program.
    pub const MISUSE: Rule = Rule::new("misuse of winddown", "");
    /// The program does something that a run cannot host. This is no shutdown bug.
    pub const UNSUPPORTED: Rule = Rule::new("beyond this kind of run", "");
}

impl PartialEq for Rule {
    fn eq(&self, other: &Rule) -> bool {
        self.name == other.name
    }
}

impl Eq for Rule {}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

/// One breach of a [`Rule`].
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
#[must_use]
pub struct Violation {
    /// The rule that was broken.
    pub rule: Rule,
    /// One line on what broke it.
    pub message: String,
    /// Further lines, such as a diff.
    pub detail: Option<String>,
    /// The item concerned. A long story keeps the events about it.
    pub item: Option<u64>,
}

impl Violation {
    /// A breach of `rule`, described in one line.
    pub fn new(rule: Rule, message: impl Into<String>) -> Violation {
        Violation { rule, message: message.into(), detail: None, item: None }
    }

    /// A breach whose text may have several lines, as a panic's message does.
    pub(crate) fn from_text(rule: Rule, text: &str) -> Violation {
        let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
        // The two values of a failed `assert_eq!` belong in the headline, and not below the story.
        if let Some((left, right)) = rest.strip_prefix("  left: ").and_then(|values| values.split_once("\n right: ")) {
            let is_long = |value: &str| value.chars().count() > LONGEST_VALUE || value.contains('\n');
            let short = |value: &str| match is_long(value) {
                true => value.chars().take(LONGEST_VALUE).take_while(|c| *c != '\n').chain("...".chars()).collect(),
                false => value.to_owned(),
            };
            let headline = Violation::new(rule, format!("{first} (left: {}, right: {})", short(left), short(right)));
            return if is_long(left) || is_long(right) { headline.detail(rest) } else { headline };
        }
        Violation { detail: (!rest.is_empty()).then(|| rest.to_owned()), ..Violation::new(rule, first) }
    }

    /// Adds further lines.
    pub fn detail(self, detail: impl Into<String>) -> Violation {
        Violation { detail: Some(detail.into()), ..self }
    }

    /// Adds a diff of what was expected against what happened, an entry to a line.
    pub fn diff<T: AsRef<str>>(self, expected: (&str, &[T]), actual: (&str, &[T])) -> Violation {
        self.detail(super::diff::diff(expected, actual))
    }

    /// Names the item concerned, by the number that its events carry.
    pub fn about(self, item: u64) -> Violation {
        Violation { item: Some(item), ..self }
    }
}
