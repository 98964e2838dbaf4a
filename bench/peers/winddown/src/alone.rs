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
/// Ten times the default budget. Every thread makes the up to 128 runs that the others are planned from.
const RUNS_TO_SHARE: u64 = 5_000;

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
    let pass = |threads| timed(Search::new().threads(threads).runs(RUNS_TO_SHARE), Subject::Busy, Twin::Fixed);
    let report = |threads| timed(Search::new().threads(threads), Subject::Narrow, Twin::Buggy).text;
    let (one, two) = (pass(1), pass(2));
    let side_by_side = std::thread::scope(|scope| {
        let other = scope.spawn(|| pass(1).time);
        pass(1).time.max(other.join().unwrap())
    });
    Threads {
        speed_up: one.time.div_duration_f64(two.time),
        ceiling: 2.0 * one.time.div_duration_f64(side_by_side),
        same_output: one.text == two.text && report(1) == report(2),
    }
}

fn main() {
    let bugs = Subject::VARIANTS.iter().copied().filter(|subject| subject.harm().is_some());
    let json = match std::env::args().nth(1).expect("start this with bench/run").parse().unwrap() {
        Question::Shrinking => serde_json::to_string(&bugs.filter_map(shrinking).collect::<Vec<_>>()),
        Question::Threads => serde_json::to_string(&threads()),
    };
    println!("{}", json.unwrap());
}
