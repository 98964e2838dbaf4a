//! Times shrinking, and a search on two threads.

mod queue;
mod sim;
#[path = "../../../subjects/mod.rs"]
mod subjects;

use std::time::{Duration, Instant};

use bench_protocol::alone::{Question, Shrinking, Threads};
use bench_protocol::{Subject, Twin};
use strum::VariantArray;
use winddown::{Outcome, Search};

const SEEDS: u64 = 5;
/// About a second's worth on one thread.
const RUNS_TO_SHARE: u64 = if cfg!(debug_assertions) { 200 } else { 2_000 };

struct Timed {
    outcome: Outcome,
    text: String,
    time: Duration,
}

fn timed(search: Search, subject: Subject, twin: Twin) -> Timed {
    let began = Instant::now();
    // With one name, the replay command is the same for every search.
    let outcome = search.name("bench").run(move || subjects::run(subject, twin));
    let text = outcome.to_string();
    Timed { outcome, text, time: began.elapsed() }
}

fn shrinking(bug: Subject) -> Option<Shrinking> {
    let time = |seed| {
        let whole = timed(Search::new().seed(seed), bug, Twin::Buggy);
        let before = match whole.outcome.failure()?.runs - 1 {
            0 => Duration::ZERO,
            runs => timed(Search::new().seed(seed).runs(runs), bug, Twin::Buggy).time,
        };
        Some(whole.time.saturating_sub(before))
    };
    let mut times: Vec<_> = (0..SEEDS).filter_map(time).collect();
    times.sort();
    Some(Shrinking { bug, time: *times.get(times.len() / 2)? })
}

fn threads() -> Threads {
    let [one, two] = [1, 2].map(|threads| {
        let search = Search::new().threads(threads);
        let pass = timed(search.clone().runs(RUNS_TO_SHARE), Subject::Busy, Twin::Fixed);
        (pass.time, [pass.text, timed(search, Subject::Narrow, Twin::Buggy).text])
    });
    Threads { speed_up: one.0.div_duration_f64(two.0), same_output: one.1 == two.1 }
}

fn main() {
    let bugs = Subject::VARIANTS.iter().copied().filter(|subject| subject.harm().is_some());
    let json = match std::env::args().nth(1).expect("start this with bench/run").parse().unwrap() {
        Question::Shrinking => serde_json::to_string(&bugs.filter_map(shrinking).collect::<Vec<_>>()),
        Question::Threads => serde_json::to_string(&threads()),
    };
    println!("{}", json.unwrap());
}
