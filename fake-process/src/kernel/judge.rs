//! The checks at the exit, and the notes on a failed run.

use std::io;

use winddown_fakes::platform::Platform;
use winddown_harness::fake::Brief;

use super::Table;
use super::process::{AtExit, Process, Reaper};
use crate::{Action, Ending, Reach, Stream, rules};

/// A program that respawns in a loop gets notes on its last few children only.
const MOST_NOTES: usize = 4;

impl Table {
    pub(super) fn judge(&mut self) {
        self.await_platform();
        for process in self.processes.iter().filter(|process| self.is_judged(process)) {
            let program = &self.programs[process.origin.program];
            let record = &program.spawns[process.origin.spawn];
            if let Some(message) = self.is_left(process).then(|| self.loss(process)).flatten() {
                if process.kill_on_drop {
                    self.world.note("`kill_on_drop` has not fired, as the `Child` was never dropped");
                }
                return process.actor.fail(rules::LEFT_RUNNING, message);
            }
            let can_be_killed = record.behaviour.reach == Reach::Normal;
            let owes_status = !process.origin.is_descendant && (can_be_killed || !process.is_running());
            if program.must_be_reaped && owes_status && !record.reaped {
                let message = format!("the exit status of {process} was never collected");
                return process.actor.fail(rules::NOT_REAPED, message);
            }
        }
    }

    /// What is spawned after the exit is the doing of a leftover task or of a destructor.
    fn is_judged(&self, process: &Process) -> bool {
        process.at_exit != AtExit::Unseen && !self.was_orphaned_by_kill(process)
    }

    /// Whether it runs on with no excuse.
    pub(super) fn is_left(&self, process: &Process) -> bool {
        let program = &self.programs[process.origin.program];
        let record = &program.spawns[process.origin.spawn];
        // Once one signal has been refused, there is no point in SIGKILL.
        let was_refused = record.behaviour.reach == Reach::Denied && !record.signals.is_empty();
        let is_excused = process.was_sent_sigkill || was_refused || program.may_outlive;
        process.is_running() && !is_excused && self.is_judged(process)
    }

    /// What comes of a process that is left, unless its platform ends it with no loss.
    fn loss(&self, process: &Process) -> Option<String> {
        let left = format!("{process} was still running when the test body returned");
        let Some(platform) = self.platform else { return Some(left) };
        let Platform { name, stop_signal, .. } = platform;
        if platform.signals_children {
            let time = Brief(platform.kill_after());
            return Some(format!("{left}, and can outlast the {time} from {name}'s {stop_signal} to its SIGKILL"));
        }
        let record = &self.programs[process.origin.program].spawns[process.origin.spawn];
        let owes_trailer = !record.wrote_trailer && record.behaviour.has(|action| *action == Action::Trailer);
        owes_trailer.then(|| format!("{left}, so on {name} it dies of SIGKILL with its trailer unwritten"))
    }

    /// A killed program had no chance to stop its children, and its successor does not know them.
    fn was_orphaned_by_kill(&self, process: &Process) -> bool {
        match process.reaper {
            Reaper::Process(parent) => self.was_orphaned_by_kill(&self.processes[parent]),
            reaper => reaper == Reaper::Init,
        }
    }

    /// Says what went wrong earlier, which a hang would otherwise hide.
    pub(super) fn explain(&mut self) {
        let spawn_errors = self.programs.iter().flat_map(|program| {
            program.spawns.iter().filter_map(|spawn| {
                let (error, at) = (io::Error::from(spawn.behaviour.spawn_error?), Brief(spawn.ended_at?));
                Some(format!("{} could not be spawned at {at}: {error}", program.actor.name()))
            })
        });
        let notes: Vec<_> =
            spawn_errors.chain(self.processes.iter().filter_map(|process| self.note_on(process))).collect();
        for note in &notes[notes.len().saturating_sub(MOST_NOTES)..] {
            self.world.note(note);
        }
    }

    fn note_on(&self, process: &Process) -> Option<String> {
        let record = &self.programs[process.origin.program].spawns[process.origin.spawn];
        if process.is_running() {
            return self.obstacle(process).map(|obstacle| format!("{process} {obstacle}"));
        }
        let (exit, at) = (record.exit?, Brief(record.ended_at?));
        match record.ending {
            _ if process.origin.is_descendant => None,
            Ending::OnItsOwn => {
                let text = process.last_error.as_deref().map(String::from_utf8_lossy).unwrap_or_default();
                let last_line =
                    text.lines().next_back().map(|line| format!(", after writing \"{line:.200}\" to stderr"));
                Some(format!("{process} had ended on its own at {at} with {exit}{}", last_line.unwrap_or_default()))
            }
            Ending::Killed if !record.wrote_trailer => {
                Some(format!("{process} was killed at {at} ({exit}), and wrote no trailer"))
            }
            _ => None,
        }
    }

    /// What keeps a running process, or its parent, from finishing.
    fn obstacle(&self, process: &Process) -> Option<String> {
        if let Some(stream) = process.blocked_on {
            return Some(format!("is blocked writing to its {}: the pipe is full", stream.name()));
        }
        if process.suspended.is_some() {
            return Some("is suspended, and only SIGKILL or SIGCONT has any effect".into());
        }
        let Reaper::Process(parent) = process.reaper else { return None };
        let is_open = |stream: &Stream| {
            process.streams.outputs[*stream as usize].is_some_and(|pipe| self.pipes[pipe].is_read_by_parent())
        };
        let held = [Stream::Stdout, Stream::Stderr].into_iter().find(is_open)?;
        (!self.processes[parent].is_running()).then(|| format!("outlives its parent, and holds {} open", held.name()))
    }
}
