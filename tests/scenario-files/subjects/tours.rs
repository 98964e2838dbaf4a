//! For each fake, a correct program that has its events, steps and choices.

use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use winddown::broker::{Fault, Operation, Receive};
use winddown::platform::{self, Platform};
use winddown::scenarios::{Fakes, Subjects};
use winddown::signal::{self, Sig};
use winddown::{CloseCheck, Collector, Ledger, Queue, Resource, Source, Window, Work, net, phase, shutdown_requested};
use winddown_http::{Client, Listener};

use super::{MS, SECOND};

pub fn add(subjects: Subjects) -> Subjects {
    subjects
        .add("tour-of-calls", |_| calls())
        .add("tour-of-polls", |_| polls())
        .add("tour-of-faults", faults)
        .add("retries-each-call", retries)
        .add("tour-of-checks", |_| checks())
        .add("tour-of-sources", |_| sources())
        .add("tour-of-streams", |_| streams())
        .add("tour-of-clients", |_| clients())
        .add("tour-of-the-balancer", |_| balancer())
        .add("tour-of-exits", |_| exits())
        .add("on-a-platform", on_a_platform)
}

async fn calls() {
    let (jobs, dead) = (Queue::new("jobs"), Queue::new("dead"));
    let jobs = jobs.dead_letters(&dead, 3);
    let (client, work) = (jobs.client(), jobs.work());
    let receive = async || client.receive().await.unwrap();
    jobs.allow_any_redelivery();
    jobs.send_within(MS, "resize photo");

    let first = receive().await.unwrap();
    let _ = timeout(MS, work.wrap(&first, sleep(SECOND))).await;
    client.change_visibility(&first, SECOND).await.unwrap();
    sleep(2 * SECOND).await;
    let second = receive().await.unwrap();
    let _ = work.try_wrap(&second, async { Err::<(), _>("no disk") }).await;
    client.release(&second).await.unwrap();
    client.release(receive().await.unwrap()).await.unwrap();
    assert!(receive().await.is_none());

    client.send("send mail").await.unwrap();
    let late = receive().await.unwrap();
    work.run(&late).await.unwrap();
    sleep(31 * SECOND).await;
    let again = receive().await.unwrap();
    client.delete(&late).await.unwrap();
    client.delete(&again).await.unwrap();
    shutdown_requested().await;
}

async fn polls() {
    let jobs = Queue::new("jobs");
    let client = jobs.client();
    jobs.allow_any_redelivery();
    jobs.send_within(SECOND, "resize photo");
    let (first, second) = tokio::join!(client.receive(), client.receive());
    if let Some(message) = first.unwrap().or(second.unwrap()) {
        let _ = timeout(Duration::ZERO, client.delete(&message)).await;
    }
    let _ = timeout(SECOND, client.receive()).await;
    jobs.fail_next(Operation::Receive, Fault::Throttled);
    client.receive().await.unwrap_err();
    shutdown_requested().await;
}

async fn faults(fakes: Fakes) {
    let jobs = fakes.queue("jobs");
    let client = jobs.client();
    let _ = client.send_batch(["a", "b"]).await;
    let messages = client.receive_with(Receive::up_to(10)).await.unwrap_or_default();
    let _ = client.change_visibility_batch(&messages, SECOND).await;
    let _ = client.delete_batch(&messages).await;
    shutdown_requested().await;
}

async fn retries(fakes: Fakes) {
    let client = fakes.queue("jobs").client();
    while client.send("resize photo").await.is_err() {}
    let message = client.receive().await.unwrap().unwrap();
    while client.change_visibility(&message, SECOND).await.is_err() {}
    while client.release(&message).await.is_err() {}
    let message = client.receive().await.unwrap().unwrap();
    while client.delete(&message).await.is_err() {}
    shutdown_requested().await;
}

async fn checks() {
    let (ledger, page, pool) = (Ledger::new("ledger"), CloseCheck::new("page"), Resource::new("pool"));
    let (report, work) = (Collector::new("report"), Work::new("flush").may_fail());
    phase::expect("drain", ["http", "workers"]);
    phase::expect("close", ["a", "b", "c", "d", "e"]);
    winddown::mark("started");
    winddown::point("checked").await;
    winddown::delay("warm-up", Window::millis(1, 9)).await;
    winddown::choose("size", [1, 2, 3]);
    winddown::cancel_anywhere("call", sleep(MS)).await;
    ledger.accept(1);
    ledger.complete(1);
    report.accept(1);
    report.add(1);
    page.touch();
    let _ = timeout(MS, work.wrap(1, sleep(SECOND))).await;
    let _ = work.try_wrap(1, async { Err::<(), _>("no disk") }).await;
    while work.run(1).await.is_err() {}
    pool.run("query").await;
    winddown::allow_panics();
    tokio::spawn(async { panic!("caught by its supervisor") }).await.unwrap_err();

    shutdown_requested().await;
    for hooks in [phase::any_order("drain", ["http", "workers"]), phase::any_order("close", ["a", "b", "c", "d", "e"])]
    {
        for name in hooks {
            phase::hook(name, async {}).await;
        }
    }
    page.close();
    pool.close().await;
    report.finalize();
}

