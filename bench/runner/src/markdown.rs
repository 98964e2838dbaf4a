//! Tables, and figures rounded to what a timing can support.

use std::time::Duration;

use num_format::{Locale, ToFormattedString};

pub const NOT_MEASURED: &str = "-";

pub fn row(first: impl ToString, rest: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    std::iter::once(first.to_string()).chain(rest.into_iter().map(|cell| cell.to_string())).collect()
}

pub fn table(title: &str, caption: &str, header: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = "|---".repeat(header.len());
    let body: String = rows.into_iter().map(line).collect();
    format!("### {title}\n\n{caption}\n\n{}{rule}|\n{body}\n", line(header))
}

pub fn count(count: u64) -> String {
    count.to_formatted_string(&Locale::en)
}

/// Two significant digits below 100, and three from there on.
pub fn figure(value: f64) -> String {
    let magnitude = if value > 0.0 { value.log10().floor() as i32 } else { 1 };
    if magnitude < 2 {
        return format!("{value:.*}", (1 - magnitude) as usize);
    }
    let unit = 10f64.powi(magnitude - 2);
    count(((value / unit).round() * unit) as u64)
}

pub fn millis(time: Duration) -> String {
    figure(time.as_secs_f64() * 1e3)
}

pub fn verdict(met: bool, measured: impl std::fmt::Display) -> String {
    format!("{}: {measured}", if met { "met" } else { "**missed**" })
}

#[test]
fn figures_keep_their_leading_digits() {
    let figures = [0.0, 0.01234, 1.26, 47.4, 106_449.0].map(figure);
    assert_eq!(figures, ["0", "0.012", "1.3", "47", "106,000"]);
}
