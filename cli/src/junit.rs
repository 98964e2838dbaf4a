//! The results as JUnit XML: a suite for each file, and a case for each subject.

use std::io;
use std::path::{Component, Path};
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use winddown_harness::fake::Printable;
use winddown_harness::internal::Format;
use winddown_scenarios::internal::FileReport;

pub const FORMAT: Format = Format { name: "the JUnit report", start: "<?xml", mark: r#"<testsuites name="winddown""# };

struct Case {
    name: String,
    took: Duration,
    verdict: Verdict,
    /// The gist, and the whole report.
    message: String,
    text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    AsExpected,
    Failure,
    Error,
}

/// A file of another shard is left out, so that the shards' reports together have each case as it ran.
pub fn write(path: &Path, reports: &[FileReport]) -> io::Result<()> {
    let suites = reports.iter().filter(|report| !report.skipped).map(|report| (&*report.path, cases(report)));
    FORMAT.write(path, || std::fs::write(path, document(&suites.collect::<Vec<_>>())?))
}

fn cases(report: &FileReport) -> Vec<Case> {
    let subjects = report.cases.iter().map(|case| Case {
        name: case.subject.clone(),
        took: case.took,
        verdict: if case.is_as_expected() { Verdict::AsExpected } else { Verdict::Failure },
        message: case.gist(),
        text: case.outcome.to_string(),
    });
    let error = report.error.iter().map(|error| Case {
        name: report.path.clone(),
        took: Duration::ZERO,
        verdict: Verdict::Error,
        message: error.message.clone(),
        text: error.to_string(),
    });
    subjects.chain(error).collect()
}

/// Every attribute is one that the schema of Jenkins's xUnit plugin allows, since that refuses any other.
fn document(suites: &[(&str, Vec<Case>)]) -> io::Result<Vec<u8>> {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = totals("winddown", suites.iter().flat_map(|(_, cases)| cases));
    xml.create_element("testsuites").with_attributes(borrowed(&all)).write_inner_content(|xml| {
        for (path, cases) in suites {
            let (file, class) = (line(path), line(&class_name(path)));
            let own = totals(&file, cases.iter());
            let suite = xml.create_element("testsuite").with_attributes(borrowed(&own).chain([("file", &*file)]));
            suite.write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(xml, &class, case)))?;
        }
        Ok(())
    })?;
    Ok(xml.into_inner())
}

/// Readers split it at its dots, as they would Java's, so `queue/late-reply.toml` is `queue.late-reply`.
fn class_name(path: &str) -> String {
    let parts = Path::new(path.strip_suffix(".toml").unwrap_or(path)).components();
    let names = parts.filter(|part| matches!(part, Component::Normal(_)));
    names.map(|name| name.as_os_str().to_string_lossy().replace('.', "_")).collect::<Vec<_>>().join(".")
}

fn write_case(xml: &mut Writer<Vec<u8>>, class: &str, case: &Case) -> io::Result<()> {
    let attributes = [("name", line(&case.name)), ("classname", class.into()), ("time", seconds(case.took))];
    let (message, text) = (line(&case.message), case.text.lines().map(line).collect::<Vec<_>>().join("\n"));
    let report = |xml: &mut Writer<_>| {
        let element = match case.verdict {
            Verdict::AsExpected => xml.create_element("system-out"),
            Verdict::Failure => xml.create_element("failure").with_attribute(("message", &*message)),
            Verdict::Error => xml.create_element("error").with_attribute(("message", &*message)),
        };
        element.write_text_content(BytesText::new(&text)).map(drop)
    };
    xml.create_element("testcase").with_attributes(borrowed(&attributes)).write_inner_content(report).map(drop)
}

fn totals<'a>(name: &str, cases: impl Iterator<Item = &'a Case> + Clone) -> [(&'static str, String); 5] {
    let count = |verdict| cases.clone().filter(|case| case.verdict == verdict).count().to_string();
    [
        ("name", name.into()),
        ("tests", cases.clone().count().to_string()),
        ("failures", count(Verdict::Failure)),
        ("errors", count(Verdict::Error)),
        ("time", seconds(cases.clone().map(|case| case.took).sum())),
    ]
}

fn borrowed<'a>(attributes: &'a [(&'static str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    attributes.iter().map(|(name, value)| (*name, &**value))
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

fn line(text: &str) -> String {
    Printable(text).to_string()
}
