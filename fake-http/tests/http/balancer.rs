use winddown_fakes::platform::Platform;
use winddown_fakes::platform::rules::SIGKILL;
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
    let failure = breaks(Rule::VACUOUS, move || probed("/raedy", 5200 * MS));
    assert!(failure.message.contains("/raedy got 404 Not Found"), "{failure}");
}

#[test]
fn a_balancer_that_nothing_can_tell_says_so() {
    let failure = breaks(rules::REFUSED_TOO_SOON, || behind_balancer(Platform::docker(), GRACEFUL, "/work"));
    assert!(failure.to_string().contains("give it a `health_check`"), "{failure}");
}

#[test]
fn a_routed_request_that_cannot_be_repeated_is_lost_when_it_is_refused() {
    let failure = breaks(rules::REFUSED_TOO_SOON, || behind_balancer(Platform::heroku(), GRACEFUL, "POST /work"));
    assert!(failure.message.contains("is lost"), "{failure}");
    passes(|| behind_balancer(Platform::heroku(), Server { lingers: SECOND, ..GRACEFUL }, "POST /work"));
    passes(|| behind_balancer(Platform::heroku(), GRACEFUL, "PUT /work"));
}

#[test]
fn a_503_loses_a_request_that_was_routed_before_the_withdrawal() {
    let server = Server { lingers: SECOND, ..GRACEFUL };
    let failure = breaks(rules::REFUSED_TOO_SOON, move || behind_balancer(Platform::heroku(), server, "/ready"));
    assert!(failure.message.contains("503") && failure.message.contains("is lost"), "{failure}");
}

#[test]
fn cloud_run_signals_once_its_requests_have_ended_or_had_their_time() {
    let abrupt = |platform| behind_balancer(platform, Server { drains: false, ..GRACEFUL }, "POST /work");
    passes(move || abrupt(Platform::cloud_run()));
    breaks(rules::CUT_OFF, move || abrupt(Platform::cloud_run().request_wait(SECOND)));
}

#[test]
fn an_alb_takes_only_200_for_healthy() {
    let probed = |platform| async move {
        let listener = Listener::new("api");
        listener.balancer().health_check("/empty", 30 * SECOND, 2).send(Client::one_shot("/work"));
        GRACEFUL.run(platform, listener).await;
    };
    let failure = breaks(Rule::VACUOUS, move || probed(Platform::ecs_alb()));
    assert!(failure.message.contains("204 No Content"), "{failure}");
    passes(move || probed(Platform::ecs_alb().strict_health(false)));
}

#[test]
fn an_alb_closes_its_idle_connections_before_the_signal() {
    let waits_for_idle = |platform| async move {
        let listener = Listener::new("api");
        listener.balancer().send(Client::keep_alive("/work"));
        Server { closes_idle: false, ..GRACEFUL }.run(platform, listener).await;
    };
    passes(move || waits_for_idle(Platform::ecs_alb()));
    breaks(SIGKILL, move || waits_for_idle(Platform::ecs_alb().idle_timeout(400 * SECOND)));
}
