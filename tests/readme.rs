//! The README's first example runs in `.ci/checks/install`. Its second is a copy of one that runs as a doctest.

#[test]
fn the_sdk_example_is_the_one_that_the_manual_tests() {
    let (_, from_example) = include_str!("../README.md").split_once("```rust,should_panic\n").unwrap();
    let (example, _) = from_example.split_once("```").unwrap();
    assert!(example.contains("sqs_client") && include_str!("../docs/aws-sdk.md").contains(example));
}
