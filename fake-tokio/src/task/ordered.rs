//! The wrapper around each spawned future.

use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};

use winddown_harness::internal::OrderedTask;

pin_project_lite::pin_project! {
    /// Outside a run it is the future and nothing more.
    pub(super) struct Ordered<F> {
        #[pin]
        future: F,
        task: Option<OrderedTask>,
    }
}

impl<F> Ordered<F> {
    #[track_caller]
    pub(super) fn new(future: F) -> Ordered<F> {
        Ordered { future, task: OrderedTask::new::<F>(Location::caller()) }
    }
}

impl<F: Future> Future for Ordered<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let mut this = self.project();
        let Some(task) = this.task else { return this.future.poll(cx) };
        let mut polled = Poll::Pending;
        task.poll(cx, &mut |cx| polled = this.future.as_mut().poll(cx));
        polled
    }
}
