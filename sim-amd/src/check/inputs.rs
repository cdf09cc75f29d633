//! Follows the preloaded registers and the scratch descriptor, and judges each use of them.

use eusim_core::layout::WaveField;

use super::Context;
use crate::Layout;
use crate::isa::memory::Space;
use crate::isa::operand::{Operand, Register};
use crate::isa::vector::Shape;
use crate::isa::{Instruction, Kind};
use crate::runtime::GLOBAL_TABLE;
use crate::wave::Registers;
use crate::wave::access::scalar_address;

/// What an SGPR holds, as far as that is a part of the launch.
#[derive(Clone, Copy, PartialEq)]
enum Tag {
    /// A dword of a field.
    Input(WaveField, u8),
    /// A word of the scratch descriptor, however it was got.
    Descriptor(u8),
    /// The wave's offset, or a sum with it that is no descriptor.
    WaveOffset,
}

impl Tag {
    fn describe(self) -> String {
        match self {
            Self::Input(field, _) if field.registers() == 1 => field.to_string(),
            Self::Input(field, dword) => format!("dword {dword} of {field}"),
            Self::Descriptor(word) => format!("word {word} of the scratch descriptor"),
            Self::WaveOffset => "the wave's scratch offset".into(),
        }
    }

    /// Whether the value may be an operand of a multiplication or a shift.
    fn is_number(self) -> bool {
        use WaveField::{
            DispatchPtr, FlatScratchInit, GlobalTablePtr, KernargSegmentPtr, QueuePtr,
        };
        !matches!(
            self,
            Self::Input(
                DispatchPtr | QueuePtr | KernargSegmentPtr | FlatScratchInit | GlobalTablePtr,
                _
            )
        )
    }
}

pub(super) struct Inputs {
    tags: [Option<Tag>; 128],
    /// The offset of the instruction that last wrote each register.
    writers: [Option<u32>; Register::COUNT],
    /// A bit for each SGPR that is to get one of the descriptor's last two words. Those are
    /// constants, which a prologue writes once, after it has set up the first word.
    awaited: u128,
}

impl Inputs {
    pub fn new(layout: &Layout) -> Self {
        let tags = std::array::from_fn(|number| {
            layout
                .at(Register::Scalar(number as u8))
                .map(|(field, dword)| match field {
                    WaveField::PrivateSegmentBuffer | WaveField::ImplicitBufferPtr => {
                        Tag::Descriptor(dword)
                    }
                    WaveField::WavefrontOffset => Tag::WaveOffset,
                    _ => Tag::Input(field, dword),
                })
        });
        Self {
            tags,
            writers: [None; Register::COUNT],
            awaited: 0,
        }
    }

    fn tag(&self, register: Register) -> Option<Tag> {
        *self.tags.get(register.index())?
    }

    fn first_tag(&self, operand: Operand) -> Option<Tag> {
        self.tag(operand.registers().next()?)
    }

    fn adds_offset(&self, instruction: &Instruction) -> bool {
        let is_offset = |&own: &Operand| self.first_tag(own) == Some(Tag::WaveOffset);
        instruction.name == "s_add_u32" && instruction.src.iter().any(is_offset)
    }

    /// Judges an instruction's sources, and gives whether it goes through the scratch descriptor.
    pub fn step(
        &mut self,
        context: &mut Context,
        instruction: &Instruction,
        registers: &Registers,
    ) -> bool {
        for (index, operand) in instruction.src.into_iter().enumerate() {
            for (dword, register) in (0..).zip(operand.registers()) {
                if self.writers[register.index()].is_none() && is_misplaced(context, register) {
                    continue;
                }
                let misused = self
                    .tag(register)
                    .filter(|&tag| !self.suits(tag, instruction, (index, dword)));
                misused
                    .into_iter()
                    .for_each(|tag| self.report_misuse(context, register, tag));
            }
        }
        let base = instruction.src[Instruction::BASE];
        let is_scratch = base
            .registers()
            .any(|own| matches!(self.tag(own), Some(Tag::Descriptor(_))));
        // A descriptor that was preloaded whole is only ever copied, as for a call.
        let is_preloaded = context
            .layout
            .find(WaveField::PrivateSegmentBuffer)
            .is_some();
        let is_constant = matches!(instruction.src[0], Operand::Constant(..));
        let sets_up_descriptor = (is_constant || !is_preloaded) && !self.adds_offset(instruction);
        let tags = Vec::from_iter((0..).zip(instruction.dst.registers()).map(
            |(dword, register)| self.result(context, instruction, registers, (register, dword)),
        ));
        for (register, tag) in instruction
            .writes()
            .zip(tags.into_iter().chain(std::iter::repeat(None)))
        {
            self.writers[register.index()] = Some(instruction.offset);
            let own = 1u128.unbounded_shl(register.index() as u32);
            self.awaited &= !own;
            if tag == Some(Tag::Descriptor(0)) && sets_up_descriptor {
                self.awaited |= own << 2 | own << 3;
            }
            self.tags
                .get_mut(register.index())
                .into_iter()
                .for_each(|own| *own = tag);
        }
        is_scratch
    }

