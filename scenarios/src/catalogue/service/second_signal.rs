//! "Press Ctrl-C again to force" is kind to a person, but Heroku may send SIGTERM more than once by itself. A repeat
//! then aborts the cleanup, or, in a handler that loops, starts it again. The fix cleans up once, and leaves later
//! signals unread.

use winddown_fakes::platform::{Platform, exit};
use winddown_fakes::{Resource, phase};
use winddown_harness::Rule;

use super::{Entry, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "second-signal",
    bug: "A repeated SIGTERM aborts the cleanup, or starts it again.",
    twins: &[
        buggy!(Rule::WORK_CUT_OFF, test(Repeat::Aborts)),
        buggy!(Rule::NOT_ONCE, test(Repeat::Restarts)).named("buggy-restarts"),
        fixed!(test(Repeat::IsIgnored)),
    ],
};

#[derive(Clone, Copy, PartialEq)]
enum Repeat {
    Aborts,
    Restarts,
    IsIgnored,
}

async fn main(twin: Repeat, billing: Resource) {
    let mut sigterm = sigterm();
    sigterm.recv().await;
    loop {
        tokio::select! {
            biased;
            () = phase::hook("cleanup", billing.run("report usage")) => return,
            _ = async {
                sigterm.recv().await;
                if twin == Repeat::Aborts {
                    exit(1);
                }
            }, if twin != Repeat::IsIgnored => {}
        }
    }
}

async fn test(twin: Repeat) {
    phase::expect("stop", ["cleanup"]);
    Platform::heroku().run(main(twin, Resource::new("billing"))).await;
}
