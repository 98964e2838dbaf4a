//! The manual's page on services needs axum, so its examples run here.
#![doc = include_str!("../../../docs/services.md")]
