//! winddown's end of the stand-in child: it hands out the behaviour, tells the story, and ends each sleep, or the child.

use tokio::net::{UnixListener, UnixStream};
use winddown_process::SpawnError;

use super::*;
use crate::process::helper::Channel;
use crate::process::stand_in::{self, Order, Report};
use crate::settings::Behaviour;

pub struct Child {
    run: Rc<Run>,
    actor: Actor,
    spawns: Cell<u32>,
    /// Each sleep under way holds a clone.
    sleeps: Rc<()>,
}

impl Child {
    pub fn offer(name: &str, run: &Rc<Run>, folder: &Path, command: &mut Command) -> io::Result<Rc<Child>> {
        let actor = run.world().actor(name);
        let mut behaviour =
            Behaviour(actor.choose("behaviour", Behaviour::count())).check().map_err(io::Error::other)?;
        let path = env::var_os("PATH").unwrap_or_default();
        if behaviour.model().spawn_error.is_some() && env::split_paths(&path).any(|bin| bin.join(name).exists()) {
            run.world().caveat(&format!("`{}` was not tried, as a real {name} is on PATH", behaviour.model()));
            behaviour = Behaviour::HEALTHY;
        }
        run.child.set(behaviour);
        let child = Rc::new(Child { run: run.clone(), actor, spawns: Cell::new(0), sleeps: Rc::new(()) });
        match behaviour.model().spawn_error {
            None => drop(run.spawn(child.clone().accept(stand_in::link(folder, name, command)?))),
            Some(SpawnError::PermissionDenied) => {
                stand_in::forbid(folder, name, command)?;
                child.actor.event("forbidden").say(|| "is on PATH, but may not be executed".into());
            }
            Some(_) => child.actor.event("missing").say(|| "is not on PATH".into()),
        }
        Ok(child)
    }

    async fn accept(self: Rc<Self>, listener: UnixListener) -> io::Result<()> {
        loop {
            let (stream, _) = listener.accept().await?;
            let child = self.clone();
            tokio::task::spawn_local(async move {
                // A stand-in may be killed at any point of the exchange.
                if child.follow(stream).await.is_err() {
                    child.tell("killed", "is killed".into());
                }
            });
        }
    }

    /// Fails unless the stand-in ends of its own accord.
    async fn follow(&self, stream: UnixStream) -> io::Result<()> {
        let (mut channel, mut due) = (Channel::new(stream.into_std()?)?, JoinSet::new());
        loop {
            let report = tokio::select! {
                report = channel.receive() => report?,
                Some(Ok(order)) = due.join_next() => {
                    channel.send(order).await?;
                    continue;
                }
            };
            match report {
                Report::Spawned => {
                    // A restart is healthy, or a program that restarts its child would never be idle.
                    let behaviour = if self.spawns.get() == 0 { self.run.child.get() } else { Behaviour::HEALTHY };
                    self.spawns.set(self.spawns.get() + 1);
                    self.tell("spawn", format!("starts ({})", behaviour.model()));
                    for status in behaviour.sudden_ends() {
                        let crash = self.actor.step("crash", Window::ANY_TIME).wait();
                        due.spawn_local(async move {
                            crash.await;
                            Order::Exit(status)
                        });
                    }
                    channel.send(Order::Behave(behaviour.0)).await?;
                }
                Report::Forked => self.tell("fork", "starts a child of its own".into()),
                Report::Ready => self.tell("ready", "says that it is ready".into()),
                Report::Signal(name) => self.tell("signal", format!("gets {name}")),
                Report::Ignored(name) => self.tell("signal", format!("ignores {name}")),
                Report::Trailer => self.tell("trailer", "writes its trailer".into()),
                Report::Sleep(number, window) => {
                    self.run.note_activity();
                    let (over, counted) = (self.actor.step("wake", Window::from(window)).wait(), self.sleeps.clone());
                    due.spawn_local(async move {
                        over.await;
                        drop(counted);
                        Order::Wake(number)
                    });
                }
                Report::Exit(status) => {
                    self.tell("exit", format!("exits with status {status}"));
                    return Ok(());
                }
            }
        }
    }

    fn tell(&self, event: &'static str, text: String) {
        self.run.note_activity();
        self.actor.event(event).say(|| text);
    }

    pub fn completion(&self) -> Completion {
        if self.spawns.get() == 0 && self.run.child.get().model().spawn_error.is_none() {
            Completion::Unused(format!("started {} through PATH", self.actor.name()))
        } else if Rc::strong_count(&self.sleeps) > 1 {
            Completion::Unfinished(format!("{} was still starting after a whole grace", self.actor.name()))
        } else {
            Completion::Done
        }
    }
}
