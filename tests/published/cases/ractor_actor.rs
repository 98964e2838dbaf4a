//! ractor 0.10.3: `stop_and_wait` returns while `post_stop` is still suspended.
//! Reported as slawlor/ractor#254.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ractor::{Actor, ActorProcessingErr, ActorRef};
use winddown::Rule;

use crate::verdict::judge;

struct Journal {
    flushed: Arc<AtomicBool>,
}

#[ractor::async_trait]
impl Actor for Journal {
    type Msg = ();
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<()>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn post_stop(&self, _: ActorRef<()>, (): &mut ()) -> Result<(), ActorProcessingErr> {
        winddown::delay("flush", Duration::ZERO..=Duration::from_millis(50)).await;
        self.flushed.store(true, Ordering::SeqCst);
        Ok(())
    }
}

#[test]
fn stop_and_wait_waits_for_post_stop() {
    judge(Rule::PANIC, "stop_and_wait returned before post_stop ended", || async {
        let flushed = Arc::new(AtomicBool::new(false));
        let journal = Journal { flushed: flushed.clone() };
        // Unnamed, as ractor's name registry outlives a run.
        let (actor, _task) = Actor::spawn(None, journal, ()).await.unwrap();

        winddown::shutdown_requested().await;
        let stop = actor.stop_and_wait(None, None);
        winddown::stops_within(Duration::from_secs(30), stop).await.unwrap();
        assert!(flushed.load(Ordering::SeqCst), "stop_and_wait returned before post_stop ended");
    });
}
