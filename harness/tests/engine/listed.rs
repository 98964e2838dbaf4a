use winddown_harness::fake::World;
use winddown_harness::internal::*;
use winddown_harness::report::{Entry, Recurrence};
use winddown_harness::*;

use super::*;

fn after_each_mark(story: &[Entry]) -> Vec<Script> {
    let marks = story.iter().filter(|entry| entry.event == "step");
    marks.map(|entry| Script::new().wait_for(("step", entry.nth)).stop()).collect()
}

/// Takes three steps, and fails if `fails` says so of the number taken by the stop request.
async fn steps(fails: impl Fn(usize) -> bool) {
    let taken = Counter::default();
    let counter = taken.clone();
    tokio::spawn(async move {
        for _ in 0..3 {
            tokio::time::sleep(ms(10)).await;
            counter.add();
            mark("step");
        }
    });
    shutdown_requested().await;
    if fails(taken.get()) {
        World::current().fail(Violation::new(Rule::MISMATCH, "stopped at a bad moment"));
    }
}

#[test]
fn each_listed_ordering_runs_once_whatever_the_threads() {
    let made = Counter::default();
    let counter = made.clone();
    let outcome = Search::new().listed(after_each_mark).threads(3).run(move || {
        counter.add();
        steps(|_| false)
    });
    let summary = outcome.unwrap_passed();
    assert_eq!((made.get(), summary.runs, summary.moments_swept, summary.moments), (4, 4, 4, 4));
}

#[test]
fn a_failure_that_comes_back_is_reported_with_its_listed_script() {
    let failure = Search::new().listed(after_each_mark).threads(2).run(|| steps(|taken| taken == 2)).unwrap_failed();
    assert_eq!(failure.script, Some(Script::new().wait_for(("step", 2)).stop()));
    assert_eq!((failure.runs, failure.recurrence), (3, None));
}

/// A host like that of real programs. Each run is a function of its number.
struct Dear {
    runs: Counter,
    run: fn(&Driver, usize),
}

impl Dear {
    fn of(runs: &Counter, run: fn(&Driver, usize)) -> Dear {
        Dear { runs: runs.clone(), run }
    }
}

impl Host for Dear {
    fn profile(&self) -> Profile {
        Profile { owns_clock: false, repeats: false, has_unseen_io: true, cost: Cost::Seconds, limits: Limits::NONE }
    }

    fn run(&mut self, context: &Context, plan: &Plan) -> Recording {
        let driver = Driver::start(self.profile(), context, plan, HostHooks::NONE);
        self.runs.add();
        (self.run)(&driver, self.runs.get());
        driver.end()
    }
}

/// The outcome when only the first run breaks `RULES[INDEX]`.
fn breaks_once<const INDEX: usize>() -> Failure {
    const RULES: [Rule; 3] = [Rule::MISMATCH, Rule::OVERRUN, Rule::MISUSE];
    let run = |driver: &Driver, run| {
        if run == 1 {
            driver.world().fail(Violation::new(RULES[INDEX], "once"));
        }
    };
    Search::new().listed(after_each_mark).run_on(move || Dear::of(&Counter::default(), run)).unwrap_broken(RULES[INDEX])
}

#[test]
fn a_failure_that_no_load_explains_stands_though_it_never_recurs() {
    assert_eq!(breaks_once::<0>().recurrence, Some(Recurrence { recurred: 0, reruns: 3 }));
    assert_eq!(breaks_once::<1>().recurrence, Some(Recurrence { recurred: 0, reruns: 3 }));
}

#[test]
fn a_misuse_needs_no_rerun() {
    assert_eq!(breaks_once::<2>().recurrence, None);
}

/// A job that takes 300 ms, and must not meet the stop. While `is_starved`, the driver gets no turn during it.
fn job(driver: &Driver, is_starved: bool) {
    let (world, idle) = (driver.world(), Boundary::Idle);
    let job = world.actor("step");
    world.on(fake::Stage::Stop, || {});
    job.event("").say(|| "starts".into());
    if !is_starved && driver.next(idle, 1) == (Next::Acted { unnoticed: false }) {
        world.fail(Violation::new(Rule::MISMATCH, "stopped during the job"));
    }
    driver.advance_to(300);
    job.event("done").say(|| "ends".into());
    driver.next(idle, 1);
    driver.land_stop();
    driver.exit_as(&job, "exits".into());
}

#[test]
fn a_stop_that_a_busy_machine_made_late_is_tried_again() {
    let made = Counter::default();
    let outcome =
        Search::new().listed(after_each_mark).run_on(move || Dear::of(&made, |driver, run| job(driver, run <= 3)));
    assert_eq!(outcome.unwrap_failed().runs, 2);
}

#[test]
fn a_stop_that_is_always_late_is_not_counted_as_covered() {
    let summary = Search::new()
        .listed(after_each_mark)
        .run_on(|| Dear::of(&Counter::default(), |driver, _| job(driver, true)))
        .unwrap_passed();
    assert_eq!((summary.moments_swept, summary.moments), (1, 2));
    assert!(summary.notes[0].starts_with("in run 2 the program moved on"), "{summary}");
}

#[test]
fn a_limit_on_the_runs_shows_in_the_moments_swept() {
    let summary = Search::new().listed(after_each_mark).runs(2).run(|| steps(|_| false)).unwrap_passed();
    assert_eq!((summary.runs, summary.moments_swept, summary.moments), (2, 2, 4));
}

#[test]
fn an_ordering_whose_trigger_never_comes_is_not_counted_as_swept() {
    let list = |_: &[Entry]| {
        let missed_before_the_stop = Script::new().wait_for(("step", 4)).stop();
        vec![missed_before_the_stop, Script::new().stop().wait_for(("step", 4))]
    };
    let summary = Search::new().listed(list).run(|| steps(|_| false)).unwrap_passed();
    assert_eq!((summary.moments_swept, summary.moments), (2, 3));
}

#[test]
fn each_listed_ordering_falls_to_one_shard() {
    for bad in [1, 2] {
        let fails = |shard: &str| {
            let search = Search::new().listed(after_each_mark).shard(shard.parse().unwrap());
            matches!(search.run(move || steps(move |taken| taken == bad)), Outcome::Failed(_))
        };
        assert_ne!(fails("1/2"), fails("2/2"));
    }
}

#[test]
fn the_script_of_a_failure_keeps_the_tests_own_choices() {
    let chosen = || Script::new().choose("size", 1);
    let outcome = Search::new().script(chosen()).listed(after_each_mark).run(|| {
        choose("size", ["s", "m"]);
        steps(|taken| taken == 2)
    });
    assert_eq!(outcome.unwrap_failed().script, Some(chosen().wait_for(("step", 2)).stop()));
}
