//! Who decides: the user's script first, then the plan's, and the strategy for all that they leave open.

use super::agenda::Agenda;
use super::cursor::Cursor;
use crate::model::{
    Choice, ChoiceInfo, Coins, Context, Digest, Key, Kind, Millis, Owner, Picks, Plan, Recording, Situation, StepInfo,
    Strategy, Timing, sooner,
};

const SEEDS: usize = 1 << 30;

/// A boundary, which a host may show many times.
#[derive(Clone, Copy, PartialEq)]
struct Seen {
    events: usize,
    now: Millis,
    polls: u64,
    steps: usize,
}

pub(super) struct Steering {
    script: Cursor,
    plan: Cursor,
    strategy: Box<dyn Strategy>,
    picks: Picks,
    /// Where the strategy was last asked to pick, and whether the tasks were idle there.
    last_asked: Option<Seen>,
    asked_when_idle: bool,
    coins: Coins,
    tosser: fastrand::Rng,
}

impl Steering {
    pub(super) fn new(context: &Context, plan: &Plan) -> Steering {
        let seed = if let Coins::Tossed { seed } | Coins::Enumerated { seed } = plan.coins { seed } else { 0 };
        Steering {
            script: Cursor::new(Owner::Script, context.script.clone()),
            plan: Cursor::new(Owner::Plan, plan.ops.clone()),
            strategy: plan.strategy.clone(),
            picks: plan.strategy.picks(),
            last_asked: None,
            asked_when_idle: false,
            coins: plan.coins,
            tosser: fastrand::Rng::with_seed(seed),
        }
    }

    pub(super) fn begin(&mut self, agenda: &mut Agenda) {
        self.script.begin(agenda);
        self.plan.begin(agenda);
    }

    pub(super) fn add_to(&self, run: &mut Recording) {
        (run.script, run.plan, run.branches) = (self.script.followed(), self.plan.followed(), self.strategy.branches());
    }

    pub(super) fn script_requests_stop(&self) -> bool {
        self.script.requests_stop()
    }

    #[inline(always)]
    pub(super) fn script_is_done(&self) -> bool {
        self.script.is_done()
    }

    #[inline(always)]
    pub(super) fn is_passing_time(&self) -> bool {
        self.script.is_passing_time() || self.plan.is_passing_time()
    }

    /// Says whether a script was waiting for this event.
    #[inline(always)]
    pub(super) fn hear(&mut self, event: Key) -> bool {
        self.script.hear(event) | self.plan.hear(event)
    }

    #[inline(always)]
    pub(super) fn wakes_at(&self) -> Millis {
        sooner(self.script.wakes_at(), self.plan.wakes_at())
    }

    #[inline(always)]
    pub(super) fn may_pick(&self) -> bool {
        !matches!(self.picks, Picks::Never)
    }

    #[inline(always)]
    pub(super) fn picks_anywhere(&self) -> bool {
        matches!(self.picks, Picks::Always)
    }

    #[inline(always)]
    pub(super) fn counts_polls(&self) -> bool {
        self.picks_anywhere() || self.script.needs_polls_counted() || self.plan.needs_polls_counted()
    }

    /// Whether a script may act at the next boundary. A clock that is not ours can reach its time at any of them.
    #[inline(always)]
    pub(super) fn is_scripted(&self, run: &Recording) -> bool {
        match run.profile.owns_clock {
            true => !self.script.is_dormant(run.clock.now) || !self.plan.is_dormant(run.clock.now),
            false => !self.script.is_done() || !self.plan.is_done(),
        }
    }

    /// The step that a script wants at this very boundary.
    pub(super) fn follow_scripts(&mut self, run: &Recording, agenda: &mut Agenda, idle: bool) -> Option<u32> {
        if !self.is_scripted(run) {
            return None;
        }
        self.script.follow(run, agenda, idle).or_else(|| self.plan.follow(run, agenda, idle))
    }

