//! What would help a dispatch that keeps one resource busy.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use eusim_core::counters::OccupancyLimit;
use eusim_core::layout::{FieldKind, Presence};
use eusim_core::limiter::Resource;
use eusim_core::machine::Machine;
use eusim_core::state::{SimdWidth, Stage};
use eusim_core::traffic::{Target, Traffic};
use eusim_run::Packing;
use eusim_run::record::{Argument, Kernel};
use indicatif::HumanBytes;

use super::Part;
use crate::report::text::{count, list, percent, ratio};

const LINE: u64 = 64;
/// Threads with a smaller share of useful lanes are worth a remark.
const WELL_FILLED: f64 = 0.75;
/// The payload's largest fields that are named.
const MOST_FIELDS: usize = 3;

/// The advice, a sentence or two on each line.
pub fn help(resource: Resource, machine: &Machine, parts: &[Part]) -> Vec<String> {
    let has_int_pipe = machine.eu.int.is_some();
    let general = match resource {
        Resource::Payload => return payload(machine, parts),
        Resource::VertexFetch if has_stage(parts, Stage::Tes) => {
            "Lower tessellation levels, or fewer vertices: the tessellator has the fetcher's rate."
        }
        Resource::VertexFetch => {
            "Fewer vertices: indices that reuse them, or coarser meshes. Faster shaders gain nothing."
        }
        Resource::Setup => {
            "Fewer primitives: coarser meshes, or culling before the draw. Faster shaders gain nothing."
        }
        Resource::Rasterizer => {
            "Fewer pixels: less overdraw, or a smaller target. Faster shaders gain nothing."
        }
        Resource::FloatPipe if has_int_pipe => "Less float arithmetic, or half precision.",
        Resource::FloatPipe => {
            "Less arithmetic, or 16-bit types. This pipe runs integers and moves too."
        }
        Resource::IntPipe => {
            "Less integer and address arithmetic: 32-bit offsets, and shifts for products and quotients."
        }
        Resource::LongPipe => "Floats in place of doubles, and constants that are floats.",
        Resource::MathPipe if machine.isa.doubles_on_math_pipe => {
            "Fewer divisions, roots and transcendental functions, and no doubles: this pipe runs both."
        }
        Resource::MathPipe => {
            "Fewer divisions, roots and transcendental functions: share reciprocals, or use polynomials."
        }
        Resource::SystolicPipe => "Narrower types for `dpas`, and its largest repeat count.",
        Resource::Issue => "Fewer instructions, or a wider SIMD, which does more in each.",
        Resource::Send => "Shorter messages: fewer or narrower outputs and stores.",
        Resource::Sampler => {
            "Fewer samples, simpler filters, smaller texels, or mipmaps, so that lanes share lines."
        }
        Resource::Slm => {
            "Fewer accesses to SLM: keep values in registers, or share them by shuffles."
        }
        Resource::L1 | Resource::DataPort => {
            "Fewer bytes and lines from the caches: keep what is reused in registers or SLM."
        }
        Resource::L3 => {
            "Fewer requests to the L3: more reuse within a subslice. Atomics, and all reads of one line, queue at one bank."
        }
        Resource::ConstantCache => "Fewer pulled constants: push those that are read most.",
        Resource::Llc | Resource::Dram | Resource::Latency => {
            "Fewer bytes: narrower types, kernels fused, or tiles that fit the L3."
        }
    };
    let particular = match resource {
        Resource::Sampler => busiest(parts, is_image, |own| own.lines)
            .map(|(name, _)| format!("Most of the lines are read from {name}.")),
        Resource::Slm => conflicts(parts),
        Resource::L1 | Resource::DataPort => lines(parts, |own| own.lines),
        Resource::L3 | Resource::Llc => {
            lines(parts, |own| own.l3_hits + own.llc_hits + own.dram_reads)
        }
        Resource::Dram => dram(parts),
        _ if Resource::OF_EU.contains(&resource) => {
            let main = parts.iter().max_by_key(|(_, own)| own.instructions());
            main.and_then(|&main| arithmetic(main, parts))
        }
        _ => None,
    };
    let is_shared = matches!(resource, Resource::L3 | Resource::Llc | Resource::Dram);
    let spread = idle_subslices(machine, parts).filter(|_| !is_shared);
    let all = [Some(general.to_owned()), particular, spread];
    all.into_iter().flatten().collect()
}

