//! The values of a file. Each way to read one gives an error that names its line.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::duration;
use super::error::{FileError, Source};
use crate::model::{Window, listed};

const MOST_ITEMS: usize = 10_000;
const LONGEST_NAME: usize = 1000;

/// A value in a scenario file.
#[derive(Clone, Debug)]
pub struct Value {
    pub(super) data: Data,
    pub(super) place: Option<(Arc<Source>, usize)>,
}

#[derive(Clone, Debug)]
pub(super) enum Data {
    Text(String),
    Number(i128),
    Switch(bool),
    List(Vec<Value>),
    /// In the order of the file.
    Table(Vec<(Value, Value)>),
    /// What TOML has and the format does not use.
    Other(&'static str),
}

impl Value {
    /// An error at this value's line.
    pub fn error(&self, message: impl Display) -> FileError {
        match &self.place {
            Some((source, offset)) => source.error(*offset, message),
            None => FileError::new(Path::new(""), message),
        }
    }

    /// The error that this text is no known `what`, with the nearest of the `known` names.
    pub fn unknown<'a>(&self, what: &str, known: impl IntoIterator<Item = &'a str>) -> FileError {
        let typed = match self.name() {
            Ok(typed) => typed,
            Err(error) => return error,
        };
        let known: Vec<&str> = known.into_iter().collect();
        let advice = match crate::model::nearest(&typed.to_lowercase(), known.iter().copied()) {
            Some(nearest) => format!("Did you mean `{nearest}`?"),
            None if known.is_empty() => "There are none".into(),
            None => format!("There are: {}", listed(known.into_iter(), 40)),
        };
        // An invisible character would make it look like the valid name.
        self.error(format!("unknown {what} `{}`. {advice}", typed.escape_debug()))
    }

    pub(super) fn expected(&self, what: &str) -> FileError {
        let found = match &self.data {
            Data::Text(_) => "text",
            Data::Number(_) => "a number",
            Data::Switch(_) => "true or false",
            Data::List(_) => "a list",
            Data::Table(_) => "a table",
            Data::Other(other) => other,
        };
        self.error(format!("expected {what}, and found {found}"))
    }

    /// Any text.
    pub fn text(&self) -> Result<&str, FileError> {
        match &self.data {
            Data::Text(text) => Ok(text),
            _ => Err(self.expected("text in quotes")),
        }
    }

    /// Text that names something.
    pub fn name(&self) -> Result<&str, FileError> {
        match self.text()? {
            name if (1..=LONGEST_NAME).contains(&name.len()) => Ok(name),
            _ => Err(self.error(format!("a name has 1 to {LONGEST_NAME} bytes"))),
        }
    }

    /// The option that this text names. `what` says what the options are, as in `fault`.
    pub fn one_of<T: Clone>(&self, what: &str, options: &[(&str, T)]) -> Result<T, FileError> {
        let typed = self.name()?;
        let found = options.iter().find(|(name, _)| *name == typed);
        found.map(|(_, option)| option.clone()).ok_or_else(|| self.unknown(what, options.iter().map(|(name, _)| *name)))
    }

    /// A whole number within `range`.
    pub fn number(&self, range: RangeInclusive<u64>) -> Result<u64, FileError> {
        let wanted = || format!("a whole number from {} to {}", range.start(), range.end());
        let Data::Number(number) = self.data else { return Err(self.expected(&wanted())) };
        let valid = u64::try_from(number).ok().filter(|number| range.contains(number));
        valid.ok_or_else(|| self.error(format!("expected {}, and found {number}", wanted())))
    }

    /// `true` or `false`.
    pub fn switch(&self) -> Result<bool, FileError> {
        match self.data {
            Data::Switch(on) => Ok(on),
            _ => Err(self.expected("true or false")),
        }
    }

