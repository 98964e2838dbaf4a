//! axum on a real loopback listener, called through reqwest.

use std::time::Duration;

use axum::{Router, extract::Path, routing::post};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use winddown::{Outcome, Rule, Search, Window, Work};

async fn serve_buggy(listener: TcpListener, app: Router, stop: CancellationToken) {
    // This drops only the accept loop. The connections are tasks of their own, and die with the process.
    stop.run_until_cancelled(axum::serve(listener, app).into_future()).await;
}

async fn serve_fixed(listener: TcpListener, app: Router, stop: CancellationToken) {
    axum::serve(listener, app).with_graceful_shutdown(stop.cancelled_owned()).await.unwrap();
}

fn search(serve: impl AsyncFn(TcpListener, Router, CancellationToken) + Copy + Send + Sync + 'static) -> Outcome {
    Search::new().real_time().run(move || async move {
        let checkout = Work::new("checkout").takes(Window::millis(1, 20)).must_finish();
        let handler = async move |Path(order): Path<u32>| checkout.run(order).await.unwrap();
        let app = Router::new().route("/orders/{order}", post(handler));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, stop) = (listener.local_addr().unwrap(), CancellationToken::new());
        let stopped = stop.clone();
        tokio::spawn(async move {
            let client = reqwest::Client::builder().no_proxy().build().unwrap();
            for order in (1..=3).take_while(|_| !stopped.is_cancelled()) {
                let Ok(response) = client.post(format!("http://{address}/orders/{order}")).send().await else { return };
                assert!(response.status().is_success());
            }
        });
        winddown::run_and_stop(serve(listener, app, stop.clone()), || stop.cancel(), Duration::from_secs(10)).await;
    })
}

#[test]
fn dropping_the_server_cuts_a_request_off() {
    let failure = search(serve_buggy).unwrap_failed();
    println!("{failure}");
    assert_eq!(failure.rule, Rule::WORK_CUT_OFF, "{failure}");
}

#[test]
fn a_graceful_shutdown_finishes_every_request() {
    let summary = search(serve_fixed).unwrap_passed();
    println!("{summary}");
    assert!(summary.stops_during("checkout") > 0, "{summary}");
}
