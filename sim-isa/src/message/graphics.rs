//! Messages to the 3D pipeline: the URB, the render cache and the pixel interpolator. A bindless
//! spawn is here too, since it also goes to the unit that dispatched the thread.

use std::fmt;
use std::ops::Range;

use eusim_core::bits::{Bits, bit, bits};

use super::{Decoded, Message, Operation, Purpose, Request, Shape, Spawn, lsc};

const HEADER_PRESENT: Bits = bit(19);

const URB_OPCODE: Bits = bits(3, 0);
const URB_GLOBAL_OFFSET: Bits = bits(14, 4);
const URB_CHANNEL_MASKS: Bits = bit(15);
const URB_SLOT_OFFSETS: Bits = bit(17);

const BINDING_TABLE_INDEX: Bits = bits(7, 0);
const TARGET_SUBTYPE: Bits = bits(10, 8);
/// Selects one of the thread's two groups of sixteen lanes, in render target and pixel interpolator
/// messages alike.
const SLOT_GROUP: Bits = bit(11);
const TARGET_OPERATION: Bits = bits(17, 14);
const TARGET_COARSE: Bits = bit(18);
// Fields of the extended descriptor.
const SOURCE0_ALPHA: Bits = bit(15);
const NULL_TARGET: Bits = bit(20);

const INTERPOLATOR_MODE: Bits = bits(13, 12);
const INTERPOLATOR_LINEAR: Bits = bit(14);
const INTERPOLATOR_COARSE: Bits = bit(15);
const INTERPOLATOR_SIMD16: Bits = bit(16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Graphics {
    Urb(UrbAccess),
    TargetWrite(TargetWrite),
    /// A render target read. The response has a vector of lanes for each channel.
    TargetRead {
        surface: u8,
        lanes: Lanes,
    },
    Interpolate(Interpolate),
    Spawn(Spawn),
}

/// The lanes of a fragment thread that a message is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lanes {
    pub first: u8,
    pub count: u8,
}

/// A URB read or write. The payload is vectors of `stride` dwords: handles, what `addressing` adds,
/// and any data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UrbAccess {
    pub is_write: bool,
    pub stride: u8,
    /// The global offset from each handle, in bytes.
    pub offset: i32,
    pub addressing: UrbAddressing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UrbAddressing {
    /// The form before Xe2. A handle counts in 64 bytes, and the data's length gives the dwords to
    /// move.
    Rows {
        /// Whether the payload has a vector of per-slot offsets, in units of 16 bytes.
        slot_offsets: bool,
        /// Whether the payload has a vector whose bits 23:16 say which dwords are written.
        channel_masks: bool,
    },
    /// A handle is a byte address. The data holds the selected dwords with no gaps.
    Bytes { components: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetWrite {
    /// The render target's binding table index, or `None` if no colour is written.
    pub surface: Option<u8>,
    pub lanes: Lanes,
    pub colours: Colours,
    /// Whether the payload has a header, which overrides `index` and `source0_alpha`, and holds a
    /// pixel mask.
    pub header: bool,
    /// The render target index, which selects the blend state.
    pub index: u8,
    pub source0_alpha: bool,
    /// Each lane's outputs go to all pixels of its coarse pixel.
    pub coarse: bool,
    /// What the write holds besides colours. `None` before Xe2, where the fragment shader's state
    /// says it and not the message.
    pub parts: Option<TargetParts>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colours {
    Single,
    Dual,
    /// Four dwords serve all lanes.
    Replicated,
}

/// What a write holds besides colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetParts {
    pub mask: bool,
    pub depth: bool,
    pub stencil: bool,
}

/// A pixel interpolator message. The response is laid out like the thread payload's barycentrics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interpolate {
    pub lanes: Lanes,
    pub linear: bool,
    /// Whether the message evaluates in coarse pixels.
    pub coarse: bool,
    pub at: InterpolateAt,
}

/// Where in a pixel to interpolate. Offsets are signed sixteenths of a pixel from its centre, in
/// four bits. In a coarse pixel they have one more bit for each doubling of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InterpolateAt {
    Offset([u8; 2]),
    Sample(u8),
    Centroid,
    /// The payload has a vector of X offsets, and one of Y offsets.
    LaneOffsets,
}

impl Graphics {
    /// The dword that each lane has in each vector of a payload of `length` bytes, as far as the
    /// message alone says where those are.
    pub fn lane_payload(
        &self,
        length: usize,
    ) -> impl Iterator<Item = (Purpose, u8, Range<usize>)> + use<> {
        // The lanes, the first dword, the vectors that hold addresses, and all vectors.
        let (lanes, first, addresses, vectors) = match *self {
            Self::Urb(UrbAccess {
                stride, addressing, ..
            }) => {
                let addresses = match addressing {
                    UrbAddressing::Rows {
                        slot_offsets,
                        channel_masks,
                    } => 1 + usize::from(slot_offsets) + usize::from(channel_masks),
                    UrbAddressing::Bytes { .. } => 1,
                };
                (stride, 0, addresses, length / 4 / usize::from(stride))
            }
            Self::TargetWrite(write) if write.colours != Colours::Replicated => {
                let count = usize::from(write.lanes.count);
                let first =
                    16 * usize::from(write.header) + count * usize::from(write.source0_alpha);
                let vectors = if write.colours == Colours::Dual { 8 } else { 4 };
                // A sample mask would come before the colours.
                let has_room_for_mask = length > 4 * (first + vectors * count);
                let may_have_mask = write.parts.map_or(has_room_for_mask, |parts| parts.mask);
                (
                    write.lanes.count,
                    first,
                    0,
                    if may_have_mask { 0 } else { vectors },
                )
            }
            Self::Interpolate(message) if message.at == InterpolateAt::LaneOffsets => {
                (message.lanes.count, 0, 2, 2)
            }
            _ => (0, 0, 0, 0),
        };
        (0..vectors).flat_map(move |vector| {
            let purpose = if vector < addresses {
                Purpose::Address
            } else {
                Purpose::Output
            };
            (0..lanes).map(move |lane| {
                let at = 4 * (first + vector * usize::from(lanes) + usize::from(lane));
                (purpose, lane, at..at + 4)
            })
        })
    }
}

