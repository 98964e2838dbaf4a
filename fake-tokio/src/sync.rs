//! tokio's synchronisation. Inside a run, the search may let other tasks go first before a lock is taken.
//!
//! Guards, channels and `Semaphore` are tokio's own types, because other crates take them.

use std::sync::Arc;

pub use tokio::sync::*;

#[allow(unused_imports)]
use crate::older::BlockingOwned as _;

/// Defines a wrapper for one of tokio's locks, with what both have in common.
macro_rules! lock {
    ($name:ident) => {
        #[doc = concat!("Wraps [`tokio::sync::", stringify!($name), "`], and derefs to it.")]
        #[repr(transparent)]
        pub struct $name<T: ?Sized>(tokio::sync::$name<T>);

        impl<T> $name<T> {
            /// As in tokio.
            #[track_caller]
            pub fn new(value: T) -> Self {
                $name(tokio::sync::$name::new(value))
            }

            /// As in tokio.
            pub const fn const_new(value: T) -> Self {
                $name(tokio::sync::$name::const_new(value))
            }

            /// As in tokio.
            pub fn into_inner(self) -> T {
                self.0.into_inner()
            }
        }

        impl<T: ?Sized> $name<T> {
            /// As in tokio.
            pub fn get_mut(&mut self) -> &mut T {
                self.0.get_mut()
            }

            /// tokio's owned guards hold an `Arc` of tokio's lock.
            #[allow(unsafe_code)]
            fn into_real(self: Arc<Self>) -> Arc<tokio::sync::$name<T>> {
                // SAFETY: `repr(transparent)` gives both types one layout, and the wrapper has no destructor.
                unsafe { Arc::from_raw(Arc::into_raw(self) as *const tokio::sync::$name<T>) }
            }
        }

        impl<T: ?Sized> std::ops::Deref for $name<T> {
            type Target = tokio::sync::$name<T>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl<T> From<T> for $name<T> {
            fn from(value: T) -> Self {
                $name::new(value)
            }
        }

        impl<T: Default> Default for $name<T> {
            fn default() -> Self {
                $name::new(T::default())
            }
        }

        impl<T: ?Sized + std::fmt::Debug> std::fmt::Debug for $name<T> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

/// Defines the ways to get one kind of guard. Only the two that wait are scheduling points.
macro_rules! guard {
    (
        $guard:ident: $wait:ident, $try:ident, $block:ident;
        $owned:ident: $wait_owned:ident, $try_owned:ident, $block_owned:ident
    ) => {
        /// As in tokio. The search may let other tasks go first.
        #[track_caller]
        pub fn $wait(&self) -> impl Future<Output = tokio::sync::$guard<'_, T>> {
            let site = std::panic::Location::caller();
            async move {
                crate::preempt::before_lock(site).await;
                self.0.$wait().await
            }
        }

        /// As in tokio. The search may let other tasks go first.
        #[track_caller]
        pub fn $wait_owned(self: Arc<Self>) -> impl Future<Output = tokio::sync::$owned<T>> {
            let site = std::panic::Location::caller();
            async move {
                crate::preempt::before_lock(site).await;
                self.into_real().$wait_owned().await
            }
        }

        /// As in tokio.
        pub fn $try(&self) -> Result<tokio::sync::$guard<'_, T>, tokio::sync::TryLockError> {
            self.0.$try()
        }

        /// As in tokio.
        pub fn $try_owned(self: Arc<Self>) -> Result<tokio::sync::$owned<T>, tokio::sync::TryLockError> {
            self.into_real().$try_owned()
        }

        /// As in tokio.
        #[track_caller]
        pub fn $block(&self) -> tokio::sync::$guard<'_, T> {
            self.0.$block()
        }

        /// As in tokio.
        #[track_caller]
        pub fn $block_owned(self: Arc<Self>) -> tokio::sync::$owned<T> {
            self.into_real().$block_owned()
        }
    };
}

lock!(Mutex);
lock!(RwLock);

impl<T: ?Sized> Mutex<T> {
    guard!(MutexGuard: lock, try_lock, blocking_lock; OwnedMutexGuard: lock_owned, try_lock_owned, blocking_lock_owned);
}

impl<T: ?Sized> RwLock<T> {
    guard!(RwLockReadGuard: read, try_read, blocking_read;
        OwnedRwLockReadGuard: read_owned, try_read_owned, blocking_read_owned);
    guard!(RwLockWriteGuard: write, try_write, blocking_write;
        OwnedRwLockWriteGuard: write_owned, try_write_owned, blocking_write_owned);
}

impl<T> RwLock<T> {
    /// As in tokio.
    #[track_caller]
    pub fn with_max_readers(value: T, max_reads: u32) -> Self {
        RwLock(tokio::sync::RwLock::with_max_readers(value, max_reads))
    }

    /// As in tokio.
    pub const fn const_with_max_readers(value: T, max_reads: u32) -> Self {
        RwLock(tokio::sync::RwLock::const_with_max_readers(value, max_reads))
    }
}
