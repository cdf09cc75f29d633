//! Which instructions are the same but for bits that mean nothing.

use super::defaults::{NULL, PAYLOAD_REGION};
use super::names;
use crate::{DataType, Descriptor, Instruction, Opcode, Region, Send, Source};

const SLM: u8 = 14;
const CACHE_CONTROL: u32 = 0xf << 16;

impl Instruction {
    /// Whether two instructions differ only in bits that the hardware ignores, which Mesa 26.2's
    /// text also leaves out: how a region is spelled, the type of a null source or of a payload,
    /// the type of a constant that is only copied, and a flag that is not used. iga also leaves out
    /// SLM's cache controls, and BranchCtrl where it has no effect.
    pub fn is_equivalent(&self, other: &Self) -> bool {
        self == other || self.normalised() == other.normalised()
    }

    fn normalised(mut self) -> Self {
        let (is_send, lanes) = (self.send.is_some(), usize::from(self.exec_size));
        for source in self.src.iter_mut().flatten() {
            let Source::Register(register) = source else {
                continue;
            };
            let region = register.region;
            let stride = if lanes > 1 { region.element(1) } else { 0 };
            if is_send || register.location == NULL {
                *source = Source::plain(register.location, DataType::Ud, PAYLOAD_REGION);
            } else if region.vertical.is_some()
                && (0..lanes).all(|lane| region.element(lane) == lane * stride)
            {
                register.region = Region::new(stride as u8, 1, 0);
            }
        }
        if let Some(dst) = self.dst.as_mut().filter(|_| is_send) {
            (dst.ty, dst.stride) = (DataType::Ud, 1);
        }
        // Before Gen12, Mesa retypes these moves after it has printed them, to compact them.
        if let (Opcode::Mov, None, Some(dst), Some(Source::Immediate { ty, bits })) =
            (self.opcode, self.condition, &mut self.dst, &mut self.src[0])
        {
            match (dst.ty, *ty, *bits) {
                (DataType::D, DataType::D, _) => (dst.ty, *ty) = (DataType::Ud, DataType::Ud),
                (_, DataType::Vf, 0) => *ty = DataType::F,
                _ => {}
            }
        }
        if let Some(Send {
            sfid: SLM,
            descriptor: Descriptor::Immediate(bits),
            ..
        }) = &mut self.send
        {
            *bits &= !CACHE_CONTROL;
        }
        self.options.branch_control &=
            matches!(self.opcode, Opcode::If | Opcode::Else | Opcode::Goto);
        // A `send` writes no accumulator, and on Gen12 that bit says how fused EUs share it.
        self.options.acc_write &= !is_send;
        if self.predicate.is_none() && names::has_embedded_condition(self.opcode) {
            self.flag = 0;
        }
        self
    }
}
