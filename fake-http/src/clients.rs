//! The traffic of one listener.

use std::sync::Arc;

use tokio::sync::SetOnce;
use winddown_fakes::net::{Address, Tap};
use winddown_fakes::platform::Instance;
use winddown_harness::fake::{Actor, Shared, Stage};

use crate::executor::Spawner;

/// Sends clients to a [`Listener`](crate::Listener).
///
/// For a listener called `api`, whether its second client waits for the stop request is the choice `api.2.late`. A
/// client's coming is the step `api.arrive`, and a slow one's wait is `api.pause`. The events are `api.request`, then
/// `api.answered`, `api.rejected` (an error status), `api.refused` or `api.cut_off`. `api.served` stands for a
/// good answer, or a stream that had begun.
#[derive(Clone, Debug)]
pub struct Clients {
    pub(crate) address: Address,
    pub(crate) spawner: Spawner,
    /// The program has ended.
    pub(crate) ended: Arc<SetOnce<()>>,
    state: Shared<Traffic>,
}

#[derive(Debug, Default)]
struct Traffic {
    sent: u64,
    connections: Vec<Tracked>,
}

#[derive(Debug)]
struct Tracked {
    client: u64,
    tap: Tap,
}

impl Clients {
    pub(crate) fn new(address: Address) -> Clients {
        let world = address.actor().world().clone();
        let clients = Clients {
            address: address.unnarrated(),
            spawner: Spawner::of(&world),
            ended: Arc::default(),
            state: Shared::default(),
        };
        for stage in [Stage::Kill, Stage::Exit] {
            let clients = clients.clone();
            world.on(stage, move || clients.end());
        }
        let (ending, failed) = (clients.clone(), clients.clone());
        world.on(Stage::Failed, move || failed.note_open_connections());
        Instance::of(&world).on_end(move || ending.end());
        clients
    }

    pub(crate) fn next_number(&self) -> u64 {
        let mut state = self.state.lock();
        state.sent += 1;
        state.sent
    }

    pub(crate) fn actor(&self) -> &Actor {
        self.address.actor()
    }

    pub(crate) fn track(&self, client: u64, tap: Tap) {
        self.state.lock().connections.push(Tracked { client, tap });
    }

    /// Waits without counting as a part of the program that has seen the request.
    pub(crate) async fn stop_requested(&self) {
        let (world, requested) = (self.actor().world(), Arc::new(SetOnce::new()));
        if !world.is_stop_requested() {
            let notice = requested.clone();
            world.on(Stage::Drain, move || _ = notice.set(()));
            requested.wait().await;
        }
    }

    /// Gives `None` if the program ends first.
    pub(crate) async fn until_exit<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            _ = self.ended.wait() => None,
            output = future => Some(output),
        }
    }

    /// These are what a drain that never ends is waiting for.
    fn note_open_connections(&self) {
        let state = self.state.lock();
        let open = state.connections.iter().filter(|connection| connection.tap.is_peer_open());
        let mut open = open.map(|connection| connection.client).filter(|_| !self.address.is_listening());
        if let Some(first) = open.next() {
            let more = match open.count() {
                0 => String::new(),
                more => format!(", and {more} more"),
            };
            let actor = self.actor();
            actor.world().note(format!("{} still held the connection of client #{first}{more}", actor.name()));
        }
    }

    /// The system closes the program's sockets, and delivers what it had written. That settles every request.
    fn end(&self) {
        if self.ended.set(()).is_ok() {
            let connections = std::mem::take(&mut self.state.lock().connections);
            connections.iter().for_each(|connection| connection.tap.hang_up_peer());
        }
    }
}
