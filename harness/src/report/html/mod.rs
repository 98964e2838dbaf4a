//! Outcomes as one HTML page. It has no script, and loads nothing.

mod axis;
mod chart;
mod gathered;
mod lanes;
mod phases;
mod rows;
mod section;

use std::fmt::{self, Write};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::destination::{Format, file_name, test_target};
use super::{Due, Entry, Failure, Outcome};
use crate::model::{Printable, lock};
use gathered::{Gathered, Writer};
use section::Section;

const OPENING: &str = concat!(
    "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n",
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n",
    "<title>winddown report</title>\n<style>\n",
    include_str!("page.css"),
    "</style></head><body>\n",
);
const CLOSING: &str = "</main></body></html>\n";

/// A self-contained HTML page of outcomes. Its `Display` is the HTML.
///
/// A failure has the nearest passing run beside it if its search had [`Search::nearest_pass`](crate::Search).
#[derive(Clone, Debug, Default)]
pub struct Page {
    sections: Vec<Section>,
}

impl Page {
    /// What tells a page from other files.
    pub const FORMAT: Format =
        Format { name: "the page", start: "<!doctype html>", mark: "<title>winddown report</title>" };

    /// A page with no outcome yet.
    pub const fn new() -> Page {
        Page { sections: Vec::new() }
    }

    /// Adds an outcome. `must_break` names the rule that it was meant to break, if it was not meant to pass.
    pub fn add(&mut self, title: &str, outcome: &Outcome, must_break: Option<&str>) {
        self.sections.push(Section::of_outcome(title, outcome, must_break));
    }

    /// Adds something that could not be run, such as a file, and why.
    pub fn add_error(&mut self, title: &str, error: &str) {
        self.sections.push(Section::of_error(title, error));
    }

    /// Writes the page, and makes its folder if need be. An error names the file.
    ///
    /// It replaces only an empty file or an earlier page.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        Page::FORMAT.write(path, || std::fs::write(path, self.to_string()))
    }

    /// Where the page of `test` goes under `WINDDOWN_HTML=target`, unless that file must not be replaced.
    ///
    /// A `target` that ends in `.html` gathers the tests of one command. Any other is a folder, with a page for each.
    pub fn path_for(target: &Path, test: &str) -> io::Result<PathBuf> {
        let target = std::path::absolute(target)?;
        let program = test_target().unwrap_or_default();
        let own_name = format!("{}.html", file_name(&format!("{program}-{}", test.replace("::", "-"))));
        let is_file = target.extension().is_some_and(|it| it.eq_ignore_ascii_case("html") || it == "htm");
        // Under nextest and rustdoc each test is a process, and they would write at once.
        let is_alone = std::env::var_os("NEXTEST").is_some() || program == "rust_out";
        let path = match is_file {
            false => target.join(own_name),
            true if is_alone => target.with_extension(own_name),
            true => target,
        };
        Page::FORMAT.check(&path).map(|()| path)
    }

    /// Writes the page of one `test` to [its path](Page::path_for), and gives that.
    pub fn publish(self, target: &Path, test: &str) -> io::Result<PathBuf> {
        static GATHERED: Mutex<Option<Gathered>> = Mutex::new(None);
        let path = Page::path_for(target, test)?;
        if path != std::path::absolute(target)? {
            return self.write(&path).map(|()| path);
        }
        let mut gathered = lock(&GATHERED);
        let add = || gathered.get_or_insert_with(|| Gathered::resume(&path, Writer::this())).add(self.sections, &path);
        Page::FORMAT.write(&path, add).map(|()| path.clone())
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sections: Vec<&Section> = self.sections.iter().collect();
        sections.sort_by_key(|section| section.standing);
        f.write_str(&opening(&self.sections))?;
        sections.iter().enumerate().try_for_each(|(index, section)| section.write(f, index))?;
        f.write_str(CLOSING)
    }
}

fn opening(sections: &[Section]) -> String {
    let surprises = sections.iter().filter(|section| section.is_surprise()).count();
    let expected = sections.len() - surprises;
    format!("{OPENING}<header><h1>winddown</h1><p>{surprises} failed, {expected} as expected</p></header><main>\n")
}

/// One run, as the chart and the rows show it.
#[derive(Clone, Copy)]
struct Run<'a> {
    /// Unique in the page. Each row's anchor is this and its index.
    id: &'a str,
    story: &'a [Entry],
    deadlines: &'a [Due],
    first_difference: Option<usize>,
    failure: Option<&'a Failure>,
}

impl Run<'_> {
    fn is_about_item(&self, entry: &Entry) -> bool {
        entry.item.is_some() && entry.item == self.failure.and_then(|failure| failure.item)
    }
}

/// Users' text, which stays text between tags and in a quoted attribute.
struct Text<'a>(&'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Printable(self.0).to_string().chars().try_for_each(|c| match c {
            '<' | '>' | '&' | '"' | '\'' => write!(f, "&#{};", c as u32),
            _ => f.write_char(c),
        })
    }
}
