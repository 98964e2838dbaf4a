//! A failure as the text of a scenario file.

use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

use super::scenario::{INEXACT_SEARCH, SETTING_TABLES, Scenario, VERSION};
use super::steps;
use super::value::{Data, Value};
use crate::model::Printable;
use crate::report::{Failure, timeline};

impl Scenario {
    /// The text of a scenario file that replays `failure` on `subject`, unless it has no ordering.
    ///
    /// It takes over the fakes, platform, command and expectations of the file that it was found by, if one.
    pub fn text_of(failure: &Failure, subject: &str, found_by: Option<&Scenario>) -> Option<String> {
        let inherited = |key| found_by.and_then(|scenario| scenario.get(key));
        let mut text = format!("version = {VERSION}\n");
        let description = format!("{}: {}", failure.rule, failure.message);
        text += &format!("description = {}\n", quoted(&description));
        if inherited("exec").is_none() {
            text += &format!("subject = {}\n", quoted(subject));
        }
        text += "mode = \"replay\"\nsteps = [\n";
        if let Data::List(steps) = steps::write(failure.script.as_ref()?).data {
            text.extend(steps.iter().map(|step| format!("    {},\n", inline(step))));
        }
        text += "]\n";
        if let Some(name) = inherited("platform").filter(|platform| !platform.is_table()) {
            text += &format!("platform = {}\n", inline(name));
        }
        if !failure.level.is_exact() {
            text += INEXACT_SEARCH;
        }
        for key in SETTING_TABLES.into_iter().chain(["expect"]) {
            text.extend(inherited(key).map(|table| section(key, table)));
        }
        if !failure.story.is_empty() {
            text += "\n# The run that failed:\n#\n";
            text.extend(timeline(failure).lines().skip(1).map(|line| format!("# {}\n", line.trim_end())));
        }
        Some(text)
    }
}

/// The copy is to pass once the bug is fixed, so it says neither what `breaks` nor what a whole search has `reached`.
fn section(name: &str, table: &Value) -> String {
    let is_kept = |(key, _): &&(Value, Value)| !matches!((name, key.text()), ("expect", Ok("breaks" | "reached")));
    let lines: String =
        table.entries().unwrap_or_default().iter().filter(is_kept).map(|pair| entry(pair) + "\n").collect();
    if lines.is_empty() { lines } else { format!("\n[{name}]\n{lines}") }
}

fn entry((key, value): &(Value, Value)) -> String {
    let key = key.text().unwrap_or_default();
    let key = TomlKeyBuilder::new(key).as_unquoted().map_or_else(|| quoted(key), |bare| bare.to_toml_key());
    format!("{key} = {}", inline(value))
}

fn inline(value: &Value) -> String {
    match &value.data {
        Data::Text(text) => quoted(text),
        Data::Other(what) => quoted(what),
        Data::Number(number) => number.to_string(),
        Data::Switch(on) => on.to_string(),
        Data::List(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Data::Table(entries) => format!("{{ {} }}", entries.iter().map(entry).collect::<Vec<_>>().join(", ")),
    }
}

/// TOML may hold characters that are unsafe to show, and the file is shown in reviews and in some reports.
fn quoted(text: &str) -> String {
    let escape = |c: char| if Printable::escapes(c) { format!("\\u{:04X}", u32::from(c)) } else { c.into() };
    TomlStringBuilder::new(text).as_basic().to_toml_value().chars().map(escape).collect()
}
