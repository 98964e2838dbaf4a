//! winddown on real sockets. The manual's examples for the real clock run here.

#[doc = include_str!("../../../docs/real-servers.md")]
pub mod manual {}
