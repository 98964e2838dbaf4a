//! Several periodic timers at once.

use tokio::time::sleep;
use winddown_harness::*;

use super::*;

/// Beside two tickers, a stop does harm for a millisecond after each of these waits.
async fn exposed_after(waits: Vec<Duration>) {
    spawn_ticker(ms(1_000));
    spawn_ticker(ms(1_701));
    let exposed = Counter::default();
    let flag = exposed.clone();
    tokio::spawn(async move {
        for wait in waits {
            sleep(wait).await;
            flag.set(1);
            sleep(ms(1)).await;
            flag.set(0);
        }
    });
    shutdown_requested().await;
    assert_eq!(exposed.get(), 0);
}

#[test]
fn two_tickers_do_not_use_up_the_budget() {
    let summary = passes(|| exposed_after(Vec::new()));
    assert!(summary.moments < 100 && summary.moments_swept == summary.moments, "{summary}");
}

#[test]
fn two_tickers_do_not_hide_a_late_window() {
    // Between ticks, on a tick of either, and ending on one.
    for opens in [600_123, 601_000, 602_154, 600_999] {
        breaks(Rule::PANIC, move || exposed_after(vec![ms(opens)]));
    }
}

#[test]
fn two_tickers_do_not_hide_a_window_that_is_periodic_itself() {
    let waits = || [secs(300)].into_iter().chain([ms(19_999); 40]).collect();
    breaks(Rule::PANIC, move || exposed_after(waits()));
}

#[test]
fn a_timer_with_no_rhythm_leaves_room_for_random_orders() {
    breaks(Rule::PANIC, || async {
        tokio::spawn(async {
            for tick in 0_u64.. {
                sleep(ms(50 + tick * tick * 7_919 % 100_003 % 200)).await;
            }
        });
        shutdown_requested().await;
        let began = tokio::time::Instant::now();
        delay("flush", ms(0)..=ms(100)).await;
        assert!(!(ms(20)..ms(80)).contains(&began.elapsed()));
    });
}
