//! Launches a ray generation shader alone, on the memory that ANV and its first compute shader
//! would have prepared.

use eusim_compare::dispatch::{FILLER, HOT_ZONE, Launch, Work};
use eusim_core::bindless::Bindless;
use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use eusim_data::MAX_BYTES;

use super::draw::{HANDLE, programmed};
use super::driver::{Driver, Programmed};
use super::heap::{BINDINGS, Zone};
use super::needs::Needs;
use crate::error::{Locate, Result, bail, ensure, invalid};
use crate::scenario::graphics::RayWork;
use crate::scenario::{Chosen, Scenario};

/// Dwords of `RT_DISPATCH_GLOBALS`, which the push constants follow.
const STACKS_ADDRESS: usize = 0;
const STACK_COUNT: usize = 5;
const STACK_SIZE: usize = 12;
const LAUNCH_SIZE: usize = 13;
const GLOBALS: usize = 32;
/// Mesa's loads of arguments may run this far past their end.
const SLACK: usize = 128;
pub fn submit(scenario: &Scenario, chosen: &Chosen, work: &RayWork) -> Result<Programmed> {
    ensure!(
        chosen.shader.stage == Some(Stage::Bs),
        "[rays] takes a shader whose stage is `bs`"
    );
    let mut driver = Driver::new(scenario, &chosen.shader)?;
    let (program, needs) = (driver.link()?, Needs::of(chosen)?);
    let mut alone = programmed(scenario, chosen, &needs)?;

    // The code finds the hot zones by the number of subslices that it was compiled for.
    let platform = scenario.machine.platform();
    let compiled_for = platform.and_then(|name| Machine::builtin(name).ok());
    let subslices = compiled_for.map_or(0, |machine| machine.subslices);
    if scenario.machine.subslices > subslices {
        return Err(invalid!("the shader has stacks for {subslices}"))
            .at_key("machine", "subslices");
    }
    let stacks = u64::from(subslices) * u64::from(Bindless::STACKS);
    let listing = chosen.shader.listing.as_ref();
    let stack_size = listing.and_then(|own| own.scratch_size);
    let lines = stack_size.map_or(0, |size| size.0.div_ceil(64));
    let size = stacks * (HOT_ZONE + 64 * u64::from(lines));
    ensure!(
        size <= MAX_BYTES,
        OverLimit,
        "the stacks need {size} bytes, which is over the limit"
    );
    let hot_zones = driver.heap.place_zeros(Zone::High, size as usize).address;

    let (launch, base) = (work.size.padded(1), hot_zones + HOT_ZONE * stacks);
    if launch.contains(&0) {
        bail!("`rays.size` has a zero");
    }
    let mut globals = [0; GLOBALS];
    globals[STACKS_ADDRESS..][..2].copy_from_slice(&[base as u32, (base >> 32) as u32]);
    (globals[STACK_COUNT], globals[STACK_SIZE]) = (Bindless::STACKS.into(), lines);
    globals[LAUNCH_SIZE..][..3].copy_from_slice(&launch);
    let constants = driver.push_constants()?;
    let own = driver.pushed(&work.record, "rays.record")?;
    let [globals, record] = [
        (globals.map(u32::to_le_bytes).concat(), constants),
        (vec![0; HANDLE.get()], own),
    ]
    .map(|(start, data)| {
        let bytes = [start, data, vec![FILLER; SLACK]].concat();
        driver.heap.place(Zone::High, bytes).address
    });

    driver.bind_surfaces(&needs)?;
    let scratch = driver.scratch(&needs, &program)?;
    (alone.shaders[0].scratch, alone.shaders[0].bindings) = (scratch, BINDINGS);
    let launch = Launch {
        size: launch,
        record,
        globals,
        hot_zones,
    };
    Ok(driver.finish(program, Work::Rays(Box::new(alone), launch)))
}
