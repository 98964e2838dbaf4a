//! An HTTP server that knows nothing of winddown: `#[tokio::main]`, a static token, its own listener.
//!
//! It waits for its accept loop but not for the connections, so `main` returns under a request.
//! The fixed one waits for both.

use std::{env, io, sync::LazyLock, time::Duration};

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

static STOP: LazyLock<CancellationToken> = LazyLock::new(CancellationToken::new);

#[tokio::main]
async fn main() -> io::Result<()> {
    let fixed = env::args().any(|argument| argument == "fixed");
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::spawn(async move {
        terminate.recv().await;
        STOP.cancel();
    });

    let port = env::var("PORT").map_err(io::Error::other)?;
    let listener = TcpListener::bind(format!("127.0.0.1:{port}")).await?;
    let connections = TaskTracker::new();
    while let Some(accepted) = STOP.run_until_cancelled(listener.accept()).await {
        connections.spawn(serve(accepted?.0));
    }
    drop(listener);
    connections.close();
    if fixed {
        connections.wait().await;
    }
    Ok(())
}

async fn serve(mut stream: TcpStream) -> io::Result<()> {
    let (reader, mut writer) = stream.split();
    let mut lines = BufReader::new(reader).lines();
    while let Some(Ok(Some(_request_line))) = STOP.run_until_cancelled(lines.next_line()).await {
        while lines.next_line().await?.is_some_and(|header| !header.is_empty()) {}
        tokio::time::sleep(Duration::from_millis(200)).await;
        writer.write_all(b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok").await?;
    }
    Ok(())
}
