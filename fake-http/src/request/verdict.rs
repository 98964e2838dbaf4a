//! The verdict on a request.

use winddown_harness::fake::Brief;
use winddown_harness::{Rule, Violation};

use super::Attempt;
use super::exchange::{Answer, BodyEnd, NoAnswer};
use crate::fate::{StatusClass, classify};
use crate::{Fate, rules};

/// What a load balancer does with a request that was refused.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Retry {
    Elsewhere,
    Never,
}

impl Attempt {
    pub(super) fn judge(&self, outcome: Result<Answer, NoAnswer>) -> Fate {
        match outcome {
            Ok(answer) => self.judge_answer(answer),
            Err(why) => self.judge_no_answer(why),
        }
    }

    fn judge_answer(&self, Answer { response, end }: Answer) -> Fate {
        let (class, status) = classify(&response);
        let class = if self.client.allows_errors { StatusClass::Success } else { class };
        let answered = || format!("was answered with {}", status());
        self.require_service(answered);
        match class {
            // To end a gRPC stream in this way is to ask its client to call again.
            StatusClass::Unavailable if end == BodyEnd::Trailers => {
                self.note_service();
                return self.refused(Retry::Elsewhere, || format!("with {}", status()));
            }
            StatusClass::Unavailable => return self.refused(Retry::Never, || format!("with {}", status())),
            StatusClass::Success => self.note_service(),
            StatusClass::ClientError => self.caveat(&format!("{} in some runs", answered())),
            StatusClass::ServerError => {}
        }
        let event = if class == StatusClass::Success { "answered" } else { "rejected" };
        self.say(event, || format!("#{} is answered with {}", self.number, status()));
        self.actor().count(event);
        if class == StatusClass::ServerError {
            self.fail(rules::SERVER_ERROR, answered());
        }
        if end == BodyEnd::Close && self.actor().world().is_stop_requested() {
            self.caveat(
                "has a response with neither a length nor chunks, so an early close by the program looks like its end",
            );
        }
        Fate::Answered(Box::new(response))
    }

    fn judge_no_answer(&self, why: NoAnswer) -> Fate {
        let retry = if self.may_repeat(why) { Retry::Elsewhere } else { Retry::Never };
        let cause = if self.clients().ended.initialized() { "the program ended" } else { "its connection closed" };
        let what = match why {
            NoAnswer::NoConnection => return self.refused(retry, || "for want of a listener".into()),
            NoAnswer::Unread | NoAnswer::Declined => {
                return self.refused(retry, || "by a close before the server had taken it".into());
            }
            NoAnswer::TimedOut => {
                let timeout = Brief(self.client.timeout.unwrap_or_default());
                self.say("timed_out", || format!("the client of #{} gives up", self.number));
                self.fail(rules::UNANSWERED, format!("was neither answered nor refused in {timeout}"));
                return Fate::CutOff;
            }
            NoAnswer::NoResponse => format!("{cause} with no response"),
            NoAnswer::Truncated => format!("{cause} in the middle of the response"),
            NoAnswer::NoGrpcStatus => "the response ended with no gRPC status".into(),
        };
        if why == NoAnswer::Truncated {
            self.note_service();
        }
        self.say("cut_off", || format!("#{} is cut off: {what}", self.number));
        self.actor().count("cut_off");
        if !self.client.allows_cut_off {
            self.fail(rules::CUT_OFF, format!("was read by the server, and {what}"));
        }
        Fate::CutOff
    }

    fn refused(&self, retry: Retry, how: impl Fn() -> String) -> Fate {
        self.note_no_answer(|| format!("was refused {}", how()));
        self.say("refused", || format!("#{} is refused {}", self.number, how()));
        self.actor().count("refused");
        let why = match &self.sent.balancer {
            // At the program's end, the balancer speaks for itself.
            Some(balancer) if balancer.is_routing() && self.clients().ended.initialized() => return Fate::Refused,
            Some(balancer) if balancer.is_routing() => "while the load balancer still routed here",
            Some(_) if retry == Retry::Never && !self.client.allows_cut_off => {
                "and is lost: the load balancer had routed it here, and does not send it again"
            }
            _ => return Fate::Refused,
        };
        self.fail(rules::REFUSED_TOO_SOON, format!("was refused {}, {why}", how()));
        Fate::Refused
    }

    /// A client that may be cut off, such as a long poll, may rightly get no answer in any run.
    pub(super) fn note_no_answer(&self, seen: impl FnOnce() -> String) {
        if !self.client.allows_cut_off {
            self.require_service(seen);
        }
    }

    fn note_service(&self) {
        self.actor().event("served").record();
    }

    /// Some run must have a good answer. If none has, the report gives what was `seen` in the first.
    fn require_service(&self, seen: impl FnOnce() -> String) {
        self.actor().require("served", || {
            let (name, label) = (self.actor().name(), self.label());
            let message = format!("no run had a request to {name} answered with success: {label} {}", seen());
            Violation::new(rules::UNSERVED, message)
        });
    }

    fn caveat(&self, what: &str) {
        self.actor().world().caveat(&self.about(what));
    }

    fn fail(&self, rule: Rule, what: String) {
        self.actor().world().fail(Violation::new(rule, self.about(&what)).about(self.number));
    }

    fn about(&self, what: &str) -> String {
        format!("{} {} {what}", self.actor().name(), self.label())
    }
}
