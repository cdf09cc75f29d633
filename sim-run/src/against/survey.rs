//! The first run of an input, which keeps a summary of each dispatch.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};

use eusim_compare::Summary;
use eusim_compare::dispatch::Executed;

use crate::error::Error;
use crate::input::Input;
use crate::record::Stop;
use crate::simulator::Plan;

pub(super) struct Survey {
    pub dispatches: Vec<Summary>,
    pub is_scenario: bool,
    pub stopped: Option<Stop>,
}

impl Survey {
    /// Makes two runs comparable where only one has its kernels' names, as an older capture may not.
    pub fn reconcile_names(&mut self, other: &mut Self) {
        let has_names = |own: &Self| own.dispatches.iter().any(|own| own.is_named);
        if has_names(self) != has_names(other) && self.is_scenario == other.is_scenario {
            for own in self.dispatches.iter_mut().chain(&mut other.dispatches) {
                (own.kind, own.is_named) = (own.unnamed_kind, false);
            }
        }
    }

    pub fn of(input: &Input, plan: Plan) -> Result<Self, Error> {
        let all = Arc::new(Mutex::new(Vec::new()));
        let (sink, is_scenario) = (all.clone(), matches!(input, Input::Scenario(_)));
        let inspect = move |dispatch: Arc<Executed>| {
            let summary = Summary::new(&dispatch, is_scenario);
            (sink.lock().unwrap_or_else(PoisonError::into_inner)).push(summary);
            ControlFlow::Continue(())
        };
        let record = input.run(Plan {
            inspector: Some(Arc::new(inspect)),
            ..plan
        })?;
        let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Self {
            dispatches: std::mem::take(&mut all),
            is_scenario,
            stopped: record.stopped,
        })
    }
}
