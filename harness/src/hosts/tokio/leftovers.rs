//! The expectation that no task outlives the stop.

use super::tasks;
use crate::model::{Rule, Violation, listed, source_line};
use crate::world::{Stage, World};

/// In every run, each task has ended by the time that the test body returns, or ends then with no time passing, as an
/// aborted one does.
///
/// The hooked level names every task by its spawn site, and the drop-in names its own. Others are only counted.
#[track_caller]
pub fn expect_no_task_left() {
    let world = World::current();
    world.clone().on(Stage::Settled, move || {
        if let Some(violation) = left(world.tasks()) {
            world.fail(violation);
        }
    });
}

fn left(alive: usize) -> Option<Violation> {
    let (mut sites, mut named) = (Vec::new(), 0);
    tasks::with(|tasks| {
        for record in tasks.records.iter().filter(|record| record.alive) {
            named += 1;
            if !sites.contains(&record.site) {
                sites.push(record.site);
            }
        }
    });
    let mut message = match alive.max(named) {
        0 => return None,
        1 => "1 task is still alive after the test body has returned".to_owned(),
        tasks => format!("{tasks} tasks are still alive after the test body has returned"),
    };
    if named > 0 {
        let some = if named < alive { format!("{named} of them ") } else { String::new() };
        let sites = sites.iter().map(|site| source_line(site));
        message += &format!(", {some}spawned at {}", listed(sites, 3));
    }
    let violation = Violation::new(Rule::TASK_LEFT, message);
    Some(match named < alive {
        true => violation.detail("To name every task by its spawn site, set RUSTFLAGS=\"--cfg tokio_unstable\"."),
        false => violation,
    })
}
