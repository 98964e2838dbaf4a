//! The steps of a file are the lines of a [`Script`], under the names of its methods.

use super::error::FileError;
use super::value::{Data, Value};
use crate::model::{Brief, Directive, EventRef, Script};

const BARE: [(&str, Directive); 3] =
    [("stop", Directive::Stop), ("settle", Directive::Settle), ("if_possible", Directive::IfPossible)];
const KEYS: [&str; 11] =
    ["wait_for", "hold", "release", "choose", "pass", "polls", "stop", "settle", "if_possible", "nth", "option"];
/// The keys that say what a step does. The others qualify it.
const VERBS: &[&str] = KEYS.split_at(KEYS.len() - 2).0;
const VERBS_WITH_A_VALUE: &[&str] = VERBS.split_at(VERBS.len() - BARE.len()).0;

pub(super) fn read(steps: &[Value]) -> Result<Script, FileError> {
    let script: Script = steps.iter().map(read_step).collect::<Result<_, _>>()?;
    match steps.iter().zip(script.directives()).filter(|(_, line)| **line == Directive::Stop).nth(1) {
        Some((again, _)) => Err(again.error("a run has one stop request, and an earlier step makes it")),
        None => Ok(script),
    }
}

fn read_step(step: &Value) -> Result<Directive, FileError> {
    if let Data::Text(text) = &step.data {
        return match VERBS_WITH_A_VALUE.iter().find(|verb| text.starts_with(*verb)) {
            Some(verb) => Err(step.error(format!("write this step as a table: {{ {verb} = .. }}"))),
            None => step.one_of("step", &BARE),
        };
    }
    if !step.is_table() {
        return Err(step.expected("a step, such as \"stop\" or { wait_for = \"jobs.reply\" }"));
    }
    let table = step.table(&KEYS)?;
    let mut verbs = VERBS.iter().filter_map(|verb| Some((*verb, table.get(verb)?)));
    let (verb, value) = match (verbs.next(), verbs.next()) {
        (Some(only), None) => only,
        (Some((one, _)), Some((other, _))) => {
            return Err(step.error(format!("`{one}` and `{other}` need a step each, since keys have no order")));
        }
        (None, _) => return Err(step.error(format!("a step needs one of: {}", VERBS.join(", ")))),
    };
    let nth = table.read("nth", |nth| nth.number(1..=u32::MAX.into()))?.map(|nth| nth as u32);
    let event = || Ok::<_, FileError>(EventRef { name: value.name()?.to_owned(), nth });
    let directive = match verb {
        "wait_for" => Directive::WaitFor(event()?),
        "hold" => Directive::Hold(event()?),
        "release" => Directive::Release(event()?),
        "choose" => Directive::Choose(event()?, table.require("option")?.number(0..=usize::MAX as u64)? as usize),
        "pass" => Directive::Pass(value.duration()?),
        "polls" => Directive::Polls(value.number(0..=u32::MAX.into())? as u32),
        _ if value.switch()? => Value::of_text(verb).one_of("step", &BARE)?,
        _ => return Err(value.error(format!("`{verb}` can only be true. Leave the step out instead"))),
    };
    let stray = [("nth", directive.event().is_none()), ("option", verb != "choose")];
    match stray.into_iter().find_map(|(key, is_stray)| Some((key, table.get(key).filter(|_| is_stray)?))) {
        Some((key, value)) => Err(value.error(format!("a `{verb}` step takes no `{key}`"))),
        None => Ok(directive),
    }
}

pub(super) fn write(script: &Script) -> Value {
    Data::List(script.directives().iter().map(write_step).collect()).into()
}

fn write_step(directive: &Directive) -> Value {
    let number = |number: i128| Value::from(Data::Number(number));
    let (verb, value) = match directive {
        Directive::WaitFor(event) => ("wait_for", Value::of_text(&event.name)),
        Directive::Hold(step) => ("hold", Value::of_text(&step.name)),
        Directive::Release(step) => ("release", Value::of_text(&step.name)),
        Directive::Choose(choice, _) => ("choose", Value::of_text(&choice.name)),
        Directive::Pass(time) => ("pass", Value::of_text(&Brief(*time).to_string())),
        Directive::Polls(polls) => ("polls", number((*polls).into())),
        Directive::Stop | Directive::Settle | Directive::IfPossible => {
            let word = BARE.iter().find(|(_, bare)| bare == directive);
            return Value::of_text(word.map_or("", |(word, _)| word));
        }
    };
    let mut entries = vec![(verb, value)];
    entries.extend(directive.event().and_then(|event| event.nth).map(|nth| ("nth", number(nth.into()))));
    if let Directive::Choose(_, option) = directive {
        entries.push(("option", number(*option as i128)));
    }
    Value::of_entries(entries)
}
