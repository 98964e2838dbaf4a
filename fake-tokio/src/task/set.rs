//! A `JoinSet` whose tasks the search orders.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::task::{Context, Poll};

use tokio::runtime::Handle;
use tokio::task::{AbortHandle, Id, JoinError, LocalSet};

use super::Ordered;

/// Wraps [`tokio::task::JoinSet`], and derefs to it. `into` converts either way.
pub struct JoinSet<T>(tokio::task::JoinSet<T>);

/// Defines methods that only call tokio's. Deref would find those too, but not by a path such as `JoinSet::len`.
macro_rules! forward {
    ($(fn $name:ident(&mut self $(, $argument:ident: $type:ty)*) $(-> $output:ty)?;)*) => {$(
        #[doc = concat!("As [`tokio::task::JoinSet::", stringify!($name), "`].")]
        pub fn $name(&mut self $(, $argument: $type)*) $(-> $output)? {
            self.0.$name($($argument),*)
        }
    )*};
    ($(async fn $name:ident(&mut self) $(-> $output:ty)?;)*) => {$(
        #[doc = concat!("As [`tokio::task::JoinSet::", stringify!($name), "`].")]
        pub async fn $name(&mut self) $(-> $output)? {
            self.0.$name().await
        }
    )*};
}

/// Defines a way to spawn an `F` as `$wrap` makes it: on the current runtime, and on a given one.
macro_rules! spawn {
    ($here:ident, $on:ident($place:ty), $wrap:path, F: $($bound:tt)*) => {
        #[doc = concat!("As [`tokio::task::JoinSet::", stringify!($here), "`].")]
        #[track_caller]
        pub fn $here<F: $($bound)* + 'static>(&mut self, task: F) -> AbortHandle {
            self.0.$here($wrap(task))
        }

        #[doc = concat!("As [`tokio::task::JoinSet::", stringify!($on), "`].")]
        #[track_caller]
        pub fn $on<F: $($bound)* + 'static>(&mut self, task: F, place: &$place) -> AbortHandle {
            self.0.$on($wrap(task), place)
        }
    };
}

impl<T> JoinSet<T> {
    /// As [`tokio::task::JoinSet::new`].
    pub fn new() -> Self {
        JoinSet(tokio::task::JoinSet::new())
    }

    /// As [`tokio::task::JoinSet::len`].
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// As [`tokio::task::JoinSet::is_empty`].
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T: Send + 'static> JoinSet<T> {
    spawn!(spawn, spawn_on(Handle), Ordered::new, F: Future<Output = T> + Send);
    spawn!(spawn_blocking, spawn_blocking_on(Handle), std::convert::identity, F: FnOnce() -> T + Send);
}

impl<T: 'static> JoinSet<T> {
    spawn!(spawn_local, spawn_local_on(LocalSet), Ordered::new, F: Future<Output = T>);

    forward! {
        fn try_join_next(&mut self) -> Option<Result<T, JoinError>>;
        fn try_join_next_with_id(&mut self) -> Option<Result<(Id, T), JoinError>>;
        fn poll_join_next(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<T, JoinError>>>;
        fn poll_join_next_with_id(&mut self, cx: &mut Context<'_>) -> Poll<Option<Result<(Id, T), JoinError>>>;
        fn abort_all(&mut self);
        fn detach_all(&mut self);
    }

    forward! {
        async fn join_next(&mut self) -> Option<Result<T, JoinError>>;
        async fn join_next_with_id(&mut self) -> Option<Result<(Id, T), JoinError>>;
        async fn shutdown(&mut self);
    }

    /// As [`tokio::task::JoinSet::join_all`].
    pub async fn join_all(self) -> Vec<T> {
        self.0.join_all().await
    }
}

impl<T> Deref for JoinSet<T> {
    type Target = tokio::task::JoinSet<T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<T> DerefMut for JoinSet<T> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<T> From<tokio::task::JoinSet<T>> for JoinSet<T> {
    fn from(set: tokio::task::JoinSet<T>) -> Self {
        JoinSet(set)
    }
}

impl<T> From<JoinSet<T>> for tokio::task::JoinSet<T> {
    fn from(set: JoinSet<T>) -> Self {
        set.0
    }
}

impl<T> Default for JoinSet<T> {
    fn default() -> Self {
        JoinSet::new()
    }
}

impl<T> fmt::Debug for JoinSet<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Send + 'static, F: Future<Output = T> + Send + 'static> Extend<F> for JoinSet<T> {
    #[track_caller]
    fn extend<I: IntoIterator<Item = F>>(&mut self, tasks: I) {
        for task in tasks {
            self.spawn(task);
        }
    }
}

impl<T: Send + 'static, F: Future<Output = T> + Send + 'static> FromIterator<F> for JoinSet<T> {
    #[track_caller]
    fn from_iter<I: IntoIterator<Item = F>>(tasks: I) -> Self {
        let mut set = JoinSet::new();
        set.extend(tasks);
        set
    }
}
