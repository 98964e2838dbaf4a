//! Scenario files for winddown, and its catalogue of shutdown bugs.

#[cfg(feature = "drop-in")]
extern crate winddown_tokio as tokio;

pub mod catalogue;
