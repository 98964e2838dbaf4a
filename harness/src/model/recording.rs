//! What a run gives back. It is plain data, so it can cross a process boundary.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use super::{
    ActorId, Branch, Context, Digest, Findings, IdleWait, Key, Kind, Millis, Names, Plan, Position, Profile, Release,
    Rule, StepInfo, Timing, Trace, Violation,
};

/// Everything that the search and the reports know of one run.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Recording {
    pub(crate) profile: Profile,
    /// The search's names, and any that this run has added.
    pub(crate) names: Arc<Names>,
    pub(crate) with_text: bool,
    pub(crate) idle_wait: IdleWait,
    pub(crate) clock: Clock,
    pub(crate) trace: Trace,
    /// The stop request is the first.
    pub(crate) steps: Vec<StepRecord>,
    pub(crate) choices: Vec<Choice>,
    /// The steps that happened at a place of their own.
    pub(crate) releases: Vec<Release>,
    pub(crate) branches: Vec<Branch>,
    /// Only an observed run has these two.
    pub(crate) moments: Vec<Moment>,
    pub(crate) prompt_turns: Vec<PromptTurn>,
    pub(crate) actors: Vec<ActorId>,
    pub(crate) stop: Option<Stop>,
    /// The program saw the stop request, or a cancellation in its place.
    pub(crate) stop_seen: bool,
    pub(crate) script: Followed,
    pub(crate) plan: Followed,
    pub(crate) verdict: RunVerdict,
    /// Only those that the search did not have.
    pub(crate) findings: Findings,
    pub(crate) annotations: Annotations,
    pub(crate) uses_drop_in: bool,
}

#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Clock {
    pub(crate) now: Millis,
    /// Released steps and moves of the clock.
    pub(crate) ticks: u64,
    /// They are counted only when a run needs it.
    pub(crate) polls: u64,
    /// The time that a busy machine has taken from the run.
    pub(crate) time_lost: Millis,
}

/// A reading of the [`Clock`].
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Timestamp {
    pub(crate) time: Millis,
    pub(crate) tick: u64,
}

impl Clock {
    pub(crate) fn read(&self) -> Timestamp {
        Timestamp { time: self.now, tick: self.ticks }
    }
}

/// Who decides a step's timing. A later variant outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Owner {
    Strategy,
    Plan,
    Script,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Status {
    Pending,
    Released { at: Millis },
    Cancelled,
}

#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct StepRecord {
    pub(crate) info: StepInfo,
    pub(crate) status: Status,
    pub(crate) timing: Timing,
    pub(crate) owner: Owner,
    /// It has had another timing than the baseline's.
    pub(crate) deviated: bool,
    /// It is among the releases.
    pub(crate) placed: bool,
    /// The ticks of its creation and of its end.
    pub(crate) created: u64,
    pub(crate) ended: u64,
}

impl StepRecord {
    pub(crate) fn is_pending(&self) -> bool {
        matches!(self.status, Status::Pending)
    }

    pub(crate) fn waits_for_latest(&self) -> bool {
        matches!(self.timing, Timing::Latest | Timing::Picked)
    }
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Choice {
    pub(crate) key: Key,
    pub(crate) options: usize,
    pub(crate) taken: usize,
    /// It is the script's, or a coin, and so not the search's to vary.
    pub(crate) is_fixed: bool,
    pub(crate) tick: u64,
}

/// A boundary at which another run could differ.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Moment {
    pub(crate) at: Position,
    /// How many events came before.
    pub(crate) events: u32,
    pub(crate) now: Millis,
    pub(crate) tick: u64,
    pub(crate) tasks: u32,
    /// Of the kinds of the pending steps, whatever their order.
    pub(crate) pending_kinds: u64,
    /// The program listens for the stop request, which has not landed.
    pub(crate) can_stop: bool,
    pub(crate) stopped: bool,
    /// Whether every poll around it was logged.
    pub(crate) counted: bool,
}

/// A task's turn that was taken at once, and so is no step.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct PromptTurn {
    pub(crate) key: Key,
    pub(crate) tick: u64,
}

