//! A graceful-shutdown library listens for SIGTERM, drains HTTP and then runs the application's hooks. The framework
//! was also told to listen, and runs the hooks at once. Every listener gets its own copy of a signal, so the hooks run
//! twice, the first time before HTTP has drained. The fix leaves the signal to the library.

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown_fakes::phase;
use winddown_fakes::platform::{Ended, Platform};
use winddown_harness::{Rule, Work, expect_sequence, mark};
use winddown_http::{Client, Listener};

use super::server::Server;
use super::{Entry, SECOND, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "two-signal-owners",
    bug: "A framework and a library both take SIGTERM, so the hooks run twice, once before HTTP has drained.",
    twins: &[buggy!(Rule::OUT_OF_ORDER, test(Owners::Both)), fixed!(test(Owners::Library))],
};

#[derive(Clone, Copy, PartialEq)]
enum Owners {
    Both,
    Library,
}

const WORKERS: u64 = 56;

#[derive(Clone, Default)]
struct App {
    stop: CancellationToken,
    workers: TaskTracker,
}

impl App {
    fn start(drain: &Work) -> App {
        let app = App::default();
        for worker in 1..=WORKERS {
            let (stop, drain) = (app.stop.clone(), drain.run(worker));
            app.workers.spawn(async move {
                stop.cancelled().await;
                drain.await
            });
        }
        app
    }

    async fn run_hooks(self) {
        phase::hook("workers", async {
            self.stop.cancel();
            self.workers.close();
            self.workers.wait().await;
        })
        .await;
    }
}

async fn main(twin: Owners, listener: Listener, drain: &Work) {
    let (app, server, mut library) = (App::start(drain), Server::default(), sigterm());
    if twin == Owners::Both {
        let (app, mut framework) = (app.clone(), sigterm());
        tokio::spawn(async move {
            framework.recv().await;
            app.run_hooks().await;
        });
    }
    let unready = async {
        library.recv().await;
        server.unready.cancel();
        mark("unready");
        tokio::time::sleep(5 * SECOND).await;
    };
    phase::hook("http", server.serve(listener, unready)).await;
    app.run_hooks().await;
}

async fn test(twin: Owners) {
    let (listener, drain) = (Listener::new("api"), Work::new("drain"));
    listener.balancer().health_check("/health", SECOND, 2).send(Client::one_shot("/orders"));
    phase::expect("serve", ["http"]);
    phase::expect("hooks", ["workers"]);
    expect_sequence(["signal.SIGTERM", "unready", "api.close", "http.end", "workers.end", "program.exit"]);

    assert_eq!(Platform::ecs().run(main(twin, listener, &drain)).await, Ended::Returned(()));
    assert!((1..=WORKERS).all(|worker| drain.tally(worker).finished == 1));
}
