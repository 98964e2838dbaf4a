//! The manual's example of a fake is the one that the catalogue runs.

#[test]
fn the_manual_shows_the_log_as_it_is() {
    let source = include_str!("../src/catalogue/queue/log.rs");
    let (_, code) = source.split_once("// The manual shows the rest of this file.").expect("the marker");
    assert!(include_str!("../../docs/writing-a-fake.md").contains(code), "copy log.rs into docs/writing-a-fake.md");
}
