//! tokio's task dump, if the user's build has it. It is the only way into a task that the drop-in has not wrapped.
//!
//! We cannot turn on tokio's `taskdump` feature ourselves: it fails to compile without `--cfg tokio_unstable`, and
//! Cargo's first resolver ignores the condition on a dependency. So [`Absent`] stands in for `Handle::dump` where
//! tokio does not define it; an inherent method wins over a trait's.

use tokio::runtime::Handle;
use tokio::task::Id;

use super::waits::lines_in_dump;

/// Gives a task's trace as text.
pub(super) struct Dump(Box<dyn Fn(Id) -> Option<String> + Send + Sync>);

impl Dump {
    pub(super) fn lines(&self, task: Id) -> Vec<String> {
        self.0(task).map(|tree| lines_in_dump(&tree)).unwrap_or_default()
    }
}

/// Must be awaited in `block_on`. It polls every task.
pub(super) async fn take() -> Option<Dump> {
    let dump = Handle::current().dump().await;
    dump.tasks().iter().next()?;
    let trace = move |id| Some(dump.tasks().iter().find(|task| task.id() == id)?.trace().to_string());
    Some(Dump(Box::new(trace)))
}

#[allow(dead_code)]
trait Absent {
    async fn dump(&self) -> NoDump {
        NoDump
    }
}

impl Absent for Handle {}

#[allow(dead_code)]
struct NoDump;

#[allow(dead_code)]
enum NoTask {}

#[allow(dead_code)]
impl NoDump {
    fn tasks(&self) -> &[NoTask] {
        &[]
    }
}

#[allow(dead_code)]
impl NoTask {
    fn id(&self) -> Id {
        match *self {}
    }

    fn trace(&self) -> &str {
        match *self {}
    }
}
