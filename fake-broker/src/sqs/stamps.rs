//! The ids and timestamps that a client sees: the same in every run, but new in each for clients outside the process.

use std::time::Duration;

use md5::{Digest, Md5};

use super::EPOCH;
use crate::model::{Broker, MessageId};

#[derive(Clone, Copy)]
pub(super) struct Stamps {
    external_epoch: Option<Duration>,
}

impl Stamps {
    pub fn of(broker: &Broker) -> Stamps {
        Stamps { external_epoch: broker.external_epoch }
    }

    pub fn unix_time(self, at: Duration) -> Duration {
        self.external_epoch.unwrap_or(EPOCH) + at
    }

    pub fn message_id(self, id: MessageId) -> String {
        let Some(epoch) = self.external_epoch else { return id.to_string() };
        let hex = hex::encode(Md5::digest(format!("{id} {epoch:?}")));
        format!("{}-{}-4{}-8{}-{}", &hex[..8], &hex[8..12], &hex[13..16], &hex[17..20], &hex[20..])
    }

    /// It rises within a run, and with an epoch from one run to the next.
    pub fn sequence_number(self, id: MessageId) -> String {
        format!("1{:019}", self.external_epoch.unwrap_or_default().as_nanos() + u128::from(id.number))
    }
}
