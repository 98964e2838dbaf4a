//! The files that a command writes beside what it prints.

use std::io;
use std::path::{Path, PathBuf};

use winddown_harness::Page;
use winddown_scenarios::internal::FileReport;

use crate::junit;

#[derive(Clone, clap::Args)]
pub struct Outputs {
    /// Write a page that shows each outcome
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Outputs {
    /// These, with `html` if no flag names a page. Refuses a path whose report would replace anything but its like.
    pub fn checked<'a>(&self, html: Option<PathBuf>, inputs: impl Iterator<Item = &'a Path>) -> io::Result<Outputs> {
        let outputs = Outputs { html: self.html.clone().or(html), junit: self.junit.clone() };
        let place = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path));
        let mut taken: Vec<_> = inputs.filter_map(|input| Some((place(input).ok()?, "an input"))).collect();
        for (path, format) in [(&outputs.html, Page::FORMAT), (&outputs.junit, junit::FORMAT)] {
            let Some(path) = path else { continue };
            format.check(path)?;
            let place = place(path)?;
            if let Some((_, what)) = taken.iter().find(|(other, _)| *other == place) {
                return Err(io::Error::other(format!("cannot write {}: it is also {what}", path.display())));
            }
            taken.push((place, format.name));
        }
        Ok(outputs)
    }

    /// One that cannot be written does not cost the other.
    pub fn write(&self, page: impl FnOnce() -> Page, reports: &[FileReport]) -> io::Result<()> {
        let junit = self.junit.iter().try_for_each(|path| junit::write(path, reports));
        junit.and(self.html.as_ref().map_or(Ok(()), |path| page().write(path)))
    }
}
