//! A thread's registers, in one array, so that an operand of any kind is just an offset.

use std::ops::Range;

use bytemuck::Pod;
use eusim_core::bits::{Bits, bit, bits};
use eusim_core::platform::Generation;
use eusim_core::size::Bytes;
use eusim_isa::Register;
use eusim_isa::analysis::storage;

pub(crate) const FLAGS: usize = 0;
pub(crate) const CONTROL: usize = 32;
/// The per-lane outcome of a comparison or predicate, on its way to a selection.
pub(crate) const CHOICE: usize = 48;
pub(crate) const CHANNEL_ENABLE: usize = 52;
pub(crate) const IP: usize = 56;
pub(crate) const ADDRESS: usize = 64;
pub(crate) const STATE: usize = 128;
pub(crate) const MESSAGE_CONTROL: usize = 160;
pub(crate) const TIMESTAMP: usize = 192;
pub(crate) const SCALAR: usize = 256;
pub(crate) const ACCUMULATORS: usize = 320;
const ACCUMULATOR_COUNT: u8 = 10;
/// The size of all the accumulators. Their dword channels have 64 bits, and each upper half is
/// stored this far above the lower.
pub(crate) const ACCUMULATOR_BYTES: usize = 64 * ACCUMULATOR_COUNT as usize;
const NULL: usize = ACCUMULATORS + 2 * ACCUMULATOR_BYTES;
/// The start of the space for values that live only between the steps of one instruction.
pub(crate) const TEMPORARIES: usize = NULL + 256;
pub(crate) const GRFS: usize = TEMPORARIES + 24 * 256;
/// Spare bytes after the last register. A vector load of a short operand reads past the operand, by
/// less than this.
const PADDING: usize = 512;

/// cr0's alternate floating-point mode. Singles follow the rules of assembly programs and not IEEE
/// 754: an infinite result becomes the largest finite one, and `log`, `rsq` and `sqrt` take their
/// source's magnitude.
pub(crate) const ALTERNATE_FLOATS: Bits = bit(0);
pub(crate) const ROUNDING_MODE: Bits = bits(5, 4);
pub(crate) const RETAIN_DOUBLE_DENORMALS: Bits = bit(6);
pub(crate) const RETAIN_SINGLE_DENORMALS: Bits = bit(7);
pub(crate) const RETAIN_HALF_DENORMALS: Bits = bit(10);
/// The bit of cr0 that makes float-to-integer conversions follow the rounding mode, and not
/// truncate.
pub(crate) const ROUND_TO_INTEGERS: Bits = bit(12);
pub(crate) const RETAIN_ALL_DENORMALS: u32 = RETAIN_DOUBLE_DENORMALS.place(1)
    | RETAIN_SINGLE_DENORMALS.place(1)
    | RETAIN_HALF_DENORMALS.place(1);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

pub struct Registers {
    lines: Box<[CacheLine]>,
}

impl Registers {
    pub(crate) fn new(grf_bytes: Bytes) -> Self {
        let lines = (GRFS + grf_bytes.get() + PADDING).div_ceil(64);
        Self {
            lines: bytemuck::zeroed_slice_box(lines),
        }
    }

    #[inline]
    pub fn file(&self) -> &[u8] {
        bytemuck::cast_slice(&self.lines)
    }

    #[inline]
    pub fn file_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.lines)
    }

    #[inline]
    pub fn flags(&self) -> [u8; 16] {
        get(self.file(), FLAGS)
    }

    /// The little-endian value of up to eight `bytes`, which are in the numbering of [`storage`].
    /// Bytes past the thread's registers give zero.
    pub fn stored(&self, bytes: Range<usize>) -> u64 {
        let files = [
            (storage::GRF, GRFS),
            (storage::ADDRESS, ADDRESS),
            (storage::FLAGS, FLAGS),
            (storage::SCALAR, SCALAR),
            (storage::ACCUMULATORS, ACCUMULATORS),
        ];
        let found = files.into_iter().find_map(|(file, base)| {
            let at = base + bytes.start.checked_sub(file.start)?;
            let held = self.file().get(at..at + bytes.len().min(8));
            held.filter(|_| file.contains(&bytes.start))
        });
        let held = found.unwrap_or_default().iter();
        held.rfold(0, |value, &byte| value << 8 | u64::from(byte))
    }

    /// The general registers, from r0 on.
    #[inline]
    pub fn grfs(&self) -> &[u8] {
        let file = self.file();
        &file[GRFS..file.len() - PADDING]
    }

    #[inline]
    pub fn grfs_mut(&mut self) -> &mut [u8] {
        grfs_of(self.file_mut())
    }
}

#[inline]
pub(crate) fn grfs_of(file: &mut [u8]) -> &mut [u8] {
    let end = file.len() - PADDING;
    &mut file[GRFS..end]
}

/// Where a register starts in the file, if eusim has it.
pub(crate) fn offset_of(register: Register, generation: Generation) -> Option<usize> {
    let size = generation.grf_size().get();
    Some(match register {
        Register::Grf(number) => GRFS + usize::from(number) * size,
        Register::Accumulator(number) if number < ACCUMULATOR_COUNT => {
            ACCUMULATORS + usize::from(number) * size
        }
        Register::Flag(number @ 0..4) => FLAGS + 4 * usize::from(number),
        Register::Null => NULL,
        Register::Address => ADDRESS,
        Register::ChannelEnable => CHANNEL_ENABLE,
        Register::Scalar => SCALAR,
        Register::State(0) => STATE,
        Register::MESSAGE_CONTROL if generation.caps().has_message_control_register => {
            MESSAGE_CONTROL
        }
        Register::Control => CONTROL,
        Register::Ip => IP,
        Register::Timestamp => TIMESTAMP,
        _ => return None,
    })
}

/// The bytes of a `T` at `at`. Every offset fits 16 bits, and telling the compiler so leaves one
/// bounds check in place of two.
#[inline(always)]
pub(crate) fn bytes_of<T>(at: usize) -> Range<usize> {
    let at = usize::from(at as u16);
    at..at + size_of::<T>()
}

#[inline(always)]
pub(crate) fn get<T: Pod>(file: &[u8], at: usize) -> T {
    bytemuck::pod_read_unaligned(&file[bytes_of::<T>(at)])
}

#[inline(always)]
pub(crate) fn set<T: Pod>(file: &mut [u8], at: usize, value: T) {
    file[bytes_of::<T>(at)].copy_from_slice(bytemuck::bytes_of(&value));
}

/// A mask of the first `count` lanes.
pub(crate) const fn first_lanes(count: usize) -> u32 {
    ((1u64 << count) - 1) as u32
}
