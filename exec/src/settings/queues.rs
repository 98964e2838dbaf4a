//! The settings of a command's queues: the `[queue.NAME]` tables of a file, which `--queue` writes too.

use std::collections::BTreeMap;
use std::sync::Arc;

use winddown_harness::fake::World;
use winddown_harness::internal::{FileError, Scenario, Value};
use winddown_scenarios::internal::QueueSetUp;

use super::quoted;

/// The other keys script messages and faults, which a command's search picks by itself.
const KEYS: [&str; 4] = ["visibility_timeout", "receive_wait", "dead_letters", "redelivery"];

#[derive(Clone, Debug, Default)]
pub struct Queues(Arc<[QueueSetUp]>);

impl Queues {
    /// `served` are the queues that the command is given.
    pub fn read(scenario: &Scenario, served: &[String]) -> Result<Queues, FileError> {
        let read = |(name, table): &(Value, Value)| {
            if !served.iter().any(|served| name.text() == Ok(served)) {
                return Err(name.unknown("`sqs` queue", served.iter().map(String::as_str)));
            }
            table.table(&KEYS).and_then(|_| QueueSetUp::read(name, table))
        };
        let tables = scenario.get("queue").map_or(Ok(&[][..]), Value::entries)?;
        tables.iter().map(read).collect::<Result<_, _>>().map(Queues)
    }

    pub fn build(&self, world: &World) {
        self.0.iter().for_each(|queue| queue.build(world));
    }
}

/// One `--queue`.
#[derive(Clone, Debug)]
pub struct QueueSetting {
    queue: Option<String>,
    line: String,
}

impl std::str::FromStr for QueueSetting {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<QueueSetting, Self::Err> {
        let parts = text.split_once('=').filter(|_| !text.contains(char::is_control));
        let (left, value) = parts.ok_or("expected a key and a value, such as receive_wait=20s")?;
        let (queue, key) = left.rsplit_once('.').map_or((None, left), |(queue, key)| (Some(queue.to_owned()), key));
        let value = value.trim();
        let value = if value.starts_with(['{', '"']) { value.to_owned() } else { quoted(value) };
        Ok(QueueSetting { queue, line: format!("{} = {value}\n", quoted(key.trim())) })
    }
}

impl QueueSetting {
    /// The text of the tables that hold these settings. One that names no queue is for the first of those `served`.
    pub(crate) fn tables(settings: &[QueueSetting], served: &[String]) -> String {
        let mut tables = BTreeMap::<_, String>::new();
        for setting in settings {
            tables.entry(setting.queue.as_ref().or(served.first())).or_default().push_str(&setting.line);
        }
        tables.into_iter().filter_map(|(queue, lines)| Some(format!("[queue.{}]\n{lines}", quoted(queue?)))).collect()
    }
}
