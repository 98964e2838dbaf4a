//! Outside production the shutdown library exits at once, to make restarts quick. A test with that setting stops in no
//! time and loses nothing that it looks at, and it has run none of the code that it is meant to test. The fix tests
//! with the production setting.

use winddown_fakes::platform::{Platform, exit};
use winddown_fakes::{Resource, phase};
use winddown_harness::Rule;

use super::{Entry, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "graceful-path-skipped",
    bug: "A development setting exits at once, so the test never runs the graceful path and proves nothing.",
    twins: &[buggy!(Rule::VACUOUS, test(Mode::Development)), fixed!(test(Mode::Production))],
};

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Development,
    Production,
}

async fn main(mode: Mode, database: Resource) {
    sigterm().recv().await;
    if mode == Mode::Development {
        exit(0);
    }
    phase::hook("flush", database.run("flush")).await;
    phase::hook("disconnect", database.close()).await;
}

async fn test(twin: Mode) {
    phase::expect("drain", ["flush"]);
    phase::expect("close", ["disconnect"]);
    Platform::kubernetes().run(main(twin, Resource::new("database"))).await;
}
