//! Platforms as people write them in files and flags.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use super::Platform;
use crate::signal::Sig;

/// Why text is no [`Platform`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParsePlatformError(String);

impl fmt::Display for ParsePlatformError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ParsePlatformError {}

pub(super) trait Value: Sized {
    fn parse(text: &str) -> Result<Self, String>;
}

impl Value for Duration {
    fn parse(text: &str) -> Result<Duration, String> {
        winddown_harness::fake::parse_duration(text)
    }
}

impl Value for bool {
    fn parse(text: &str) -> Result<bool, String> {
        text.parse().map_err(|_| "expected true or false".into())
    }
}

impl Value for Sig {
    fn parse(text: &str) -> Result<Sig, String> {
        text.parse().map_err(|error: crate::signal::ParseSigError| error.to_string())
    }
}

fn unknown(what: &str, typed: &str, known: &[&str]) -> ParsePlatformError {
    ParsePlatformError(match winddown_harness::fake::nearest(typed, known.iter().copied()) {
        Some(nearest) => format!("no {what} is called {typed:?}; did you mean `{nearest}`?"),
        None => format!("no {what} is called {typed:?}; there are {}", known.join(", ")),
    })
}

impl Platform {
    /// The preset of this name, with these settings as text, such as `("grace", "60s")`: for a file format of your own.
    pub fn from_words<'a>(
        name: &str,
        settings: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<Platform, ParsePlatformError> {
        let spelled = name.to_ascii_lowercase().replace('_', "-");
        let preset = Platform::PRESETS.into_iter().find(|preset| preset.name == spelled);
        let mut platform =
            preset.ok_or_else(|| unknown("platform", name, &Platform::PRESETS.map(|preset| preset.name)))?;
        let mut seen = Vec::new();
        for (typed, value) in settings {
            let setting = typed.replace('-', "_");
            if seen.contains(&setting) {
                return Err(ParsePlatformError(format!("`{setting}` is set twice")));
            }
            let adjusted =
                platform.set(&setting, value).ok_or_else(|| unknown("setting", typed, Platform::SETTINGS))?;
            platform = adjusted.map_err(|why| ParsePlatformError(format!("`{setting}` cannot be {value:?}: {why}")))?;
            seen.push(setting);
        }
        Ok(platform)
    }
}

/// A preset's name, then any `setting=value` pairs, apart by spaces or commas.
impl FromStr for Platform {
    type Err = ParsePlatformError;

    fn from_str(text: &str) -> Result<Platform, ParsePlatformError> {
        let mut words = text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty());
        let name = words.next().unwrap_or_default();
        let pair = |word| {
            str::split_once(word, '=').ok_or_else(|| ParsePlatformError(format!("{word:?} is not `setting=value`")))
        };
        Platform::from_words(name, words.map(pair).collect::<Result<Vec<_>, _>>()?)
    }
}
