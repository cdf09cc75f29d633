//! Describes the best suspect of a walk: its instruction, lane, values and payload fields.

use std::ops::Range;

use eusim_core::finding::{Hop, PayloadBytes, Witness};
use eusim_core::layout::Field;
use eusim_isa::analysis::footprint::Role;
use eusim_isa::message::{Graphics, Message};
use eusim_isa::{DataType, Opcode};
use itertools::Itertools;

use super::comparison::{Cause, FirstValue, Line, Value};
use super::operands::{Place, Use};
use super::pair::Pair;
use super::payload::{Kind, Origin};
use super::tolerance::plausible_float;
use super::trace::{Node, Trace};
use super::walk::{Link, Walk};

const MOST_SOURCES: usize = 4;
/// The most instructions of a path, besides the one that consumes the value.
const MOST_HOPS: usize = 6;

pub(super) fn describe(walk: &Walk) -> Option<FirstValue> {
    let (suspect, traces) = (walk.best.as_ref()?, walk.traces);
    let links = std::iter::successors(suspect.link, |&link| walk.links[link].consumer);
    let links = Vec::from_iter(links.map(|link| walk.links[link]));
    let programs = traces.map(|own| &*own.described().program);
    let (mut sources, mut field, mut payload) = (Pair::default(), None, None);
    match suspect.nodes {
        Some(nodes) => {
            let direct =
                traces
                    .zip(nodes)
                    .zip(walk.differing_bit(nodes))
                    .map(|((trace, node), bit)| {
                        Origin::of(trace, node, bit).filter(|_| !trace.operand(node).is_result())
                    });
            field = (direct.good.as_ref().or(direct.bad.as_ref()))
                .filter(|own| own.kind != Kind::Garbage)
                .map(|own| own.field.clone());
            payload = payload_bytes(traces, direct.as_ref().map(Option::as_ref), suspect.cause);
            sources = traces
                .zip(nodes)
                .zip(direct)
                .map(|((trace, node), direct)| match direct {
                    Some(origin) => vec![origin.name()],
                    None if trace.operand(node).is_result() => {
                        fields(trace, trace.sources(node).collect())
                    }
                    None => fields(trace, vec![node]),
                });
        }
        None if suspect.cause == Cause::Stop => {
            let reads = traces.bad.nodes(suspect.step);
            let reads = reads.filter(|&own| !traces.bad.operand(own).is_result());
            sources.bad = fields(traces.bad, reads.collect());
        }
        None => {}
    }
    Some(FirstValue {
        cause: suspect.cause,
        thread: Witness {
            lane: (suspect
                .nodes
                .into_iter()
                .chain(links.iter().map(|own| own.reads)))
            .filter(|own| traces.bad.instruction(own.bad.step).exec_size > 1)
            .find_map(|own| traces.bad.channel(own.bad)),
            ..traces.bad.thread
        },
        at: Line::new(programs.bad, suspect.at),
        good_at: suspect.good_at.map(|index| Line::new(programs.good, index)),
        values: suspect.nodes.map(|nodes| {
            let reads = Pair {
                good: Vec::from_iter(links.iter().map(|own| own.reads.good)),
                bad: Vec::from_iter(links.iter().map(|own| own.reads.bad)),
            };
            (traces.zip(nodes).zip(reads)).map(|((trace, node), reads)| value(trace, node, &reads))
        }),
        sources,
        field,
        payload,
        path: path(traces.bad, suspect.step, &links),
    })
}

/// The payload fields that go into `reads`, nearest first. A value that is loaded comes from memory,
/// whatever its address came from.
fn fields(trace: &Trace, reads: Vec<Node>) -> Vec<String> {
    let name = |read| match (Origin::of(trace, read, 0), trace.producer(read, 0)) {
        (Some(origin), _) if origin.kind == Kind::Constant => Some((false, origin.name())),
        (Some(origin), _) => Some((origin.kind == Kind::Placement, origin.field)),
        (_, result) => match trace.place(result.filter(|&own| trace.copied(own).is_none())?)? {
            Place::Slm(_) => Some((false, "SLM".to_owned())),
            Place::Memory(_) | Place::Scratch(_) => Some((false, "memory".to_owned())),
        },
    };
    let names = trace
        .slice(reads, |read| name(read).is_some())
        .into_iter()
        .filter_map(name);
    let names = names
        .sorted_by_key(|(is_placement, _)| *is_placement)
        .map(|(_, name)| name);
    names.unique().take(MOST_SOURCES).collect()
}

