//! Programs a compute dispatch, as Intel's runtime or Mesa would.

use eusim_compare::dispatch::Work;
use eusim_core::dispatch::{ComputeDispatch, WalkOrder};
use eusim_core::enqueue::Enqueue;
use eusim_core::size::Bytes;
use eusim_core::state::SimdWidth;

use super::arguments::{ArgumentWriter, CrossThread};
use super::driver::{Driver, Programmed};
use super::heap::{BINDINGS, Zone};
use super::implicit::ImplicitArguments;
use super::needs::{Needs, refuse_unmet_keys};
use super::push::{Push, walk};
use super::work::Grid;
use crate::error::{Result, bail};
use crate::scenario::{Chosen, Scenario, schema};

const UNKNOWN_SLM: &str = "the shader uses SLM, and the file does not say how much; give `state.slm`, in bytes for each group";

pub fn submit(scenario: &Scenario, chosen: &Chosen, work: &schema::Work) -> Result<Programmed> {
    let (schema, generation) = (&scenario.schema, scenario.machine.isa.generation);
    let state = &schema.state;
    if state.stages().next().is_some() || schema.push.constants.is_some() {
        bail!("`push.constants` and [state.STAGE] are for a scenario with [draw]");
    }
    let mut driver = Driver::new(scenario, &chosen.shader)?;
    refuse_unmet_keys(&chosen.shader, &schema.shader.ignore_keys)?;
    let program = driver.link()?;
    let needs = Needs::of(chosen)?;
    let grid = Grid::new(work, needs.workgroup_size)?;
    let simd = needs.simd_width(state)?;
    let (walk, _) = walk(schema, &needs, &grid)?;
    let cross_thread = driver.cross_thread(&needs, &grid, simd, walk)?;
    driver.bind_surfaces(&needs)?;
    let scratch = driver.scratch(&needs, &program)?;
    let push = Push::new(schema, &needs, &grid, simd, &cross_thread, generation)?;
    let indirect_length = Bytes(push.indirect_data.len() as u32);
    let indirect_data = driver.heap.place(Zone::Low, push.indirect_data).address;
    let mut dispatch = ComputeDispatch {
        payload: push.payload,
        proposed: None,
        kernel_start: push.kernel_start,
        grfs: needs.grfs,
        // Both compilers set the denormal mode in cr0 themselves when they need it.
        retain_denormals: false,
        bindings: BINDINGS,
        scratch,
        slm: cross_thread.slm,
        preferred_slm: None,
        barriers: needs.barriers,
        threads_per_group: grid.threads(simd),
        fusion_disabled: needs.fusion_disabled,
        right_mask: grid.right_mask(simd),
        local_size: grid.local,
        walk_order: walk,
        first_group: [0; 3],
        end_group: grid.groups(),
        indirect_data,
        indirect_length,
        inline_data: push.inline_data,
    };
    state.apply(&mut dispatch, &program)?;
    let enqueue = Enqueue {
        dimensions: Some(grid.dimensions),
        global_size: grid.global.map(u64::from),
        local_size: Some(grid.local.map(u64::from)),
        global_offset: Some(grid.offset.map(u64::from)),
        arguments: cross_thread.arguments,
    };
    Ok(Programmed {
        enqueue: Some(enqueue),
        ..driver.finish(program, Work::Compute(Box::new(dispatch), Some(push.data)))
    })
}

impl Driver<'_> {
    fn cross_thread(
        &mut self,
        needs: &Needs,
        grid: &Grid,
        simd: SimdWidth,
        walk: WalkOrder,
    ) -> Result<CrossThread> {
        let (shader, schema) = (self.shader, &self.scenario.schema);
        let mut data = match &shader.info {
            Some(info) => {
                let private = self.for_each_slot(Zone::High, needs.private, "private memory")?;
                let dispatch = ImplicitArguments {
                    info,
                    grid,
                    simd,
                    walk,
                };
                ArgumentWriter::deliver(self, dispatch, private)?
            }
            None if schema.arguments.is_empty() => CrossThread {
                slm: schema.state.slm.or(needs.slm).ok_or(UNKNOWN_SLM)?,
                ..CrossThread::default()
            },
            None => bail!(
                "only a zebin says where [arguments] go; for this shader, use [surfaces] and [push]"
            ),
        };
        if schema.push.cross_thread.is_some() {
            data.bytes = self.pushed(&schema.push.cross_thread, "push.cross_thread")?;
            data.arguments.clear();
        }
        Ok(data)
    }
}
