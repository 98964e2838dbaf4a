//! What other fakes may know of the deployed program.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use winddown_harness::fake::{Shared, World};

use super::Platform;
use super::sequence::StopSequence;
use crate::signal::Sig;

/// The run's deployed program, for a fake that stands outside it, such as a load balancer.
#[derive(Clone)]
pub struct Instance {
    world: World,
    pub(super) state: Shared<Deployment>,
}

#[derive(Default)]
pub(super) struct Deployment {
    /// The stop of the program that a platform is running, if one is.
    pub(super) sequence: Option<StopSequence>,
    pub(super) withdraws: bool,
    pub(super) withdrawn: bool,
    pub(super) last_routed: Option<Duration>,
    pub(super) open_requests: usize,
    pub(super) on_end: Vec<Arc<dyn Fn() + Send + Sync>>,
    pub(super) on_broadcast: Vec<Arc<dyn Fn(Sig) + Send + Sync>>,
}

impl Instance {
    /// The instance of this run. It exists with or without a platform.
    pub fn of(world: &World) -> Instance {
        world.shared(|| Instance { world: world.clone(), state: Shared::default() })
    }

    /// The platform that is running the program, if one is.
    pub fn platform(&self) -> Option<Platform> {
        self.state.lock().sequence.as_ref().map(|sequence| sequence.platform)
    }

    /// Whether its platform takes it out of service at a stop.
    pub fn is_managed(&self) -> bool {
        self.state.lock().withdraws
    }

    /// Whether load balancers have learnt that the platform has taken it out of service.
    pub fn is_withdrawn(&self) -> bool {
        self.state.lock().withdrawn
    }

    /// Records that a load balancer sends it a request now, which is under way until the result is dropped.
    pub fn note_routed_request(&self) -> RoutedRequest {
        let mut state = self.state.lock();
        state.last_routed = Some(self.world.now());
        state.open_requests += 1;
        RoutedRequest(self.clone())
    }

    /// Calls `hook` as a platform's program returns, exits or is killed, while what fakes record still counts.
    pub fn on_end(&self, hook: impl Fn() + Send + Sync + 'static) {
        self.state.lock().on_end.push(Arc::new(hook));
    }

    /// Calls `hook` when the platform signals every process of the service, and not only the program.
    pub fn on_broadcast(&self, hook: impl Fn(Sig) + Send + Sync + 'static) {
        self.state.lock().on_broadcast.push(Arc::new(hook));
    }
}

/// A request that is under way. See [`Platform::request_wait`].
#[derive(Debug)]
pub struct RoutedRequest(Instance);

impl Drop for RoutedRequest {
    fn drop(&mut self) {
        let mut state = self.0.state.lock();
        state.open_requests -= 1;
        let waiting = state.sequence.clone().filter(|_| state.open_requests == 0);
        drop(state);
        if let Some(sequence) = waiting {
            sequence.requests_ended();
        }
    }
}

impl fmt::Debug for Instance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Instance").finish_non_exhaustive()
    }
}
