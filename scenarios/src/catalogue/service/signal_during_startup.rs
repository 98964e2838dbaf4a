//! A rollback stops an instance that is still starting. If the handler comes after the start-up, the signal finds none.
//! If the start-up is raced against the signal instead, it is dropped half-built, with a lock taken that nothing will
//! give back. The fix listens first, finishes starting, and then finds the signal waiting in its listener.

use winddown_fakes::Resource;
use winddown_fakes::platform::Platform;
use winddown_fakes::signal::rules::UNHANDLED;
use winddown_harness::{Ledger, Rule};

use super::{Entry, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "signal-during-startup",
    bug: "The signal comes before its handler exists, or tears down a half-built program.",
    twins: &[
        buggy!(UNHANDLED, test(Listens::AfterStartup)),
        buggy!(Rule::MISMATCH, test(Listens::AgainstStartup)).named("buggy-half-built"),
        fixed!(test(Listens::First)),
    ],
};

#[derive(Clone, Copy)]
enum Listens {
    AfterStartup,
    AgainstStartup,
    First,
}

struct App {
    database: Resource,
    locks: Ledger,
}

impl App {
    async fn start(database: Resource, locks: Ledger) -> App {
        database.run("take the leader lock").await;
        locks.accept("leader");
        database.run("warm the cache").await;
        App { database, locks }
    }

    async fn stop(self) {
        self.database.run("release the leader lock").await;
        self.locks.complete("leader");
    }
}

async fn main(twin: Listens, database: Resource, locks: Ledger) {
    let start = App::start(database, locks);
    let (mut sigterm, app) = match twin {
        Listens::AfterStartup => {
            let app = start.await;
            (sigterm(), app)
        }
        Listens::AgainstStartup => {
            let mut sigterm = sigterm();
            tokio::select! {
                biased;
                _ = sigterm.recv() => return,
                app = start => (sigterm, app),
            }
        }
        Listens::First => (sigterm(), start.await),
    };
    sigterm.recv().await;
    app.stop().await;
}

async fn test(twin: Listens) {
    Platform::systemd().run(main(twin, Resource::new("database"), Ledger::new("locks"))).await;
}
