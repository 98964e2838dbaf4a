use winddown_harness::internal::{FileError, Scenario};

use super::*;

fn parse(text: &str) -> Result<Scenario, FileError> {
    Scenario::parse(Path::new("a.toml"), text)
}

fn with(rest: &str) -> String {
    format!("version = 1\nsubject = \"s\"\n{rest}")
}

#[test]
fn the_steps_are_the_lines_of_a_script() {
    let inline = r#"steps = [
        { hold = "a" }, { choose = "c", nth = 3, option = 2 }, { wait_for = "b", nth = 2 }, { pass = "1m 0.5s" },
        { polls = 2 }, "settle", "stop", "if_possible", { release = "a" },
    ]"#;
    let script = Script::new().hold("a").choose(("c", 3), 2).wait_for(("b", 2)).pass(ms(60_500)).polls(2);
    assert_eq!(*parse(&with(inline)).unwrap().script(), script.settle().stop().if_possible().release("a"));
    let tables = "[[steps]]\nwait_for = 'b'\n[[steps]]\nstop = true";
    assert_eq!(*parse(&with(tables)).unwrap().script(), Script::new().wait_for("b").stop());
}

#[test]
fn a_file_from_windows_reads_the_same() {
    let text = with("steps = [\n  { wait_for = \"é\" },\n  \"stop\",\n]\n");
    let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(parse(&saved).unwrap().script(), parse(&text).unwrap().script());
}

#[test]
fn an_error_gives_the_file_the_line_the_text_and_the_nearest_name() {
    let error = parse(&with("steps = [\n  \"stop\",\n  { wiat_for = \"x\" },\n]")).unwrap_err();
    assert_eq!(
        error.to_string(),
        "a.toml:5: unknown key `wiat_for`. Did you mean `wait_for`?\n     5 | { wiat_for = \"x\" },"
    );
}

#[test]
fn each_mistake_is_named_at_its_line() {
    for (rest, line, message) in [
        ("Steps = []", 3, "Did you mean `steps`?"),
        ("mode = 'replai'", 3, "Did you mean `replay`?"),
        ("steps = ['stpo']", 3, "Did you mean `stop`?"),
        ("steps = ['wait_for x']", 3, "as a table"),
        ("steps = ['stop',\n'stop']", 4, "one stop request"),
        ("steps = [{ hold = 'a', release = 'a' }]", 3, "a step each"),
        ("steps = [{ hold = 'a', nth = 0 }]", 3, "from 1 to"),
        ("steps = [{ pass = '1s', nth = 1 }]", 3, "takes no `nth`"),
        ("steps = [{ choose = 'a' }]", 3, "`option` is missing"),
        ("steps = [{ pass = 30 }]", 3, "with its unit"),
        ("steps = [{ pass = '30' }]", 3, "with its unit"),
        ("steps = [{ pass = '1,5s' }]", 3, "`1,5s` is not a duration"),
        ("steps = [{ pass = '3 secnods' }]", 3, "Did you mean `seconds`?"),
        ("steps = [{ pass = '1M' }]", 3, "Minutes are `m`"),
        ("[expect]\nsteps = []", 4, "belongs at the top"),
        ("[expect]\nbefore = ['a', 'b', 'c']", 4, "takes pairs"),
        ("[expect.breaks]\nt = 'hang'", 4, "unknown subject of this file `t`"),
        ("mode = 'replay'\n[search]\nruns = 5", 5, "makes none"),
        ("[search]\nruns = 1_000_000_000_000", 4, "from 1 to 100000000"),
        ("steps = [stop]", 3, "not valid TOML"),
        ("mode =\u{a0}'replay'", 3, "U+00A0"),
        ("mode\u{a0}= 'replay'", 3, "U+00A0"),
        ("mode = “replay”", 3, "U+201C"),
        ("mode = 'replay\u{200b}'", 3, "`replay\\u{200b}`"),
        ("subject = 't'", 3, "duplicate key"),
    ] {
        let error = parse(&with(rest)).unwrap_err();
        assert!(error.line == Some(line) && error.message.contains(message), "{rest}: {error}");
    }
}

