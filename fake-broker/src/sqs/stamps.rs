//! The ids and timestamps that a client sees: the same in every run, but new in each for clients outside the process.

use super::*;

impl Broker {
    pub(super) fn unix_time(&self, at: Duration) -> Duration {
        self.external_epoch.unwrap_or(EPOCH) + at
    }

    pub(super) fn message_id(&self, id: MessageId) -> String {
        let Some(epoch) = self.external_epoch else { return id.to_string() };
        let hex = hex::encode(Md5::digest(format!("{id} {epoch:?}")));
        format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }

    /// It rises within a run, and with an epoch from one run to the next.
    pub(super) fn sequence_number(&self, id: MessageId) -> String {
        format!("1{:019}", self.external_epoch.unwrap_or_default().as_nanos() + u128::from(id.number))
    }
}
