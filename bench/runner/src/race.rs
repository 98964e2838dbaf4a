//! Runs the subjects on the set-ups, one after another.

use std::time::Duration;

use anyhow::Result;
use bench_protocol::{Job, Setup, Subject, Twin};

use crate::binaries;
use crate::cell::Cell;
use crate::options::{Options, Part, Profile};

/// How long a peer's searches of one fixed twin last in all.
const ON_A_WORKLOAD: Duration = Duration::from_millis(200);
const ON_ANOTHER_FIXED_TWIN: Duration = Duration::from_millis(60);
/// winddown always finishes its default search, so it needs longer to get through some seeds.
const OURS_ON_A_FIXED_TWIN: Duration = Duration::from_millis(400);

pub struct Race<'a> {
    pub options: &'a Options,
    cells: Vec<Cell>,
}

impl<'a> Race<'a> {
    pub fn run(options: &'a Options) -> Result<Self> {
        let mut cells = Vec::new();
        for &profile in &options.profiles {
            for &subject in &options.subjects {
                eprintln!("measuring {subject} in {profile}");
                for job in jobs(options, subject) {
                    let searches = binaries::run(job.setup.binary(), profile, &serde_json::to_string(&job)?)?;
                    let cell = Cell { profile, job, searches };
                    if let Some(failure) = cell.wrong().find_map(|search| search.failure.as_ref()) {
                        eprintln!("{} failed the {:?} twin wrongly: {}", job.setup, job.twin, failure.message);
                    }
                    cells.push(cell);
                }
            }
        }
        Ok(Self { options, cells })
    }

    pub fn cells(&self, setup: Setup, twin: Twin) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(move |cell| cell.job.setup == setup && cell.job.twin == twin)
    }

    pub fn cell(&self, profile: Profile, setup: Setup, subject: Subject, twin: Twin) -> Option<&Cell> {
        self.cells(setup, twin).find(|cell| cell.profile == profile && cell.job.subject == subject)
    }

    pub fn bugs(&self) -> impl Iterator<Item = Subject> {
        self.options.subjects.iter().copied().filter(|subject| subject.harm().is_some())
    }

    /// The set-ups that looked for a bug.
    pub fn hunters(&self) -> Vec<Setup> {
        let peers = self.options.peers.iter().copied();
        peers.filter(|&setup| self.cells(setup, Twin::Buggy).next().is_some()).collect()
    }

    /// Misses on the buggy twins or false alarms on the fixed ones, in every profile.
    pub fn wrong(&self, setup: Setup, twin: Twin) -> usize {
        self.cells(setup, twin).flat_map(Cell::wrong).count()
    }

    /// The geometric mean of runs per second, if all four workloads ran.
    pub fn mean_rate(&self, profile: Profile, setup: Setup) -> Option<f64> {
        let rate = |&subject| Some(self.cell(profile, setup, subject, Twin::Fixed)?.runs_per_second());
        let product: Option<f64> = Subject::WORKLOADS.iter().map(rate).product();
        Some(product?.powf(1.0 / Subject::WORKLOADS.len() as f64))
    }

    /// The median time to catch a bug, counting a miss at the cap.
    pub fn median_time(&self, profile: Profile, setup: Setup, bug: Subject) -> Option<Duration> {
        Some(self.cell(profile, setup, bug, Twin::Buggy)?.time_to_catch().median.amount)
    }

    /// The sum of the medians, if the set-up ran every bug.
    pub fn corpus_time(&self, profile: Profile, setup: Setup) -> Option<Duration> {
        self.bugs().next()?;
        self.bugs().map(|bug| self.median_time(profile, setup, bug)).sum()
    }
}

fn jobs(options: &Options, subject: Subject) -> Vec<Job> {
    let mut jobs = Vec::new();
    for &setup in &options.peers {
        let job = |twin, cap, allowance| Job { setup, subject, twin, seeds: options.seeds, cap, allowance };
        if options.parts.contains(&Part::Fixed) {
            let time = match (setup.is_ours(), Subject::WORKLOADS.contains(&subject)) {
                (true, _) => OURS_ON_A_FIXED_TWIN,
                (false, true) => ON_A_WORKLOAD,
                (false, false) => ON_ANOTHER_FIXED_TWIN,
            };
            jobs.push(job(Twin::Fixed, time.div_f64(options.seeds as f64), time));
        }
        if options.parts.contains(&Part::Buggy) && subject.harm().is_some() {
            jobs.push(job(Twin::Buggy, options.cap, options.allowance));
        }
    }
    jobs.retain(|job| job.setup.enters(subject, job.twin));
    jobs
}
