//! Through serde a [`Script`] is its `steps`, read and written by the same code as in a file.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use super::steps;
use super::value::{Data, Value};
use crate::model::Script;

impl Serialize for Script {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        steps::write(self).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Script {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Script, D::Error> {
        let steps: Vec<Value> = Vec::<Raw>::deserialize(deserializer)?.into_iter().map(Value::from).collect();
        steps::read(&steps).map_err(|error| de::Error::custom(error.message))
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.data {
            Data::Text(text) => text.serialize(serializer),
            Data::Number(number) => match u64::try_from(*number) {
                Ok(number) => number.serialize(serializer),
                Err(_) => number.serialize(serializer),
            },
            Data::Switch(on) => on.serialize(serializer),
            Data::List(items) => items.serialize(serializer),
            Data::Table(entries) => serializer.collect_map(entries.iter().map(|(key, value)| (key, value))),
            Data::Other(what) => Err(ser::Error::custom(format!("a scenario file has no use for {what}"))),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a step")]
enum Raw {
    Text(String),
    Number(u64),
    Switch(bool),
    Table(std::collections::BTreeMap<String, Raw>),
}

impl From<Raw> for Value {
    fn from(raw: Raw) -> Value {
        Value::from(match raw {
            Raw::Text(text) => Data::Text(text),
            Raw::Number(number) => Data::Number(number.into()),
            Raw::Switch(on) => Data::Switch(on),
            Raw::Table(table) => {
                Data::Table(table.into_iter().map(|(key, value)| (Value::of_text(&key), value.into())).collect())
            }
        })
    }
}
