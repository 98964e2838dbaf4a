//! Outside a run, with the simulation switched on.

use std::fmt::Display;
use std::future::ready;
use std::sync::{Arc, Barrier};

use tokio::sync::{Mutex, MutexGuard, RwLock, Semaphore};
use tokio::task::JoinSet;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn tasks_run_on_real_threads() {
    let barrier = Arc::new(Barrier::new(2));
    let meet = |barrier: Arc<Barrier>| async move { tokio::task::block_in_place(|| barrier.wait().is_leader()) };
    let set: JoinSet<bool> = [meet(barrier.clone()), meet(barrier)].into_iter().collect();
    assert_eq!(set.join_all().await.iter().filter(|led| **led).count(), 1);
}

#[test]
fn the_macros_work() {
    tokio::task_local!(static NAME: &'static str);

    #[tokio::main]
    async fn main() -> (u8, u8) {
        let later = NAME.scope("ada", async { NAME.get().len() as u8 });
        tokio::pin!(later);
        assert_eq!(tokio::try_join!(ready(Ok::<u8, u8>(1)), ready(Err::<u8, u8>(2))), Err(2));
        tokio::join!(&mut later, ready(1))
    }
    assert_eq!(main(), (3, 1));
}

#[tokio::test]
async fn select_is_fair() {
    let mut sum = 0;
    for _ in 0..200 {
        sum += tokio::select! { side = ready(0) => side, side = ready(1) => side };
    }
    assert!((1..200).contains(&sum));
}

#[tokio::test]
async fn locks_give_tokios_guards() {
    static COUNT: Mutex<(u8, u8)> = Mutex::const_new((1, 2));
    assert_eq!(*MutexGuard::map(COUNT.lock().await, |pair| &mut pair.1), 2);

    let text: Arc<RwLock<dyn Display + Send + Sync>> = Arc::new(RwLock::new("unsized"));
    let guard: tokio::real::sync::OwnedRwLockReadGuard<_> = text.clone().read_owned().await;
    assert!(text.try_write().is_err());
    drop(text);
    assert_eq!(guard.to_string(), "unsized");
}

#[tokio::test]
async fn other_crates_take_our_types() {
    let mut permits = tokio_util::sync::PollSemaphore::new(Arc::new(Semaphore::new(1)));
    assert!(std::future::poll_fn(|cx| permits.poll_acquire(cx)).await.is_some());
    assert_eq!(tokio_util::task::AbortOnDropHandle::new(tokio::spawn(ready(1))).await.unwrap(), 1);

    let mut set: tokio::real::task::JoinSet<u8> = JoinSet::from_iter([ready(2)]).into();
    assert_eq!(set.join_next().await.unwrap().unwrap(), 2);
}

#[tokio::test]
async fn a_join_sets_methods_can_be_named_by_path() {
    let mut set = JoinSet::new();
    let id = JoinSet::spawn_blocking(&mut set, || 1).id();
    assert_eq!(JoinSet::join_next_with_id(&mut set).await.unwrap().unwrap(), (id, 1));
    set.spawn(std::future::pending());
    assert!(JoinSet::try_join_next(&mut set).is_none());
    JoinSet::shutdown(&mut set).await;
    assert!(JoinSet::join_next(&mut set).await.is_none());
}

/// A child's pipes may cross `catch_unwind`.
#[cfg(unix)]
const _: () = {
    const fn unwind_safe<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    unwind_safe::<(tokio::real::process::ChildStdin, tokio::real::process::ChildStdout)>();
    unwind_safe::<(tokio::process::ChildStdin, tokio::process::ChildStdout, tokio::process::ChildStderr)>();
};
