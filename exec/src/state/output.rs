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

use super::exec::Printed;
use super::run::{Completion, Run};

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

pub struct Output {
    run: Rc<Run>,
    ready: SetOnce<()>,
    file: RefCell<io::BufWriter<File>>,
    log: RefCell<Log>,
}

#[derive(Default)]
struct Log {
    bytes: usize,
    lines: u64,
    latest: String,
    patterns: Vec<Pattern>,
    told_before_stop: u32,
    told_after_stop: u32,
    untold: u64,
    last: VecDeque<String>,
}

struct Pattern {
    text: String,
    event: Actor,
    matches: u32,
}

impl Output {
    pub fn new(run: &Rc<Run>, file: &Path) -> io::Result<Rc<Output>> {
        let pattern =
            |text: &String| Pattern { text: text.clone(), event: run.world().actor(&event_name(text)), matches: 0 };
        let file = RefCell::new(io::BufWriter::new(File::create(file)?));
        let log = Log { patterns: run.exec.lines.patterns.iter().map(pattern).collect(), ..Log::default() };
        let ready = SetOnce::new_with(run.exec.subject.ready.is_none().then_some(()));
        Ok(Rc::new(Output { run: run.clone(), ready, file, log: RefCell::new(log) }))
    }

    pub fn follow(self: &Rc<Self>, pipe: pipe::Receiver) {
        let output = self.clone();
        self.run.spawn(async move {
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
        self.ready.wait().await;
    }

    pub fn completion(&self) -> Completion {
        let log = self.log.borrow();
        let mut unseen = log.patterns.iter().filter(|pattern| pattern.matches == 0).map(|pattern| &pattern.text);
        match (&self.run.exec.subject.ready, unseen.find(|text| self.run.exec.lines.awaited.contains(*text))) {
            (Some(text), _) if !self.ready.initialized() => Completion::Unused(format!("printed {text:?}")),
            (_, Some(text)) => Completion::Unfinished(format!("no line held {text:?} for a whole grace")),
            _ => Completion::Done,
        }
    }

    pub fn printed(&self) -> Printed {
        let log = self.log.borrow();
        Printed { lines: log.lines, last: log.latest.clone() }
    }

    /// Tells the last lines, which often say why a program ended, and completes the file.
    pub fn finish(&self) {
        let (mut log, run) = (self.log.borrow_mut(), &self.run);
        if let Err(error) = self.file.borrow_mut().flush() {
            run.give_up(error);
        }
        let left_out = std::mem::take(&mut log.untold) - log.last.len() as u64;
        if left_out > 0 {
            run.program.event("output").say(|| format!("prints {left_out} more lines"));
        }
        log.last.drain(..).for_each(|line| run.program.event("output").say(|| line));
    }

    fn take(&self, bytes: &[u8]) -> io::Result<()> {
        let Output { run, ready, file, log } = self;
        let log = &mut *log.borrow_mut();
        log.lines += 1;
        log.bytes = log.bytes.saturating_add(bytes.len());
        if log.bytes <= LARGEST_FILE {
            file.borrow_mut().write_all(bytes)?;
        } else {
            run.world().caveat("PROGRAM_OUTPUT held only the first 64 MiB of the output");
        }
        let line = String::from_utf8_lossy(bytes);
        let line = anstream::adapter::strip_str(line.trim_end()).to_string();
        let shown = || match line.char_indices().nth(TOLD_WIDTH) {
            Some((end, _)) => format!("| {}...", &line[..end]),
            None => format!("| {line}"),
        };

        let is_match = |pattern: &Pattern| pattern.matches < MOST_MATCHES && line.contains(&pattern.text);
        let told = if run.world().is_stop_requested() { &mut log.told_after_stop } else { &mut log.told_before_stop };
        if *told < TOLD || log.patterns.iter().any(is_match) {
            *told += 1;
            run.note_activity();
            run.program.event("output").say(shown);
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
        if run.exec.subject.ready.as_ref().is_some_and(|text| line.contains(text)) {
            let _ = ready.set(());
        }
        if !line.is_empty() {
            log.latest = line.chars().take(TOLD_WIDTH).collect();
        }
        Ok(())
    }
}
