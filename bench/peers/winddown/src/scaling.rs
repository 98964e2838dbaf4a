//! Measures a default search at two sizes. Each program finishes all its input, wherever the
//! stop lands, so that every run does the same work.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bench_protocol::alone::{Footprint, Input};
use peak_alloc::PeakAlloc;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use winddown::{Queue, Search, Window};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const SIZES: [usize; 2] = [100, 1_000];
/// A search takes a fraction of a second, so one hiccup of the machine could decide the ratio.
const TRIES: usize = 3;

static STOPPED: AtomicBool = AtomicBool::new(false);
/// The steps that a stop has landed in. A summary lists only the fakes' operations.
static INTERRUPTED: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());

async fn step(name: &'static str) {
    let stopped_before = STOPPED.load(Relaxed);
    winddown::delay(name, Window::millis(0, 20)).await;
    if !stopped_before && STOPPED.load(Relaxed) {
        INTERRUPTED.lock().unwrap().insert(name);
    }
}

async fn messages(count: usize) {
    let jobs = Queue::new("jobs");
    (0..count).for_each(|_| jobs.send("job"));
    let client = jobs.client();
    finish(async move {
        for _ in 0..count {
            let message = loop {
                if let Some(message) = client.receive().await.unwrap() {
                    break message;
                }
            };
            step("handler").await;
            client.delete(&message).await.unwrap();
        }
    })
    .await;
}

async fn tasks(count: usize) {
    let task = |_| async {
        step("read").await;
        step("write").await;
    };
    let tasks: JoinSet<()> = (0..count).map(task).collect();
    finish(async { drop(tasks.join_all().await) }).await;
}

async fn events(count: usize) {
    let (source, mut events) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        for event in 0..count {
            step("arrival").await;
            source.send(event).unwrap();
        }
    });
    finish(async move {
        while events.recv().await.is_some() {
            step("handler").await;
        }
    })
    .await;
}

async fn finish(program: impl Future<Output = ()> + Send + 'static) {
    let program = tokio::spawn(program);
    STOPPED.store(false, Relaxed);
    winddown::shutdown_requested().await;
    STOPPED.store(true, Relaxed);
    winddown::stops_within(Duration::from_secs(600), program).await.unwrap();
}

fn footprint(input: Input, count: usize) -> Footprint {
    HEAP.reset_peak_usage();
    let (began, held) = (Instant::now(), HEAP.current_usage());
    let outcome = Search::new().run(move || async move {
        match input {
            Input::Messages => messages(count).await,
            Input::Tasks => tasks(count).await,
            Input::Events => events(count).await,
        }
    });
    let summary = outcome.unwrap_passed();
    let steps = std::mem::take(&mut *INTERRUPTED.lock().unwrap()).into_iter().map(str::to_owned);
    Footprint {
        time_per_run: began.elapsed().div_f64(summary.runs as f64),
        peak_bytes: HEAP.peak_usage() - held,
        kinds_of_moment: summary.in_flight.into_iter().map(|count| count.name).chain(steps).collect(),
    }
}

fn main() {
    let input = std::env::args().nth(1).expect("start this with bench/run").parse().unwrap();
    let quickest = |count| (0..TRIES).map(|_| footprint(input, count)).min_by_key(|tried| tried.time_per_run);
    println!("{}", serde_json::to_string(&SIZES.map(quickest)).unwrap());
}
