//! Each case runs twice with the same assertions: under a search on the fake, and once on real processes.
//!
//! A case describes each child both as a behaviour and as a shell script.

#![cfg(target_os = "linux")]

/// Makes a `fake` and a `real` test of each case.
macro_rules! conformance {
    ($(async fn $name:ident() $body:block)*) => {$(
        mod $name {
            use super::*;

            async fn case() $body

            #[test]
            fn fake() {
                winddown_harness::Search::new().runs(200).check(|| async {
                    winddown_harness::shutdown_requested().await;
                    winddown_harness::stops_within(PATIENCE, case()).await;
                });
            }

            #[tokio::test]
            async fn real() {
                tokio::time::timeout(PATIENCE, case()).await.expect("the case hangs");
            }
        }
    )*};
}

mod pipes;
mod signals;
mod status;
mod support;
