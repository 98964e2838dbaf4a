//! The files that reports are written to.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use crate::model::Digest;

/// The mark of a format lies within this many bytes of a file's start.
const HEAD: u64 = 512;

/// A kind of report file. A report replaces only an earlier one of its kind, so a slip of a flag loses nothing.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// What such a file is, such as "the page".
    pub name: &'static str,
    /// What every such file starts with.
    pub start: &'static str,
    /// What follows soon, and tells winddown's from other tools'.
    pub mark: &'static str,
}

impl Format {
    /// Refuses a path that must not be written. Call it before the search, whose result would have nowhere to go.
    pub fn check(self, path: &Path) -> io::Result<()> {
        self.refuse(path).map_err(|error| about(path, &error))
    }

    /// Checks the path, makes its folder if need be, and calls `write`. An error names the file.
    pub fn write(self, path: &Path, write: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
        self.check(path)?;
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| write()).map_err(|error| about(path, &error))
    }

    fn refuse(self, path: &Path) -> io::Result<()> {
        let cause = match fs::metadata(path) {
            _ if is_scenario_name(path) => "that is the name of a scenario file".into(),
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
            Err(error) => return Err(error),
            Ok(found) if found.is_dir() => "it is a folder".into(),
            // A pipe or a terminal has no length, and nothing to lose.
            Ok(found) if found.len() == 0 || !found.is_file() || self.is_of(path)? => return Ok(()),
            Ok(_) => format!("it exists, and is not {} of an earlier run", self.name),
        };
        Err(io::Error::new(ErrorKind::AlreadyExists, format!("{cause}. Name another file for the report")))
    }

    fn is_of(self, path: &Path) -> io::Result<bool> {
        let mut head = Vec::new();
        File::open(path)?.take(HEAD).read_to_end(&mut head)?;
        let head = String::from_utf8_lossy(&head);
        Ok(head.starts_with(self.start) && head.contains(self.mark))
    }
}

fn about(path: &Path, error: &io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display()))
}

/// Whether a file in a folder is taken for a scenario: its name ends in `.toml`, and it is not hidden.
pub fn is_scenario_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
        && path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b"."))
}

const LONGEST_FILE_NAME: usize = 80;

/// A name for a file that is safe on every system. Different texts give different names.
pub fn file_name(text: &str) -> String {
    let is_safe = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let safe: String = text.chars().map(|c| if is_safe(c) { c } else { '-' }).take(LONGEST_FILE_NAME).collect();
    if safe == text && !safe.is_empty() { safe } else { format!("{safe}.{:04x}", Digest::of(text).short()) }
}

/// The test targets of a package may have tests of the same name. Cargo names a binary `target-hash`.
pub(crate) fn test_target() -> Option<String> {
    let program = std::env::current_exe().ok()?;
    let stem = Path::new(&program).file_stem()?.to_str()?;
    let is_hash = |hash: &str| hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    Some(stem.rsplit_once('-').filter(|(_, hash)| is_hash(hash)).map_or(stem, |(target, _)| target).to_owned())
}

#[cfg(test)]
mod tests {
    use super::file_name;

    #[test]
    fn no_name_leads_out_of_the_folder() {
        for name in ["..", "/etc", "a/../..", "", "C:\\", &"x".repeat(999)] {
            let safe = file_name(name);
            assert!(!safe.contains(['/', '\\', ':']) && !safe.contains("..") && safe.len() < 100, "{safe}");
        }
        assert_ne!(file_name("a/b"), file_name("a:b"));
    }
}
