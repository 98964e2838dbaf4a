use std::time::{Duration, Instant};

use bench_protocol::interfaces::Timing;
use winddown::Search;

pub const BOUND: Duration = Duration::from_secs(3600);
/// The same at each size, so that growth is that of a run. It is a fifth of the default, to keep the table quick.
const RUNS: u64 = 100;
const BASELINE_RUNS: u32 = 20;

pub fn timed<R>(work: impl FnOnce() -> R) -> (Duration, R) {
    let began = Instant::now();
    let result = work();
    (began.elapsed(), result)
}

/// Searches `body`, which must pass, and runs `baseline` on a bare paused runtime.
pub fn search<F, B>(body: impl Fn() -> F + Send + Sync + 'static, baseline: impl Fn() -> B) -> Timing
where
    F: Future<Output = ()>,
    B: Future<Output = ()>,
{
    let bare = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
        runtime.unwrap().block_on(baseline());
    };
    // Neither side pays for what a process does once.
    bare();
    let (bare_time, ()) = timed(|| (0..BASELINE_RUNS).for_each(|_| bare()));
    let (time, summary) = timed(|| Search::new().runs(RUNS).run(body).unwrap_passed());
    Timing { time, runs: Some(summary.runs), baseline: Some(bare_time / BASELINE_RUNS) }
}

/// The program does all its work wherever the stop lands, so that every run does what the baseline does.
pub async fn finish(program: impl Future<Output = ()> + Send + 'static) {
    let program = tokio::spawn(program);
    winddown::shutdown_requested().await;
    winddown::stops_within(BOUND, program).await.unwrap();
}
