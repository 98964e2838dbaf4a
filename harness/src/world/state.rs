//! Everything that a world holds. One search reuses it from run to run, for its names and its buffers.

use std::any::Any;
use std::ops::Range;
use std::task::Waker;

use super::agenda::{Action, Agenda, Owner, Status, Step};
use super::backdrop::Backdrop;
use super::coins::Coins;
use super::control::Effect;
use super::cursor::{Cursor, STOP_STEP};
use super::names::{ActorId, Key, Kind, Names, Op};
use super::observe::{Choice, Moment, Watch};
use super::plan::Plan;
use super::progress::{Phase, Progress};
use super::quiet::{Mark, Patience};
use super::strategy::{Asks, Fork, Offer, Pace, Scene, Strategy, Timing};
use super::tape::Pin;
use super::trace::{Site, Subject, Trace};
use super::{Hook, Stage};
use crate::report::Worst;
use crate::rule::Violation;
use crate::time::{Millis, NEVER, Window};

pub(crate) struct Activity {
    pub(crate) kind: Kind,
    pub(crate) site: Option<Site>,
    pub(crate) since: Millis,
}

pub(crate) struct Bound {
    pub(crate) length: Millis,
    pub(crate) deadline: Millis,
    pub(crate) site: Site,
}

/// An event that some run must reach.
#[derive(Clone)]
pub(crate) struct Goal {
    pub(crate) kind: Kind,
    pub(crate) otherwise: Violation,
}

pub(crate) struct State {
    pub(crate) names: Names,
    pub(crate) goals: Vec<Goal>,
    /// Remarks on what a pass did not check.
    pub(crate) caveats: Vec<String>,
    pub(crate) worst: Vec<Worst>,
    pub(crate) real_time: bool,
    /// How long a quiet run goes on: at first, and when it is patient.
    pub(crate) patience: (Patience, Patience),

    pub(crate) run: Progress,
    pub(crate) trace: Trace,
    pub(crate) agenda: Agenda,
    pub(crate) script: Cursor,
    pub(crate) plan: Cursor,
    pub(crate) strategy: Box<dyn Strategy>,
    pub(crate) asks: Asks,
    pub(crate) patient: bool,
    pub(crate) quiet_from: Millis,
    pub(crate) watch: Watch,
    pub(crate) narrated: bool,
    pub(crate) moments: Vec<Moment>,
    pub(crate) choices: Vec<Choice>,
    /// The turns that a watched run took at once, each with its beat.
    pub(crate) turns: Vec<(Key, u64)>,
    pub(crate) pins: Vec<Pin>,
    pub(crate) activities: Vec<Option<Activity>>,
    pub(crate) in_flight_at_stop: Vec<Kind>,
    /// The activities that have ended since the stop request, in that order.
    pub(crate) ended_in_stop: Vec<(Kind, Range<Millis>)>,
    pub(crate) bounds: Vec<Option<Bound>>,
    pub(crate) backdrop: Backdrop,
    pub(crate) hooks: Vec<(Stage, Hook)>,
    pub(crate) shared: Vec<Box<dyn Any + Send>>,
    pub(crate) stop_waiters: Vec<Option<Waker>>,
    pub(crate) violations: Vec<Violation>,
    pub(crate) notes: Vec<String>,
    /// More detail for the report, which is too slow to make for every failing run.
    pub(crate) postscript: Option<Box<dyn Fn() -> String + Send>>,
    pub(crate) coins: Coins,
    /// What the run has put down to the stop request, and what a control run has shown to happen anyway.
    pub(crate) effects: Vec<Effect>,
    pub(crate) anyway: Vec<Effect>,
    /// In a control run, the time at which it ends.
    pub(crate) control: Option<Millis>,
    pub(crate) driver: Option<Waker>,
}

