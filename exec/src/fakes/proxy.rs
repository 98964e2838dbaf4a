//! Stands between the program and a server of the user's own. Each reply is a step.
//!
//! The story gives sizes and never contents, which may hold a password.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;
use tokio::net::tcp::{ReadHalf, WriteHalf};

use super::*;
use crate::settings::Upstream;

const REPLY: Window = Window::millis(0, 1000);
const CHUNK: usize = 256 << 10;
/// Each step waits for the program to be idle, so a bulk transfer is let through from here on.
const MOST_STEPS: u32 = 500;

pub struct Proxy {
    run: Rc<Run>,
    actor: Actor,
    server: Upstream,
    connections: Cell<u32>,
    steps: Cell<u32>,
}

impl Proxy {
    pub async fn serve(server: &Upstream, run: &Rc<Run>, command: &mut Command) -> io::Result<Rc<Proxy>> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        command.env(&server.variable, listener.local_addr()?.port().to_string());
        let (actor, server) = (run.world().actor(&server.variable), server.clone());
        let proxy = Rc::new(Proxy { run: run.clone(), actor, server, connections: Cell::new(0), steps: Cell::new(0) });
        run.spawn(proxy.clone().accept(listener));
        Ok(proxy)
    }

    async fn accept(self: Rc<Self>, listener: TcpListener) -> io::Result<()> {
        loop {
            let (program, _) = listener.accept().await?;
            program.set_nodelay(true)?;
            self.connections.set(self.connections.get() + 1);
            self.run.spawn(self.clone().relay(program, self.connections.get()));
        }
    }

    async fn relay(self: Rc<Self>, mut program: TcpStream, number: u32) -> io::Result<()> {
        let Upstream { variable, port } = &self.server;
        let missing = |_| io::Error::other(format!("--tcp {variable}={port}: no server listens on that loopback port"));
        let mut server = connect(*port).await.map_err(missing)?;
        self.tell("connect", || format!("accepts connection {number}"));
        let ((from_program, mut to_program), (from_server, mut to_server)) = (program.split(), server.split());
        // Either side may hang up or reset, and the other then sees the end of its input.
        tokio::join!(
            async {
                let _ = self.requests(from_program, &mut to_server, number).await;
                self.tell("close", || format!("sees connection {number} closed"));
                let _ = to_server.shutdown().await;
            },
            async {
                let _ = self.replies(from_server, &mut to_program, number).await;
                let _ = to_program.shutdown().await;
            },
        );
        Ok(())
    }

    async fn requests(&self, mut from: ReadHalf<'_>, to: &mut WriteHalf<'_>, number: u32) -> io::Result<()> {
        let mut chunk = Vec::with_capacity(CHUNK);
        while from.read_buf(&mut chunk).await? > 0 {
            self.tell("request", || format!("gets {} bytes on connection {number}", chunk.len()));
            to.write_all(&chunk).await?;
            chunk.clear();
        }
        Ok(())
    }

    async fn replies(&self, mut from: ReadHalf<'_>, to: &mut WriteHalf<'_>, number: u32) -> io::Result<()> {
        let mut chunk = Vec::with_capacity(CHUNK);
        while from.read_buf(&mut chunk).await? > 0 {
            self.run.note_activity();
            if self.steps.get() < MOST_STEPS {
                self.steps.set(self.steps.get() + 1);
                let _held = self.actor.in_flight("reply", None);
                let text = || format!("replies with {} bytes on connection {number}", chunk.len());
                self.actor.step("reply", REPLY).say(text).wait().await;
                // What the server has added meanwhile is part of the same reply.
                let _ = from.try_read_buf(&mut chunk);
            }
            to.write_all(&chunk).await?;
            chunk.clear();
        }
        Ok(())
    }

    fn tell(&self, event: &'static str, text: impl FnOnce() -> String) {
        self.run.note_activity();
        if self.steps.get() < MOST_STEPS {
            self.actor.event(event).say(text);
        } else {
            self.run.world().caveat(&format!("only the first {MOST_STEPS} replies of {} were held", self.actor.name()));
        }
    }

    pub fn completion(&self) -> Completion {
        match self.connections.get() {
            0 => Completion::Unused(format!("connected to the port in {}", self.server.variable)),
            _ => Completion::Done,
        }
    }
}
