//! No framework: a new paused tokio runtime for each run.

#[path = "../../../common/queue.rs"]
mod queue;
#[path = "../../../common/jitter.rs"]
mod scheduling;
#[path = "../../../common/random_time.rs"]
mod sim;
#[path = "../../../subjects/mod.rs"]
mod subjects;

use bench_protocol::{failure_of, job, serve};

fn run(seed: u64) {
    fastrand::seed(seed);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    runtime.block_on(subjects::run(job().subject, job().twin));
}

fn main() {
    serve(|seed, limit| failure_of(|| limit.run_seeds(seed).for_each(run)));
}