impl State {
    pub(crate) fn new(real_time: bool) -> Box<State> {
        Box::new(State {
            names: Names::new(),
            goals: Vec::new(),
            caveats: Vec::new(),
            worst: Vec::new(),
            real_time,
            patience: if real_time {
                (Patience::REAL_SHORT, Patience::REAL_LONG)
            } else {
                (Patience::SHORT, Patience::LONG)
            },
            run: Progress::default(),
            trace: Trace::default(),
            agenda: Agenda::default(),
            script: Cursor::new(Owner::Script, Vec::new()),
            plan: Cursor::new(Owner::Plan, Vec::new()),
            strategy: Box::new(Pace::default()),
            asks: Asks::Never,
            patient: false,
            quiet_from: 0,
            watch: Watch::Nothing,
            narrated: false,
            moments: Vec::new(),
            choices: Vec::new(),
            turns: Vec::new(),
            pins: Vec::new(),
            activities: Vec::new(),
            in_flight_at_stop: Vec::new(),
            ended_in_stop: Vec::new(),
            bounds: Vec::new(),
            backdrop: Backdrop::default(),
            hooks: Vec::new(),
            shared: Vec::new(),
            stop_waiters: Vec::new(),
            violations: Vec::new(),
            notes: Vec::new(),
            postscript: None,
            coins: Coins::default(),
            effects: Vec::new(),
            anyway: Vec::new(),
            control: None,
            driver: None,
        })
    }

    /// Forgets the last run and readies the next, under the user's `script`.
    pub(crate) fn begin(&mut self, script: Vec<Op>, plan: Plan) {
        self.run = Progress::default();
        self.trace.clear();
        self.agenda.clear();
        self.moments.clear();
        self.choices.clear();
        self.turns.clear();
        self.pins.clear();
        self.activities.clear();
        self.in_flight_at_stop.clear();
        self.ended_in_stop.clear();
        self.bounds.clear();
        self.backdrop = Backdrop::default();
        self.violations.clear();
        self.notes.clear();
        self.effects.clear();

        self.control = plan.control;
        self.postscript = None;

        self.script = Cursor::new(Owner::Script, script);
        self.plan = Cursor::new(Owner::Plan, plan.ops);
        self.asks = plan.strategy.asks();
        self.strategy = plan.strategy;
        self.patient = plan.patient;
        self.quiet_from = plan.quiet_from;
        self.watch = plan.watch;
        // A failure in real time may never come back to be given words.
        self.narrated = plan.narrated || self.real_time;

        self.trace.push(Kind::START, 0, Subject::new(ActorId::TEST));
        let stop = self.offer(Kind::STOP, Window::ANY_TIME, false);
        let owner = if self.script.requests_stop() { Owner::Script } else { Owner::Strategy };
        self.add_step(stop, Subject::new(ActorId::STOP), Action::Nothing, (Timing::Latest, owner));
        self.script.begin(&mut self.agenda);
        self.plan.begin(&mut self.agenda);
    }

    /// Whether what the program does still counts.
    pub(crate) fn is_live(&self) -> bool {
        !matches!(self.run.phase, Phase::CutOff | Phase::Over)
    }

    pub(crate) fn has_exited(&self) -> bool {
        matches!(self.run.phase, Phase::Settling | Phase::Lingering | Phase::Dropping | Phase::Over)
    }

    /// Whether a step, choice or decision can still make a difference.
    pub(crate) fn has_future(&self) -> bool {
        !matches!(self.run.phase, Phase::CutOff | Phase::Dropping | Phase::Over)
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark { time: self.run.now, beat: self.run.beat }
    }

    pub(crate) fn scene(&self, idle: bool) -> Scene {
        Scene { now: self.run.now, stopped: self.run.stop.is_some(), idle, is_repeat: false }
    }

    pub(crate) fn wake_driver(&self) {
        if let Some(driver) = &self.driver {
            driver.wake_by_ref();
        }
    }

