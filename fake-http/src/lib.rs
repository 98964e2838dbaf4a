//! HTTP clients and a load balancer around a real server, which account for every request.
//!
//! The program serves on a [`Listener`] with hyper, axum or tonic. The test sends it [`Client`]s, directly or through
//! a [`Balancer`]. Each request is answered, refused or cut off, and the last fails the run.

mod adapters;
mod balancer;
mod client;
mod clients;
mod dial;
mod exchange;
mod fate;
mod listener;
mod outside;
pub mod rules;
mod sent;
mod upload;
mod verdict;
mod visit;

pub use balancer::Balancer;
pub use client::{Client, IntoRequest};
pub use clients::Clients;
pub use fate::Fate;
pub use hyper::body::Bytes;
pub use hyper::{Request, Response, StatusCode};
pub use listener::{Listener, Stream};
pub use sent::Sent;
