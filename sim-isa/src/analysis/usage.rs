//! What a shader uses, gathered from the instructions that can run.

use std::collections::{BTreeMap, BTreeSet};

use eusim_core::size::{Bytes, Grfs};
use serde::Serialize;

use super::Pressure;
use super::flow::Flow;
use super::footprint::Role;
use super::scratch::all_name_scratch_surface;
use super::sites::Sites;
use super::storage;
use crate::message::{Access, Message, Operation, Purpose, Space};
use crate::{Location, Register, Source};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SurfaceUse {
    pub read: bool,
    pub written: bool,
    pub atomic: bool,
}

/// What a shader uses. The counts are of instructions, not of their executions.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub instructions: u32,
    /// One past the highest channel that a masked instruction has.
    pub channels: u8,
    /// How many different registers the code names.
    pub registers: Grfs,
    /// One past the highest register that the code names.
    pub register_extent: Grfs,
    /// How each surface is used, by binding table index.
    pub surfaces: BTreeMap<u8, SurfaceUse>,
    /// Bindless surfaces, and those whose index is computed.
    pub computed_surfaces: Option<SurfaceUse>,
    /// Memory reached by address.
    pub stateless: Option<SurfaceUse>,
    pub slm: Option<SurfaceUse>,
    pub barriers: u32,
    pub atomics: u32,
    /// Stores to scratch. Private arrays that are kept there count too.
    pub spills: u32,
    /// Loads from scratch.
    pub fills: u32,
    /// How many sends there are of each kind of message.
    pub messages: BTreeMap<String, u32>,
    /// The dwords of the thread header, r0, whose values are used.
    pub header_dwords: Vec<u8>,
    /// The state that is read from architecture registers.
    pub system_values: BTreeSet<&'static str>,
}

impl Usage {
    pub(super) fn new(flow: &Flow, sites: &Sites, pressure: &Pressure) -> Self {
        let mut usage = Self::default();
        let size = sites.generation.grf_size();
        let mut named = vec![false; sites.extent / size.get()];
        let names_scratch = all_name_scratch_surface(sites.sites.iter().map(|s| s.instruction));
        let blocks = flow.blocks.iter().filter(|block| block.reachable);
        for at in blocks.flat_map(|block| block.instructions.clone()) {
            let instruction = sites.sites[at].instruction;
            usage.instructions += 1;
            if !instruction.no_mask {
                let end = (instruction.channel_offset).saturating_add(instruction.exec_size);
                usage.channels = usage.channels.max(end);
            }
            for piece in sites.merged_pieces(at).filter(|piece| piece.certain) {
                let bytes = storage::in_grf(piece.bytes());
                named[bytes.start / size.get()..bytes.end.div_ceil(size.get())].fill(true);
            }
            let system_values = instruction.sources().filter_map(system_value);
            usage.system_values.extend(system_values);
            usage.count_message(sites, at, names_scratch[at]);
        }
        usage.registers = Grfs(named.iter().filter(|&&named| named).count() as u32);
        let highest = named.iter().rposition(|&named| named);
        usage.register_extent = Grfs(highest.map_or(0, |highest| highest as u32 + 1));
        let is_read = |&dword: &u32| {
            let bytes = Bytes(dword * 4)..Bytes(dword * 4 + 4);
            pressure.last_use(bytes).is_some()
        };
        let dwords = (0..size.0 / 4).filter(is_read);
        usage.header_dwords = dwords.map(|dword| dword as u8).collect();
        usage
    }

    fn count_message(&mut self, sites: &Sites, at: usize, names_scratch_surface: bool) {
        let Some(mut sent) = sites.sent(at) else {
            return;
        };
        match &mut sent.message {
            Some(Message::Memory(access)) => {
                if has_scratch_base(sites, at, access) {
                    access.space = Space::Scratch;
                }
                if let (Space::SurfaceState(offset), Operation::Load) =
                    (access.space, access.operation)
                    && !names_scratch_surface
                {
                    // A load from a surface state other than scratch counts as a computed surface.
                    access.space = Space::Bindless(offset);
                }
                self.count_access(access.space, access.operation, sent.exact);
            }
            Some(Message::Block2d(block)) => {
                self.count_access(Space::Flat, block.operation(), true)
            }
            Some(Message::Texels(access)) => {
                self.count_access(access.surface, access.effect(), sent.exact)
            }
            Some(Message::Barrier) => self.barriers += 1,
            _ => {}
        }
        let kind = sent.message.map_or("unknown".into(), |m| m.to_string());
        *self.messages.entry(kind).or_default() += 1;
    }

    fn count_access(&mut self, space: Space, operation: Operation, exact: bool) {
        let surface = match space {
            Space::Scratch | Space::SurfaceState(_) => {
                match operation {
                    Operation::Load => self.fills += 1,
                    _ => self.spills += 1,
                }
                return;
            }
            Space::BindingTable(index) if exact => self.surfaces.entry(index).or_default(),
            Space::BindingTable(_) | Space::Bindless(_) => {
                self.computed_surfaces.get_or_insert_default()
            }
            Space::Stateless | Space::Flat => self.stateless.get_or_insert_default(),
            Space::Slm => self.slm.get_or_insert_default(),
        };
        match operation {
            Operation::Load => surface.read = true,
            Operation::Store => surface.written = true,
            Operation::Atomic(_) => {
                surface.atomic = true;
                self.atomics += 1;
            }
        }
    }
}

/// Mesa reaches scratch with ordinary stateless messages, by putting the thread's slot in the
/// header's base. Every other stateless message has that base cleared.
fn has_scratch_base(sites: &Sites, at: usize, access: &Access) -> bool {
    let header = sites.reads(at);
    let mut fields = header.filter(|piece| piece.role == Role::Payload(Purpose::Header));
    let base = fields.nth(access.header.global_offset.into());
    access.header.base && base.is_some_and(|base| sites.value(at, base.bytes(), None).max > 0x3ff)
}

fn system_value(source: &Source) -> Option<&'static str> {
    let Source::Register(source) = source else {
        return None;
    };
    let Location::Direct { register, byte } = source.location else {
        return None;
    };
    match (register, byte / 4) {
        (Register::State(0), 0) => Some("hardware thread ID"),
        (Register::State(0), 2) => Some("dispatch mask"),
        (Register::State(0), 3) => Some("vector mask"),
        (Register::State(_), _) => Some("thread state"),
        (Register::ChannelEnable, _) => Some("channel enables"),
        (Register::Timestamp, _) => Some("timestamp"),
        (Register::Ip, _) => Some("instruction pointer"),
        _ => None,
    }
}
