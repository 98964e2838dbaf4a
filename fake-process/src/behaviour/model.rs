//! Acts out a behaviour, with no clock and no I/O of its own.
//!
//! A host calls [`Model::step`] and carries out each [`Effect`], until the effect is [`Effect::Idle`]. It does so
//! again each time that it has told the model of something new. The fake is one host; a real executable can be
//! another. [`Behaviour::spawn_error`], [`Behaviour::may_end`] and [`Behaviour::reach`] are left to the host.

use std::sync::Arc;
use std::time::Duration;

use winddown_harness::Window;

use super::{Action, Behaviour, Ending, Exit, Signal, Stream, Trigger};

/// What a process does next.
#[derive(Debug)]
pub enum Effect {
    /// Write `bytes[from..]`, or as much as fits, and call [`Model::wrote`]. It comes again until all is written.
    #[allow(missing_docs)]
    Write { stream: Stream, bytes: Arc<[u8]>, from: usize, words: Words },
    /// Call [`Model::wake`] with this alarm at some moment in the window.
    Sleep(Alarm, Window),
    /// [`Model::disposition`] has changed for this signal.
    Disposition(Signal),
    /// Start this child, and call [`Model::child_ended`] when it ends.
    Fork(Box<Model>),
    /// Send this signal to its children.
    SignalChildren(Signal),
    /// The process ends.
    End(Exit, Ending),
    /// It waits for an alarm, a signal, input or its children.
    Idle,
}

/// What a write means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Words {
    Ready,
    Trailer,
    Other,
}

/// Names one sleep of a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alarm {
    pub(crate) number: u64,
    /// It is one of an endless series.
    pub(crate) repeats: bool,
}

/// What a signal would do to a process now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Disposition {
    /// Nothing.
    Ignore,
    /// Start a handler: call [`Model::signal`].
    Handle,
    /// End it.
    Terminate,
    /// Suspend it until SIGCONT.
    Suspend,
}

/// One process, part of the way through its behaviour.
#[derive(Clone, Debug)]
pub struct Model {
    behaviour: Behaviour,
    /// The main line, and on top of it the loops and handlers that are under way.
    frames: Vec<Frame>,
    handlers: Vec<Handler>,
    /// Input that no handler has been run for.
    unread: Vec<u8>,
    input_ended: bool,
    children: usize,
    alarms: u64,
}

#[derive(Clone, Debug)]
struct Handler {
    trigger: Trigger,
    /// With none, the signal is ignored.
    actions: Option<Arc<[Action]>>,
}

#[derive(Clone, Debug)]
struct Frame {
    actions: Arc<[Action]>,
    next: usize,
    /// How much of the next action's text is out.
    written: usize,
    asleep: Option<Alarm>,
    in_handler: bool,
    in_loop: bool,
}

impl Frame {
    fn new(actions: Arc<[Action]>, in_handler: bool) -> Frame {
        Frame { actions, next: 0, written: 0, asleep: None, in_handler, in_loop: false }
    }
}

impl Model {
    /// A process that has just been spawned.
    pub fn new(behaviour: &Behaviour) -> Model {
        Model::start(behaviour.clone(), Vec::new())
    }

    fn start(behaviour: Behaviour, mut handlers: Vec<Handler>) -> Model {
        let inherited = behaviour.actions.iter().map_while(|action| match action {
            Action::Ignore(signal) => Some(Handler { trigger: Trigger::Signal(*signal), actions: None }),
            _ => None,
        });
        handlers.extend(inherited);
        let frames = vec![Frame::new(behaviour.actions.clone(), false)];
        Model { behaviour, frames, handlers, unread: Vec::new(), input_ended: false, children: 0, alarms: 0 }
    }

    /// Goes on to the next effect.
    pub fn step(&mut self) -> Effect {
        loop {
            if !self.is_in_handler() {
                self.handle_input();
            }
            let Some(frame) = self.frames.last_mut().filter(|frame| frame.asleep.is_none()) else {
                return Effect::Idle;
            };
            let Some(action) = frame.actions.get(frame.next).cloned() else {
                self.frames.pop();
                continue;
            };
            if let Some(effect) = self.begin(action) {
                return effect;
            }
        }
    }

    fn begin(&mut self, action: Action) -> Option<Effect> {
        let frame = self.frames.last_mut()?;
        let from = frame.written;
        let write = |(stream, bytes), words| Some(Effect::Write { stream, bytes, from, words });
        let effect = match action {
            // These stay the next action until they are over.
            Action::Ready => return write(self.behaviour.ready.clone(), Words::Ready),
            Action::Trailer => return write(self.behaviour.trailer.clone(), Words::Trailer),
            Action::Print(stream, bytes) => return write((stream, bytes), Words::Other),
            Action::WaitForChildren if self.children > 0 => return Some(Effect::Idle),
            Action::Every(window, actions) => {
                let round = Frame { in_loop: true, ..Frame::new(actions, frame.in_handler) };
                self.frames.push(round);
                return Some(self.sleep(at_least_a_moment(window)));
            }

            Action::WaitForChildren => None,
            Action::Sleep(window) => Some(self.sleep(window)),
            Action::On(trigger, actions) => self.install(trigger, Some(actions)),
            Action::Ignore(signal) => self.install(signal.into(), None),
            Action::Fork(actions) => {
                self.children += 1;
                let ignored = self.handlers.iter().filter(|handler| handler.actions.is_none()).cloned().collect();
                let child = Model::start(Behaviour { actions, ..self.behaviour.clone() }, ignored);
                Some(Effect::Fork(Box::new(child)))
            }
            Action::SignalChildren(signal) => Some(Effect::SignalChildren(signal)),
            Action::Exit(code) if frame.in_handler => Some(Effect::End(Exit::Code(code), Ending::Stopped)),
            Action::Exit(code) => Some(Effect::End(Exit::Code(code), Ending::OnItsOwn)),
            Action::Crash(exit) => Some(Effect::End(exit, Ending::OnItsOwn)),
            Action::GiveUp(code) => Some(Effect::End(Exit::Code(code), Ending::Killed)),
        };
        self.frames.last_mut()?.next += 1;
        effect
    }

