//! The results as JUnit XML: a suite for each file, and a case for each subject.

use std::io;
use std::path::Path;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use winddown_harness::fake::Printable;
use winddown_scenarios::FileReport;

struct Case {
    name: String,
    took: Duration,
    /// The element that tells of anything but a success, with its message and its text.
    remark: Option<(&'static str, String, String)>,
}

pub fn write(path: &Path, reports: &[FileReport]) -> io::Result<()> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder
        .and_then(|()| std::fs::write(path, document(reports)?))
        .map_err(|error| io::Error::new(error.kind(), format!("cannot write {}: {error}", path.display())))
}

fn cases(report: &FileReport) -> Vec<Case> {
    let subjects = report.cases.iter().map(|case| Case {
        name: case.subject.clone(),
        took: case.took,
        remark: (!case.is_as_expected()).then(|| ("failure", case.gist(), case.outcome.to_string())),
    });
    let error = report.error.iter().map(|error| ("error", error.message.clone(), error.to_string()));
    let skipped = report.skipped.then(|| ("skipped", "in another shard".into(), String::new()));
    let whole = |remark| Case { name: report.path.clone(), took: Duration::ZERO, remark: Some(remark) };
    subjects.chain(error.chain(skipped).map(whole)).collect()
}

fn document(reports: &[FileReport]) -> io::Result<Vec<u8>> {
    let suites: Vec<(String, Vec<Case>)> = reports.iter().map(|report| (line(&report.path), cases(report))).collect();
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let all = totals("winddown", suites.iter().flat_map(|(_, cases)| cases));
    xml.create_element("testsuites").with_attributes(borrowed(&all)).write_inner_content(|xml| {
        for (file, cases) in &suites {
            let own = totals(file, cases.iter());
            let suite = xml.create_element("testsuite").with_attributes(borrowed(&own));
            suite.write_inner_content(|xml| cases.iter().try_for_each(|case| write_case(xml, file, case)))?;
        }
        Ok(())
    })?;
    Ok(xml.into_inner())
}

fn write_case(xml: &mut Writer<Vec<u8>>, file: &str, case: &Case) -> io::Result<()> {
    let attributes = [("name", line(&case.name)), ("classname", file.into()), ("time", seconds(case.took))];
    let element = xml.create_element("testcase").with_attributes(borrowed(&attributes));
    let Some((kind, message, text)) = &case.remark else { return element.write_empty().map(drop) };
    let (message, text) = (line(message), text.lines().map(line).collect::<Vec<_>>().join("\n"));
    let remark = |xml: &mut Writer<_>| {
        xml.create_element(*kind)
            .with_attribute(("message", &*message))
            .write_text_content(BytesText::new(&text))
            .map(drop)
    };
    element.write_inner_content(remark).map(drop)
}

fn totals<'a>(name: &str, cases: impl Iterator<Item = &'a Case> + Clone) -> [(&'static str, String); 6] {
    let count =
        |kind| cases.clone().filter(|case| case.remark.as_ref().is_some_and(|it| it.0 == kind)).count().to_string();
    [
        ("name", name.into()),
        ("tests", cases.clone().count().to_string()),
        ("failures", count("failure")),
        ("errors", count("error")),
        ("skipped", count("skipped")),
        ("time", seconds(cases.clone().map(|case| case.took).sum())),
    ]
}

fn borrowed<'a>(attributes: &'a [(&'static str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    attributes.iter().map(|(name, value)| (*name, &**value))
}

fn seconds(time: Duration) -> String {
    format!("{:.3}", time.as_secs_f64())
}

/// XML has no way to write a control character or these two.
fn line(text: &str) -> String {
    Printable(text).to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
