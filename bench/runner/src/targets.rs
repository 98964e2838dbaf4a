//! winddown against the targets that compare it with a peer.

use std::time::Duration;

use bench_protocol::{Setup, Twin};

use crate::markdown::{NOT_MEASURED, figure, millis, row, table, verdict};
use crate::options::Profile;
use crate::race::Race;

/// One of winddown's set-ups in one profile. A target gives `None` if it lacks a measurement.
struct Entry<'a> {
    race: &'a Race<'a>,
    setup: Setup,
    profile: Profile,
}

type Target = fn(&Entry) -> Option<String>;

const TARGETS: [(&str, Target); 7] = [
    ("No miss and no false alarm", |entry| entry.is_never_wrong()),
    ("The whole corpus 100x sooner than the best peer with no false alarm", |entry| entry.whole_corpus()),
    ("Each bug within 2x the best peer's time, or under 5 ms", |entry| entry.each_bug()),
    ("Runs per second: 2x madsim's test entry point", |entry| entry.rate(&[Setup::MadsimTest], 2.0)),
    ("Runs per second: 2x turmoil", |entry| entry.rate(&[Setup::Turmoil], 2.0)),
    ("Runs per second: ahead of shuttle", |entry| entry.rate(&[Setup::ShuttleRandom, Setup::ShuttlePct], 1.0)),
    ("Runs per second: 0.8x the bare loop", |entry| entry.rate(&[Setup::Bare], 0.8)),
];

impl Entry<'_> {
    fn peers(&self) -> impl Iterator<Item = Setup> {
        self.race.options.peers.iter().copied().filter(|setup| !setup.is_ours())
    }

    fn is_never_wrong(&self) -> Option<String> {
        let wrong = |twin| {
            let cells = self.race.cells(self.setup, twin).filter(|cell| cell.profile == self.profile);
            cells.map(|cell| cell.wrong().count()).reduce(|sum, wrong| sum + wrong)
        };
        let (misses, alarms) = (wrong(Twin::Buggy)?, wrong(Twin::Fixed)?);
        Some(verdict(misses + alarms == 0, format!("{misses} and {alarms}")))
    }

    fn whole_corpus(&self) -> Option<String> {
        let time = |setup| self.race.corpus_time(self.profile, setup);
        let sound = self.peers().filter(|&peer| self.race.wrong(peer, Twin::Fixed) == 0);
        let (best, peer) = sound.filter_map(|peer| Some((time(peer)?, peer))).min_by_key(|&(time, _)| time)?;
        let ratio = best.div_duration_f64(time(self.setup)?);
        Some(verdict(ratio >= 100.0, format!("{}x {peer}", figure(ratio))))
    }

    fn each_bug(&self) -> Option<String> {
        let mut times = Vec::new();
        for bug in self.race.bugs() {
            let time = |setup| self.race.median_time(self.profile, setup, bug);
            times.push((time(self.setup)?, self.peers().filter_map(time).min()?, bug));
        }
        let slow: Vec<_> =
            times.iter().filter(|&&(ours, best, _)| ours > best * 2 && ours >= Duration::from_millis(5)).collect();
        let within = format!("{} of {}", times.len() - slow.len(), times.len());
        Some(match slow.iter().max_by_key(|(ours, ..)| ours) {
            Some((ours, _, bug)) => verdict(false, format!("{within}; {bug} takes {} ms", millis(*ours))),
            None if times.is_empty() => return None,
            None => verdict(true, within),
        })
    }

    fn rate(&self, peers: &[Setup], least: f64) -> Option<String> {
        let rate = |setup| self.race.mean_rate(self.profile, setup);
        let ratio = rate(self.setup)? / peers.iter().copied().filter_map(rate).reduce(f64::max)?;
        Some(verdict(ratio >= least, format!("{ratio:.2}x")))
    }
}

pub fn against_peers(race: &Race) -> String {
    let ours = race.options.peers.iter().filter(|setup| setup.is_ours());
    let entries: Vec<_> = ours
        .flat_map(|&setup| race.options.profiles.iter().map(move |&profile| Entry { race, setup, profile }))
        .collect();
    let rows = TARGETS.map(|(name, target)| {
        row(name, entries.iter().map(|entry| target(entry).unwrap_or_else(|| NOT_MEASURED.to_owned())))
    });
    table(
        "Targets beside the peers",
        "Times are medians, with a miss counted at the cap. Rates are geometric means.",
        row("Target", entries.iter().map(|entry| format!("{}, {}", entry.setup, entry.profile))),
        rows,
    )
}
