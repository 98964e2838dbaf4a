//! The flags that describe a command.

use std::ffi::OsString;
use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use hyper::http::{Method, uri::PathAndQuery};
use winddown_harness::fake::Brief;

use super::behaviour::Behaviour;
use super::queues::Queues;

/// A command, what it is given, and what it is held to.
#[derive(Clone, Debug, clap::Args)]
pub struct Subject {
    /// Serve a fake SQS queue, and set QUEUE_URL and the AWS variables. Further ones start empty
    #[arg(long, value_name = "QUEUE")]
    pub sqs: Vec<String>,
    /// How many messages the first queue gets
    #[arg(long, value_name = "N", default_value_t = 2, requires = "sqs", value_parser = clap::value_parser!(u16).range(..=1000))]
    pub messages: u16,
    /// The body of each message; `{number}` stands for its number
    #[arg(long, value_name = "TEXT", default_value = r#"{"id":{number}}"#, requires = "sqs")]
    pub body: String,
    /// Let a message be left to its visibility timeout
    #[arg(long, requires = "sqs")]
    pub allow_redelivery: bool,
    /// From `--queue`, or from the `[queue]` tables of a file.
    #[arg(skip)]
    pub queues: Queues,

    /// Put a stand-in executable of this name first on PATH
    #[arg(long, value_name = "NAME", value_parser = file_name)]
    pub child: Option<String>,
    /// Try only these behaviours of the stand-in, after the one that stops when asked
    #[arg(long = "behaviour", value_name = "NAME", requires = "child")]
    pub behaviours: Vec<Behaviour>,

    /// Set PORT, and send requests and health probes to it
    #[arg(long)]
    pub http: bool,
    /// The request to send, with an optional JSON body. Pick one that takes a while
    #[arg(long, value_name = "'METHOD PATH [BODY]'", default_value = "GET /", requires = "http")]
    pub request: Request,
    /// Send no request until a probe of this path gets a status below 400 [default: /health, if the server has it]
    #[arg(long, value_name = "PATH", requires = "http", value_parser = path)]
    pub health: Option<PathAndQuery>,

    /// Stand between the program and your server on this loopback port, and set NAME to the port to use instead
    #[arg(long, value_name = "NAME=PORT")]
    pub tcp: Vec<Upstream>,

    /// A shell command to run before each run
    #[arg(long, value_name = "COMMAND")]
    pub setup: Option<String>,
    /// A shell command to run after each run; the run fails if it does
    #[arg(long, value_name = "COMMAND")]
    pub verify: Option<String>,
    /// In every run, the lines that hold these texts come exactly once each, in this order
    #[arg(long = "expect-line", value_name = "TEXT", allow_hyphen_values = true, value_parser = line_text)]
    pub expect_lines: Vec<String>,
    /// Accept this exit status too, beside 0, 143 and death by SIGTERM
    #[arg(long = "exit-code", value_name = "STATUS")]
    pub exit_codes: Vec<u8>,
    /// A file expects something of the events.
    #[arg(skip)]
    pub has_expectations: bool,

    /// The time from SIGTERM to SIGKILL
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = time)]
    pub grace: Duration,
    /// Also try a second SIGTERM during the stop
    #[arg(long)]
    pub second_signal: bool,
    /// Try no second SIGTERM, which is the default
    #[arg(long, conflicts_with = "second_signal")]
    pub single_signal: bool,
    /// Send no traffic and no signal until a line of output holds this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = line_text)]
    pub ready: Option<String>,
    /// How long the program may sit idle before it has used all that it was given
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = time)]
    pub start_within: Duration,

    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "COMMAND")]
    pub command: Vec<OsString>,
}

impl Subject {
    /// Whether anything would notice if the program died with its work unfinished.
    pub fn checks_what_is_left(&self) -> bool {
        let fakes_check = !self.sqs.is_empty() || self.child.is_some();
        fakes_check || self.verify.is_some() || !self.expect_lines.is_empty() || self.has_expectations
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: Method,
    pub path: PathAndQuery,
    pub body: String,
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.method, self.path)
    }
}

impl FromStr for Request {
    type Err = String;

    fn from_str(text: &str) -> Result<Request, String> {
        let (method, rest) = text.trim().split_once(' ').ok_or("expected a method and a path, such as `GET /slow`")?;
        let (target, body) = rest.trim_start().split_once(' ').unwrap_or((rest.trim_start(), ""));
        let method = method.to_uppercase().parse().map_err(|_| format!("`{method}` is no HTTP method"))?;
        Ok(Request { method, path: path(target)?, body: body.trim_start().to_owned() })
    }
}

/// A server of the user's own.
#[derive(Clone, Debug)]
pub struct Upstream {
    pub variable: String,
    pub port: u16,
}

impl FromStr for Upstream {
    type Err = String;

    fn from_str(text: &str) -> Result<Upstream, String> {
        match text.split_once('=').map(|(variable, port)| (variable, port.parse())) {
            Some((variable, Ok(port @ 1..))) if !variable.is_empty() => {
                Ok(Upstream { variable: variable.into(), port })
            }
            _ => Err("expected a variable's name and a port, such as REDIS_PORT=6379".into()),
        }
    }
}

fn path(text: &str) -> Result<PathAndQuery, String> {
    text.parse().ok().filter(|_| text.starts_with('/')).ok_or_else(|| format!("`{text}` is no path, such as /health"))
}

fn file_name(text: &str) -> Result<String, &'static str> {
    let is_name = !text.contains('/') && !["", ".", ".."].contains(&text);
    is_name.then(|| text.to_owned()).ok_or("expected a name that is looked up on PATH, such as ffmpeg")
}

fn line_text(text: &str) -> Result<String, &'static str> {
    let fits = !text.is_empty() && !text.contains('\n');
    fits.then(|| text.to_owned()).ok_or("expected a part of one line")
}

fn time(text: &str) -> Result<Duration, String> {
    const LONGEST: Duration = Duration::from_secs(3600);
    match humantime::parse_duration(text).map_err(|error| error.to_string())? {
        time if time.is_zero() || time > LONGEST => {
            Err(format!("expected more than 0s and at most {}", Brief(LONGEST)))
        }
        time => Ok(time),
    }
}
