//! winddown as a user would set it up.

mod queue;
mod search;
mod sim;
#[path = "../../../subjects/mod.rs"]
mod subjects;

fn main() {
    bench_protocol::serve(|seed, _| search::search(seed, Some(winddown::broker::rules::STRANDED)));
}
