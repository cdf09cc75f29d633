//! The bytes of memory that a message touches, worked out cheaply enough to do for every message.

use std::ops::Range;

use eusim_core::bits::set_bits;
use eusim_eu::Registers;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::analysis::storage::GRF;
use eusim_isa::message::{Access, Header, Message, Operation, Purpose, Shape, Space};

use crate::buffers::ADDRESS_BITS;

/// A message that may reach an argument's buffer or SLM.
pub(crate) struct Reach {
    pub access: Access,
    /// The byte of the register file at which each lane's address is, or a block's only one. `None`
    /// if a header has a say in the addresses.
    addresses: Option<Vec<u16>>,
    /// Whether the addresses are dwords in a row, whose least and greatest the host finds many at a time.
    has_packed_dwords: bool,
    /// The bytes from an address to the end of the last element there.
    pub length: u64,
}

impl Reach {
    pub fn of(message: Option<Message>, pieces: &[Piece]) -> Option<Box<Self>> {
        let Some(Message::Memory(access)) = message else {
            return None;
        };
        let is_prefetch = access.operation == Operation::Load && access.response_at.is_none();
        let is_drivers = matches!(
            access.space,
            Space::Stateless | Space::Scratch | Space::SurfaceState(_)
        );
        if is_prefetch || is_drivers || access.header.base {
            return None;
        }
        let (count, length) = match access.shape {
            Shape::Block { bytes, .. } => (1, bytes.into()),
            Shape::Scattered {
                lanes,
                memory_size,
                components,
                ..
            } => (
                usize::from(lanes),
                u64::from(memory_size) * u64::from(8 - components.leading_zeros()),
            ),
        };
        let addresses = pieces.iter();
        let addresses = addresses.filter(|piece| piece.role == Role::Payload(Purpose::Address));
        let addresses = addresses.filter_map(|piece| piece.bytes().start.checked_sub(GRF.start));
        let addresses = Vec::from_iter(addresses.map(|at| at as u16));
        let is_plain = access.header == Header::default() && addresses.len() == count;
        Some(Box::new(Self {
            access,
            has_packed_dwords: access.address.size == 4
                && addresses.windows(2).all(|pair| pair[1] == pair[0] + 4),
            addresses: is_plain.then_some(addresses),
            length,
        }))
    }

    /// A range that holds all that the lanes `on` touch, or `None` if that takes a closer look.
    #[inline]
    pub fn hull(&self, registers: &Registers, on: u32) -> Option<Range<u64>> {
        let (addresses, address) = (self.addresses.as_ref()?, self.access.address);
        let lanes = match self.access.shape {
            Shape::Block { .. } => 1,
            Shape::Scattered { lanes, .. } => on & u32::MAX >> (32 - lanes),
        };
        let (grfs, width) = (registers.grfs(), u64::MAX >> (64 - 8 * address.size.max(1)));
        let (mut least, mut most) = (u64::MAX, 0);
        if self.has_packed_dwords && lanes.trailing_ones() as usize == addresses.len() {
            let bytes = grfs.get(usize::from(addresses[0])..)?;
            let dwords = bytes.as_chunks().0.get(..addresses.len())?.iter();
            let ends = dwords.map(|&own| u32::from_le_bytes(own));
            let ends = ends.fold([u32::MAX, 0], |ends, own| {
                [ends[0].min(own), ends[1].max(own)]
            });
            [least, most] = ends.map(u64::from);
        } else {
            for lane in set_bits(lanes) {
                let bytes = grfs.get(usize::from(addresses[lane])..)?.first_chunk()?;
                let value = u64::from_le_bytes(*bytes) & width;
                (least, most) = (least.min(value), most.max(value));
            }
        }
        let distance = most.checked_sub(least)?.checked_mul(address.scale.into())?;
        let first = least.wrapping_mul(address.scale.into());
        let first = first.wrapping_add_signed(address.offset.into());
        let first = first & self.access.address_mask() & ADDRESS_BITS;
        Some(first..first.checked_add(distance)?.checked_add(self.length)?)
    }
}
