//! Lets the drop-in compile on a tokio before 1.55. Where tokio has these methods, its own are the ones called.

use std::sync::Arc;

use tokio::sync::{OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLock};

#[allow(dead_code)]
pub(crate) trait BlockingOwned<T: ?Sized> {
    fn blocking_read_owned(self) -> OwnedRwLockReadGuard<T>;
    fn blocking_write_owned(self) -> OwnedRwLockWriteGuard<T>;
}

impl<T: ?Sized> BlockingOwned<T> for Arc<RwLock<T>> {
    fn blocking_read_owned(self) -> OwnedRwLockReadGuard<T> {
        loop {
            drop(self.blocking_read());
            if let Ok(guard) = self.clone().try_read_owned() {
                return guard;
            }
        }
    }

    fn blocking_write_owned(self) -> OwnedRwLockWriteGuard<T> {
        loop {
            drop(self.blocking_write());
            if let Ok(guard) = self.clone().try_write_owned() {
                return guard;
            }
        }
    }
}
