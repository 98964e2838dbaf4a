//! One outcome on the page.

use std::fmt::{self, Write};

use super::axis::Axis;
use super::lanes::Lanes;
use super::{Run, Text, chart, rows};
use crate::model::{Digest, Printable, without_colour};
use crate::report::text::{closing_lines, origin};
use crate::report::{Failure, Outcome};

/// In the order of the page.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Failed,
    BadFile,
    FailedAsExpected,
    Passed,
}

impl Standing {
    const ALL: [Standing; 4] = [Standing::Failed, Standing::BadFile, Standing::FailedAsExpected, Standing::Passed];

    fn badge(self) -> &'static str {
        match self {
            Standing::Failed => r#"<span class="badge bad">failed</span>"#,
            Standing::BadFile => r#"<span class="badge bad">bad file</span>"#,
            Standing::FailedAsExpected => r#"<span class="badge known">failed as expected</span>"#,
            Standing::Passed => r#"<span class="badge good">passed</span>"#,
        }
    }
}

/// Users' text is escaped, so this starts a section wherever it stands.
const START: &str = "<details class=\"case\" data-by=\"";

#[derive(Clone, Debug)]
pub(super) struct Section {
    pub(super) title: String,
    pub(super) standing: Standing,
    /// Which test binary wrote it, on a page that several share.
    pub(super) by: String,
    /// The HTML from the badge on.
    rest: String,
}

impl Section {
    pub(super) fn of_outcome(title: &str, outcome: &Outcome, must_break: Option<&str>) -> Section {
        let broken = outcome.failure().map(|failure| failure.rule.name());
        let (standing, gist) = match (broken, must_break) {
            (None, None) => (Standing::Passed, String::new()),
            (Some(broken), None) => (Standing::Failed, broken.to_owned()),
            (Some(broken), Some(rule)) if broken == rule => (Standing::FailedAsExpected, broken.to_owned()),
            (_, Some(rule)) => (Standing::Failed, format!("was meant to break “{rule}”")),
        };
        let mut body = String::new();
        let written = match outcome {
            Outcome::Passed(summary) => write_block(&mut body, &summary.to_string()),
            Outcome::Failed(failure) => write_failure(&mut body, failure, Digest::of(title)),
        };
        written.expect("a String takes any text");
        Section::new(title, standing, &gist, &body)
    }

    pub(super) fn of_error(title: &str, error: &str) -> Section {
        let mut body = String::new();
        write_block(&mut body, error).expect("a String takes any text");
        Section::new(title, Standing::BadFile, "", &body)
    }

    fn new(title: &str, standing: Standing, gist: &str, body: &str) -> Section {
        let rest = format!(
            " <b>{}</b> <span class=\"muted\">{}</span></summary>\n{body}</details>\n",
            Text(title),
            Text(gist)
        );
        Section { title: title.to_owned(), standing, by: String::new(), rest }
    }

    /// The sections that were written into `html`, without their titles.
    pub(super) fn all_in(html: &str) -> impl Iterator<Item = Section> {
        html.split(START).skip(1).filter_map(|section| {
            let (by, rest) = section.split_once('"')?;
            let rest = rest.split_once("<summary>")?.1;
            let (standing, rest) =
                Standing::ALL.into_iter().find_map(|it| Some((it, rest.strip_prefix(it.badge())?)))?;
            Some(Section { title: String::new(), standing, by: by.to_owned(), rest: rest.to_owned() })
        })
    }

    pub(super) fn is_surprise(&self) -> bool {
        self.standing < Standing::FailedAsExpected
    }

    /// `index` is its place on the page.
    pub(super) fn write(&self, out: &mut impl Write, index: usize) -> fmt::Result {
        let open = index == 0 || (self.is_surprise() && index < 5);
        let open = if open { " open" } else { "" };
        write!(out, "{START}{}\"{open}><summary>{}{}", self.by, self.standing.badge(), self.rest)
    }
}

fn write_block(out: &mut String, text: &str) -> fmt::Result {
    out.push_str("<pre>");
    text.lines().try_for_each(|line| writeln!(out, "{}", Text(&without_colour(line))))?;
    writeln!(out, "</pre>")
}

fn write_failure(out: &mut String, failure: &Failure, id: Digest) -> fmt::Result {
    writeln!(out, "<h2><span class=\"rule\">{}:</span> {}</h2>", Text(failure.rule.name()), Text(&failure.message))?;
    for other in &failure.also {
        writeln!(out, "<p>also <span class=\"rule\">{}:</span> {}</p>", Text(other.rule.name()), Text(&other.message))?;
    }
    writeln!(out, "<p class=\"muted\">{}</p>", Text(&origin(failure).unwrap_or_default()))?;
    if !failure.story.is_empty() {
        write_runs(out, failure, id.0 as u32)?;
    }
    failure.detail.iter().try_for_each(|detail| write_block(out, &Printable(detail).indented()))?;
    write_block(out, &closing_lines(failure).join("\n"))
}

fn write_runs(out: &mut String, failure: &Failure, id: u32) -> fmt::Result {
    let ids = (format!("f{id:x}-"), format!("p{id:x}-"));
    let first_difference = failure.nearest_pass.as_ref().map(|passing| passing.first_difference);
    let (story, deadlines) = (&failure.story, &failure.deadlines);
    let mut runs = vec![Run { id: &ids.0, story, deadlines, first_difference, failure: Some(failure) }];
    runs.extend(failure.nearest_pass.iter().map(|passing| Run {
        id: &ids.1,
        story: &passing.story,
        deadlines: &passing.deadlines,
        first_difference,
        failure: None,
    }));
    let (axis, lanes) = (Axis::of(&runs), Lanes::of(&runs));
    writeln!(out, "<div class=\"runs\"><div class=\"pair\">")?;
    for run in &runs {
        let heading = if run.failure.is_some() { "The failing run" } else { "The nearest passing run" };
        write!(
            out,
            "<figure><figcaption>{heading} <span class=\"muted\">{} events</span></figcaption>",
            run.story.len()
        )?;
        chart::write(out, run, &axis, &lanes)?;
        writeln!(out, "</figure>")?;
    }
    if runs.len() == 1 {
        writeln!(out, "<p class=\"muted\">No passing run near this one is known.</p>")?;
    }
    let clock = if failure.level.is_exact() { "Virtual" } else { "Real" };
    write!(out, "</div><p class=\"legend muted\">{clock} time runs to the right. ")?;
    writeln!(out, "Events of one instant are spread out in order, and the shaded waits between are shortened.</p>")?;
    rows::write(out, &runs, &lanes)?;
    writeln!(out, "</div>")
}
