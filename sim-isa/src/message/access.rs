//! The one shape of an untyped memory access, for the legacy data ports and the LSC alike.

use std::fmt;
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    pub operation: Operation,
    pub space: Space,
    pub address: Address,
    pub header: Header,
    pub shape: Shape,
    /// Where in the payload a store's data or an atomic's first operand starts.
    pub data_at: u16,
    /// Where in the response the data starts. `None` for a store, a prefetch, or an atomic whose
    /// old value is dropped.
    pub response_at: Option<u16>,
    pub caching: Caching,
}

/// Which of its subslice's caches a load looks in, if the machine has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    L1,
    Constant,
    Uncached,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Load,
    Store,
    Atomic(AtomicOp),
}

/// An atomic operation. All but `PreDec` return the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicOp {
    Load,
    Store,
    Inc,
    Dec,
    /// Decrements, and returns the new value.
    PreDec,
    Add,
    Sub,
    /// The operand minus the old value.
    RevSub,
    Smin,
    Smax,
    Umin,
    Umax,
    And,
    Or,
    Xor,
    /// Stores the second operand if the old value equals the first.
    CmpXchg,
    Fadd,
    Fsub,
    Fmin,
    Fmax,
    /// Like `CmpXchg`, but compares as floats.
    FcmpXchg,
}

impl AtomicOp {
    pub const fn operands(self) -> usize {
        match self {
            Self::Load | Self::Inc | Self::Dec | Self::PreDec => 0,
            Self::CmpXchg | Self::FcmpXchg => 2,
            _ => 1,
        }
    }
}

/// What an address is an offset into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Slm,
    /// 32-bit stateless: from the general state base.
    Stateless,
    /// The scratch block message's space: like `Stateless`, with the offset of the thread's scratch
    /// slot in the header's base.
    Scratch,
    /// 64-bit virtual addresses.
    Flat,
    BindingTable(u8),
    /// The surface whose state is this many bytes from the bindless surface state base.
    Bindless(u32),
    /// The surface whose state is this many bytes from the surface state base. Compilers use it
    /// for scratch alone.
    SurfaceState(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    /// Where in the payload the first lane's address, or a block's only one, is.
    pub at: u16,
    /// The bytes in one address: 2, 4 or 8, or 0 when the descriptor's offset is all there is.
    pub size: u8,
    /// The bytes that one step of the address stands for.
    pub scale: u8,
    /// Bytes added after scaling.
    pub offset: i32,
}

/// The fields of a legacy message's header that take effect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Header {
    /// Dword 2 is added to each lane's address, before scaling.
    pub global_offset: bool,
    /// Bits 31:10 of dword 5 are added to the address.
    pub base: bool,
    /// Whether the base is not added, but locates the scratch surface's state, in units of 64
    /// bytes. Scratch block messages use it so from XeHPG on.
    pub base_is_surface: bool,
    /// The low word of dword 7 further masks the lanes.
    pub pixel_mask: bool,
}

const GLOBAL_OFFSET: Range<usize> = 8..12;
const BASE: Range<usize> = 20..24;
const PIXEL_MASK: Range<usize> = 28..30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Each lane that is on has its own address.
    Scattered {
        lanes: u8,
        /// The bytes of an element in memory.
        memory_size: u8,
        /// The bytes of a lane's slot in a register. A smaller element is at its low end.
        register_size: u8,
        /// Bit `k` selects the element `k * memory_size` bytes past the address. Registers hold
        /// the selected ones with no gaps for the others.
        components: u8,
        /// The register bytes from one component, or atomic operand, to the next.
        stride: u16,
    },
    /// Consecutive bytes at one address.
    Block {
        bytes: u16,
        /// Dword `i` moves only if lane `i % mask_lanes` is on. If `None`, the whole block moves
        /// when any lane is on.
        mask_lanes: Option<u8>,
    },
}

/// What a unit does with some bytes of a payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Header,
    Address,
    Data,
    /// Read for some surfaces only, so that it may be left undefined for others.
    Optional,
    /// A shader's output, of which it may leave any part unwritten.
    Output,
}

