//! Hosts a behaviour's model in a real process, with real signals and real pipes.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::net;
use std::path::Path;
use std::process;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use winddown_process::model::{Alarm, Disposition, Effect, Model, Words};
use winddown_process::{Exit, Signal, Stream};

use super::{Order, Report, SCRIPT, address};
use crate::exec::fakes::Behaviour;
use crate::exec::helper::SUBCOMMAND;

/// A program that checks for its tool before it uses it waits for an exit.
const QUESTIONS: [&str; 3] = ["--version", "-version", "--help"];

enum News {
    Signal(Signal),
    Input(Vec<u8>),
    ChildEnded,
}

struct Host<'a> {
    link: &'a Path,
    behaviour: Behaviour,
    model: Model,
    winddown: UnixStream,
    alarms: Vec<Alarm>,
    caught: Vec<Signal>,
    news: mpsc::UnboundedSender<News>,
}

/// With `fork_of`, this is the child that the first action of that behaviour starts.
pub async fn main(link: &Path, arguments: &[OsString], fork_of: Option<usize>) -> io::Result<()> {
    if arguments.iter().any(|argument| QUESTIONS.iter().any(|question| argument == question)) {
        return writeln!(io::stdout(), "winddown stand-in {}", env!("CARGO_PKG_VERSION"));
    }
    let stream = net::UnixStream::connect_addr(&address(link)?)?;
    stream.set_nonblocking(true)?;
    let mut winddown = UnixStream::from_std(stream)?;
    tell(&mut winddown, if fork_of.is_some() { Report::Forked } else { Report::Spawned }).await?;
    let behaviour = Behaviour(if let Some(option) = fork_of { option } else { winddown.read_u32().await? as usize });
    let mut model = Model::new(&behaviour.model());
    if fork_of.is_some() {
        let Effect::Fork(child) = model.step() else { return Err(io::Error::other("this behaviour starts no child")) };
        model = *child;
    }
    let (news, inbox) = mpsc::unbounded_channel();
    Host { link, behaviour, model, winddown, alarms: Vec::new(), caught: Vec::new(), news }.act(inbox).await
}

async fn tell(winddown: &mut UnixStream, report: Report) -> io::Result<()> {
    winddown.write_all((serde_json::to_string(&report)? + "\n").as_bytes()).await
}

impl Host<'_> {
    async fn act(mut self, mut inbox: mpsc::UnboundedReceiver<News>) -> io::Result<()> {
        let mut reading = false;
        loop {
            while self.carry_out_next().await? {}
            if self.model.reads_input() && !std::mem::replace(&mut reading, true) {
                self.read_input();
            }
            tokio::select! {
                order = self.winddown.read_u32() => match Order::from(order?) {
                    Order::Wake(sleep) => self.model.wake(self.alarms[usize::from(sleep)]),
                    Order::Exit(status) => self.exit(status).await?,
                },
                Some(news) = inbox.recv() => match news {
                    News::Input(bytes) if bytes.is_empty() => self.model.end_of_input(),
                    News::Input(bytes) => self.model.input(&bytes),
                    News::ChildEnded => self.model.child_ended(),
                    News::Signal(signal) => {
                        let ignored = self.model.disposition(signal) == Disposition::Ignore;
                        tell(&mut self.winddown, Report::Signal { name: signal.to_string(), ignored }).await?;
                        self.model.signal(signal);
                    }
                },
            }
        }
    }

    /// Says whether there was anything to do.
    async fn carry_out_next(&mut self) -> io::Result<bool> {
        match self.model.step() {
            Effect::Idle => return Ok(false),
            Effect::Write { stream, bytes, from, words } => {
                // A full pipe blocks this, as it would the real program.
                match stream {
                    Stream::Stdout => io::stdout().write_all(&bytes[from..])?,
                    Stream::Stderr => io::stderr().write_all(&bytes[from..])?,
                }
                self.model.wrote(bytes.len() - from, true);
                match words {
                    Words::Ready => tell(&mut self.winddown, Report::Ready).await?,
                    Words::Trailer => tell(&mut self.winddown, Report::Trailer).await?,
                    Words::Other => {}
                }
            }
            Effect::Sleep(alarm, window) => {
                let (number, earliest) = (self.alarms.len() as u16, window.earliest());
                self.alarms.push(alarm);
                tell(
                    &mut self.winddown,
                    Report::Sleep { number, earliest, latest: window.latest().unwrap_or(earliest) },
                )
                .await?;
            }
            Effect::Disposition(signal) => self.catch(signal)?,
            Effect::Fork(_) => self.fork()?,
            Effect::End(Exit::Code(status), _) => self.exit(status).await?,
            effect => return Err(io::Error::other(format!("a stand-in cannot carry out {effect:?}"))),
        }
        Ok(true)
    }

    async fn exit(&mut self, status: u8) -> io::Result<()> {
        tell(&mut self.winddown, Report::Exit(status)).await?;
        process::exit(status.into())
    }

    /// An ignored signal is caught too, so that the story can tell of it.
    fn catch(&mut self, number: Signal) -> io::Result<()> {
        if !self.caught.contains(&number) {
            self.caught.push(number);
            let (mut arrivals, news) = (signal(SignalKind::from_raw(number.0))?, self.news.clone());
            tokio::spawn(
                async move { while arrivals.recv().await.is_some() && news.send(News::Signal(number)).is_ok() {} },
            );
        }
        Ok(())
    }

    fn read_input(&self) {
        let news = self.news.clone();
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            loop {
                let length = io::Read::read(&mut io::stdin(), &mut chunk).unwrap_or(0);
                if news.send(News::Input(chunk[..length].to_vec())).is_err() || length == 0 {
                    return;
                }
            }
        });
    }

    fn fork(&self) -> io::Result<()> {
        let mut command = process::Command::new(std::env::current_exe()?);
        command.args([SUBCOMMAND, SCRIPT, "--fork-of", &self.behaviour.0.to_string(), "--"]).arg(self.link);
        let (mut child, news) = (command.spawn()?, self.news.clone());
        std::thread::spawn(move || child.wait().map(|_| news.send(News::ChildEnded).is_ok()));
        Ok(())
    }
}
