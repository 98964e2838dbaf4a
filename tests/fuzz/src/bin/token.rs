#![no_main]
#![allow(unexpected_cfgs, reason = "the included files know the features of the harness")]

use winddown::{EventRef, Ledger, Rule, Script, Search, Window};

#[allow(dead_code)]
#[path = "../../../../harness/src/model"]
mod model {
    mod digest;
    mod script;
    mod time;
    mod token;

    pub(crate) use {digest::*, script::*, time::*, token::*};
}

use model::{Digest, Directive, Token};

/// The same line in the harness's own copy of these types.
fn add(script: Script, line: &Directive) -> Script {
    match line.map(|event| EventRef { name: event.name.clone(), nth: event.nth }) {
        Directive::WaitFor(event) => script.wait_for(event),
        Directive::Hold(step) => script.hold(step),
        Directive::Release(step) => script.release(step),
        Directive::Choose(choice, option) => script.choose(choice, option),
        Directive::Pass(time) => script.pass(time),
        Directive::Polls(polls) => script.polls(polls),
        Directive::Settle => script.settle(),
        Directive::Stop => script.stop(),
        Directive::IfPossible => script.if_possible(),
    }
}

async fn correct() {
    let ledger = Ledger::new("l");
    let task = tokio::spawn(async move {
        for item in 0..winddown::choose("c", [1, 2]) {
            ledger.accept(item);
            winddown::delay("d", Window::millis(1, 9)).await;
            ledger.complete(item);
        }
    });
    winddown::shutdown_requested().await;
    task.await.unwrap();
}

const WORDS: [&str; 16] = [
    "w:d:",
    "w:c:",
    "w:l.accept:",
    "w:stop:",
    "h:d:",
    "r:d:",
    "r:c:",
    "c:c:0:",
    "c:c:1:",
    "c:d:0:",
    "t:",
    "p:",
    "i",
    "s",
    "o",
    "",
];

libfuzzer_sys::fuzz_target!(|input: (Vec<(u8, u64, u8)>, &str)| {
    let (lines, text) = input;
    let line = |(word, number, shift): (u8, u64, u8)| match WORDS[usize::from(word) % WORDS.len()] {
        "" => format!("{text},"),
        word if word.ends_with(':') => format!("{word}{},", number >> (shift % 64)),
        word => format!("{word},"),
    };
    let body = lines.into_iter().map(line).collect::<String>() + "00000000";
    let sealed = format!("{body}{:02x}", Digest::of(&body).short() as u8);
    for token in [text, &sealed].into_iter().filter_map(|text| text.parse::<Token>().ok()) {
        let written = token.to_string();
        assert!(written.chars().all(|c| c.is_ascii_alphanumeric() || ".-_,:%".contains(c)), "{written}");
        // A time is capped as it is written.
        assert_eq!(written.parse::<Token>().unwrap().to_string(), written);
        // A replay that passes is repeated, and costs as much as a thousand parses.
        if Digest::of(&written).short().is_multiple_of(64) {
            let outcome = Search::new().replay(token.script.directives().iter().fold(Script::new(), add)).run(correct);
            assert!(outcome.failure().is_none_or(|failure| failure.rule == Rule::SCRIPT_MISSED), "{outcome}");
        }
    }
});
