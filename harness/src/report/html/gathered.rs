//! The page that the tests of a command share. It is whole after each test, since any may be the last.

use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::section::Section;
use super::{CLOSING, opening};
use crate::report::destination::{file_name, test_target};

/// One test binary among those that a `cargo test` starts, one after another.
#[derive(Default)]
pub(super) struct Writer {
    /// What the binaries of one command have in common, where the system tells it.
    command: Option<u32>,
    target: String,
}

impl Writer {
    pub(super) fn this() -> Writer {
        #[cfg(unix)]
        let command = Some(std::os::unix::process::parent_id());
        #[cfg(not(unix))]
        let command = None;
        Writer { command, target: file_name(&test_target().unwrap_or_default()) }
    }

    fn label(&self) -> String {
        self.command.map(|command| format!("{command} {}", self.target)).unwrap_or_default()
    }

    fn follows(&self, label: &str) -> bool {
        label
            .split_once(' ')
            .is_some_and(|(command, target)| command.parse().ok() == self.command && target != self.target)
    }
}

#[derive(Default)]
pub(super) struct Gathered {
    writer: Writer,
    /// In the order of the page.
    sections: Vec<Section>,
    /// Where each section starts in the file, and then where the closing does.
    starts: Vec<u64>,
    path: PathBuf,
}

impl Gathered {
    /// Takes over what the command's earlier binaries wrote, or one that passes would wipe out their failures.
    pub(super) fn resume(path: &Path, writer: Writer) -> Gathered {
        let page = path.is_file().then(|| std::fs::read_to_string(path).ok()).flatten().unwrap_or_default();
        let earlier = Section::all_in(page.strip_suffix(CLOSING).unwrap_or_default());
        Gathered { sections: earlier.filter(|it| writer.follows(&it.by)).collect(), writer, ..Gathered::default() }
    }

    /// Rewrites the file from the first new section on. Tests start in the order of their names, so that is little.
    pub(super) fn add(&mut self, sections: Vec<Section>, path: &Path) -> io::Result<()> {
        let mut kept = self.sections.len();
        for mut new in sections {
            new.by = self.writer.label();
            let index = self.sections.partition_point(|old| (old.standing, &old.title) <= (new.standing, &new.title));
            self.sections.insert(index, new);
            kept = kept.min(index);
        }
        // A write that fails leaves nothing to build on.
        let mut starts = std::mem::take(&mut self.starts);
        let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
        let (opening, length) = (opening(&self.sections), file.metadata()?.len());
        let is_as_left = self.path == path && starts.last().is_some_and(|end| end + CLOSING.len() as u64 == length);
        if !is_as_left || starts[0] != opening.len() as u64 {
            (starts, kept) = (vec![opening.len() as u64], 0);
        }
        starts.truncate(kept + 1);

        let (from, mut rest) = (starts[kept], String::new());
        for (index, section) in self.sections.iter().enumerate().skip(kept) {
            section.write(&mut rest, index).expect("a String takes any text");
            starts.push(from + rest.len() as u64);
        }
        rest += CLOSING;
        file.write_all(opening.as_bytes())?;
        file.seek(SeekFrom::Start(from))?;
        file.write_all(rest.as_bytes())?;
        file.set_len(from + rest.len() as u64)?;
        (self.starts, self.path) = (starts, path.to_owned());
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Outcome, Page, Rule, Violation};

    #[test]
    fn the_file_is_the_whole_page_after_each_test_in_any_order() {
        let path = std::env::temp_dir().join(format!("winddown-gathered-{}.html", std::process::id()));
        let (mut gathered, mut page, mut random) = (Gathered::default(), Page::new(), fastrand::Rng::with_seed(1));
        let outcome = Outcome::Failed(Box::new(Violation::new(Rule::OVERRUN, "late").into()));
        for test in 0..40 {
            let must_break = random.bool().then_some(Rule::OVERRUN.name());
            let section = Section::of_outcome(&format!("test {}", random.u16(..)), &outcome, must_break);
            if test % 15 == 0 {
                std::fs::write(&path, "another page".repeat(10_000)).unwrap();
            }
            gathered.add(vec![section.clone()], &path).unwrap();
            page.sections.push(section);
            page.sections.sort_by(|a, b| a.title.cmp(&b.title));
            assert_eq!(std::fs::read_to_string(&path).unwrap(), page.to_string());
        }
        std::fs::remove_file(path).unwrap();
    }

    #[test]
    fn a_binary_keeps_what_the_others_of_its_command_wrote_and_nothing_older() {
        let path = std::env::temp_dir().join(format!("winddown-resumed-{}.html", std::process::id()));
        let outcome = Outcome::Failed(Box::new(Violation::new(Rule::OVERRUN, "late").into()));
        let titles_after = |command, target: &str, title: &str| {
            let mut gathered = Gathered::resume(&path, Writer { command: Some(command), target: target.into() });
            gathered.add(vec![Section::of_outcome(title, &outcome, None)], &path).unwrap();
            let page = std::fs::read_to_string(&path).unwrap();
            let titles: String = page.split("<b>").skip(1).map(|rest| &rest[..1]).collect();
            assert!(page.contains(&format!("{} failed, 0 as expected", titles.len())));
            titles
        };
        assert_eq!(titles_after(1, "unit", "a"), "a");
        assert_eq!(titles_after(1, "shutdown", "b"), "ab");
        assert_eq!(titles_after(1, "shutdown", "c"), "ac");
        assert_eq!(titles_after(2, "unit", "d"), "d");
        std::fs::remove_file(path).unwrap();
    }
}
