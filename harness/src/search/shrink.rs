//! Cuts a confirmed failure down to the deviations that matter.

use super::confirm::{Investigation, Rerun};
use super::moments::distinct;
use super::runner::Runner;
use crate::model::{Chosen, Deviations, Key, Latency, Millis, Observe, Plan, Position, Release};
use crate::report::Recurrence;

/// Where time is not ours to skip, a failing run that takes longer than this is not worth the wait.
const LONGEST_WAIT: Millis = 2000;

pub(super) fn shrink(case: &mut Investigation, runner: &mut Runner<'_>) {
    if case.recurrence.recurred == 0 || (!runner.profile.owns_clock && case.length > LONGEST_WAIT) {
        return;
    }
    let mut shrinker = Shrinker { runs_left: runner.budget.shrinking, case, runner, tried: Vec::new(), swept: None };
    loop {
        let before = shrinker.case.size;
        shrinker.stop_sooner();
        shrinker.drop_deviations();
        shrinker.simplify_releases();
        if shrinker.case.size == before {
            return;
        }
    }
}

struct Shrinker<'s, 'r> {
    case: &'s mut Investigation,
    runner: &'s mut Runner<'r>,
    runs_left: u32,
    /// With no coin in play, a second try of any of these could show nothing new.
    tried: Vec<(Deviations, Latency)>,
    /// The choices under which every earlier stop has been tried, with no other deviation left.
    swept: Option<Vec<Chosen>>,
}

impl Shrinker<'_, '_> {
    /// Tries the first moment of each kind that comes before the stop request, under the same choices.
    fn stop_sooner(&mut self) {
        let Deviations { choices, holds, releases } = self.case.deviations.clone();
        let Some(stop) = self.case.deviations.stop().filter(|_| self.may_run() && self.runner.profile.repeats) else {
            return;
        };
        let deviates = releases.len() + holds.len() > 1;
        if self.case.is_steady && !deviates {
            if self.swept.as_ref() == Some(&choices) {
                return;
            }
            self.swept = Some(choices.clone());
        }
        let stop_at = |at| Deviations { choices: choices.clone(), ..Deviations::stop_at(at) };
        let plan = self.case.plan(&stop_at(releases[stop].at), Latency::default());
        let run = self.runner.run(&Plan { observe: Observe::Everything, ..plan });
        for moment in distinct(&run, |_| true).iter().map(|group| group[0]) {
            if !deviates && moment.events as usize >= self.case.size.events {
                return;
            }
            let (sooner, slow) = (stop_at(moment.at), Latency { slow_before: false, slow_after: true });
            if self.is_simpler(&sooner, Latency::default()) || (deviates && self.is_simpler(&sooner, slow)) {
                return;
            }
        }
    }

    /// Delta debugging (Zeller and Hildebrandt, 2002), over choices, holds and releases alike.
    fn drop_deviations(&mut self) {
        let mut chunk = self.case.deviations.len();
        while chunk > 0 {
            let mut start = 0;
            while start < self.case.deviations.len() {
                let fewer = self.case.deviations.without(start..start + chunk);
                if fewer == self.case.deviations || !self.is_simpler(&fewer, Latency::default()) {
                    start += chunk;
                }
            }
            chunk /= 2;
        }
    }

    /// A released step is simpler merely held, and any release is simpler close to its anchor.
    fn simplify_releases(&mut self) {
        let mut index = 0;
        while let Some(&Release { step, at }) = self.case.deviations.releases.get(index) {
            let moved = |at: Position| {
                let mut moved = self.case.deviations.clone();
                moved.releases[index].at = at;
                moved
            };
            let mut held = self.case.deviations.clone();
            held.releases.remove(index);
            held.holds.push(step);
            let simpler = [
                (step != Key::STOP).then_some(held),
                (at.after > 0).then(|| moved(Position { after: 0, ..at })),
                (at.anchor.nth > 1).then(|| moved(Position { anchor: Key { nth: 1, ..at.anchor }, ..at })),
            ];
            if !simpler.into_iter().flatten().any(|other| self.is_simpler(&other, Latency::default())) {
                index += 1;
            }
        }
    }

    fn may_run(&self) -> bool {
        self.runs_left > 0 && self.case.may_work(self.runner)
    }

    /// Whether these give the same failure in a simpler run, which is then the case's best. Coins get a few tries.
    fn is_simpler(&mut self, deviations: &Deviations, latency: Latency) -> bool {
        if self.case.is_steady {
            let trial = (deviations.clone(), latency);
            if (*deviations == self.case.deviations && latency == Latency::default()) || self.tried.contains(&trial) {
                return false;
            }
            self.tried.push(trial);
        }
        let Recurrence { recurred, reruns } = self.case.recurrence;
        let tries =
            if self.case.is_steady || !self.runner.profile.repeats { 1 } else { (3 * reruns / recurred).min(20) };
        for _ in 0..tries {
            if !self.may_run() {
                break;
            }
            self.runs_left -= 1;
            match self.case.rerun(self.runner, &self.case.plan(deviations, latency)).0 {
                Rerun::DidNotFail => {}
                rerun => return rerun == Rerun::Simpler,
            }
        }
        false
    }
}
