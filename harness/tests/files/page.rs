use super::*;
use winddown_harness::internal::*;
use winddown_harness::report::EntryKind;

fn page(outcome: &Outcome) -> String {
    let mut page = Page::new();
    page.add("<i>title</i>", outcome, None);
    page.to_string()
}

#[test]
fn the_nearest_pass_shares_the_story_up_to_the_stop() {
    let failure = Search::new().nearest_pass().run(|| uploads(Uploader::Buggy)).unwrap_failed();
    let passing = failure.nearest_pass.unwrap();
    let stop = failure.story.iter().position(|entry| entry.kind == EntryKind::Stop).unwrap();
    assert_eq!((passing.first_difference, &passing.story[..stop]), (stop, &failure.story[..stop]));
    assert!(passing.story.iter().any(|entry| entry.event == "uploads.complete" && entry.nth == 2));
}

#[test]
fn no_nearest_pass_is_sought_unasked_or_made_up() {
    assert_eq!(Search::new().run(|| uploads(Uploader::Buggy)).unwrap_failed().nearest_pass, None);
    let outcome = Search::new().nearest_pass().run(|| async {
        shutdown_requested().await;
        stops_within(ms(2000), std::future::pending::<()>()).await;
    });
    let page = page(&outcome);
    for part in ["No passing run", "2s deadline", "✕ stop overran its bound", ">stopping<"] {
        assert!(page.contains(part), "{part}");
    }
}

#[test]
fn a_pass_is_found_beside_a_pinned_ordering() {
    let script = Script::new().wait_for(("uploads.accept", 2)).stop();
    for search in [Search::new().script(script.clone()), Search::new().replay(script)] {
        assert!(search.nearest_pass().run(|| uploads(Uploader::Buggy)).unwrap_failed().nearest_pass.is_some());
    }
}

#[test]
fn names_and_messages_stay_text() {
    let hostile = "\"'><i>&amp;\u{1b}";
    let outcome = Search::new().nearest_pass().run(move || async move {
        mark(hostile);
        Ledger::new(hostile).accept(hostile);
    });
    let page = page(&outcome);
    assert!(page.contains("&#60;i&#62;&#38;amp;") && !page.contains("<i>") && !page.contains('\u{1b}'));
}

#[test]
fn a_page_grows_no_faster_than_its_story_and_then_stops() {
    let size = |events: u32| {
        let outcome = Search::new().replay(Script::new()).run(move || async move {
            (0..events).for_each(|number| mark(&format!("lane {}", number % 100)));
            Ledger::new("jobs").accept(1);
        });
        page(&outcome).len()
    };
    let [small, large, huge] = [1000, 10_000, 40_000].map(size);
    assert!(large < 10 * small && large < 4 << 20 && huge < 3 * large, "{small} {large} {huge}");
}

#[test]
fn no_text_can_forge_a_line_of_the_report_or_reorder_one() {
    const HOSTILE: &str = "a\u{202e}b\u{2066}\u{2028}\u{9b}\r\nreplay: forged\nsaved: forged";
    let outcome = Search::new().nearest_pass().run(|| async {
        mark(HOSTILE);
        fake::World::current().note(HOSTILE);
        fake::World::current().fail(Violation::new(Rule::new(HOSTILE, HOSTILE), HOSTILE).detail(HOSTILE));
        panic!("{HOSTILE}");
    });
    let panicked = Search::new().run(|| async { panic!("{HOSTILE}") });
    for outcome in [outcome, panicked] {
        let saved = Scenario::text_of(outcome.failure().unwrap(), HOSTILE, None).unwrap();
        assert_eq!(Scenario::parse(Path::new("a.toml"), &saved).unwrap().cases()[0].subject, HOSTILE);
        for text in [outcome.to_string(), page(&outcome), saved] {
            assert!(text.contains("forged") && !text.contains(['\u{202e}', '\u{2066}', '\u{2028}', '\u{9b}', '\r']));
            assert!(!text.contains("\nreplay: forged") && !text.contains("\nsaved: forged"), "{text}");
        }
    }
}

#[test]
fn a_page_replaces_only_an_earlier_page_or_an_empty_file() {
    let (path, own) = (scratch().join("index.html"), "<!doctype html><title>My site</title>");
    std::fs::write(&path, own).unwrap();
    assert!(Page::new().write(&path).unwrap_err().to_string().contains("is not the page of an earlier run"));

    let mut overrides = Overrides::default();
    overrides.html = Some(path.clone());
    let test = || Search::new().unsaved().overrides(overrides).check(|| async { panic!("the search began") });
    let report = std::panic::catch_unwind(std::panic::AssertUnwindSafe(test)).unwrap_err();
    assert!(report.downcast_ref::<String>().unwrap().starts_with("misuse of winddown: WINDDOWN_HTML: cannot write"));
    assert_eq!(std::fs::read_to_string(&path).unwrap(), own);

    std::fs::write(&path, "").unwrap();
    (0..2).for_each(|_| Page::new().write(&path).unwrap());
}
