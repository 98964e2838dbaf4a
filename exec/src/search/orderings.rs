//! The orderings worth a run, given the story of the baseline run. The likeliest to fail come first.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use winddown_harness::report::{Entry, EntryKind};
use winddown_harness::{Directive, Script};

use crate::run::PAUSE;
use crate::settings::{Behaviour, Subject};

/// Of the occurrences of one event, the first two and the last are tried.
const FIRST: usize = 2;

/// The step that sends SIGTERM again.
pub const SECOND_SIGNAL: &str = "program.second_signal";

/// What a search varies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sweep {
    /// Each distinct step of the baseline run, and each choice.
    All,
    /// A script places the stop.
    Choices,
}

pub fn list(subject: &Subject, sweep: Sweep, baseline: &[Entry]) -> Vec<Script> {
    let ready = baseline.iter().position(|entry| entry.event == "program.ready").unwrap_or(0);
    let story = Story(baseline[ready..].iter().take_while(|entry| entry.kind != EntryKind::Stop).collect());
    let mut busy = Vec::new();
    let mut scripts = Vec::new();
    if let Some(queue) = subject.sqs.first() {
        busy.extend(story.first(&format!("{queue}.deliver")));
        scripts.extend(story.queue(queue, subject.messages));
    }
    if subject.http {
        busy.extend(story.first("http.request"));
        scripts.extend(story.http());
    }
    if let Some(child) = &subject.child {
        scripts.extend(children(child, &subject.behaviours));
    }
    if !baseline.iter().any(|entry| entry.kind == EntryKind::Stop) {
        // The program ended by itself, so no signal has met it yet.
        scripts.push(Script::new().wait_for("program.pause").stop());
        scripts.extend(story.stops_after("program.output"));
    }
    if subject.second_signal {
        let moments = [Script::new().wait_for("program.calm")].into_iter().chain(busy.into_iter().map(after));
        scripts.extend(moments.map(|moment| moment.stop().if_possible().release(SECOND_SIGNAL)));
    }
    // A server's replies are many, so they take what is left of the runs.
    for server in &subject.tcp {
        scripts.extend(story.replies(&server.variable));
    }
    if sweep == Sweep::Choices { choices_of(&scripts) } else { scripts }
}

/// The choices that these scripts make, each on its own.
fn choices_of(scripts: &[Script]) -> Vec<Script> {
    let lines = scripts.iter().flat_map(Script::directives).filter(|line| matches!(line, Directive::Choose(..)));
    let mut choices: Vec<_> = lines.map(|choice| Script::from_iter([choice.clone()])).collect();
    choices.dedup();
    choices
}

fn after(entry: &Entry) -> Script {
    Script::new().wait_for((entry.event.as_str(), entry.nth))
}

fn children(name: &str, asked: &[Behaviour]) -> impl Iterator<Item = Script> {
    let behaviours = if asked.is_empty() { Behaviour::usual() } else { asked.to_vec() };
    behaviours.into_iter().filter(|behaviour| *behaviour != Behaviour::HEALTHY).flat_map(move |behaviour| {
        let event = |event: &str| format!("{name}.{event}");
        let script = Script::new().choose(event("behaviour").as_str(), behaviour.0);
        let stopping = script.clone().wait_for("program.calm").stop().if_possible();
        match behaviour.sudden_ends().len() as u32 {
            _ if behaviour.is_slow_to_start() => {
                vec![script.wait_for((event("spawn").as_str(), 1)).wait_for(("program.ready", 1)).stop()]
            }
            0 => vec![script],
            // Other behaviours end before the stop, so these end during it.
            ends => (1..=ends).map(|end| stopping.clone().release((event("crash").as_str(), end))).collect(),
        }
    })
}

/// The part of the baseline run in which a signal may come.
struct Story<'a>(Vec<&'a Entry>);