    /// The step that the strategy wants here. How often the host shows one boundary must not matter.
    pub(super) fn pick(&mut self, run: &Recording, agenda: &mut Agenda, situation: Situation) -> Option<u32> {
        let (events, steps) = (run.trace.events.len(), agenda.records().len());
        let here = Seen { events, now: run.clock.now, polls: run.clock.polls, steps };
        let is_repeat = self.last_asked == Some(here);
        if is_repeat && (!situation.idle || self.asked_when_idle) {
            return None;
        }
        (self.last_asked, self.asked_when_idle) = (Some(here), situation.idle);
        match agenda.open(situation.now) {
            [] => None,
            open => self.strategy.pick(open, Situation { is_repeat, ..situation }).map(|index| open[index].id),
        }
    }

    /// The timing of a new step, and whose it is.
    pub(super) fn time(&mut self, step: &StepInfo, situation: Situation) -> (Timing, Owner) {
        if self.script.holds(step.key) {
            (Timing::Latest, Owner::Script)
        } else if self.plan.holds(step.key) {
            (Timing::Latest, Owner::Plan)
        } else {
            (self.strategy.timing(step, situation), Owner::Strategy)
        }
    }

    /// Asks the strategy again about a step, if it is pending and the strategy's own.
    pub(super) fn retime(&mut self, id: u32, situation: Situation, agenda: &mut Agenda) {
        let step = agenda.step(id);
        if step.is_pending() && step.owner == Owner::Strategy {
            let timing = self.strategy.timing(&step.info, situation);
            agenda.retime(id, timing);
        }
    }

    pub(super) fn choose(&mut self, run: &mut Recording, kind: Kind, options: usize, is_fault: bool) -> usize {
        let name = run.names.digest(kind);
        let ask = |steering: &mut Steering, key| steering.strategy.choose(ChoiceInfo { key, name, options, is_fault });
        self.decide(run, kind, options, false, ask).taken
    }

    /// A coin is what the program would toss for itself, such as the branch that `select!` tries first.
    ///
    /// The search does not plan coins. Most runs toss them afresh and record the result as a choice, so a failure replays
    /// at once and shrinks to the tosses that it rests on. Option 0 is the baseline's side, and the others are the sides.
    pub(super) fn toss(&mut self, run: &mut Recording, kind: Kind, sides: usize) -> (usize, Choice) {
        let baseline = |key: Key| Digest::EMPTY.with(key.nth as u64).with(0).short() as usize % sides;
        let name = run.names.digest(kind);
        let made = self.decide(run, kind, sides + 1, true, |steering, key| {
            let side = match steering.coins {
                Coins::Tossed { .. } => steering.tosser.usize(..sides),
                _ => {
                    (baseline(key) + steering.strategy.choose(ChoiceInfo { key, name, options: sides, is_fault: true }))
                        % sides
                }
            };
            if side == baseline(key) { 0 } else { side + 1 }
        });
        (made.taken.checked_sub(1).unwrap_or_else(|| baseline(made.key)), made)
    }

    /// A coin with too many sides to enumerate.
    pub(super) fn seed(&mut self, run: &mut Recording, kind: Kind) -> usize {
        let toss = |steering: &mut Steering, _| {
            if steering.coins == Coins::Baseline { 0 } else { steering.tosser.usize(..SEEDS) }
        };
        self.decide(run, kind, SEEDS, true, toss).taken
    }

    fn decide(
        &mut self,
        run: &mut Recording,
        kind: Kind,
        options: usize,
        is_coin: bool,
        otherwise: impl FnOnce(&mut Steering, Key) -> usize,
    ) -> Choice {
        let counts = run.trace.counts(kind);
        counts.choices += 1;
        let key = Key { kind, nth: counts.choices };
        let scripted = self.script.chosen(key);
        let taken = match scripted.or_else(|| self.plan.chosen(key)) {
            Some(option) if option < options => option,
            Some(_) => 0,
            None => otherwise(self, key),
        };
        let made = Choice { key, options, taken, is_fixed: is_coin || scripted.is_some(), tick: run.clock.ticks };
        run.choices.push(made);
        made
    }
}
