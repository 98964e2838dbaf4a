//! The stories in words, side by side, a row for each event.

use std::fmt::{self, Write};
use std::ops::Range;

use super::lanes::Lanes;
use super::{Run, Text};
use crate::model::Brief;
use crate::report::text::worth_showing;

/// A longer story has its dull stretches folded, in parts that a browser lays out only when they are opened.
const MOST_UNFOLDED: usize = 120;
const FOLD: usize = 1000;
/// Past this many folded rows the rest are left out. A hang may have a million.
const MOST_FOLDED: usize = 25_000;

pub(super) fn write(out: &mut String, runs: &[Run<'_>], lanes: &Lanes<'_>) -> fmt::Result {
    let shown = unfolded(runs);
    let (mut start, mut room) = (0, MOST_FOLDED);
    for stretch in shown.chunk_by(|a, b| a == b) {
        let rows = start..start + stretch.len();
        start = rows.end;
        if stretch[0] || rows.len() < 4 {
            write_rows(out, runs, lanes, rows)?;
            continue;
        }
        let kept = rows.len().min(room);
        room -= kept;
        for first in (rows.start..rows.start + kept).step_by(FOLD) {
            let end = (first + FOLD).min(rows.start + kept);
            write!(out, "<details class=\"fold\"><summary>events {} to {end}</summary>", first + 1)?;
            write_rows(out, runs, lanes, first..end)?;
            writeln!(out, "</details>")?;
        }
        if kept < rows.len() {
            writeln!(out, "<p class=\"fold\">{} events are left out</p>", rows.len() - kept)?;
        }
    }
    Ok(())
}

/// Each story has one row after its last event, for its verdict.
fn unfolded(runs: &[Run<'_>]) -> Vec<bool> {
    let rows = runs.iter().map(|run| run.story.len() + 1).max().unwrap_or(0);
    let mut shown = vec![rows <= MOST_UNFOLDED; rows];
    for run in runs.iter().filter(|run| !run.story.is_empty()) {
        let kept = worth_showing(run.story, run.failure.and_then(|failure| failure.item));
        shown.iter_mut().zip(kept.into_iter().chain([true])).for_each(|(shown, kept)| *shown |= kept);
        if let Some(index) = run.first_difference {
            shown[index.saturating_sub(5)..rows.min(index + 5)].fill(true);
        }
    }
    shown
}

fn write_rows(out: &mut String, runs: &[Run<'_>], lanes: &Lanes<'_>, rows: Range<usize>) -> fmt::Result {
    for index in rows {
        if runs[0].first_difference == Some(index) {
            writeln!(out, "<p class=\"parting\">first difference</p>")?;
        }
        out.push_str("<div class=\"pair\">");
        runs.iter().try_for_each(|run| write_cell(out, run, lanes, index))?;
        writeln!(out, "</div>")?;
    }
    Ok(())
}

fn write_cell(out: &mut String, run: &Run<'_>, lanes: &Lanes<'_>, index: usize) -> fmt::Result {
    let Some(entry) = run.story.get(index) else {
        return match run.failure {
            _ if index > run.story.len() => write!(out, "<div></div>"),
            Some(failure) => {
                write!(
                    out,
                    "<div class=\"verdict bad\">✕ {}: {}</div>",
                    Text(failure.rule.name()),
                    Text(&failure.message)
                )
            }
            None => write!(out, "<div class=\"verdict good\">✓ no rule is broken</div>"),
        };
    };
    let classes = [
        (entry.is_divider(), " stop"),
        (run.is_about_item(entry), " item"),
        (run.first_difference == Some(index), " differs"),
    ];
    let classes: String = classes.into_iter().filter_map(|(applies, class)| applies.then_some(class)).collect();
    let who = if entry.is_divider() { "" } else { &entry.who };
    write!(out, "<div class=\"event{classes}\" id=\"{}{index}\"><time>{}</time>", run.id, Brief(entry.time))?;
    write!(out, "<b class=\"c{}\">{}</b>", lanes.colour(who), Text(who))?;
    write!(out, "<span title=\"{} number {}\">{}", Text(&entry.event), entry.nth, Text(&entry.what))?;
    entry.site.iter().try_for_each(|site| write!(out, " <code>{}</code>", Text(site)))?;
    write!(out, "</span></div>")
}