impl<'a> Story<'a> {
    fn all(&self, event: &str) -> Vec<&'a Entry> {
        self.0.iter().copied().filter(|entry| entry.event == event).collect()
    }

    fn first(&self, event: &str) -> Option<&'a Entry> {
        self.all(event).first().copied()
    }

    fn stops_after(&self, event: &str) -> Vec<Script> {
        let all = self.all(event);
        let tried = all.iter().enumerate().filter(|(index, _)| *index < FIRST || index + 1 == all.len());
        tried.map(|(_, entry)| after(entry).stop()).collect()
    }

    fn queue(&self, queue: &str, messages: u16) -> Vec<Script> {
        let name = |event: &str| format!("{queue}.{event}");
        let mut scripts = self.stops_after(&name("deliver"));
        if messages > 0 {
            // A poll is pending and a message comes late; then the same with the message already claimed.
            let polling = Script::new().wait_for((name("receive").as_str(), 1)).wait_for(("program.ready", 1));
            scripts.push(polling.stop());
            scripts.extend(self.first(&name("hidden")).map(|claim| after(claim).stop()));
        }
        for call in ["delete", "release", "extend", "send"] {
            scripts.extend(self.first(&name(call)).map(|call| after(call).stop()));
        }
        if messages < 2 {
            return scripts;
        }
        // A delete that is kept waiting keeps the stop open for a late message, however quick the handler.
        if let Some(delete) = self.first(&name("delete")) {
            let (arrive, deliver, reply) = (name("arrive"), name("deliver"), name("delete.reply"));
            let (arrive, reply) = ((arrive.as_str(), 2), (reply.as_str(), 1));
            let held = Script::new().hold(arrive).hold(reply).wait_for((delete.event.as_str(), delete.nth));
            scripts.push(held.stop().if_possible().release(arrive).wait_for((deliver.as_str(), 2)).release(reply));
        }
        // A batch is under way, and some of its messages have not been started.
        let backlog = Script::new().choose(name("backlog").as_str(), 1);
        scripts.push(backlog.wait_for((name("deliver").as_str(), 1)).stop());
        scripts
    }

    fn http(&self) -> Vec<Script> {
        let mut scripts = self.stops_after("http.request");
        let probed = scripts.pop().map(|last| last.if_possible().release("http.late_probe"));
        scripts.into_iter().chain(probed).collect()
    }

    /// A long pause is most likely a job, so it is tried first: from the line of output before it, and from within.
    /// Both mark the same place in every run, which a reply's number may not, since replies merge and split.
    fn replies(&self, server: &str) -> Vec<Script> {
        let reply = format!("{server}.reply");
        let connected: Vec<_> = self.0.iter().copied().skip_while(|entry| entry.event != reply).collect();
        let (mut line, mut jobs) = (None, Vec::new());
        let mut within = Script::new().wait_for((reply.as_str(), 1));
        for (pause, entry) in pauses(&connected) {
            line = Some(entry).filter(|entry| entry.event == "program.output").or(line);
            if pause >= PAUSE {
                within = within.wait_for("program.pause");
                jobs.push((pause, line.take().map(after), within.clone()));
            }
        }
        jobs.sort_by_key(|(pause, ..)| Reverse(*pause));
        let jobs = jobs.into_iter().take(FIRST).flat_map(|(_, line, within)| line.into_iter().chain([within]));

        let replies = self.all(&reply);
        let mut moments: Vec<_> = pauses(&replies).collect();
        moments.sort_by_key(|(pause, _)| Reverse(*pause));
        // Replies that look alike are a poll.
        let mut alike = HashMap::new();
        moments.retain(|(_, entry)| *alike.entry(&entry.what).and_modify(|count| *count += 1).or_insert(1) <= FIRST);
        let moments = moments.into_iter().map(|(_, entry)| entry).chain(self.first(&format!("{server}.request")));
        jobs.chain(moments.map(after)).map(Script::stop).collect()
    }
}

/// Each entry with the time until the next.
fn pauses<'a>(entries: &[&'a Entry]) -> impl Iterator<Item = (Duration, &'a Entry)> {
    let next = entries.iter().skip(1).chain(entries.last());
    entries.iter().zip(next).map(|(entry, next)| (next.time - entry.time, *entry))
}
