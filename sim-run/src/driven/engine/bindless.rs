//! Runs a dispatch that spawns bindless shaders, whose code is found only as lanes ask for it.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError};

use eusim_check::Contract;
use eusim_core::bindless::Bindless;
use eusim_core::dispatch::ComputeDispatch;
use eusim_core::draw::{Draw, Shader};
use eusim_core::state::Stage;
use eusim_device::{EngineError, KernelFinder, LoadedKernel};
use eusim_dispatch::{Callee, Roots};
use eusim_units::Memory;
use eusim_units::timing::Cycle;

use super::{Bound, Part, Simulator, Start};
use crate::Counters;

impl Simulator {
    pub(super) fn spawn_from(
        &mut self,
        memory: &mut Memory,
        (loaded, mut walker): (&Arc<LoadedKernel>, ComputeDispatch),
        state: &Bindless,
        find: KernelFinder,
    ) -> Result<Cycle, EngineError> {
        let (turn, generation) = (
            self.turn([(Stage::Cs, loaded)]),
            self.gpus[0].machine().isa.generation,
        );
        let kernels = boxcar::vec![self.walked(&turn, memory, loaded, &mut walker)?];
        // All bindless shaders have the same fields.
        let any = state.shader(generation, [0; 2]).into();
        let corruption = self.state.corruption(&any, generation);
        self.gpu(&turn)
            .corrupt(corruption.filter(|_| turn.takes_state));

        let mut load = |memory: &mut Memory, shader: Shader| -> Result<_, EngineError> {
            let loaded = find(memory, shader.kernel_start)?;
            let (programmed, mut bound) = (Draw::from(shader), Bound::as_compiled(&loaded));
            let mut alone = programmed.clone();
            if turn.takes_state {
                self.state.apply_to_draw(&mut alone)?;
                bound = self.rebinder.draw(&[loaded], &mut alone, memory).remove(0);
            }
            let delivery =
                |draw| Contract::of_draw(generation, draw, memory).map(|mut all| all.remove(0));
            let mut contract = turn.is_checked.then(|| delivery(&alone)).transpose()?;
            if let Some(contract) = &mut contract
                && alone.shaders != programmed.shaders
                && !bound.is_rebound()
            {
                contract.assume(&delivery(&programmed)?);
            }
            let shader = alone.shaders.remove(0);
            let start = Start {
                layout: shader.layout(generation)?,
                at: shader.kernel_start,
                grfs: shader.grfs,
                always_on: 0,
            };
            let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
            let (record, onlooker) = self.plan.enlist(&mut log, &bound, start, contract)?;
            let (bound, _, onlooker) = &kernels[kernels.push((bound, record, onlooker))];
            Ok(Callee {
                shader,
                code: (&bound.loaded.kernel, onlooker.observer()),
            })
        };
        let roots = Roots::Walker {
            code: (&kernels[0].0.loaded.kernel, kernels[0].2.observer()),
            state: &walker,
        };
        let gpu = &mut self.gpus[usize::from(turn.is_hurried)];
        let started = gpu.clock();
        let counters = gpu.spawn(memory, roots, state, &mut |memory, shader| {
            load(memory, shader).map_err(|error| error.to_string())
        });
        let elapsed = gpu.clock() - started;
        self.rebinder.finish(memory);

        let mut records = Vec::new();
        for (_, record, onlooker) in kernels {
            records.push(record);
            self.log().traces.extend(onlooker.trace());
        }
        let timeline = self.timeline(&records);
        let counters = counters.map_err(|error| self.failed(&turn, error))?;
        let timing = counters.timing;
        let parts = (records.into_iter().zip(counters.kernels)).map(|(kernel, counters)| Part {
            kernel,
            counters: Counters::of_draw(counters, timing, self.gpus[0].machine()),
            targets: BTreeMap::new(),
        });
        let parts = Vec::from_iter(parts);
        self.profile(&turn, &parts, timeline);
        self.log()
            .dispatch(parts, timing.map(|timing| timing.cycles), turn.is_chosen);
        self.ended(&turn, elapsed)
    }
}
