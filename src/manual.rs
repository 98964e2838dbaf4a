//! The manual. Its examples run as tests.
