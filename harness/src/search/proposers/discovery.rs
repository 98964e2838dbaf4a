//! The runs of the default search, whatever rules they break, until they have had the names that a file asks for.

use std::sync::Arc;

use super::default::DefaultSearch;
use super::{Method, OnFailure, Proposer, Reach, Trial};
use crate::model::{Names, Recording};
use crate::search::budget::Budget;
use crate::search::{KnownNames, Shard};

pub(crate) fn method(known: KnownNames) -> Method {
    Method::new(Reach::Few, move |settings, profile| {
        let search = DefaultSearch::new(settings, profile, Shard::WHOLE);
        vec![Discovery { search, known: known.clone(), most: Budget::of(profile).discovery }]
    })
}

struct Discovery {
    search: DefaultSearch,
    known: KnownNames,
    most: u64,
}

impl Proposer for Discovery {
    fn next(&mut self, names: &mut Arc<Names>) -> Option<Trial> {
        let trial = self.search.next(names).filter(|trial| trial.number <= self.most && !self.known.is_complete())?;
        Some(Trial { is_baseline: false, ..trial })
    }

    fn learn(&mut self, run: &Recording) {
        self.search.learn(run);
    }

    fn on_failure(&self, _: &Recording) -> OnFailure {
        OnFailure::Ignore
    }
}
