//! The service gives its cleanup 30 s, to match the pod's grace period, and then exits with a log line. But the grace
//! period began before the 5 s preStop wait, so SIGKILL comes 25 s after the signal and the timer never fires. The fix
//! sets the timer inside what is left.

use std::time::Duration;

use winddown_fakes::Resource;
use winddown_fakes::platform::rules::SIGKILL;
use winddown_fakes::platform::{Platform, exit};

use super::{Entry, SECOND, sigterm};

pub(super) const ENTRY: Entry = Entry {
    name: "timer-outlasts-grace",
    bug: "A 30 s exit timer never fires, because a 5 s preStop wait has left 25 s of the 30 s grace.",
    twins: &[buggy!(SIGKILL, test(30 * SECOND)), fixed!(test(20 * SECOND))],
};

async fn main(timer: Duration, telemetry: Resource) {
    sigterm().recv().await;
    tokio::spawn(async move {
        tokio::time::sleep(timer).await;
        exit(1)
    });
    telemetry.run("flush").await;
}

async fn test(timer: Duration) {
    let telemetry = Resource::new("telemetry").may_be_cut_off().takes(SECOND..=60 * SECOND);
    Platform::kubernetes().pre_stop(5 * SECOND).run(main(timer, telemetry)).await;
}