/// Compilers copy floats as integers, and messages have no types. So a value takes the type of the
/// first arithmetic among its `later` reads, or else of its producer.
fn value(trace: &Trace, node: Node, later: &[Node]) -> Value {
    let (bits, size) = (trace.value(node), trace.operand(node).bits.len());
    let producer = trace
        .producer(node, 0)
        .filter(|_| !trace.operand(node).is_result());
    let same = std::iter::once(node)
        .chain(later.iter().copied())
        .chain(producer);
    let same =
        same.filter(|&own| trace.value(own) == bits && trace.operand(own).bits.len() == size);
    let types =
        same.filter_map(|own| Some((declared_type(trace, own)?, trace.instruction(own.step))));
    // IGC copies integers as floats too.
    let is_denormal = |ty| ty == DataType::F && f32::from_bits(bits as u32).is_subnormal();
    let types = types.filter(|&(ty, own)| own.opcode != Opcode::Mov || !is_denormal(ty));
    let ty = types.find_or_first(|(ty, own)| own.opcode != Opcode::Mov || ty.is_float());
    let untyped = match size {
        1 => None,
        32 if plausible_float(bits as u32).is_some() && is_colour(trace, node) => Some(DataType::F),
        ..=32 => Some(DataType::Ud),
        _ => Some(DataType::Uq),
    };
    Value::new(bits, ty.map(|(ty, _)| ty).or(untyped))
}

/// Whether an operand is of a message that reads or writes an image.
fn is_colour(trace: &Trace, node: Node) -> bool {
    matches!(
        trace.steps[node.step].footprint.message,
        Some(
            Message::Texels(_)
                | Message::Graphics(Graphics::TargetWrite(_) | Graphics::TargetRead { .. })
        )
    )
}

/// The delivered bytes that the bad thread reads, and those in its layout that the good one reads.
fn payload_bytes(
    traces: Pair<&Trace>,
    origins: Pair<Option<&Origin>>,
    cause: Cause,
) -> Option<PayloadBytes> {
    let layouts = traces.map(|own| &own.described().layout);
    let delivered = origins.map(|own| own?.delivered.clone());
    let in_bad_layout = |bytes: Range<usize>| {
        let field = (layouts.good.fields.iter()).rfind(|own| own.span().contains(&bytes.start))?;
        let identity = |own: &Field| (own.kind, own.half, own.polygon);
        let there = (layouts.bad.fields.iter()).find(|own| identity(own) == identity(field))?;
        let start = there.span().start + bytes.start - field.span().start;
        there
            .span()
            .contains(&start)
            .then(|| start..start + bytes.len())
    };
    let meant = delivered
        .good
        .filter(|_| cause != Cause::OtherPayload)
        .and_then(in_bad_layout);
    (delivered.bad.is_some() || meant.is_some())
        .then(|| PayloadBytes::new(layouts.bad, delivered.bad, meant))
}

/// The instructions after step `first` that the value goes through, up to the one that consumes it.
fn path(trace: &Trace, first: usize, links: &[Link]) -> Vec<Hop> {
    let steps = links
        .iter()
        .map(|own| own.reads.bad.step)
        .filter(|&step| step != first);
    let mut indices = Vec::from_iter(steps.map(|step| trace.steps[step].index).dedup());
    if indices.len() > MOST_HOPS + 1 {
        indices.drain(MOST_HOPS..indices.len() - 1);
    }
    let lines = indices
        .into_iter()
        .map(|index| Line::new(&trace.described().program, index));
    let hops = lines.map(|line| Hop {
        stage: trace.thread.stage,
        offset: line.offset,
        instruction: line.instruction,
    });
    hops.collect()
}

/// The type that an instruction gives an operand. A message gives none, and nor has a flag one.
fn declared_type(trace: &Trace, node: Node) -> Option<DataType> {
    let instruction = trace.instruction(node.step);
    let ty = match trace.operand(node).used {
        _ if instruction.send.is_some() => None,
        Use::Register(Role::Source(number)) => {
            Some((*instruction.src.get(usize::from(number))?)?.ty())
        }
        Use::Register(Role::Result) => instruction.dst.map(|dst| dst.ty),
        _ => None,
    };
    ty.filter(|ty| 8 * ty.size() == trace.operand(node).bits.len())
}
