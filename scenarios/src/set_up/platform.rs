//! The `[platform]` table.

use winddown_fakes::platform::Platform;
use winddown_harness::internal::{FileError, Value};

/// A preset's name, or a table with `name` and settings. The platform's own parser knows which there are.
pub(super) fn read(value: &Value) -> Result<Platform, FileError> {
    if !value.is_table() {
        return value.name()?.parse().map_err(|error| value.error(error));
    }
    let (names, settings): (Vec<_>, Vec<_>) = value.entries()?.iter().partition(|(key, _)| key.text() == Ok("name"));
    let (_, name) = names.first().ok_or_else(|| value.error("the key `name` is missing"))?;
    let build = |words: &[(&str, String)], place: &Value| {
        let words = words.iter().map(|(key, word)| (*key, word.as_str()));
        Platform::from_words(name.name()?, words).map_err(|error| place.error(error))
    };
    // The settings are added one by one, so that an error is at the line of the first bad one.
    let (mut platform, mut words) = (build(&[], name)?, Vec::new());
    for (key, setting) in settings {
        let word = match (setting.switch(), setting.text()) {
            (Ok(on), _) => on.to_string(),
            (_, Ok(text)) => text.to_owned(),
            _ => return Err(setting.error("expected a duration with its unit, a signal, true or false")),
        };
        words.push((key.name()?, word));
        platform = build(&words, key)?;
    }
    Ok(platform)
}
