//! An in-memory network that behaves like TCP: a listener, and byte streams with delays, split writes, half-close
//! and back-pressure.
//!
//! For a listener or pair called `api`, the events are `api.accept`, `api.refuse` and `api.close`. The steps are
//! `api.connect`, `api.to_server` and `api.to_client`, and whether a delivery is split is the choice `api.split`.
//!
//! ```
//! # mod winddown { pub use {winddown_fakes::*, winddown_harness::*}; }
//! use tokio::io::{AsyncReadExt, AsyncWriteExt};
//!
//! winddown::check(|| async {
//!     let listener = winddown::net::Listener::new("echo");
//!     let mut client = listener.address().connect().await.unwrap();
//!     let (mut server, _) = listener.accept().await.unwrap();
//!     client.write_all(b"ping").await.unwrap();
//!
//!     winddown::shutdown_requested().await;
//!     client.shutdown().await.unwrap();
//!     let mut text = String::new();
//!     server.read_to_string(&mut text).await.unwrap();
//!     assert_eq!(text, "ping");
//! });
//! ```

mod connection;
mod link;
mod listener;
mod pipe;
mod stream;

pub use connection::Tap;
pub use link::Link;
pub use listener::{Address, Listener};
pub use stream::{Stream, pair};
