//! Lists the tasks that a failed run left, each with its spawn site and the lines at which it waits.

use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::task::Poll;

use tokio::runtime::Runtime;
use tokio::task::Id;

use super::dump::{self, Dump};
use super::tasks;
use super::waits::{self, Poller, Waits, Whereabouts};
use crate::model::{Rule, Site, source_line};
use crate::world::Driver;

const ABOUT_TASKS: [Rule; 4] = [Rule::OVERRUN, Rule::HANG, Rule::SPIN, Rule::TASK_LEFT];
/// How many tasks from one place are asked where they wait, and how many lines the report has.
const ASKED: usize = 16;
const LISTED: usize = 12;

struct Stuck {
    site: Site,
    id: Option<Id>,
    waits: Option<Waits>,
}

/// Adds the list to the report of a finished run, if its failure calls for one. This polls the program once more.
pub(super) fn report(driver: &Driver, runtime: &Runtime, body: Option<Poller<'_>>) {
    if !driver.world().is_narrated() || !driver.broken().is_some_and(|rule| ABOUT_TASKS.contains(&rule)) {
        return;
    }
    if !cfg!(tokio_unstable) && !driver.world().uses_drop_in() {
        if driver.amend(|verdict| verdict.violations[0].detail.is_none() && verdict.notes.is_empty()) {
            driver.world().note("no fake is being waited for. To list the tasks that are alive, replay with RUSTFLAGS=\"--cfg tokio_unstable\"");
        }
        return;
    }
    let asked = ask();
    waits::set_inquiring(true);
    let inquiry = catch_unwind(AssertUnwindSafe(|| runtime.block_on(inquire(body))));
    waits::set_inquiring(false);
    let (body, dump) = inquiry.unwrap_or_default();
    let stuck = tasks::with(|tasks| {
        let stuck = |index: &usize| {
            let record = &mut tasks.records[*index];
            let waits =
                if let Whereabouts::Seen(waits) = std::mem::take(&mut record.whereabouts) { Some(waits) } else { None };
            Stuck { site: record.site, id: record.id, waits }
        };
        asked.iter().map(stuck).collect::<Vec<_>>()
    });
    let stuck = stuck.unwrap_or_default();
    driver.amend(|verdict| verdict.postscript = Some(Arc::new(move || describe(body.as_ref(), &stuck, dump.as_ref()))));
}

/// Wakes the wrapped tasks, and gives the index of every task that is alive.
fn ask() -> Vec<usize> {
    let (mut alive, mut wakers) = (Vec::new(), Vec::<(Site, _)>::new());
    tasks::with(|tasks| {
        for (index, record) in tasks.records.iter_mut().enumerate().filter(|(_, record)| record.alive) {
            alive.push(index);
            if wakers.iter().filter(|(site, _)| *site == record.site).count() < ASKED
                && let Whereabouts::Reachable(waker) = std::mem::take(&mut record.whereabouts)
            {
                record.whereabouts = Whereabouts::Asked;
                wakers.push((record.site, waker));
            }
        }
    });
    wakers.into_iter().for_each(|(_, waker)| waker.wake());
    alive
}

async fn inquire(body: Option<Poller<'_>>) -> (Option<Waits>, Option<Dump>) {
    let body = body.map(waits::spy_on);
    // Each pass polls one task. A task on a `LocalSet` may never answer.
    let mut passes = 2 * tokio::runtime::Handle::current().metrics().num_alive_tasks();
    poll_fn(|cx| {
        if passes == 0 {
            return Poll::Ready(());
        }
        passes -= 1;
        cx.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
    (body, dump::take().await)
}

fn describe(body: Option<&Waits>, stuck: &[Stuck], dump: Option<&Dump>) -> String {
    let mut groups: Vec<(Site, Vec<String>, usize)> = Vec::new();
    for task in stuck {
        let mut from_here = groups.iter().filter(|(site, ..)| *site == task.site);
        let is_past_the_asked = from_here.by_ref().map(|(.., count)| count).sum::<usize>() >= ASKED;
        let lines = match (&task.waits, task.id.zip(dump)) {
            (Some(waits), _) => waits.lines(),
            (None, Some((id, dump))) if !is_past_the_asked => dump.lines(id),
            _ => Vec::new(),
        };
        match groups.iter_mut().find(|group| group.0 == task.site && group.1 == lines) {
            Some((.., count)) => *count += 1,
            None => groups.push((task.site, lines, 1)),
        }
    }
    let body = body.map(Waits::lines).filter(|lines| !lines.is_empty());
    let mut text: Vec<String> = body.iter().map(|lines| format!("the test body waits at {}", either(lines))).collect();
    text.extend(groups.iter().take(LISTED).map(|(site, lines, count)| {
        let (tasks, wait, are) = match count {
            1 => ("the task".into(), "waits", "is"),
            _ => (format!("{count} tasks"), "wait", "are"),
        };
        let state =
            if lines.is_empty() { format!("{are} still alive") } else { format!("{wait} at {}", either(lines)) };
        format!("{tasks} spawned at {} {state}", source_line(site))
    }));
    if groups.len() > LISTED {
        text.push(format!("and {} more", groups[LISTED..].iter().map(|(.., count)| count).sum::<usize>()));
    }
    if cfg!(tokio_unstable) && dump.is_none() && stuck.iter().all(|task| task.waits.is_none()) && !stuck.is_empty() {
        text.push("To see the line at which each task waits, turn on tokio's `taskdump` feature.".into());
    }
    text.join("\n")
}

/// `select!` polls its branches in any order, and several waits may share a line.
fn either(lines: &[String]) -> String {
    let mut lines = lines.to_vec();
    lines.sort();
    lines.dedup();
    lines.join(" and ")
}
