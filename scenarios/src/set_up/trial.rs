//! Reads a queue's settings and messages, and tries each on the broker's own model.

use std::time::Duration;

use winddown_broker::NewMessage;
use winddown_broker::internal::{Broker, QueueId, Redrive, Settings};
use winddown_harness::Window;
use winddown_harness::internal::{FileError, Table, Value};

/// A queue outside any run, so that what SQS refuses is refused at its line.
pub(super) struct Trial {
    broker: Broker,
    queue: QueueId,
    settings: Settings,
}

impl Trial {
    pub(super) fn new(name: &Value) -> Result<Trial, FileError> {
        let (mut broker, settings) = (Broker::default(), Settings::for_name(name.name()?));
        let queue = broker.create_queue(Duration::ZERO, name.name()?, settings.clone());
        Ok(Trial { queue: queue.map_err(|error| name.error(error.message()))?, broker, settings })
    }

    fn configure(&mut self, place: &Value, settings: Settings) -> Result<(), FileError> {
        self.broker.configure(Duration::ZERO, self.queue, settings).map_err(|error| place.error(error.message()))
    }

    pub(super) fn visibility_timeout(&mut self, value: &Value) -> Result<Duration, FileError> {
        let visibility_timeout = value.duration()?;
        self.configure(value, Settings { visibility_timeout, ..self.settings.clone() }).map(|()| visibility_timeout)
    }

    pub(super) fn receive_wait(&mut self, value: &Value) -> Result<Duration, FileError> {
        let receive_wait = value.duration()?;
        self.configure(value, Settings { receive_wait, ..self.settings.clone() }).map(|()| receive_wait)
    }

    pub(super) fn dead_letters(&mut self, value: &Value) -> Result<(String, u32), FileError> {
        let table = value.table(&["queue", "max_receives"])?;
        let (name, max_receives) =
            (table.require("queue")?.name()?, table.require("max_receives")?.number(1..=1000)? as u32);
        let target = self.broker.create_queue(Duration::ZERO, name, Settings::for_name(name));
        let target = target.map_err(|error| value.error(error.message()))?;
        self.configure(value, Settings { redrive: Some(Redrive { target, max_receives }), ..self.settings.clone() })?;
        Ok((name.to_owned(), max_receives))
    }

    pub(super) fn message(&mut self, value: &Value, keys: &[&str]) -> Result<(NewMessage, Option<Window>), FileError> {
        let (message, window) = match value.is_table() {
            true => message(value.table(keys)?)?,
            false => (NewMessage::new(value.text()?), None),
        };
        // A `Queue` puts a FIFO message that has no group in one.
        let has_group = value.is_table() && value.table(keys)?.get("group").is_some();
        let tried = if self.settings.fifo && !has_group { message.clone().group("default") } else { message.clone() };
        self.broker.send(Duration::ZERO, self.queue, tried).map_err(|error| value.error(error.message()))?;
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
