//! The Rust API. The build's flags make the difference between the plain and the hooked level.

use bench_protocol::interfaces::Timing;

use crate::measure::{finish, search};

mod plain {
    include!("pool.rs");
}

mod drop_in {
    use winddown_tokio as tokio;
    include!("pool.rs");
}

pub fn on_tokio(jobs: usize) -> Timing {
    search(move || finish(plain::pool(jobs)), || plain::pool(jobs))
}

pub fn on_drop_in(jobs: usize) -> Timing {
    search(move || finish(drop_in::pool(jobs)), || plain::pool(jobs))
}
