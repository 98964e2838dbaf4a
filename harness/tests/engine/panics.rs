//! Panics in the test body, and what their reports say.

use winddown_harness::*;

use super::*;

#[test]
fn allow_panics_covers_one_that_the_test_body_catches() {
    let catches = |allowed: bool| {
        Search::new().run(move || async move {
            allowed.then(allow_panics);
            let _ = std::panic::catch_unwind(|| panic!("bad plugin"));
            shutdown_requested().await;
        })
    };
    assert!(catches(true).unwrap_passed().times_decided("test.allowed panic") > 0);
    assert!(catches(false).unwrap_broken(Rule::PANIC).to_string().contains("allow_panics"));
}

#[test]
fn a_failed_assertion_has_its_values_in_the_headline_and_no_advice_to_allow_it() {
    for allowed in [false, true] {
        let failure = breaks(Rule::PANIC, move || async move {
            allowed.then(allow_panics);
            shutdown_requested().await;
            assert_eq!(vec![1, 2], [3]);
        });
        assert!(failure.message.ends_with("failed (left: [1, 2], right: [3])"), "{failure}");
        assert!(!failure.to_string().contains("allow_panics"), "{failure}");
    }
}

#[test]
fn a_long_value_is_cut_in_the_headline_and_whole_below() {
    let failure = breaks(Rule::PANIC, || async { assert_eq!("x".repeat(500), "y") });
    assert!(failure.message.len() < 250 && failure.detail.unwrap().contains(&"x".repeat(500)));
}

#[test]
fn a_limit_names_the_line_that_met_it() {
    let (line, body) = (line!(), || async { drop(tokio::net::TcpListener::bind("127.0.0.1:0").await) });
    let failure = breaks(Rule::UNSUPPORTED, body);
    assert!(failure.message.ends_with(&format!("panics.rs:{line}")), "{failure}");
}
