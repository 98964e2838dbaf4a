//! Runs the clients. They are no tasks of the program: a kill must spare them, and their polls are no moments for the
//! search. So a client runs as soon as it is woken, on the waker's stack.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, Wake, Waker};

use winddown_harness::fake::{Shared, World};

struct Task {
    future: Pin<Box<dyn Future<Output = ()> + Send>>,
    waker: Waker,
}

/// A handle on the run's executor. Only the run owns that, so the clients end with it.
#[derive(Clone, Debug)]
pub(crate) struct Spawner(Weak<Executor>);

struct Executor {
    world: World,
    queue: Shared<Queue>,
}

#[derive(Default)]
struct Queue {
    /// A task is out of its slot while it runs, and once it has ended.
    tasks: Vec<Option<Task>>,
    ready: VecDeque<usize>,
    when_idle: Vec<Waker>,
    running: bool,
}

struct TaskWaker {
    spawner: Spawner,
    id: usize,
}

impl Wake for TaskWaker {
    fn wake(self: Arc<Self>) {
        if let Some(executor) = self.spawner.0.upgrade() {
            executor.run(self.id);
        }
    }
}

impl Spawner {
    pub(crate) fn of(world: &World) -> Spawner {
        Spawner(Arc::downgrade(&world.shared(|| Arc::new(Executor { world: world.clone(), queue: Shared::default() }))))
    }

    pub(crate) fn spawn(&self, future: impl Future + Send + 'static) {
        let Some(executor) = self.0.upgrade() else { return };
        // tokio's budget belongs to whichever task happens to be doing the waking.
        let future = Box::pin(tokio::task::unconstrained(async { drop(future.await) }));
        let mut queue = executor.queue.lock();
        let id = queue.tasks.len();
        queue.tasks.push(Some(Task { future, waker: Arc::new(TaskWaker { spawner: self.clone(), id }).into() }));
        drop(queue);
        executor.run(id);
    }

    /// Resolves once the other clients' tasks have done all that they can for now.
    pub(crate) async fn idle(&self) {
        let mut executor = Some(&self.0);
        poll_fn(|cx| match executor.take().and_then(Weak::upgrade) {
            Some(executor) => {
                executor.queue.lock().when_idle.push(cx.waker().clone());
                Poll::Pending
            }
            None => Poll::Ready(()),
        })
        .await;
    }
}

impl Executor {
    fn run(&self, woken: usize) {
        let mut queue = self.queue.lock();
        queue.ready.push_back(woken);
        if queue.running || !self.world.is_live() {
            return;
        }
        queue.running = true;
        loop {
            if let Some(id) = queue.ready.pop_front() {
                let Some(mut task) = queue.tasks[id].take() else { continue };
                drop(queue);
                let is_pending = task.future.as_mut().poll(&mut Context::from_waker(&task.waker)).is_pending();
                let unfinished = is_pending.then_some(task);
                queue = self.queue.lock();
                queue.tasks[id] = unfinished;
            } else if let Some(waiter) = queue.when_idle.pop() {
                drop(queue);
                waiter.wake();
                queue = self.queue.lock();
            } else {
                queue.running = false;
                return;
            }
        }
    }
}

#[cfg(feature = "http2")]
impl<F: Future + Send + 'static> hyper::rt::Executor<F> for Spawner {
    fn execute(&self, future: F) {
        self.spawn(future);
    }
}
