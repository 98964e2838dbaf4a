//! One run as a picture: a lane for each task and fake, with time running to the right.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::axis::Axis;
use super::lanes::{COLOURS, Lanes};
use super::{Run, Text, phases};
use crate::model::Brief;
use crate::report::EntryKind;

const WIDTH: f64 = 640.0;
const LEFT: f64 = 96.0;
const RIGHT: f64 = WIDTH - 8.0;
const LINE: f64 = 15.0;
const LANE: f64 = 24.0;
/// Roughly, for telling whether a label fits.
const LETTER: f64 = 7.0;
const LABEL_LINES: usize = 4;
const MOST_MARKS: usize = 6;
/// Up to this many events, a line joins each to the next.
const MOST_JOINED: usize = 150;

/// A labelled line across the lanes.
struct Mark {
    x: f64,
    class: &'static str,
    label: String,
}

pub(super) fn write(out: &mut String, run: &Run<'_>, axis: &Axis, lanes: &Lanes<'_>) -> fmt::Result {
    let xs: Vec<f64> = axis.places(run).into_iter().map(across).collect();
    let stated = phases::stated(run.story).into_iter().map(|phase| vec![phase]);
    let bands: Vec<_> = [phases::of_program(run.story)].into_iter().chain(stated).collect();
    let first_band = LABEL_LINES as f64 * LINE + 4.0;
    let top = first_band + (1 + lanes.stated_phases) as f64 * (LINE + 3.0);
    let others = (lanes.others > 0).then(|| format!("{} others", lanes.others));
    let names: Vec<&str> = lanes.names.iter().copied().chain(others.as_deref()).collect();
    let bottom = top + names.len() as f64 * LANE;
    let y = |lane: usize| top + (lane as f64 + 0.5) * LANE;
    writeln!(out, "<svg viewBox=\"0 0 {WIDTH} {}\" role=\"group\" aria-label=\"timeline\">", bottom + 22.0)?;
    write_axis(out, axis, top, bottom)?;
    for (row, band) in bands.iter().enumerate() {
        write_phases(out, band, &xs, first_band + row as f64 * (LINE + 3.0))?;
    }
    for (lane, name) in names.iter().enumerate() {
        let (y, x, label) = (y(lane), LEFT - 8.0, fitted(name, LEFT - 8.0));
        write!(out, "<path class=\"track\" d=\"M{LEFT} {y}H{RIGHT}\"/><text class=\"lane c{}\" ", lane % COLOURS)?;
        writeln!(out, "x=\"{x}\" y=\"{}\"><title>{}</title>{}</text>", y + 4.0, Text(name), Text(&label))?;
    }
    write_marks(out, marks(run, axis, &xs), bottom)?;

    let events = || run.story.iter().enumerate().filter(|(_, entry)| !entry.is_divider());
    if run.story.len() <= MOST_JOINED {
        let points = events().map(|(index, entry)| format!("{:.1},{} ", xs[index], y(lanes.index(&entry.who))));
        writeln!(out, "<polyline class=\"order\" points=\"{}\"/>", points.collect::<String>())?;
    }
    // Of events that would cover one another one is drawn, and one about the item wins.
    let mut dots = BTreeMap::new();
    for (index, entry) in events() {
        let spot = (run.is_about_item(entry), lanes.index(&entry.who), (xs[index] / 3.0) as u32);
        dots.entry(spot).or_insert((index, entry));
    }
    for ((about_item, lane, _), (index, entry)) in dots {
        let class = if about_item { " item" } else { "" };
        let radius = if about_item || run.story.len() <= MOST_JOINED { 5 } else { 2 };
        write!(out, "<a href=\"#{}{index}\"><circle class=\"c{}{class}\" r=\"{radius}\" ", run.id, lane % COLOURS)?;
        let (time, who, what) = (Brief(entry.time), Text(&entry.who), fitted(&entry.what, 200.0 * LETTER));
        writeln!(
            out,
            "cx=\"{:.1}\" cy=\"{}\"><title>{time} {who}: {}</title></circle></a>",
            xs[index],
            y(lane),
            Text(&what)
        )?;
    }
    writeln!(out, "</svg>")
}

fn across(place: f64) -> f64 {
    LEFT + place * (RIGHT - LEFT)
}

fn fitted(text: &str, width: f64) -> String {
    let room = (width / LETTER) as usize;
    match text.chars().nth(room) {
        None => text.to_owned(),
        Some(_) if room < 3 => String::new(),
        Some(_) => text.chars().take(room - 1).chain(['…']).collect(),
    }
}

