use winddown_harness::fake::World;
use winddown_harness::*;

use super::*;

/// Two requests in turn. The body checks when the stop request and each reply came.
async fn requests(expect: fn(Duration, [Duration; 2])) {
    let client = tokio::spawn(async {
        let mut replies = [ms(0); 2];
        for reply in &mut replies {
            mark("request");
            delay("reply", ms(1)..=ms(50)).await;
            *reply = World::current().now();
        }
        replies
    });
    shutdown_requested().await;
    let stop = World::current().now();
    expect(stop, client.await.unwrap());
}

#[test]
fn a_script_pins_what_it_names_and_the_search_varies_the_rest() {
    let script = || Script::new().hold("reply").wait_for("request").pass(ms(7)).stop().pass(ms(3)).release("reply");
    Search::new().script(script()).check(|| requests(|stop, replies| assert_eq!((stop, replies[0]), (ms(7), ms(10)))));
    let varied = Search::new().script(script()).run(|| requests(|_, replies| assert_eq!(replies[1], ms(11))));
    assert_eq!(varied.unwrap_failed().rule, Rule::PANIC);
}

#[test]
fn a_hold_ends_at_the_latest_time_and_leaves_the_stop_to_the_search() {
    let search = Search::new().script(Script::new().hold(("reply", 1)));
    let summary = search.run(|| requests(|_, replies| assert_eq!(replies[0], ms(50)))).unwrap_passed();
    assert!(summary.first_stop < summary.last_stop);
}

#[test]
fn waiting_twice_waits_for_two_events() {
    let script = Script::new().wait_for("request").wait_for("request").stop();
    Search::new().script(script).check(|| requests(|stop, replies| assert_eq!(stop, replies[0])));
}

#[test]
fn a_script_can_fix_a_choice() {
    Search::new().script(Script::new().choose("size", 2)).check(|| async {
        assert_eq!(choose("size", ["s", "m", "l"]), "l");
        shutdown_requested().await;
    });
}

#[test]
fn a_trigger_that_never_happens_fails_the_test() {
    let missed = |script| {
        let failure = Search::new().runs(30).script(script).run(|| requests(|_, _| ())).unwrap_failed();
        assert_eq!(failure.rule, Rule::SCRIPT_MISSED);
        format!("{} {}", failure.message, failure.detail.unwrap())
    };
    assert_eq!(
        missed(Script::new().wait_for("reqest").stop()),
        "no run could follow line 1: wait for `reqest` Did you mean `request`?"
    );
    assert!(missed(Script::new().stop().wait_for(("request", 3))).contains("not that often"));
    assert!(missed(Script::new().hold("replly")).contains("Did you mean `reply`?"));
}

#[test]
fn a_preference_may_be_missed() {
    let script = Script::new().wait_for("request").stop().if_possible().wait_for("gone");
    assert_eq!(Search::new().runs(5).script(script).run(|| requests(|_, _| ())).unwrap_passed().stopped_runs, 5);
}

#[test]
fn a_replay_whose_anchor_is_gone_is_no_pass() {
    let outcome = Search::new().replay(Script::new().wait_for("gone").stop()).run(|| requests(|_, _| ()));
    assert_eq!(outcome.unwrap_failed().rule, Rule::SCRIPT_MISSED);
}

/// Whatever a random run does, the script that it leaves must tell the same story.
#[test]
fn the_tape_of_any_run_replays_it_exactly() {
    async fn tangle() -> Vec<(usize, Duration)> {
        let log = fake::Shared::new(Vec::new());
        let task = |index| {
            let log = log.clone();
            tokio::spawn(async move {
                for _ in 0..3 {
                    delay("io", ms(0)..=ms(4)).await;
                    log.lock().push((index, World::current().now()));
                    point("between").await;
                    tokio::time::sleep(ms(choose("pause", [0, 2]))).await;
                    log.lock().push((index, World::current().now()));
                }
            })
        };
        let tasks = [task(0), task(1), task(2)];
        shutdown_requested().await;
        for _ in 0..3 {
            log.lock().push((9, World::current().now()));
            point("body").await;
            tokio::task::yield_now().await;
        }
        for task in tasks {
            task.await.unwrap();
        }
        log.lock().clone()
    }
    for run in (5..400).step_by(13) {
        let (runs, target) = (Counter::default(), fake::Shared::new(Vec::new()));
        let body = move || {
            runs.add();
            let (picked, target) = (runs.get() == run, target.clone());
            async move {
                let log = tangle().await;
                if picked {
                    *target.lock() = log.clone();
                }
                assert!(*target.lock() != log);
            }
        };
        let failure = Search::new().seed(run as u64).run(body.clone()).unwrap_failed();
        assert_eq!(failure.recurrence, None, "run {run}: {failure}");
        let replayed = Search::new().replay(failure.script.unwrap()).run(body).unwrap_failed();
        assert_eq!((replayed.runs, replayed.story), (1, failure.story));
    }
}
