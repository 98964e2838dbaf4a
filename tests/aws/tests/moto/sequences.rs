//! Seeded sequences of operations. They steer round the cases in `differences.rs`, and nothing else.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::pair::Pair;

const SEQUENCES: u64 = 60;
const STEPS: usize = 60;

struct Lease {
    handle: String,
    message: String,
}

struct Sequence {
    pair: Pair,
    rng: Rng,
    fifo: bool,
    url: String,
    dead_letter_url: String,
    visibility: u64,
    max_receives: Option<u64>,
    leases: Vec<Lease>,
    /// The newest handle of each message, and when it lapses.
    current: HashMap<String, (String, Duration)>,
    /// Messages that have left the queue, or may have.
    gone: HashSet<String>,
    in_request: HashSet<String>,
    sent: u32,
    seen: BTreeMap<&'static str, usize>,
}

impl Sequence {
    fn new(seed: u64, fifo: bool) -> Self {
        let (mut pair, mut rng) = (Pair::new(), Rng::with_seed(seed));
        let mut attributes =
            if fifo { json!({ "FifoQueue": "true", "ContentBasedDeduplication": "true" }) } else { json!({}) };
        let (dead_letters, dead_letter_url) = pair.create(&format!("dead-{seed}"), attributes.clone());
        let (visibility, max_receives) = (rng.u64(1..40), rng.bool().then(|| rng.u64(1..4)));
        attributes["VisibilityTimeout"] = visibility.to_string().into();
        attributes["DelaySeconds"] = rng.choice(["0", "0", "4"]).into();
        if let Some(count) = max_receives {
            let arn = format!("arn:aws:sqs:us-east-1:123456789012:{dead_letters}");
            attributes["RedrivePolicy"] =
                json!({ "deadLetterTargetArn": arn, "maxReceiveCount": count }).to_string().into();
        }
        let (_, url) = pair.create(&format!("jobs-{seed}"), attributes);
        let (leases, current, gone, in_request, seen) = Default::default();
        Self {
            pair,
            rng,
            fifo,
            url,
            dead_letter_url,
            visibility,
            max_receives,
            leases,
            current,
            gone,
            in_request,
            sent: 0,
            seen,
        }
    }

    fn step(&mut self) {
        match self.rng.u8(..12) {
            0..=2 => self.either("SendMessage", Self::new_message),
            3..=6 => self.receive(),
            7 => self.either("DeleteMessage", Self::deletion),
            8 | 9 => self.either("ChangeMessageVisibility", Self::visibility_change),
            10 => self.pair.now += Duration::from_secs(self.rng.u64(1..30)),
            _ => self.count(),
        }
    }

    /// The operation or its batch form.
    fn either(&mut self, operation: &'static str, entry: fn(&mut Self) -> Option<Value>) {
        self.in_request.clear();
        let (name, mut request) = if self.rng.bool() {
            let Some(request) = entry(self) else { return };
            (operation.to_owned(), request)
        } else {
            let mut entries: Vec<_> = (0..self.rng.u8(1..4)).filter_map(|_| entry(self)).collect();
            if entries.is_empty() {
                return;
            }
            for (id, entry) in entries.iter_mut().enumerate() {
                entry["Id"] = id.to_string().into();
            }
            (format!("{operation}Batch"), json!({ "Entries": entries }))
        };
        request["QueueUrl"] = self.url.as_str().into();
        let reply = self.pair.agree(&name, request);
        let refused = reply.get("Error").or(reply.get("Failed")).is_some();
        *self.seen.entry(if refused { "refusal" } else { operation }).or_default() += 1;
    }

    fn new_message(&mut self) -> Option<Value> {
        self.sent += 1;
        let mut message = json!({ "MessageBody": format!("job {} \"é\" <&>", self.sent) });
        if self.fifo {
            message["MessageGroupId"] = self.rng.choice(["a", "b", "c"]).into();
        } else if self.rng.u8(..4) == 0 {
            message["DelaySeconds"] = self.rng.u8(1..20).into();
        }
        if self.rng.bool() {
            message["MessageAttributes"] = json!({
                "kind": { "DataType": "String", "StringValue": "résumé" },
                "size": { "DataType": "Number.int", "StringValue": self.sent.to_string() },
                "blob": { "DataType": "Binary", "BinaryValue": "AAEC" },
            });
        }
        Some(message)
    }

