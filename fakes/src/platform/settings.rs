//! Platforms as data.

use std::time::Duration;

use crate::signal::Sig;

const fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

macro_rules! settings {
    ($($(#[$doc:meta])* $field:ident: $type:ty = $default:expr,)*) => {
        /// How a platform stops a program. Start from a preset, and adjust any setting with the method of its name.
        ///
        /// It parses from text such as `kubernetes grace=60s pre_stop=5s`. With the `serde` feature it deserializes
        /// from that or from a table such as `{ name = "kubernetes", grace = "60s" }`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Platform {
            /// The preset's name, which is also its lane in the story.
            pub name: &'static str,
            $($(#[$doc])* pub $field: $type,)*
        }

        impl Platform {
            const fn plain(name: &'static str, grace: Duration) -> Platform {
                Platform { name, $($field: $default,)* }.grace(grace)
            }

            $(
                $(#[$doc])*
                #[must_use]
                pub const fn $field(self, $field: $type) -> Platform {
                    Platform { $field, ..self }
                }
            )*

            /// The names of the settings.
            pub(super) const SETTINGS: &[&str] = &[$(stringify!($field)),*];

            /// Gives `None` if there is no such setting.
            pub(super) fn set(self, setting: &str, value: &str) -> Option<Result<Platform, String>> {
                match setting {
                    $(stringify!($field) => Some(super::text::Value::parse(value).map(|value| self.$field(value))),)*
                    _ => None,
                }
            }
        }
    };
}

settings! {
    /// The time until SIGKILL, from the start of `pre_stop`.
    grace: Duration = Duration::ZERO,
    /// A wait before the signal that comes out of the grace period: a preStop sleep.
    pre_stop: Duration = Duration::ZERO,
    /// The least time from the signal to SIGKILL, however long `pre_stop` is.
    floor: Duration = Duration::ZERO,
    /// A wait before all that, with a budget of its own: a load balancer's deregistration delay, or `ExecStop`.
    drain: Duration = Duration::ZERO,
    /// Whether the platform takes the instance out of its load balancer as the stop begins.
    withdraws: bool = false,
    /// For how long after that, at most, requests still come.
    endpoint_lag: Duration = Duration::ZERO,
    /// For how long, at most, the signal waits for the requests that the load balancer has routed.
    request_wait: Duration = Duration::ZERO,
    /// After how long the load balancer closes an idle connection. With zero it never does.
    idle_timeout: Duration = Duration::ZERO,
    /// Whether the load balancer's health check takes only 200 for healthy, and not any status below 400.
    strict_health: bool = false,
    /// The signal that asks the program to stop.
    stop_signal: Sig = Sig::Term,
    /// Whether the program is PID 1, where a signal with no handler is discarded. Under `tini` it is not.
    pid_1: bool = false,
    /// Whether the signal may come a second time.
    repeats: bool = false,
    /// Whether the program's child processes get the signal too.
    signals_children: bool = false,
    /// Whether SIGCONT follows it to a suspended child, so that the child can act on it.
    sends_sigcont: bool = false,
    /// Whether the program's future is a function's invocations, and the stop comes only after it has returned.
    freezes: bool = false,
    /// For how long after the program's start no stop begins.
    start_up: Duration = Duration::ZERO,
    /// Whether a run may end in SIGKILL, or in death by a stop signal, whoever sent it. The summary counts those runs.
    allow_kill: bool = false,
}

impl Platform {
    /// Every preset.
    pub const PRESETS: [Platform; 10] = [
        Platform::kubernetes(),
        Platform::ecs(),
        Platform::ecs_alb(),
        Platform::lambda(),
        Platform::lambda_internal_extension(),
        Platform::lambda_external_extension(),
        Platform::docker(),
        Platform::systemd(),
        Platform::cloud_run(),
        Platform::heroku(),
    ];

    /// 30 s of grace, at least 2 s of it after the signal. Requests come for up to 2 s after the pod is deleted:
    /// Kubernetes promises no bound, so set `endpoint_lag` to what your cluster shows.
    pub const fn kubernetes() -> Platform {
        Platform::plain("kubernetes", secs(30)).floor(secs(2)).pid_1(true).withdraws(true).endpoint_lag(secs(2))
    }

    /// A `stopTimeout` of 30 s.
    pub const fn ecs() -> Platform {
        Platform::plain("ecs", secs(30)).pid_1(true)
    }

    /// ECS behind an Application Load Balancer, whose 300 s deregistration delay passes before the signal. It closes
    /// a connection that has been idle for 60 s, and takes only 200 for healthy.
    pub const fn ecs_alb() -> Platform {
        let ecs = Platform { name: "ecs-alb", ..Platform::ecs() };
        ecs.withdraws(true).endpoint_lag(secs(2)).drain(secs(300)).idle_timeout(secs(60)).strict_health(true)
    }

    /// With no extension: no signal, and no time after the last invocation.
    pub const fn lambda() -> Platform {
        Platform::plain("lambda", Duration::ZERO).freezes(true)
    }

    /// With an internal extension: SIGTERM and 500 ms.
    pub const fn lambda_internal_extension() -> Platform {
        Platform::plain("lambda-internal-extension", Duration::from_millis(500)).freezes(true)
    }

    /// With only external extensions: SIGTERM, and the function's 300 ms of the 2 s.
    pub const fn lambda_external_extension() -> Platform {
        Platform::plain("lambda-external-extension", Duration::from_millis(300)).freezes(true)
    }

    /// `docker stop`: 10 s.
    pub const fn docker() -> Platform {
        Platform::plain("docker", secs(10)).pid_1(true)
    }

    /// 90 s, with `KillMode=control-group`. For `mixed` or `process`, turn `signals_children` off.
    pub const fn systemd() -> Platform {
        Platform::plain("systemd", secs(90)).signals_children(true).sends_sigcont(true)
    }

    /// 10 s, after the instance has been taken out of service and its requests have ended or had their 300 s.
    /// With no handler the signal ends the program at once.
    pub const fn cloud_run() -> Platform {
        Platform::plain("cloud-run", secs(10)).withdraws(true).request_wait(secs(300))
    }

    /// 30 s. The signal goes to every process, and may come again.
    pub const fn heroku() -> Platform {
        Platform::plain("heroku", secs(30)).withdraws(true).signals_children(true).repeats(true)
    }

    /// The time from the start of the stop to the signal. The wait for preStop ends with the grace period.
    pub fn signal_after(&self) -> Duration {
        self.drain.saturating_add(self.pre_stop.min(self.grace))
    }

    /// The time from the signal to SIGKILL. As in the kubelet, preStop is charged in whole seconds.
    pub fn kill_after(&self) -> Duration {
        self.grace.saturating_sub(secs(self.pre_stop.as_secs())).max(self.floor)
    }
}
