#![no_main]

use std::path::Path;

use libfuzzer_sys::Corpus;
use winddown::Rule;
use winddown::process::Command;
use winddown::scenarios::{Fakes, Subjects};
use winddown_harness::internal::Scenario;

/// Takes all that a file can set up, and little time.
async fn subject(fakes: Fakes) {
    let (client, work) = (fakes.queue("jobs").client(), fakes.work("jobs"));
    let _child = fakes.program("ffmpeg").map(|_| Command::new("ffmpeg").kill_on_drop(true).spawn());
    let main = async {
        if let Ok(Some(message)) = client.receive().await {
            let _ = work.run(&message).await;
            let _ = client.delete(&message).await;
        }
    };
    match fakes.platform() {
        Some(platform) => drop(platform.run(main).await),
        None => drop(tokio::join!(main, winddown::shutdown_requested())),
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| -> Corpus {
    let is_quick = |scenario: Scenario| !scenario.needs_machine_alone() && !text.contains("exhaustive");
    if !Scenario::parse(Path::new(""), text).is_ok_and(is_quick) {
        return Corpus::Reject;
    }
    let subjects = Subjects::new().add("worker", subject).add("hasty-worker", subject).add("recorder", subject);
    let report = winddown_fuzz::run_file(text.as_bytes(), subjects);
    let mut broken = report.cases.iter().filter_map(|case| Some(case.outcome.failure()?.rule));
    assert!(!broken.any(|rule| [Rule::PANIC, Rule::BLOCKED, Rule::SPIN].contains(&rule)), "{report}");
    assert!(report.error.as_ref().is_none_or(|error| !error.message.contains(Rule::MISUSE.name())), "{report}");
    Corpus::Keep
});
