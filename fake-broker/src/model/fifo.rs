//! What a FIFO queue remembers for five minutes: deduplication ids and receive attempts.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

const INTERVAL: Duration = Duration::from_secs(300);

#[derive(Debug)]
pub(super) struct Recent<K, V> {
    entries: BTreeMap<K, (Duration, V)>,
    by_age: VecDeque<(Duration, K)>,
}

impl<K: Ord + Clone, V> Recent<K, V> {
    pub fn new() -> Self {
        Self { entries: BTreeMap::new(), by_age: VecDeque::new() }
    }

    pub fn get(&self, now: Duration, key: &K) -> Option<&V> {
        let (at, value) = self.entries.get(key)?;
        (now < *at + INTERVAL).then_some(value)
    }

    pub fn insert(&mut self, now: Duration, key: K, value: V) {
        while self.by_age.front().is_some_and(|(at, _)| *at + INTERVAL <= now)
            && let Some((_, old)) = self.by_age.pop_front()
        {
            if self.get(now, &old).is_none() {
                self.entries.remove(&old);
            }
        }
        self.by_age.push_back((now, key.clone()));
        self.entries.insert(key, (now, value));
    }
}

/// The deduplication id that SQS derives from a body.
#[cfg(feature = "sqs")]
pub(super) fn content_id(body: &Arc<str>) -> Arc<str> {
    use sha2::{Digest, Sha256};
    hex::encode(Sha256::digest(body.as_bytes())).into()
}

/// Only the wire protocol shows the id, so without it the body serves as well as its digest.
#[cfg(not(feature = "sqs"))]
pub(super) fn content_id(body: &Arc<str>) -> Arc<str> {
    body.clone()
}
