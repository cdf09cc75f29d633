//! Launches a ray generation shader alone, on the memory that ANV and its first compute shader
//! would have prepared.

use eusim_core::bindless::Bindless;
use eusim_core::counters::DrawCounters;
use eusim_core::dispatch::GpuAddress;
use eusim_core::draw::Shader;
use eusim_core::machine::Machine;
use eusim_core::size::Bytes;
use eusim_core::state::Stage;
use eusim_dispatch::{Callee, DispatchError, Gpu, Roots};
use eusim_eu::{Kernel, Observer};
use eusim_units::Memory;

use super::draw::programmed;
use super::driver::{Driver, Submission, Work};
use super::heap::Zone;
use super::needs::Needs;
use super::pushed::FILLER;
use crate::scenario::graphics::RayWork;
use crate::scenario::{Chosen, MAX_BYTES, Scenario};

/// What comes before a shader record's own data.
pub(super) const HANDLE: Bytes = Bytes(32);
/// Dwords of `RT_DISPATCH_GLOBALS`, which the push constants follow.
const STACKS_ADDRESS: usize = 0;
const STACK_COUNT: usize = 5;
const STACK_SIZE: usize = 12;
const LAUNCH_SIZE: usize = 13;
const GLOBALS: usize = 32;
/// Each stack has this many bytes below the stacks' address: its top, and the lane's launch ID.
const HOT_ZONE: u64 = 16;
/// Mesa's loads of arguments may run this far past their end.
const SLACK: usize = 128;
/// As ANV programs it.
const TIMEOUT: u32 = 64;

pub struct Launch {
    size: [u32; 3],
    record: GpuAddress,
    globals: GpuAddress,
    hot_zones: GpuAddress,
}

pub fn submit(scenario: &Scenario, chosen: &Chosen, work: &RayWork) -> Result<Submission, String> {
    if chosen.shader.stage != Some(Stage::Bs) {
        return Err("[rays] takes a shader whose stage is `bs`".into());
    }
    let mut driver = Driver::new(scenario, &chosen.shader);
    let (program, needs) = (driver.link()?, Needs::of(chosen)?);
    let mut alone = programmed(scenario, chosen, &needs)?;

    // The code finds the hot zones by the number of subslices that it was compiled for.
    let compiled_for = scenario
        .machine
        .platform()
        .and_then(|name| Machine::builtin(name).ok());
    let subslices = compiled_for.map_or(0, |machine| machine.subslices);
    if scenario.machine.subslices > subslices {
        return Err(format!(
            "`machine.subslices`: the shader has stacks for {subslices}"
        ));
    }
    let stacks = u64::from(subslices) * u64::from(Bindless::STACKS);
    let listing = chosen.shader.listing.as_ref();
    let lines = listing
        .and_then(|own| own.scratch_size)
        .map_or(0, |size| size.0.div_ceil(64));
    let size = stacks * (HOT_ZONE + 64 * u64::from(lines));
    if size > MAX_BYTES {
        return Err(format!(
            "the stacks need {size} bytes, which is over the limit"
        ));
    }
    let hot_zones = driver.heap.reserve(Zone::High, size as usize).address;

    let (launch, base) = (work.size.padded(1), hot_zones + HOT_ZONE * stacks);
    if launch.contains(&0) {
        return Err("`rays.size` has a zero".into());
    }
    let mut globals = [0; GLOBALS];
    globals[STACKS_ADDRESS..][..2].copy_from_slice(&[base as u32, (base >> 32) as u32]);
    (globals[STACK_COUNT], globals[STACK_SIZE]) = (Bindless::STACKS.into(), lines);
    globals[LAUNCH_SIZE..][..3].copy_from_slice(&launch);
    let constants = driver.pushed(&scenario.schema.push.constants, "push.constants")?;
    let own = driver.pushed(&work.record, "rays.record")?;
    let [globals, record] = [
        (globals.map(u32::to_le_bytes).concat(), constants),
        (vec![0; HANDLE.get()], own),
    ]
    .map(|(start, data)| {
        let bytes = [start, data.unwrap_or_default(), vec![FILLER; SLACK]].concat();
        driver.heap.place(Zone::High, bytes).address
    });

    driver.bind_surfaces(&needs)?;
    let scratch = driver.scratch(&needs, &program)?;
    let (mut memory, bindings) = driver.heap.finish();
    memory.reserve(hot_zones, size, None);
    (alone.shaders[0].scratch, alone.shaders[0].bindings) = (scratch, bindings);
    let launch = Launch {
        size: launch,
        record,
        globals,
        hot_zones,
    };
    Ok(Submission {
        memory,
        program,
        work: Work::Rays(Box::new(alone), launch),
        buffers: driver.buffers,
        loaded: None,
    })
}

impl Launch {
    pub(super) fn run(
        &self,
        gpu: &mut Gpu,
        memory: &mut Memory,
        shader: &Shader,
        code: (&Kernel, &dyn Observer),
    ) -> Result<DrawCounters, DispatchError> {
        let [width, height, depth] = self.size.map(u64::from);
        let prepare = |memory: &mut Memory, lane: u64, subslice: u32, stack: u16| {
            let stack = u64::from(subslice) * u64::from(Bindless::STACKS) + u64::from(stack);
            let zone = [
                0,
                lane % width,
                lane / width % height,
                lane / width / height,
            ];
            let zone = zone.map(|dword| (dword as u32).to_le_bytes());
            memory.write(self.hot_zones + HOT_ZONE * stack, zone.as_flattened())
        };
        let roots = Roots::Lanes {
            count: (width * height).saturating_mul(depth),
            record: self.record,
            global_arguments: self.globals,
            prepare: &prepare,
        };
        let state = Bindless {
            bindings: shader.bindings,
            scratch: shader.scratch,
            grfs: shader.grfs,
            timeout: TIMEOUT,
        };
        let mut only = Some(Callee {
            shader: shader.clone(),
            code,
        });
        gpu.spawn(memory, roots, &state, &mut |_, _| {
            only.take()
                .ok_or("a scenario has one shader, and it spawns another".into())
        })
    }
}
