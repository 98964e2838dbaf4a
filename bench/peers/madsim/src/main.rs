//! madsim, which picks a random task at each step. Build it with `--cfg madsim`.

#[path = "../../../common/queue.rs"]
mod queue;
#[path = "../../../common/random_time.rs"]
mod sim;
#[path = "../../../subjects/mod.rs"]
mod subjects;

mod scheduling {
    use madsim::rand::Rng;
    pub use tokio::spawn;

    pub fn random_below(bound: u64) -> u64 {
        madsim::rand::thread_rng().gen_range(0..bound)
    }
}

use bench_protocol::{Setup, failure_of, job, serve};
use madsim::runtime::{Builder, Runtime};

/// The entry point has no way to stop early, so it gets a few runs at a time.
const BATCH: usize = 20;

async fn subject() {
    subjects::run(job().subject, job().twin).await;
}

fn through_the_test_entry_point(seed: u64) {
    Builder { seed, count: BATCH as u64, ..Builder::from_env() }.run(subject);
}

fn on_a_bare_runtime(seed: u64) {
    Runtime::with_seed_and_config(seed, madsim::Config::default()).block_on(subject());
}

fn main() {
    serve(|seed, limit| {
        let seeds = limit.run_seeds(seed);
        failure_of(|| match job().setup {
            Setup::MadsimTest => seeds.step_by(BATCH).for_each(through_the_test_entry_point),
            _ => seeds.for_each(on_a_bare_runtime),
        })
    });
}
