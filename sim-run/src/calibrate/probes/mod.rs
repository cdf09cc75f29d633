//! The probes, in GLSL.
//!
//! Each is built so that one resource takes nearly all its time. Buffers and uniforms hold zeros,
//! which the compiler cannot know, so a loaded value can be added to the next address.
//!
//! `keys.rs` says which probe gives which key. The others, such as `push-256`, `pull-256` and
//! `atomic-latency`, only test the calibrated model.
//!
//! The dispatch rate comes from pixel threads, because iris pushes no constants to compute threads.
//! Their payload varies only by the local IDs, and only from Xe-HPG on.

mod graphics;
mod latencies;
mod rates;

use eusim_core::machine::Machine;
use eusim_core::state::Stage;
use itertools::Itertools;

use super::exchange::{MEMORY, Work};
use super::probe::{Probe, Scale};

/// The probes for a GPU of this machine's size.
pub fn all(machine: &Machine) -> Vec<Probe> {
    let kinds = [
        latencies::all,
        rates::of_subslice,
        graphics::all,
        rates::of_gpu,
    ];
    kinds.iter().flat_map(|kind| kind(machine)).collect()
}

const LINE: u32 = 64;

/// What every shader declares. Dropped results would let the compiler drop the work, so `keep`
/// stores one, on a condition that never holds.
fn declarations() -> String {
    let last_word = MEMORY / 4 - 1;
    format!(
        "#version 450
        layout(std430, binding = 0) buffer Words {{ uint words[]; }};
        layout(std430, binding = 0) buffer Vectors {{ uvec4 vectors[]; }};
        layout(std140, binding = 0) uniform Block {{ uvec4 constants[256]; }} blocks[2];
        layout(binding = 0) uniform sampler2D image;
        uniform uint steps, start, zero;
        const uint LAST_WORD = {last_word}u;
        void keep(uint result) {{ if (result == 0x9e3779b9u) words[0] = 0u; }}
        void keep(float result) {{ keep(floatBitsToUint(result)); }}
        "
    )
}

/// A compute shader with groups of `lanes`, in which `x` and `f` start as zeros that differ from
/// lane to lane for all the compiler knows.
fn compute(lanes: u32, shared: &str, main: &str) -> Vec<(Stage, String)> {
    let text = format!(
        "{}layout(local_size_x = {lanes}) in;
        {shared}
        void main() {{
            uint lane = gl_LocalInvocationID.x, x = lane * zero;
            precise float f = float(x);
            {main}
        }}",
        declarations()
    );
    vec![(Stage::Cs, text)]
}

/// `text` so many times, with `#` replaced by each number from 0.
fn repeat(count: u32, text: &str) -> String {
    (0..count)
        .map(|number| text.replace('#', &number.to_string()))
        .join("\n")
}

/// A loop of `steps` turns.
fn looped(body: &str) -> String {
    format!("for (uint turn = 0u; turn < steps; turn++) {{ {body} }}")
}

/// A probe of one group, whose loop does `units` of work in a turn.
fn one_group(
    name: &'static str,
    (units, unit): (u32, &'static str),
    shaders: Vec<(Stage, String)>,
) -> Probe {
    Probe {
        name,
        unit,
        units,
        shaders,
        scale: Scale::Steps(Work::Groups([1, 1])),
        sizes: [4, 12],
        streams: 0,
        warm_up: 0,
    }
}

/// A size that overflows a cache of `near` bytes and fits one of `far` bytes, with the same margin
/// on both sides.
fn between(near: u32, far: u32) -> u32 {
    (u64::from(near) * u64::from(far)).isqrt() as u32
}
