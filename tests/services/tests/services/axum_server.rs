use axum::Router;
use axum::routing::{get, post};
use winddown::http::{Client, Listener, rules};
use winddown::platform::Platform;
use winddown::{Search, Window};

use super::{SECOND, terminated};

fn app() -> Router {
    let work = || winddown::delay("handler", Window::millis(1, 5000));
    Router::new().route("/", get(work)).route("/echo", post(async |body: String| body))
}

fn visited() -> Listener {
    let listener = Listener::new("api");
    let clients = listener.clients();
    clients.send(Client::one_shot("/").timeout(6 * SECOND));
    clients.send(Client::keep_alive("/"));
    clients.send(Client::slow("POST /echo", Window::millis(1, 4000)).body("two halves"));
    clients.send(Client::silent());
    listener
}

#[winddown::test]
async fn axums_graceful_shutdown_answers_or_refuses_every_client() {
    let server = axum::serve(visited(), app()).with_graceful_shutdown(terminated());
    Platform::docker().run(server).await.returned().unwrap();
}

#[test]
fn axum_raced_against_the_signal_cuts_requests_off() {
    let outcome = Search::new().run(|| async {
        let main = async {
            tokio::select! {
                biased;
                () = terminated() => {}
                served = axum::serve(visited(), app()) => served.unwrap(),
            }
        };
        Platform::docker().run(main).await;
    });
    assert_eq!(outcome.unwrap_failed().rule, rules::CUT_OFF);
}
