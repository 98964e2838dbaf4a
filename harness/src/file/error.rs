//! What is wrong with a file, and where.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::model::Printable;

/// How many characters of the line are shown on each side of the fault.
const CONTEXT: usize = 80;

/// A file's text.
#[derive(Debug)]
pub(super) struct Source {
    pub(super) path: PathBuf,
    pub(super) text: String,
}

/// A file that cannot be used. Its `Display` gives the place, the cause and the offending line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct FileError {
    /// The file or folder.
    pub path: String,
    /// The line, from 1, unless the fault lies with the whole file.
    pub line: Option<usize>,
    /// The text of that line.
    pub text: Option<String>,
    /// The cause, and what would be valid.
    pub message: String,
}

impl FileError {
    /// A fault of a whole file or folder.
    pub fn new(path: &Path, message: impl fmt::Display) -> FileError {
        FileError { path: path.display().to_string(), line: None, text: None, message: message.to_string() }
    }
}

impl Source {
    pub(super) fn error(&self, offset: usize, message: impl fmt::Display) -> FileError {
        let (before, after) = self.text.split_at_checked(offset).unwrap_or((&self.text, ""));
        let mut start: Vec<char> = before.chars().rev().take_while(|c| *c != '\n').take(CONTEXT).collect();
        start.reverse();
        let text: String = start.into_iter().chain(after.chars().take_while(|c| *c != '\n').take(CONTEXT)).collect();
        FileError {
            line: Some(before.matches('\n').count() + 1),
            text: Some(text.trim().replace('\t', " ")),
            ..FileError::new(&self.path, message)
        }
    }
}

impl fmt::Display for FileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{}{line}: {}", Printable(&self.path), Printable(&self.message))?;
        match (self.line, &self.text) {
            (Some(line), Some(text)) if !text.is_empty() => write!(f, "\n{line:>6} | {}", Printable(text)),
            _ => Ok(()),
        }
    }
}

impl std::error::Error for FileError {}
