//! Scenario files for winddown, and its catalogue of shutdown bugs.

pub mod catalogue;
