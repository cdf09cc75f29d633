//! Loads, stores and atomics: each lane's address, and the bytes that move.

use std::borrow::Cow;

use eusim_core::bits::{bit, bits};
use eusim_units::{Memory, PAGE, UnitError};

use super::{Registers, lanes_of};
use crate::Fault;
use crate::isa::Instruction;
use crate::isa::lanes::Row;
use crate::isa::memory::{Access, Action, Space, Update, Width};
use crate::isa::operand::Operand;
use crate::isa::vector::Half;
use crate::runtime::{PRIVATE_APERTURE, SHARED_APERTURE};

/// The address of a lane that is outside its buffer. Like any past the end of LDS, it reads zeros
/// and takes no write.
pub const NOWHERE: u64 = SHARED_APERTURE + (1 << 32) - 16;

pub fn is_in_lds(address: u64) -> bool {
    address >> 32 == SHARED_APERTURE >> 32
}

/// A buffer's descriptor.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Resource(pub [u32; 4]);

impl Resource {
    pub fn of(registers: &Registers, instruction: &Instruction) -> Self {
        match instruction.src[Instruction::BASE] {
            Operand::Scalar(first, 4) => {
                Self([0, 1, 2, 3].map(|at| registers.scalar[usize::from(first) + at]))
            }
            _ => Self([0; 4]),
        }
    }

    pub fn base(self) -> u64 {
        u64::from(self.0[1] & 0xffff) << 32 | u64::from(self.0[0])
    }

    pub fn is_swizzled(self) -> bool {
        bit(31).is_set(self.0[1])
    }

    pub fn adds_lane(self) -> bool {
        bit(23).is_set(self.0[3])
    }

    /// The lanes whose dwords take turns in swizzled memory.
    pub fn index_stride(self) -> u32 {
        8 << bits(22, 21).of(self.0[3])
    }

    /// The bytes from the base to `size` bytes at `offset` in a record, if those are in the buffer.
    #[inline]
    fn locate(self, index: u32, offset: u32, size: u8) -> Option<u64> {
        let (stride, records) = (u64::from(bits(29, 16).of(self.0[1])), u64::from(self.0[2]));
        let (index, offset, lanes) = (
            u64::from(index),
            u64::from(offset),
            u64::from(self.index_stride()),
        );
        let is_within = if stride == 0 {
            offset + u64::from(size) <= records
        } else {
            index < records
        };
        is_within.then(|| match self.is_swizzled() {
            true => {
                (index >> lanes.ilog2()) * stride * lanes
                    + swizzled(offset, index & (lanes - 1), lanes)
            }
            false => index * stride + offset,
        })
    }
}

#[inline]
fn swizzled(offset: u64, lane: u64, lanes: u64) -> u64 {
    (offset & !3) * lanes + 4 * lane + (offset & 3)
}

impl Access {
    /// The addresses that each lane has, and the bytes at each. Memory that may be swizzled has one
    /// for each dword.
    pub fn parts(&self) -> (usize, u8) {
        match (self.space, self.action) {
            _ if self.pair_unit.is_some() => (2, self.bytes),
            (Space::Lds | Space::Global, _) | (_, Action::Atomic { .. }) => (1, self.bytes),
            _ => (self.dwords().into(), self.bytes.min(4)),
        }
    }
}

