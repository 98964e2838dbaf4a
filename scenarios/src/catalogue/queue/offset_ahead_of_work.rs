//! By default a Kafka client stores a record's offset when it hands the record over, and commits what is stored every
//! few seconds and on close. So a stop that cancels the work commits it too, and the next consumer starts after it.

use tokio_util::sync::CancellationToken;

use super::log::{Log, SKIPPED, Store};
use super::{Entry, GRACE, run_worker};

pub(super) const ENTRY: Entry = Entry {
    name: "offset-ahead-of-work",
    bug: "An offset is committed on hand-over, so a stop loses the unfinished record.",
    twins: &[buggy!(SKIPPED, test(Store::OnHandOver)), fixed!(test(Store::ByHand))],
};

async fn consumer(twin: Store, log: Log, stop: CancellationToken) {
    while let Some(offset) = stop.run_until_cancelled(log.recv()).await {
        let Some(Ok(())) = stop.run_until_cancelled(log.work().run(offset)).await else { break };
        if twin == Store::ByHand {
            log.store(offset);
        }
    }
    log.close().await;
}

async fn test(twin: Store) {
    let orders = Log::new("orders", twin);
    orders.append();
    orders.append();
    run_worker(GRACE, |stop| consumer(twin, orders, stop)).await;
}
