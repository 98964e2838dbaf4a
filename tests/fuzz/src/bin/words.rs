#![no_main]

use std::fmt::{Debug, Display};
use std::str::FromStr;
use std::time::Duration;

use winddown::Shard;
use winddown::broker::Receipt;
use winddown::platform::Platform;
use winddown::process::Behaviour;
use winddown::signal::Sig;

fn read<T: FromStr<Err: Display>>(text: &str) -> Option<T> {
    text.parse().inspect_err(|error: &T::Err| assert!(!error.to_string().is_empty())).ok()
}

fn reads_back<T: FromStr<Err: Display> + Display + Debug + PartialEq>(text: &str) {
    if let Some(value) = read::<T>(text) {
        assert_eq!(read(&value.to_string()), Some(value));
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    reads_back::<Sig>(text);
    reads_back::<Behaviour>(text);
    reads_back::<Receipt>(text);
    reads_back::<Receipt>(&text.replace('_', "-0000-4000-8000-"));
    if let Some(shard) = read::<Shard>(text) {
        let first = text.split('/').next().unwrap().trim().parse::<u64>().unwrap() - 1;
        assert!(shard.owns(first));
    }
    for text in [text.to_owned(), format!("kubernetes grace={text}")] {
        if let Some(platform) = read::<Platform>(&text) {
            assert!(platform.grace <= Duration::from_secs(30 * 24 * 3600), "`1M` is no minute");
            assert!(platform.kill_after() <= platform.grace.max(platform.floor));
        }
    }
});
