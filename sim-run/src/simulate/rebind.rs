//! Applies a scenario's `[rebind]`, and binds symbolic assembly.

use eusim_core::layout::Layout;
use eusim_isa::InstIndex;
use eusim_isa::analysis::Entry;
use eusim_isa::container::Shader;
use eusim_rebind::{Choices, Loans, Refusal, Subject, rebind};

use super::Simulation;
use super::driver::Work;

impl Simulation<'_> {
    pub(super) fn rebound(mut self) -> Result<Self, String> {
        let (scenario, stage) = (self.scenario, self.layout.stage);
        let choices = scenario
            .schema
            .rebind
            .as_ref()
            .filter(|choices| choices.applies_to(stage));
        let assumed = match (&scenario.shaders[self.number].symbolic, choices) {
            (Some((layout, _)), _) => layout.clone(),
            (None, Some(_)) => self.assumed_layout(),
            (None, None) => return Ok(self),
        };
        match self.rebind(assumed, choices.unwrap_or(&Choices::default())) {
            Ok(()) => Ok(self),
            Err(refusal) => Err(format!(
                "the {} shader cannot be rebound: {refusal}",
                self.layout.simd
            )),
        }
    }

    fn assumed_layout(&self) -> Layout {
        let scenario = self.assumed_scenario();
        let assumed = scenario
            .as_ref()
            .and_then(|scenario| Simulation::new(scenario, self.number).ok());
        assumed.map_or_else(|| self.layout.clone(), |assumed| assumed.layout)
    }

    fn rebind(&mut self, assumed: Layout, choices: &Choices) -> Result<(), Refusal> {
        let (machine, memory) = (&self.scenario.machine, &mut self.buffers.memory);
        let subject = match &self.work {
            Work::Compute(state, ..) => {
                Subject::of_dispatch(state, assumed, self.entry.start, memory)
            }
            Work::Draw(draw) | Work::Rays(draw, _) => {
                Subject::of_draw(draw, 0, assumed, self.entry.start, memory)
            }
        };
        let rebound = rebind(machine, &self.shader.program, &subject, choices)?;
        let loans = &mut Loans::new(machine);
        self.layout = match &mut self.work {
            Work::Compute(state, ..) => {
                rebound.program_dispatch(state, memory, loans)?;
                state.layout(machine.isa.generation)?
            }
            Work::Draw(draw) | Work::Rays(draw, _) => {
                rebound.program_draw(draw, 0, memory, loans)?;
                draw.shaders[0].layout(machine.isa.generation)?
            }
        };
        self.entry = Entry {
            always_on: self.entry.always_on,
            ..Entry::of_layout(InstIndex(0), &self.layout)
        };
        // The compiler's account of the registers no longer holds.
        self.shader = Shader {
            program: (*rebound.program).clone(),
            info: None,
            listing: None,
            relocations: Vec::new(),
            ..self.shader.clone()
        };
        (self.grfs, self.rebinding) = (rebound.summary.budget, Some(rebound.summary));
        Ok(())
    }
}
