//! What a world needs to know when its time is real.

use std::time::Instant;

use super::state::State;
use crate::time::Millis;

impl State {
    /// The driver reads the clock only between polls, and a real poll takes time.
    pub(super) fn catch_up(&mut self) {
        if let Some((reading, time)) = self.run.real_origin {
            self.run.now = self.run.now.max(time + Instant::now().duration_since(reading).as_millis() as Millis);
        }
    }

    /// Gives every bound in force the time that the machine has taken from the program.
    pub(crate) fn excuse(&mut self, stall: Millis) {
        *self.run.stalled.get_or_insert(0) += stall;
        for bound in self.bounds.iter_mut().flatten() {
            bound.deadline += stall;
        }
    }
}
