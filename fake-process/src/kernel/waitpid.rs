//! `waitpid(2)`.

use winddown_harness::Rule;

use super::process::ProcessState;
use super::signals::{Errno, pid_of};
use super::{ProcessId, Table, Target};
use crate::{Exit, Signal};

impl Table {
    /// Reaps a child among `target` that has ended, and gives its pid.
    pub(crate) fn wait_for(&mut self, target: Target, options: i32) -> Result<Option<(i32, Exit)>, Errno> {
        let children: Vec<_> = (0..self.processes.len()).filter(|id| self.is_awaited(*id, target)).collect();
        let first = *children.first().ok_or(libc::ECHILD)?;
        if options & libc::WNOHANG != 0 {
            return Ok(children.into_iter().find_map(|id| Some((pid_of(id), self.check(id, None).ok()??))));
        }
        if !self.is_real_call() {
            return Ok(Some((pid_of(first), Exit::Signal(Signal::KILL))));
        }
        loop {
            if let Some(ended) = children.iter().find_map(|&id| Some((pid_of(id), self.reap(id, None)?))) {
                return Ok(Some(ended));
            }
            if !children.iter().any(|&id| self.advance(id)) {
                let message =
                    format!("`waitpid` blocks the run's thread, so no time can pass for {}", self.processes[first]);
                self.any_program.fail(Rule::UNSUPPORTED, message);
                return Err(libc::ECHILD);
            }
        }
    }

    fn is_awaited(&self, id: ProcessId, target: Target) -> bool {
        let process = &self.processes[id];
        let is_named = match target {
            Target::Child(pid) => pid == pid_of(id),
            Target::Group(group) => group == process.group,
            Target::Everyone => true,
            Target::Program | Target::Parent => false,
        };
        is_named && process.state != ProcessState::Reaped && process.is_programs_child()
    }
}
