//! A scenario file as a search, and a command line as the file that it stands for.

use std::error::Error;
use std::path::Path;

use winddown_harness::internal::{Failures, FileError, Overrides, Scenario, SearchExt, Store, Value};
use winddown_harness::{Directive, Outcome, Rule, Search};
use winddown_scenarios::internal::Prepared;

use crate::rules;
use crate::search::{self, SECOND_SIGNAL, Sweep};
use crate::settings::{QueueSetting, Queues, Subject};
use crate::state::{Lines, output};

/// Searches the command of a command line, whose flags `table` repeats, after the failures saved under `title`.
pub fn judge(
    mut subject: Subject,
    table: &str,
    queues: &[QueueSetting],
    overrides: &Overrides,
    title: &str,
) -> Result<Outcome, Box<dyn Error>> {
    let tables = QueueSetting::tables(queues, &subject.sqs);
    let as_file = |exec: &str| Scenario::parse(Path::new("the command line"), &format!("version = 1\n{exec}{tables}"));
    let queues = as_file("[exec]\n").and_then(|file| Queues::read(&file, &subject.sqs));
    subject.queues = queues.map_err(|error| format!("--queue: {}", error.message))?;
    let exec = search::prepare(subject.clone(), Lines::default())?;
    let settings = || Search::new().name("exec").overrides(overrides.clone());
    let sweep = || search::run(&exec, settings(), Sweep::All);
    let (Some(Failures::In(root)), false) = (&overrides.failures, overrides.has_token()) else { return Ok(sweep()) };

    let replay = |saved: &Scenario| {
        let exec =
            search::prepare(subject.clone(), lines(saved)).map_err(|error| saved.cases()[0].place.error(error))?;
        Ok(search::run(&exec, settings().set_by(saved), Sweep::All))
    };
    Ok(Store::new(root, [title]).replay_then_search(("exec", Some(&as_file(table)?)), replay, sweep)?)
}

/// Makes the command that `table` describes ready to run.
pub fn prepare(scenario: &Scenario, table: &Value) -> Result<Prepared, FileError> {
    let search = scenario.get("search").map_or(Ok(&[][..]), Value::entries)?;
    if let Some((key, _)) = search.iter().find(|(key, _)| matches!(key.text(), Ok("exhaustive" | "seed"))) {
        return Err(key.error("the search of a command is a fixed list of orderings, so this has no meaning"));
    }
    let lines = lines(scenario);
    let mut subject = Subject::from_table(table)?;
    subject.queues = Queues::read(scenario, &subject.sqs)?;
    subject.has_expectations = expected(scenario).next().is_some();
    subject.second_signal |= !subject.single_signal && asks_for_second_signal(scenario, table);
    let printed = lines.patterns.iter().map(|text| output::event_name(text));
    // A queue that the command only sends to is in use all the same.
    let events = printed.chain(subject.sqs.iter().map(|queue| format!("{queue}.receive"))).collect();
    let exec = search::prepare(subject, lines).map_err(|error| table.error(error))?;
    let sweep = if scenario.script().directives().contains(&Directive::Stop) { Sweep::Choices } else { Sweep::All };
    let run = move |search| {
        let mut outcome = search::run(&exec, search, sweep);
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

/// The lines of output that the file names as events.
fn lines(scenario: &Scenario) -> Lines {
    let steps = scenario.script().directives();
    let named = |step: &Directive| output::pattern(&step.event()?.name);
    let expected = expected(scenario).filter_map(output::pattern);
    let before_stop = steps.split(|step| *step == Directive::Stop).next().filter(|_| steps.contains(&Directive::Stop));
    Lines {
        patterns: steps.iter().filter_map(named).chain(expected).collect(),
        awaited: before_stop.unwrap_or_default().iter().filter_map(named).collect(),
    }
}
