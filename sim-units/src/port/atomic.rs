//! What an atomic does to one element.

use std::ops::Range;

use eusim_isa::message::{AtomicOp, Shape};
use half::f16;

use super::request::Request;

#[derive(Clone, Copy)]
pub(super) struct Atomic {
    pub op: AtomicOp,
    /// The element's size: 2, 4 or 8 bytes.
    pub size: u8,
    pub operands: [u64; 2],
}

/// Where an atomic message's lanes have their operands in the payload, and their responses in the
/// registers.
#[derive(Clone, Copy)]
pub(super) struct AtomicSlots {
    pub op: AtomicOp,
    pub size: u8,
    pub slot: usize,
    pub operands: [Option<usize>; 2],
    pub response: Option<usize>,
}

impl AtomicSlots {
    #[inline(always)]
    pub fn new(request: &Request, op: AtomicOp) -> Self {
        let access = request.access;
        let Shape::Scattered {
            memory_size,
            register_size,
            stride,
            ..
        } = access.shape
        else {
            unreachable!("an atomic has an address for each lane");
        };
        let start = |index: usize| usize::from(access.data_at) + index * usize::from(stride);
        Self {
            op,
            size: memory_size,
            slot: register_size.into(),
            operands: [0, 1].map(|index| (index < op.operands()).then(|| start(index))),
            response: access
                .response_at
                .map(|at| request.response.start + usize::from(at)),
        }
    }

    /// A lane's atomic, and the register bytes for its response: none if the old value is dropped.
    #[inline(always)]
    pub fn of_lane(&self, payload: &[u8], lane: usize) -> (Atomic, Range<usize>) {
        let (Self { op, size, slot, .. }, [first, second]) = (*self, self.operands);
        let operand = |at: Option<usize>| {
            at.map_or(0, |at| element(&payload[at + lane * slot..][..size.into()]))
        };
        let response = self
            .response
            .map_or(0..0, |at| at + lane * slot..at + (lane + 1) * slot);
        (
            Atomic {
                op,
                size,
                operands: [operand(first), operand(second)],
            },
            response,
        )
    }
}

#[inline(always)]
pub(super) fn element(bytes: &[u8]) -> u64 {
    match bytes.try_into() {
        Ok(dword) => u32::from_le_bytes(dword).into(),
        _ => bytes
            .iter()
            .rfold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

#[inline(always)]
pub(super) fn set_element(bytes: &mut [u8], value: u64) {
    match bytes.as_chunks_mut() {
        ([dword], []) => *dword = (value as u32).to_le_bytes(),
        _ => (bytes.iter_mut().zip(value.to_le_bytes())).for_each(|(byte, new)| *byte = new),
    }
}

impl Atomic {
    /// Updates the element, and gives the value to return.
    #[inline(always)]
    pub fn apply(&self, target: &mut [u8]) -> u64 {
        let old = element(target);
        set_element(target, self.updated(old));
        if self.op == AtomicOp::PreDec {
            element(target)
        } else {
            old
        }
    }

    #[inline(always)]
    fn updated(&self, old: u64) -> u64 {
        let [first, second] = self.operands;
        let signed = |value: u64| (value << (64 - 8 * self.size)) as i64;
        let first_if = |condition| if condition { first } else { old };
        let float = |bits| self.float(bits);
        match self.op {
            AtomicOp::Load => old,
            AtomicOp::Store => first,
            AtomicOp::Inc => old.wrapping_add(1),
            AtomicOp::Dec | AtomicOp::PreDec => old.wrapping_sub(1),
            AtomicOp::Add => old.wrapping_add(first),
            AtomicOp::Sub => old.wrapping_sub(first),
            AtomicOp::RevSub => first.wrapping_sub(old),
            AtomicOp::Smin => first_if(signed(first) < signed(old)),
            AtomicOp::Smax => first_if(signed(first) > signed(old)),
            AtomicOp::Umin => old.min(first),
            AtomicOp::Umax => old.max(first),
            AtomicOp::And => old & first,
            AtomicOp::Or => old | first,
            AtomicOp::Xor => old ^ first,
            AtomicOp::CmpXchg if old == first => second,
            AtomicOp::FcmpXchg if float(old) == float(first) => second,
            AtomicOp::CmpXchg | AtomicOp::FcmpXchg => old,
            AtomicOp::Fadd => self.bits(float(old) + float(first)),
            AtomicOp::Fsub => self.bits(float(old) - float(first)),
            // A signalling NaN beats everything, and a number beats a quiet one.
            AtomicOp::Fmin | AtomicOp::Fmax if self.signals(old) || self.signals(first) => {
                first_if(!self.signals(old))
            }
            AtomicOp::Fmin => first_if(float(first) < float(old) || float(old).is_nan()),
            AtomicOp::Fmax => first_if(float(first) > float(old) || float(old).is_nan()),
        }
    }

    fn signals(&self, bits: u64) -> bool {
        let quiet = match self.size {
            2 => 9,
            4 => 22,
            _ => 51,
        };
        self.float(bits).is_nan() && bits >> quiet & 1 == 0
    }

    /// Widens an element to a double, in which a sum of singles or halves can be taken and then
    /// rounded again without error.
    fn float(&self, bits: u64) -> f64 {
        match self.size {
            2 => f16::from_bits(bits as u16).into(),
            4 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    fn bits(&self, value: f64) -> u64 {
        // Hosts differ in which NaN they produce, so use a fixed one.
        let value = if value.is_nan() {
            f64::from_bits(0x7ff8 << 48)
        } else {
            value
        };
        match self.size {
            2 => f16::from_f32(value as f32).to_bits().into(),
            4 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }
}
