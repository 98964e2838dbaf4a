use tokio::time::sleep;
use winddown_harness::{Search, shutdown_requested, stops_within};

use crate::ms;

/// The very first run is late, while another thread has its core.
#[cfg(target_os = "linux")]
fn late_once(search: Search) -> winddown_harness::Summary {
    let runs = crate::Counter::default();
    let outcome = search.real_time().run(move || {
        let is_first = runs.add() == 0;
        async move {
            shutdown_requested().await;
            if is_first {
                starved(|| compute(ms(10)));
                stops_within(ms(5), sleep(crate::GRACE)).await;
            }
        }
    });
    outcome.unwrap_passed()
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_that_load_makes_late_once_is_noted_and_the_sweep_goes_on() {
    if keeps_statistics() {
        let summary = late_once(Search::new().runs(3));
        assert!(summary.caveats[0].contains("busy machine") && summary.moments_swept > 0, "{summary}");
        let summary = late_once(Search::new().replay(winddown_harness::Script::new().stop()));
        assert!(summary.caveats[0].contains("busy machine"), "{summary}");
    }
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
fn time_without_a_core_does_not_count_against_a_bound() {
    if keeps_statistics() {
        let outcome = starved(|| {
            Search::new().real_time().replay(winddown_harness::Script::new().stop()).run(|| async {
                shutdown_requested().await;
                let work = async {
                    compute(ms(40));
                    sleep(ms(1)).await;
                };
                stops_within(ms(120), work).await;
            })
        });
        let summary = outcome.unwrap_passed();
        assert!(summary.slowest_stop > ms(120), "{summary}");
    }
}

#[cfg(target_os = "linux")]
fn keeps_statistics() -> bool {
    let keeps = std::path::Path::new("/proc/thread-self/schedstat").exists();
    if !keeps {
        eprintln!("skipped: this kernel keeps no scheduler statistics");
    }
    keeps
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn compute(time: std::time::Duration) {
    let cpu_time = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: `time` is a live local.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        std::time::Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    };
    let start = cpu_time();
    while cpu_time() - start < time {}
}

/// Does `work` on one core, which seven spinning threads share. Threads that it starts inherit that core.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn starved<R>(work: impl FnOnce() -> R) -> R {
    use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

    // SAFETY: the set is a zeroed local of the size that is passed.
    unsafe {
        let mut core: libc::cpu_set_t = std::mem::zeroed();
        libc::CPU_SET(libc::sched_getcpu() as usize, &mut core);
        assert_eq!(libc::sched_setaffinity(0, size_of_val(&core), &core), 0);
    }
    let done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        for _ in 0..7 {
            scope.spawn(|| {
                while !done.load(SeqCst) {
                    std::hint::spin_loop()
                }
            });
        }
        let result = work();
        done.store(true, SeqCst);
        result
    })
}

#[test]
fn a_bound_is_missed_by_a_last_poll_that_blocks() {
    let blocks_for = |time| {
        Search::new().real_time().runs(1).run(move || async move {
            shutdown_requested().await;
            stops_within(ms(200), async { std::thread::sleep(time) }).await;
        })
    };
    blocks_for(ms(600)).unwrap_broken(winddown_harness::Rule::OVERRUN);
    blocks_for(ms(1)).unwrap_passed();
}
