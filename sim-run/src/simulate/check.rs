//! Gives the checker both sides of a scenario's dispatch.

use eusim_check::{Contents, Contract};
use eusim_core::finding::Finding;

use super::Simulation;
use super::driver::Work;
use crate::scenario::schema::{LocalIds, Schema};
use crate::widths::{Width, disagreement};
use crate::{DispatchOutcome, Scenario};

impl Simulation<'_> {
    fn delivery(&self) -> Result<Contract, String> {
        let memory = &self.buffers.memory;
        match &self.work {
            Work::Compute(state, data, _) => Ok(Contract::of_dispatch(
                self.layout.clone(),
                state,
                data.table(state.indirect_data),
                memory,
            )),
            Work::Draw(draw) | Work::Rays(draw, _) => {
                Ok(Contract::of_draw(self.layout.generation, draw, memory)
                    .map_err(|error| error.to_string())?
                    .remove(0))
            }
        }
    }

    /// The scenario as it would be if it did all that the shader assumes.
    pub(super) fn assumed_scenario(&self) -> Option<Scenario> {
        let (mut state, push) = self.scenario.assumed.clone()?;
        if let (Work::Compute(dispatch, ..), Some(info)) = (&self.work, &self.shader.info) {
            // What a kernel assumes depends on the entry that it starts at.
            let later = info.execution_env.offset_to_skip_per_thread_data_load;
            let is_later = later.0 > 0 && dispatch.kernel_start == later;
            state.local_ids = Some(if is_later {
                LocalIds::Hardware
            } else {
                LocalIds::Driver
            });
        }
        Some(Scenario {
            schema: Schema {
                state,
                push,
                ..self.scenario.schema.clone()
            },
            expected: Default::default(),
            ..self.scenario.clone()
        })
    }

    pub(super) fn contract(&self) -> Result<Contract, String> {
        let mut contract = self.delivery()?;
        if self.rebinding.is_some() {
            return Ok(contract);
        }
        // A file whose own state is incomplete, and needs `--set`, says nothing of the shader.
        let scenario = self.assumed_scenario();
        if let Some(assumed) = scenario
            .as_ref()
            .and_then(|scenario| Simulation::new(scenario, self.number).ok())
        {
            contract.assume(&assumed.delivery()?);
            if let Work::Compute(_, data, _) = &assumed.work {
                contract.assume_loaded(|thread| {
                    assumed
                        .entry
                        .loaded
                        .first()
                        .map_or_else(Contents::default, |_| data.loaded(thread))
                });
            }
        }
        for (field, &register) in &self.scenario.schema.assumes.places {
            if !contract.assume_place(field, register) {
                return Err(format!(
                    "`assumes.places`: the payload has no field `{field}`"
                ));
            }
        }
        Ok(contract)
    }
}

/// Each of `dispatches` is one width of a fragment shader.
pub(super) fn compare_widths(dispatches: &[DispatchOutcome]) -> Option<Finding> {
    let widths = dispatches.iter().filter(|_| dispatches.len() > 1);
    let widths = widths.map(|dispatch| {
        Width::new(
            &dispatch.shader.program,
            dispatch.layout.clone(),
            &dispatch.entry,
        )
    });
    let widths: Vec<_> = widths.collect::<Option<_>>()?;
    (1..widths.len()).find_map(|other| {
        let pictures = [0, other].map(|number| &dispatches[number].targets);
        Some(disagreement([&widths[0], &widths[other]], pictures)?.finding)
    })
}
