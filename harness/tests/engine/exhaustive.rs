use std::collections::BTreeSet;

use tokio::time::{sleep, timeout};
use winddown_harness::fake::{Shared, World};
use winddown_harness::*;

use super::*;

/// The orders in which tasks take their steps, and where the stop request (`s`) falls among them.
fn orders(steps: &'static [usize], deviations: u32) -> (Summary, BTreeSet<String>) {
    let seen = Shared::new(BTreeSet::new());
    let record = seen.clone();
    let outcome = Search::new().exhaustive(deviations).run(move || {
        let (record, log) = (record.clone(), Shared::new(String::new()));
        async move {
            let task = |(name, &steps): (char, &usize)| {
                let log = log.clone();
                tokio::spawn(async move {
                    for _ in 0..steps {
                        delay("step", Window::NOW).await;
                        log.lock().push(name);
                    }
                })
            };
            let tasks: Vec<_> = ('a'..).zip(steps).map(task).collect();
            shutdown_requested().await;
            log.lock().push('s');
            for task in tasks {
                task.await.unwrap();
            }
            record.lock().insert(log.lock().clone());
        }
    });
    (outcome.unwrap_passed(), seen.lock().clone())
}

/// Every arrangement of these letters.
fn brute_force(letters: &str) -> BTreeSet<String> {
    if letters.is_empty() {
        return [String::new()].into();
    }
    let led_by = |(index, first): (usize, char)| {
        brute_force(&[&letters[..index], &letters[index + 1..]].concat())
            .into_iter()
            .map(move |rest| format!("{first}{rest}"))
    };
    letters.char_indices().flat_map(led_by).collect()
}

#[test]
fn with_enough_deviations_it_finds_exactly_the_orders_of_brute_force() {
    for (steps, letters) in [(&[2, 2][..], "aabbs"), (&[2, 1], "aabs")] {
        let (summary, seen) = orders(steps, 2);
        assert!(summary.exhaustive, "{summary}");
        assert_eq!(seen, brute_force(letters));
    }
}

#[test]
fn with_none_it_moves_only_the_stop_request() {
    assert_eq!(orders(&[1, 1], 0).1, ["sab", "asb", "abs"].map(String::from).into());
}

#[test]
fn a_program_with_coins_of_its_own_is_never_called_exhaustive() {
    let outcome = Search::new().exhaustive(1).run(|| async {
        let names: std::collections::HashSet<_> = ["a", "b", "c", "d", "e", "f"].into();
        names.iter().for_each(|name| mark(name));
        shutdown_requested().await;
    });
    assert!(!outcome.unwrap_passed().exhaustive);
}

#[test]
fn running_out_of_runs_is_no_pass() {
    let outcome = Search::new().exhaustive(3).runs(2).run(|| async {
        choose("value", 0..5);
        shutdown_requested().await;
    });
    assert_eq!(outcome.unwrap_failed().rule, Rule::UNSUPPORTED);
}

/// Everything that `body` gives in any run of an exhaustive search.
fn outcomes<F: Future<Output = usize> + 'static>(deviations: u32, body: fn() -> F) -> Vec<usize> {
    let seen = Shared::new(BTreeSet::new());
    let record = seen.clone();
    let outcome = Search::new().exhaustive(deviations).run(move || {
        let record = record.clone();
        async move {
            shutdown_requested().await;
            let outcome = body().await;
            record.lock().insert(outcome);
        }
    });
    assert!(outcome.unwrap_passed().exhaustive);
    seen.lock().iter().copied().collect()
}

#[test]
fn each_fault_is_one_deviation() {
    let faults = || async { (0..3).map(|_| World::current().actor("disk").fault("full", 1)).sum() };
    assert_eq!([0, 1, 2].map(|deviations| outcomes(deviations, faults)), [vec![0], vec![0, 1], vec![0, 1, 2]]);
}

#[test]
fn a_step_that_need_not_happen_is_one_deviation() {
    let crashes = || async {
        let crashes = Counter::default();
        let counted = crashes.clone();
        World::current().actor("child").step("crash", Window::ANY_TIME).then(move |_| counted.add());
        sleep(ms(5)).await;
        crashes.get()
    };
    assert_eq!([0, 1].map(|deviations| outcomes(deviations, crashes)), [vec![0], vec![0, 1]]);
}

#[test]
fn a_step_that_is_overtaken_by_a_timer_is_one_deviation() {
    let timeouts = || async { timeout(ms(5), delay("reply", ms(1)..=ms(9))).await.is_err() as usize };
    assert_eq!([0, 1].map(|deviations| outcomes(deviations, timeouts)), [vec![0], vec![0, 1]]);
}

#[test]
fn a_point_that_waits_for_another_task_is_one_deviation() {
    let overtaken = || async {
        let other = tokio::spawn(delay("reply", Window::NOW));
        tokio::task::yield_now().await;
        point("read").await;
        other.is_finished() as usize
    };
    assert_eq!([0, 1].map(|deviations| outcomes(deviations, overtaken)), [vec![0], vec![0, 1]]);
}

#[test]
fn a_choice_that_changes_or_goes_away_between_paths_is_never_called_exhaustive() {
    for later_options in [0, 3] {
        let runs = Counter::default();
        let search = Search::new().exhaustive(0).script(Script::new().stop());
        let outcome = search.run(move || {
            runs.add();
            let options = if runs.get() <= 2 { 2 } else { later_options };
            async move {
                shutdown_requested().await;
                (options > 0).then(|| choose("value", 0..options));
            }
        });
        assert!(!outcome.unwrap_passed().exhaustive);
    }
}
