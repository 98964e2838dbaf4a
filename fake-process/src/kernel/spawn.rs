//! Starting a process.

use std::io;
use std::os::fd::RawFd;
use std::path::Path;
use std::process::Command;

use winddown_fakes::platform::Instance;
use winddown_harness::fake::{Site, nearest, source_line};
use winddown_harness::{Rule, Violation, Window};

use super::pipe::{Pipe, PipeEnd};
use super::process::{Input, Origin, Process, Streams};
use super::signals::{OWN_GROUP, pid_of};
use super::transitions::Transition;
use super::{Kernel, PipeId, ProcessId, ProgramId, Table};
use crate::model::Model;
use crate::{Action, Behaviour, Ending, Spawn, SpawnError, Trigger};

/// Where one of a child's three streams leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Redirect {
    Inherit,
    Null,
    Pipe,
    Descriptor(RawFd),
}

/// How a command is set up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SpawnOptions {
    /// Stdin, stdout and stderr.
    pub(crate) stdio: [Redirect; 3],
    /// As `process_group` takes it.
    pub(crate) group: Option<i32>,
    pub(crate) holds_nul: bool,
    pub(crate) kill_on_drop: bool,
}

/// A new process, and the program's ends of its stdin, stdout and stderr.
pub(crate) struct Spawned {
    pub(crate) id: ProcessId,
    pub(crate) pipes: [Option<PipeId>; 3],
}

impl Kernel {
    pub(crate) fn spawn(&self, command: &Command, options: SpawnOptions, site: Site) -> io::Result<Spawned> {
        let (program, decide) = {
            let table = self.lock();
            let program = table.find(command, options, site)?;
            (program, table.programs[program].decide.clone())
        };
        // The test's own code runs with the table unlocked, so that it may look at it.
        let behaviour = decide.lock()(command);
        self.lock().spawn(program, command, behaviour, options, site)
    }
}

impl Table {
    fn find(&self, command: &Command, options: SpawnOptions, site: Site) -> io::Result<ProgramId> {
        let path = Path::new(command.get_program());
        let named = |name| self.programs.iter().position(|known| known.actor.name() == name);
        if let Some(program) = named(path.as_os_str()).or_else(|| named(path.file_name()?)) {
            return Ok(program);
        }
        if options.holds_nul {
            return Err(SpawnError::InvalidInput.into());
        }
        let name = path.file_name().unwrap_or(path.as_os_str()).to_string_lossy();
        let known = self.programs.iter().map(|known| known.actor.name());
        let near = nearest(&name, known).map(|near| format!(" (it describes {near:?})"));
        let message = format!(
            "{} spawns {path:?}, which the test does not describe{}",
            source_line(site),
            near.unwrap_or_default()
        );
        let advice = format!(
            "A run never starts a real process. Before the spawn, say what the program does:\n    \
             Program::new({name:?}, Behaviour::runs_until_signalled());"
        );
        self.world.fail(Violation::new(Rule::MISUSE, message).detail(advice));
        Err(SpawnError::NotFound.into())
    }

    fn spawn(
        &mut self,
        program: ProgramId,
        command: &Command,
        behaviour: Behaviour,
        options: SpawnOptions,
        site: Site,
    ) -> io::Result<Spawned> {
        let described = &self.programs[program];
        let (actor, spawn) = (described.actor.clone(), described.spawns.len());
        let mut record = Spawn::new(command.get_args().map(Into::into).collect(), behaviour.clone());
        self.any_program.event("spawn").record();
        if let Some(error) = self.spawn_error(&behaviour, options) {
            actor.event("spawn-error").at(site).say(|| format!("cannot spawn {}: {error}", actor.name()));
            record.behaviour.spawn_error.get_or_insert(match options.holds_nul {
                true => SpawnError::InvalidInput,
                false => SpawnError::PermissionDenied,
            });
            record.ended_at = Some(self.world.now());
            self.programs[program].spawns.push(record);
            return Err(error);
        }

        let pid = pid_of(self.processes.len());
        (record.pid, record.ending) = (Some(pid as u32), Ending::StillRunning);
        self.programs[program].spawns.push(record);
        let ends = [PipeEnd::Write, PipeEnd::Read, PipeEnd::Read];
        let pipes: [_; 3] = std::array::from_fn(|fd| self.connect(options.stdio[fd], ends[fd]));
        let is_service = Instance::of(&self.world).platform().is_some();
        let awaits_end = |action: &Action| matches!(action, Action::On(Trigger::EndOfInput, _));
        let input = match (pipes[0], options.stdio[0]) {
            (Some(pipe), _) => Input::Pipe(pipe),
            // A service's own stdin is the null device.
            (None, Redirect::Inherit) if !is_service || !behaviour.has(awaits_end) => Input::Silent,
            (None, _) => Input::Empty,
        };
        let origin = Origin { program, spawn, is_descendant: false };
        let group = options.group.map_or(OWN_GROUP, |group| if group == 0 { pid } else { group });
        let streams = Streams { input, outputs: [pipes[1], pipes[2]] };
        let process = Process::new(actor.clone(), origin, Model::new(&behaviour), group, streams);
        actor.event("spawn").at(site).say(|| format!("spawns {process} ({behaviour})"));
        let id = self.insert(Process { kill_on_drop: options.kill_on_drop, ..process });
        for (index, exit) in behaviour.may_end.iter().enumerate() {
            if !behaviour.may_end[..index].contains(exit) {
                self.schedule(id, Transition::Crash(*exit), Window::ANY_TIME);
            }
        }
        // The crashes come first, so that option 1 of a race means the same at every stage of the child's life.
        self.processes[id].transitions.rotate_left(1);

        let pipes = std::array::from_fn(|fd| pipes[fd].filter(|_| options.stdio[fd] == Redirect::Pipe));
        Ok(Spawned { id, pipes })
    }

    fn spawn_error(&self, behaviour: &Behaviour, options: SpawnOptions) -> Option<io::Error> {
        let error = if options.holds_nul { Some(SpawnError::InvalidInput) } else { behaviour.spawn_error };
        let no_such_group =
            options.group.is_some_and(|group| ![0, OWN_GROUP].contains(&group) && self.members(group).next().is_none());
        error.map(Into::into).or_else(|| no_such_group.then(|| io::Error::from_raw_os_error(libc::EPERM)))
    }

    fn connect(&mut self, redirect: Redirect, parents: PipeEnd) -> Option<PipeId> {
        match redirect {
            Redirect::Inherit | Redirect::Null => None,
            Redirect::Pipe => {
                self.pipes.push(Pipe::held_by_parent(parents));
                Some(self.pipes.len() - 1)
            }
            Redirect::Descriptor(fd) => self.lent_as(fd),
        }
    }

    pub(super) fn insert(&mut self, process: Process) -> ProcessId {
        let id = self.processes.len();
        for (pipe, end) in process.streams.pipes() {
            self.pipes[pipe].open(end);
            self.pipes[pipe].users.push(id);
        }
        self.groups.entry(process.group).or_default().push(id);
        self.processes.push(process);
        self.schedule_soon(id, Transition::Start);
        id
    }
}
