//! A failure as text for a terminal.

use std::collections::HashSet;
use std::fmt::{self, Write};

use super::failure::{Failure, Recurrence, Saved};
use super::story::{Entry, EntryKind};
use crate::model::{Brief, Printable};

/// A longer story keeps only the lines about the item, around the stop request and at the end, and those that
/// repeat no earlier line if they are few.
const LONGEST_STORY: usize = 30;
const WIDEST_TEXT: usize = 60;

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", Printable(self.rule.name()), Printable(&self.message))?;
        for other in self.also.iter().take(3) {
            write!(f, "\nalso {}: {}", Printable(other.rule.name()), Printable(&other.message))?;
        }
        origin(self).iter().try_for_each(|origin| write!(f, "\n{origin}"))?;
        if !self.story.is_empty() {
            write!(f, "\n{}", timeline(self))?;
        }
        if let Some(detail) = &self.detail {
            write!(f, "\n\n{}", Printable(detail).indented())?;
        }
        let closing = closing_lines(self);
        if closing.is_empty() { Ok(()) } else { write!(f, "\n\n{}", closing.join("\n")) }
    }
}

/// How the failure came to light.
pub(super) fn origin(failure: &Failure) -> Option<String> {
    let Failure { runs, level, .. } = failure;
    match (&failure.saved, &failure.script, failure.story.len()) {
        (_, Some(_), _) if failure.off_script && failure.replayed => {
            Some(format!("in a run that could not follow the pinned ordering to its stop request ({level})"))
        }
        (Some(Saved::Recurred { .. }), ..) => Some(format!("a saved failure is back, ahead of the search ({level})")),
        (Some(Saved::Stale { .. }), ..) => None,
        (_, Some(_), _) if failure.replayed => Some(format!("in the pinned ordering ({level})")),
        // A run that is not exact costs too much to shrink far, if at all.
        (_, Some(_), _) if !level.is_exact() => Some(format!("found in run {runs} ({level})")),
        (_, Some(_), 1) => Some(format!("found in run {runs}, shrunk to 1 step ({level})")),
        (_, Some(_), steps) => Some(format!("found in run {runs}, shrunk to {steps} steps ({level})")),
        (_, None, _) if *runs == 1 => Some(format!("after 1 run ({level})")),
        (_, None, _) => (*runs > 0).then(|| format!("after {runs} runs ({level})")),
    }
}

/// The notes, the advice, the files, and last the command to run next.
pub(super) fn closing_lines(failure: &Failure) -> Vec<String> {
    let recurrence = failure.recurrence.map(|seen| recurrence(seen, failure.level.is_exact()));
    let notes = failure.notes.iter().chain(&recurrence);
    let mut lines: Vec<String> = notes.map(|note| format!("note: {}", Printable(note))).collect();
    let is_stale = matches!(failure.saved, Some(Saved::Stale { .. }));
    lines.extend(Some(Printable(failure.rule.hint()).to_string()).filter(|hint| !hint.is_empty() && !is_stale));
    lines.extend(failure.saved.as_ref().map(|saved| match saved {
        Saved::Written { path } => format!("saved: {} runs first from now on. Commit it", Printable(path)),
        Saved::Recurred { path } => format!("saved in: {}", Printable(path)),
        Saved::Stale { path } => format!(
            "The ordering of this saved failure can no longer happen, so it guards nothing. The search itself passes.\n\
             If an event was renamed, mend the step. If the program has changed for good, delete {}",
            Printable(path)
        ),
        Saved::Unwritten { path, cause, text } => {
            format!("not saved: {}. To keep it, put this in {}\n-----\n{text}-----", Printable(cause), Printable(path))
        }
    }));
    lines.extend(failure.page.iter().map(|page| format!("page: {}", Printable(page))));
    lines.extend(failure.replay.iter().map(|command| format!("replay: {}", Printable(command))));
    lines
}

fn recurrence(Recurrence { recurred, reruns }: Recurrence, is_exact: bool) -> String {
    let cause = match is_exact {
        false => "in real time",
        true => {
            "with the same choices: the program tosses coins of its own (`select!`, `HashMap`, `rand`), so a replay retries"
        }
    };
    format!("it recurred in {recurred} of {reruns} reruns {cause}")
}

/// The story as a table, each row after a line break.
pub(crate) fn timeline(failure: &Failure) -> String {
    let mut text = String::new();
    write_timeline(&mut text, &failure.story, failure.item).expect("a String takes any text");
    text
}

fn write_timeline(f: &mut String, story: &[Entry], item: Option<u64>) -> fmt::Result {
    let kept = worth_showing(story, item);
    let shown =
        || story.iter().zip(&kept).filter(|(entry, kept)| **kept && !entry.is_divider()).map(|(entry, _)| entry);
    let who = shown().map(|entry| entry.who.chars().count()).fold(6, usize::max);
    let what =
        shown().map(|entry| entry.what.chars().count()).filter(|width| *width <= WIDEST_TEXT).fold(0, usize::max);
    write!(f, "\n{:>10}  {:who$} what", "time", "who")?;
    let mut skipped = 0;
    for (entry, kept) in story.iter().zip(&kept) {
        if !kept {
            skipped += 1;
            continue;
        }
        if skipped > 0 {
            write!(f, "\n{:>10}  ({} more)", "...", std::mem::take(&mut skipped))?;
        }
        write!(f, "\n{:>10}  ", Brief(entry.time))?;
        match &entry.site {
            _ if entry.is_divider() => write!(f, "{:-<who$} {} ------", "", Printable(&entry.what))?,
            Some(site) => {
                write!(f, "{:who$} {:what$}  {}", Printable(&entry.who), Printable(&entry.what), Printable(site))?
            }
            None => write!(f, "{:who$} {}", Printable(&entry.who), Printable(&entry.what))?,
        }
    }
    Ok(())
}

pub(super) fn worth_showing(story: &[Entry], item: Option<u64>) -> Vec<bool> {
    let mut kept = vec![story.len() <= LONGEST_STORY; story.len()];
    let about_item = story.iter().enumerate().filter(|(_, entry)| item.is_some() && entry.item == item);
    for (index, _) in about_item.clone().take(6).chain(about_item.rev().take(6)) {
        kept[index] = true;
    }
    let landmarks =
        story.iter().enumerate().filter(|(_, entry)| !matches!(entry.kind, EntryKind::Event | EntryKind::Log)).take(4);
    for index in landmarks.map(|(index, _)| index).chain([story.len() - 1]) {
        kept[index.saturating_sub(5)..story.len().min(index + 5)].fill(true);
    }
    // A polling loop makes a story long, and what happened only once must not go with its repeats.
    let mut seen = HashSet::new();
    let firsts = (0..story.len()).filter(|index| seen.insert((&story[*index].event, story[*index].item)));
    let firsts: Vec<_> = firsts.take(LONGEST_STORY + 1).collect();
    if firsts.len() <= LONGEST_STORY {
        firsts.into_iter().for_each(|index| kept[index] = true);
    }
    kept
}
