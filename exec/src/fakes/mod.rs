//! What the program is given, each on a real socket.

mod aws;
mod child;
mod http;
mod port;
mod proxy;
mod sqs;

use std::cell::Cell;
use std::error::Error;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;
use std::{env, io};

use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use winddown_harness::Window;
use winddown_harness::fake::Actor;

use self::port::connect;
use crate::settings::Subject;
use crate::state::output::Output;
use crate::state::{Change, Completion, Run, drain};

pub struct Fakes {
    http: Option<Rc<http::Http>>,
    sqs: Option<sqs::Server>,
    child: Option<Rc<child::Child>>,
    proxies: Vec<Rc<proxy::Proxy>>,
}

impl Fakes {
    pub async fn start(run: &Rc<Run>, output: &Rc<Output>, folder: &Path, command: &mut Command) -> io::Result<Fakes> {
        let subject = &run.exec.subject;
        let http = subject.http.then(|| http::Http::new(run, command)).transpose()?;
        let sqs = if subject.sqs.is_empty() { None } else { Some(sqs::Sqs::serve(run, command).await?) };
        let offer = |name| child::Child::offer(name, run, folder, command);
        let child = subject.child.as_deref().map(offer).transpose()?;
        let mut fakes = Fakes { http: http.clone(), sqs, child, proxies: Vec::new() };
        for server in &subject.tcp {
            fakes.proxies.push(proxy::Proxy::serve(server, run, command).await?);
        }

        let (starting, output, announces) = (run.clone(), output.clone(), subject.ready.is_some());
        run.spawn(async move {
            output.ready().await;
            let listening = if let Some(http) = http { Some((http.wait_for_listener().await, http)) } else { None };
            starting.note_activity();
            let ready = starting.program.event("ready");
            match listening {
                Some(_) => ready.say(|| "listens on PORT".into()),
                None if announces => ready.say(|| "is ready".into()),
                None => ready.record(),
            }
            let _ = starting.ready.set(());
            if let Some((connection, http)) = listening {
                http.drive(connection).await;
            }
            Ok(())
        });
        Ok(fakes)
    }

    pub fn completion(&self) -> Completion {
        let http = self.http.iter().map(|http| http.completion());
        let sqs = self.sqs.iter().map(|server| server.sqs.completion());
        let child = self.child.iter().map(|child| child.completion());
        let proxies = self.proxies.iter().map(|proxy| proxy.completion());
        http.chain(sqs).chain(child).chain(proxies).max().unwrap_or(Completion::Done)
    }

    /// Whether a long poll is pending, and no visibility timeout is running.
    pub fn only_polls_wait(&self) -> bool {
        self.sqs.as_ref().is_some_and(|server| server.sqs.only_polls_wait())
    }

    /// The program has gone, and with it whatever call it had pending.
    pub async fn close(&self) {
        self.sqs.iter().for_each(|server| server.task.abort());
        drain().await;
    }
}

/// Refuses what a fake could not be built from.
pub fn check(subject: &Subject) -> io::Result<()> {
    let mut variables: Vec<_> = subject.tcp.iter().map(|server| server.variable.as_str()).collect();
    variables.extend(subject.http.then_some("PORT"));
    variables.sort_unstable();
    if let Some(twice) = variables.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(io::Error::other(format!("--tcp: the variable {} is given two ports", twice[0])));
    }
    sqs::check(subject)
}