#[inline(always)]
fn little_endian(bytes: &[u8]) -> u64 {
    match (bytes.try_into(), bytes.try_into()) {
        (Ok(dword), _) => u32::from_le_bytes(dword).into(),
        (_, Ok(qword)) => u64::from_le_bytes(qword),
        _ => bytes
            .iter()
            .rfold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

/// `count` ranges of `size` bytes, `step` apart.
pub(super) fn spaced(
    first: usize,
    size: usize,
    step: usize,
    count: usize,
) -> impl Iterator<Item = Range<usize>> {
    (0..count).map(move |i| first + i * step..first + i * step + size)
}

impl Access {
    /// The bits that count of an address in SLM. IGC sets bit 28 of pointers to SLM, so that
    /// offset 0 is not the null pointer.
    pub const SLM_BITS: u32 = 0x0fff_ffff;
    /// Where a legacy header has the dword of its base.
    pub const BASE_AT: usize = BASE.start;
    /// The bits of that dword that count.
    pub const BASE_BITS: u32 = !0x3ff;

    /// How many lanes have bytes of their own: none in an unmasked block.
    pub fn lanes(&self) -> usize {
        match self.shape {
            Shape::Scattered { lanes, .. } => lanes.into(),
            Shape::Block { mask_lanes, .. } => mask_lanes.unwrap_or(0).into(),
        }
    }

    /// The byte offset into the space of `lane`'s first element, or of the block for lane 0.
    /// `payload` holds at least [`Self::payload_size`] bytes.
    #[inline(always)]
    pub fn lane_address(&self, payload: &[u8], lane: usize) -> u64 {
        let field = |present: bool, at: Range<usize>| match present {
            true => little_endian(&payload[at]),
            false => 0,
        };
        let address = field(true, self.address_bytes(lane))
            .wrapping_add(field(self.header.global_offset, GLOBAL_OFFSET))
            .wrapping_mul(self.address.scale.into())
            .wrapping_add(self.header_base(payload))
            .wrapping_add_signed(self.address.offset.into());
        address & self.address_mask()
    }

    /// The bits of an address that the unit looks at.
    #[inline]
    pub const fn address_mask(&self) -> u64 {
        match self.space {
            Space::Flat => u64::MAX,
            Space::Slm => Self::SLM_BITS as u64,
            _ => 0xffff_ffff,
        }
    }

    /// The space that the message reaches, once its header is known.
    #[inline]
    pub fn space_for(&self, payload: &[u8]) -> Space {
        match self.header.base_is_surface {
            true => Space::SurfaceState((little_endian(&payload[BASE]) >> 10 << 6) as u32),
            false => self.space,
        }
    }

    /// What the header adds to the address: the offset of the thread's scratch slot, or zero.
    #[inline]
    pub fn header_base(&self, payload: &[u8]) -> u64 {
        match self.header.base && !self.header.base_is_surface {
            true => little_endian(&payload[BASE]) & u64::from(Self::BASE_BITS),
            false => 0,
        }
    }

    /// The lanes of the instruction's `mask` that the header leaves on.
    #[inline]
    pub fn enabled_lanes(&self, payload: &[u8], mask: u32) -> u32 {
        match self.header.pixel_mask {
            true => mask & little_endian(&payload[PIXEL_MASK]) as u32,
            false => mask,
        }
    }

    /// The payload bytes that are consumed whichever lanes are on.
    pub fn shared_payload(&self) -> impl Iterator<Item = (Purpose, Range<usize>)> + use<> {
        let header = self.header;
        let block = matches!(self.shape, Shape::Block { .. }) && self.address.size > 0;
        let data = self.whole_block(self.data_at);
        [
            (header.global_offset, Purpose::Header, GLOBAL_OFFSET),
            (header.base, Purpose::Header, BASE),
            (header.pixel_mask, Purpose::Header, PIXEL_MASK),
            (block, Purpose::Address, self.address_bytes(0)),
            (self.operation == Operation::Store, Purpose::Data, data),
        ]
        .into_iter()
        .filter(|(consumed, _, bytes)| *consumed && !bytes.is_empty())
        .map(|(_, purpose, bytes)| (purpose, bytes))
    }

    /// The payload bytes that are consumed because `lane`, below [`Self::lanes`], is on.
    pub fn lane_payload(
        &self,
        lane: usize,
    ) -> impl Iterator<Item = (Purpose, Range<usize>)> + use<> {
        let address = matches!(self.shape, Shape::Scattered { .. })
            .then(|| (Purpose::Address, self.address_bytes(lane)));
        let elements = match self.operation {
            Operation::Load => 0,
            Operation::Store => self.elements(lane),
            Operation::Atomic(op) => op.operands(),
        };
        let size = match self.shape {
            Shape::Scattered { memory_size, .. } => memory_size.into(),
            Shape::Block { .. } => 4,
        };
        let (slot, step) = self.slots();
        let data = spaced(self.data_at as usize + lane * slot, size, step, elements);
        address
            .into_iter()
            .chain(data.map(|bytes| (Purpose::Data, bytes)))
    }

    /// The response bytes that are written if any lane is on. The range may be empty.
    pub fn shared_response(&self) -> Range<usize> {
        self.response_at.map_or(0..0, |at| self.whole_block(at))
    }

    /// The response bytes that are written because `lane`, below [`Self::lanes`], is on.
    pub fn lane_response(&self, lane: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let (slot, step) = self.slots();
        let count = self.response_at.map_or(0, |_| self.elements(lane));
        let first = self.response_at.unwrap_or(0) as usize + lane * slot;
        spaced(first, slot, step, count)
    }

    /// The bytes that the payload must have for every lane to be served.
    pub fn payload_size(&self) -> usize {
        // Only in a block can an earlier lane reach further than the last.
        let first = match self.shape {
            Shape::Scattered { lanes, .. } => usize::from(lanes).saturating_sub(1),
            Shape::Block { .. } => 0,
        };
        let lanes = (first..self.lanes()).flat_map(|lane| self.lane_payload(lane));
        let ends = lanes.chain(self.shared_payload());
        ends.map(|(_, bytes)| bytes.end).max().unwrap_or(0)
    }

    /// The bytes that the response must have.
    pub fn response_size(&self) -> usize {
        let lanes = (0..self.lanes()).flat_map(|lane| self.lane_response(lane));
        lanes.fold(self.shared_response().end, |end, bytes| end.max(bytes.end))
    }

    #[inline]
    fn address_bytes(&self, lane: usize) -> Range<usize> {
        let (at, size) = (self.address.at as usize, self.address.size as usize);
        at + lane * size..at + (lane + 1) * size
    }

    fn whole_block(&self, at: u16) -> Range<usize> {
        match self.shape {
            Shape::Block {
                bytes,
                mask_lanes: None,
            } => at.into()..(at + bytes).into(),
            _ => 0..0,
        }
    }

    /// The register bytes from one lane to the next, and from one of a lane's elements to the next.
    fn slots(&self) -> (usize, usize) {
        match self.shape {
            Shape::Scattered {
                register_size,
                stride,
                ..
            } => (register_size.into(), stride.into()),
            Shape::Block { .. } => (4, 4 * self.lanes()),
        }
    }

    fn elements(&self, lane: usize) -> usize {
        match self.shape {
            Shape::Scattered { components, .. } => components.count_ones() as usize,
            Shape::Block { bytes, .. } => {
                let dwords_from_lane = (bytes as usize / 4).saturating_sub(lane);
                dwords_from_lane.div_ceil(self.lanes().max(1))
            }
        }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let space = match self.space {
            Space::Slm => "SLM",
            Space::Stateless => "stateless",
            Space::Scratch | Space::SurfaceState(_) => "scratch",
            Space::Flat => "A64",
            Space::BindingTable(_) => "surface",
            Space::Bindless(_) => "bindless",
        };
        let block = match self.shape {
            Shape::Scattered { .. } => "",
            Shape::Block { .. } => " block",
        };
        write!(f, "{space}{block} {}", self.operation)
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Load => "load",
            Self::Store => "store",
            Self::Atomic(_) => "atomic",
        })
    }
}
