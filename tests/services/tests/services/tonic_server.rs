use tonic::transport::Server;
use winddown::http::{Client, Fate, Listener, rules};
use winddown::platform::Platform;
use winddown::platform::rules::SIGKILL;
use winddown::{Rule, Search};

use super::{SECOND, terminated};

const CHECK: &str = "/grpc.health.v1.Health/Check";
const WATCH: &str = "/grpc.health.v1.Health/Watch";

#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Graceful,
    /// Also ends the streams of those who watch its health.
    EndsWatches,
    Abrupt,
}

async fn serves(stop: Stop, path: &str) {
    let listener = Listener::new("grpc");
    let calls = [CHECK, path].map(|path| listener.clients().send(Client::grpc(path, []).timeout(SECOND)));
    let (mut reporter, health) = tonic_health::server::health_reporter();
    let router = Server::builder().add_service(health);
    let main = async {
        if stop == Stop::Abrupt {
            tokio::spawn(router.serve_with_incoming(listener));
            return terminated().await;
        }
        let signal = async {
            terminated().await;
            if stop == Stop::EndsWatches {
                reporter.clear_service_status("").await;
            }
        };
        router.serve_with_incoming_shutdown(listener, signal).await.unwrap();
    };
    Platform::docker().run(main).await;
    if let Some(Fate::Answered(response)) = calls[0].fate()
        && stop != Stop::EndsWatches
    {
        const SERVING: &[u8] = &[0, 0, 0, 0, 2, 8, 1];
        assert_eq!(response.body(), SERVING);
    }
}

#[winddown::test]
async fn tonics_graceful_shutdown_answers_or_refuses_every_call() {
    serves(Stop::Graceful, CHECK).await;
}

#[winddown::test]
async fn a_stream_that_the_stop_ends_is_answered() {
    serves(Stop::EndsWatches, WATCH).await;
}

fn broken_rule(stop: Stop, path: &'static str) -> Rule {
    Search::new().run(move || serves(stop, path)).unwrap_failed().rule
}

#[test]
fn an_open_stream_holds_a_graceful_stop_until_sigkill_and_is_cut_off_by_an_abrupt_one() {
    assert_eq!(broken_rule(Stop::Graceful, WATCH), SIGKILL);
    assert_eq!(broken_rule(Stop::Abrupt, WATCH), rules::CUT_OFF);
}
