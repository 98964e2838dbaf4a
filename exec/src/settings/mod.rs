//! What the user says about a command, in flags or in a file.

mod behaviour;
mod queues;
mod subject;
mod table;

pub use behaviour::Behaviour;
pub use queues::{QueueSetting, Queues};
pub use subject::{Request, Subject, Upstream};
pub use table::table_text;

/// A JSON string is a TOML string too, once DEL is escaped.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}
