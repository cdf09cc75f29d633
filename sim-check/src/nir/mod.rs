//! Mesa's final NIR as a witness: what the compiler meant the code to read, held against what the
//! code reads and what the state delivers.
//!
//! An input is needed if one of its components reaches a store, a branch, or an output that has a
//! place in the code. The code must read each needed component, or the handle to pull it by. A read
//! of any other part of the attributes, varyings or tessellation coordinates is `unneeded-read`. In
//! OpenGL, that goes for barycentrics and push constants too. Inline data and system values may
//! always be read.

mod loads;
mod mistake;
mod needs;
mod reads;
mod ubo_ranges;
mod varyings;

use std::ops::Range;

use eusim_core::finding::Finding;
use eusim_core::layout::Layout;
use eusim_core::size::Units32;
use eusim_core::state::Stage;
use eusim_isa::Program;
use eusim_isa::analysis::{Dataflow, Entry};
use eusim_isa::nir::{Components, Instruction, Nir};

use self::loads::Load;
use self::needs::Needs;
use self::reads::Reads;

/// The state that says what a layout's fields hold.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Delivery {
    pub constant_lengths: Vec<Units32>,
    pub urb_read_offset: Units32,
    /// Whether a task or mesh thread's header has the extended parameter.
    pub takes_parameter: bool,
}

/// What the NIR says of a kernel and its payload.
#[derive(Default)]
pub(crate) struct Testimony {
    /// The finding, if the code cannot get an input that the NIR needs.
    pub unread: Option<Finding>,
    /// The delivered bytes for which the NIR has no use.
    pub unneeded: Vec<Range<usize>>,
    /// A vertex that the NIR names past the last. That is a fault only if the load is reached.
    pub vertex_past_end: Option<u32>,
    /// Whether the NIR lets one lane take another's value.
    pub crosses_lanes: bool,
}

/// Several shaders can compile to the same code, so the one among `texts` that fits best is heard.
/// Gives `None` if none can be read.
pub(crate) fn testimony(
    texts: &[impl AsRef<str>],
    (program, entry): (&Program, &Entry),
    layout: &Layout,
    delivery: &Delivery,
) -> Option<Testimony> {
    let nirs = Vec::from_iter(texts.iter().filter_map(|text| Nir::parse(text.as_ref())));
    nirs.first()?;
    let entry = Entry {
        delivered: None,
        // A full thread loses a register to any write, even one that obeys the mask.
        always_on: u32::MAX,
        ..entry.clone()
    };
    let direct = reads::without_indirect_sources(program);
    let dataflow = Dataflow::new(&direct, &entry);
    let reads = Reads::new(&dataflow);
    let readings = (nirs.iter()).flat_map(|nir| readings(nir, layout, delivery, &reads));
    let is_missing = |need: &&needs::Need| !reads.any(need.bytes.clone());
    let needs = readings.min_by_key(|needs| {
        let unneeded = needs.unneeded().into_iter();
        (
            needs.absent.len() + needs.required.iter().filter(is_missing).count(),
            unneeded.filter(|bytes| reads.any(bytes.clone())).count(),
        )
    })?;
    let mut missing = Vec::from_iter(needs.required.iter().filter(is_missing));
    missing.sort_by_key(|need| need.bytes.start);
    missing.dedup_by_key(|need| need.bytes.start);
    Some(Testimony {
        unread: mistake::finding(program, &needs, &missing, &reads),
        unneeded: needs.unneeded(),
        vertex_past_end: needs.vertex_past_end,
        crosses_lanes: crosses_lanes(needs.nir),
    })
}

/// The ways in which one shader's NIR can be meant.
fn readings<'a>(
    nir: &'a Nir<'a>,
    layout: &'a Layout,
    delivery: &'a Delivery,
    reads: &Reads,
) -> Vec<Needs<'a>> {
    let possibly = nir.uses(|_, _| Components::ALL);
    let surely = nir.uses(|instruction, source| kept(instruction, source, layout.stage, reads));
    let uses = nir
        .instructions
        .iter()
        .zip(possibly.into_iter().zip(surely));
    let loads = uses.map(|(instruction, (possibly, surely))| Load {
        instruction,
        possibly,
        surely,
    });
    let loads =
        loads.filter(|own| own.instruction.is_intrinsic && own.possibly != Components::NONE);
    let loads = Vec::from_iter(loads);
    let mut needs = Needs::new(nir, &loads, layout, delivery);
    needs.add_ubo_ranges(&loads, reads);
    match layout.stage {
        Stage::Fs => needs.with_varyings(&loads),
        _ => vec![needs],
    }
}

/// The places of a source that the back end keeps, whatever the state that it compiles for.
fn kept(instruction: &Instruction, source: usize, stage: Stage, reads: &Reads) -> Components {
    let keeps = |is_kept| match is_kept {
        true => Components::ALL,
        false => Components::NONE,
    };
    match instruction.name {
        // An output for which the framebuffer has no place is dropped.
        "store_output" if stage == Stage::Fs => {
            let location = instruction.index("location").unwrap_or_default();
            let target = match location.strip_prefix("FRAG_RESULT_") {
                Some("COLOR") => Some(0),
                name => name.and_then(|name| name.strip_prefix("DATA")?.parse().ok()),
            };
            keeps(target.is_some_and(|target| reads.targets.contains(&target)))
        }
        // Counts of vertices and primitives are only hints.
        "set_vertex_and_primitive_count" | "end_primitive_with_counter" => Components::NONE,
        "emit_vertex_with_counter" => keeps(source == 0),
        // Only one half of a 64-bit value is taken.
        name if name.starts_with("extract_") => {
            keeps(instruction.result.is_some_and(|own| own.bit_size < 64))
        }
        // Vectors are padded to four, and the image's dimensions and format say how many count.
        name if name.contains("image_") => Components::FIRST,
        _ => Components::ALL,
    }
}

fn crosses_lanes(nir: &Nir) -> bool {
    const OPERATIONS: [&str; 5] = ["read_", "shuffle", "quad_", "rotate", "resource_intel"];
    let mut intrinsics = nir.instructions.iter().filter(|own| own.is_intrinsic);
    intrinsics.any(|own| OPERATIONS.iter().any(|start| own.name.starts_with(start)))
}
