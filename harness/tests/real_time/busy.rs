use tokio::time::sleep;
use winddown_harness::{Outcome, Search, shutdown_requested, stops_within};

use crate::{Counter, GRACE, ms};

/// The very first run is late, as if a server had stalled.
fn late_once(search: Search) -> Outcome {
    let runs = Counter::default();
    search.real_time().run(move || {
        let is_first = runs.add() == 0;
        async move {
            shutdown_requested().await;
            if is_first {
                stops_within(ms(5), sleep(GRACE)).await;
            }
        }
    })
}

#[test]
fn a_run_that_is_late_once_is_noted_and_the_sweep_goes_on() {
    let summary = late_once(Search::new().runs(3)).unwrap_passed();
    assert!(summary.notes[0].contains("busy machine"), "{summary}");
    assert!(summary.moments_swept > 0, "{summary}");
}

#[test]
fn a_replay_that_is_late_once_passes_too() {
    let summary = late_once(Search::new().replay(winddown_harness::Script::new().stop())).unwrap_passed();
    assert!(summary.notes[0].contains("busy machine"), "{summary}");
}

#[test]
fn a_bound_starts_after_the_slow_poll_that_states_it() {
    Search::new().real_time().replay(winddown_harness::Script::new().stop()).check(|| async {
        shutdown_requested().await;
        std::thread::sleep(ms(500));
        stops_within(ms(450), sleep(ms(2))).await;
    });
}

/// Other threads take the run's core for all of every run, so no rerun could clear the program.
#[cfg(target_os = "linux")]
#[test]
#[allow(unsafe_code)]
fn time_without_a_core_does_not_count_against_a_bound() {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    fn cpu_time() -> std::time::Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is a live local.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    if !std::path::Path::new("/proc/thread-self/schedstat").exists() {
        return eprintln!("skipped: this kernel keeps no scheduler statistics");
    }
    // Threads started from here on inherit this one core.
    // SAFETY: the set is a zeroed local of the size that is passed.
    unsafe {
        let mut core: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut core);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&core), &core), 0);
    }
    let done = AtomicBool::new(false);
    let outcome = std::thread::scope(|scope| {
        for _ in 0..7 {
            scope.spawn(|| {
                while !done.load(SeqCst) {
                    std::hint::spin_loop()
                }
            });
        }
        let outcome = Search::new().real_time().replay(winddown_harness::Script::new().stop()).run(|| async {
            shutdown_requested().await;
            let work = async {
                let start = cpu_time();
                while cpu_time() - start < ms(40) {}
                sleep(ms(1)).await;
            };
            stops_within(ms(120), work).await;
        });
        done.store(true, SeqCst);
        outcome
    });
    let summary = outcome.unwrap_passed();
    assert!(summary.slowest_stop > ms(120), "{summary}");
}
