//! The queue, from the wire alone.

use std::fs;
use std::time::SystemTime;

use super::*;

/// `ask FD OPERATION FIELDS` starts a call, and `answer FD` reads its reply into `$handles`.
const CLIENT: &str = r#"
ask() {
    local body="{\"QueueUrl\":\"$QUEUE_URL\",$3}"
    eval "exec $1<>/dev/tcp/127.0.0.1/${AWS_ENDPOINT_URL_SQS##*:}"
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
    let summary = passes(&LONG_GRACE, &worker(10, "release $handle"));
    assert_has(&summary, "long polls after the stop were cut short");
}

#[test]
fn a_poll_that_outlasts_the_grace_fails() {
    fails("stop overran", &["--sqs", "jobs", "--grace", "200ms"], &worker(1, "release $handle"));
}

#[test]
fn leaving_while_a_poll_is_held_is_an_abort() {
    let program = format!("{CLIENT} trap exit TERM; ask 3 ReceiveMessage '\"WaitTimeSeconds\":20'; read <&3");
    assert_has(&passes(&["--sqs", "jobs", "--messages", "0"], &program), "jobs.aborted_receive (1)");
}

#[test]
fn the_rest_of_a_batch_must_not_be_dropped() {
    let first_only = "for handle in $handles; do delete $handle; [ $stopping ] && break; done";
    let program = format!("{CLIENT} until [ $stopping ]; do receive 10; {first_only}; done; true");
    assert_has(&fails("stranded message: jobs #2", &LONG_GRACE, &program), "jobs.backlog");
}

#[test]
fn the_program_gets_the_users_other_aws_settings_and_none_of_their_credentials() {
    let mut command = exec(&["--sqs", "jobs", "--json"], "env | grep ^AWS_ | sort");
    let hidden = ["PROFILE", "SESSION_TOKEN", "SECRET_ACCESS_KEY", "CONTAINER_CREDENTIALS_FULL_URI", "CONFIG_FILE"];
    for name in hidden.into_iter().chain(["ENDPOINT_URL_SQS", "IGNORE_CONFIGURED_ENDPOINT_URLS"]) {
        command.env(format!("AWS_{name}"), "hidden");
    }
    let kept = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL_SSO_OIDC", "AWS_S3_BUCKET", "AWS_REGION"];
    command.envs(kept.map(|name| (name, "kept"))).env_remove("AWS_ENDPOINT_URL");
    let report = printed(&mut command, 2);
    assert!(!report.contains("=hidden"), "{report}");
    kept.iter().for_each(|name| assert_has(&report, &format!("{name}=kept")));
    for setting in ["AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=http://127.0.0.1:", "AWS_CONFIG_FILE=/dev/null"]
    {
        assert_has(&report, setting);
    }
    assert_has(&printed(command.env("AWS_ENDPOINT_URL", "kept"), 2), "AWS_ENDPOINT_URL=kept");
}

#[test]
fn a_call_to_another_service_is_no_stranded_message() {
    let put = r"printf 'PUT /b/k HTTP/1.1\r\nauthorization: Credential=k/d/r/s3/aws4_request\r\n\r\n' >&5";
    let program =
        format!("{CLIENT} receive; exec 5<>/dev/tcp/127.0.0.1/${{AWS_ENDPOINT_URL_SQS##*:}}; {put}; read <&5");
    assert_has(&printed(&mut exec(&["--sqs", "jobs"], &program), 2), "called the AWS service \"s3\"");
}

#[test]
fn a_worker_that_crashes_on_a_message_before_any_signal_is_untested() {
    tests_nothing("the program exits with status 1", &["--sqs", "jobs"], &format!("{CLIENT} receive; false"));
}

#[test]
fn the_queues_own_wait_holds_up_a_stop_and_is_kept_in_a_saved_failure() {
    let program = worker(1, "release $handle").replace(r#"\"WaitTimeSeconds\":20,"#, "");
    let folder = tempfile::tempdir().unwrap();
    let flags = [
        "--sqs",
        "jobs",
        "--sqs",
        "out",
        "--grace",
        "1s",
        "--runs",
        "1",
        "--failures",
        folder.path().to_str().unwrap(),
    ];
    passes(&flags, &program);
    let settings = ["--queue", "receive_wait=20s", "--queue", "out.visibility_timeout=2m"];
    fails("stop overran", &[&flags[..], &settings].concat(), &program);
    let mut replay = Command::new(env!("CARGO_BIN_EXE_winddown"));
    assert_has(&printed(replay.arg("run").arg(folder.path()), 1), "stop overran");
}

#[test]
fn a_worker_may_create_its_queue_with_attributes_that_the_user_has_not_set_otherwise() {
    let create = r#"ask 5 CreateQueue '"QueueName":"jobs","Attributes":{"VisibilityTimeout":"120"}'; grep -q QueueUrl <&5 || exit 9"#;
    let program = format!("{CLIENT} {create}; receive");
    let flags = |setting| ["--sqs", "jobs", "--runs", "1", "--queue", setting];
    assert_has(&fails("stranded message", &flags("receive_wait=1s"), &program), "hides #1 for 2m");
    tests_nothing("the program exits with status 9", &flags("visibility_timeout=1m"), &program);
}

#[test]
fn ids_are_new_in_each_run_and_timestamps_are_real() {
    let log = tempfile::NamedTempFile::new().unwrap();
    let receive =
        r#"ask 3 ReceiveMessage '"WaitTimeSeconds":20,"AttributeNames":["All"]'; tail -1 <&3 >> $LOG; echo >> $LOG"#;
    let now = || SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis();
    let start = now();
    printed(exec(&["--sqs", "jobs"], &format!("{CLIENT} {receive}")).env("LOG", log.path()), 1);
    let replies = fs::read_to_string(log.path()).unwrap();
    let message = |line| serde_json::from_str::<serde_json::Value>(line).unwrap()["Messages"][0].take();
    let messages: Vec<_> = replies.lines().map(message).collect();
    assert_ne!(messages[0]["MessageId"], messages[1]["MessageId"]);
    let sent = messages[0]["Attributes"]["SentTimestamp"].as_str().unwrap().parse().unwrap();
    assert!((start..=now()).contains(&sent), "{sent}");
}

#[test]
fn a_worker_that_holds_a_lock_against_other_copies_passes() {
    let folder = tempfile::tempdir().unwrap();
    let lock = format!("mkdir {0}/lock || exit 1; trap 'rmdir {0}/lock' EXIT;", folder.path().display());
    passes(&[&LONG_GRACE[..], &["--runs", "4"]].concat(), &format!("{lock} {}", worker(1, "release $handle")));
}

#[test]
fn a_worker_that_polls_without_pause_is_stopped_too() {
    passes(&["--sqs", "jobs", "--runs", "2"], &worker(1, "release $handle").replace(":20,", ":0,"));
}
