//! The HTTP API.

use std::convert::Infallible;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::ports::Database;

#[derive(Clone)]
pub struct Api<D> {
    pub database: D,
    /// Audit records, which are written after the response.
    pub audits: TaskTracker,
    pub stopping: CancellationToken,
}

impl<D: Database> Api<D> {
    pub fn router(self) -> Router {
        let routes = Router::new().route("/ready", get(Self::ready)).route("/updates", get(Self::updates));
        routes.route("/orders", post(Self::place_order)).with_state(self)
    }

    async fn ready(State(api): State<Self>) -> StatusCode {
        if api.stopping.is_cancelled() { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK }
    }

    async fn place_order(State(api): State<Self>, order: String) -> StatusCode {
        api.database.execute("insert order").await;
        tracing::info!(order, "placed");
        api.audits.spawn(async move {
            api.database.execute("look up the customer").await;
            api.database.execute("insert audit record").await;
        });
        StatusCode::CREATED
    }

    /// Server-sent events, until the client leaves or the service stops.
    async fn updates(State(api): State<Self>) -> Body {
        Body::from_stream(futures_util::stream::unfold(api.stopping, |stopping| async move {
            stopping.run_until_cancelled(tokio::time::sleep(Duration::from_secs(15))).await?;
            Some((Ok::<_, Infallible>(": keep-alive\n\n"), stopping))
        }))
    }
}
