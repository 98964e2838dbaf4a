//! loom has threads, not tasks, and no clock. This is the untimed subject in its terms.

use std::sync::Arc;

use bench_protocol::{Harm, Twin, count_handled, count_run, failure_of, job, serve};
use loom::sync::Notify;
use loom::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use loom::thread;

const JOBS: usize = 2;

#[derive(Default)]
struct Pool {
    in_flight: AtomicUsize,
    idle: Notify,
    finished: std::sync::atomic::AtomicUsize,
}

fn submit(pool: Arc<Pool>, twin: Twin) {
    if twin == Twin::Fixed {
        pool.in_flight.fetch_add(1, SeqCst);
    }
    thread::spawn(move || {
        if twin == Twin::Buggy {
            pool.in_flight.fetch_add(1, SeqCst);
        }
        pool.finished.fetch_add(1, SeqCst);
        count_handled(1);
        if pool.in_flight.fetch_sub(1, SeqCst) == 1 {
            pool.idle.notify();
        }
    });
}

fn run() {
    count_run();
    let pool = Arc::new(Pool::default());
    let intake = pool.clone();
    thread::spawn(move || (0..JOBS).for_each(|_| submit(intake.clone(), job().twin))).join().unwrap();
    while pool.in_flight.load(SeqCst) > 0 {
        pool.idle.wait();
    }
    assert!(pool.finished.load(SeqCst) == JOBS, "{}", Harm::LostWork.words());
}

fn main() {
    let mut model = loom::model::Builder::new();
    model.max_duration = Some(job().cap);
    // The limit is looked at only this often.
    model.checkpoint_interval = 100;
    serve(|_, _| failure_of(|| model.check(run)));
}
