//! The example service with each safeguard taken out in turn, under the example's own test. `build.rs` makes the copies.

use winddown::broker::rules::{LOST, STRANDED};
use winddown::http::rules::{CUT_OFF, REFUSED_TOO_SOON};
use winddown::platform::Platform;
use winddown::platform::rules::SIGKILL;
use winddown::{Rule, Search};

fn is_caught<F: Future<Output = ()> + 'static>(rules: &[Rule], test: fn(Platform) -> F) {
    let failure = Search::new().run(move || test(Platform::kubernetes())).unwrap_failed();
    assert!(rules.contains(&failure.rule), "{failure}");
    println!("{failure}");
}

include!(concat!(env!("OUT_DIR"), "/removals.rs"));
