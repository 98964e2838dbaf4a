//! The model's behaviours that rest on AWS's documentation. `tests/aws` compares the rest with a server.

use std::time::Duration;

use winddown_broker::internal::{Broker, Change, Choices, Predictable, QueueId, Redrive};
use winddown_broker::{Error, ErrorKind, Message, MessageId, NewMessage, Receipt, Receive, Settings};

fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

struct Bench {
    broker: Broker,
    queue: QueueId,
    now: Duration,
}

impl Bench {
    fn new(settings: Settings) -> Self {
        let mut broker = Broker::default();
        let name = if settings.fifo { "jobs.fifo" } else { "jobs" };
        let queue = broker.create_queue(secs(0), name, settings).unwrap();
        Self { broker, queue, now: secs(0) }
    }

    fn standard() -> Self {
        Self::new(Settings::default())
    }

    fn fifo() -> Self {
        Self::new(Settings { fifo: true, content_based_deduplication: true, ..Settings::default() })
    }

    fn send(&mut self, group: &str, body: &str) -> MessageId {
        self.broker.send(self.now, self.queue, NewMessage::new(body).group(group)).unwrap()
    }

    fn claim(&mut self, receive: Receive) -> Vec<Message> {
        self.broker.claim(self.now, self.queue, &receive).unwrap()
    }

    fn bodies(&mut self, most: usize) -> Vec<String> {
        self.claim(Receive::up_to(most)).iter().map(|message| message.body().to_owned()).collect()
    }

    fn receipt(&mut self) -> Receipt {
        self.claim(Receive::up_to(1))[0].receipt()
    }

    fn delete(&mut self, receipt: Receipt, choices: &mut dyn Choices) -> Result<(), Error> {
        self.broker.delete(self.now, self.queue, receipt, choices)
    }

    fn hide(&mut self, receipt: Receipt, seconds: u64, choices: &mut dyn Choices) -> Result<(), Error> {
        self.broker.change_visibility(self.now, self.queue, receipt, secs(seconds), choices)
    }
}

struct Unlucky;

impl Choices for Unlucky {
    fn honours_replaced_receipt(&mut self) -> bool {
        false
    }

    fn survives_delete(&mut self, _: MessageId) -> bool {
        true
    }
}

#[test]
fn a_visibility_change_counts_from_the_call_and_covers_one_receive() {
    let mut bench = Bench::standard();
    bench.send("g", "a");
    let receipt = bench.receipt();
    bench.now = secs(20);
    bench.hide(receipt, 100, &mut Predictable).unwrap();
    assert_eq!(bench.broker.next_timer(bench.queue), Some(secs(120)));
    bench.now = secs(120);
    assert_eq!(bench.claim(Receive::up_to(1))[0].receive_count(), 2);
    assert_eq!(bench.broker.next_timer(bench.queue), Some(secs(150)));
}

#[test]
fn one_receive_cannot_hide_a_message_for_over_twelve_hours() {
    let mut bench = Bench::standard();
    bench.send("g", "a");
    let receipt = bench.receipt();
    bench.now = secs(10);
    assert_eq!(bench.hide(receipt, 43_191, &mut Predictable).unwrap_err().kind(), ErrorKind::InvalidParameterValue);
    bench.hide(receipt, 43_190, &mut Predictable).unwrap();
}

#[test]
fn a_replaced_receipt_may_or_may_not_work() {
    let mut bench = Bench::standard();
    bench.send("g", "a");
    let old = bench.receipt();
    bench.now = secs(30);
    bench.receipt();
    assert_eq!(bench.hide(old, 0, &mut Unlucky).unwrap_err().kind(), ErrorKind::InvalidParameterValue);
    bench.delete(old, &mut Unlucky).unwrap();
    assert_eq!(bench.broker.counts(bench.now, bench.queue).hidden, 1);

    bench.hide(old, 0, &mut Predictable).unwrap();
    assert_eq!(bench.broker.counts(bench.now, bench.queue).visible, 1);
    bench.delete(old, &mut Predictable).unwrap();
    assert_eq!(bench.broker.bodies(bench.queue).count(), 0);
}

#[test]
fn a_standard_message_can_outlive_one_delete_and_a_fifo_message_none() {
    for (mut bench, deletes) in [(Bench::standard(), 2), (Bench::fifo(), 1)] {
        bench.send("g", "a");
        for _ in 0..deletes {
            let receipt = bench.receipt();
            bench.delete(receipt, &mut Unlucky).unwrap();
        }
        assert_eq!(bench.broker.bodies(bench.queue).count(), 0);
    }
}

