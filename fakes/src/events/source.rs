//! The source itself: what it fires, when, and to whom.

use std::collections::{BTreeMap, VecDeque};
use std::fmt::{self, Debug};
use std::mem::take;
use std::panic::Location;
use std::task::Waker;

use winddown_harness::fake::{Actor, Released, Shared, Stage, World};
use winddown_harness::{CloseCheck, Rule, Violation, Window};

use super::channel::Sender;
use super::timetable::{Cause, Gate, Planned, Timetable};

/// An event's text in the story is cut to this many characters.
const WIDEST_EVENT: usize = 40;

/// Fires the events that the test gives it, at moments that the search picks.
///
/// The program takes them through [listeners](Source::listen), a [stream](Source::stream) or a
/// [channel](Source::channel). An event that finds nothing attached is missed, which the summary counts. The steps
/// are named after the methods: `name.emit`, `name.emit_after_stop`, `name.emit_on_close` and `name.end`. The event
/// `name.deliver` is a hand-over to the program.
pub struct Source<T> {
    pub(super) actor: Actor,
    pub(super) state: Shared<SourceState<T>>,
}

pub(super) struct SourceState<T> {
    gap: Window,
    /// By [`Cause`].
    timetables: [Timetable<T>; 3],
    planned: u64,
    pub(super) listeners: BTreeMap<u64, Callback<T>>,
    pub(super) last_listener: u64,
    /// The test's own, which outlive a kill.
    observers: Vec<Callback<T>>,
    pub(super) reader: Option<Reader<T>>,
    /// Events that have fired, and that the reader has yet to take.
    pub(super) backlog: VecDeque<Fired<T>>,
    pub(super) ended: bool,
    delivered: usize,
}

/// It runs and is dropped with the source unlocked, since it may attach or detach any callback.
type Callback<T> = Shared<Box<dyn FnMut(&T) + Send>>;

/// The one consumer that gets each event by value.
pub(super) enum Reader<T> {
    Stream(Option<Waker>),
    Channel(Sender<T>),
}

/// An event that has fired, and is on its way to the reader.
pub(super) struct Fired<T> {
    pub(super) number: u64,
    pub(super) event: T,
    /// A listener has had it, so it counts as delivered already.
    pub(super) is_delivered: bool,
}

