//! To answer sooner, a Lambda handler leaves its audit record to a background task. The environment is frozen as the
//! handler returns. If no invocation follows, the task gets only the shutdown: nothing without an extension, 500 ms
//! with an internal one, about 300 ms with external ones. The fix writes the record before returning.

use winddown_fakes::Resource;
use winddown_fakes::platform::Platform;
use winddown_harness::{Ledger, Rule, Window};

use super::{Entry, sigterm};

const BARE: Platform = Platform::lambda();
const INTERNAL: Platform = Platform::lambda_internal_extension();
const EXTERNAL: Platform = Platform::lambda_external_extension();

pub(super) const ENTRY: Entry = Entry {
    name: "cleanup-after-freeze",
    bug: "Work left for after a Lambda handler gets 0 ms, 500 ms or a share of 2 s, and is lost.",
    twins: &[
        buggy!(Rule::MISMATCH, test(Writes::Later, BARE)),
        buggy!(Rule::MISMATCH, test(Writes::Later, INTERNAL)).named("buggy-internal-extension"),
        buggy!(Rule::MISMATCH, test(Writes::Later, EXTERNAL)).named("buggy-external-extension"),
        fixed!(test(Writes::InHandler, BARE)),
    ],
};

#[derive(Clone, Copy)]
enum Writes {
    Later,
    InHandler,
}

async fn handler(twin: Writes, order: u64, audit: Resource, records: Ledger) {
    records.accept(order);
    let write = async move {
        audit.run("write").await;
        records.complete(order);
    };
    match twin {
        Writes::Later => drop(tokio::spawn(write)),
        Writes::InHandler => write.await,
    }
}

async fn test(twin: Writes, platform: Platform) {
    let (audit, records) = (Resource::new("audit").takes(Window::millis(1, 1000)), Ledger::new("records"));
    let invocations = async {
        let _survives_sigterm = sigterm();
        for order in 1..=2 {
            handler(twin, order, audit.clone(), records.clone()).await;
        }
    };
    platform.run(invocations).await;
}