    pub(crate) fn heard_news(&mut self) {
        self.run.news = self.mark();
        self.run.news_count += 1;
    }

    pub(crate) fn record(&mut self, kind: Kind, subject: Subject) {
        let awaited = self.record_quietly(kind, subject);
        if awaited || self.run.attentive || self.run.asleep {
            self.wake_driver();
        }
    }

    /// Says whether a script was waiting for this event.
    pub(super) fn record_quietly(&mut self, kind: Kind, subject: Subject) -> bool {
        let (event, is_news) = self.trace.push(kind, self.run.now, subject);
        if is_news {
            self.heard_news();
        }
        self.script.hear(event) | self.plan.hear(event)
    }

    pub(crate) fn offer(&mut self, kind: Kind, window: Window, is_turn: bool) -> Offer {
        let counts = self.trace.counts(kind);
        counts.steps += 1;
        Offer {
            id: self.agenda.steps.len() as u32,
            key: Key { kind, nth: counts.steps },
            name: self.names.digest(kind),
            earliest: self.run.now.saturating_add(window.earliest),
            latest: self.run.now.saturating_add(window.latest),
            is_turn,
        }
    }

    pub(crate) fn timing(&mut self, offer: &Offer) -> (Timing, Owner) {
        if self.script.holds(offer.key) {
            (Timing::Latest, Owner::Script)
        } else if self.plan.holds(offer.key) {
            (Timing::Latest, Owner::Plan)
        } else {
            let scene = self.scene(false);
            (self.strategy.timing(offer, scene), Owner::Strategy)
        }
    }

    pub(crate) fn add_step(&mut self, offer: Offer, subject: Subject, action: Action, timing: (Timing, Owner)) {
        let (timing, owner) = timing;
        let is_news = offer.latest != NEVER && self.trace.counts(offer.key.kind).is_news(subject.item);
        let (status, life) = (Status::Pending, (self.run.beat, u64::MAX));
        let step = Step {
            offer,
            subject,
            action,
            status,
            timing,
            owner,
            is_news,
            deviated: false,
            pinned: false,
            released_at: None,
            life,
        };
        self.agenda.add(step, timing);
        if self.run.attentive || self.run.asleep {
            self.wake_driver();
        }
    }

    pub(crate) fn choose(&mut self, kind: Kind, options: usize, is_fault: bool) -> usize {
        let counts = self.trace.counts(kind);
        counts.choices += 1;
        let key = Key { kind, nth: counts.choices };
        let scripted = self.script.chosen(key);
        let taken = match scripted.or_else(|| self.plan.chosen(key)) {
            Some(option) if option < options => option,
            Some(_) => 0,
            None => self.strategy.choose(Fork { key, name: self.names.digest(kind), options, is_fault }),
        };
        self.choices.push(Choice { key, options, taken, scripted: scripted.is_some(), beat: self.run.beat });
        taken
    }

    /// From here on a stop request can make a difference.
    pub(crate) fn listen(&mut self) {
        if self.run.listening || self.run.stop.is_some() {
            return;
        }
        self.run.listening = true;
        self.record(Kind::LISTEN, Subject::new(ActorId::TEST));
        let stop = &self.agenda.steps[STOP_STEP as usize];
        if self.asks != Asks::Never && stop.owner == Owner::Strategy {
            let (offer, scene) = (stop.offer, self.scene(false));
            let timing = self.strategy.timing(&offer, scene);
            self.agenda.retime(STOP_STEP, timing);
        }
    }

    pub(crate) fn fail(&mut self, violation: Violation) {
        let binds = match self.run.phase {
            Phase::Running | Phase::Doomed => true,
            Phase::Settling | Phase::Lingering | Phase::Dropping => {
                self.run.judging || violation.rule.binds_leftovers()
            }
            Phase::CutOff | Phase::Over => false,
        };
        if binds {
            self.violations.push(violation);
            self.wake_driver();
        }
    }
}
