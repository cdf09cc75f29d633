//! Programs the groups of a task or mesh shader that runs alone, as ANV would.

use eusim_compare::dispatch::FILLER;
use eusim_core::draw::Draw;
use eusim_core::size::Units32;
use eusim_core::state::Stage;
use eusim_data::Buffer;

use super::driver::Driver;
use super::fetch::fetch;
use super::heap::Zone;
use crate::error::{Result, bail, ensure};
use crate::scenario::graphics::DrawWork;
use crate::scenario::named;

/// The most workgroups in each dimension, which is what r0 has room for.
const MOST_GROUPS: u32 = 0xffff;
/// Mesa loads constants in two blocks of this size.
const BLOCK: usize = 64;

pub(super) fn program(driver: &mut Driver, work: &DrawWork, draw: &mut Draw) -> Result<()> {
    let (payload, meshes) = (draw.shaders[0].payload, &mut draw.meshes);
    let is_mesh = payload.stage() == Stage::Mesh;
    if work.topology.is_some() || work.indices.is_some() || work.instances.is_some() {
        bail!("task and mesh shaders take no `topology`, `indices` or `instances`");
    }
    if is_mesh && (meshes.entry.vertex_pitch == Units32(0) || meshes.entry.most_primitives == 0) {
        bail!(
            "the file does not say what a mesh holds; give `state.mesh.vertex_size` and `state.mesh.primitives`"
        );
    }
    meshes.extended_parameter = work.extended_parameter.unwrap_or(0);
    match (work.groups, &work.input) {
        (Some(_), None) if is_mesh && meshes.has_tasks => bail!(
            "the log's mesh shader follows a task shader; give the tasks' entries as `input`, and no `groups`"
        ),
        (Some(groups), None) => meshes.groups = within_limit(groups.padded(1))?,
        (None, Some(input)) if is_mesh => {
            (draw.fetch, meshes.has_tasks) = (fetch(driver, work, payload)?, true);
            draw.urb.vs = draw.urb.task;
            let tasks = named(&driver.scenario.buffers, input)?;
            check_tasks(tasks, draw.fetch.elements[0].pitch)?;
        }
        _ => bail!("give `groups`, or for a mesh shader either that or `input`"),
    }

    // The inline data is the push constants, or else their address and then the first of them.
    let mut constants = driver.push_constants()?;
    let listing = driver.shader.listing.as_ref();
    let is_inline = listing.is_some_and(|listing| listing.has_inline_constants);
    let room = size_of_val(&draw.shaders[0].group.inline_data);
    if is_inline && !(1..=room).contains(&constants.len()) {
        bail!(
            "the shader takes its push constants as inline data; in `push.constants`, give only those that it reads, in up to {room} bytes"
        );
    }
    constants.resize(constants.len().next_multiple_of(BLOCK) + BLOCK, FILLER);
    let address = driver.heap.place(Zone::High, constants.clone()).address;
    let inline = match is_inline {
        true => constants,
        false => [&address.to_le_bytes(), &constants[..]].concat(),
    };
    draw.shaders[0].group.inline_data = dwords(&inline);
    Ok(())
}

fn dwords<const N: usize>(bytes: &[u8]) -> [u32; N] {
    std::array::from_fn(|index| u32::from_le_bytes(bytes.as_chunks().0[index]))
}

fn within_limit(groups: [u32; 3]) -> Result<[u32; 3]> {
    ensure!(
        groups.iter().all(|&count| count <= MOST_GROUPS),
        OverLimit,
        "{groups:?} groups are more than {MOST_GROUPS} in a dimension"
    );
    Ok(groups)
}

fn check_tasks(tasks: &Buffer, pitch: u32) -> Result<()> {
    for (number, offset) in (0..tasks.size).step_by(pitch as usize).enumerate() {
        let mut header = [0; 16];
        tasks.read_at(offset, &mut header)?;
        let [all, groups @ ..] = dwords::<4>(&header);
        ensure!(
            u64::from(all) == within_limit(groups)?.map(u64::from).iter().product::<u64>(),
            "a task's entry starts with the number of its groups, and then those in X, Y and Z; entry {number} has {all} and {groups:?}"
        );
    }
    Ok(())
}
