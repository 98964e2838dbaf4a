//! HTTP clients and a load balancer around a real server, which account for every request.
//!
//! The program serves on a [`Listener`] with hyper, axum or tonic. The test sends it [`Client`]s, directly or through
//! a [`Balancer`]. Each request is answered, refused or cut off, and the last fails the run.

mod balancer;
mod client;
mod clients;
mod connection;
mod executor;
mod fate;
mod listener;
mod request;
pub mod rules;
mod upload;

pub use balancer::Balancer;
pub use client::{Client, IntoRequest};
pub use clients::Clients;
pub use fate::Fate;
pub use hyper::body::Bytes;
pub use hyper::{Request, Response, StatusCode};
pub use listener::Listener;
pub use request::Sent;
pub use winddown_fakes::net::Stream;
