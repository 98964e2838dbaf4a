//! The rules that only a real process can break, and advice that fits one for rules that it shares.

use winddown_harness::Rule;

pub const KILLED: Rule = Rule::new(
    Rule::OVERRUN.name(),
    "Everything that the stop waits for must end on SIGTERM, or have a deadline inside the grace.",
);

pub const SIGNAL_IGNORED: Rule = Rule::new(
    Rule::OVERRUN.name(),
    "An ignored signal is lost for good. Install the SIGTERM handler first, or name the end of the start with `--ready`.",
);

pub const NEVER_SERVED: Rule = Rule::new(
    Rule::VACUOUS.name(),
    "Name a request that the server does real work for with `--request`, and its probe with `--health`. A slow start needs `--start-within`.",
);

pub const NO_HANDLER: Rule = Rule::new(
    Rule::VACUOUS.name(),
    "Handle SIGTERM, or check the stop with `--verify`, `--expect-line` or a slow `--request`. If the handler comes late, name the end of the start with `--ready`.",
);

pub const VACUOUS: Rule = Rule::new(
    Rule::VACUOUS.name(),
    "The program must use what it is given, and run until it is stopped. A slow start needs `--start-within`.",
);

pub const UNCLEAN_EXIT: Rule = Rule::new(
    "unclean exit",
    "A platform takes this for a crash. Exit with status 0, or name a status that is meant with `--exit-code`.",
);

pub const CLEANUP_CUT_SHORT: Rule = Rule::new(
    "clean-up cut short",
    "Keep the SIGTERM handler in place and ignore a repeat. If a repeat is meant to force the exit, leave out `--second-signal`.",
);

pub const LEFT_RUNNING: Rule = Rule::new(
    winddown_process::rules::LEFT_RUNNING.name(),
    "Signal each child, wait for it, and send SIGKILL when time runs out. A wrapper script must `exec` its program.",
);

pub const REQUEST_CUT_OFF: Rule = winddown_http::rules::CUT_OFF;

pub const REQUEST_FAILED: Rule = Rule::new(
    winddown_http::rules::SERVER_ERROR.name(),
    "Close what the handlers use only after the last request is answered.",
);

pub const NOT_VERIFIED: Rule = Rule::new("verify failed", "");
