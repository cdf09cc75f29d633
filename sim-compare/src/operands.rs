//! An instruction's operands, as one value for each lane, and the memory that a message reaches.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use eusim_core::dispatch::{Bindings, GpuAddress};
use eusim_core::platform::Generation;
use eusim_eu::{Predication, Registers};
use eusim_isa::analysis::footprint::{Role, footprint, is_predicated, writes_flag};
use eusim_isa::analysis::{Value, storage};
use eusim_isa::message::{Access, Graphics, Message, Operation, Purpose, Shape, Space};
use eusim_isa::{InstIndex, Instruction, PredicateControl, Program};
use eusim_units::{Memory, Requester, SurfaceState};

use crate::dispatch::{ADDRESS_MASK, Executed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Use {
    /// Bytes of a register, in the role that the instruction's footprint gives them.
    Register(Role),
    Predicate,
    /// The flag bit that a conditional modifier writes.
    Condition,
}

/// Up to 64 bits that an instruction reads or writes.
#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub used: Use,
    /// Absent if all lanes share the operand.
    pub lane: Option<u8>,
    /// The bits, in eight times the numbering of [`storage`].
    pub bits: Range<u32>,
    /// How many earlier operands have the same use and lane.
    pub element: u16,
}

impl Operand {
    pub fn is_result(&self) -> bool {
        matches!(self.used, Use::Register(Role::Result) | Use::Condition)
    }

    pub fn purpose(&self) -> Option<Purpose> {
        match self.used {
            Use::Register(Role::Payload(purpose)) => Some(purpose),
            _ => None,
        }
    }

    pub fn bytes(&self) -> Range<usize> {
        self.bits.start as usize / 8..(self.bits.end as usize).div_ceil(8)
    }

    pub fn value(&self, registers: &Registers) -> u64 {
        let bits = registers.stored(self.bytes()) >> (self.bits.start % 8);
        bits & u64::MAX >> (64 - self.bits.len())
    }
}

pub(super) struct Footprint {
    pub operands: Vec<Operand>,
    pub message: Option<Message>,
}

impl Footprint {
    /// `value` gives the bytes of a0 or s0 that the operands depend on.
    pub fn new(
        generation: Generation,
        instruction: &Instruction,
        value: &dyn Fn(Range<usize>, Option<u8>) -> Value,
    ) -> Self {
        let mut pieces = Vec::new();
        let sent = footprint(generation, instruction, value, &mut pieces);
        let mut own = Self {
            operands: Vec::new(),
            message: sent.and_then(|sent| sent.message),
        };
        for piece in pieces {
            let bytes = piece.bytes();
            let size = if bytes.len() > 8 { 4 } else { 8 };
            for start in bytes.clone().step_by(size) {
                let bits = 8 * start as u32..8 * bytes.end.min(start + size) as u32;
                own.add(Use::Register(piece.role), piece.lane, bits);
            }
        }
        let register = 8 * storage::FLAGS.start as u32 + 32 * u32::from(instruction.flag / 2);
        let first = 16 * u32::from(instruction.flag % 2) + u32::from(instruction.channel_offset);
        let control = instruction.predicate.map(|own| own.control);
        if control.is_some_and(|own| own != PredicateControl::Normal) {
            own.add(Use::Predicate, None, register..register + 32);
        }
        for (used, is_used) in [
            (Use::Predicate, control == Some(PredicateControl::Normal)),
            (Use::Condition, writes_flag(instruction)),
        ] {
            for lane in (0..instruction.exec_size).filter(|_| is_used) {
                let bit = register + (first + u32::from(lane)) % 32;
                own.add(used, Some(lane), bit..bit + 1);
            }
        }
        own
    }

    fn add(&mut self, used: Use, lane: Option<u8>, bits: Range<u32>) {
        let earlier = (self.operands.iter()).rfind(|own| (own.used, own.lane) == (used, lane));
        let element = earlier.map_or(0, |own| own.element + 1);
        self.operands.push(Operand {
            used,
            lane,
            bits,
            element,
        });
    }

    /// Whether the instruction sends values out of the thread.
    pub fn is_output(&self) -> bool {
        match self.message {
            Some(Message::Memory(access)) => access.operation != Operation::Load,
            Some(Message::Block2d(block)) => block.operation() != Operation::Load,
            Some(Message::Texels(access)) => access.effect() != Operation::Load,
            Some(Message::Graphics(Graphics::Urb(access))) => access.is_write,
            Some(Message::Graphics(Graphics::TargetWrite(_) | Graphics::Spawn(_))) => true,
            _ => false,
        }
    }
}

/// The lanes of one execution of an instruction.
#[derive(Clone, Copy)]
pub(super) struct Lanes {
    /// The lanes that the execution mask leaves on.
    pub on: u32,
    /// The lanes that both the execution mask and the predicate leave on.
    pub working: u32,
}

impl Lanes {
    pub fn new(instruction: &Instruction, registers: &Registers, on: u32) -> Self {
        let predication = Predication::of(instruction).filter(|_| is_predicated(instruction));
        let holding = predication.map_or(u32::MAX, |own| own.holding(registers.flags()));
        let working = on & holding;
        Self { on, working }
    }

    pub fn touch(self, operand: &Operand) -> bool {
        let lanes = match operand.used {
            Use::Predicate => self.on,
            _ => self.working,
        };
        lanes & operand.lane.map_or(u32::MAX, |lane| 1 << (lane % 32)) != 0
    }
}