fn has_stage(parts: &[Part], stage: Stage) -> bool {
    parts.iter().any(|(own, _)| own.layout.stage == stage)
}

/// A sentence's words for one of a draw's kernels, with a leading space.
fn of_kernel(kernel: &Kernel, parts: &[Part]) -> String {
    match parts.len() {
        1 => String::new(),
        _ => format!(" of the {} {}", kernel.layout.simd, kernel.layout.stage),
    }
}

/// The share of its threads' lanes that have work of their own.
fn useful_lanes((kernel, counters): Part) -> f64 {
    let lanes = counters.threads * u64::from(kernel.layout.simd.lanes());
    ratio(counters.invocations, lanes)
}

fn empty_lanes(part: Part) -> Option<String> {
    let mend = match part.0.layout.stage {
        Stage::Fs => "larger triangles, or several polygons in a thread",
        Stage::Cs | Stage::Task | Stage::Mesh => {
            "a group size that is a multiple of the SIMD width"
        }
        _ => "more work in each draw or patch",
    };
    let useful = useful_lanes(part);
    (useful < WELL_FILLED).then(|| {
        format!(
            "Fuller threads: {} of lanes are useful. Try {mend}.",
            percent(useful)
        )
    })
}

/// Advice for whichever stage of the dispatcher is the slowest for the kernel that it works most on.
fn payload(machine: &Machine, parts: &[Part]) -> Vec<String> {
    let cost = |kernel: &Kernel| machine.dispatcher.cost(&kernel.layout);
    let cycles = |(kernel, own): &&Part| (own.threads as f64 * cost(kernel).cycles()) as u64;
    let Some(&main @ (kernel, counters)) = parts.iter().max_by_key(cycles) else {
        return Vec::new();
    };
    let (layout, cost) = (&kernel.layout, cost(kernel));
    let threads = count(counters.threads, "thread") + &of_kernel(kernel, parts);
    let (mut help, gain_of_width) = if cost.barycentrics > cost.payload.max(cost.thread) {
        let modes = format!(
            "Fewer interpolation modes, or flat inputs: the barycentrics for each of {threads} take {:.1} cycles to make.",
            cost.barycentrics
        );
        (vec![modes], None)
    } else if cost.thread >= cost.payload {
        let fewer = format!(
            "Fewer threads, with more work in each: each of {threads} takes {} to start, however small its payload.",
            count(machine.dispatcher.cycles_per_thread, "cycle")
        );
        (vec![fewer], Some("fewer threads do the same work"))
    } else {
        let gain = "fewer threads each get the header and what all lanes share";
        (smaller_payload(kernel, &threads), Some(gain))
    };
    let can_widen = layout.simd != SimdWidth::Simd32
        && matches!(
            layout.stage,
            Stage::Fs | Stage::Cs | Stage::Task | Stage::Mesh
        );
    let wider = (gain_of_width.filter(|_| can_widen))
        .map(|gain| format!("A wider SIMD than {}: {gain}.", layout.simd.lanes()));
    help.extend(empty_lanes(main).or(wider));
    help
}

/// `threads` names the kernel's threads, with their count.
fn smaller_payload(kernel: &Kernel, threads: &str) -> Vec<String> {
    let (layout, pressure) = (&kernel.layout, kernel.analysis().pressure);
    // The bytes of each kind of field. All attributes count as one kind.
    let (mut sizes, mut unread) = (BTreeMap::<String, u32>::new(), BTreeMap::new());
    for field in &layout.fields {
        let name = field
            .kind
            .to_string()
            .split('[')
            .take(1)
            .collect::<String>();
        *sizes.entry(name.clone()).or_default() += field.size().0;
        let read = pressure.bytes_read(field.bytes.clone()).0;
        // Only constants can be left out in part.
        let is_spare = match field.kind {
            FieldKind::PushConstants | FieldKind::CrossThreadData => read < field.size().0,
            kind => read == 0 && kind.spec().presence != Presence::Always,
        };
        if is_spare {
            *unread.entry(name).or_default() += field.size().0 - read;
        }
    }
    let largest = |sizes: BTreeMap<String, u32>| {
        let mut sizes = Vec::from_iter(sizes);
        sizes.sort_by_key(|&(_, size)| Reverse(size));
        let sizes = sizes.iter().take(MOST_FIELDS);
        list(sizes.map(|(name, size)| format!("{name} {size} B")))
    };
    let mut help = vec![format!(
        "A smaller payload: each of {threads} gets {} B ({}).",
        layout.size().0,
        largest(sizes)
    )];
    let never: u32 = unread.values().sum();
    if never > 0 {
        help.push(format!(
            "{never} B of it are never read ({}).",
            largest(unread)
        ));
    }
    help
}

