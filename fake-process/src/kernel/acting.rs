//! Carries out what each process's model asks for.

use std::sync::Arc;

use super::process::{Input, Origin, Process, ProcessState, Reaper};
use super::transitions::Transition;
use super::{PipeId, ProcessId, Table};
use crate::model::{Disposition, Effect, Model, Words};
use crate::{Ending, Exit, Signal, Stream};

/// How much of a write the story quotes.
const QUOTED: usize = 40;

impl Table {
    /// Lets this process go on until it waits, and every other one that this frees.
    pub(super) fn resume(&mut self, id: ProcessId) {
        self.runnable.push(id);
        self.run_until_idle();
    }

    /// The same for the processes that hold an end of this pipe.
    pub(super) fn resume_users(&mut self, pipe: PipeId) {
        self.runnable.extend(&self.pipes[pipe].users);
        self.run_until_idle();
    }

    pub(super) fn run_until_idle(&mut self) {
        while let Some(id) = self.runnable.pop() {
            if self.processes[id].is_paused && !self.paused_clock.is_running {
                continue;
            }
            self.act(id);
            if self.has_input(id) {
                self.schedule_soon(id, Transition::Read);
            }
        }
    }

    fn act(&mut self, id: ProcessId) {
        loop {
            let process = &mut self.processes[id];
            // A signal is handled before any more of the process's code runs.
            if process.state != ProcessState::Running || process.suspended.is_some() || !process.signals.is_empty() {
                return;
            }
            match process.model.step() {
                Effect::Write { stream, bytes, from, words } => {
                    if !self.write_output(id, stream, bytes, from, words) {
                        return;
                    }
                }
                Effect::Sleep(alarm, window) => self.schedule(id, Transition::Wake(alarm), window),
                Effect::Disposition(_) => {}
                Effect::Fork(model) => self.fork(id, *model),
                Effect::SignalChildren(signal) => self.signal_children(id, signal),
                Effect::End(exit, ending) => self.end(id, exit, ending),
                Effect::Idle => return,
            }
        }
    }

    /// Says whether the write is over.
    fn write_output(&mut self, id: ProcessId, stream: Stream, bytes: Arc<[u8]>, from: usize, words: Words) -> bool {
        let (process, rest) = (&mut self.processes[id], &bytes[from..]);
        let count = match process.streams.outputs[stream as usize].map(|pipe| &mut self.pipes[pipe]) {
            Some(pipe) if pipe.is_broken() && !rest.is_empty() => {
                self.break_pipe(id, stream);
                return true;
            }
            Some(pipe) => {
                let count = pipe.write(rest);
                self.runnable.extend(pipe.users.iter().filter(|user| count > 0 && **user != id));
                count
            }
            None => rest.len(),
        };
        let finished = count == rest.len();
        process.model.wrote(count, finished);
        let was_blocked = std::mem::replace(&mut process.blocked_on, (!finished).then_some(stream)).is_some();
        if !finished {
            if !was_blocked {
                process.say("blocked", || format!("blocks: its {} is full", stream.name()));
            }
            return false;
        }
        let event = match words {
            Words::Ready => "ready",
            Words::Trailer => "trailer",
            Words::Other => "print",
        };
        process.say(event, || format!("writes {} to {}", quoted(&bytes), stream.name()));
        if stream == Stream::Stderr {
            process.last_error = Some(bytes);
        }
        self.root_record(id).wrote_trailer |= words == Words::Trailer;
        true
    }

    fn break_pipe(&mut self, id: ProcessId, stream: Stream) {
        let process = &mut self.processes[id];
        process.say("broken-pipe", || format!("writes to {}, whose reader is gone", stream.name()));
        process.model.wrote(0, true);
        process.blocked_on = None;
        match process.model.disposition(Signal::PIPE) {
            Disposition::Terminate => self.end(id, Exit::Signal(Signal::PIPE), Ending::OnItsOwn),
            Disposition::Handle => {
                process.signals.push(Signal::PIPE);
                self.schedule_soon(id, Transition::React);
            }
            Disposition::Ignore | Disposition::Suspend => {}
        }
    }

    fn fork(&mut self, id: ProcessId, model: Model) {
        let parent = &self.processes[id];
        parent.say("fork", || "starts a child of its own".into());
        let origin = Origin { is_descendant: true, ..parent.origin };
        let child = Process::new(parent.actor.clone(), origin, model, parent.group, parent.streams);
        let Process { at_exit, is_paused, was_sent_stop, .. } = *parent;
        let child = self.insert(Process { reaper: Reaper::Process(id), at_exit, is_paused, was_sent_stop, ..child });
        self.processes[id].children.push(child);
    }

    fn has_input(&self, id: ProcessId) -> bool {
        let process = &self.processes[id];
        let waiting = match process.streams.input {
            Input::Pipe(pipe) => self.pipes[pipe].is_readable(),
            Input::Empty => true,
            Input::Silent => false,
        };
        let is_free = process.state == ProcessState::Running && process.blocked_on.is_none();
        waiting && is_free && !process.input_ended && process.model.reads_input()
    }

    pub(super) fn read_input(&mut self, id: ProcessId) {
        if !self.has_input(id) {
            return;
        }
        let process = &mut self.processes[id];
        if let Input::Pipe(pipe) = process.streams.input {
            process.model.input(self.pipes[pipe].read(usize::MAX));
            self.runnable.extend(&self.pipes[pipe].users);
            if !self.pipes[pipe].is_finished() {
                return;
            }
        }
        process.input_ended = true;
        process.model.end_of_input();
    }
}

pub(super) fn quoted(bytes: &[u8]) -> String {
    match bytes.len() {
        ..=QUOTED => format!("{:?}", String::from_utf8_lossy(bytes).trim_end_matches('\n')),
        length => format!("{length} bytes"),
    }
}