    /// A duration such as `"250ms"` or `"1m 30s"`, of at most 30 days.
    pub fn duration(&self) -> Result<Duration, FileError> {
        let Data::Text(_) = self.data else { return Err(self.expected(duration::FORM)) };
        duration::parse(self.name()?).map_err(|cause| self.error(cause))
    }

    /// One duration, or the earliest and the latest as a list of two.
    pub fn window(&self) -> Result<Window, FileError> {
        match self.items()? {
            [exactly] => Ok(exactly.duration()?.into()),
            [earliest, latest] => match (earliest.duration()?, latest.duration()?) {
                (earliest, latest) if earliest <= latest => Ok((earliest..=latest).into()),
                _ => Err(self.error("this range of times ends before it starts")),
            },
            _ => Err(self.error("expected a duration, or a range such as [\"1ms\", \"20ms\"]")),
        }
    }

    /// The items of a list. Any other value stands for a list of just itself.
    pub fn items(&self) -> Result<&[Value], FileError> {
        match &self.data {
            Data::List(items) => self.bounded(items),
            _ => Ok(std::slice::from_ref(self)),
        }
    }

    /// Whether this is a table.
    pub fn is_table(&self) -> bool {
        matches!(self.data, Data::Table(_))
    }

    /// The keys and values of a table whose keys the user names.
    pub fn entries(&self) -> Result<&[(Value, Value)], FileError> {
        match &self.data {
            Data::Table(entries) => self.bounded(entries),
            _ => Err(self.expected("a table")),
        }
    }

    /// A table that has none but these keys.
    pub fn table(&self, keys: &[&str]) -> Result<Table<'_>, FileError> {
        let entries = self.entries()?;
        let Some((key, _)) = entries.iter().find(|(key, _)| !key.text().is_ok_and(|key| keys.contains(&key))) else {
            return Ok(Table { whole: self, entries });
        };
        Err(match key.text()? {
            name if super::scenario::OPENING_KEYS.contains(&name) => {
                key.error(format!("`{name}` belongs at the top of the file, above the first [table]"))
            }
            _ => key.unknown("key", keys.iter().copied()),
        })
    }

    fn bounded<'a, T>(&self, items: &'a [T]) -> Result<&'a [T], FileError> {
        match items.len() {
            0..=MOST_ITEMS => Ok(items),
            count => Err(self.error(format!("this has {count} entries, over the limit of {MOST_ITEMS}"))),
        }
    }

    pub(super) fn of_entries<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
        Data::Table(entries.into_iter().map(|(key, value)| (Value::of_text(key), value)).collect()).into()
    }

    pub(super) fn of_text(text: &str) -> Value {
        Data::Text(text.to_owned()).into()
    }
}

impl From<Data> for Value {
    fn from(data: Data) -> Value {
        Value { data, place: None }
    }
}

/// A table whose keys have been checked.
#[derive(Clone, Copy, Debug)]
pub struct Table<'a> {
    pub(super) whole: &'a Value,
    pub(super) entries: &'a [(Value, Value)],
}

impl<'a> Table<'a> {
    /// The value of `key`, if the file gives one.
    pub fn get(self, key: &str) -> Option<&'a Value> {
        self.entries.iter().find(|(name, _)| name.text() == Ok(key)).map(|(_, value)| value)
    }

    /// The value of `key`, which the file must give.
    pub fn require(self, key: &str) -> Result<&'a Value, FileError> {
        self.get(key).ok_or_else(|| self.whole.error(format!("the key `{key}` is missing")))
    }

    /// The value of `key` as `read` takes it, if the file gives one: `table.read("grace", Value::duration)`.
    pub fn read<T>(
        self,
        key: &str,
        read: impl FnOnce(&'a Value) -> Result<T, FileError>,
    ) -> Result<Option<T>, FileError> {
        self.get(key).map(read).transpose()
    }

    /// The [items](Value::items) of `key`, or none.
    pub fn items(self, key: &str) -> Result<&'a [Value], FileError> {
        self.get(key).map_or(Ok(&[]), Value::items)
    }
}
