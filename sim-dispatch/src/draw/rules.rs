//! Refuses a draw whose state the hardware does not allow.

use eusim_core::draw::{Draw, Topology, UrbAllocation};
use eusim_core::state::{FragmentPayload, Stage};

use super::shaders::{fragment_payloads, shader_of};
use crate::DispatchError;

/// The bytes that a handle can reach before Xe2. No URB is larger.
const URB_HANDLES: u64 = 1 << 22;

pub(super) fn check(draw: &Draw, kernels: usize) -> Result<(), DispatchError> {
    let has = |stage| shader_of(draw, stage).is_some();
    let stages = || draw.shaders.iter().map(|shader| shader.payload.stage());
    let is_repeated =
        |stage| stage != Stage::Fs && stages().filter(|&own| own == stage).count() > 1;
    let lacks_attributes = |payload: &FragmentPayload| {
        payload.attributes as usize > draw.attributes.len()
            || payload.primitive_attributes > 0 && !has(Stage::Mesh)
    };
    let patch_size = match draw.fetch.topology {
        Topology::PatchList(size) => Some(size),
        _ => None,
    };
    let samples = draw.raster.samples.len();
    let urb = draw.urb;
    let allocations = [
        (true, urb.vs),
        (has(Stage::Tcs), urb.hs),
        (has(Stage::Tes), urb.ds),
        (has(Stage::Gs), urb.gs),
        (has(Stage::Task), urb.task),
        (has(Stage::Mesh), urb.mesh),
    ];
    let is_beyond_handles = |(is_used, own): (bool, UrbAllocation)| {
        is_used
            && u64::from(own.start.0) + u64::from(own.entry_size.0) * u64::from(own.entries)
                > URB_HANDLES
    };
    let rules = [
        (
            allocations.into_iter().any(is_beyond_handles),
            "a stage's URB entries end beyond 4 MiB",
        ),
        (
            has(Stage::Gs)
                && !matches!(
                    draw.geometry.output,
                    Topology::PointList
                        | Topology::LineList
                        | Topology::LineStrip
                        | Topology::TriangleList
                        | Topology::TriangleStrip
                ),
            "a geometry shader makes points, or lists or strips of lines or triangles",
        ),
        (
            has(Stage::Mesh)
                && !matches!(
                    draw.meshes.entry.topology,
                    Topology::PointList | Topology::LineList | Topology::TriangleList
                ),
            "a mesh shader makes a list of points, lines or triangles",
        ),
        (
            kernels != draw.shaders.len(),
            "each shader of a draw needs a kernel",
        ),
        (
            has(Stage::Cs) || has(Stage::Bs),
            "a compute or bindless shader cannot be in a draw",
        ),
        (
            stages().any(Stage::is_task_or_mesh) && stages().any(|stage| stage < Stage::Fs),
            "task and mesh shaders take the place of all other stages but the fragment stage",
        ),
        (
            stages().any(is_repeated),
            "only the fragment stage can have several shaders",
        ),
        (
            (has(Stage::Tcs) || has(Stage::Tes)) != patch_size.is_some(),
            "tessellation, and nothing else, takes a list of patches",
        ),
        (
            patch_size.is_some_and(|size| !(1..=32).contains(&size)),
            "a patch has 1 to 32 vertices",
        ),
        (
            draw.tessellation
                .extra_instances
                .max(draw.geometry.extra_instances)
                > 31,
            "a shader has at most 32 instances",
        ),
        (
            fragment_payloads(draw).any(lacks_attributes),
            "the fragment payload has attributes that setup does not make",
        ),
        (
            !samples.is_power_of_two() || samples > 16,
            "a pixel has 1, 2, 4, 8 or 16 samples",
        ),
        (draw.clip.viewports.is_empty(), "a draw needs a viewport"),
        (
            draw.pixel.per_sample && fragment_payloads(draw).any(|payload| payload.coarse),
            "a fragment shader cannot be dispatched both per sample and per coarse pixel",
        ),
    ];
    match rules.into_iter().find(|&(is_broken, _)| is_broken) {
        Some((_, rule)) => Err(DispatchError::State(rule.into())),
        None => Ok(()),
    }
}