impl<T: Debug + Send + 'static> Source<T> {
    /// A source in the current run. Each event comes up to 1 s after the one before.
    #[track_caller]
    pub fn new(name: &str) -> Source<T> {
        let world = World::current();
        let state = Shared::new(SourceState {
            gap: Window::millis(0, 1000),
            timetables: std::array::from_fn(|_| Timetable { planned: VecDeque::new(), gate: Gate::Closed }),
            planned: 0,
            listeners: BTreeMap::new(),
            last_listener: 0,
            observers: Vec::new(),
            reader: None,
            backlog: VecDeque::new(),
            ended: false,
            delivered: 0,
        });
        let (source, mut owner) =
            (Source { actor: world.actor(name), state: state.clone() }, Owner { state, dead: Vec::new() });
        source.open(Cause::Close);
        let stopped = source.clone();
        world.on(Stage::Drain, move || stopped.open(Cause::Stop));
        world.on(Stage::Kill, move || owner.forget_program());
        if world.is_stop_requested() {
            source.open(Cause::Stop);
        }
        source
    }

    /// Sets the time before each event that is added from here on.
    #[track_caller]
    pub fn gap(self, window: impl Into<Window>) -> Source<T> {
        self.state.lock().gap = window.into();
        self
    }

    /// Adds an event, which may fire before the stop request or after it. Such events keep their order, and the
    /// first waits until something is attached.
    ///
    /// A search in which the program gets no event fails as vacuous.
    pub fn emit(&self, event: T) {
        let gap = self.state.lock().gap;
        self.emit_after(gap, event);
    }

    /// [`Source::emit`] for each of `events`.
    pub fn emit_all(&self, events: impl IntoIterator<Item = T>) {
        events.into_iter().for_each(|event| self.emit(event));
    }

    /// As [`Source::emit`], with a gap of its own.
    #[track_caller]
    pub fn emit_after(&self, gap: impl Into<Window>, event: T) {
        let unread = || format!("no run took an event from {}", self.actor.name());
        self.actor.require("deliver", || Violation::new(Rule::VACUOUS, unread()));
        self.plan(Cause::Time, Some(gap.into()), Some(event));
    }

    /// Adds an event that fires only once the stop request has landed, so that every drain meets one.
    pub fn emit_after_stop(&self, event: T) {
        self.plan(Cause::Stop, None, Some(event));
    }

    /// Adds an event that the close of `resource` causes. It fires at the instant at which the close begins.
    pub fn emit_on_close(&self, resource: impl AsRef<CloseCheck>, event: T) {
        let source = self.clone();
        resource.as_ref().on_close(move || source.plan(Cause::Close, Some(Window::NOW), Some(event)));
    }

    /// Ends the source after the events that [`Source::emit`] has added, as [`Source::close`] would.
    pub fn end(&self) {
        self.plan(Cause::Time, None, None);
    }

    /// Ends the source now. No more events fire, and a stream or channel ends after those that it holds.
    #[track_caller]
    pub fn close(&self) {
        self.actor.event("close").at(Location::caller()).say(|| format!("closes {}", self.actor.name()));
        if self.actor.world().is_live() {
            self.finish();
        }
    }

    /// Calls `observer` once for each event that reaches the program: a listener is called, the stream yields it, or
    /// the channel takes it. The test can so keep a [`Ledger`](winddown_harness::Ledger) with no change to the program.
    pub fn on_delivery(&self, observer: impl FnMut(&T) + Send + 'static) {
        self.state.lock().observers.push(Shared::new(Box::new(observer)));
    }

    /// How many events have reached the program.
    pub fn delivered(&self) -> usize {
        self.state.lock().delivered
    }

    fn plan(&self, cause: Cause, gap: Option<Window>, event: Option<T>) {
        let mut state = self.state.lock();
        state.planned += 1;
        let planned = Planned { number: state.planned, gap: gap.unwrap_or(state.gap), event };
        state.timetables[cause as usize].planned.push_back(planned);
        drop(state);
        self.schedule(cause);
    }

    pub(super) fn open(&self, cause: Cause) {
        if let gate @ Gate::Closed = &mut self.state.lock().timetables[cause as usize].gate {
            *gate = Gate::Open;
        }
        self.schedule(cause);
    }

    fn schedule(&self, cause: Cause) {
        // A step that a dead program asks for is dropped, and would take its event with it.
        if !self.actor.world().is_live() {
            return;
        }
        let mut state = self.state.lock();
        let next = if state.ended { None } else { state.timetables[cause as usize].next() };
        drop(state);
        let Some(Planned { number, gap, event }) = next else { return };
        let (source, name) = (self.clone(), if event.is_some() { cause.step() } else { "end" });
        self.actor.step(name, gap).item(number).then(move |step| {
            match event {
                Some(event) => source.fire(step, number, event),
                None => {
                    step.say(|| "ends".into());
                    source.finish();
                }
            }
            source.state.lock().timetables[cause as usize].gate = Gate::Open;
            source.schedule(cause);
        });
    }

    fn fire(&self, step: Released<'_>, number: u64, event: T) {
        let state = self.state.lock();
        if state.ended {
            return;
        }
        let (is_listened_to, is_read) = (!state.listeners.is_empty(), state.is_read());
        drop(state);
        let mut fired = Fired { number, event, is_delivered: false };
        if !is_listened_to && !is_read {
            step.say(|| format!("fires {}, and nothing is attached", shown(&fired.event)));
            return self.actor.count("missed");
        }
        step.say(|| format!("fires {}", shown(&fired.event)));
        if is_listened_to {
            self.actor.event("deliver").item(number).record();
            self.observe(&mut fired);
            self.call_listeners(&fired.event);
        }
        if let SourceState { reader: Some(_), backlog, .. } = &mut *self.state.lock() {
            backlog.push_back(fired);
        }
        self.flush();
    }

    /// Counts a delivery, once for each event.
    pub(super) fn observe(&self, fired: &mut Fired<T>) {
        if !std::mem::replace(&mut fired.is_delivered, true) {
            self.state.lock().delivered += 1;
            let observers = self.state.lock().observers.clone();
            observers.iter().for_each(|observer| observer.lock()(&fired.event));
        }
    }

    /// Makes `reader` the one that gets each event by value.
    #[track_caller]
    pub(super) fn read_with(&self, reader: Reader<T>) {
        let mut state = self.state.lock();
        assert!(
            !state.is_read(),
            "winddown: {} has a stream or channel already. An event goes to one reader, and to any number of listeners",
            self.actor.name()
        );
        let (replaced, ended) = (state.replace_reader(Some(reader)), state.ended);
        drop((state, replaced));
        if ended { self.finish() } else { self.open(Cause::Time) }
    }

    fn finish(&self) {
        self.state.lock().ended = true;
        self.flush();
    }

    /// Tells the reader of the backlog, or of the end.
    fn flush(&self) {
        match &mut self.state.lock().reader {
            Some(Reader::Stream(waker)) => return waker.take().into_iter().for_each(Waker::wake),
            Some(Reader::Channel(_)) => {}
            None => return,
        }
        self.send_backlog();
    }
}

impl<T> SourceState<T> {
    fn is_read(&self) -> bool {
        self.reader.as_ref().is_some_and(|reader| !matches!(reader, Reader::Channel(sender) if sender.is_closed()))
    }

    /// Gives the last reader and its backlog, to be dropped with the source unlocked.
    pub(super) fn replace_reader(&mut self, reader: Option<Reader<T>>) -> impl Sized + use<T> {
        (std::mem::replace(&mut self.reader, reader), take(&mut self.backlog))
    }
}

/// Lives as long as the run. A listener often holds its own source, so that neither would ever be freed.
struct Owner<T> {
    state: Shared<SourceState<T>>,
    /// A killed program's listeners. They are kept, so that their destructors earn nothing.
    dead: Vec<Callback<T>>,
}

impl<T> Owner<T> {
    fn forget_program(&mut self) {
        self.dead.extend(take(&mut self.state.lock().listeners).into_values());
    }
}

impl<T> Drop for Owner<T> {
    fn drop(&mut self) {
        let mut state = self.state.lock();
        let held = (state.replace_reader(None), take(&mut state.listeners), take(&mut state.observers));
        drop((state, held));
    }
}

pub(super) fn shown(event: &impl Debug) -> String {
    let text = format!("{event:?}");
    match text.char_indices().nth(WIDEST_EVENT) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

impl<T> Clone for Source<T> {
    fn clone(&self) -> Self {
        Source { actor: self.actor.clone(), state: self.state.clone() }
    }
}

impl<T> Debug for Source<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Source").field(&self.actor.name()).finish()
    }
}
