//! The macros that poll several branches in one task. tokio's own do the work.

use std::panic::Location;

use winddown_harness::fake::source_line;
use winddown_harness::internal::OrderedTask;

/// tokio's `select!`. Inside a run, the search picks the branch that each poll tries first.
#[macro_export]
macro_rules! select {
    (biased; $($branches:tt)*) => {{
        let _selecting = $crate::__private::Selecting;
        $crate::real::select!(biased; $($branches)*)
    }};
    (else => $($otherwise:tt)*) => { $crate::real::select!(else => $($otherwise)*) };
    () => { $crate::real::select!() };
    // This is what tokio's entry rule expands to, with our coin in place of its own. `BRANCHES` is its constant.
    ($($branches:tt)*) => {{
        let _selecting = $crate::__private::Selecting;
        $crate::real::select!(@{
            start={
                $crate::__private::first_branch(BRANCHES)
                    .unwrap_or_else(|| $crate::real::macros::support::thread_rng_n(BRANCHES))
            };
            ()
        } $($branches)*)
    }};
}

/// tokio's `join!`.
#[macro_export]
macro_rules! join {
    ($($branches:tt)*) => {{
        let _joining = $crate::__private::Joining::begin();
        $crate::real::join!($($branches)*)
    }};
}

/// tokio's `try_join!`.
#[macro_export]
macro_rules! try_join {
    ($($branches:tt)*) => {{
        let _joining = $crate::__private::Joining::begin();
        $crate::real::try_join!($($branches)*)
    }};
}

/// The branch that this poll of a `select!` tries first, if it is in a run.
#[track_caller]
pub fn first_branch(branches: u32) -> Option<u32> {
    let task = OrderedTask::current_actor()?;
    let toss = task.coin("select", branches as usize);
    if toss.deviates && task.world().is_narrated() {
        let (site, branch) = (Location::caller(), toss.side + 1);
        task.world().note(format!("the `select!` at {} tried its branch {branch} first", source_line(site)));
    }
    Some(toss.side as u32)
}