async fn sources() {
    let (orders, ticks, page) = (Source::new("orders"), Source::new("ticks"), Resource::new("page"));
    orders.emit_all([1, 2, 3]);
    orders.end();
    ticks.emit(1);
    ticks.emit_after_stop(2);
    ticks.emit_on_close(&page, 3);
    let (mut inbox, listener) = (orders.channel(1), ticks.listen(|_| {}));
    sleep(5 * SECOND).await;
    while inbox.recv().await.is_some() {}
    shutdown_requested().await;
    sleep(2 * SECOND).await;
    page.close().await;
    listener.detach();
    ticks.close();
}

async fn streams() {
    let listener = net::Listener::new("db");
    let address = listener.address();
    let mut client = address.connect().await.unwrap();
    let (mut server, _) = listener.accept().await.unwrap();
    client.write_all(b"ping").await.unwrap();
    server.read_exact(&mut [0; 4]).await.unwrap();
    server.write_all(b"pong").await.unwrap();
    client.read_exact(&mut [0; 4]).await.unwrap();
    drop((client, server, listener));
    address.connect().await.unwrap_err();
    shutdown_requested().await;
}

async fn clients() {
    let listener = Listener::new("api");
    let early = [
        Client::one_shot("/ok"),
        Client::one_shot("/404"),
        Client::one_shot("/503"),
        Client::one_shot("/drop").allow_cut_off(),
        Client::slow("POST /ok", MS).body("photo"),
        Client::silent(),
    ];
    early.into_iter().for_each(|client| drop(listener.clients().send(client.arrives(MS))));
    listener.clients().send(Client::keep_alive("/ok"));
    serve(listener, super::broken::after_stop(sleep(5 * SECOND))).await;
}

async fn balancer() {
    let listener = Listener::new("api");
    listener.balancer().health_check("/health", SECOND, 1).lag(SECOND).send(Client::one_shot("/ok"));
    let main = serve(listener, async {
        signal::ctrl_c().await.unwrap();
        sleep(5 * SECOND).await;
    });
    Platform::kubernetes().endpoint_lag(4 * SECOND).stop_signal(Sig::Int).run(main).await;
}

async fn exits() {
    let main = async {
        signal::ctrl_c().await.unwrap();
        platform::exit(0)
    };
    Platform::docker().stop_signal(Sig::Int).run(main).await;
}

/// Its stop takes a minute, so a file must allow that or allow the kill.
async fn on_a_platform(fakes: Fakes) {
    let main = async {
        #[cfg(unix)]
        let _terminate = signal::unix::signal(signal::unix::SignalKind::terminate()).unwrap();
        let _ = timeout(Duration::ZERO, signal::ctrl_c()).await;
        shutdown_requested().await;
        sleep(60 * SECOND).await;
    };
    fakes.platform().expect("the file has a platform").run(main).await;
}

/// Answers each request as its path says, until `stop` ends.
pub async fn serve(listener: Listener, stop: impl Future<Output = ()>) {
    let mut connections = JoinSet::new();
    let accepting = async {
        while let Ok((stream, _)) = listener.accept().await {
            connections.spawn(answer(stream));
        }
    };
    tokio::select! { biased; () = stop => {}, () = accepting => {} }
    drop(listener);
    let _ = timeout(2 * SECOND, connections.join_all()).await;
}

async fn answer(stream: winddown_http::Stream) -> std::io::Result<()> {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).await? > 2 {}
    if head.starts_with("POST") {
        stream.read_exact(&mut [0; "photo".len()]).await?;
    }
    let status = match head.split(' ').nth(1).unwrap_or("/drop") {
        "/drop" => return Ok(()),
        "/health" if timeout(Duration::ZERO, shutdown_requested()).await.is_ok() => "503",
        "/ok" | "/health" => "200",
        "/slow" => {
            sleep(SECOND).await;
            "200"
        }
        path => &path[1..],
    };
    stream.write_all(format!("HTTP/1.1 {status} \r\ncontent-length: 2\r\nconnection: close\r\n\r\nok").as_bytes()).await
}
