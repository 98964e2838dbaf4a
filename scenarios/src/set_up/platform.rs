//! The `[platform]` table.

use winddown_harness::file::{FileError, Value};
use winddown_harness::platform::Platform;

/// A preset's name, or a table with `name` and settings. The platform's own parser knows which there are.
pub(super) fn read(value: &Value) -> Result<Platform, FileError> {
    let parse = |text: &str, place: &Value| text.parse::<Platform>().map_err(|error| place.error(error));
    if !value.is_table() {
        return parse(value.name()?, value);
    }
    let entries = value.entries()?;
    let (names, settings): (Vec<_>, Vec<_>) = entries.iter().partition(|(key, _)| key.text() == Ok("name"));
    let (_, name) = names.first().ok_or_else(|| value.error("the key `name` is missing"))?;
    let mut text = name.name()?.to_owned();
    let mut platform = parse(&text, name)?;
    for (key, setting) in settings {
        let word = match (setting.switch(), setting.text()) {
            (Ok(on), _) => on.to_string(),
            (_, Ok(signal)) if signal.starts_with(char::is_alphabetic) => signal.to_owned(),
            _ => format!("{}us", setting.duration()?.as_micros()),
        };
        text += &format!(" {}={word}", key.name()?);
        platform = parse(&text, key)?;
    }
    Ok(platform)
}
