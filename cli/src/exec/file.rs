//! The `[exec]` table of a scenario file. Its keys are the flags, so both are read by one definition.

use clap::error::{ContextKind, ContextValue};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use winddown_harness::file::{FileError, Scenario, Value};
use winddown_harness::{Directive, Outcome, Rule};
use winddown_scenarios::Prepared;

use super::orderings::SECOND_SIGNAL;
use super::queues::Queues;
use super::search::{Exec, Lines};
use super::subject::Subject;
use super::{output, rules};

fn flags() -> Command {
    Subject::augment_args(Command::new("exec").no_binary_name(true).disable_help_flag(true))
}

fn key(flag: &Arg) -> String {
    flag.get_long().unwrap_or("command").replace('-', "_")
}

/// Makes the command that `table` describes ready to run.
pub fn prepare(scenario: &Scenario, table: &Value) -> Result<Prepared, FileError> {
    let search = scenario.get("search").map_or(Ok(&[][..]), Value::entries)?;
    if let Some((key, _)) = search.iter().find(|(key, _)| matches!(key.text(), Ok("exhaustive" | "seed"))) {
        return Err(key.error("the search of a command is a fixed list of orderings, so this has no meaning"));
    }
    let lines = lines(scenario);
    let mut subject = read(table)?;
    subject.queues = Queues::read(scenario, &subject.sqs)?;
    subject.has_expectations = expected(scenario).next().is_some();
    subject.second_signal |= !subject.single_signal && asks_for_second_signal(scenario, table);
    let printed = lines.patterns.iter().map(|text| output::event_name(text));
    // A queue that the command only sends to is in use all the same.
    let events = printed.chain(subject.sqs.iter().map(|queue| format!("{queue}.receive"))).collect();
    let exec = Exec::new(subject, lines).map_err(|error| table.error(error))?;
    let places_stop = scenario.script().directives().contains(&Directive::Stop);
    let run = move |search| {
        let mut outcome = exec.run(exec.sweep(search, places_stop));
        if let Outcome::Failed(failure) = &mut outcome
            && failure.rule == Rule::MISUSE
        {
            failure.message.extend(failure.detail.take().map(|detail| format!(": {detail}")));
        }
        outcome
    };
    Ok(Prepared { run: Box::new(run), events })
}

fn asks_for_second_signal(scenario: &Scenario, table: &Value) -> bool {
    let steps = scenario.script().directives().iter().filter_map(|step| Some(&*step.event()?.name));
    let denies_single =
        |(key, value): &(Value, Value)| key.text() == Ok("single_signal") && value.switch() == Ok(false);
    steps.chain(expected(scenario)).any(|name| name == SECOND_SIGNAL)
        || scenario.cases().iter().any(|case| case.breaks.as_deref() == Some(rules::CLEANUP_CUT_SHORT.name()))
        || table.entries().unwrap_or_default().iter().any(denies_single)
}

/// The events that `[expect]` names.
fn expected(scenario: &Scenario) -> impl Iterator<Item = &str> {
    let entries = scenario.get("expect").and_then(|expect| expect.entries().ok()).unwrap_or_default();
    let values = entries.iter().filter(|(key, _)| key.text() != Ok("breaks")).map(|(_, value)| value);
    // A name stands alone, in a list, or in a pair in a list.
    let items = values.flat_map(|value| value.items().unwrap_or_default());
    items.flat_map(|item| item.items().unwrap_or_default()).filter_map(|name| name.text().ok())
}

fn read(whole: &Value) -> Result<Subject, FileError> {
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

/// The lines of output that the file names as events.
pub fn lines(scenario: &Scenario) -> Lines {
    let steps = scenario.script().directives();
    let named = |step: &Directive| output::pattern(&step.event()?.name);
    let expected = expected(scenario).filter_map(output::pattern);
    let before_stop = steps.split(|step| *step == Directive::Stop).next().filter(|_| steps.contains(&Directive::Stop));
    Lines {
        patterns: steps.iter().filter_map(named).chain(expected).collect(),
        awaited: before_stop.unwrap_or_default().iter().filter_map(named).collect(),
    }
}

/// A JSON string is a TOML string too, once DEL is escaped.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

/// The flags of a command line, as the text of an `[exec]` table.
#[derive(Clone, Debug)]
pub struct TableText(pub String);

impl FromArgMatches for TableText {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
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
        Ok(TableText(table))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|text| *self = text)
    }
}

impl Args for TableText {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
