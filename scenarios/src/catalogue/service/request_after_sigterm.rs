//! The server drains perfectly, and starts to do so on SIGTERM. But Kubernetes sends the signal while it is still
//! telling the proxies, so for a moment they route new requests to a closed port. Either fix keeps the listener open
//! for longer than that lag: a preStop wait, or serving on while unready.

use std::time::Duration;

use winddown_fakes::platform::Platform;
use winddown_http::{Client, Listener, rules};

use super::server::Server;
use super::{Entry, SECOND, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "request-after-sigterm",
    bug: "The listener closes on SIGTERM, while the load balancer still routes requests to it.",
    twins: &[
        buggy!(rules::REFUSED_TOO_SOON, test(Duration::ZERO, Duration::ZERO)),
        fixed!(test(5 * SECOND, Duration::ZERO)),
        fixed!(test(Duration::ZERO, 5 * SECOND)).named("fixed-by-serving-on"),
    ],
};

async fn main(serves_on: Duration, listener: Listener) {
    let (server, mut sigterm) = (Server::default(), sigterm());
    let stop = async {
        sigterm.recv().await;
        server.unready.cancel();
        tokio::time::sleep(serves_on).await;
    };
    server.serve(listener, stop).await;
}

async fn test(pre_stop: Duration, serves_on: Duration) {
    let listener = Listener::new("api");
    listener.balancer().health_check("/health", 10 * SECOND, 3).send(Client::one_shot("/orders"));
    Platform::kubernetes().pre_stop(pre_stop).run(main(serves_on, listener)).await;
}
