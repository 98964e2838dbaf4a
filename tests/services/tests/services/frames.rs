//! The ways in which an HTTP/2 server can end a call, written as frames.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use winddown::http::{Client, Fate, Listener, rules};
use winddown::{Rule, Search};

use super::SECOND;

const DATA: u8 = 0;
const HEADERS: u8 = 1;
const RST_STREAM: u8 = 3;
const SETTINGS: u8 = 4;
const GOAWAY: u8 = 7;
const END_STREAM: u8 = 1;
const END_HEADERS: u8 = 4;
const STATUS_200: u8 = 0x88;

fn frame(kind: u8, flags: u8, stream: u8, payload: &[u8]) -> Vec<u8> {
    [&[0, 0, payload.len() as u8, kind, flags, 0, 0, 0, stream], payload].concat()
}

fn head() -> Vec<u8> {
    frame(HEADERS, END_HEADERS, 1, &[STATUS_200])
}

fn status(code: &str) -> Vec<u8> {
    let trailer = [b"\0\x0bgrpc-status", &[code.len() as u8][..], code.as_bytes()].concat();
    [head(), frame(HEADERS, END_HEADERS | END_STREAM, 1, &trailer)].concat()
}

/// The rule that is broken when the server reads `client`'s request, sends `reply` and closes.
fn broken_rule(client: Client, reply: Vec<u8>) -> Option<Rule> {
    let outcome = Search::new().runs(5).run(move || {
        let (client, reply) = (client.clone(), reply.clone());
        async move {
            let listener = Listener::new("grpc");
            let sent = listener.clients().send(client.arrives(SECOND));
            let (mut stream, _) = listener.accept().await.unwrap();
            let _ = tokio::time::timeout(SECOND, stream.read_to_end(&mut Vec::new())).await;
            stream.write_all(&[frame(SETTINGS, 0, 0, &[]), reply].concat()).await.unwrap();
            stream.shutdown().await.unwrap();
            assert!(!matches!(sent.settled().await, Fate::NotSent));
            winddown::shutdown_requested().await;
        }
    });
    outcome.failure().map(|failure| failure.rule)
}

fn call() -> Client {
    Client::grpc("/shop.Orders/Place", [])
}

#[test]
fn a_call_that_ends_with_no_status_is_cut_off() {
    let reply = [head(), frame(DATA, END_STREAM, 1, &[0; 5])].concat();
    assert_eq!(broken_rule(call(), reply.clone()), Some(rules::CUT_OFF));
    assert_eq!(broken_rule(Client::one_shot("/").http2(), reply), None);
    assert_eq!(broken_rule(call(), status("0")), None);
}

#[test]
fn a_response_that_the_server_cancels_is_cut_off() {
    let reply = [head(), frame(DATA, 0, 1, b"half"), frame(RST_STREAM, 0, 1, &[0, 0, 0, 8])].concat();
    assert_eq!(broken_rule(Client::one_shot("/").http2(), reply), Some(rules::CUT_OFF));
}

#[test]
fn a_call_that_the_server_gives_up_has_failed() {
    for code in ["1", "2", "4", "10", "13", "15", "99"] {
        assert_eq!(broken_rule(call(), status(code)), Some(rules::SERVER_ERROR), "{code}");
    }
    assert_eq!(broken_rule(call(), status("5")), Some(Rule::VACUOUS));
}

#[test]
fn a_stream_that_ends_as_unavailable_was_served() {
    assert_eq!(broken_rule(call(), status("14")), None);
}

#[test]
fn any_goaway_refuses_the_streams_above_its_last_and_no_others() {
    let internal_error = |last_stream| frame(GOAWAY, 0, 0, &[0, 0, 0, last_stream, 0, 0, 0, 2]);
    // A refusal fails no run. That no run has an answer fails the search.
    assert_eq!(broken_rule(call(), internal_error(0)), Some(Rule::VACUOUS));
    assert_eq!(broken_rule(call(), internal_error(1)), Some(rules::CUT_OFF));
}
