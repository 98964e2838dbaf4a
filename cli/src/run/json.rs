//! The results as JSON.

use std::io::{self, Write};

use serde_json::json;
use winddown_scenarios::internal::{CaseReport, FileReport};

pub fn write(out: &mut impl Write, reports: &[FileReport]) -> io::Result<()> {
    let subject = |case: &CaseReport| {
        json!({
            "name": case.subject,
            "must_break": case.must_break,
            "as_expected": case.is_as_expected(),
            "outcome": case.outcome,
        })
    };
    let file = |report: &FileReport| {
        json!({
            "path": report.path,
            "description": report.description,
            "as_expected": report.is_as_expected(),
            "skipped": report.skipped,
            "error": report.error,
            "notes": report.notes,
            "subjects": report.cases.iter().map(subject).collect::<Vec<_>>(),
        })
    };
    crate::json::write(out, &reports.iter().map(file).collect::<Vec<_>>())
}
