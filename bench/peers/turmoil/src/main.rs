//! turmoil, with the subject as its only client.

#[path = "../../../common/queue.rs"]
mod queue;
#[path = "../../../common/jitter.rs"]
mod scheduling;
#[path = "../../../common/random_time.rs"]
mod sim;
#[path = "../../../subjects/mod.rs"]
mod subjects;

use std::time::Duration;

use bench_protocol::{failure_of, job, serve};

fn run(seed: u64) {
    fastrand::seed(seed);
    // The default tick of 1 ms is hundreds of times slower on a long story, and the tick
    // only matters to the network, which no subject uses.
    let mut simulation = turmoil::Builder::new()
        .rng_seed(seed)
        .tick_duration(Duration::from_secs(1))
        .simulation_duration(Duration::from_secs(3_600))
        .build();
    simulation.client("subject", async {
        subjects::run(job().subject, job().twin).await;
        Ok(())
    });
    simulation.run().unwrap();
}

fn main() {
    serve(|seed, limit| failure_of(|| limit.run_seeds(seed).for_each(run)));
}
