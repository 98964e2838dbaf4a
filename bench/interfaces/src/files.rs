//! Scenario files that replay one ordering, as saved failures and regression tests do.

use bench_protocol::interfaces::Timing;
use winddown::scenarios::internal::{Runner, find_files};
use winddown::scenarios::{Fakes, Subjects};

use crate::measure::{finish, timed};

async fn worker(fakes: Fakes, messages: usize) {
    let client = fakes.queue("jobs").client();
    finish(async move {
        for _ in 0..messages {
            let message = client.receive().await.unwrap().unwrap();
            client.delete(&message).await.unwrap();
        }
    })
    .await;
}

/// Finds, reads and runs `files` copies of a file, each with this many messages and pairs of steps.
fn run(files: usize, messages: usize, step_pairs: usize) -> Timing {
    let steps = "    { wait_for = \"jobs.hidden\" },\n    { pass = \"1ms\" },\n".repeat(step_pairs);
    let bodies: String = (0..messages).map(|number| format!("    \"resize photo {number}\",\n")).collect();
    let text = format!(
        "version = 1\nsubject = \"worker\"\nmode = \"replay\"\nsteps = [\n{steps}    \"stop\",\n]\n\n\
         [queue.jobs]\nreply_time = \"5ms\"\npreload = [\n{bodies}]\n"
    );
    let folder = tempfile::tempdir().unwrap();
    (0..files).for_each(|number| std::fs::write(folder.path().join(format!("{number}.toml")), &text).unwrap());

    let subjects = Subjects::new().add("worker", move |fakes| worker(fakes, messages));
    let runner = Runner { subjects, overrides: Default::default(), threads: 1 };
    let mut runs = 0;
    let (time, ()) = timed(|| {
        for (number, path) in find_files(&[folder.path().into()]).into_iter().enumerate() {
            let report = runner.run(&path.unwrap(), number, "bench/run");
            assert!(report.is_as_expected(), "{report}");
            runs += report.cases.into_iter().map(|case| case.outcome.unwrap_passed().runs).sum::<u64>();
        }
    });
    Timing { time, runs: Some(runs), baseline: None }
}

pub fn many(files: usize) -> Timing {
    // More files make more runs, not longer ones.
    Timing { runs: None, ..run(files, 2, 1) }
}

pub fn messages(count: usize) -> Timing {
    run(1, count, 1)
}

pub fn steps(count: usize) -> Timing {
    run(1, count / 2, count / 2 - 1)
}
