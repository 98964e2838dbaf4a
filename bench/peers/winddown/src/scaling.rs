//! Measures a default search at two sizes. Each program finishes all its input, wherever the
//! stop lands, so that every run does the same work.

use std::time::{Duration, Instant};

use bench_protocol::alone::{Footprint, Input};
use peak_alloc::PeakAlloc;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use winddown::{Queue, Search, Window};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const SIZES: [usize; 2] = [100, 1_000];
const STEP: Window = Window::millis(0, 20);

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
            winddown::delay("handler", STEP).await;
            client.delete(&message).await.unwrap();
        }
    })
    .await;
}

async fn tasks(count: usize) {
    let task = |_| async {
        winddown::delay("read", STEP).await;
        winddown::delay("write", STEP).await;
    };
    let tasks: JoinSet<()> = (0..count).map(task).collect();
    finish(async { drop(tasks.join_all().await) }).await;
}

async fn events(count: usize) {
    let (source, mut events) = mpsc::unbounded_channel();
    tokio::spawn(async move {
        for event in 0..count {
            winddown::delay("arrival", STEP).await;
            source.send(event).unwrap();
        }
    });
    finish(async move {
        while events.recv().await.is_some() {
            winddown::delay("handler", STEP).await;
        }
    })
    .await;
}

async fn finish(program: impl Future<Output = ()> + Send + 'static) {
    let program = tokio::spawn(program);
    winddown::shutdown_requested().await;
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
    Footprint {
        time_per_run: began.elapsed().div_f64(summary.runs as f64),
        peak_bytes: HEAP.peak_usage() - held,
        kinds_of_moment: summary.in_flight.into_iter().map(|count| count.name).collect(),
    }
}

fn main() {
    let input = std::env::args().nth(1).expect("start this with bench/run").parse().unwrap();
    println!("{}", serde_json::to_string(&SIZES.map(|count| footprint(input, count))).unwrap());
}
