//! The results for a terminal.

use std::io::{self, Write};

use winddown_harness::fake::Printable;
use winddown_scenarios::internal::FileReport;

/// A line for each subject, and the report of each surprise. With `in_full`, the other reports too.
pub fn write_file(out: &mut impl Write, report: &FileReport, in_full: bool) -> io::Result<()> {
    for case in &report.cases {
        writeln!(out, "{:6} {}", if case.is_as_expected() { "ok" } else { "FAILED" }, report.heading(case))?;
        if in_full || !case.is_as_expected() {
            writeln!(out, "\n{}\n", case.outcome)?;
        }
    }
    report.notes.iter().try_for_each(|note| writeln!(out, "note:  {}: {}", Printable(&report.path), Printable(note)))
}

pub fn write_totals(out: &mut impl Write, reports: &[FileReport]) -> io::Result<()> {
    let count = |is_such: fn(&FileReport) -> bool| reports.iter().filter(|report| is_such(report)).count();
    let totals = [
        (count(|report| report.is_as_expected() && !report.skipped), "as expected"),
        (count(|report| !report.is_as_expected() && report.error.is_none()), "failed"),
        (count(|report| report.error.is_some()), "bad"),
        (count(|report| report.skipped), "in other shards"),
    ];
    let totals = totals.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
    writeln!(out, "{}: {}", files(reports.len()), totals.collect::<Vec<_>>().join(", "))
}

pub fn files(count: usize) -> String {
    if count == 1 { "1 file".into() } else { format!("{count} files") }
}
