//! One run: set-up, the fakes, the program, its verdict, and the user's own check.

mod controller;
mod monitor;
mod quiescence;
mod shell;
mod verdict;

use std::io;
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use winddown_harness::Violation;
use winddown_harness::fake::{Brief, Stage};
use winddown_harness::internal::{Boundary, Next};
use winddown_os::tree::{Disposition, OwnWaits};

use self::controller::Controller;
use self::monitor::Elapsed;
use crate::fakes::Fakes;
use crate::process::{Ending, Notice, Supervised, helper};
use crate::rules;
use crate::state::output::Output;
use crate::state::{Change, Completion, Need, Reaction, Run, drain};

pub use quiescence::PAUSE;
pub use verdict::{DIED_AT_ONCE, SIGNALLED_TWICE};

pub fn once(run: &Rc<Run>) -> io::Result<()> {
    let folder = tempfile::Builder::new().prefix("").tempdir_in(&run.exec.session.folder)?;
    let result = tokio::task::LocalSet::new().block_on(&helper::runtime()?, async {
        // What the fakes' tasks do as they are dropped is no part of the story.
        play(run, folder.path()).await.map(|()| run.driver.finish())
    });
    // The interrupt that cut this run short also removes its folder, and is the only thing to report.
    run.exec.session.wait_if_interrupted();
    result
}

async fn play(run: &Rc<Run>, folder: &Path) -> io::Result<()> {
    let (subject, world) = (&run.exec.subject, run.world());
    let log = folder.join("output");
    // Whatever the set-up starts lives until the run is over.
    let _setup = shell::set_up(&run.exec, folder).await?;

    let mut command = shell::in_run(&run.exec, folder, &subject.command);
    // Python would hold its lines back until the exit, as its output is no terminal.
    command.env("PYTHONUNBUFFERED", "1");
    let output = Output::new(run, &log)?;
    let fakes = Fakes::start(run, &output, folder, &mut command).await?;
    run.started.set(Some(Instant::now()));
    let (mut program, pipe) = Supervised::start(&run.exec.session, command).await?;
    output.follow(pipe);

    let mut controller = Controller::new(run, &fakes, &output);
    let Some(ending) = controller.drive(&mut program).await? else { return Ok(()) };
    run.sync_clock();
    let took = controller.stopping_for();
    let leftovers = verdict::left_running(&controller.monitor.leftovers(&program).await);
    drop(program);
    drain().await;
    output.finish();
    fakes.close().await;
    run.error.take().map_or(Ok(()), Err)?;

    let completion = controller.completion();
    run.driver.exit_as(&run.program, ending.to_string());
    let exit = verdict::Exit { ending, stop: controller.stop, took, printed: output.printed(), completion };
    let mut violations: Vec<_> = leftovers.into_iter().chain(run.violations.take()).collect();
    violations.extend(exit.judge(run));
    violations.extend(shell::verify(run, folder, &log).await?);

    let judged = world.clone();
    world.on(Stage::Settled, move || violations.drain(..).for_each(|violation| judged.fail(violation)));
    // Plays out what the exit left behind.
    while run.driver.next(Boundary::Idle, 0) != Next::Over {}
    Ok(())
}
