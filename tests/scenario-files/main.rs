//! The frozen files whose subjects are in Rust, each as one test.

mod subjects;

fn main() -> std::process::ExitCode {
    subjects::all().test("tests/scenario-files/v1")
}