/// Where a message's element is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Memory(GpuAddress),
    Slm(u64),
    Scratch(u64),
}

/// Where the elements of one untyped message are.
pub(super) struct Addresses {
    access: Access,
    /// The address of the surface, if the message goes to one.
    pub surface: Option<GpuAddress>,
    lanes: Vec<Place>,
}

impl Addresses {
    /// Where an element of the message's data or response is.
    pub fn of(&self, operand: &Operand) -> Option<Place> {
        let is_element = match operand.purpose() {
            // An atomic such as an increment has no data, so its address stands for its element.
            Some(Purpose::Address) => {
                matches!(self.access.operation, Operation::Atomic(own) if own.operands() == 0)
            }
            Some(purpose) => purpose == Purpose::Data,
            None => operand.is_result(),
        };
        is_element.then_some(())?;
        let (lane, element) = (operand.lane.unwrap_or(0).into(), operand.element.into());
        let (first, offset) = match self.access.shape {
            Shape::Block { .. } => (0, 4 * (lane + element * self.access.lanes().max(1))),
            Shape::Scattered {
                memory_size,
                components,
                ..
            } => {
                let component = (0..8).filter(|at| components >> at & 1 != 0).nth(element);
                (lane, component.unwrap_or(0) * usize::from(memory_size))
            }
        };
        let moved = |start: u64| start.wrapping_add(offset as u64);
        Some(match *self.lanes.get(first)? {
            Place::Memory(start) => Place::Memory(moved(start) & ADDRESS_MASK),
            Place::Slm(start) => Place::Slm(moved(start)),
            Place::Scratch(start) => Place::Scratch(moved(start)),
        })
    }
}

/// Works out the operands of one kernel of a dispatch, for all its threads.
pub(super) struct Decoder {
    pub program: Arc<Program>,
    memory: Arc<Memory>,
    bindings: Bindings,
    /// The footprint of each instruction, or `None` if it depends on a register's value.
    fixed: Vec<OnceLock<Option<Arc<Footprint>>>>,
}

impl Decoder {
    pub fn new(dispatch: &Executed, kernel: usize) -> Arc<Self> {
        let program = dispatch.code[kernel].kernel.program().clone();
        Arc::new(Self {
            fixed: Vec::from_iter(program.instructions.iter().map(|_| OnceLock::new())),
            program,
            memory: dispatch.memory.clone(),
            bindings: *dispatch.bindings(kernel),
        })
    }

    pub fn instruction(&self, index: InstIndex) -> &Instruction {
        &self.program.instructions[index.get()].1
    }

    pub fn footprint(&self, index: InstIndex, registers: &Registers) -> Arc<Footprint> {
        let depends = Cell::new(false);
        let resolve = || {
            let value = |bytes, _| {
                depends.set(true);
                Value::exactly(registers.stored(bytes) as u32)
            };
            let generation = self.program.isa.generation;
            Arc::new(Footprint::new(generation, self.instruction(index), &value))
        };
        let fixed =
            self.fixed[index.get()].get_or_init(|| Some(resolve()).filter(|_| !depends.get()));
        fixed.clone().unwrap_or_else(resolve)
    }

    pub fn addresses(&self, footprint: &Footprint, registers: &Registers) -> Option<Addresses> {
        let Some(Message::Memory(access)) = footprint.message else {
            return None;
        };
        let payload = addressing_payload(&access, footprint, registers);
        let space = access.space_for(&payload);
        let surface = surface_state(&self.memory, &self.bindings, space).map(|own| own.base());
        let lanes = match access.shape {
            Shape::Scattered { lanes, .. } => lanes.into(),
            Shape::Block { .. } => 1,
        };
        let lanes = (0..lanes).map(|lane| {
            let offset = access.lane_address(&payload, lane);
            match space {
                Space::Slm => Place::Slm(offset),
                Space::Scratch | Space::SurfaceState(_) => Place::Scratch(offset),
                Space::Stateless => {
                    Place::Memory(self.bindings.bases.general_state.wrapping_add(offset))
                }
                _ => Place::Memory(surface.unwrap_or(0).wrapping_add(offset)),
            }
        });
        Some(Addresses {
            access,
            surface,
            lanes: lanes.collect(),
        })
    }
}

/// The state of a surface in a binding table, or of a bindless one.
pub(super) fn surface_state(
    memory: &Memory,
    bindings: &Bindings,
    space: Space,
) -> Option<SurfaceState> {
    matches!(space, Space::BindingTable(_) | Space::Bindless(_)).then_some(())?;
    let requester = Requester {
        memory,
        bindings,
        slm: &mut [],
        hardware_thread: 0,
    };
    requester.surface_state(space).ok()
}

/// A message's payload with only its header and addresses filled in. The footprint lists those in
/// the order in which the access does.
fn addressing_payload(access: &Access, footprint: &Footprint, registers: &Registers) -> Vec<u8> {
    let mut payload = vec![0; access.payload_size()];
    let of_lanes = (0..access.lanes()).flat_map(|lane| access.lane_payload(lane));
    let places = access.shared_payload().chain(of_lanes);
    let places = places.filter(|(purpose, _)| *purpose != Purpose::Data);
    let operands = footprint.operands.iter();
    let operands = operands.filter(|own| own.purpose().is_some_and(|own| own != Purpose::Data));
    for ((_, bytes), operand) in places.zip(operands) {
        let value = operand.value(registers).to_le_bytes();
        (payload[bytes].iter_mut().zip(value)).for_each(|(to, byte)| *to = byte);
    }
    payload
}
