// Included once for tokio and once for the drop-in.

/// Four workers share a channel behind a lock, and start a task for each job.
pub async fn pool(jobs: usize) {
    use std::sync::Arc;
    use std::time::Duration;

    let (submit, queue) = tokio::sync::mpsc::channel(8);
    let queue = Arc::new(tokio::sync::Mutex::new(queue));
    let mut workers = tokio::task::JoinSet::new();
    for _ in 0..4 {
        let queue = queue.clone();
        workers.spawn(async move {
            let mut done = 0;
            loop {
                let Some(millis) = queue.lock().await.recv().await else { return done };
                tokio::select! {
                    _ = tokio::spawn(tokio::time::sleep(Duration::from_millis(millis))) => done += 1,
                    () = tokio::time::sleep(Duration::from_secs(60)) => {}
                }
            }
        });
    }
    for job in 0..jobs as u64 {
        submit.send(job * 7 % 50).await.unwrap();
    }
    drop(submit);
    assert_eq!(workers.join_all().await.into_iter().sum::<usize>(), jobs);
}
