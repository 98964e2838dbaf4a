//! The server stops accepting and waits for its connections, but a keep-alive client never closes its own. Closing the
//! connections that are idle at that moment is not enough: one that is busy turns idle a little later, and stays. The
//! fix tells every connection to close once it is idle.

use winddown_fakes::platform::Platform;
use winddown_fakes::platform::rules::SIGKILL;
use winddown_http::{Client, Listener};

use super::server::{Closes, Server};
use super::{Entry, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "keep-alive-blocks-close",
    bug: "An idle connection, or one that turns idle during the drain, holds the server open until SIGKILL.",
    twins: &[
        buggy!(SIGKILL, test(Closes::None)),
        buggy!(SIGKILL, test(Closes::ThoseIdleNow)).named("buggy-idle-later"),
        fixed!(test(Closes::EachAsItTurnsIdle)),
    ],
};

async fn main(closes: Closes, listener: Listener) {
    Server { closes, ..Server::default() }.serve(listener, sigterm().recv()).await;
}

async fn test(twin: Closes) {
    let listener = Listener::new("api");
    listener.clients().send(Client::keep_alive("/orders"));
    Platform::docker().run(main(twin, listener)).await;
}