#[test]
fn a_later_version_is_refused_for_that_and_not_for_its_keys() {
    assert!(parse("novelty = 1\nversion = 2").unwrap_err().message.contains("Update winddown"));
    assert!(parse("").unwrap_err().message.contains("needs `version = 1`"));
}

#[test]
fn a_file_past_a_limit_is_refused() {
    let steps = |count| with(&format!("steps = [{}]", "'settle',".repeat(count)));
    assert_eq!(parse(&steps(10_000)).unwrap().script().directives().len(), 10_000);
    let error = parse(&steps(10_001)).unwrap_err();
    assert!(error.message.contains("limit of 10000") && error.to_string().len() < 300, "{error}");
    assert!(parse(&"#".repeat(3 << 20)).unwrap_err().message.contains("at most 2 MiB"));
    assert!(parse(&with(&format!("steps = {}", "[".repeat(20_000)))).is_err());
}

#[test]
fn an_error_shows_no_control_character() {
    let error = parse(&with("\"\\u001b[2J\" = 1 # \u{9b}")).unwrap_err().to_string();
    assert!(error.contains("[2J") && !error.contains(['\u{1b}', '\u{9b}']), "{error}");
}

#[test]
fn any_script_reads_back_from_its_file() {
    let mut failure = Search::new().run(|| uploads(Uploader::Buggy)).unwrap_failed();
    let (mut rng, letters) = (fastrand::Rng::with_seed(1), Vec::from_iter("a.\"'\\\n\r\0\u{7f}#é]😀 ".chars()));
    for _ in 0..300 {
        let mut script = Script::new();
        for _ in 0..rng.usize(..6) {
            let name: String = (0..rng.usize(1..6)).map(|_| letters[rng.usize(..letters.len())]).collect();
            (failure.message, failure.story[0].what) = (name.clone(), name.clone());
            let event = EventRef { name, nth: rng.bool().then(|| rng.u32(1..)) };
            script = match rng.u8(..7) {
                0 => script.wait_for(event),
                1 => script.hold(event),
                2 => script.release(event),
                3 => script.choose(event, rng.usize(..)),
                4 => script.pass(ms(rng.u64(..2_000_000_000) >> rng.u8(..31))),
                5 => script.polls(rng.u32(..)),
                _ => script.settle().if_possible(),
            };
        }
        failure.script = Some(script.clone());
        let text = Scenario::text_of(&failure, "s", None).unwrap();
        assert_eq!(*parse(&text).unwrap_or_else(|error| panic!("{error}")).script(), script, "{text}");
    }
}

#[test]
fn deep_nesting_of_any_kind_is_refused_at_its_line() {
    let dotted = ["a"; 30].join(".");
    let nested = |open: &str, close: &str| format!("x = {}1{}", open.repeat(70), close.repeat(70));
    for deep in [
        nested("[", "]"),
        nested("{ a = ", " }"),
        nested(&format!("{{ {dotted} = "), " }"),
        nested(&format!("[{{ b = [], {dotted} = "), " }]"),
        nested(&format!("{{ {dotted} = ] "), ""),
        format!("[{dotted}.{dotted}]"),
    ] {
        let error = parse(&with(&deep)).unwrap_err();
        assert!(error.line == Some(3) && error.message.contains("at most 32 deep"), "{error}");
    }
    let wide = format!("description = '{}'\nsteps = [{}]", ".[{".repeat(99), "{ pass = '1.5s' },".repeat(99));
    assert_eq!(parse(&with(&wide)).unwrap().script().directives().len(), 99);
}

#[test]
fn a_file_pasted_with_its_markdown_fence_is_told_so() {
    let error = parse(&format!("```toml\n{}```\n", with(""))).unwrap_err();
    assert!(error.message.contains("lines of Markdown"), "{error}");
}
