//! The service stops cleanly on Ctrl-C, which is all that a developer ever sends it. A platform sends SIGTERM. With no
//! handler that kills an ordinary process at once. PID 1 of a container discards it, and runs on until SIGKILL.

use winddown_fakes::Resource;
use winddown_fakes::platform::Platform;
use winddown_fakes::platform::rules::SIGKILL;
use winddown_fakes::signal::ctrl_c;
use winddown_fakes::signal::rules::UNHANDLED;

use super::{Entry, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "no-signal-handler",
    bug: "Only Ctrl-C is handled, so SIGTERM kills at once or, as PID 1, is discarded until SIGKILL.",
    twins: &[
        buggy!(UNHANDLED, test(Handles::CtrlC, Platform::systemd())),
        buggy!(SIGKILL, test(Handles::CtrlC, Platform::docker())).named("buggy-as-pid-1"),
        fixed!(test(Handles::Both, Platform::systemd())),
        fixed!(test(Handles::Both, Platform::docker())).named("fixed-as-pid-1"),
    ],
};

#[derive(Clone, Copy, PartialEq)]
enum Handles {
    CtrlC,
    Both,
}

async fn main(twin: Handles, database: Resource) {
    tokio::select! {
        biased;
        _ = ctrl_c() => {}
        _ = async { sigterm().recv().await }, if twin == Handles::Both => {}
    }
    database.close().await;
}

async fn test(twin: Handles, platform: Platform) {
    platform.run(main(twin, Resource::new("database").must_close())).await;
}
