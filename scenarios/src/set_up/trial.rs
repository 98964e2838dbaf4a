//! Reads a queue's settings and messages, and tries each on the broker's own model.

use std::time::Duration;

use winddown_broker::NewMessage;
use winddown_broker::internal::{Broker, QueueId, Redrive, Settings};
use winddown_harness::Window;
use winddown_harness::internal::{FileError, Table, Value};

/// A message of the file, and when it may arrive.
#[derive(Debug)]
pub(super) struct Sent {
    pub message: NewMessage,
    pub within: Option<Window>,
}

#[derive(Debug)]
pub(super) struct DeadLetters {
    pub queue: String,
    pub max_receives: u32,
}

/// A queue outside any run, so that what SQS refuses is refused at its line.
pub(super) struct Trial {
    broker: Broker,
    queue: QueueId,
}

impl Trial {
    pub(super) fn new(name: &Value) -> Result<Trial, FileError> {
        let mut broker = Broker::default();
        let queue = broker.create_queue(Duration::ZERO, name.name()?, Settings::for_name(name.name()?));
        Ok(Trial { queue: queue.map_err(|error| name.error(error.message()))?, broker })
    }

    fn configure(&mut self, place: &Value, change: impl FnOnce(&mut Settings)) -> Result<(), FileError> {
        let mut settings = self.broker.settings(self.queue).clone();
        change(&mut settings);
        self.broker.configure(Duration::ZERO, self.queue, settings).map_err(|error| place.error(error.message()))
    }

    pub(super) fn duration(&mut self, value: &Value, set: fn(&mut Settings, Duration)) -> Result<Duration, FileError> {
        let duration = value.duration()?;
        self.configure(value, |settings| set(settings, duration)).map(|()| duration)
    }

    pub(super) fn dead_letters(&mut self, value: &Value) -> Result<DeadLetters, FileError> {
        let table = value.table(&["queue", "max_receives"])?;
        let name = table.require("queue")?.name()?;
        let max_receives = table.require("max_receives")?.number(1..=1000)? as u32;
        let target = self.broker.create_queue(Duration::ZERO, name, Settings::for_name(name));
        let target = target.map_err(|error| value.error(error.message()))?;
        self.configure(value, |settings| settings.redrive = Some(Redrive { target, max_receives }))?;
        Ok(DeadLetters { queue: name.to_owned(), max_receives })
    }

    pub(super) fn message(&self, value: &Value, keys: &[&str]) -> Result<Sent, FileError> {
        let sent = match value.is_table() {
            true => message(value.table(keys)?)?,
            false => Sent { message: value.text()?.into(), within: None },
        };
        let message = self.broker.complete(self.queue, sent.message).map_err(|error| value.error(error.message()))?;
        Ok(Sent { message, ..sent })
    }
}

fn message(table: Table<'_>) -> Result<Sent, FileError> {
    let message = NewMessage::new(table.require("body")?.text()?);
    let message = table.read("delay", Value::duration)?.into_iter().fold(message, NewMessage::delay);
    let message = table.read("group", Value::name)?.into_iter().fold(message, NewMessage::group);
    let mut message =
        table.read("deduplication_id", Value::name)?.into_iter().fold(message, NewMessage::deduplication_id);
    for (name, value) in table.read("attributes", Value::entries)?.unwrap_or_default() {
        message = message.attribute(name.name()?, value.text()?);
    }
    Ok(Sent { message, within: table.read("within", Value::window)? })
}
