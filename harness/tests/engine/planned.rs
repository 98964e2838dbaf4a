//! What the search tries by plan, and what shrinking leaves. Luck could cover for either, so each case is tried under
//! several seeds.

use tokio::time::{Instant, sleep};
use winddown_harness::fake::World;
use winddown_harness::*;

use super::*;

fn under_each_seed<F: Future<Output = ()> + 'static>(body: fn() -> F) -> Vec<Failure> {
    (0..4).map(|seed| Search::new().seed(seed).run(body).unwrap_broken(Rule::PANIC)).collect()
}

/// The run that finds the bug, which must be the same under every seed.
#[track_caller]
fn planned_run<F: Future<Output = ()> + 'static>(body: fn() -> F) -> u64 {
    let runs: Vec<u64> = under_each_seed(body).iter().map(|failure| failure.runs).collect();
    assert!(runs.iter().all(|run| *run == runs[0]), "{runs:?}");
    runs[0]
}

/// Counts ten stages of 10 ms, each with a name of its own.
fn spawn_stages() -> Counter {
    let stage = Counter::default();
    let reached = stage.clone();
    tokio::spawn(async move {
        for number in 1..=10 {
            sleep(ms(10)).await;
            reached.set(number);
            mark(&format!("stage {number}"));
        }
    });
    stage
}

async fn time_of(name: &str) -> Duration {
    let began = Instant::now();
    delay(name, ms(0)..=ms(100)).await;
    began.elapsed()
}

#[test]
fn each_moment_is_tried_with_slow_fakes_after_it() {
    planned_run(|| async {
        let stage = spawn_stages();
        shutdown_requested().await;
        let stage = stage.get();
        assert!(stage != 7 || time_of("flush").await + time_of("close").await < ms(200));
    });
}

#[test]
fn each_option_of_a_choice_gets_a_sweep_of_its_own() {
    planned_run(|| async {
        let (mode, stage) = (choose("mode", 0..5), spawn_stages());
        shutdown_requested().await;
        assert_ne!((mode, stage.get()), (3, 7));
    });
}

#[test]
fn each_step_is_tried_slow_while_the_others_are_prompt() {
    planned_run(|| async {
        let mut times = Vec::new();
        for step in 0..16 {
            times.push(time_of(&format!("step {step}")).await);
        }
        shutdown_requested().await;
        assert!(times[11] < ms(100) || times.iter().sum::<Duration>() > ms(100));
    });
}

#[test]
fn a_slow_step_is_tried_at_each_moment_of_its_window() {
    planned_run(|| async {
        let exposed = Counter::default();
        let flag = exposed.clone();
        tokio::spawn(async move {
            sleep(ms(41_234)).await;
            flag.set(1);
            point("exposed").await;
            flag.set(0);
        });
        delay("reply", ms(0)..=secs(60)).await;
        assert_eq!(exposed.get(), 0);
        shutdown_requested().await;
    });
}

#[test]
fn a_stop_in_the_back_off_after_three_faults_comes_straight_after_the_calm_sweep() {
    let run = planned_run(|| async {
        let (_stages, long_wait) = (spawn_stages(), Counter::default());
        let flag = long_wait.clone();
        tokio::spawn(async move {
            for back_off in [1, 2, 8].into_iter().take_while(|_| choose("fault", [false, true])) {
                flag.set(back_off);
                sleep(secs(back_off as u64)).await;
                flag.set(0);
            }
        });
        shutdown_requested().await;
        assert_ne!(long_wait.get(), 8);
    });
    assert!(run < 60, "{run}");
}

#[test]
fn random_orders_combine_options_that_no_plan_reaches() {
    under_each_seed(|| async {
        let taken = (0..12).filter(|_| choose("path", [false, true])).count();
        shutdown_requested().await;
        assert!(taken < 8);
    });
}

#[test]
fn random_orders_stop_part_way_too() {
    under_each_seed(|| async {
        let stage = spawn_stages();
        shutdown_requested().await;
        let (stage, began) = (stage.get(), Instant::now());
        delay("flush", ms(0)..=secs(10)).await;
        assert!(!(3..6).contains(&stage) || !(secs(2)..secs(8)).contains(&began.elapsed()));
    });
}

#[test]
fn random_orders_inject_faults_but_seldom_many() {
    let faults = |most| async move {
        let disk = World::current().actor("disk");
        let faults = (0..40).filter(|_| disk.fault("write", 1) == 1).count();
        shutdown_requested().await;
        assert!(faults <= most);
    };
    breaks(Rule::PANIC, move || faults(8));
    passes(move || faults(30));
}

#[test]
fn a_failure_of_the_calm_run_is_shrunk_to_the_earliest_stop_that_shows_it() {
    let failure = breaks(Rule::PANIC, || async {
        let stage = spawn_stages();
        shutdown_requested().await;
        assert!(stage.get() < 4);
    });
    assert_eq!((failure.runs, failure.story.last().unwrap().time), (1, ms(40)), "{failure}");
}

#[test]
fn a_random_failure_is_shrunk_to_the_one_step_that_it_needs() {
    let failures = under_each_seed(|| async {
        shutdown_requested().await;
        let mut times = Vec::new();
        for step in 0..8 {
            times.push(time_of(&format!("step {step}")).await);
        }
        assert!(!(ms(20)..ms(80)).contains(&times[5]));
    });
    for failure in failures {
        let slow = failure.story.windows(2).filter(|pair| pair[0].time < pair[1].time);
        assert_eq!(slow.map(|pair| &*pair[1].event).collect::<Vec<_>>(), ["step 5"], "{failure}");
    }
}

#[test]
fn steps_that_need_only_be_slow_are_saved_as_holds_with_no_time() {
    let failures = under_each_seed(|| async {
        shutdown_requested().await;
        let mut slow = Vec::new();
        for step in 0..5 {
            slow.push(time_of(&format!("step {step}")).await > ms(0));
        }
        assert_ne!(slow, [true, false, true, true, true]);
    });
    for failure in failures {
        let script = failure.script.unwrap();
        assert!(!script.directives().iter().any(|line| matches!(line, Directive::Release(_))), "{script:?}");
    }
}

#[test]
fn the_nearest_pass_stops_next_to_the_failure_and_not_at_either_end() {
    let outcome = Search::new().nearest_pass().run(|| async {
        let stage = spawn_stages();
        shutdown_requested().await;
        assert_ne!(stage.get(), 5);
    });
    let pass = outcome.unwrap_broken(Rule::PANIC).nearest_pass.unwrap();
    let stages = pass.story.iter().filter(|entry| entry.event.starts_with("stage")).count();
    assert!([4, 6].contains(&stages), "{:?}", pass.story);
}
