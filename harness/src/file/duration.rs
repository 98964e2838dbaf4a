//! Durations as people type them.

use std::time::Duration;

use humantime::DurationError;

pub(super) const FORM: &str = "a duration with its unit, such as \"250ms\" or \"30s\"";
/// Below a month, so that `1M` is not taken for a minute.
const LONGEST: Duration = Duration::from_secs(30 * 24 * 3600);
const UNITS: [&str; 11] = ["ms", "s", "m", "h", "msec", "sec", "min", "millis", "seconds", "minutes", "hours"];

/// Reads a duration such as `250ms`. The error says what is wrong with it.
pub fn parse(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text.trim()) {
        Ok(time) if time <= LONGEST => Ok(time),
        Ok(_) => Err(format!("`{text}` is over the limit of 30 days. Minutes are `m`, and `M` is months")),
        Err(DurationError::UnknownUnit { unit, .. }) if !unit.is_empty() => {
            let advice = crate::model::nearest(&unit.to_lowercase(), UNITS)
                .map_or("There are: ms, s, m, h".into(), |nearest| format!("Did you mean `{nearest}`?"));
            Err(format!("unknown unit `{unit}` in the duration `{text}`. {advice}"))
        }
        Err(_) => Err(format!("`{text}` is not {FORM}")),
    }
}
