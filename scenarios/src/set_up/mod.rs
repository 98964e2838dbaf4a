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
use winddown_harness::fake::{Shared, World};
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
        self.set_up.note(Use::Queue(name.into()));
        Queue::new(name)
    }

    /// Stand-in work for that queue's handler, as `[queue.NAME.work]` describes it.
    #[track_caller]
    pub fn work(&self, queue: &str) -> Work {
        self.set_up.note(Use::Work(queue.into()));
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
        self.set_up.note(Use::Platform);
        self.set_up.platform.as_ref().map(|(platform, _)| *platform)
    }
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Queue(String),
    Work(String),
    #[cfg(unix)]
    Process(String),
    Platform,
}

#[derive(Debug)]
pub(crate) struct SetUp {
    queues: Vec<queue::QueueSetUp>,
    #[cfg(unix)]
    processes: Vec<process::ProcessSetUp>,
    platform: Option<(Platform, Value)>,
    /// What any run has asked for.
    used: Shared<BTreeSet<Use>>,
}

impl SetUp {
    pub(crate) fn read(scenario: &Scenario) -> Result<SetUp, FileError> {
        #[cfg(not(unix))]
        named(scenario, "process", |name, _| Err::<(), _>(name.error("fake child processes need Unix")))?;
        Ok(SetUp {
            queues: named(scenario, "queue", queue::QueueSetUp::read)?,
            #[cfg(unix)]
            processes: named(scenario, "process", process::ProcessSetUp::read)?,
            platform: scenario.get("platform").map(|it| Ok((platform::read(it)?, it.clone()))).transpose()?,
            used: Shared::default(),
        })
    }

    pub(crate) fn build(self: Arc<SetUp>) -> Fakes {
        self.queues.iter().for_each(|queue| queue.build(&World::current()));
        Fakes {
            #[cfg(unix)]
            programs: self
                .processes
                .iter()
                .map(|process| {
                    let (set_up, name) = (self.clone(), process.name.clone());
                    process.build(move || set_up.note(Use::Process(name.clone())))
                })
                .collect(),
            set_up: self,
        }
    }

    fn note(&self, asked: Use) {
        self.used.lock().insert(asked);
    }

    /// The fakes that only an event can show to be in use, each with that event and the advice if it never comes.
    pub(crate) fn unproven(&self) -> Vec<(String, &Value, String)> {
        let used = self.used.lock();
        let asked = || used.iter().filter_map(|it| if let Use::Queue(name) = it { Some(&**name) } else { None });
        let targets = self.queues.iter().filter_map(|queue| Some(&*queue.dead_letters.as_ref()?.0));
        let known: Vec<&str> = asked().chain(targets).collect();
        let queues = self.queues.iter().filter(|queue| !known.contains(&&*queue.name)).map(|queue| {
            let nearest =
                winddown_harness::fake::nearest(&queue.name, asked()).map(|it| format!(". Did you mean `{it}`?"));
            let advice = format!("no subject uses a queue `{}`{}", queue.name, nearest.unwrap_or_default());
            (format!("{}.receive", queue.name), &queue.place, advice)
        });
        #[cfg(unix)]
        let queues = queues.chain(
            self.processes.iter().filter(|it| !used.contains(&Use::Process(it.name.clone()))).map(|process| {
                (format!("{}.spawn", process.name), &process.place, format!("no subject spawns `{}`", process.name))
            }),
        );
        queues.collect()
    }

    /// Refuses a file that sets up what no subject took.
    pub(crate) fn check_used(&self, known_names: &KnownNames) -> Result<(), FileError> {
        let seen = known_names.names();
        if let Some((_, place, advice)) = self.unproven().into_iter().find(|(event, ..)| !seen.contains(event)) {
            return Err(place.error(advice));
        }
        let works = self
            .queues
            .iter()
            .filter_map(|queue| Some((Use::Work(queue.name.clone()), queue.work_place.as_ref()?, "work")));
        let mut offered = works.chain(self.platform.iter().map(|(_, place)| (Use::Platform, place, "platform")));
        match offered.find(|(offer, ..)| !self.used.lock().contains(offer)) {
            Some((_, place, method)) => {
                Err(place.error(format!("no subject calls `Fakes::{method}`, so this would have no effect")))
            }
            None => Ok(()),
        }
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
