//! The stated phases, and the check of the hooks against them.

use std::collections::BTreeMap;

use winddown_harness::fake::{Actor, InFlight, Shared, Site, Stage, World};
use winddown_harness::{Rule, Violation};

const SKIPPED: Rule =
    Rule::new(Rule::VACUOUS.name(), "Test with production's settings, and wrap each hook in `winddown::phase::hook`.");

#[derive(Clone)]
pub(super) struct Plan {
    world: World,
    state: Shared<Hooks>,
}

#[derive(Default)]
struct Hooks {
    phases: Vec<Phase>,
    hooks: BTreeMap<String, Hook>,
    /// The hooks as they began.
    begun: Vec<String>,
    killed: bool,
}

struct Phase {
    name: String,
    hooks: Vec<String>,
    unended: usize,
}

struct Hook {
    phase: usize,
    status: HookStatus,
}

#[derive(Clone, Copy, PartialEq)]
enum HookStatus {
    Waiting,
    Running,
    Ended,
}

impl Plan {
    pub(super) fn of(world: &World) -> Plan {
        world.shared(|| {
            let plan = Plan { world: world.clone(), state: Shared::default() };
            let (judged, killed) = (plan.clone(), plan.state.clone());
            world.on(Stage::Exit, move || judged.judge());
            world.on(Stage::Kill, move || killed.lock().killed = true);
            plan
        })
    }

    #[track_caller]
    pub(super) fn add(&self, name: &str, hooks: Vec<String>) {
        assert!(!hooks.is_empty(), "winddown: the phase `{name}` has no hooks");
        let mut state = self.state.lock();
        let index = state.phases.len();
        for hook in &hooks {
            self.world.show_in_phase(hook, name);
            let known = state.hooks.insert(hook.clone(), Hook { phase: index, status: HookStatus::Waiting });
            assert!(known.is_none(), "winddown: the hook `{hook}` is expected twice");
        }
        state.phases.push(Phase { name: name.to_owned(), unended: hooks.len(), hooks });
    }

    pub(super) fn begin(self, actor: Actor, site: Site) -> Running {
        actor.event("").at(site).say(|| format!("begins the hook {}", actor.name()));
        if let Some(violation) = self.state.lock().begin(actor.name()) {
            self.world.fail(violation);
        }
        Running { _in_flight: actor.in_flight("", Some(site)), plan: self, actor, site, finished: false }
    }

    fn judge(&self) {
        let state = self.state.lock();
        let Some((hook, status)) = state.first_unended(state.phases.len()).filter(|_| !state.killed) else { return };
        let (rule, message) = match status {
            _ if state.begun.is_empty() => {
                (SKIPPED, "the program ended without beginning any hook, so its graceful path was not tested".into())
            }
            HookStatus::Running => (Rule::WORK_CUT_OFF, format!("the hook `{hook}` was still running at the exit")),
            _ => (Rule::NOT_ONCE, format!("the hook `{hook}` never ran")),
        };
        self.world.fail(state.violation(rule, message));
    }
}

impl Hooks {
    fn begin(&mut self, hook: &str) -> Option<Violation> {
        let Hook { phase, status } = self.hooks.get_mut(hook).filter(|_| !self.killed)?;
        let (phase, before) = (*phase, std::mem::replace(status, HookStatus::Running));
        self.begun.push(hook.to_owned());
        if before != HookStatus::Waiting {
            return Some(self.violation(Rule::NOT_ONCE, format!("the hook `{hook}` ran twice")));
        }
        let (earlier, status) = self.first_unended(phase)?;
        let how = if status == HookStatus::Running { "was still running" } else { "had not begun" };
        let message = format!("{} began while {} {how}", self.label(hook), self.label(earlier));
        Some(self.violation(Rule::OUT_OF_ORDER, message))
    }

    fn end(&mut self, hook: &str) {
        if let Some(Hook { phase, status: status @ HookStatus::Running }) = self.hooks.get_mut(hook) {
            *status = HookStatus::Ended;
            self.phases[*phase].unended = self.phases[*phase].unended.saturating_sub(1);
        }
    }

    /// The first hook of the first `phases` phases that has not ended.
    fn first_unended(&self, phases: usize) -> Option<(&str, HookStatus)> {
        let phase = self.phases[..phases].iter().find(|phase| phase.unended > 0)?;
        let mut hooks = phase.hooks.iter().map(|hook| (hook.as_str(), self.hooks[hook].status));
        hooks.find(|(_, status)| *status != HookStatus::Ended)
    }

    fn label(&self, hook: &str) -> String {
        format!("{}/{hook}", self.phases[self.hooks[hook].phase].name)
    }

    /// Adds a diff against the allowed order that is nearest to what happened.
    fn violation(&self, rule: Rule, message: String) -> Violation {
        let mut expected: Vec<&String> = self.phases.iter().flat_map(|phase| &phase.hooks).collect();
        let began_at = |hook: &String| self.begun.iter().position(|begun| begun == hook).unwrap_or(usize::MAX);
        expected.sort_by_cached_key(|hook| (self.hooks[*hook].phase, began_at(hook)));
        let expected: Vec<String> = expected.into_iter().map(|hook| self.label(hook)).collect();
        let happened: Vec<String> = self.begun.iter().map(|hook| self.label(hook)).collect();
        let violation = Violation::new(rule, message);
        if expected == happened { violation } else { violation.diff(("expected", &expected), ("happened", &happened)) }
    }
}

/// A hook that has begun.
pub(super) struct Running {
    plan: Plan,
    actor: Actor,
    site: Site,
    pub(super) finished: bool,
    _in_flight: InFlight,
}

impl Drop for Running {
    fn drop(&mut self) {
        let Running { plan, actor, site, finished, .. } = self;
        if !plan.world.is_live() {
            return;
        }
        let verb = if *finished { "ends" } else { "abandons" };
        actor.event("end").at(site).say(|| format!("{verb} the hook {}", actor.name()));
        if !*finished {
            actor.count("abandoned");
        }
        plan.state.lock().end(actor.name());
    }
}
