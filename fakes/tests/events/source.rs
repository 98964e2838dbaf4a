use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use futures_core::Stream;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep};
use winddown_fakes::{ListenerHandle, Resource, Source};
use winddown_harness::fake::Shared;
use winddown_harness::{Ledger, Rule, kill, shutdown_requested, stops_within};

use crate::{GRACE, breaks, passes};

fn record(source: &Source<u32>) -> (ListenerHandle, Shared<Vec<u32>>) {
    let heard = Shared::new(Vec::new());
    let log = heard.clone();
    (source.listen(move |event| log.lock().push(*event)), heard)
}

#[test]
fn a_stream_gives_the_events_in_order_and_then_ends() {
    passes(|| async {
        let source = Source::new("events");
        source.emit_all(1..=3);
        source.end();
        let (mut stream, mut seen) = (source.stream(), Vec::new());
        while let Some(event) = poll_fn(|cx| Pin::new(&mut stream).poll_next(cx)).await {
            seen.push(event);
        }
        assert_eq!((seen, source.delivered()), (vec![1, 2, 3], 3));
        shutdown_requested().await;
    });
}

#[test]
fn a_full_channel_holds_events_back_and_loses_none() {
    passes(|| async {
        let source = Source::new("events");
        source.emit_all(1..=4);
        source.end();
        let mut channel = source.channel(1);
        sleep(GRACE).await;
        assert_eq!(source.delivered(), 1);
        for expected in [Some(1), Some(2), Some(3), Some(4), None] {
            assert_eq!(channel.recv().await, expected);
        }
        shutdown_requested().await;
    });
}

async fn consume_channel(drains: bool) {
    let (source, ledger) = (Source::new("events"), Ledger::new("ledger"));
    source.emit_all(1..=4);
    let accepted = ledger.clone();
    source.on_delivery(move |event| accepted.accept(*event));
    let mut channel = source.channel(2);
    loop {
        tokio::select! {
            biased;
            () = shutdown_requested() => break,
            Some(event) = channel.recv() => ledger.complete(event),
        }
        sleep(Duration::from_millis(5)).await;
    }
    channel.close();
    while drains && let Some(event) = stops_within(GRACE, channel.recv()).await {
        ledger.complete(event);
    }
    sleep(GRACE).await;
}

#[test]
fn what_a_channel_has_taken_counts_as_delivered() {
    breaks(Rule::MISMATCH, || consume_channel(false));
    assert!(passes(|| consume_channel(true)).times_decided("events.missed") > 0);
}

#[test]
fn an_event_need_not_be_cloneable() {
    passes(|| async {
        let (source, (reply, replied)) = (Source::new("commands"), oneshot::channel());
        source.emit(reply);
        source.unbounded_channel().recv().await.unwrap().send(7).unwrap();
        assert_eq!(replied.await, Ok(7));
        shutdown_requested().await;
    });
}

#[test]
fn events_fire_before_the_stop_during_the_drain_and_because_of_a_close() {
    passes(|| async {
        let (source, page) = (Source::new("events"), Resource::new("page"));
        source.emit_on_close(&page, 3);
        source.emit_after_stop(2);
        source.emit(1);
        let (_listener, heard) = record(&source);
        shutdown_requested().await;
        sleep(GRACE).await;
        heard.lock().sort();
        assert_eq!(*heard.lock(), [1, 2]);
        page.close().await;
        assert_eq!(*heard.lock(), [1, 2, 3]);
    });
}

#[test]
fn an_event_for_the_drain_does_not_stand_in_for_the_stop_request() {
    breaks(Rule::VACUOUS, || async {
        let source = Source::new("events");
        source.emit_after_stop(1);
        source.stream().recv().await;
    });
}

#[test]
fn detaching_drops_the_callback_and_what_it_owns() {
    passes(|| async {
        let (source, (sender, mut receiver)) = (Source::new("events"), mpsc::unbounded_channel());
        source.emit_all(1..=2);
        let listener = source.listen(move |event| sender.send(*event).unwrap());
        shutdown_requested().await;
        listener.detach();
        let mut heard = 0;
        while stops_within(GRACE, receiver.recv()).await.is_some() {
            heard += 1;
        }
        sleep(GRACE).await;
        assert_eq!(heard, source.delivered());
    });
}

#[test]
fn a_listener_detached_by_an_earlier_one_misses_the_same_event() {
    passes(|| async {
        let (source, second) = (Source::new("events"), Shared::new(None::<ListenerHandle>));
        source.emit(1);
        let target = second.clone();
        source.listen(move |_| target.lock().as_ref().unwrap().detach());
        let (listener, heard) = record(&source);
        *second.lock() = Some(listener);
        shutdown_requested().await;
        sleep(GRACE).await;
        assert!(heard.lock().is_empty());
    });
}

#[test]
fn a_kill_detaches_the_listeners() {
    passes(|| async {
        let source = Source::new("events");
        let (_, dead) = record(&source);
        shutdown_requested().await;
        kill().await;
        source.emit(1);
        let (_, successor) = record(&source);
        sleep(GRACE).await;
        assert_eq!((dead.lock().len(), successor.lock().len()), (0, 1));
    });
}

#[test]
fn a_listener_that_holds_its_source_is_freed_with_the_run() {
    let token = Arc::new(());
    let held = token.clone();
    passes(move || {
        let held = held.clone();
        async move {
            let source = Source::<u32>::new("events");
            let cycle = (source.clone(), held);
            source.listen(move |_| drop(cycle.clone()));
            shutdown_requested().await;
        }
    });
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn events_that_the_program_never_takes_make_the_test_vacuous() {
    let failure = breaks(Rule::VACUOUS, || async {
        let source = Source::new("events");
        source.emit(1);
        let _unread = source.stream();
        shutdown_requested().await;
    });
    assert_eq!(failure.message, "no run took an event from events");
}

#[test]
fn a_second_reader_is_refused() {
    breaks(Rule::MISUSE, || async {
        let source = Source::<u32>::new("events");
        let _readers = (source.stream(), source.channel(1));
    });
}

#[test]
fn events_come_their_gap_apart_until_the_source_is_closed() {
    passes(|| async {
        let (source, start) = (Source::new("events").gap(GRACE), Instant::now());
        source.emit_all(1..=3);
        let mut stream = source.stream();
        assert_eq!((stream.recv().await, stream.recv().await, start.elapsed()), (Some(1), Some(2), 2 * GRACE));
        source.close();
        assert_eq!(stream.recv().await, None);
        shutdown_requested().await;
    });
}

#[test]
fn a_reader_that_is_dropped_misses_events_and_makes_way_for_another() {
    let summary = passes(|| async {
        let source = Source::new("events").gap(GRACE);
        source.emit_all(1..=2);
        drop(source.channel(1));
        drop(source.stream());
        sleep(GRACE + GRACE / 2).await;
        assert_eq!(source.stream().recv().await, Some(2));
        shutdown_requested().await;
    });
    assert_eq!(summary.times_decided("events.missed"), summary.runs);
}

#[test]
fn events_that_wait_for_room_are_missed_when_the_channel_is_dropped() {
    let summary = passes(|| async {
        let source = Source::new("events");
        source.emit_all(1..=3);
        let channel = source.channel(1);
        sleep(GRACE).await;
        drop(channel);
        sleep(GRACE).await;
        shutdown_requested().await;
    });
    assert_eq!(summary.times_decided("events.missed"), 2 * summary.runs);
}
