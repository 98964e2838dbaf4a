//! Reads back how a command is set up.
//!
//! `Stdio` is opaque, and the standard library has no getter for it or for the process group. Its alternate `Debug`
//! output is the one place that shows them, however they were set. Arguments appear there escaped, each on one
//! indented line, so none can pose as a field.

use std::process::Command;

use crate::kernel::{Redirect, SpawnOptions};

/// What the standard library keeps in place of a string with a NUL byte. A quote inside a text never follows
/// a space, since it is escaped.
const NUL_MARK: &str = " \"<string-with-nul>\"";

/// Gives `None` if this version of the standard library shows something unknown.
pub(super) fn read(command: &Command, kill_on_drop: bool) -> Option<SpawnOptions> {
    let shown = format!("{command:#?}");
    if !shown.starts_with("Command {\n    program:") {
        return None;
    }
    let value = |field: &str| shown.split_once(field).map(|(_, rest)| rest.trim_start());
    let redirect = |field| value(field).map_or(Some(Redirect::Inherit), redirect);
    let stdio = [redirect("\n    stdin: Some(")?, redirect("\n    stdout: Some(")?, redirect("\n    stderr: Some(")?];
    let group = match value("\n    pgroup: Some(") {
        Some(text) => Some(number(text)?),
        None => None,
    };
    // The environment is kept as it was given. A variable that is removed is never looked at.
    let mut variables = command.get_envs().filter_map(|(name, value)| Some([name, value?])).flatten();
    let holds_nul = shown.contains(NUL_MARK) || variables.any(|text| text.as_encoded_bytes().contains(&0));
    Some(SpawnOptions { stdio, group, holds_nul, kill_on_drop })
}

fn redirect(text: &str) -> Option<Redirect> {
    match text.split_once([',', '('])?.0 {
        "Inherit" | "StaticFd" => Some(Redirect::Inherit),
        "Null" => Some(Redirect::Null),
        "MakePipe" => Some(Redirect::Pipe),
        "Fd" => number(text.split_once("fd: ")?.1).map(Redirect::Descriptor),
        _ => None,
    }
}

fn number(text: &str) -> Option<i32> {
    text.split_once(',')?.0.parse().ok()
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;
    use std::os::unix::process::CommandExt;
    use std::process::Stdio;

    use super::*;

    #[test]
    fn every_kind_of_stream_and_the_group_are_read_back() {
        let file = std::fs::File::open("/dev/null").unwrap();
        let stdio = [Redirect::Null, Redirect::Pipe, Redirect::Descriptor(file.as_raw_fd())];
        let mut command = Command::new("tool");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(file).process_group(7);
        assert_eq!(
            read(&command, false),
            Some(SpawnOptions { stdio, group: Some(7), holds_nul: false, kill_on_drop: false })
        );
        command.stdin(Stdio::inherit()).stdout(std::io::stderr()).stderr(Stdio::inherit());
        assert_eq!(read(&command, false).unwrap().stdio, [Redirect::Inherit; 3]);
    }

    #[test]
    fn a_nul_byte_is_found_wherever_a_real_spawn_would_refuse_it() {
        let changes: [fn(&mut Command) -> &mut Command; 7] = [
            |command| command.arg("a\0"),
            |command| command.arg0("a\0"),
            |command| command.current_dir("a\0"),
            |command| command.env("a\0", "b"),
            |command| command.env("a", "b\0"),
            |command| command.env_remove("a\0"),
            |command| command.arg("say \"<string-with-nul>"),
        ];
        for change in changes {
            let mut command = Command::new("true");
            let holds_nul = read(change(&mut command), false).unwrap().holds_nul;
            assert_eq!(holds_nul, command.status().is_err(), "{command:?}");
        }
    }

    #[test]
    fn an_argument_cannot_pose_as_a_field() {
        let text = "\n    stdout: Some(\n        MakePipe,\n    ),\n    pgroup: Some(\n        0,\n";
        let plain = SpawnOptions { stdio: [Redirect::Inherit; 3], group: None, holds_nul: false, kill_on_drop: false };
        assert_eq!(read(Command::new(text).arg(text).env(text, text).current_dir(text), false), Some(plain));
    }
}
