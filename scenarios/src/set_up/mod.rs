//! The fakes and the platform of a file: read once, and built anew in every run.

mod platform;
#[cfg(unix)]
mod process;
mod queue;
mod trial;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use queue::QueueSetUp;
use winddown_broker::Queue;
use winddown_fakes::platform::Platform;
use winddown_harness::Work;
use winddown_harness::fake::{Shared, World, nearest};
use winddown_harness::internal::{FileError, KnownNames, Scenario, Value};
#[cfg(unix)]
use winddown_process::Program;

const MOST_FAKES: usize = 100;

/// What a file sets up, as one run of a subject gets it.
///
/// A file whose subjects leave a part of it unused is refused, so that no setting is ignored.
#[derive(Clone, Debug)]
pub struct Fakes {
    set_up: Arc<SetUp>,
    #[cfg(unix)]
    programs: Vec<Program>,
}

impl Fakes {
    /// The queue of `[queue.NAME]`, with its messages on their way. Without such a table it is empty.
    #[track_caller]
    pub fn queue(&self, name: &str) -> Queue {
        self.set_up.note(Part::Queue(name.into()));
        Queue::new(name)
    }

    /// Stand-in work for that queue's handler, as `[queue.NAME.work]` describes it.
    #[track_caller]
    pub fn work(&self, queue: &str) -> Work {
        self.set_up.note(Part::Work(queue.into()));
        let described = self.set_up.queues.iter().filter(|described| described.name == queue);
        described.fold(self.queue(queue).work(), |work, described| described.adjust(work))
    }

    /// The program of `[process.NAME]`, to ask how its children ended. It can be spawned without this call.
    #[cfg(unix)]
    pub fn program(&self, name: &str) -> Option<&Program> {
        self.programs.get(self.set_up.processes.iter().position(|process| process.name == name)?)
    }

    /// The file's `[platform]`, if it has one.
    pub fn platform(&self) -> Option<Platform> {
        self.set_up.note(Part::Platform);
        self.set_up.platform
    }
}

/// A table that a subject has to use.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Queue(String),
    #[cfg_attr(not(unix), allow(dead_code))]
    Process(String),
    Work(String),
    Platform,
}

impl Part {
    /// The event that shows it to be in use, even if no subject asks [`Fakes`] for it.
    fn event(&self) -> Option<String> {
        match self {
            Part::Queue(name) => Some(format!("{name}.receive")),
            Part::Process(name) => Some(format!("{name}.spawn")),
            Part::Work(_) | Part::Platform => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct SetUp {
    queues: Vec<QueueSetUp>,
    #[cfg(unix)]
    processes: Vec<process::ProcessSetUp>,
    platform: Option<Platform>,
    /// What any run has asked for.
    used: Shared<BTreeSet<Part>>,
}

impl SetUp {
    pub(crate) fn read(scenario: &Scenario) -> Result<SetUp, FileError> {
        #[cfg(not(unix))]
        named(scenario, "process", |name, _| Err::<(), _>(name.error("fake child processes need Unix")))?;
        Ok(SetUp {
            queues: named(scenario, "queue", QueueSetUp::read)?,
            #[cfg(unix)]
            processes: named(scenario, "process", process::ProcessSetUp::read)?,
            platform: scenario.get("platform").map(platform::read).transpose()?,
            used: Shared::default(),
        })
    }

    pub(crate) fn build(self: Arc<SetUp>) -> Fakes {
        self.queues.iter().for_each(|queue| queue.build(&World::current()));
        #[cfg(unix)]
        let programs = self.processes.iter().map(|process| {
            let (set_up, name) = (self.clone(), process.name.clone());
            process.build(move || set_up.note(Part::Process(name.clone())))
        });
        Fakes {
            #[cfg(unix)]
            programs: programs.collect(),
            set_up: self,
        }
    }

    fn note(&self, asked: Part) {
        self.used.lock().insert(asked);
    }

    /// The parts of `scenario` that no run has asked for, with their places. A dead-letter queue needs no asking.
    fn unasked<'a>(&'a self, scenario: &'a Scenario) -> impl Iterator<Item = (Part, &'a Value)> {
        let is_target = |name| self.queues.iter().flat_map(|it| &it.dead_letters).any(|to| to.queue == name);
        let queues = self.queues.iter().filter(move |it| !is_target(&*it.name));
        let parts = queues.map(|it| (Part::Queue(it.name.clone()), &it.place));
        #[cfg(unix)]
        let parts = parts.chain(self.processes.iter().map(|it| (Part::Process(it.name.clone()), &it.place)));
        let works = self.queues.iter().filter_map(|it| Some((Part::Work(it.name.clone()), it.work_place.as_ref()?)));
        let platform = scenario.get("platform").map(|place| (Part::Platform, place));
        parts.chain(works).chain(platform).filter(|(part, _)| !self.used.lock().contains(part))
    }

    /// The events that would show the other fakes to be in use.
    pub(crate) fn wanted_events(&self, scenario: &Scenario) -> Vec<String> {
        self.unasked(scenario).filter_map(|(part, _)| part.event()).collect()
    }

    /// Refuses a file that sets up what no subject took.
    pub(crate) fn check_used(&self, scenario: &Scenario, known_names: &KnownNames) -> Result<(), FileError> {
        let seen = known_names.names();
        let unused = self.unasked(scenario).find(|(part, _)| part.event().is_none_or(|event| !seen.contains(&event)));
        let Some((part, place)) = unused else { return Ok(()) };
        Err(place.error(match part {
            Part::Queue(name) => {
                let used = self.used.lock();
                let asked = used.iter().filter_map(|it| if let Part::Queue(name) = it { Some(&**name) } else { None });
                let advice = nearest(&name, asked).map(|it| format!(". Did you mean `{it}`?"));
                format!("no subject uses a queue `{name}`{}", advice.unwrap_or_default())
            }
            Part::Process(name) => format!("no subject spawns `{name}`"),
            Part::Work(_) => "no subject calls `Fakes::work`, so this would have no effect".into(),
            Part::Platform => "no subject calls `Fakes::platform`, so this would have no effect".into(),
        }))
    }
}

fn named<T>(
    scenario: &Scenario,
    key: &str,
    read: impl Fn(&Value, &Value) -> Result<T, FileError>,
) -> Result<Vec<T>, FileError> {
    let Some(tables) = scenario.get(key) else { return Ok(Vec::new()) };
    if tables.entries()?.len() > MOST_FAKES {
        return Err(tables.error(format!("a file has at most {MOST_FAKES} [{key}] tables")));
    }
    let read = |(name, table): &(Value, Value)| match table.is_table() {
        true => read(name, table),
        false => Err(name.error(format!("these settings go under a name, as in [{key}.NAME]"))),
    };
    tables.entries()?.iter().map(read).collect()
}
