use bench_protocol::{Failure, Harm, job};
use winddown::{Rule, Search};

use crate::subjects;

/// The default search, up to the finished report. `loss` is the queue's own rule for lost work.
pub fn search(seed: u64, loss: Option<Rule>) -> Option<Failure> {
    let outcome = Search::new().seed(seed).run(|| subjects::run(job().subject, job().twin));
    let failure = outcome.failure()?;
    let harm = match failure.rule {
        rule if rule == Rule::OVERRUN => Some(Harm::Overrun),
        rule if Some(rule) == loss => Some(Harm::LostWork),
        _ => Harm::named_in(&failure.message),
    };
    Some(Failure { harm, message: failure.to_string(), found_in_run: Some(failure.runs) })
}
