//! The tasks that wait for one thing.

use std::task::Waker;

/// Adds `waker`, unless its task is waiting already.
pub(crate) fn register(wakers: &mut Vec<Waker>, waker: &Waker) {
    if !wakers.iter().any(|known| known.will_wake(waker)) {
        wakers.push(waker.clone());
    }
}
