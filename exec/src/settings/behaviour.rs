//! The ready-made behaviours that a real process can act out.

use std::str::FromStr;

use winddown_process::{Exit, Reach, SpawnError};

/// A behaviour, by its option in the choice `NAME.behaviour`, which is the same as in process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Behaviour(pub usize);

impl Behaviour {
    pub const HEALTHY: Behaviour = Behaviour(0);

    pub fn count() -> usize {
        winddown_process::Behaviour::all().len()
    }

    /// Few programs signal a whole group, and few children need it, so a grandchild has to be asked for.
    pub fn usual() -> Vec<Behaviour> {
        let wrapper = winddown_process::Behaviour::leaves_grandchild();
        (0..Behaviour::count()).map(Behaviour).filter(|one| one.check().is_ok() && one.model() != wrapper).collect()
    }

    pub fn model(self) -> winddown_process::Behaviour {
        winddown_process::Behaviour::all().nth(self.0).expect("the option is in range")
    }

    /// Whether the stop should meet the child while it is starting.
    pub fn is_slow_to_start(self) -> bool {
        ["slow-to-install-handler", "slow-to-become-ready"].contains(&&*self.model().name)
    }

    /// The statuses with which it may end at any moment.
    pub fn sudden_ends(self) -> Vec<u8> {
        let status = |exit: &Exit| if let Exit::Code(status) = exit { Some(*status) } else { None };
        self.model().may_end.iter().filter_map(status).collect()
    }

    pub fn check(self) -> Result<Behaviour, String> {
        let model = self.model();
        let spawns = matches!(model.spawn_error, None | Some(SpawnError::NotFound | SpawnError::PermissionDenied));
        let is_real = spawns && model.reach == Reach::Normal;
        is_real.then_some(self).ok_or_else(|| format!("a real process cannot act out `{model}`"))
    }
}

impl FromStr for Behaviour {
    type Err = String;

    fn from_str(name: &str) -> Result<Behaviour, String> {
        let model = winddown_process::Behaviour::from_str(name).map_err(|error| error.to_string())?;
        let option = winddown_process::Behaviour::all().position(|known| known == model);
        Behaviour(option.expect("a name finds a ready-made behaviour")).check()
    }
}
