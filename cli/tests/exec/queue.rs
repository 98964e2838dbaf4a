//! The queue, from the wire alone.

use std::time::{Duration, Instant};

use super::*;

/// `ask FD OPERATION FIELDS` starts a call, and `answer FD` reads its reply into `$handles`.
const CLIENT: &str = r#"
ask() {
    local body="{\"QueueUrl\":\"$QUEUE_URL\",$3}"
    eval "exec $1<>/dev/tcp/127.0.0.1/${AWS_ENDPOINT_URL##*:}"
    printf 'POST / HTTP/1.1\r\nx-amz-target: AmazonSQS.%s\r\nconnection: close\r\ncontent-length: %d\r\n\r\n%s' \
        $2 ${#body} "$body" >&$1
}
answer() { handles=$(grep -o '"ReceiptHandle":"[^"]*"' <&$1); }
receive() { ask 3 ReceiveMessage "\"WaitTimeSeconds\":20,\"MaxNumberOfMessages\":${1:-1}"; answer 3; }
delete() { ask 4 DeleteMessage "$1"; answer 4; }
release() { ask 4 ChangeMessageVisibility "$1,\"VisibilityTimeout\":0"; answer 4; }
trap 'stopping=1' TERM
"#;

/// Waits for its poll, and does `late` with each message that it holds after the signal.
fn worker(batch: u8, late: &str) -> String {
    let each = format!("for handle in $handles; do if [ $stopping ]; then {late}; else delete $handle; fi; done");
    format!("{CLIENT} until [ $stopping ]; do receive {batch}; {each}; done; true")
}

const LONG_GRACE: [&str; 4] = ["--sqs", "jobs", "--grace", "30s"];

#[test]
fn a_late_message_that_is_ignored_is_stranded_and_the_token_replays_it() {
    let report = fails("stranded message: jobs #", &LONG_GRACE, &worker(1, ":"));
    let replayed = printed(exec(&LONG_GRACE, &worker(1, ":")).env("WINDDOWN_REPLAY", token(&report)), 1);
    assert_has(&replayed, "found in run 1 ");
    passes(&[&LONG_GRACE[..], &["--allow-redelivery"]].concat(), &worker(1, ":"));
}

#[test]
fn a_worker_that_waits_for_its_poll_passes_without_anyone_sitting_through_it() {
    let start = Instant::now();
    let summary = passes(&LONG_GRACE, &worker(10, "release $handle"));
    assert_has(&summary, "long polls after the stop were cut short");
    // The calm run and the one with a second signal would take 20 s each, one after the other.
    assert!(start.elapsed() < Duration::from_secs(39));
}

#[test]
fn a_poll_that_outlasts_the_grace_fails() {
    fails("stop overran", &["--sqs", "jobs", "--grace", "200ms"], &worker(1, "release $handle"));
}

#[test]
fn leaving_while_a_poll_is_held_is_an_abort() {
    let program = format!("{CLIENT} trap exit TERM; ask 3 ReceiveMessage '\"WaitTimeSeconds\":20'; read <&3");
    assert_has(&passes(&["--sqs", "jobs", "--messages", "0"], &program), "jobs.aborted_receive (2)");
}

#[test]
fn the_rest_of_a_batch_must_not_be_dropped() {
    let first_only = "for handle in $handles; do delete $handle; [ $stopping ] && break; done";
    let program = format!("{CLIENT} until [ $stopping ]; do receive 10; {first_only}; done; true");
    assert_has(&fails("stranded message: jobs #2", &LONG_GRACE, &program), "jobs.backlog");
}

#[test]
fn the_users_aws_settings_never_reach_the_program() {
    let mut command = exec(&["--sqs", "jobs", "--json"], "env | grep ^AWS_ | sort");
    for name in ["AWS_PROFILE", "AWS_SESSION_TOKEN", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL_SQS", "AWS_CONFIG_FILE"]
    {
        command.env(name, "the-users-own");
    }
    let report = printed(&mut command, 1);
    assert!(!report.contains("the-users-own"), "{report}");
    for setting in ["AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:", "AWS_CONFIG_FILE=/dev/null"]
    {
        assert_has(&report, setting);
    }
}

#[test]
fn a_worker_that_polls_without_pause_is_stopped_too() {
    passes(&["--sqs", "jobs", "--runs", "2"], &worker(1, "release $handle").replace(":20,", ":0,"));
}
