//! Names the parts of a traced thread's payload, the constants that its own prologue loads included.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_check::Content;
use eusim_core::dispatch::GpuAddress;
use eusim_core::layout::{Field, FieldKind, PartKind};
use eusim_core::size::Bytes;
use eusim_isa::analysis::storage;
use eusim_isa::container::ze_info::ArgumentType;
use eusim_isa::message::Purpose;
use eusim_isa::{Location, Register, Source};

use super::comparison::{Setting, Value};
use super::operands::Place;
use super::pair::Pair;
use super::state;
use super::trace::{Node, Trace};

/// What kind of value some bytes of a payload hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A push constant or an argument.
    Constant,
    /// What the fixed functions or an earlier stage made for the thread.
    Input,
    /// An address, a handle or a thread's slot, which may differ between two good runs.
    Placement,
    Garbage,
}

/// The part of the payload that a read takes its value from.
#[derive(Clone, Debug)]
pub(super) struct Origin {
    /// The name of the field, part or argument.
    pub field: String,
    /// The read's offset in that.
    pub offset: usize,
    pub kind: Kind,
    /// The bytes of the register file, unless the prologue loaded them.
    pub delivered: Option<Range<usize>>,
}

impl Origin {
    /// The origin of a read's `bit`th bit. `None` if the thread computed it, or loaded it from
    /// elsewhere than the driver's data for the dispatch.
    pub fn of(trace: &Trace, read: Node, bit: u32) -> Option<Self> {
        let operand = trace.operand(read);
        let Some(result) = trace.producer(read, bit) else {
            return Some(match storage::GRF.contains(&operand.bytes().start) {
                true => Self::delivered(trace, storage::in_grf(operand.bytes())),
                false => Self::garbage("an unset architecture register".to_owned(), None),
            });
        };
        let Some(Place::Memory(address)) = trace.place(result) else {
            return None;
        };
        let within = (operand
            .bits
            .start
            .saturating_sub(trace.operand(result).bits.start))
            / 8;
        Self::loaded(trace, address + u64::from(within))
    }

    fn garbage(field: String, delivered: Option<Range<usize>>) -> Self {
        Self {
            field,
            offset: 0,
            kind: Kind::Garbage,
            delivered,
        }
    }

    fn delivered(trace: &Trace, bytes: Range<usize>) -> Self {
        let (layout, byte) = (&trace.described().layout, bytes.start);
        // Where a start register is too low, the later field overwrites the earlier.
        let Some(field) = layout.fields.iter().rfind(|own| own.span().contains(&byte)) else {
            let register = byte / layout.generation.grf_size().get();
            return Self::garbage(
                format!("g{register}, where nothing is delivered"),
                Some(bytes),
            );
        };
        let has_byte = |bytes: Range<Bytes>| bytes.contains(&Bytes(byte as u32));
        let parts = Vec::from_iter(
            field
                .parts
                .iter()
                .filter(|own| has_byte(field.bytes_of(own))),
        );
        let is_placement = parts.iter().any(|own| is_placement(own.kind))
            || is_handles(field.kind)
            || field.kind.is_constant() && is_pointer(trace, qword(&trace.grfs, byte));
        let part = parts.iter().max_by_key(|own| own.bits.max());
        let (name, offset) = match part {
            Some(part) => (
                part.kind.to_string(),
                byte - field.bytes_of(part).start.get(),
            ),
            None => constant_name(trace, field.kind, byte - field.span().start)
                .unwrap_or_else(|| (Content::from(field).to_string(), byte - field.span().start)),
        };
        Self {
            field: name,
            offset,
            kind: match field.kind.is_constant() {
                _ if is_placement => Kind::Placement,
                _ if part.is_some_and(|own| own.is_withheld) => Kind::Garbage,
                true => Kind::Constant,
                false => Kind::Input,
            },
            delivered: Some(bytes),
        }
    }