#[test]
fn a_receipt_is_invalid_in_another_queue() {
    let mut bench = Bench::standard();
    bench.send("g", "a");
    let receipt = bench.receipt();
    bench.queue = bench.broker.create_queue(secs(0), "other", Settings::default()).unwrap();
    bench.send("g", "b");
    bench.receipt();
    assert_eq!(bench.delete(receipt, &mut Predictable).unwrap_err().kind(), ErrorKind::ReceiptHandleIsInvalid);
}

#[test]
fn a_fifo_receive_fills_up_from_one_group_and_blocks_its_rest() {
    let mut bench = Bench::fifo();
    for (group, body) in [("a", "a1"), ("b", "b1"), ("a", "a2"), ("a", "a3"), ("b", "b2")] {
        bench.send(group, body);
    }
    assert_eq!(bench.bodies(2), ["a1", "a2"]);
    assert_eq!(bench.bodies(10), ["b1", "b2"]);
    assert!(!bench.broker.has_ready(bench.queue));
    bench.now = secs(30);
    assert_eq!(bench.bodies(10), ["a1", "a2", "a3", "b1", "b2"]);
}

#[test]
fn deduplication_outlives_deletion_for_five_minutes() {
    let mut bench = Bench::fifo();
    let first = bench.send("g", "a");
    let receipt = bench.receipt();
    bench.delete(receipt, &mut Predictable).unwrap();
    bench.now = secs(299);
    assert_eq!(bench.send("other", "a"), first);
    assert!(bench.bodies(1).is_empty());
    bench.now = secs(300);
    assert_ne!(bench.send("g", "a"), first);
}

#[test]
fn a_retried_attempt_gets_the_same_messages_until_one_is_touched() {
    let mut bench = Bench::fifo();
    bench.send("g", "a");
    let attempt = || Receive::up_to(1).attempt_id("first");
    let messages = bench.claim(attempt());
    bench.now = secs(20);
    assert_eq!(bench.claim(attempt()), messages);
    assert_eq!(bench.broker.next_timer(bench.queue), Some(secs(50)));
    bench.hide(messages[0].receipt(), 60, &mut Predictable).unwrap();
    assert_eq!(bench.claim(attempt()), []);
}

#[test]
fn a_dead_letter_keeps_its_id_its_count_and_its_age() {
    let mut bench = Bench::standard();
    let short = Settings { retention: secs(60), ..Settings::default() };
    let target = bench.broker.create_queue(secs(0), "dead", short).unwrap();
    let settings = Settings { redrive: Some(Redrive { target, max_receives: 1 }), ..Settings::default() };
    bench.broker.configure(secs(0), bench.queue, settings).unwrap();
    let id = bench.send("g", "a");
    bench.receipt();
    bench.now = secs(30);
    assert!(bench.bodies(1).is_empty());
    bench.queue = target;
    let letter = bench.claim(Receive::up_to(1)).remove(0);
    assert_eq!((letter.id(), letter.receive_count()), (id, 2));
    bench.broker.advance(secs(60), target);
    assert!(matches!(bench.broker.take_changes().last(), Some(Change::Discarded(_))));
}

#[test]
fn a_purge_and_a_deleted_name_cool_down_for_a_minute() {
    let Bench { mut broker, queue, .. } = Bench::standard();
    broker.purge(secs(0), queue).unwrap();
    assert_eq!(broker.purge(secs(59), queue).unwrap_err().kind(), ErrorKind::PurgeQueueInProgress);
    broker.delete_queue(secs(60), queue).unwrap();
    let mut create = |at| broker.create_queue(secs(at), "jobs", Settings::default());
    assert_eq!(create(119).unwrap_err().kind(), ErrorKind::QueueDeletedRecently);
    assert_ne!(create(120).unwrap(), queue);
}

#[test]
fn a_purge_empties_the_queue_and_may_be_repeated_after_a_minute() {
    let mut bench = Bench::standard();
    bench.broker.purge(secs(0), bench.queue).unwrap();
    bench.send("g", "hidden");
    bench.send("g", "visible");
    bench.receipt();
    bench.broker.purge(secs(60), bench.queue).unwrap();
    assert_eq!(bench.broker.bodies(bench.queue).count(), 0);
}

#[test]
fn a_message_has_its_group_and_an_id_with_the_number_that_reports_use() {
    let mut bench = Bench::standard();
    let ids = [bench.send("g", "a"), bench.send("g", "b")];
    assert_eq!(ids.map(MessageId::number), [1, 2]);
    let message = bench.claim(Receive::up_to(2)).remove(1);
    assert_eq!((message.id(), message.number(), message.group()), (ids[1], 2, Some("g")));
    assert_eq!(message.receipt().to_string().parse(), Ok(message.receipt()));
}

