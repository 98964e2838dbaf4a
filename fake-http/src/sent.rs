//! The test's handle on a client.

use std::sync::Arc;

use tokio::sync::SetOnce;
use winddown_harness::fake::Shared;

use crate::dial::Channel;
use crate::{Balancer, Client, Clients, Fate};

/// A client that has been sent.
#[derive(Clone, Debug)]
pub struct Sent {
    pub(crate) fate: Arc<SetOnce<Fate>>,
    /// Its connection, while that is idle.
    pub(crate) kept: Shared<Option<Channel>>,
    pub(crate) clients: Clients,
    pub(crate) balancer: Option<Balancer>,
}

impl Sent {
    /// What became of its request, if that is settled. It is once `Platform::run` has returned.
    pub fn fate(&self) -> Option<&Fate> {
        self.fate.get()
    }

    /// Waits until that is settled.
    pub async fn settled(&self) -> &Fate {
        self.fate.wait().await
    }

    /// Sends `next` by the same way once this request is settled, over the connection that this client has kept.
    ///
    /// As a connection pool does, it opens a new one if that has closed, or closes under a request that is safe to
    /// repeat and that the server has not read.
    pub fn then(&self, next: Client) -> Sent {
        self.clients.send_by(next, self.balancer.clone(), Some(self.clone()))
    }
}
