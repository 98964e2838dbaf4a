use winddown_harness::platform::Platform;
use winddown_http::{Client, Listener, rules};

use super::server::{GRACEFUL, Server};
use super::*;

async fn behind_balancer(platform: Platform, server: Server, path: &str) {
    let listener = Listener::new("api");
    listener.balancer().send(Client::one_shot(path));
    server.run(platform, listener).await;
}

#[test]
fn the_listener_must_outlast_the_endpoint_lag() {
    let platform = Platform::kubernetes().endpoint_lag(3 * SECOND);
    let waits =
        move |pre_stop, lingers| behind_balancer(platform.pre_stop(pre_stop), Server { lingers, ..GRACEFUL }, "/work");
    passes(move || waits(3 * SECOND, Duration::ZERO));
    passes(move || waits(SECOND, 2 * SECOND + MS));
    breaks(rules::REFUSED_TOO_SOON, move || waits(SECOND, 2 * SECOND - MS));
}

#[test]
fn platforms_that_withdraw_first_need_no_wait() {
    for platform in [Platform::ecs_alb(), Platform::cloud_run(), Platform::heroku()] {
        passes(move || behind_balancer(platform, GRACEFUL, "/work"));
    }
}

#[test]
fn a_pre_stop_wait_replaces_the_drain_only_if_it_outlasts_the_lag_and_the_request() {
    let abrupt = |pre_stop| {
        behind_balancer(Platform::kubernetes().pre_stop(pre_stop), Server { drains: false, ..GRACEFUL }, "/work")
    };
    breaks(rules::CUT_OFF, move || abrupt(6 * SECOND));
    passes(move || abrupt(8 * SECOND));
}

#[test]
fn a_503_for_routed_traffic_is_a_refusal() {
    let server = Server { lingers: 3 * SECOND, ..GRACEFUL };
    let failure = breaks(rules::REFUSED_TOO_SOON, move || behind_balancer(Platform::kubernetes(), server, "/ready"));
    assert!(failure.message.contains("503"), "{failure}");
}

#[test]
fn with_only_a_health_check_the_server_must_outlast_the_probes_and_the_lag() {
    let probed = |path: &'static str, lingers| async move {
        let listener = Listener::new("api");
        listener.balancer().health_check(path, 2 * SECOND, 2).lag(SECOND).send(Client::one_shot("/work"));
        Server { lingers, ..GRACEFUL }.run(Platform::docker().grace(30 * SECOND), listener).await;
    };
    passes(move || probed("/ready", 5200 * MS));
    breaks(rules::REFUSED_TOO_SOON, move || probed("/ready", 4900 * MS));
    breaks(rules::REFUSED_TOO_SOON, move || probed("/echo", 9 * SECOND));
    breaks(Rule::VACUOUS, move || probed("/raedy", 5200 * MS));
}

#[test]
fn a_balancer_that_nothing_can_tell_says_so() {
    let failure = breaks(rules::REFUSED_TOO_SOON, || behind_balancer(Platform::docker(), GRACEFUL, "/work"));
    assert!(failure.to_string().contains("give it a `health_check`"), "{failure}");
}
