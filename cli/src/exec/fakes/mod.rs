//! What the program is given, each on a real socket.

mod behaviour;
mod child;
mod http;
mod proxy;
mod sqs;

use std::io;
use std::path::Path;
use std::rc::Rc;

pub use behaviour::Behaviour;
use tokio::task::AbortHandle;

use super::environment::Environment;
use super::hub::{Hub, drain};
use super::output::Output;
use super::subject::Subject;

/// How far the program has got with a fake. The greater one is further from the end.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    Done,
    /// With a note for the report, should the stop have to come first.
    Unfinished(String),
    /// It listens, and says that it cannot serve. With the words to follow "the program never".
    Unwell(String),
    /// With what the program has yet to do, to follow "the program never".
    Untouched(String),
}

trait Fake {
    fn standing(&self) -> Standing;
}

pub struct Fakes {
    all: Vec<Rc<dyn Fake>>,
    sqs: Option<(Rc<sqs::Sqs>, AbortHandle)>,
}

impl Fakes {
    pub async fn start(
        subject: &Subject,
        hub: &Rc<Hub>,
        output: &Output,
        folder: &Path,
        environment: &mut Environment,
    ) -> io::Result<Fakes> {
        let mut all: Vec<Rc<dyn Fake>> = Vec::new();
        let http = subject.http.then(|| http::Http::new(subject, hub, environment)).transpose()?;
        let sqs = if subject.sqs.is_empty() { None } else { Some(sqs::Sqs::serve(subject, hub, environment).await?) };
        all.extend(sqs.iter().map(|(sqs, _)| sqs.clone() as _));
        if let Some(name) = &subject.child {
            all.push(child::Child::offer(name, hub, folder, environment)?);
        }
        for server in &subject.tcp {
            all.push(proxy::Proxy::serve(server, hub, environment).await?);
        }
        all.extend(http.iter().map(|http| http.clone() as _));

        let (starting, output, announces) = (hub.clone(), output.clone(), subject.ready.is_some());
        hub.spawn(async move {
            output.ready().await;
            let listening = if let Some(http) = http { Some((http.wait_for_listener().await, http)) } else { None };
            starting.stir();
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
        Ok(Fakes { all, sqs })
    }

    pub fn standing(&self) -> Standing {
        self.all.iter().map(|fake| fake.standing()).max().unwrap_or(Standing::Done)
    }

    /// Whether a long poll is pending, and no visibility timeout is running.
    pub fn only_polls_wait(&self) -> bool {
        self.sqs.as_ref().is_some_and(|(sqs, _)| sqs.only_polls_wait())
    }

    /// The program has gone, and with it whatever call it had pending.
    pub async fn close(&self) {
        self.sqs.iter().for_each(|(_, server)| server.abort());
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
