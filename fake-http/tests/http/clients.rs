use winddown_fakes::platform::Platform;
use winddown_harness::{kill, shutdown_requested};
use winddown_http::{Client, Fate, Listener, rules};

use super::server::{GRACEFUL, LARGE, Server};
use super::*;

async fn serves(server: Server, clients: impl IntoIterator<Item = Client>) -> Vec<Fate> {
    let listener = Listener::new("api");
    let sent: Vec<_> = clients.into_iter().map(|client| listener.clients().send(client)).collect();
    server.run(Platform::docker().grace(30 * SECOND), listener).await;
    sent.iter().map(|sent| sent.fate().expect("the program has ended").clone()).collect()
}

const ABRUPT: Server = Server { drains: false, ..GRACEFUL };

#[test]
fn a_graceful_server_answers_or_refuses_every_kind_of_client() {
    let summary = passes(|| async {
        let upload = Client::slow("POST /echo", MS..=SECOND).body("hello");
        let fates =
            serves(GRACEFUL, [upload, Client::keep_alive("/work"), Client::one_shot("/work"), Client::silent()]).await;
        assert!(!matches!(&fates[0], Fate::Answered(response) if response.body() != "hello"));
    });
    assert!(summary.times_decided("api.answered") > 0 && summary.times_decided("api.refused") > 0, "{summary}");
    assert!(summary.stops_during("api.request") > 0);
}

#[test]
fn a_request_in_flight_at_the_exit_is_cut_off_unless_its_client_allows_that() {
    let failure = breaks(rules::CUT_OFF, || async { _ = serves(ABRUPT, [Client::one_shot("/work")]).await });
    assert_eq!(failure.message, "api #1 (GET /work) was read by the server, and the program ended with no response");
    let summary = passes(|| async { _ = serves(ABRUPT, [Client::one_shot("/work").allow_cut_off()]).await });
    assert!(summary.times_decided("api.cut_off") > 0);
}

#[test]
fn a_response_that_was_written_before_the_exit_is_an_answer() {
    passes(|| async { _ = serves(ABRUPT, [Client::keep_alive("/ready")]).await });
}

#[test]
fn a_slow_reader_of_a_large_response_needs_the_drain() {
    let download = || [Client::slow("/large", SECOND)];
    let failure = breaks(rules::CUT_OFF, move || async move { _ = serves(ABRUPT, download()).await });
    assert!(failure.message.contains("the program ended"), "{failure}");
    passes(move || async move {
        let fates = serves(GRACEFUL, download()).await;
        assert!(!matches!(&fates[0], Fate::Answered(response) if response.body().len() != LARGE));
    });
}

#[test]
fn a_listener_kept_through_the_drain_leaves_a_late_client_unanswered() {
    let clients = || [Client::one_shot("/work"), Client::one_shot("/ready").timeout(SECOND)];
    let keeps_listener = Server { drops_listener: false, ..GRACEFUL };
    breaks(rules::UNANSWERED, move || async move { _ = serves(keeps_listener, clients()).await });
    passes(move || async move { _ = serves(GRACEFUL, clients()).await });
}

#[test]
fn a_server_error_fails_the_run_unless_its_client_allows_that() {
    let (server, client) = (Server { lingers: SECOND, ..GRACEFUL }, || Client::one_shot("/broken-by-stop"));
    breaks(rules::SERVER_ERROR, move || async move { _ = serves(server, [client()]).await });
    passes(move || async move { _ = serves(server, [client().allow_errors()]).await });
}

#[test]
fn a_mistyped_request_cannot_pass() {
    for client in [Client::one_shot("/wrok"), Client::one_shot("/wrok").allow_cut_off()] {
        let failure = breaks(Rule::VACUOUS, move || {
            let client = client.clone();
            async { _ = serves(GRACEFUL, [client]).await }
        });
        assert!(failure.message.contains("#1 (GET /wrok) was answered with 404 Not Found"), "{failure}");
    }
    breaks(Rule::MISUSE, || async { _ = Client::one_shot("work") });
    breaks(Rule::MISUSE, || async { _ = Client::one_shot("/").header("x-note", "a\r\nhost: b") });
}

#[test]
fn clients_outlive_a_kill_and_see_it() {
    breaks(rules::CUT_OFF, || async {
        let listener = Listener::new("api");
        listener.clients().send(Client::one_shot("/work"));
        tokio::spawn(async move {
            let (mut stream, _) = listener.accept().await.unwrap();
            tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
        });
        shutdown_requested().await;
        kill().await;
    });
}

#[test]
fn a_rejected_request_among_good_ones_gets_a_note() {
    let summary = passes(|| async { _ = serves(GRACEFUL, ["/work", "/wrok"].map(Client::one_shot)).await });
    assert_eq!(summary.notes, ["api #2 (GET /wrok) was answered with 404 Not Found in some runs"]);
}