impl Request {
    fn lanes(self, first: u8, count: u8) -> Lanes {
        Lanes {
            first: 16 * self.field(SLOT_GROUP) as u8 + first,
            count,
        }
    }
}

pub(super) fn urb(request: Request) -> Decoded {
    if request.generation.caps().has_lsc_urb {
        return lsc_urb(request);
    }
    let is_write = match request.field(URB_OPCODE) {
        7 => true,
        8 => false,
        9 if request.generation.caps().has_lsc => return Ok(request.fence(false)),
        _ => return Err("a URB message other than a SIMD8 read or write"),
    };
    Ok(Message::Graphics(Graphics::Urb(UrbAccess {
        is_write,
        stride: 8,
        offset: 16 * request.field(URB_GLOBAL_OFFSET) as i32,
        addressing: UrbAddressing::Rows {
            slot_offsets: request.field(URB_SLOT_OFFSETS) != 0,
            channel_masks: is_write && request.field(URB_CHANNEL_MASKS) != 0,
        },
    })))
}

fn lsc_urb(request: Request) -> Decoded {
    let access = match lsc::untyped(request, false)? {
        Message::Memory(access) => access,
        fence => return Ok(fence),
    };
    match (access.operation, access.shape) {
        (
            operation @ (Operation::Load | Operation::Store),
            Shape::Scattered {
                memory_size: 4,
                components,
                stride,
                ..
            },
        ) if access.address.size == 4 => Ok(Message::Graphics(Graphics::Urb(UrbAccess {
            is_write: operation == Operation::Store,
            stride: (stride / 4) as u8,
            offset: access.address.offset,
            addressing: UrbAddressing::Bytes { components },
        }))),
        _ => Err("a URB message other than a load or store of each lane's dwords"),
    }
}

pub(super) fn render_cache(request: Request) -> Decoded {
    let surface = request.field(BINDING_TABLE_INDEX) as u8;
    let subtype = request.field(TARGET_SUBTYPE);
    let caps = request.generation.caps();
    let is_headerless = caps.has_headerless_target_writes;
    match request.field(TARGET_OPERATION) {
        12 => {}
        13 if !is_headerless => {
            let lanes = request.lanes(0, 16 >> (subtype & 1));
            return Ok(Message::Graphics(Graphics::TargetRead { surface, lanes }));
        }
        _ => return Err("a render cache message other than a render target's read or write"),
    }
    let (first, count, colours) = match (subtype, is_headerless) {
        (0, _) => (0, 16, Colours::Single),
        (1, false) => (0, 16, Colours::Replicated),
        (1, true) => (0, 32, Colours::Single),
        (2, false) => (0, 8, Colours::Dual),
        (2, true) => (0, 16, Colours::Dual),
        (3, false) => (8, 8, Colours::Dual),
        (4, false) => (0, 8, Colours::Single),
        _ => return Err("a render target write of a reserved subtype"),
    };
    let extended = match caps.has_extended_target_descriptor {
        true => request.extended,
        false => 0,
    };
    let index = if is_headerless {
        bits(23, 21)
    } else {
        bits(14, 12)
    };
    Ok(Message::Graphics(Graphics::TargetWrite(TargetWrite {
        surface: (!NULL_TARGET.is_set(extended)).then_some(surface),
        lanes: request.lanes(first, count),
        colours,
        header: !is_headerless && request.field(HEADER_PRESENT) != 0,
        index: index.of(extended) as u8,
        source0_alpha: SOURCE0_ALPHA.is_set(extended),
        coarse: request.field(TARGET_COARSE) != 0,
        parts: is_headerless.then(|| TargetParts {
            mask: bit(12).is_set(extended),
            depth: bit(13).is_set(extended),
            stencil: bit(14).is_set(extended),
        }),
    })))
}

pub(super) fn interpolator(request: Request) -> Decoded {
    let coarse = request.field(INTERPOLATOR_COARSE) != 0;
    let [low, high] = [bits(3, 0), bits(7, 4)].map(|field| request.field(field) as u8);
    Ok(Message::Graphics(Graphics::Interpolate(Interpolate {
        lanes: request.lanes(0, 8 << request.field(INTERPOLATOR_SIMD16)),
        linear: request.field(INTERPOLATOR_LINEAR) != 0,
        coarse,
        at: match request.field(INTERPOLATOR_MODE) {
            0 if coarse => {
                return Err(
                    "the pixel interpolator's mapping of coarse pixels to pixels (a coarse message cannot have an immediate offset)",
                );
            }
            1 if coarse => {
                return Err("interpolation at a sample of a coarse pixel, which is reserved");
            }
            0 => InterpolateAt::Offset([low, high]),
            1 => InterpolateAt::Sample(high),
            2 => InterpolateAt::Centroid,
            _ => InterpolateAt::LaneOffsets,
        },
    })))
}

impl fmt::Display for Graphics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Urb(access) if access.is_write => "URB write",
            Self::Urb(_) => "URB read",
            Self::TargetWrite(_) => "render target write",
            Self::TargetRead { .. } => "render target read",
            Self::Interpolate(_) => "pixel interpolator",
            Self::Spawn(_) => "bindless spawn",
        })
    }
}