/// Each lane's address for one part of a vector access.
pub fn addresses(
    registers: &Registers,
    instruction: &Instruction,
    access: &Access,
    part: usize,
) -> [u64; 64] {
    const ZEROS: &Row = &[0; 64];
    let (low, high) = match instruction.src[Instruction::ADDRESS] {
        Operand::Vector(first, 1) => (&registers.vector[usize::from(first)], ZEROS),
        Operand::Vector(first, _) => (
            &registers.vector[usize::from(first)],
            &registers.vector[usize::from(first) + 1],
        ),
        _ => (ZEROS, ZEROS),
    };
    let (base, lanes) = (
        registers.read(instruction.src[Instruction::BASE]),
        registers.lanes,
    );
    let offset = match access.pair_unit {
        Some(unit) => (access.offset >> (8 * part) & 0xff) * i32::from(unit),
        None => access.offset + 4 * part as i32,
    };
    let whole = |lane: usize| {
        (u64::from(high[lane]) << 32 | u64::from(low[lane]))
            .wrapping_add(base)
            .wrapping_add_signed(offset.into())
    };
    let scratch = registers.flat_scratch();
    let private = |lane: usize| {
        scratch.wrapping_add(swizzled(
            whole(lane) & 0xffff_ffff,
            lane as u64,
            lanes as u64,
        ))
    };
    let mut all = [0; 64];
    let each = all[..lanes].iter_mut().enumerate();
    match access.space {
        Space::Lds => {
            each.for_each(|(lane, own)| *own = SHARED_APERTURE | whole(lane) & 0xffff_ffff)
        }
        Space::Scratch => each.for_each(|(lane, own)| *own = private(lane)),
        Space::Flat => each.for_each(|(lane, own)| {
            *own = if whole(lane) >> 32 == PRIVATE_APERTURE >> 32 {
                private(lane)
            } else {
                whole(lane)
            }
        }),
        Space::Buffer => {
            let resource = Resource::of(registers, instruction);
            let start = resource.base()
                + (registers.read(instruction.src[Instruction::SCALAR_OFFSET]) & 0xffff_ffff);
            let (indices, offsets) = if access.has_index {
                (low, high)
            } else {
                (ZEROS, low)
            };
            let size = access.parts().1;
            each.for_each(|(lane, own)| {
                let index =
                    indices[lane].wrapping_add(if resource.adds_lane() { lane as u32 } else { 0 });
                let within =
                    resource.locate(index, offsets[lane].wrapping_add_signed(offset), size);
                *own = within.map_or(NOWHERE, |within| start + within);
            });
        }
        _ => each.for_each(|(lane, own)| *own = whole(lane)),
    }
    all
}

/// The first address of a scalar load.
pub fn scalar_address(registers: &Registers, instruction: &Instruction, access: &Access) -> u64 {
    let base = match access.space {
        Space::Constant => registers.read(instruction.src[Instruction::BASE]),
        _ => Resource::of(registers, instruction).base(),
    };
    let offset = registers.read(instruction.src[Instruction::SCALAR_OFFSET]);
    base.wrapping_add(offset)
        .wrapping_add_signed(access.offset.into())
        & !3
}

/// The dwords that a lane stores in one part.
#[inline]
pub fn stored(
    registers: &Registers,
    instruction: &Instruction,
    access: &Access,
    part: usize,
    lane: usize,
) -> [u32; 4] {
    let (operand, skipped) = if access.pair_unit.is_some() {
        (part, 0)
    } else {
        (0, part)
    };
    let mut dwords = [0; 4];
    if let Operand::Vector(first, count) = instruction.src[Instruction::DATA + operand] {
        let rows = &registers.vector[first.into()..][skipped..count.into()];
        dwords
            .iter_mut()
            .zip(rows)
            .for_each(|(own, row)| *own = row[lane]);
    }
    if let Action::Store(Half::High) = access.action {
        dwords[0] >>= 16;
    }
    dwords
}

/// Puts what was loaded in the destination's lanes that are on.
pub fn deliver(
    registers: &mut Registers,
    instruction: &Instruction,
    access: &Access,
    rows: &[Row; 4],
) {
    let Operand::Vector(first, count) = instruction.dst else {
        return;
    };
    let (spare, (shift, taken)) = match access.action {
        Action::Load { is_signed, half } => (
            if is_signed {
                32 - 8 * u32::from(access.bytes)
            } else {
                0
            },
            half.map_or((0, u32::MAX), |half| {
                (16 * half as u32, 0xffff << (16 * half as u32))
            }),
        ),
        _ => (0, (0, u32::MAX)),
    };
    let (exec, lanes) = (registers.exec(), registers.lanes);
    for (row, loaded) in registers.vector[first.into()..][..count.into()]
        .iter_mut()
        .zip(rows)
    {
        let mut put = |lane: usize| {
            let value = ((loaded[lane] << spare) as i32 >> spare) as u32;
            row[lane] ^= (row[lane] ^ value << shift) & taken;
        };
        match exec.count_ones() as usize == lanes {
            true => (0..lanes.min(64)).for_each(&mut put),
            false => lanes_of(exec).for_each(put),
        }
    }
}

