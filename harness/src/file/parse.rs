//! From a file to a tree of values that know their place.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use toml::Spanned;
use toml::de::DeValue;

use super::depth::{DEEPEST, too_deep_at};
use super::error::{FileError, Source};
use super::value::{Data, Value};

const MOST_BYTES: usize = 2 << 20;

pub(super) fn read(path: &Path) -> Result<Value, FileError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| FileError::new(path, error))?;
    parse(path, &bytes)
}

pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<Value, FileError> {
    if bytes.len() > MOST_BYTES {
        return Err(FileError::new(path, format!("a scenario file holds at most {} MiB", MOST_BYTES >> 20)));
    }
    let source = Arc::new(Source { path: path.to_owned(), text: String::from_utf8_lossy(bytes).into_owned() });
    if let Err(error) = str::from_utf8(bytes) {
        let message = "this is not UTF-8, which TOML requires. Save the file as UTF-8";
        return Err(FileError { text: None, ..source.error(error.valid_up_to(), message) });
    }
    if let Some(offset) = too_deep_at(&source.text) {
        return Err(source.error(offset, format!("lists, tables and dotted keys nest at most {DEEPEST} deep")));
    }
    match toml::de::DeTable::parse(&source.text) {
        Ok(table) => Ok(convert(&source, Spanned::new(0..0, DeValue::Table(table.into_inner())))),
        Err(error) => {
            let offset = error.span().map_or(0, |span| span.start);
            let rest = source.text.get(offset..).unwrap_or_default();
            // The parser's own words do not help with a character that looks like another.
            let cause = match rest.chars().next().filter(|c| !c.is_ascii()) {
                Some(c) => format!(
                    "`{c}` is U+{:04X}, as in pasted text. Type a plain space or quote, or quote the name",
                    c as u32
                ),
                None if source.text.trim_start().starts_with("```") => "take out the ``` lines of Markdown".into(),
                None => error.message().to_owned(),
            };
            Err(source.error(offset, format!("this is not valid TOML: {cause}")))
        }
    }
}

/// The depth is bounded by now.
fn convert(source: &Arc<Source>, value: Spanned<DeValue<'_>>) -> Value {
    let placed = |offset, data| Value { data, place: Some((source.clone(), offset)) };
    let offset = value.span().start;
    let data = match value.into_inner() {
        DeValue::String(text) => Data::Text(text.into_owned()),
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix())
            .map_or(Data::Other("a number out of range"), Data::Number),
        DeValue::Boolean(on) => Data::Switch(on),
        DeValue::Float(_) => Data::Other("a number with a fraction"),
        DeValue::Datetime(_) => Data::Other("a date or a time of day"),
        DeValue::Array(items) => Data::List(items.into_iter().map(|item| convert(source, item)).collect()),
        DeValue::Table(table) => {
            let mut entries: Vec<_> = table.into_iter().collect();
            entries.sort_by_key(|(key, _)| key.span().start);
            let entry = |(key, value): (Spanned<toml::de::DeString<'_>>, _)| {
                (placed(key.span().start, Data::Text(key.into_inner().into_owned())), convert(source, value))
            };
            Data::Table(entries.into_iter().map(entry).collect())
        }
    };
    placed(offset, data)
}
