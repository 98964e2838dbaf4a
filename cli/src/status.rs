//! How a command ends.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::process::ExitCode;

use winddown_harness::fake::Printable;

/// The verdict of a command that could run, and its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    AsExpected = 0,
    CheckFailed = 1,
    /// It ran, and its report says why that tested nothing.
    #[cfg(target_os = "linux")]
    Untested = 2,
}

impl Status {
    pub fn of(as_expected: bool) -> Status {
        if as_expected { Status::AsExpected } else { Status::CheckFailed }
    }
}

/// An error is a reason why the command could not run.
pub type Ended = Result<Status, Box<dyn Error>>;

pub fn exit_code(ended: Ended) -> ExitCode {
    match ended {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            // A reader that has seen enough, such as `head`, wants no message.
            if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
                let text = error.to_string();
                let (cause, detail) = text.split_once('\n').unwrap_or((&text, ""));
                eprintln!("{}", format!("error: {}\n{}", Printable(cause), Printable(detail).indented()).trim_end());
            }
            ExitCode::from(2)
        }
    }
}