fn write_axis(out: &mut String, axis: &Axis, top: f64, bottom: f64) -> fmt::Result {
    let (mut free_from, mut before) = (0.0, LEFT);
    for (time, start, end) in axis.instants() {
        let (start, end) = (across(start), across(end));
        if start - before >= 2.0 {
            let (width, height) = (start - before, bottom - top);
            write!(
                out,
                "<rect class=\"wait\" x=\"{before:.1}\" y=\"{top}\" width=\"{width:.1}\" height=\"{height}\"/>"
            )?;
        }
        let label = Brief(time).to_string();
        let x = start.min(WIDTH - label.len() as f64 * LETTER);
        if x >= free_from {
            write!(out, "<path class=\"track\" d=\"M{start:.1} {bottom}v5\"/>")?;
            writeln!(out, "<text class=\"tick\" x=\"{x:.1}\" y=\"{}\">{label}</text>", bottom + 16.0)?;
            free_from = x + (label.len() + 2) as f64 * LETTER;
        }
        before = end;
    }
    Ok(())
}

fn write_phases(out: &mut String, phases: &[phases::Phase<'_>], xs: &[f64], y: f64) -> fmt::Result {
    for phase in phases {
        let x = phase.from.map_or(LEFT, |index| xs[index]);
        let width = phase.until.map_or(RIGHT, |index| xs[index]) - x;
        write!(out, "<g class=\"phase {}\"><title>{}</title>", phase.class, Text(phase.name))?;
        write!(out, "<rect x=\"{x:.1}\" y=\"{y}\" width=\"{width:.1}\" height=\"{LINE}\" rx=\"3\"/>")?;
        writeln!(
            out,
            "<text x=\"{:.1}\" y=\"{}\">{}</text></g>",
            x + 5.0,
            y + 11.0,
            Text(&fitted(phase.name, width - 5.0))
        )?;
    }
    Ok(())
}

fn marks(run: &Run<'_>, axis: &Axis, xs: &[f64]) -> Vec<Mark> {
    let whole_program = run.story.iter().zip(xs).filter(|(entry, _)| entry.is_divider()).take(MOST_MARKS);
    let deadlines = run.deadlines[run.deadlines.len().saturating_sub(MOST_MARKS)..].iter().map(|due| Mark {
        x: across(axis.end_of(due.time)),
        class: "deadline",
        label: format!("{} deadline", Brief(due.bound)),
    });
    let mut marks: Vec<Mark> = deadlines.collect();
    marks.extend(whole_program.map(|(entry, x)| Mark {
        x: *x,
        class: "stop",
        label: if entry.kind == EntryKind::Stop { "stop" } else { "kill" }.into(),
    }));
    let last = xs.last().copied().unwrap_or(LEFT);
    marks.extend(run.first_difference.map(|index| Mark {
        x: xs.get(index).map_or(last + 4.0, |x| x - 7.0),
        class: "differs",
        label: "first difference".into(),
    }));
    marks.extend(run.failure.map(|failure| Mark {
        x: last + 7.0,
        class: "broken",
        label: format!("✕ {}", failure.rule),
    }));
    marks
}

/// A label takes the lowest line that has room for it. The last marks matter most, and pick first.
fn write_marks(out: &mut String, marks: Vec<Mark>, bottom: f64) -> fmt::Result {
    let (mut taken, mut labels) = (Vec::new(), String::new());
    for Mark { x, class, label } in marks.into_iter().rev() {
        let label = fitted(&label, WIDTH / 2.0);
        let width = (label.chars().count() + 1) as f64 * LETTER;
        let start = (x - width / 2.0).min(WIDTH - width).max(0.0);
        let is_free =
            |line: &usize| !taken.iter().any(|(at, from, to)| at == line && *from < start + width && start < *to);
        let line = (0..LABEL_LINES).find(is_free);
        let y = (LABEL_LINES - line.unwrap_or(0)) as f64 * LINE - 3.0;
        writeln!(out, "<path class=\"mark {class}\" d=\"M{x:.1} {}V{bottom}\"/>", y + 3.0)?;
        if let Some(line) = line {
            taken.push((line, start, start + width));
            let x = start + width / 2.0;
            writeln!(labels, "<text class=\"mark {class}\" x=\"{x:.1}\" y=\"{y}\">{}</text>", Text(&label))?;
        }
    }
    out.write_str(&labels)
}
