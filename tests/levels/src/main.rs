//! Counts two jobs, with a lost update that one thread in FIFO order never shows.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;

async fn count_jobs() -> u32 {
    let done = Arc::new(Mutex::new(0));
    let jobs = [done.clone(), done.clone()].map(|done| {
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(1)).await;
            let before = *done.lock().await;
            *done.lock().await = before + 1;
        })
    });
    for job in jobs {
        job.await.unwrap();
    }
    *done.lock().await
}

fn run() -> u32 {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(count_jobs())
}

fn main() {
    println!("{} jobs, under a {}", run(), std::any::type_name::<Mutex<u32>>());
}

#[test]
fn the_dev_dependency_switches_the_simulation_on() {
    let outcome = winddown::Search::new().run(|| async {
        winddown::shutdown_requested().await;
        assert_eq!(count_jobs().await, 2);
    });
    let failure = outcome.unwrap_failed();
    assert!(failure.level.drop_in && failure.rule == winddown::Rule::PANIC, "{failure}");
}

#[test]
fn outside_a_run_it_is_still_tokio() {
    assert_eq!(run(), 2);
}
