//! For each rule, a program that breaks it.

use std::future::pending;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use winddown::broker::{Fault, Operation};
use winddown::platform::Platform;
use winddown::scenarios::Subjects;
use winddown::signal::{self, Sig};
use winddown::{Collector, Ledger, Queue, Resource, Work, mark, shutdown_requested, stops_within};
use winddown_http::{Client, Listener};

use super::tours::serve;
use super::{MS, SECOND};

pub fn add(subjects: Subjects) -> Subjects {
    of_http(of_queues(of_the_harness(subjects)))
}

fn of_the_harness(subjects: Subjects) -> Subjects {
    subjects
        .add("overruns", |_| after_stop(stops_within(SECOND, pending())))
        .add("hangs", |_| after_stop(pending()))
        .add("spins", |_| {
            after_stop(async {
                loop {
                    tokio::task::yield_now().await;
                }
            })
        })
        .add("panics", |_| after_stop(async { panic!("no clean stop") }))
        .add("miscounts", |_| after_stop(async { Ledger::new("uploads").accept(1) }))
        .add("cuts-work-off", |_| {
            after_stop(async {
                tokio::spawn(Work::new("flush").takes(SECOND).run(1));
                tokio::time::sleep(MS).await;
            })
        })
        .add("uses-after-close", |_| {
            after_stop(async {
                let pool = Resource::new("pool");
                pool.close().await;
                pool.run("query").await;
            })
        })
        .add("closes-during-use", |_| {
            after_stop(async {
                let pool = Resource::new("pool");
                tokio::join!(biased; pool.run("query"), async { pool.close().await });
            })
        })
        .add("leaves-open", |_| after_stop(async { drop(Resource::new("pool").must_close()) }))
        .add("adds-after-finalize", |_| {
            after_stop(async {
                let report = Collector::new("report");
                report.finalize();
                report.accept(1);
            })
        })
        .add("closes-twice", |_| {
            winddown::expect_once("closed");
            after_stop(async { ["closed"; 2].into_iter().for_each(mark) })
        })
        .add("closes-first", |_| {
            winddown::expect_sequence(["drained", "closed"]);
            after_stop(async { ["closed", "drained"].into_iter().for_each(mark) })
        })
        .add("leaves-a-task", |_| {
            winddown::expect_no_task_left();
            tokio::spawn(pending::<()>());
            shutdown_requested()
        })
        .add("never-drains", |_| {
            winddown::expect_reached("drained");
            shutdown_requested()
        })
        .add("ignores-the-stop", |_| async {})
        .add("keeps-state", |_| {
            static HAS_RUN: AtomicBool = AtomicBool::new(false);
            if !HAS_RUN.swap(true, Relaxed) {
                mark("first start");
            }
            shutdown_requested()
        })
        .add("misuses", |_| after_stop(async { winddown::choose("size", Vec::<()>::new()) }))
        .add("opens-a-real-socket", |_| after_stop(async { drop(tokio::net::TcpListener::bind("127.0.0.1:0").await) }))
        .add("has-no-handler", |_| async { _ = Platform::systemd().run(pending::<()>()).await })
        .add("outlasts-the-grace", |_| async { _ = Platform::docker().run(pending::<()>()).await })
        .add("listens-twice", |_| async {
            signal::expect_one_owner(Sig::Int);
            let main = async { tokio::join!(signal::ctrl_c(), signal::ctrl_c()) };
            Platform::docker().stop_signal(Sig::Int).run(main).await;
        })
}

fn of_queues(subjects: Subjects) -> Subjects {
    let holding = || async {
        let jobs = Queue::new("jobs");
        jobs.preload("resize photo");
        let message = jobs.client().receive().await.unwrap().unwrap();
        (jobs, message)
    };
    subjects
        .add("strands", move |_| after_stop(async move { drop(holding().await) }))
        .add("forgets-to-delete", move |_| {
            after_stop(async move {
                let (jobs, message) = holding().await;
                jobs.work().run(&message).await.unwrap();
            })
        })
        .add("deletes-unfinished", move |_| {
            after_stop(async move {
                let (jobs, message) = holding().await;
                let _ = tokio::time::timeout(MS, jobs.work().takes(SECOND).run(&message)).await;
                jobs.client().delete(&message).await.unwrap();
            })
        })
        .add("handles-twice", move |_| {
            after_stop(async move {
                let (jobs, message) = holding().await;
                jobs.work().run(&message).await.unwrap();
                jobs.client().release(&message).await.unwrap();
                let again = jobs.client().receive().await.unwrap().unwrap();
                jobs.work().run(&again).await.unwrap();
                jobs.client().delete(&again).await.unwrap();
            })
        })
        .add("leaves-failed-work", move |_| {
            after_stop(async move {
                let (jobs, message) = holding().await;
                jobs.expect_prompt_redelivery();
                let _ = jobs.work().try_wrap(&message, async { Err::<(), _>("no disk") }).await;
            })
        })
        .add("receives-late", move |_| {
            after_stop(async move {
                Queue::new("jobs").expect_no_more_receives();
                holding().await;
            })
        })
        .add("gives-up", move |_| {
            after_stop(async move {
                let (jobs, message) = holding().await;
                jobs.expect_retries();
                jobs.fail_next(Operation::Release, Fault::Throttled);
                let _ = jobs.client().release(&message).await;
            })
        })
}

fn of_http(subjects: Subjects) -> Subjects {
    let serving = |client: Client| async {
        let listener = Listener::new("api");
        listener.clients().send(Client::one_shot("/ok").arrives(MS));
        listener.clients().send(client.arrives(MS));
        serve(listener, after_stop(tokio::time::sleep(5 * SECOND))).await;
    };
    subjects
        .add("cuts-a-request-off", move |_| serving(Client::one_shot("/drop")))
        .add("fails-a-request", move |_| serving(Client::one_shot("/500")))
        .add("answers-late", move |_| serving(Client::one_shot("/slow").timeout(SECOND / 2)))
        .add("refuses-too-soon", |_| async {
            let listener = Listener::new("api");
            listener.balancer().send(Client::one_shot("/ok").arrives(MS));
            let main = serve(listener, async { drop(signal::ctrl_c().await) });
            Platform::kubernetes().stop_signal(Sig::Int).run(main).await;
        })
}

pub async fn after_stop(stop: impl Future<Output = ()>) {
    shutdown_requested().await;
    stop.await;
}
