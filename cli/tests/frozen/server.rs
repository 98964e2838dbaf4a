//! The HTTP server that the frozen files start, as an ignored test of this binary.

use std::time::Duration;
use std::{env, io, process};

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::SetOnce;
use tokio::time::{sleep, timeout};

const HANDLER_TAKES: Duration = Duration::from_secs(1);

/// What `STOP_BY` said, from the signal on.
static STOP: SetOnce<String> = SetOnce::const_new();

#[test]
#[ignore = "a subject for the frozen files"]
fn serve() -> io::Result<()> {
    let Ok(stop) = env::var("STOP_BY") else { return Ok(()) };
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut terminate = signal(SignalKind::terminate())?;
        let listener = TcpListener::bind(format!("127.0.0.1:{}", env::var("PORT").unwrap())).await?;
        let accepting = tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(answer(stream));
            }
        });
        terminate.recv().await;
        match &*stop {
            "exits" => process::exit(0),
            "stops-listening" => accepting.abort(),
            _ => {}
        }
        STOP.set(stop).unwrap();
        sleep(HANDLER_TAKES).await;
        Ok(())
    })
}

async fn answer(stream: TcpStream) -> io::Result<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).await? > 2 {}
    let is_probe = head.starts_with("GET");
    if !is_probe {
        stream.read_until(b'}', &mut Vec::new()).await?;
        let _ = timeout(HANDLER_TAKES, STOP.wait()).await;
    }
    let status = match STOP.get() {
        Some(_) if is_probe => 503,
        Some(stop) if stop == "fails" => 500,
        _ => 200,
    };
    stream.write_all(format!("HTTP/1.1 {status} \r\ncontent-length: 0\r\n\r\n").as_bytes()).await?;
    tokio::select! {
        _ = STOP.wait() => Ok(()),
        read = stream.read_u8() => read.map(drop),
    }
}
