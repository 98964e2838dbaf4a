use std::collections::BTreeSet;

use winddown_harness::fake::Shared;
use winddown_harness::*;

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
