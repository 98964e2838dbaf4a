//! What several subjects share.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bench_protocol::Harm;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::sim;

pub const GRACE: Duration = Duration::from_secs(30);

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn up_to(name: &'static str, most: Duration) -> impl Future<Output = ()> {
    sim::delay(name, Duration::ZERO..=most)
}

pub async fn in_order(first: impl Future<Output = ()>, second: impl Future<Output = ()>) {
    first.await;
    second.await;
}

/// A subject's input. A peer that draws the stop moment at random learns from it how long the
/// story is.
#[derive(Clone, Copy)]
pub struct Load {
    pub count: u32,
    pub within: Duration,
}

impl Load {
    /// On average the last event comes at `within`.
    pub fn events(self) -> Events {
        let (sender, receiver) = mpsc::unbounded_channel();
        sim::spawn(async move {
            for _ in 0..self.count {
                up_to("arrival", self.within * 2 / self.count).await;
                _ = sender.send(());
            }
        });
        Events(receiver)
    }
}

pub struct Events(mpsc::UnboundedReceiver<()>);

impl Events {
    /// Waits for ever after the last event, as a live source does.
    pub async fn next(&mut self) {
        if self.0.recv().await.is_none() {
            std::future::pending().await
        }
    }
}

/// Counts work that was accepted and is not finished.
#[derive(Default)]
pub struct Tally(AtomicUsize);

impl Tally {
    pub fn accept(&self) {
        self.0.fetch_add(1, Relaxed);
    }

    pub fn finish(&self, items: usize) {
        self.0.fetch_sub(items, Relaxed);
        bench_protocol::count_handled(items);
    }

    pub fn assert_settled(&self) {
        assert!(self.0.load(Relaxed) == 0, "{}", Harm::LostWork.words());
    }
}

/// A task that is told to stop, then awaited.
pub struct Service {
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

impl Service {
    pub fn start<F>(body: impl FnOnce(oneshot::Receiver<()>) -> F) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        let (stop, stopped) = oneshot::channel();
        Self { stop, task: sim::spawn(body(stopped)) }
    }

    /// A service that calls `on_event` for each event.
    pub fn listen(load: Load, mut on_event: impl FnMut() + Send + 'static) -> Self {
        let mut events = load.events();
        Self::start(|mut stopped| async move {
            loop {
                tokio::select! {
                    _ = &mut stopped => break,
                    () = events.next() => on_event(),
                }
            }
        })
    }

    pub async fn stop(self) {
        _ = self.stop.send(());
        self.task.await.unwrap();
    }
}
