//! Servers that write their own HTTP.

use std::sync::Arc;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use winddown_fakes::Resource;
use winddown_fakes::platform::Platform;
use winddown_fakes::signal::{Sig, ctrl_c};
use winddown_harness::delay;
use winddown_http::{Client, Fate, Listener, Stream, rules};

use super::*;

const PLATFORM: Platform = Platform::docker().stop_signal(Sig::Int);
const EMPTY: &[u8] = b"HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n";

async fn read_head(stream: &mut BufReader<Stream>) -> Option<()> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        stream.read_line(&mut head).await.ok().filter(|count| *count > 0)?;
    }
    Some(())
}

/// Accepts until the signal, and gives the connections' tasks.
async fn accept<F>(listener: Listener, serve: impl Fn(BufReader<Stream>) -> F) -> TaskTracker
where
    F: Future<Output = Option<()>> + Send + 'static,
{
    let (connections, mut stop) = (TaskTracker::new(), std::pin::pin!(ctrl_c()));
    loop {
        tokio::select! {
            biased;
            _ = &mut stop => break,
            Ok((stream, _)) = listener.accept() => connections.spawn(serve(BufReader::new(stream))),
        };
    }
    connections.close();
    connections
}

#[test]
fn a_response_with_no_length_is_cut_off_by_the_exit() {
    let download = |waits: bool| async move {
        let listener = Listener::new("api");
        listener.clients().send(Client::one_shot("/"));
        let serve = async |mut stream| {
            read_head(&mut stream).await?;
            stream.write_all(b"HTTP/1.0 200 OK\r\n\r\nfirst half").await.ok()?;
            delay("read", MS..=SECOND).await;
            stream.write_all(b"second half").await.ok()
        };
        let main = async {
            let connections = accept(listener, serve).await;
            if waits {
                connections.wait().await;
            }
        };
        PLATFORM.run(main).await;
    };
    let failure = breaks(rules::CUT_OFF, move || download(false));
    assert!(failure.message.contains("the program ended in the middle of the response"), "{failure}");
    assert!(passes(move || download(true)).to_string().contains("neither a length nor chunks"));
}

#[test]
fn a_second_request_finds_a_server_that_serves_a_kept_connection_after_its_drain() {
    let twice = |hangs_up: bool| async move {
        let (listener, pool) = (Listener::new("api"), Resource::new("pool"));
        listener.clients().send(Client::keep_alive("/")).then(Client::one_shot("/"));
        let (busy, closing) = (Arc::new(RwLock::new(())), CancellationToken::new());
        let serve = |mut stream| {
            let (pool, busy, closing) = (pool.clone(), busy.clone(), closing.clone());
            let mut is_first = true;
            async move {
                loop {
                    let ends = if is_first || hangs_up { closing.clone() } else { CancellationToken::new() };
                    ends.run_until_cancelled(read_head(&mut stream)).await??;
                    let _busy = busy.read().await;
                    pool.run("query").await;
                    stream.write_all(EMPTY).await.ok()?;
                    is_first = false;
                }
            }
        };
        let main = async {
            let connections = accept(listener, serve).await;
            closing.cancel();
            if hangs_up {
                connections.wait().await;
            }
            drop(busy.write().await);
            pool.close().await;
        };
        PLATFORM.run(main).await;
    };
    breaks(Rule::USE_AFTER_CLOSE, move || twice(false));
    passes(move || twice(true));
}

#[test]
fn a_kept_connection_that_the_server_closes_costs_only_a_request_that_cannot_be_repeated() {
    let second_is_answered = |request: &'static str| async move {
        let listener = Listener::new("api");
        let first = listener.clients().send(Client::keep_alive("/").arrives(MS));
        let second = first.then(Client::one_shot(request).arrives(MS));
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let mut stream = BufReader::new(stream);
                read_head(&mut stream).await;
                stream.write_all(EMPTY).await.unwrap();
                delay("idle", MS..=20 * MS).await;
            }
        });
        assert!(matches!(second.settled().await, Fate::Answered(_)));
        winddown_harness::shutdown_requested().await;
    };
    passes(move || second_is_answered("GET /"));
    breaks(Rule::PANIC, move || second_is_answered("POST /"));
}
