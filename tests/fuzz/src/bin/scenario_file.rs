#![no_main]

use std::path::Path;
use std::time::Duration;

use winddown::scenarios::Subjects;
use winddown::{Directive, Failure, Rule, Script, Violation};
use winddown_harness::internal::Scenario;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // With no subject to run, every file ends in an error, once its fakes' tables have been read.
    let error = winddown_fuzz::run_file(bytes, Subjects::new()).error.unwrap();
    let lines = bytes.split(|byte| *byte == b'\n').count();
    assert!(error.path.ends_with(".toml"), "{error}");
    match error.line {
        Some(line) => assert!((1..=lines).contains(&line), "{error}"),
        None => assert!(error.message.starts_with("a scenario file "), "{error}"),
    }
    let shown = error.to_string();
    assert!(shown.lines().count() <= 2 && !shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");

    let path = Path::new("fuzz.toml");
    let Ok(scenario) = Scenario::parse(path, &String::from_utf8_lossy(bytes)) else { return };
    let mut failure = Failure::from(Violation::new(Rule::PANIC, scenario.description().unwrap_or_default()));
    failure.script = Some(scenario.script().clone());
    let saved = Scenario::text_of(&failure, &scenario.cases()[0].subject, Some(&scenario)).unwrap();
    let copy = Scenario::parse(path, &saved).unwrap_or_else(|error| panic!("{error}\n{saved}"));
    assert_eq!(copy.script(), &in_whole_millis(scenario.script()), "{saved}");
    assert_eq!(copy.cases()[0].subject, scenario.cases()[0].subject);
    assert_eq!(Scenario::text_of(&failure, &copy.cases()[0].subject, Some(&copy)).unwrap(), saved);
});

fn in_whole_millis(script: &Script) -> Script {
    let rounded = |line: &Directive| match line {
        Directive::Pass(time) => Directive::Pass(Duration::from_millis(time.as_nanos().div_ceil(1_000_000) as u64)),
        other => other.clone(),
    };
    script.directives().iter().map(rounded).collect()
}
