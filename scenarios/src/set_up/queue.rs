//! The `[queue.NAME]` tables.

use std::time::Duration;

use winddown_broker::model::{Broker, Redrive, Settings};
use winddown_broker::{Fault, NewMessage, Operation, Queue};
use winddown_harness::file::{FileError, Table, Value};
use winddown_harness::{Window, Work};

const KEYS: [&str; 9] = [
    "send",
    "preload",
    "visibility_timeout",
    "reply_time",
    "dead_letters",
    "faults",
    "fail_next",
    "redelivery",
    "work",
];
const MESSAGE_KEYS: [&str; 6] = ["body", "delay", "group", "deduplication_id", "attributes", "within"];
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

#[derive(Debug)]
pub(super) struct QueueSetUp {
    pub(super) name: String,
    pub(super) place: Value,
    pub(super) dead_letters: Option<(String, u32)>,
    /// Where the file says how the handler's work goes.
    pub(super) work_place: Option<Value>,
    sent: Vec<(NewMessage, Option<Window>)>,
    preloaded: Vec<(NewMessage, Option<Window>)>,
    visibility_timeout: Option<Duration>,
    reply_time: Option<Window>,
    faults: Vec<Fault>,
    fail_next: Vec<(Operation, Fault)>,
    redelivery: Option<Redelivery>,
    work_takes: Option<Window>,
    work_may_fail: bool,
}

impl QueueSetUp {
    pub(super) fn read(name: &Value, table: &Value) -> Result<QueueSetUp, FileError> {
        let table = table.table(&KEYS)?;
        let mut trial = Trial::new(name)?;
        let messages = |key, keys| table.items(key)?.iter().map(|it| trial.message(it, keys)).collect::<Result<_, _>>();
        let (sent, preloaded) = (messages("send", &MESSAGE_KEYS[..])?, messages("preload", &MESSAGE_KEYS[..5])?);
        let work = table.read("work", |work| work.table(&["takes", "may_fail"]))?;
        let of_work = |key| work.and_then(|work| work.get(key));
        Ok(QueueSetUp {
            name: name.name()?.to_owned(),
            place: name.clone(),
            dead_letters: table.read("dead_letters", |value| trial.dead_letters(value))?,
            work_place: table.get("work").cloned(),
            sent,
            preloaded,
            visibility_timeout: table.read("visibility_timeout", |value| trial.visibility_timeout(value))?,
            reply_time: table.read("reply_time", Value::window)?,
            faults: table.items("faults")?.iter().map(fault).collect::<Result<_, _>>()?,
            fail_next: table.items("fail_next")?.iter().map(planned_fault).collect::<Result<_, _>>()?,
            redelivery: table.read("redelivery", |value| value.one_of("kind of redelivery", &REDELIVERIES))?,
            work_takes: of_work("takes").map(Value::window).transpose()?,
            work_may_fail: of_work("may_fail").map_or(Ok(false), Value::switch)?,
        })
    }

    pub(super) fn build(&self) {
        let queue = self.visibility_timeout.into_iter().fold(Queue::new(&self.name), Queue::visibility_timeout);
        let queue = self.reply_time.into_iter().fold(queue, Queue::reply_time);
        let queue =
            self.dead_letters.iter().fold(queue, |queue, (to, most)| queue.dead_letters(&Queue::new(to), *most));
        queue.allow_faults(self.faults.iter().copied());
        self.fail_next.iter().for_each(|(operation, fault)| queue.fail_next(*operation, *fault));
        self.redelivery.iter().for_each(|set| set(&queue));
        self.preloaded.iter().for_each(|(message, _)| queue.preload(message.clone()));
        for (message, window) in &self.sent {
            match window {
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

/// The broker's own model, on which each setting is tried, so that what SQS refuses is refused at its line.
struct Trial {
    broker: Broker,
    queue: winddown_broker::model::QueueId,
    settings: Settings,
}

impl Trial {
    fn new(name: &Value) -> Result<Trial, FileError> {
        let (mut broker, settings) = (Broker::default(), Trial::settings(name.name()?));
        let queue = broker.create_queue(Duration::ZERO, name.name()?, settings.clone());
        Ok(Trial { queue: queue.map_err(|error| name.error(error.message()))?, broker, settings })
    }

    fn settings(name: &str) -> Settings {
        let fifo = name.ends_with(".fifo");
        Settings { fifo, content_based_deduplication: fifo, ..Settings::default() }
    }

    fn configure(&mut self, place: &Value, settings: Settings) -> Result<(), FileError> {
        self.broker.configure(Duration::ZERO, self.queue, settings).map_err(|error| place.error(error.message()))
    }

    fn visibility_timeout(&mut self, value: &Value) -> Result<Duration, FileError> {
        let visibility_timeout = value.duration()?;
        self.configure(value, Settings { visibility_timeout, ..self.settings.clone() }).map(|()| visibility_timeout)
    }

    fn dead_letters(&mut self, value: &Value) -> Result<(String, u32), FileError> {
        let table = value.table(&["queue", "max_receives"])?;
        let (name, max_receives) =
            (table.require("queue")?.name()?, table.require("max_receives")?.number(1..=1000)? as u32);
        let target = self.broker.create_queue(Duration::ZERO, name, Trial::settings(name));
        let target = target.map_err(|error| value.error(error.message()))?;
        self.configure(value, Settings { redrive: Some(Redrive { target, max_receives }), ..self.settings.clone() })?;
        Ok((name.to_owned(), max_receives))
    }

    fn message(&self, value: &Value, keys: &[&str]) -> Result<(NewMessage, Option<Window>), FileError> {
        let (message, window) = match value.is_table() {
            true => message(value.table(keys)?)?,
            false => (NewMessage::new(value.text()?), None),
        };
        // A `Queue` puts a FIFO message that has no group in one.
        let has_group = value.is_table() && value.table(keys)?.get("group").is_some();
        let tried = if self.settings.fifo && !has_group { message.clone().group("default") } else { message.clone() };
        tried.check(&self.settings).map_err(|error| value.error(error.message()))?;
        Ok((message, window))
    }
}

fn message(table: Table<'_>) -> Result<(NewMessage, Option<Window>), FileError> {
    let message = NewMessage::new(table.require("body")?.text()?);
    let message = table.read("delay", Value::duration)?.into_iter().fold(message, NewMessage::delay);
    let message = table.read("group", Value::name)?.into_iter().fold(message, NewMessage::group);
    let mut message =
        table.read("deduplication_id", Value::name)?.into_iter().fold(message, NewMessage::deduplication_id);
    for (name, value) in table.read("attributes", Value::entries)?.unwrap_or_default() {
        message = message.attribute(name.name()?, value.text()?);
    }
    Ok((message, table.read("within", Value::window)?))
}