    /// From Xe-HPG on, a compute kernel loads the driver's data for itself.
    fn loaded(trace: &Trace, address: GpuAddress) -> Option<Self> {
        let data = trace.dispatch.cross_thread_data();
        let offset = (address - data.filter(|own| own.contains(&address))?.start) as usize;
        let named = constant_name(trace, FieldKind::CrossThreadData, offset);
        let (field, offset) = named.unwrap_or(("indirect-data".to_owned(), offset));
        let around = trace.dispatch.memory.get(address & !7).unwrap_or(0);
        Some(Self {
            field,
            offset,
            kind: match is_pointer(trace, around) {
                true => Kind::Placement,
                false => Kind::Constant,
            },
            delivered: None,
        })
    }

    pub fn name(&self) -> String {
        match self.offset {
            0 => self.field.clone(),
            offset => format!("byte {offset} of {}", self.field),
        }
    }
}

fn is_placement(part: PartKind) -> bool {
    use PartKind::*;
    matches!(
        part,
        SamplerStates | BindingTable | ThreadId | Scratch | IndirectData | BarrierId
    ) || matches!(
        part,
        PatchHandle | OutputHandle | TaskHandle | GlobalArguments | LocalArguments
    )
}

fn is_handles(field: FieldKind) -> bool {
    use FieldKind::*;
    matches!(
        field,
        OutputHandles | PatchVertexHandles | VertexHandles { .. } | StackIds
    )
}

/// The aligned qword that holds `byte`.
fn qword(grfs: &[u8], byte: usize) -> u64 {
    let bytes = grfs.get(byte & !7..).and_then(<[u8]>::first_chunk);
    bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes))
}

/// Buffers may lie below 4 GiB too, but so low a value is as likely to be a plain number.
pub(super) fn is_pointer(trace: &Trace, value: u64) -> bool {
    let is_canonical = matches!(value >> 48, 0 | 0xffff);
    is_canonical && value > u32::MAX.into() && trace.dispatch.buffer_at(value).is_some()
}

/// The argument that a zebin declares at `offset` of its inline or its other cross-thread data.
fn constant_name(trace: &Trace, field: FieldKind, offset: usize) -> Option<(String, usize)> {
    let kernel = trace.described();
    // Rebinding moves the arguments.
    let info = (trace.dispatch.info.as_ref()).filter(|_| kernel.rebound().is_none())?;
    let has_inline = (kernel.layout.fields.iter()).any(|own| own.kind == FieldKind::InlineData);
    let offset = match field {
        FieldKind::CrossThreadData if has_inline => {
            offset + info.execution_env.inline_data_payload_size.get()
        }
        FieldKind::CrossThreadData | FieldKind::InlineData => offset,
        _ => return None,
    };
    info.payload_arguments.iter().find_map(|argument| {
        let within = offset.checked_sub(argument.offset.get());
        let within = within.filter(|&within| within < argument.size.get())?;
        let name = match (argument.arg_index, &argument.arg_type) {
            (Some(index), ArgumentType::ByValue | ArgumentType::ByPointer) => {
                format!("argument `{}`", info.argument_name(index))
            }
            (_, kind) => kind.name().to_owned(),
        };
        Some((name, within + argument.source_offset.map_or(0, Bytes::get)))
    })
}

/// The reads of the payload that go into `reads`, each with its origin.
pub(super) fn origins(trace: &Trace, reads: Vec<Node>) -> Vec<(Node, Origin)> {
    let slice = trace.slice(reads, |read| Origin::of(trace, read, 0).is_some());
    let origins = slice
        .into_iter()
        .map(|read| Some((read, Origin::of(trace, read, 0)?)));
    origins.flatten().collect()
}

/// Whether a store's address depends on the hardware thread's number, from r0 or from sr0.
pub(super) fn is_addressed_by_slot(trace: &Trace, store: Node) -> bool {
    let sources = trace.sources(store);
    let address = sources.filter(|&own| trace.operand(own).purpose() == Some(Purpose::Address));
    let layout = &trace.described().layout;
    let slot = layout.find_parts(PartKind::ThreadId).next();
    let slot = slot.map(|(_, bytes)| storage::GRF.start + bytes.start.get());
    let reads_slot = |source: &Source| {
        matches!(source, Source::Register(own) if matches!(
            own.location,
            Location::Direct { register: Register::State(0), byte: 0..4 }
        ))
    };
    let slice = trace.slice(address.collect(), |_| false);
    slice.into_iter().any(|read| match trace.producer(read, 0) {
        Some(result) => trace.instruction(result.step).sources().any(reads_slot),
        None => Some(trace.operand(read).bytes().start) == slot,
    })
}

