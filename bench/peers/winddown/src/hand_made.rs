//! winddown's search on the queue that the peers use.

#[path = "../../../common/queue.rs"]
mod queue;
mod search;
mod sim;
#[path = "../../../subjects/mod.rs"]
mod subjects;

fn main() {
    bench_protocol::serve(|seed, _| search::search(seed, None));
}