    fn receive(&mut self) {
        let most = if self.fifo { 1 } else { self.rng.u8(1..4) };
        let mut request =
            json!({ "QueueUrl": self.url, "MaxNumberOfMessages": most, "MessageAttributeNames": ["All"] });
        request["MessageSystemAttributeNames"] =
            self.rng.choice([json!([]), json!(["All"]), json!(["ApproximateReceiveCount"])]).into();
        let mut timeout = self.visibility;
        if self.rng.bool() {
            timeout = self.rng.u64(1..20);
            request["VisibilityTimeout"] = timeout.into();
        }
        let reply = self.pair.agree("ReceiveMessage", request);
        for message in reply["Messages"].as_array().into_iter().flatten() {
            let [handle, message] = ["ReceiptHandle", "MessageId"].map(|key| message[key].as_str().unwrap().to_owned());
            let until = self.pair.now + Duration::from_secs(timeout);
            let again = self.current.insert(message.clone(), (handle.clone(), until)).is_some();
            *self.seen.entry(if again { "redelivery" } else { "delivery" }).or_default() += 1;
            self.leases.push(Lease { handle, message });
        }
    }

    /// A handle of any age, with its message, unless moto is known to treat it differently.
    fn handle(&mut self, may_be_gone: bool) -> Option<(String, String)> {
        if self.rng.u8(..12) == 0 && self.in_request.insert("garbage".into()) {
            return Some(("garbage".into(), String::new()));
        }
        let Lease { handle, message } = self.rng.choice(self.leases.iter().rev().take(6))?;
        let (newest, until) = &self.current[message];
        let held = self.pair.now < *until;
        let receives = self.leases.iter().filter(|lease| lease.message == *message).count() as u64;
        let may_be_dead_letter = !held && self.max_receives.is_some_and(|most| receives >= most);
        let differs = (self.fifo && !(held && newest == handle))
            || may_be_dead_letter
            || (self.gone.contains(message) && !may_be_gone);
        (!differs && self.in_request.insert(handle.clone())).then(|| (handle.clone(), message.clone()))
    }

    fn deletion(&mut self) -> Option<Value> {
        let (handle, message) = self.handle(true)?;
        self.gone.insert(message);
        Some(json!({ "ReceiptHandle": handle }))
    }

    fn visibility_change(&mut self) -> Option<Value> {
        let (handle, message) = self.handle(false)?;
        // One flaw at a time: which of two is reported is not defined.
        let timeout = if message.is_empty() { 5 } else { self.rng.choice([0, 0, 5, 50, 43_201])? };
        if let Some((_, until)) = self.current.get_mut(&message).filter(|_| timeout <= 43_200) {
            *until = self.pair.now + Duration::from_secs(timeout);
        }
        Some(json!({ "ReceiptHandle": handle, "VisibilityTimeout": timeout }))
    }

    fn count(&mut self) {
        let names = ["", "NotVisible", "Delayed"].map(|state| format!("ApproximateNumberOfMessages{state}"));
        self.pair.agree("GetQueueAttributes", json!({ "QueueUrl": self.url, "AttributeNames": names }));
        let dead =
            self.pair.agree("GetQueueAttributes", json!({ "QueueUrl": self.dead_letter_url, "AttributeNames": names }));
        if dead["Attributes"][&names[0]] != "0" {
            *self.seen.entry("dead letter").or_default() += 1;
        }
    }
}

fn compare(fifo: bool) {
    let (mut seen, mut calls) = (BTreeMap::<_, usize>::new(), 0);
    for seed in 0..SEQUENCES {
        let mut sequence = Sequence::new(seed, fifo);
        (0..STEPS).for_each(|_| sequence.step());
        sequence.count();
        calls += sequence.pair.history.len();
        sequence.seen.into_iter().for_each(|(what, count)| *seen.entry(what).or_default() += count);
    }
    println!("{calls} calls agreed: {seen:?}");
    for what in
        ["SendMessage", "DeleteMessage", "ChangeMessageVisibility", "delivery", "redelivery", "dead letter", "refusal"]
    {
        assert!(seen.get(what) > Some(&10), "the sequences hardly reach {what}: {seen:?}");
    }
}

#[test]
fn standard_queues_agree() {
    compare(false);
}

#[test]
fn fifo_queues_agree() {
    compare(true);
}
