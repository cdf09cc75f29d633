//! The flag bits of an instruction's lanes: predicates read them and conditions write them.

use eusim_isa::{Instruction, Predicate, PredicateControl};

use crate::registers::{FLAGS, first_lanes, get, set};

/// For groups of 1, 2, 4, 8, 16 and 32 channels, a mask of the first bit of each group.
const GROUP_STARTS: [u32; 6] = [!0, 0x5555_5555, 0x1111_1111, 0x0101_0101, 0x0001_0001, 1];

/// The part of a 32-bit flag register that belongs to an instruction.
#[derive(Clone, Copy)]
pub(crate) struct FlagBits {
    pub at: usize,
    /// The bit of the flag register that belongs to lane 0.
    pub shift: u32,
}

impl FlagBits {
    pub fn of(instruction: &Instruction) -> Self {
        let flag = usize::from(instruction.flag);
        let shift = 16 * (flag as u32 % 2) + u32::from(instruction.channel_offset);
        Self {
            at: FLAGS + 4 * (flag / 2),
            shift: shift % 32,
        }
    }

    #[inline(always)]
    pub fn write(self, file: &mut [u8], values: u32, lanes: u32) {
        let old: u32 = get(file, self.at);
        set(
            file,
            self.at,
            old & !(lanes << self.shift) | (values & lanes) << self.shift,
        );
    }
}

#[derive(Clone, Copy)]
pub struct Predication {
    pub(crate) flag: FlagBits,
    pub(crate) form: PredicateForm,
    pub(crate) inversion: u32,
}

#[derive(Clone, Copy)]
pub(crate) enum PredicateForm {
    EachLane,
    /// The predicate holds in every lane if any of these `bits` of the flag register differs from
    /// `unlike`. "All are set" is the inverse of "any differs from ones".
    Any {
        bits: u32,
        unlike: u32,
    },
    Combined(PredicateControl),
}

impl Predication {
    pub fn of(instruction: &Instruction) -> Option<Self> {
        let Predicate { control, inverse } = instruction.predicate?;
        let (flag, count) = (FlagBits::of(instruction), instruction.exec_size);
        let group = |size: u8| first_lanes(size.into()) << (flag.shift & !(u32::from(size) - 1));
        let own = first_lanes(count.into()) << flag.shift;
        let (any, all) = (
            |bits| (PredicateForm::Any { bits, unlike: 0 }, inverse),
            |bits| (PredicateForm::Any { bits, unlike: bits }, !inverse),
        );
        let (form, inverse) = match control {
            PredicateControl::Normal => (PredicateForm::EachLane, inverse),
            PredicateControl::Any => any(own),
            PredicateControl::All => all(own),
            PredicateControl::AnyH(size) if size >= count => any(group(size)),
            PredicateControl::AllH(size) if size >= count => all(group(size)),
            _ => (PredicateForm::Combined(control), inverse),
        };
        Some(Self {
            flag,
            form,
            inversion: if inverse { !0 } else { 0 },
        })
    }

    /// The lanes for which the predicate holds.
    #[inline(always)]
    pub(crate) fn lanes(&self, file: &[u8]) -> u32 {
        let flags: u32 = get(file, self.flag.at);
        let holds = match self.form {
            PredicateForm::EachLane => flags >> self.flag.shift,
            PredicateForm::Any { bits, unlike } => u32::from(flags & bits != unlike).wrapping_neg(),
            PredicateForm::Combined(control) => {
                combined(control, flags, get(file, FLAGS)) >> self.flag.shift
            }
        };
        holds ^ self.inversion
    }

    /// The lanes for which the predicate holds, given the bytes of f0 to f3.
    #[inline]
    pub fn holding(&self, flags: [u8; 16]) -> u32 {
        const { assert!(FLAGS == 0) };
        self.lanes(&flags)
    }
}

/// Evaluates a predicate that combines several flag bits. The result has a bit for each channel.
#[inline(never)]
fn combined(control: PredicateControl, flags: u32, [f0, f1]: [u32; 2]) -> u32 {
    let any_in_group = |bits: u32, size: u8| {
        let group = first_lanes(size.into());
        let gathered = (0..size.ilog2()).fold(bits, |bits, step| bits | bits >> (1 << step));
        (gathered & GROUP_STARTS[size.ilog2() as usize]) * group
    };
    match control {
        PredicateControl::AnyV => f0 | f1,
        PredicateControl::AllV => f0 & f1,
        PredicateControl::AnyH(size) => any_in_group(flags, size),
        PredicateControl::AllH(size) => !any_in_group(!flags, size),
        PredicateControl::Replicate(channel) => (flags >> channel & 0x1111_1111) * 0xf,
        PredicateControl::Normal | PredicateControl::Any | PredicateControl::All => {
            unreachable!("{control:?} has a form of its own")
        }
    }
}
