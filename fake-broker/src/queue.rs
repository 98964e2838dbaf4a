use std::time::Duration;

use winddown_harness::fake::World;
use winddown_harness::{Window, Work};

use crate::Client;
use crate::fake::{Fake, Fault, Redelivery};
use crate::model::{Counts, Error, NewMessage, Operation, Redrive, Settings};

/// The test's side of a queue. The program under test gets its [`client`](Queue::client).
///
/// All the queues of a run live in one broker, and a second `Queue` of the same name is the same queue.
/// A method that is given something SQS would refuse panics with the reason.
#[derive(Clone, Debug)]
pub struct Queue(Client);

impl Queue {
    /// An empty queue with SQS's defaults. A name that ends in `.fifo` makes it a FIFO queue that deduplicates by
    /// content.
    #[track_caller]
    pub fn new(name: &str) -> Queue {
        Queue::of(&World::current(), name)
    }

    /// The same in a given world, for a driver that is not tokio.
    #[track_caller]
    pub fn of(world: &World, name: &str) -> Queue {
        let fake = Fake::of(world);
        let mut state = fake.state.lock();
        let known = state.broker.lookup(name);
        let queue = known.map_or_else(|| state.broker.create_queue(world.now(), name, Settings::for_name(name)), Ok);
        state.apply_changes(&fake);
        drop(state);
        Queue(Client { queue: valid(queue), fake })
    }

    /// A client for the program.
    pub fn client(&self) -> Client {
        self.0.clone()
    }

    /// Stand-in work for this queue's handler, keyed by the message, its id or its body.
    ///
    /// The broker cannot see a handler. With this it can tell finished work from lost work. Each call gives a
    /// new [`Work`] with settings of its own, and the queue watches them all.
    pub fn work(&self) -> Work {
        let Client { fake, queue } = self.client();
        let mut state = fake.state.lock();
        let tracked = state.tracked(queue);
        tracked.ledger.sees_work = true;
        let work = Work::of(fake.world.actor(&format!("{}.work", tracked.actor.name()))).may_be_cut_off();
        drop(state);
        work.watch(move |item, event, _| fake.state.lock().note_work(&fake, queue, item, event));
        work
    }

    /// Sends a body or a [`NewMessage`]. It arrives at a moment in the next 30 seconds that the search picks,
    /// and after those sent this way before it.
    #[track_caller]
    pub fn send(&self, message: impl Into<NewMessage>) {
        let message = self.checked(message.into());
        self.0.fake.state.lock().announce(&self.0.fake, self.0.queue, message, None);
    }

    /// Sends a message that arrives within `window`, such as `secs(5)..=secs(60)`.
    #[track_caller]
    pub fn send_within(&self, window: impl Into<Window>, message: impl Into<NewMessage>) {
        let (window, message) = (window.into(), self.checked(message.into()));
        self.0.fake.state.lock().announce(&self.0.fake, self.0.queue, message, Some(window));
    }

    /// Puts a message in the queue at once.
    #[track_caller]
    pub fn preload(&self, message: impl Into<NewMessage>) {
        let message = self.checked(message.into());
        self.0.fake.state.lock().preload(&self.0.fake, self.0.queue, message);
    }

    /// Sets how long a receive hides a message. The default is 30 seconds.
    #[track_caller]
    pub fn visibility_timeout(self, timeout: Duration) -> Queue {
        self.configure(|settings| settings.visibility_timeout = timeout)
    }

    /// Moves a message to `target` instead of delivering it more than `max_receives` times.
    #[track_caller]
    pub fn dead_letters(self, target: &Queue, max_receives: u32) -> Queue {
        self.configure(|settings| settings.redrive = Some(Redrive { target: target.0.queue, max_receives }))
    }

    /// Changes any of the queue's attributes.
    #[track_caller]
    pub fn configure(self, change: impl FnOnce(&mut Settings)) -> Queue {
        let Client { fake, queue } = &self.0;
        let mut settings = fake.state.lock().broker.settings(*queue).clone();
        change(&mut settings);
        let configured = fake.state.lock().broker.configure(fake.world.now(), *queue, settings);
        valid(configured);
        self
    }

    /// Lets the program's first `CreateQueue` of this name set the attributes that are still at their defaults, as
    /// if an earlier start of the program had made the queue.
    pub fn provisional(self) -> Queue {
        self.0.fake.state.lock().broker.make_provisional(self.0.queue);
        self
    }

    /// Sets how long a reply is on its way. The default is from 1 to 20 ms, and it is never less than 1 ms.
    #[track_caller]
    pub fn reply_time(self, window: impl Into<Window>) -> Queue {
        let (window, least) = (window.into(), Duration::from_millis(1));
        let latest = window.latest().expect("winddown: a reply needs a latest time");
        self.0.fake.state.lock().tracked(self.0.queue).reply_time =
            (window.earliest().max(least)..=latest.max(least)).into();
        self
    }

    /// Lets the search inject these faults, up to two in a run.
    pub fn allow_faults(&self, faults: impl IntoIterator<Item = Fault>) {
        let faults: Vec<_> = faults.into_iter().collect();
        self.0.fake.state.lock().tracked(self.0.queue).faults.allowed.extend(faults);
    }

    /// Makes `fault` strike the next `operation` that it can, in every run. If it never can, the test is vacuous.
    #[track_caller]
    pub fn fail_next(&self, operation: Operation, fault: Fault) {
        assert!(fault.can_strike(operation), "winddown: the fault {fault:?} cannot strike the operation {operation:?}");
        let mut state = self.0.fake.state.lock();
        let tracked = state.tracked(self.0.queue);
        tracked.faults.plan(&tracked.actor, operation, fault);
    }

    /// Tightens the rules: no message may have to wait out its visibility timeout because a receive was aborted
    /// or its work failed.
    pub fn expect_prompt_redelivery(&self) {
        self.0.fake.state.lock().tracked(self.0.queue).redelivery = Redelivery::Prompt;
    }

    /// Tightens the rules: a delete or a release that a fault refuses must be tried again until it gets through.
    pub fn expect_retries(&self) {
        self.0.fake.state.lock().tracked(self.0.queue).must_retry = true;
    }

    /// Loosens the rules: a message may be left hidden or handled twice. Losing one still fails.
    pub fn allow_any_redelivery(&self) {
        self.0.fake.state.lock().tracked(self.0.queue).redelivery = Redelivery::Any;
    }

    /// Tightens the rules: from now on no receive may begin. Call it where the test tells the program to stop.
    pub fn expect_no_more_receives(&self) {
        self.0.fake.state.lock().tracked(self.0.queue).receives_forbidden = true;
    }

    /// How many messages are visible, hidden and delayed now.
    pub fn counts(&self) -> Counts {
        let Client { fake, queue } = &self.0;
        let mut state = fake.state.lock();
        let counts = state.broker.counts(fake.world.now(), *queue);
        state.apply_changes(fake);
        counts
    }

    /// The bodies of the messages in the queue now, hidden or not, oldest first.
    pub fn bodies(&self) -> Vec<String> {
        self.0.fake.state.lock().broker.bodies(self.0.queue).map(str::to_owned).collect()
    }

    #[track_caller]
    fn checked(&self, message: NewMessage) -> NewMessage {
        let checked = self.0.fake.state.lock().broker.complete(self.0.queue, message);
        valid(checked)
    }
}

#[track_caller]
fn valid<T>(result: Result<T, Error>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("winddown: {}", error.message()),
    }
}
