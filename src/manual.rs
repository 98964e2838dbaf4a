//! The manual. Its examples run as tests.

#[doc = include_str!("../docs/queues.md")]
pub mod queues {}

#[doc = include_str!("../docs/writing-a-fake.md")]
pub mod writing_a_fake {}