#[test]
fn a_receipt_that_has_timed_out_works_in_a_standard_queue_only() {
    for (mut bench, works) in [(Bench::standard(), true), (Bench::fifo(), false)] {
        bench.send("g", "a");
        let receipt = bench.receipt();
        bench.now = secs(30);
        assert_eq!(bench.delete(receipt, &mut Predictable).is_ok(), works);
    }
}

#[test]
fn an_attempt_cannot_be_retried_once_another_receive_has_its_message() {
    let mut bench = Bench::fifo();
    bench.send("g", "a");
    bench.claim(Receive::up_to(1).attempt_id("first"));
    bench.now = secs(30);
    bench.receipt();
    assert_eq!(bench.claim(Receive::up_to(1).attempt_id("first")), []);
}

#[test]
fn creating_a_queue_again_finds_it_unless_the_settings_differ() {
    let Bench { mut broker, queue, .. } = Bench::standard();
    assert_eq!(broker.create_queue(secs(0), "jobs", Settings::default()), Ok(queue));
    let other = Settings { delay: secs(1), ..Settings::default() };
    assert_eq!(broker.create_queue(secs(0), "jobs", other).unwrap_err().kind(), ErrorKind::QueueNameExists);
}

#[test]
fn a_queue_that_sqs_would_refuse_is_refused() {
    let Bench { mut broker, queue, .. } = Bench::standard();
    let (standard, fifo) = (Settings::default, || Settings { fifo: true, ..Settings::default() });
    let mut refusal =
        |name: &str, settings| broker.create_queue(secs(0), name, settings).err().map(|error| error.kind());
    assert_eq!(refusal(&format!("{}.fifo", "a".repeat(75)), fifo()), None);
    assert_eq!(refusal(&format!("{}.fifo", "a".repeat(76)), fifo()), Some(ErrorKind::InvalidParameterValue));
    let too_long = Settings { visibility_timeout: secs(43_201), ..standard() };
    assert_eq!(refusal("a", too_long), Some(ErrorKind::InvalidAttributeValue));
    let deduplicating = Settings { content_based_deduplication: true, ..standard() };
    assert_eq!(refusal("a", deduplicating), Some(ErrorKind::InvalidAttributeName));
    let into_a_standard_queue = Settings { redrive: Some(Redrive { target: queue, max_receives: 1 }), ..fifo() };
    assert_eq!(refusal("a.fifo", into_a_standard_queue), Some(ErrorKind::InvalidParameterValue));
}

#[test]
fn a_message_that_sqs_would_refuse_is_refused() {
    let standard = Settings { max_message_size: 1024, ..Settings::default() };
    let fifo = Settings { fifo: true, ..Settings::default() };
    let plain = || NewMessage::new("a");
    let send = |settings: &Settings, message: &NewMessage| {
        let Bench { mut broker, queue, now } = Bench::new(settings.clone());
        broker.send(now, queue, message.clone())
    };
    let identified = || plain().deduplication_id("id");
    // The attribute's name, type and value count too: 4, 6 and 5 bytes.
    let sized = |bytes: usize| NewMessage::new("a".repeat(bytes - 15)).attribute("kind", "photo");
    for (settings, message) in [(&standard, sized(1024)), (&fifo, identified().group("g").delay(secs(0)))] {
        send(settings, &message).unwrap();
    }
    let refused = [
        (&standard, sized(1025)),
        (&standard, identified()),
        (&standard, plain().attribute("a b", "c")),
        (&standard, plain().attribute("a..b", "c")),
        (&standard, plain().attribute("AWS.trace", "c")),
        (&standard, plain().attribute("kind", "")),
        (&fifo, identified()),
        (&fifo, identified().group("a b")),
        (&fifo, identified().group("g").delay(secs(1))),
        (&fifo, plain().group("g")),
    ];
    for (settings, message) in refused {
        assert!(send(settings, &message).is_err(), "{message:?}");
    }
}

/// An operation that scanned the queue would make this take minutes.
#[test]
fn a_short_poll_is_refused_at_the_limit_of_messages_in_flight() {
    let mut bench = Bench::standard();
    for _ in 0..12_000 {
        for _ in 0..10 {
            bench.broker.send(secs(0), bench.queue, "a".into()).unwrap();
        }
        bench.claim(Receive::up_to(10));
    }
    bench.send("g", "one more");
    let mut accept = |receive| bench.broker.accept(secs(0), bench.queue, &receive);
    assert_eq!(accept(Receive::up_to(1)).unwrap_err().kind(), ErrorKind::OverLimit);
    assert_eq!(accept(Receive::up_to(1).wait(secs(20))), Ok(secs(20)));
    assert!(bench.bodies(1).is_empty());
}
