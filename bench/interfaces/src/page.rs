//! The HTML report.

use std::time::Duration;

use bench_protocol::interfaces::Timing;
use winddown::{Ledger, Outcome, Page, Search};

use crate::measure::timed;

/// Two events for each upload, and then a last one that a stop can lose.
fn failure(search: Search, events: usize) -> Outcome {
    let outcome = search.run(move || async move {
        let uploads = Ledger::new("uploads");
        for upload in 1..events as u64 / 2 {
            uploads.accept(upload);
            tokio::time::sleep(Duration::from_millis(upload % 3)).await;
            uploads.complete(upload);
        }
        uploads.accept(0);
        tokio::spawn(async move {
            tokio::time::sleep(Duration::from_millis(5)).await;
            uploads.complete(0);
        });
        winddown::shutdown_requested().await;
    });
    assert!(outcome.failure().is_some_and(|failure| failure.story.len() >= events - 2));
    outcome
}

/// A failing search with its nearest pass and its page, beside the same search with its report as text.
pub fn events(count: usize) -> Timing {
    let (baseline, _) = timed(|| failure(Search::new(), count).to_string());
    let (time, html) = timed(|| {
        let mut page = Page::new();
        page.add("uploads", &failure(Search::new().nearest_pass(), count), None);
        page.to_string()
    });
    assert!(html.contains("first difference"));
    Timing { time, runs: None, baseline: Some(baseline) }
}

/// What `WINDDOWN_HTML=report.html` adds to a test binary with this many failing tests.
pub fn tests(count: usize) -> Timing {
    let outcome = failure(Search::new().nearest_pass(), 20);
    let target = std::env::current_exe().unwrap().with_extension("html");
    let publish = |test: usize| {
        let (mut page, name) = (Page::new(), format!("test_{test:04}"));
        page.add(&name, &outcome, None);
        page.publish(&target, &name).unwrap();
    };
    Timing { time: timed(|| (0..count).for_each(publish)).0, runs: None, baseline: None }
}