    fn sleep(&mut self, window: Window) -> Effect {
        self.alarms += 1;
        let alarm = Alarm { number: self.alarms, repeats: self.frames.iter().any(|frame| frame.in_loop) };
        if let Some(frame) = self.frames.last_mut() {
            frame.asleep = Some(alarm);
        }
        Effect::Sleep(alarm, window)
    }

    fn install(&mut self, trigger: Trigger, actions: Option<Arc<[Action]>>) -> Option<Effect> {
        self.handlers.retain(|known| known.trigger != trigger);
        self.handlers.push(Handler { trigger: trigger.clone(), actions });
        if let Trigger::Signal(signal) = trigger { Some(Effect::Disposition(signal)) } else { None }
    }

    fn is_in_handler(&self) -> bool {
        self.frames.last().is_some_and(|frame| frame.in_handler)
    }

    fn handler(&self, trigger: &Trigger) -> Option<&Arc<[Action]>> {
        self.handlers.iter().find(|known| known.trigger == *trigger)?.actions.as_ref()
    }

    fn run_handler(&mut self, trigger: &Trigger) {
        self.frames.extend(self.handler(trigger).map(|actions| Frame::new(actions.clone(), true)));
    }

    /// Starts the handler of whatever ends first in the unread input.
    fn handle_input(&mut self) {
        if self.unread.is_empty() && !self.input_ended {
            return;
        }
        let awaited = self.handlers.iter().filter_map(|Handler { trigger, .. }| match trigger {
            Trigger::Input(text) if !text.is_empty() => Some((trigger, &**text)),
            _ => None,
        });
        let end_of = |text: &[u8]| Some(self.unread.windows(text.len()).position(|seen| seen == text)? + text.len());
        let matches = awaited.clone().filter_map(|(trigger, text)| Some((end_of(text)?, trigger.clone())));
        if let Some((end, trigger)) = matches.min_by_key(|(end, _)| *end) {
            self.unread.drain(..end);
            return self.run_handler(&trigger);
        }
        // Only the start of a match is worth keeping.
        let longest = awaited.map(|(_, text)| text.len()).max().unwrap_or(1);
        self.unread.drain(..self.unread.len().saturating_sub(longest - 1));
        if self.input_ended && self.handler(&Trigger::EndOfInput).is_some() {
            self.input_ended = false;
            self.run_handler(&Trigger::EndOfInput);
        }
    }

    /// Says how much of the last [`Effect::Write`] went out, and whether that was the rest of it.
    pub fn wrote(&mut self, count: usize, finished: bool) {
        let Some(frame) = self.frames.last_mut() else { return };
        frame.written = if finished { 0 } else { frame.written + count };
        frame.next += usize::from(finished);
    }

    /// Ends a sleep.
    pub fn wake(&mut self, alarm: Alarm) {
        for frame in &mut self.frames {
            frame.asleep.take_if(|asleep| *asleep == alarm);
        }
    }

    /// What `signal` would do now.
    pub fn disposition(&self, signal: Signal) -> Disposition {
        match signal.0 {
            libc::SIGKILL => Disposition::Terminate,
            libc::SIGSTOP => Disposition::Suspend,
            _ if self.handler(&signal.into()).is_some() => Disposition::Handle,
            _ if self.handlers.iter().any(|known| known.trigger == signal.into()) => Disposition::Ignore,
            0 | libc::SIGCHLD | libc::SIGCONT | libc::SIGURG | libc::SIGWINCH => Disposition::Ignore,
            libc::SIGTSTP | libc::SIGTTIN | libc::SIGTTOU => Disposition::Suspend,
            _ => Disposition::Terminate,
        }
    }

    /// Starts the handler for `signal`, if there is one.
    pub fn signal(&mut self, signal: Signal) {
        self.run_handler(&signal.into());
    }

    /// Whether it is reading its stdin now.
    pub fn reads_input(&self) -> bool {
        !self.is_in_handler()
            && self.handlers.iter().any(|Handler { trigger, .. }| !matches!(trigger, Trigger::Signal(_)))
    }

    /// Gives it what it has read from stdin.
    pub fn input(&mut self, bytes: &[u8]) {
        self.unread.extend_from_slice(bytes);
    }

    /// Says that stdin has ended. Call it once.
    pub fn end_of_input(&mut self) {
        self.input_ended = true;
    }

    /// Says that one of its children has ended.
    pub fn child_ended(&mut self) {
        self.children = self.children.saturating_sub(1);
    }

    /// What it is acting out.
    pub fn behaviour(&self) -> &Behaviour {
        &self.behaviour
    }
}

/// A loop that took no time would never let anything else happen.
fn at_least_a_moment(window: Window) -> Window {
    let earliest = window.earliest().max(Duration::from_millis(1));
    window.latest().map_or((earliest..).into(), |latest| (earliest..=latest.max(earliest)).into())
}
