//! The crates that can share one dependency graph. tonic needs a newer hyper-util than the
//! buggy one, so `hyper_util.rs` has workspaces of its own.

mod poem_server;
mod ractor_actor;
mod rmcp_service;
mod tonic_server;
mod verdict;
