//! A failure as text for a terminal.

use std::fmt::{self, Write};

use super::failure::{Failure, Recurrence};
use super::story::{Entry, EntryKind};
use crate::time::Brief;

/// A longer story keeps only the lines about the item, around the stop request, and at the end.
const LONGEST_STORY: usize = 30;
const WIDEST_TEXT: usize = 60;

/// Shows text that came from a user or a program, with its control characters escaped.
#[derive(Clone, Copy, Debug)]
pub struct Printable<'a>(pub &'a str);

impl fmt::Display for Printable<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::with_capacity(self.0.len());
        for c in self.0.chars() {
            if c.is_control() { write!(text, "{}", c.escape_debug())? } else { text.push(c) }
        }
        f.pad(&text)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.rule, Printable(&self.message))?;
        for other in self.also.iter().take(3) {
            write!(f, "\nalso {}: {}", other.rule, Printable(&other.message))?;
        }
        match (&self.script, self.story.len()) {
            (Some(_), 1) => write!(f, "\nfound in run {}, shrunk to 1 step ({})", self.runs, self.level)?,
            (Some(_), steps) => write!(f, "\nfound in run {}, shrunk to {steps} steps ({})", self.runs, self.level)?,
            (None, _) if self.runs > 0 => write!(f, "\nafter {} runs ({})", self.runs, self.level)?,
            (None, _) => {}
        }
        if !self.story.is_empty() {
            f.write_char('\n')?;
            timeline(f, &self.story, self.item)?;
        }
        if let Some(detail) = &self.detail {
            f.write_char('\n')?;
            detail.lines().try_for_each(|line| write!(f, "\n{}", Printable(&without_colour(line))))?;
        }
        let notes =
            self.notes.iter().cloned().chain(self.recurrence.map(|seen| recurrence(seen, self.level.real_time)));
        let mut closing: Vec<String> = notes.map(|note| format!("note: {}", Printable(&note))).collect();
        closing.extend(Some(self.rule.hint().to_owned()).filter(|hint| !hint.is_empty()));
        closing.extend(self.replay.iter().map(|command| format!("replay: {command}")));
        if closing.is_empty() { Ok(()) } else { write!(f, "\n\n{}", closing.join("\n")) }
    }
}

/// Drops the colour codes that `pretty_assertions` puts in a diff or in a panic's message.
pub(super) fn without_colour(text: &str) -> String {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next().into_iter();
    first.chain(pieces.map(|piece| piece.split_once('m').map_or(piece, |(_, rest)| rest))).collect()
}

fn recurrence(Recurrence { recurred, reruns }: Recurrence, real_time: bool) -> String {
    let cause = match real_time {
        true => "in real time",
        false => {
            "with the same choices: the program tosses coins of its own (`select!`, `HashMap`, `rand`), so a replay retries"
        }
    };
    format!("it recurred in {recurred} of {reruns} reruns {cause}")
}

fn timeline(f: &mut fmt::Formatter<'_>, story: &[Entry], item: Option<u64>) -> fmt::Result {
    let kept = worth_showing(story, item);
    let shown = || story.iter().zip(&kept).filter(|(entry, kept)| **kept && !is_divider(entry)).map(|(entry, _)| entry);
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
            _ if is_divider(entry) => write!(f, "{:-<who$} {} ------", "", entry.what)?,
            Some(site) => write!(f, "{:who$} {:what$}  {site}", Printable(&entry.who), Printable(&entry.what))?,
            None => write!(f, "{:who$} {}", Printable(&entry.who), Printable(&entry.what))?,
        }
    }
    Ok(())
}

fn is_divider(entry: &Entry) -> bool {
    matches!(entry.kind, EntryKind::Stop | EntryKind::Kill)
}

fn worth_showing(story: &[Entry], item: Option<u64>) -> Vec<bool> {
    let mut kept = vec![story.len() <= LONGEST_STORY; story.len()];
    let about_item = story.iter().enumerate().filter(|(_, entry)| item.is_some() && entry.item == item);
    for (index, _) in about_item.clone().take(6).chain(about_item.rev().take(6)) {
        kept[index] = true;
    }
    let landmarks = story.iter().enumerate().filter(|(_, entry)| entry.kind != EntryKind::Event).take(4);
    for index in landmarks.map(|(index, _)| index).chain([story.len() - 1]) {
        kept[index.saturating_sub(5)..story.len().min(index + 5)].fill(true);
    }
    kept
}
