//! One run: set-up, the fakes, the program, its verdict, and the user's own check.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::{fs, io};

use winddown_harness::drive::{Boundary, Driver, Next};
use winddown_harness::fake::Stage;

use super::environment::Environment;
use super::evidence::Need;
use super::fakes::Fakes;
use super::hub::{Hub, drain};
use super::lockstep::Lockstep;
use super::output::Output;
use super::process::Kept;
use super::search::Shared;
use super::{helper, shell, verdict};

pub fn once(shared: &Shared, driver: &Driver, provides: &BTreeSet<Need>) -> io::Result<()> {
    let folder = tempfile::Builder::new().prefix("").tempdir_in(shared.session.folder())?;
    let hub = Rc::new(Hub::new(driver, shared.evidence.clone(), provides.clone()));
    let result = tokio::task::LocalSet::new().block_on(&helper::runtime()?, async {
        let result = play(shared, &hub, folder.path()).await;
        // What the fakes' tasks do as they are dropped is no part of the story.
        if result.is_ok() {
            driver.finish();
        }
        result
    });
    // The interrupt that cut this run short also removes its folder, and is the only thing to report.
    shared.session.wait_if_interrupted();
    result
}

async fn play(shared: &Shared, hub: &Rc<Hub>, folder: &std::path::Path) -> io::Result<()> {
    let (subject, world) = (&shared.subject, hub.world());
    shared.expectation.iter().for_each(|expectation| expectation.clone().apply(world));
    let (scratch, log) = (folder.join("scratch"), folder.join("output"));
    fs::create_dir(&scratch)?;

    let mut own = Environment::default();
    own.set("RUN_DIR", scratch);
    subject.tcp.iter().for_each(|server| own.set(&server.variable, server.port.to_string()));
    // Whatever the set-up starts lives until the run is over.
    let _setup = shell::set_up(shared, &own).await?;

    let mut environment = own.clone();
    // Python would hold its lines back until the exit, as its output is no terminal.
    environment.set("PYTHONUNBUFFERED", "1");
    let output = Output::new(shared, hub, &log)?;
    let fakes = Fakes::start(subject, hub, &output, folder, &mut environment).await?;
    hub.start_clock();
    let (mut program, pipe) = Kept::start(&shared.session, &subject.command, &environment).await?;
    output.follow(pipe);

    let mut lockstep = Lockstep::new(subject, hub, &fakes, &output);
    let Some(ending) = lockstep.drive(&mut program).await? else { return Ok(()) };
    hub.tick();
    let took = lockstep.stopping_for();
    let leftovers = verdict::left_running(&lockstep.watch.leftovers(&program).await);
    drop(program);
    drain().await;
    output.finish();
    fakes.close().await;
    hub.error.take().map_or(Ok(()), Err)?;

    let standing = lockstep.standing();
    hub.driver.exit_as(&hub.program, ending.to_string());
    let exit = verdict::Exit { ending, stop: lockstep.stop, took, printed: output.printed(), standing };
    let mut violations: Vec<_> = leftovers.into_iter().chain(hub.violations.take()).collect();
    violations.extend(exit.judge(shared, hub));
    own.set("PROGRAM_OUTPUT", log);
    violations.extend(shell::verify(shared, hub, &own).await?);

    let judged = world.clone();
    world.on(Stage::Settled, move || violations.drain(..).for_each(|violation| judged.fail(violation)));
    while hub.driver.next(Boundary::Idle, 0) != Next::Over {}
    Ok(())
}
