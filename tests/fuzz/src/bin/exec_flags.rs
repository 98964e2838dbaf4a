#![no_main]

use std::path::Path;

use clap::{Args, Command, FromArgMatches};
use winddown::file::Scenario;

#[path = "../../../../cli/src/exec"]
#[allow(dead_code)]
mod exec {
    pub mod file;
    mod queues;
    pub mod subject;

    pub mod fakes {
        mod behaviour;
        pub use behaviour::Behaviour;
    }

    mod orderings {
        pub const SECOND_SIGNAL: &str = "";
    }

    mod rules {
        pub const CLEANUP_CUT_SHORT: winddown::Rule = winddown::Rule::new("", "");
    }

    mod output {
        pub fn event_name(text: &str) -> String {
            text.to_owned()
        }

        pub fn pattern(_: &str) -> Option<String> {
            None
        }
    }

    /// In place of the real one, which starts programs. Its error says what it was given.
    mod search {
        use winddown::{Outcome, Search};

        pub struct Exec;

        pub struct Lines {
            pub patterns: Vec<String>,
            pub awaited: Vec<String>,
        }

        impl Exec {
            pub fn new(subject: super::subject::Subject, _: Lines) -> Result<Exec, String> {
                Err(format!("{subject:?}"))
            }

            pub fn sweep(&self, _: Search, _: bool) -> Search {
                unreachable!()
            }

            pub fn run(&self, _: Search) -> Outcome {
                unreachable!()
            }
        }
    }
}

use exec::file::{TableText, prepare};
use exec::subject::Subject;

libfuzzer_sys::fuzz_target!(|input: (Vec<(u8, &str)>, Vec<&str>)| {
    let command = Subject::augment_args(Command::new("exec").no_binary_name(true));
    let flags: Vec<_> = command.get_arguments().filter(|flag| flag.get_long().is_some()).collect();
    let given = input.0.iter().map(|(pick, value)| match flags[usize::from(*pick) % flags.len()] {
        flag if flag.get_action().takes_values() => format!("--{}={value}", flag.get_long().unwrap()),
        flag => format!("--{}", flag.get_long().unwrap()),
    });
    let words: Vec<String> = given.chain(["--", "program"].iter().chain(&input.1).map(ToString::to_string)).collect();
    let Ok(matches) = command.try_get_matches_from(words) else { return };

    let text = format!("version = 1\n{}", TableText::from_arg_matches(&matches).unwrap().0);
    let file = Scenario::parse(Path::new("fuzz.toml"), &text).unwrap_or_else(|error| panic!("{error}"));
    let read_back = prepare(&file, file.get("exec").unwrap()).err().unwrap().message;
    assert_eq!(read_back, format!("{:?}", Subject::from_arg_matches(&matches).unwrap()), "{text}");
});