/// How things stood when the stop request landed.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Stop {
    pub(crate) at: Timestamp,
    /// How many events there were, its own included.
    pub(crate) events: usize,
    pub(crate) tasks: u32,
    pub(crate) in_flight: Vec<Kind>,
    /// The tick of the last progress before it.
    pub(crate) last_progress: u64,
    /// When the last bounded wait ended, or else the test body.
    pub(crate) finished: Option<Millis>,
}

/// How far a run followed a script.
#[derive(Clone, Copy, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Followed {
    /// The first line that it did not follow.
    pub(crate) missed: Option<usize>,
    pub(crate) requests_stop: bool,
    /// The line that requests the stop was never reached.
    pub(crate) owes_stop: bool,
}

#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RunVerdict {
    #[cfg_attr(feature = "serde", serde(with = "super::wire::violations"))]
    pub(crate) violations: Vec<Violation>,
    pub(crate) notes: Vec<String>,

    pub(crate) effects: Vec<Effect>,
    /// More detail for the report, which is too slow to make for every failing run.
    #[cfg_attr(feature = "serde", serde(with = "super::wire::deferred"))]
    pub(crate) postscript: Option<Deferred>,
}

pub(crate) type Deferred = Arc<dyn Fn() -> String + Send + Sync>;

/// The early end of an operation, of which a fake has asked whether the stop request caused it.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Effect {
    pub(crate) kind: Kind,
    pub(crate) time: Millis,
    /// For how long its operation had been going on.
    pub(crate) age: Millis,
    pub(crate) follows_stop: bool,
}

impl Effect {
    /// Whether a program that does this with no stop request needs none to do `other`: at the same time, or no sooner
    /// in the operation, give or take a tenth.
    pub(crate) fn covers(&self, other: &Effect) -> bool {
        self.kind == other.kind && (self.time == other.time || (self.age > 0 && self.age - self.age / 10 <= other.age))
    }
}

/// What a page draws behind the events. Only a run that may be reported has any.
#[derive(Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Annotations {
    pub(crate) deadlines: Vec<Due>,
    /// The phase to which an actor's events belong.
    pub(crate) phases: BTreeMap<ActorId, String>,
}

/// A deadline, such as that of `stops_within` or of a platform.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Due {
    /// When it ends, from the start of the run.
    #[cfg_attr(feature = "serde", serde(rename = "time_ms", with = "super::wire::millis"))]
    pub time: Duration,
    /// How long it is.
    #[cfg_attr(feature = "serde", serde(rename = "bound_ms", with = "super::wire::millis"))]
    pub bound: Duration,
    /// Who set it: a source line as `file:line`, or a platform.
    pub origin: String,
}

impl Recording {
    /// Of a run in which nothing has happened yet.
    pub(crate) fn new(profile: Profile, context: &Context, plan: &Plan) -> Recording {
        Recording {
            profile,
            names: context.names.clone(),
            // A failure that may never come back cannot be given words later.
            with_text: plan.with_text || !profile.repeats,
            idle_wait: plan.idle_wait,
            clock: Clock::default(),
            trace: Trace::new(context.names.kinds()),
            steps: Vec::new(),
            choices: Vec::new(),
            releases: Vec::new(),
            branches: Vec::new(),
            moments: Vec::new(),
            prompt_turns: Vec::new(),
            actors: Vec::new(),
            stop: None,
            stop_seen: false,
            script: Followed::default(),
            plan: Followed::default(),
            verdict: RunVerdict::default(),
            findings: Findings::default(),
            annotations: Annotations::default(),
            uses_drop_in: false,
        }
    }

    /// The first rule that the run broke.
    pub(crate) fn broken(&self) -> Option<Rule> {
        self.verdict.violations.first().map(|violation| violation.rule)
    }

    /// Whether the run broke a rule.
    #[inline(always)]
    pub fn failed(&self) -> bool {
        !self.verdict.violations.is_empty()
    }

    pub(crate) fn stopped_at(&self) -> Option<Timestamp> {
        self.stop.as_ref().map(|stop| stop.at)
    }

    /// Equal for runs that tell the same story, in any process.
    pub(crate) fn fingerprint(&self) -> Digest {
        self.trace.events.iter().fold(Digest::of(self.broken().map_or("", Rule::name)), |digest, event| {
            let time = if self.profile.owns_clock { event.time } else { 0 };
            digest.with(self.names.digest(event.key.kind)).with(time).with(event.details.item.unwrap_or(u64::MAX))
        })
    }
}