/// What a workgroup's waves can reach.
pub struct Bus<'a> {
    pub memory: &'a mut Memory,
    pub lds: Vec<u8>,
}

/// Memory has 48 bits of address, and would take the others for a repeated sign.
fn canonical(address: u64) -> Result<u64, UnitError> {
    if address >> 48 == 0 {
        Ok(address)
    } else {
        Err(UnitError::PageFault(address))
    }
}

impl Bus<'_> {
    fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), UnitError> {
        if !is_in_lds(address) {
            return self.memory.read(canonical(address)?, bytes);
        }
        match self
            .lds
            .get(address as u32 as usize..)
            .and_then(|rest| rest.get(..bytes.len()))
        {
            Some(held) => bytes.copy_from_slice(held),
            None => bytes.fill(0),
        }
        Ok(())
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), UnitError> {
        if !is_in_lds(address) {
            return self.memory.write(canonical(address)?, bytes);
        }
        let place = self
            .lds
            .get_mut(address as u32 as usize..)
            .and_then(|rest| rest.get_mut(..bytes.len()));
        place.into_iter().for_each(|own| own.copy_from_slice(bytes));
        Ok(())
    }

    /// The page or the LDS around an address that has been read, and where that starts.
    fn around(&self, address: u64) -> Result<(u64, Cow<'_, [u8]>), UnitError> {
        Ok(match is_in_lds(address) {
            true => (SHARED_APERTURE, Cow::Borrowed(&self.lds)),
            // Every buffer here starts at a multiple of the page's size.
            false => (
                address & !(PAGE as u64 - 1),
                self.memory.peek_page(address)?,
            ),
        })
    }

    fn gather<const SIZE: usize>(
        &self,
        addresses: &[u64; 64],
        exec: u64,
        rows: &mut [Row],
    ) -> Result<(), UnitError> {
        let mut near = (0, Cow::Borrowed(&[][..]));
        for lane in lanes_of(exec) {
            let (address, mut bytes) = (addresses[lane], [0; 16]);
            match near
                .1
                .get(address.wrapping_sub(near.0) as usize..)
                .and_then(<[u8]>::first_chunk::<SIZE>)
            {
                Some(held) => bytes[..SIZE].copy_from_slice(held),
                None => {
                    self.read(address, &mut bytes[..SIZE])?;
                    near = self.around(address)?;
                }
            }
            for (row, &dword) in rows[..SIZE.div_ceil(4)].iter_mut().zip(bytes.as_chunks().0) {
                row[lane] = u32::from_le_bytes(dword);
            }
        }
        Ok(())
    }

    /// Reads what a vector load asks for, with a row for each dword.
    pub fn load(
        &self,
        registers: &Registers,
        instruction: &Instruction,
        access: &Access,
        rows: &mut [Row; 4],
    ) -> Result<(), UnitError> {
        let (parts, size) = access.parts();
        let gather = match size {
            1 => Self::gather::<1>,
            2 => Self::gather::<2>,
            4 => Self::gather::<4>,
            8 => Self::gather::<8>,
            12 => Self::gather::<12>,
            _ => Self::gather::<16>,
        };
        for (part, rows) in rows
            .chunks_mut(size.div_ceil(4).into())
            .take(parts)
            .enumerate()
        {
            gather(
                self,
                &addresses(registers, instruction, access, part),
                registers.exec(),
                rows,
            )?;
        }
        Ok(())
    }

    /// Lanes with adjacent addresses are written together.
    fn store(
        &mut self,
        registers: &Registers,
        instruction: &Instruction,
        access: &Access,
    ) -> Result<(), UnitError> {
        let (parts, size) = access.parts();
        let mut run = [0; 65 * 16];
        for part in 0..parts {
            let addresses = addresses(registers, instruction, access, part);
            let (mut start, mut length) = (SHARED_APERTURE, 0);
            for lane in lanes_of(registers.exec()) {
                if addresses[lane] != start.wrapping_add(length as u64) || is_in_lds(start) {
                    self.write(start, &run[..length])?;
                    (start, length) = (addresses[lane], 0);
                }
                let dwords =
                    stored(registers, instruction, access, part, lane).map(u32::to_le_bytes);
                run[length..][..16].copy_from_slice(dwords.as_flattened());
                length += usize::from(size);
            }
            self.write(start, &run[..length])?;
        }
        Ok(())
    }

    fn update(
        &mut self,
        (registers, instruction, access): (&Registers, &Instruction, &Access),
        (update, compares): (Update, bool),
        rows: &mut [Row; 4],
    ) -> Result<(), UnitError> {
        let (addresses, size) = (
            addresses(registers, instruction, access, 0),
            usize::from(access.bytes),
        );
        let operands = instruction.src[Instruction::DATA..Instruction::BASE]
            .iter()
            .flat_map(|own| own.registers());
        let data = Vec::from_iter(operands.map(|own| &registers.vector[own.index() - 128]));
        for lane in lanes_of(registers.exec()) {
            let mut values = data.chunks(size / 4).map(|rows| {
                rows.iter()
                    .rfold(0, |value, row| value << 32 | u64::from(row[lane]))
            });
            let [mut data, mut wanted] = [(); 2].map(|()| values.next().unwrap_or(0));
            // LDS takes the value to compare with first, and memory takes it last.
            if compares && access.space == Space::Lds {
                std::mem::swap(&mut data, &mut wanted);
            }
            let mut bytes = [0; 8];
            self.read(addresses[lane], &mut bytes[..size])?;
            let old = u64::from_le_bytes(bytes);
            self.write(
                addresses[lane],
                &update([old, data, wanted], Width(access.bytes)).to_le_bytes()[..size],
            )?;
            (rows[0][lane], rows[1][lane]) = (old as u32, (old >> 32) as u32);
        }
        Ok(())
    }

    fn scalar_load(
        &self,
        registers: &mut Registers,
        instruction: &Instruction,
        access: &Access,
    ) -> Result<(), UnitError> {
        let (address, mut bytes) = (scalar_address(registers, instruction, access), [0; 64]);
        let mut size = u64::from(access.bytes);
        if access.space == Space::ConstantBuffer {
            let resource = Resource::of(registers, instruction);
            let end = resource.base()
                + u64::from(resource.0[2]) * u64::from(bits(29, 16).of(resource.0[1]).max(1));
            size = size.min(end.saturating_sub(address));
        }
        self.memory
            .read(canonical(address)?, &mut bytes[..size as usize])?;
        for (register, &dword) in instruction.dst.registers().zip(bytes.as_chunks().0) {
            registers.scalar[register.index()] = u32::from_le_bytes(dword);
        }
        Ok(())
    }

    /// `rows` is room for what a vector instruction loads.
    pub fn access(
        &mut self,
        registers: &mut Registers,
        instruction: &Instruction,
        access: &Access,
        rows: &mut [Row; 4],
    ) -> Result<(), Fault> {
        match access.action {
            _ if access.is_scalar() => {
                return Ok(self.scalar_load(registers, instruction, access)?);
            }
            Action::Store(_) => self.store(registers, instruction, access)?,
            Action::Atomic { update, compares } => {
                self.update((registers, instruction, access), (update, compares), rows)?
            }
            _ => self.load(registers, instruction, access, rows)?,
        }
        deliver(registers, instruction, access, rows);
        Ok(())
    }
}
