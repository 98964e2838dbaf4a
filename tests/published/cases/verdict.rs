//! Runs a test against whichever version the workspace pins, and expects that version's verdict.

use winddown::{Rule, Search};

const SEEDS: u64 = 3;

/// The default search must break `rule` on the buggy version, with a message that contains
/// `reason`, and must pass on the fixed one.
pub fn judge<F: Future<Output = ()> + 'static>(rule: Rule, reason: &str, test: fn() -> F) {
    for seed in 0..SEEDS {
        let outcome = Search::new().seed(seed).run(test);
        if seed == 0 {
            println!("{outcome}");
        }
        if env!("CARGO_PKG_NAME").starts_with("published-buggy") {
            let failure = outcome.unwrap_failed();
            assert!(failure.rule == rule && failure.message.contains(reason), "failed for another reason:\n{failure}");
        } else {
            outcome.unwrap_passed();
        }
    }
}
