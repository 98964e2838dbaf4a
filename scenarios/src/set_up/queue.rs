//! The `[queue.NAME]` tables.

use std::time::Duration;

use winddown_broker::{Fault, Operation, Queue};
use winddown_harness::fake::World;
use winddown_harness::internal::{FileError, Value};
use winddown_harness::{Window, Work};

use super::trial::{DeadLetters, Sent, Trial};

const KEYS: [&str; 10] = [
    "send",
    "preload",
    "visibility_timeout",
    "receive_wait",
    "reply_time",
    "dead_letters",
    "faults",
    "fail_next",
    "redelivery",
    "work",
];
const SEND_KEYS: &[&str] = &["body", "delay", "group", "deduplication_id", "attributes", "within"];
/// A preloaded message has no `within`.
const PRELOAD_KEYS: &[&str] = SEND_KEYS.split_at(SEND_KEYS.len() - 1).0;
const OPERATIONS: [(&str, Operation); 5] = [
    ("receive", Operation::Receive),
    ("send", Operation::Send),
    ("delete", Operation::Delete),
    ("release", Operation::Release),
    ("change_visibility", Operation::ChangeVisibility),
];
type Redelivery = fn(&Queue);
const REDELIVERIES: [(&str, Redelivery); 2] =
    [("prompt", Queue::expect_prompt_redelivery), ("any", Queue::allow_any_redelivery)];

/// One `[queue.NAME]` table, read and checked.
#[derive(Debug)]
pub struct QueueSetUp {
    pub(super) name: String,
    pub(super) place: Value,
    pub(super) dead_letters: Option<DeadLetters>,
    /// Where the file says how the handler's work goes.
    pub(super) work_place: Option<Value>,
    sent: Vec<Sent>,
    preloaded: Vec<Sent>,
    visibility_timeout: Option<Duration>,
    receive_wait: Option<Duration>,
    reply_time: Option<Window>,
    faults: Vec<Fault>,
    fail_next: Vec<(Operation, Fault)>,
    redelivery: Option<Redelivery>,
    work_takes: Option<Window>,
    work_may_fail: bool,
}

impl QueueSetUp {
    /// Reads the `table` of the queue called `name`.
    pub fn read(name: &Value, table: &Value) -> Result<QueueSetUp, FileError> {
        let table = table.table(&KEYS)?;
        let mut trial = Trial::new(name)?;
        let messages = |key, keys| table.items(key)?.iter().map(|it| trial.message(it, keys)).collect::<Result<_, _>>();
        let (sent, preloaded) = (messages("send", SEND_KEYS)?, messages("preload", PRELOAD_KEYS)?);
        let work = table.read("work", |work| work.table(&["takes", "may_fail"]))?;
        let of_work = |key| work.and_then(|work| work.get(key));
        Ok(QueueSetUp {
            name: name.name()?.to_owned(),
            place: name.clone(),
            dead_letters: table.read("dead_letters", |value| trial.dead_letters(value))?,
            work_place: table.get("work").cloned(),
            sent,
            preloaded,
            visibility_timeout: table.read("visibility_timeout", |value| {
                trial.duration(value, |it, timeout| it.visibility_timeout = timeout)
            })?,
            receive_wait: table
                .read("receive_wait", |value| trial.duration(value, |it, wait| it.receive_wait = wait))?,
            reply_time: table.read("reply_time", Value::window)?,
            faults: table.items("faults")?.iter().map(fault).collect::<Result<_, _>>()?,
            fail_next: table.items("fail_next")?.iter().map(planned_fault).collect::<Result<_, _>>()?,
            redelivery: table.read("redelivery", |value| value.one_of("kind of redelivery", &REDELIVERIES))?,
            work_takes: of_work("takes").map(Value::window).transpose()?,
            work_may_fail: of_work("may_fail").map_or(Ok(false), Value::switch)?,
        })
    }

    /// Sets the queue up in a run's `world`.
    pub fn build(&self, world: &World) {
        let queue = self.visibility_timeout.into_iter().fold(Queue::of(world, &self.name), Queue::visibility_timeout);
        let queue = self.receive_wait.iter().fold(queue, |queue, wait| queue.configure(|it| it.receive_wait = *wait));
        let queue = self.reply_time.into_iter().fold(queue, Queue::reply_time);
        let redrive =
            |queue: Queue, to: &DeadLetters| queue.dead_letters(&Queue::of(world, &to.queue), to.max_receives);
        let queue = self.dead_letters.iter().fold(queue, redrive);
        queue.allow_faults(self.faults.iter().copied());
        self.fail_next.iter().for_each(|(operation, fault)| queue.fail_next(*operation, *fault));
        self.redelivery.iter().for_each(|set| set(&queue));
        self.preloaded.iter().for_each(|sent| queue.preload(sent.message.clone()));
        for Sent { message, within } in &self.sent {
            match within {
                Some(window) => queue.send_within(*window, message.clone()),
                None => queue.send(message.clone()),
            }
        }
    }

    pub(super) fn adjust(&self, work: Work) -> Work {
        let work = self.work_takes.into_iter().fold(work, Work::takes);
        if self.work_may_fail { work.may_fail() } else { work }
    }
}

fn fault(value: &Value) -> Result<Fault, FileError> {
    value.one_of("fault", &Fault::ALL.map(|fault| (fault.name(), fault)))
}

fn planned_fault(value: &Value) -> Result<(Operation, Fault), FileError> {
    let table = value.table(&["operation", "fault"])?;
    let (operation, fault) =
        (table.require("operation")?.one_of("operation", &OPERATIONS)?, fault(table.require("fault")?)?);
    match fault.can_strike(operation) {
        true => Ok((operation, fault)),
        false => Err(value.error(format!("`{}` cannot strike that operation", fault.name()))),
    }
}
