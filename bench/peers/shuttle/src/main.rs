//! shuttle with its port of tokio, under its random or its PCT scheduler.

#[path = "../../../common/queue.rs"]
mod queue;
mod sim;
#[path = "../../../subjects/mod.rs"]
mod subjects;

use bench_protocol::{Harm, Setup, failure_of, job, serve};
use shuttle::scheduler::{PctScheduler, RandomScheduler, Scheduler};

const PCT_DEPTH: usize = 3;

fn search(scheduler: impl Scheduler + 'static) {
    let mut config = shuttle::Config::new();
    config.max_time = Some(job().cap);
    config.failure_persistence = shuttle::FailurePersistence::None;
    config.silence_warnings = true;
    shuttle::Runner::new(scheduler, config).run(|| shuttle::future::block_on(subjects::run(job().subject, job().twin)));
}

fn main() {
    serve(|seed, _| {
        let mut failure = failure_of(|| match job().setup {
            Setup::ShuttlePct => search(PctScheduler::new_from_seed(seed, PCT_DEPTH, usize::MAX)),
            _ => search(RandomScheduler::new_from_seed(seed, usize::MAX)),
        })?;
        if failure.message.contains("deadlock") {
            failure.harm = Some(Harm::Overrun);
        }
        Some(failure)
    });
}
