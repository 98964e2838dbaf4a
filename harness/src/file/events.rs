//! The events that a file names, against those that its runs had.

use super::error::FileError;
use super::scenario::Scenario;
use super::value::{Data, Value};
use crate::model::{Directive, Rule};
use crate::report::Failure;
use crate::search::KnownNames;

impl Scenario {
    /// Wants the events that the file names. Only runs can tell whether there are such events.
    pub fn wanted_names(&self) -> KnownNames {
        let [required, _] = self.named_events();
        let known = KnownNames::default();
        required.into_iter().for_each(|(name, option)| known.want(name.text().unwrap_or_default(), option));
        known
    }

    /// Refuses the file if it needs an event that no run had. Steps that are mere preferences get a note instead.
    pub fn check_events(&self, known: &KnownNames) -> Result<Vec<String>, FileError> {
        let seen = known.names();
        let fault = |(name, option): &(&Value, usize)| match known.options(name.text().unwrap_or_default()) {
            None => Some(name.unknown("event", seen.iter().map(String::as_str))),
            Some(options) if options <= *option => {
                Some(name.error(format!("there is no option {option} here. The last is {}", options - 1)))
            }
            Some(_) => None,
        };
        let [required, preferred] = self.named_events();
        let note = |fault: FileError| format!("line {} was passed over: {}", fault.line.unwrap_or(0), fault.message);
        match required.iter().find_map(fault) {
            Some(fault) => Err(fault),
            None => Ok(preferred.iter().filter_map(fault).take(3).map(note).collect()),
        }
    }

    /// Makes the report of a script that was not followed point at the step's line in this file.
    pub fn locate(&self, failure: &mut Failure) {
        let Some(index) = failure.item.filter(|_| failure.rule == Rule::SCRIPT_MISSED) else { return };
        let mut steps = self.steps().iter().zip(self.script().directives());
        if let Some((step, directive)) = steps.nth(index as usize) {
            let FileError { path, line, .. } = step.error("");
            failure.message = format!("no run could {directive}, as {path}:{} asks", line.unwrap_or(0));
        }
    }

    fn steps(&self) -> &[Value] {
        self.get("steps").and_then(|steps| steps.items().ok()).unwrap_or_default()
    }

    /// The names that must exist and those that may, each with the highest option asked of it.
    fn named_events(&self) -> [Vec<(&Value, usize)>; 2] {
        let (mut required, mut preferred, mut optional) = (Vec::new(), Vec::new(), false);
        for (step, directive) in self.steps().iter().zip(self.script().directives()) {
            optional |= *directive == Directive::IfPossible;
            let Data::Table(entries) = &step.data else { continue };
            let mut values = entries.iter().map(|(_, value)| value);
            let name = directive.event().and_then(|_| values.find(|value| matches!(value.data, Data::Text(_))));
            let option = if let Directive::Choose(_, option) = directive { *option } else { 0 };
            if optional { &mut preferred } else { &mut required }.extend(name.map(|name| (name, option)));
        }
        required.extend(self.expected_events.iter().map(|name| (name, 0)));
        [required, preferred]
    }
}
