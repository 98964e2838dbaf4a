//! A service built on `tokio-graceful-shutdown`, stopped through its token.

use std::io;

use axum::Router;
use axum::routing::get;
use tokio_graceful_shutdown::{SubsystemBuilder, SubsystemHandle, Toplevel};
use tokio_util::sync::CancellationToken;
use winddown::broker::rules::STRANDED;
use winddown::http::{Client, Listener};
use winddown::{Queue, Search, Window, Work, broker};

use super::SECOND;

async fn api(subsystem: &mut SubsystemHandle, listener: Listener) -> io::Result<()> {
    let app = Router::new().route("/", get(|| winddown::delay("handler", Window::millis(1, 1000))));
    axum::serve(listener, app).with_graceful_shutdown(subsystem.create_cancellation_token().cancelled_owned()).await
}

async fn worker(subsystem: &SubsystemHandle, client: broker::Client, work: Work, finishes: bool) -> io::Result<()> {
    while !subsystem.is_shutdown_requested() {
        let Some(message) = client.receive().await.map_err(io::Error::other)? else { continue };
        if finishes || !subsystem.is_shutdown_requested() {
            work.run(&message).await.map_err(io::Error::other)?;
            client.delete(&message).await.map_err(io::Error::other)?;
        }
    }
    Ok(())
}

async fn service(finishes_late_jobs: bool) {
    let (listener, jobs, token) = (Listener::new("api"), Queue::new("jobs"), CancellationToken::new());
    listener.clients().send(Client::keep_alive("/"));
    jobs.send("resize photo");
    let (client, work) = (jobs.client(), jobs.work());
    let root = async move |root: &mut SubsystemHandle| {
        root.start(SubsystemBuilder::new("api", async move |api_handle: &mut SubsystemHandle| {
            api(api_handle, listener).await
        }));
        root.start(SubsystemBuilder::new("worker", async move |handle: &mut SubsystemHandle| {
            worker(handle, client, work, finishes_late_jobs).await
        }));
    };
    let main = Toplevel::new_with_shutdown_token(root, token.clone()).handle_shutdown_requests(25 * SECOND);
    winddown::run_and_stop(main, || token.cancel(), 30 * SECOND).await.unwrap();
}

#[winddown::test]
async fn subsystems_stop_through_their_token_and_lose_nothing() {
    service(true).await;
}

#[test]
fn a_subsystem_that_ignores_a_late_job_is_caught() {
    assert_eq!(Search::new().run(|| service(false)).unwrap_failed().rule, STRANDED);
}