fn arithmetic(main @ (kernel, counters): Part, parts: &[Part]) -> Option<String> {
    let each = ratio(counters.instructions(), counters.threads).round() as u64;
    let length = format!(
        "A thread{} runs {}.",
        of_kernel(kernel, parts),
        count(each, "instruction")
    );
    let lines = [Some(length), empty_lanes(main)].into_iter().flatten();
    lines.reduce(|all, next| all + " " + &next)
}

/// The argument with the most of `measure`, of those that `is_counted`, and all its traffic.
pub fn busiest<'a>(
    parts: &[Part<'a>],
    is_counted: fn(&Argument) -> bool,
    measure: fn(&Traffic) -> u64,
) -> Option<(&'a Argument, Traffic)> {
    let mut sums = BTreeMap::<_, Traffic>::new();
    for (_, counters) in parts {
        for ((_, argument), &traffic) in &counters.traffic.0 {
            if is_counted(argument) && measure(&traffic) > 0 {
                *sums.entry(argument).or_default() += traffic;
            }
        }
    }
    sums.into_iter().max_by_key(|(_, traffic)| measure(traffic))
}

/// Whether the sampler could have read the argument.
fn is_image(argument: &Argument) -> bool {
    !matches!(
        argument,
        Argument::Unnamed(Target::Memory(_) | Target::Scratch)
    )
}

fn conflicts(parts: &[Part]) -> Option<String> {
    let (name, traffic) = busiest(parts, |_| true, |own| own.slm_conflict_cycles)?;
    let all = traffic.least_slm_cycles + traffic.slm_conflict_cycles;
    Some(format!(
        "Fewer bank conflicts, which take {} of the cycles in {name}: pad its rows, or spread its atomics.",
        percent(ratio(traffic.slm_conflict_cycles, all))
    ))
}

/// Names the argument with the most of `measure`, and says if its lanes are scattered.
fn lines(parts: &[Part], measure: fn(&Traffic) -> u64) -> Option<String> {
    let (name, _) = busiest(parts, |_| true, measure)?;
    // No order of lanes spares a line of an atomic's or of the sampler's.
    let mut traffic = Traffic::default();
    for ((_, argument), &own) in parts.iter().flat_map(|(_, own)| &own.traffic.0) {
        if argument == name && measure(&own) > 0 && own.least_lines > 0 {
            traffic += own;
        }
    }
    let spread = ratio(traffic.lines, traffic.least_lines);
    Some(match name {
        Argument::Unnamed(Target::Scratch) => {
            "Most lines are of scratch space: lower the pressure, or give threads more registers."
                .to_owned()
        }
        _ if spread >= 2.0 => format!(
            "Most lines are of {name}, whose messages take {spread:.1} times as many as their bytes would fill: let neighbouring lanes use neighbouring addresses."
        ),
        _ => format!("Most lines are of {name}."),
    })
}

fn dram(parts: &[Part]) -> Option<String> {
    let (name, traffic) = busiest(parts, |_| true, |own| own.dram_reads)?;
    Some(format!(
        "The most is read for {name}: {} from DRAM, for loads of {}.",
        HumanBytes(traffic.dram_reads.saturating_mul(LINE)),
        HumanBytes(traffic.bytes_read)
    ))
}

/// Says so if a compute dispatch has too few groups to reach every subslice.
pub fn idle_subslices(machine: &Machine, parts: &[Part]) -> Option<String> {
    match parts.first()?.1.packing {
        Packing::Groups { groups, occupancy }
            if occupancy.limit == OccupancyLimit::WorkSize && groups < machine.subslices.into() =>
        {
            Some(format!(
                "More and smaller groups: the work reaches only {groups} of {} subslices.",
                machine.subslices
            ))
        }
        _ => None,
    }
}
