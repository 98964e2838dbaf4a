//! The `[exec]` table of a scenario file. Its keys are the flags, so both are read by one definition.

use clap::error::{ContextKind, ContextValue};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use winddown_harness::internal::{FileError, Value};

use super::{Subject, quoted};

fn flags() -> Command {
    Subject::augment_args(Command::new("exec").no_binary_name(true).disable_help_flag(true))
}

fn key(flag: &Arg) -> String {
    flag.get_long().unwrap_or("command").replace('-', "_")
}

impl Subject {
    /// Reads an `[exec]` table.
    pub fn from_table(whole: &Value) -> Result<Subject, FileError> {
        let flags = flags();
        let keys: Vec<_> = flags.get_arguments().map(key).collect();
        let table = whole.table(&keys.iter().map(String::as_str).collect::<Vec<_>>())?;
        let mut words = Vec::new();
        for flag in flags.get_arguments() {
            let (Some(long), Some(value)) = (flag.get_long(), table.get(&key(flag))) else { continue };
            if let ArgAction::SetTrue = flag.get_action() {
                words.extend(value.switch()?.then(|| format!("--{long}")));
                continue;
            }
            for item in value.items()? {
                let text = item.number(0..=u64::MAX).map(|number| number.to_string());
                words.push(format!("--{long}={}", text.or_else(|_| item.text().map(str::to_owned))?));
            }
        }
        let command = table.require("command")?;
        if command.text().is_ok_and(|text| text.contains(' ')) || command.items()?.is_empty() {
            return Err(command.error("expected a list of words, such as [\"node\", \"worker.js\"]"));
        }
        words.push("--".into());
        for word in command.items()? {
            words.push(word.text()?.to_owned());
        }
        let subject = flags.try_get_matches_from(words).and_then(|matches| Subject::from_arg_matches(&matches));
        subject.map_err(|error| {
            let flag = match error.get(ContextKind::InvalidArg) {
                Some(ContextValue::String(usage)) => usage.trim_start_matches('-').split(' ').next(),
                _ => None,
            };
            let place = flag.and_then(|flag| table.get(&flag.replace('-', "_"))).unwrap_or(whole);
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            place.error(cause.split_whitespace().collect::<Vec<_>>().join(" "))
        })
    }
}

/// The flags of a command line, as the text of an `[exec]` table.
pub fn table_text(matches: &ArgMatches) -> String {
    let mut table = String::from("[exec]\n");
    let is_given = |flag: &&Arg| matches.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
    for flag in flags().get_arguments().filter(is_given) {
        let (key, words) = (key(flag), matches.get_raw(flag.get_id().as_str()).into_iter().flatten());
        let is_text = flag.get_action().takes_values() && !["messages", "exit_code"].contains(&key.as_str());
        let value = |word: &std::ffi::OsStr| match word.to_string_lossy() {
            word if is_text => quoted(&word),
            // TOML takes no leading zero.
            word => word.parse::<i64>().map_or_else(|_| word.to_string(), |number| number.to_string()),
        };
        table += &match &words.map(value).collect::<Vec<_>>()[..] {
            [one] if key != "command" => format!("{key} = {one}\n"),
            many => format!("{key} = [{}]\n", many.join(", ")),
        };
    }
    table
}