fn constant_fields<'a>(trace: &Trace<'a>) -> impl Iterator<Item = &'a Field> {
    (trace.described().layout.fields.iter()).filter(|own| own.kind.is_constant())
}

/// Each dword of constants that the thread is given or loads, with its origin.
fn constants(trace: &Trace) -> Vec<(Origin, u64)> {
    let bytes = constant_fields(trace).flat_map(|field| field.span().step_by(4));
    let delivered = bytes.map(|at| {
        (
            Origin::delivered(trace, at..at + 4),
            at as u64,
            qword(&trace.grfs, at),
        )
    });
    let results = (0..trace.steps.len()).filter(|&step| trace.instruction(step).send.is_some());
    let loaded = results
        .flat_map(|step| trace.nodes(step))
        .filter_map(|node| {
            let Some(Place::Memory(address)) = trace.place(node) else {
                return None;
            };
            let origin = Origin::loaded(trace, address)?;
            Some((
                origin,
                address,
                trace.dispatch.memory.get(address & !7).ok()?,
            ))
        });
    let all = delivered
        .chain(loaded)
        .map(|(origin, at, qword)| match origin.kind {
            Kind::Placement => (origin, qword),
            _ => (origin, qword >> (8 * (at & 4)) & u64::from(u32::MAX)),
        });
    all.collect()
}

/// The addresses among the thread's constants.
pub(super) fn pointers(trace: &Trace) -> impl Iterator<Item = GpuAddress> + use<> {
    let all = constants(trace).into_iter();
    all.filter_map(|(origin, value)| (origin.kind == Kind::Placement).then_some(value))
}

/// The fields that two threads of one width have in different registers, and then the constants
/// that they both read and that differ.
pub(super) fn differences(traces: Pair<&Trace>) -> Vec<Setting> {
    let layouts = traces.map(|own| &own.described().layout);
    let mut settings = Vec::new();
    if !layouts.map(|own| own.simd).differs() {
        let size = layouts.bad.generation.grf_size().get();
        let places = layouts.map(|layout| {
            BTreeMap::from_iter(layout.fields.iter().map(|field| {
                let (start, length) = (field.span().start, field.span().len());
                let place = match start % size {
                    0 => format!("{length} bytes at g{}", start / size),
                    byte => format!("{length} bytes at byte {byte} of g{}", start / size),
                };
                (Content::from(field).to_string(), place)
            }))
        });
        settings = state::settings(places);
        let position = |name: &str| {
            let mut fields = layouts.bad.fields.iter().chain(&layouts.good.fields);
            fields.position(|own| Content::from(own).to_string() == name)
        };
        settings.sort_by_cached_key(|own| position(&own.name));
    }
    let values = traces.map(|trace| {
        let all = constants(trace)
            .into_iter()
            .filter(|(own, _)| own.kind == Kind::Constant);
        BTreeMap::from_iter(all.map(|(own, value)| ((own.field.clone(), own.offset), (own, value))))
    });
    let read = traces.bad.read_dwords();
    for (key, (origin, bad)) in &values.bad {
        let is_read = (origin.delivered.as_ref()).is_none_or(|own| read.contains(&(own.start / 4)));
        if let Some((_, good)) = values
            .good
            .get(key)
            .filter(|(_, good)| is_read && good != bad)
        {
            settings.push(Setting {
                name: origin.name(),
                values: Pair { good, bad }.map(|&own| Some(Value::describe_dword(own as u32))),
            });
        }
    }
    settings
}

impl Trace<'_> {
    /// The dwords of the register file that the thread reads. Pushed data is padded with whatever
    /// lay beside it, so only these matter.
    fn read_dwords(&self) -> std::collections::HashSet<usize> {
        let nodes = (0..self.steps.len()).flat_map(|step| self.nodes(step));
        let reads = nodes
            .map(|node| self.operand(node))
            .filter(|own| !own.is_result());
        let bytes = reads.map(|own| storage::in_grf(own.bytes()));
        bytes
            .flat_map(|own| own.start / 4..own.end.div_ceil(4))
            .collect()
    }
}
