//! The `[expect]` table of a file.

use super::error::FileError;
use super::scenario::Case;
use super::value::{Data, Table, Value};
use crate::model::Expectation;

pub(super) const KEYS: [&str; 6] = ["breaks", "once", "reached", "before", "never_after", "sequence"];

/// Gives the expectations, and adds each event that they name to `named`.
pub(super) fn read(table: Table<'_>, named: &mut Vec<Value>) -> Result<Vec<Expectation>, FileError> {
    let mut name = |event: &Value| {
        named.push(event.clone());
        event.name().map(str::to_owned)
    };
    let mut expectations = Vec::new();
    for (key, expect) in [("once", Expectation::Once as fn(_) -> _), ("reached", Expectation::Reached)] {
        for event in table.items(key)? {
            expectations.push(expect(name(event)?));
        }
    }
    for (key, expect) in [("before", Expectation::Before as fn(_, _) -> _), ("never_after", Expectation::NeverAfter)] {
        let pairs = match table.items(key)? {
            [Value { data: Data::Text(_), .. }, ..] => std::slice::from_ref(table.require(key)?),
            pairs => pairs,
        };
        for pair in pairs {
            let [first, second] = pair.items()? else {
                return Err(
                    pair.error(format!("`{key}` takes pairs of events, as in [[\"a\", \"b\"], [\"a\", \"c\"]]"))
                );
            };
            expectations.push(expect(name(first)?, name(second)?));
        }
    }
    if let events @ [_, ..] = table.items("sequence")? {
        expectations.push(Expectation::Sequence(events.iter().map(name).collect::<Result<_, _>>()?));
    }
    Ok(expectations)
}

/// `breaks` is one rule for every subject, or a table that gives some of them one each.
pub(super) fn read_breaks(breaks: &Value, cases: &mut [Case]) -> Result<(), FileError> {
    if !breaks.is_table() {
        let rule = breaks.name()?;
        cases.iter_mut().for_each(|case| case.breaks = Some(rule.to_owned()));
        return Ok(());
    }
    for (subject, rule) in breaks.entries()? {
        match cases.iter().position(|case| subject.text() == Ok(&case.subject)) {
            Some(index) => cases[index].breaks = Some(rule.name()?.to_owned()),
            None => return Err(subject.unknown("subject of this file", cases.iter().map(|case| &*case.subject))),
        }
    }
    Ok(())
}
