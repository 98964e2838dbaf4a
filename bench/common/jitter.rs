//! Scheduling for peers on tokio's own first-in, first-out queue. Without a random yield before
//! a task starts, they never see a race between tasks.

use tokio::task::JoinHandle;

pub fn random_below(bound: u64) -> u64 {
    fastrand::u64(..bound)
}

pub fn spawn(task: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    let late = fastrand::bool();
    tokio::spawn(async move {
        if late {
            tokio::task::yield_now().await;
        }
        task.await;
    })
}
