//! Scripts pin an ordering by naming its events.

use std::fmt;
use std::time::Duration;

use super::Brief;

/// An event, step or choice, by name and perhaps by occurrence.
///
/// Write `"jobs.reply"` for any occurrence, or `("jobs.reply", 2)` for the second one of the run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EventRef {
    /// `fake.event`, or the name of a mark, point, delay or choice.
    pub name: String,
    /// Which occurrence, counted from 1.
    pub nth: Option<u32>,
}

impl From<&str> for EventRef {
    fn from(name: &str) -> Self {
        EventRef { name: name.to_owned(), nth: None }
    }
}

impl From<(&str, u32)> for EventRef {
    #[track_caller]
    fn from((name, nth): (&str, u32)) -> Self {
        assert!(nth > 0, "winddown: occurrences of `{name}` are counted from 1");
        EventRef { name: name.to_owned(), nth: Some(nth) }
    }
}

impl fmt::Display for EventRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.name)?;
        self.nth.map_or(Ok(()), |nth| write!(f, " number {nth}"))
    }
}

/// One line of a [`Script`]. The method of the same name says what each does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Directive<Event = EventRef> {
    WaitFor(Event),
    Pass(Duration),
    Polls(u32),
    Settle,
    Hold(Event),
    Release(Event),
    Choose(Event, usize),
    Stop,
    IfPossible,
}

impl<Event> Directive<Event> {
    /// The event, step or choice that this names.
    pub fn event(&self) -> Option<&Event> {
        match self {
            Self::WaitFor(event) | Self::Hold(event) | Self::Release(event) | Self::Choose(event, _) => Some(event),
            Self::Pass(_) | Self::Polls(_) | Self::Settle | Self::Stop | Self::IfPossible => None,
        }
    }

    pub(crate) fn map<Other>(&self, convert: impl FnOnce(&Event) -> Other) -> Directive<Other> {
        match self {
            Self::WaitFor(event) => Directive::WaitFor(convert(event)),
            Self::Hold(event) => Directive::Hold(convert(event)),
            Self::Release(event) => Directive::Release(convert(event)),
            Self::Choose(event, option) => Directive::Choose(convert(event), *option),
            Self::Pass(time) => Directive::Pass(*time),
            Self::Polls(polls) => Directive::Polls(*polls),
            Self::Settle => Directive::Settle,
            Self::Stop => Directive::Stop,
            Self::IfPossible => Directive::IfPossible,
        }
    }
}

impl fmt::Display for Directive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::WaitFor(event) => write!(f, "wait for {event}"),
            Self::Pass(time) => write!(f, "let {} pass", Brief(*time)),
            Self::Polls(polls) => write!(f, "let {polls} polls pass"),
            Self::Settle => write!(f, "let the tasks settle"),
            Self::Hold(event) => write!(f, "hold {event}"),
            Self::Release(event) => write!(f, "release {event}"),
            Self::Choose(event, option) => write!(f, "choose option {option} of {event}"),
            Self::Stop => write!(f, "request the stop"),
            Self::IfPossible => write!(f, "go on if possible"),
        }
    }
}

/// An ordering, as a list of directives that are followed in turn.
///
/// A script pins what it names, and the search fills in the rest. If no run follows it to its end,
/// the test fails.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Script {
    directives: Vec<Directive>,
}

impl Script {
    /// A script that pins nothing yet.
    pub fn new() -> Script {
        Script::default()
    }

    /// Waits for the next such event, or until the given occurrence has happened.
    pub fn wait_for(self, event: impl Into<EventRef>) -> Script {
        self.then(Directive::WaitFor(event.into()))
    }

    /// Lets virtual time pass. The script goes on ahead of any task that wakes at that instant.
    pub fn pass(self, time: Duration) -> Script {
        self.then(Directive::Pass(time))
    }

    /// Lets tasks be polled this many times, or fewer if they all come to wait.
    pub fn polls(self, polls: u32) -> Script {
        self.then(Directive::Polls(polls))
    }

    /// Lets tasks run until they all wait.
    pub fn settle(self) -> Script {
        self.then(Directive::Settle)
    }

    /// Holds these steps back until they are released, or until their latest time.
    pub fn hold(self, step: impl Into<EventRef>) -> Script {
        self.then(Directive::Hold(step.into()))
    }

    /// Waits until such a step can happen, lets it happen, and ends the hold.
    ///
    /// A step that no earlier line holds is held from the start.
    pub fn release(self, step: impl Into<EventRef>) -> Script {
        self.then(Directive::Release(step.into()))
    }

    /// Makes this choice take the given option from now on. Option 0 is the baseline's.
    pub fn choose(self, choice: impl Into<EventRef>, option: usize) -> Script {
        self.then(Directive::Choose(choice.into(), option))
    }

    /// Requests the stop. Without this line the search picks the moment.
    pub fn stop(self) -> Script {
        self.then(Directive::Stop)
    }

    /// Makes the remaining lines preferences, which a run may miss: a fix changes what follows the stop.
    pub fn if_possible(self) -> Script {
        self.then(Directive::IfPossible)
    }

    /// The lines of the script.
    pub fn directives(&self) -> &[Directive] {
        &self.directives
    }

    fn then(mut self, directive: Directive) -> Script {
        self.directives.push(directive);
        self
    }
}

impl FromIterator<Directive> for Script {
    fn from_iter<I: IntoIterator<Item = Directive>>(directives: I) -> Script {
        Script { directives: directives.into_iter().collect() }
    }
}
