//! The verdict on a request.

use winddown_harness::fake::Brief;
use winddown_harness::{Rule, Violation};

use crate::exchange::{Answer, End, Loss};
use crate::fate::{Class, classify};
use crate::visit::Visit;
use crate::{Fate, rules};

/// What a load balancer does with a request that was refused.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Recourse {
    Repeats,
    GivesUp,
}

impl Visit {
    pub(crate) fn judge(&self, outcome: Result<Answer, Loss>) -> Fate {
        match outcome {
            Ok(answer) => self.judge_answer(answer),
            Err(loss) => self.judge_loss(loss),
        }
    }

    fn judge_answer(&self, Answer { response, end }: Answer) -> Fate {
        let (class, status) = classify(&response);
        let class = if self.client.allows_errors { Class::Success } else { class };
        let answered = || format!("was answered with {}", status());
        self.require_service(answered);
        match class {
            // To end a gRPC stream in this way is to ask its client to call again.
            Class::Unavailable if end == End::Trailers => {
                self.note_service();
                return self.refused(Recourse::Repeats, || format!("with {}", status()));
            }
            Class::Unavailable => return self.refused(Recourse::GivesUp, || format!("with {}", status())),
            Class::Success => self.note_service(),
            Class::ClientError => self.caveat(&format!("{} in some runs", answered())),
            Class::ServerError => {}
        }
        let event = if class == Class::Success { "answered" } else { "rejected" };
        self.tell(event, || format!("#{} is answered with {}", self.number, status()));
        self.actor().count(event);
        if class == Class::ServerError {
            self.fail(rules::SERVER_ERROR, answered());
        }
        if end == End::Close && self.actor().world().is_stop_requested() {
            self.caveat(
                "has a response with neither a length nor chunks, so an early close by the program looks like its end",
            );
        }
        Fate::Answered(Box::new(response))
    }

    fn judge_loss(&self, loss: Loss) -> Fate {
        let recourse = if self.may_repeat(loss) { Recourse::Repeats } else { Recourse::GivesUp };
        let cause = if self.clients().ended.initialized() { "the program ended" } else { "its connection closed" };
        let what = match loss {
            Loss::NoConnection => return self.refused(recourse, || "for want of a listener".into()),
            Loss::Unread | Loss::Disowned => {
                return self.refused(recourse, || "by a close before the server had taken it".into());
            }
            Loss::TimedOut => {
                let timeout = Brief(self.client.timeout.unwrap_or_default());
                self.tell("timed_out", || format!("the client of #{} gives up", self.number));
                self.fail(rules::UNANSWERED, format!("was neither answered nor refused in {timeout}"));
                return Fate::CutOff;
            }
            Loss::NoResponse => format!("{cause} with no response"),
            Loss::Truncated => format!("{cause} in the middle of the response"),
            Loss::NoGrpcStatus => "the response ended with no gRPC status".into(),
        };
        if loss == Loss::Truncated {
            self.note_service();
        }
        self.tell("cut_off", || format!("#{} is cut off: {what}", self.number));
        self.actor().count("cut_off");
        if !self.client.allows_cut_off {
            self.fail(rules::CUT_OFF, format!("was read by the server, and {what}"));
        }
        Fate::CutOff
    }

    fn refused(&self, recourse: Recourse, how: impl Fn() -> String) -> Fate {
        self.note_no_answer(|| format!("was refused {}", how()));
        self.tell("refused", || format!("#{} is refused {}", self.number, how()));
        self.actor().count("refused");
        let why = match &self.sent.balancer {
            // At the program's end, the balancer speaks for itself.
            Some(balancer) if balancer.is_routing() && self.clients().ended.initialized() => return Fate::Refused,
            Some(balancer) if balancer.is_routing() => "while the load balancer still routed here",
            Some(_) if recourse == Recourse::GivesUp && !self.client.allows_cut_off => {
                "and is lost: the load balancer had routed it here, and does not send it again"
            }
            _ => return Fate::Refused,
        };
        self.fail(rules::REFUSED_TOO_SOON, format!("was refused {}, {why}", how()));
        Fate::Refused
    }

    /// A client that may be cut off, such as a long poll, may rightly get no answer in any run.
    pub(crate) fn note_no_answer(&self, seen: impl FnOnce() -> String) {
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