    /// Whether a value can be meant as `dword` of the source with this `index`.
    fn suits(&self, tag: Tag, instruction: &Instruction, (index, dword): (usize, u8)) -> bool {
        use WaveField::{DispatchPtr, GlobalTablePtr, KernargSegmentPtr, QueuePtr, UserData};
        let name = instruction.name;
        match (tag, instruction.kind) {
            _ if name.starts_with("s_mov_") => true,
            (_, Kind::Vector(op, _)) if op.shape == Shape::WriteLane => true,
            (Tag::Input(UserData, _), _) => true,
            (_, Kind::Memory(access)) if index == Instruction::BASE => match (tag, access.space) {
                (Tag::Descriptor(word), Space::Buffer) => word == dword,
                // Mesa's graphics stages load their descriptor through the pointer.
                (
                    Tag::Input(DispatchPtr | QueuePtr | KernargSegmentPtr | GlobalTablePtr, own),
                    Space::Constant | Space::Global,
                ) => own == dword,
                _ => false,
            },
            (Tag::WaveOffset, Kind::Memory(_)) => true,
            (Tag::WaveOffset, _) => {
                ["s_add_u32", "s_add_i32", "s_lshr_b32", "s_setreg_b32"].contains(&name)
            }
            (Tag::Descriptor(0), _) if self.adds_offset(instruction) => true,
            (Tag::Descriptor(1), _) if name == "s_addc_u32" => true,
            // A prologue patches the descriptor's other bits in place.
            (Tag::Descriptor(_), Kind::Scalar(_)) => {
                instruction.src[index] == instruction.dst
                    && ["s_add", "s_bitset", "s_and_", "s_or_"]
                        .iter()
                        .any(|own| name.starts_with(own))
                    && (name != "s_add_u32" || tag == Tag::Descriptor(0))
                    && (name != "s_add_i32")
            }
            (Tag::Descriptor(_), _) => false,
            _ => {
                tag.is_number()
                    || !["_mul", "_mad", "_lshl"]
                        .iter()
                        .any(|own| name.contains(own))
            }
        }
    }

    /// The tag of one register of an instruction's destination.
    fn result(
        &self,
        context: &Context,
        instruction: &Instruction,
        registers: &Registers,
        (register, dword): (Register, u8),
    ) -> Option<Tag> {
        let [a, b] = [0, 1].map(|index| self.first_tag(instruction.src[index]));
        let is_descriptor = |tag: &Tag| matches!(tag, Tag::Descriptor(_));
        match (instruction.kind, instruction.src[0]) {
            (Kind::Memory(access), _) if access.is_scalar() => {
                let within =
                    scalar_address(registers, instruction, &access).wrapping_sub(GLOBAL_TABLE);
                (within < 32).then_some(Tag::Descriptor((within as u8 / 4 + dword) % 4))
            }
            (Kind::Scalar(_), Operand::Constant(..)) if instruction.name == "s_mov_b32" => {
                let relocated = context
                    .runtime
                    .linked
                    .descriptor_words
                    .get(&(instruction.offset + 4))
                    .copied();
                let word = register.index() % 4;
                let is_rest = self.awaited.unbounded_shr(register.index() as u32) & 1 != 0;
                relocated
                    .or(is_rest.then_some(word as u8))
                    .map(Tag::Descriptor)
            }
            (Kind::Scalar(_), source) if instruction.name.starts_with("s_mov_") => {
                self.tag(source.registers().nth(dword.into())?)
            }
            _ if instruction.name == "s_addc_u32" => {
                Some(Tag::Descriptor(1)).filter(|&high| [a, b].contains(&Some(high)))
            }
            _ if self.adds_offset(instruction) => {
                let is_flat = [a, b].iter().any(|own| {
                    matches!(own, Some(Tag::Input(WaveField::FlatScratchInit, _)) | None)
                });
                [a, b]
                    .into_iter()
                    .flatten()
                    .find(is_descriptor)
                    .or((!is_flat).then_some(Tag::WaveOffset))
            }
            (Kind::Scalar(_), _) if instruction.src.contains(&instruction.dst) => {
                self.tag(register).filter(is_descriptor)
            }
            _ => None,
        }
    }

    fn report_misuse(&self, context: &mut Context, register: Register, tag: Tag) {
        let (held, delivered) = (tag.describe(), context.layout.at(register).map(|own| own.0));
        match (self.writers[register.index()], delivered, tag) {
            (Some(writer), Some(field), Tag::Descriptor(_) | Tag::WaveOffset) if field != WaveField::PrivateSegmentBuffer => {
                context.report("overwritten-payload", Some(field), |_| [
                    format!("{register} was preloaded with {field}, and the instruction at {writer:#06x} replaced that with {held} before this use"),
                    "keep the scratch descriptor and the wave's offset out of the preloaded registers that are still needed".into(),
                ])
            }
            _ => {
                let field = if let Tag::Input(field, _) = tag { Some(field) } else { delivered };
                context.report("wrong-field", field, |_| [
                    format!("{register} holds {held}, which cannot be meant here"),
                    "compare the registers that the code expects with `eusim inspect`'s layout".into(),
                ])
            }
        }
    }
}

/// Reports a read of a register in which the code expects another field than the launch put there.
fn is_misplaced(context: &mut Context, register: Register) -> bool {
    let Some(assumed) = context.assumed.as_ref().and_then(|own| own.at(register)) else {
        return false;
    };
    let (field, delivered) = (assumed.0, context.layout.at(register));
    if delivered == Some(assumed) {
        return false;
    }
    let code = if delivered.is_some() {
        "wrong-field"
    } else {
        "undelivered-read"
    };
    context.report(code, Some(field), |context| {
        let held = delivered.map_or("nothing is preloaded".into(), |own| format!("the launch has {}", own.0));
        let help = match context.layout.find(field) {
            Some(place) => format!("{field} is in {place}; the switches before it are not those that the code was compiled for"),
            None => format!("turn on {field}, or compile without it"),
        };
        [format!("the code reads {register} for {field}, where {held}"), help]
    });
    true
}
