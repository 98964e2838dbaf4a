//! The manual. Its examples run as tests.

#[doc = include_str!("../docs/queues.md")]
pub mod queues {}

#[doc = include_str!("../docs/writing-a-fake.md")]
pub mod writing_a_fake {}

#[doc = include_str!("../docs/search.md")]
pub mod search {}

#[doc = include_str!("../docs/checks.md")]
pub mod checks {}

#[doc = include_str!("../docs/scripts.md")]
pub mod scripts {}

#[doc = include_str!("../docs/events-and-resources.md")]
pub mod events_and_resources {}

#[cfg(unix)]
#[doc = include_str!("../docs/child-processes.md")]
pub mod child_processes {}

#[doc = include_str!("../docs/levels.md")]
pub mod levels {}

#[cfg(feature = "scenarios")]
#[doc = include_str!("../docs/scenario-files.md")]
pub mod scenario_files {}

#[doc = include_str!("../docs/saved-failures.md")]
pub mod saved_failures {}

#[doc = include_str!("../docs/html-report.md")]
pub mod html_report {}

#[doc = include_str!("../docs/stepping.md")]
pub mod stepping {}

#[cfg(feature = "proptest")]
#[doc = include_str!("../docs/proptest.md")]
pub mod proptest {}

#[cfg(feature = "loom")]
#[doc = include_str!("../docs/loom.md")]
pub mod loom {}

#[doc = include_str!("../docs/from-report-to-test.md")]
pub mod from_report_to_test {}

#[cfg(unix)]
#[doc = include_str!("../docs/platforms.md")]
pub mod platforms {}
