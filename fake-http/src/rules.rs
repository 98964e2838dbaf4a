//! The rules that HTTP traffic brings.

use winddown_harness::Rule;

/// The server read a request, and its client never got the whole response.
pub const CUT_OFF: Rule = Rule::new(
    "request cut off",
    "Stop accepting, then wait for the requests in flight, and end each endless response, before returning.",
);

/// The server turned away traffic that a load balancer had sent it, or was still sending.
pub const REFUSED_TOO_SOON: Rule = Rule::new(
    "request refused too soon",
    "A load balancer hears of a stop late. Wait in preStop, or keep serving after the signal, until it has heard and its last request has arrived.",
);

/// A response had a server error's status.
pub const SERVER_ERROR: Rule = Rule::new(
    "request failed",
    "Keep what the handlers need until the server has drained. If the error is meant, use `Client::allow_errors`.",
);

/// A client with a timeout was neither answered nor refused in time.
pub const UNANSWERED: Rule = Rule::new(
    "request unanswered",
    "Drop the listener as soon as the server stops accepting, so that a late client is refused and can try elsewhere.",
);

/// A kind of [`Rule::VACUOUS`].
pub(crate) const UNSERVED: Rule = Rule::new(
    Rule::VACUOUS.name(),
    "Check the path and the method, any health check, and that the program serves on this listener.",
);
