//! Sending a client, and the test's handle on it.

use std::sync::Arc;

use tokio::sync::SetOnce;
use winddown_harness::fake::Shared;

use super::Attempt;
use crate::connection::Connection;
use crate::{Balancer, Client, Clients, Fate};

/// A client that has been sent.
#[derive(Clone, Debug)]
pub struct Sent {
    pub(super) fate: Arc<SetOnce<Fate>>,
    /// Its connection, while that is idle.
    pub(super) kept: Shared<Option<Connection>>,
    pub(super) clients: Clients,
    pub(super) balancer: Option<Balancer>,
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

impl Balancer {
    /// Sends `client` through the balancer. One that comes after the routing has ended goes to another instance.
    pub fn send(&self, client: Client) -> Sent {
        self.clients.send_by(client, Some(self.clone()), None)
    }
}

impl Clients {
    /// Sends `client` straight to the listener.
    pub fn send(&self, client: Client) -> Sent {
        self.send_by(client, None, None)
    }

    fn send_by(&self, client: Client, balancer: Option<Balancer>, follows: Option<Sent>) -> Sent {
        let sent = Sent { fate: Arc::default(), kept: Shared::default(), clients: self.clone(), balancer };
        self.spawner.spawn(Attempt { client, number: self.next_number(), follows, sent: sent.clone() }.run());
        sent
    }
}
