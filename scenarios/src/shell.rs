//! The command that replays a failure.

use std::ffi::OsStr;

use winddown_harness::Outcome;
use winddown_harness::fake::Printable;

/// Has the report of a failure end with `command`, under the failure's token.
pub fn set_replay(outcome: &mut Outcome, command: &str) {
    if let Outcome::Failed(failure) = outcome {
        failure.replay = failure.token.as_ref().map(|token| format!("WINDDOWN_REPLAY={token} {command}"));
    }
}

/// One word of a command, which is safe to show and gives the same bytes when it is pasted into a shell.
pub fn shell_word(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref();
    let plain = word.to_str().filter(|text| !text.contains(Printable::escapes));
    match plain.map(shlex::try_quote) {
        Some(Ok(quoted)) => quoted.into_owned(),
        _ => format!("$'{}'", word.as_encoded_bytes().escape_ascii()),
    }
}
