//! Runs a behaviour's model in a real process, with real signals and real pipes.

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process;
use std::sync::Once;

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::mpsc;
use winddown_process::model::{Alarm, Disposition, Effect, Model, Words};
use winddown_process::{Exit, Signal, Stream};

use super::{Order, Report, SCRIPT, address};
use crate::process::helper::{Channel, SUBCOMMAND};
use crate::settings::Behaviour;

/// A program that checks for its tool before it uses it waits for an exit.
const QUESTIONS: [&str; 3] = ["--version", "-version", "--help"];

enum Event {
    Signal(Signal),
    Input(Vec<u8>),
    ChildEnded,
}

struct StandIn<'a> {
    link: &'a Path,
    behaviour: Behaviour,
    model: Model,
    winddown: Channel,
    alarms: Vec<Alarm>,
    caught: Vec<Signal>,
    events: mpsc::UnboundedSender<Event>,
}

/// With `fork_of`, this is the child that the first action of that behaviour starts.
pub async fn main(link: &Path, arguments: &[OsString], fork_of: Option<usize>) -> io::Result<()> {
    if arguments.iter().any(|argument| QUESTIONS.iter().any(|question| argument == question)) {
        return writeln!(io::stdout(), "winddown stand-in {}", env!("CARGO_PKG_VERSION"));
    }
    let mut winddown = Channel::new(UnixStream::connect_addr(&address(link)?)?)?;
    winddown.send(if fork_of.is_some() { Report::Forked } else { Report::Spawned }).await?;
    let first = if let Some(option) = fork_of { Order::Behave(option) } else { winddown.receive().await? };
    let Order::Behave(option) = first else { return Err(io::ErrorKind::InvalidData.into()) };
    let behaviour = Behaviour(option);
    let mut model = Model::new(&behaviour.model());
    if fork_of.is_some() {
        let Effect::Fork(child) = model.step() else { return Err(io::Error::other("this behaviour starts no child")) };
        model = *child;
    }
    let (events, inbox) = mpsc::unbounded_channel();
    StandIn { link, behaviour, model, winddown, alarms: Vec::new(), caught: Vec::new(), events }.act(inbox).await
}

impl StandIn<'_> {
    async fn act(mut self, mut inbox: mpsc::UnboundedReceiver<Event>) -> io::Result<()> {
        let reader = Once::new();
        loop {
            while self.carry_out_next().await? {}
            if self.model.reads_input() {
                reader.call_once(|| self.read_input());
            }
            tokio::select! {
                order = self.winddown.receive() => match order? {
                    Order::Behave(_) => return Err(io::ErrorKind::InvalidData.into()),
                    Order::Wake(sleep) => self.model.wake(self.alarms[sleep]),
                    Order::Exit(status) => self.exit(status).await?,
                },
                Some(event) = inbox.recv() => match event {
                    Event::Input(bytes) if bytes.is_empty() => self.model.end_of_input(),
                    Event::Input(bytes) => self.model.input(&bytes),
                    Event::ChildEnded => self.model.child_ended(),
                    Event::Signal(signal) => {
                        let is_ignored = self.model.disposition(signal) == Disposition::Ignore;
                        let report = if is_ignored { Report::Ignored } else { Report::Signal };
                        self.winddown.send(report(signal.to_string())).await?;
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
                    Words::Ready => self.winddown.send(Report::Ready).await?,
                    Words::Trailer => self.winddown.send(Report::Trailer).await?,
                    Words::Other => {}
                }
            }
            Effect::Sleep(alarm, window) => {
                let (number, earliest) = (self.alarms.len(), window.earliest());
                self.alarms.push(alarm);
                self.winddown.send(Report::Sleep(number, earliest..=window.latest().unwrap_or(earliest))).await?;
            }
            Effect::Disposition(signal) => self.catch(signal)?,
            Effect::Fork(_) => self.fork()?,
            Effect::End(Exit::Code(status), _) => self.exit(status).await?,
            effect => return Err(io::Error::other(format!("a stand-in cannot carry out {effect:?}"))),
        }
        Ok(true)
    }

    async fn exit(&mut self, status: u8) -> io::Result<()> {
        self.winddown.send(Report::Exit(status)).await?;
        process::exit(status.into())
    }

    /// An ignored signal is caught too, so that the story can tell of it.
    fn catch(&mut self, number: Signal) -> io::Result<()> {
        if !self.caught.contains(&number) {
            self.caught.push(number);
            let (mut arrivals, events) = (signal(SignalKind::from_raw(number.0))?, self.events.clone());
            tokio::spawn(async move {
                while arrivals.recv().await.is_some() && events.send(Event::Signal(number)).is_ok() {}
            });
        }
        Ok(())
    }

    fn read_input(&self) {
        let events = self.events.clone();
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            loop {
                let length = io::Read::read(&mut io::stdin(), &mut chunk).unwrap_or(0);
                if events.send(Event::Input(chunk[..length].to_vec())).is_err() || length == 0 {
                    return;
                }
            }
        });
    }

    fn fork(&self) -> io::Result<()> {
        let mut command = process::Command::new(std::env::current_exe()?);
        command.args([SUBCOMMAND, SCRIPT, "--fork-of", &self.behaviour.0.to_string(), "--"]).arg(self.link);
        let (mut child, events) = (command.spawn()?, self.events.clone());
        std::thread::spawn(move || child.wait().map(|_| events.send(Event::ChildEnded).is_ok()));
        Ok(())
    }
}
