//! The processes and pipes of one run: as much of a kernel as a parent can observe.

mod acting;
mod destructor;
mod exit;
mod judge;
mod lending;
mod parent;
mod pipe;
mod process;
mod signals;
mod spawn;
mod transitions;
mod waitpid;

use std::collections::BTreeMap;
use std::sync::MutexGuard;
use std::time::Duration;

use winddown_fakes::platform::{Instance, Platform};
use winddown_harness::fake::{Actor, Shared, Stage, World};

use crate::{Behaviour, Spawn};
use exit::PausedClock;
use lending::Loan;
use pipe::Pipe;
use process::Process;
pub(crate) use signals::{OWN_GROUP, Target, is_fake, pid_of};
pub(crate) use spawn::{Redirect, SpawnOptions, Spawned};

pub(crate) type ProgramId = usize;
pub(crate) type ProcessId = usize;
pub(crate) type PipeId = usize;

pub(crate) type Decider = Shared<Box<dyn FnMut(&std::process::Command) -> Behaviour + Send>>;

/// The run's one process table.
#[derive(Clone)]
pub(crate) struct Kernel(Shared<Table>);

pub(crate) struct Table {
    world: World,
    /// Records that something was spawned, whichever program it was.
    pub(crate) any_program: Actor,
    pub(crate) programs: Vec<ProgramEntry>,
    processes: Vec<Process>,
    /// The processes that may be able to go on.
    runnable: Vec<ProcessId>,
    /// Every process that has been in each group.
    groups: BTreeMap<i32, Vec<ProcessId>>,
    pipes: Vec<Pipe>,
    loans: Vec<Loan>,
    /// The platform that ran the program last.
    platform: Option<Platform>,
    /// When it began to stop every process of the service.
    stop_began: Option<Duration>,
    paused_clock: PausedClock,
}

/// A program that the test has described.
pub(crate) struct ProgramEntry {
    pub(crate) actor: Actor,
    pub(crate) decide: Decider,
    pub(crate) may_outlive: bool,
    pub(crate) must_be_reaped: bool,
    pub(crate) spawns: Vec<Spawn>,
}

impl Kernel {
    pub(crate) fn of(world: &World) -> Kernel {
        world.shared(|| Kernel::new(world))
    }

    fn new(world: &World) -> Kernel {
        let kernel = Kernel(Shared::new(Table {
            world: world.clone(),
            any_program: world.actor("children"),
            programs: Vec::new(),
            processes: Vec::new(),
            runnable: Vec::new(),
            groups: BTreeMap::new(),
            pipes: Vec::new(),
            loans: Vec::new(),
            platform: None,
            stop_began: None,
            paused_clock: PausedClock::default(),
        }));
        let on = |stage, hook: fn(&mut Table)| {
            let kernel = kernel.clone();
            world.on(stage, move || hook(&mut kernel.lock()));
        };
        on(Stage::Kill, Table::orphan_children);
        on(Stage::Exit, Table::exit);
        on(Stage::Dropped, Table::judge);
        on(Stage::Failed, Table::explain);
        let (signalled, ended) = (kernel.clone(), kernel.clone());
        Instance::of(world).on_end(move || ended.lock().note_platform());
        Instance::of(world).on_broadcast(move |signal| signalled.lock().broadcast(signal.into()));
        kernel
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Table> {
        self.0.lock()
    }
}
