//! The programs that the frozen files name. They follow the library's API, and the files never change.

mod broken;
#[cfg(unix)]
mod processes;
mod tours;

use std::time::Duration;

use tokio_util::sync::CancellationToken;
use winddown::scenarios::{Fakes, Subjects};

const MS: Duration = Duration::from_millis(1);
const SECOND: Duration = Duration::from_secs(1);

pub fn all() -> Subjects {
    let subjects = Subjects::new()
        .add("worker", |fakes| worker(fakes, "jobs", true))
        .add("fifo-worker", |fakes| worker(fakes, "jobs.fifo", true))
        .add("hasty-worker", |fakes| worker(fakes, "jobs", false));
    #[cfg(unix)]
    let subjects = processes::add(subjects.add("recorder", recorder));
    tours::add(broken::add(subjects))
}

async fn worker(fakes: Fakes, queue: &str, waits: bool) {
    let (client, work, stop) = (fakes.queue(queue).client(), fakes.work(queue), CancellationToken::new());
    let stopped = stop.clone();
    let pump = tokio::spawn(async move {
        while !stopped.is_cancelled() {
            let Ok(Some(message)) = client.receive().await else { continue };
            let _ = match work.run(&message).await {
                Ok(()) => client.delete(&message).await,
                Err(_) => client.release(&message).await,
            };
        }
    });
    winddown::shutdown_requested().await;
    stop.cancel();
    if waits {
        winddown::stops_within(Duration::from_secs(30), pump).await.unwrap();
    }
}

#[cfg(unix)]
async fn recorder(fakes: Fakes) {
    use std::process::Stdio;
    use winddown::process::{Command, Signal};
    use winddown::signal::unix::{SignalKind, signal};

    let main = async {
        let mut terminate = signal(SignalKind::terminate()).unwrap();
        let mut child = Command::new("ffmpeg").stdout(Stdio::piped()).spawn().unwrap();
        let mut output = child.stdout.take().unwrap();
        tokio::io::AsyncReadExt::read_u8(&mut output).await.unwrap();
        terminate.recv().await;
        child.signal(Signal::INT).unwrap();
        child.wait().await.unwrap();
    };
    fakes.platform().expect("the file has a platform").run(main).await;
}
