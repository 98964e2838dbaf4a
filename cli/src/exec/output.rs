//! The program's output: lines in the story, events for scripts, and a file for `--verify`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::rc::Rc;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::sync::SetOnce;
use winddown_harness::fake::Actor;

use super::fakes::Standing;
use super::hub::Hub;
use super::search::Shared;

/// The story takes this many lines before the stop request and as many after it, then only the last few.
const TOLD: u32 = 100;
const LAST: usize = 10;
const TOLD_WIDTH: usize = 200;
/// A longer line is read as several.
const LONGEST_LINE: u64 = 64 << 10;
const LARGEST_FILE: usize = 64 << 20;
/// How often one text may become an event in a run.
const MOST_MATCHES: u32 = 1000;

const PREFIX: &str = "output:";

/// The name of the event that a line holding `text` is.
pub fn event_name(text: &str) -> String {
    format!("{PREFIX}{text}")
}

/// The text that the event of this name looks for, if it is a line of output.
pub fn pattern(event: &str) -> Option<String> {
    event.strip_prefix(PREFIX).map(str::to_owned)
}

/// How far some output got.
#[derive(Debug)]
pub struct Printed {
    pub lines: u64,
    /// The last line that is not blank.
    pub last: String,
}

#[derive(Clone)]
pub struct Output(Rc<Inner>);

struct Inner {
    hub: Rc<Hub>,
    ready_text: Option<String>,
    ready: SetOnce<()>,
    log: RefCell<Log>,
}

struct Log {
    file: io::BufWriter<File>,
    bytes: usize,
    lines: u64,
    latest: String,
    patterns: Vec<Pattern>,
    /// Before the stop request, and after it.
    told: [u32; 2],
    untold: u64,
    last: VecDeque<String>,
}

struct Pattern {
    text: String,
    event: Actor,
    is_awaited: bool,
    matches: u32,
}

impl Output {
    pub fn new(shared: &Shared, hub: &Rc<Hub>, file: &Path) -> io::Result<Output> {
        let pattern = |text: &String| Pattern {
            text: text.clone(),
            event: hub.world().actor(&event_name(text)),
            is_awaited: shared.lines.awaited.contains(text),
            matches: 0,
        };
        let (file, patterns) =
            (io::BufWriter::new(File::create(file)?), shared.lines.patterns.iter().map(pattern).collect());
        let log = Log {
            file,
            bytes: 0,
            lines: 0,
            latest: String::new(),
            patterns,
            told: [0; 2],
            untold: 0,
            last: VecDeque::new(),
        };
        let ready_text = shared.subject.ready.clone();
        let ready = SetOnce::new_with(ready_text.is_none().then_some(()));
        Ok(Output(Rc::new(Inner { hub: hub.clone(), ready_text, ready, log: RefCell::new(log) })))
    }

    pub fn follow(&self, pipe: pipe::Receiver) {
        let output = self.clone();
        self.0.hub.spawn(async move {
            let (mut pipe, mut line) = (BufReader::with_capacity(LONGEST_LINE as usize, pipe), Vec::new());
            while (&mut pipe).take(LONGEST_LINE).read_until(b'\n', &mut line).await? > 0 {
                output.take(&line)?;
                line.clear();
            }
            Ok(())
        });
    }

    /// Resolves when the line that `--ready` names has come.
    pub async fn ready(&self) {
        self.0.ready.wait().await;
    }

    pub fn standing(&self) -> Standing {
        let log = self.0.log.borrow();
        match (&self.0.ready_text, log.patterns.iter().find(|pattern| pattern.is_awaited && pattern.matches == 0)) {
            (Some(text), _) if !self.0.ready.initialized() => Standing::Untouched(format!("printed {text:?}")),
            (_, Some(Pattern { text, .. })) => Standing::Unfinished(format!("no line held {text:?} for a whole grace")),
            _ => Standing::Done,
        }
    }

    pub fn printed(&self) -> Printed {
        let log = self.0.log.borrow();
        Printed { lines: log.lines, last: log.latest.clone() }
    }

    /// Tells the last lines, which often say why a program ended, and completes the file.
    pub fn finish(&self) {
        let (mut log, hub) = (self.0.log.borrow_mut(), &self.0.hub);
        if let Err(error) = log.file.flush() {
            hub.give_up(error);
        }
        let left_out = std::mem::take(&mut log.untold) - log.last.len() as u64;
        if left_out > 0 {
            hub.program.event("output").say(|| format!("prints {left_out} more lines"));
        }
        log.last.drain(..).for_each(|line| hub.program.event("output").say(|| line));
    }

    fn take(&self, bytes: &[u8]) -> io::Result<()> {
        let Inner { hub, ready_text, ready, log } = &*self.0;
        let mut log = log.borrow_mut();
        log.lines += 1;
        log.bytes = log.bytes.saturating_add(bytes.len());
        if log.bytes <= LARGEST_FILE {
            log.file.write_all(bytes)?;
        } else {
            hub.world().caveat("PROGRAM_OUTPUT held only the first 64 MiB of the output");
        }
        let line = String::from_utf8_lossy(bytes);
        let line = anstream::adapter::strip_str(line.trim_end()).to_string();
        let shown = || match line.char_indices().nth(TOLD_WIDTH) {
            Some((end, _)) => format!("| {}...", &line[..end]),
            None => format!("| {line}"),
        };

        let is_match = |pattern: &Pattern| pattern.matches < MOST_MATCHES && line.contains(&pattern.text);
        let phase = hub.world().is_stop_requested() as usize;
        if log.told[phase] < TOLD || log.patterns.iter().any(is_match) {
            log.told[phase] += 1;
            hub.stir();
            hub.program.event("output").say(shown);
        } else {
            log.untold += 1;
            log.last.push_back(shown());
            if log.last.len() > LAST {
                log.last.pop_front();
            }
        }
        for pattern in log.patterns.iter_mut().filter(|pattern| is_match(pattern)) {
            pattern.matches += 1;
            pattern.event.event("").record();
        }
        if ready_text.as_ref().is_some_and(|text| line.contains(text)) {
            let _ = ready.set(());
        }
        if !line.is_empty() {
            log.latest = line.chars().take(TOLD_WIDTH).collect();
        }
        Ok(())
    }
}
