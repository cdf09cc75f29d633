//! Messages that name texels by their coordinates: the sampler's, typed ones and media blocks.

use std::fmt;
use std::ops::Range;

use eusim_core::platform::Generation;

use super::request::Request;
use super::{Operation, Purpose, Space};

/// A sampler, typed or media block message. The payload is an optional header, then each parameter
/// for all lanes, then the data of a store or an atomic. A payload may leave out its last
/// parameters, which are then zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TexelAccess {
    pub operation: TexelOp,
    pub surface: Space,
    pub generation: Generation,
    /// The bytes of the header, if there is one.
    pub header: u8,
    pub lanes: u8,
    /// The bytes of one lane's parameter.
    pub parameter_size: u8,
    /// The bytes of one lane's channel, in the data and in the response.
    pub channel_size: u8,
    pub(super) parameters: &'static [Parameter],
    /// How many channels the response has room for.
    pub results: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TexelOp {
    Sampler {
        function: SamplerFunction,
        /// The index into the table of sampler states.
        index: u8,
    },
    Typed {
        operation: Operation,
        /// A mask of the colour channels that are accessed. Red is bit 0.
        channels: u8,
        /// Where lane 0's bit is in the header's pixel mask.
        first_slot: u8,
    },
    /// A rectangle of bytes, which the header places and sizes. From Xe2 on, the LSC serves it as
    /// a typed 2D block.
    MediaBlock { writes: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SamplerFunction {
    Sample(Lod),
    /// Returns one channel of the four texels that a bilinear filter would blend.
    Gather(Lod),
    /// The level that `Sample` would read, and the level of detail before it is clamped.
    QueryLod,
    /// Reads one texel by its integer coordinates.
    Fetch,
    /// A pixel's mapping of samples to planes.
    FetchMcs,
    ResInfo,
    SampleInfo,
}

/// Where the level of detail comes from. [`Parameter::Lod`] is added to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lod {
    Zero,
    /// The differences between the lanes of a 2x2 subspan.
    Implicit,
    Gradients,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    U,
    V,
    R,
    /// The cube in an array.
    Ai,
    /// A level of detail, or a bias of it.
    Lod,
    /// `Lod`, whose low nine bits are `Ai` as an integer. Xe2 and later.
    LodAi,
    /// `Lod`, whose low twelve bits are `OffU` and `OffV`. Xe2 and later.
    LodOffsets,
    /// `Lod`, whose low twelve bits are `OffU`, `OffV` and `OffR`, of four bits each. Xe2 and
    /// later.
    LodShortOffsets,
    /// The offsets of `LodOffsets`, without a level of detail. Xe2 and later.
    Offsets,
    ShortOffsets,
    /// Twelve bits of offsets, above twelve that hold `R` as an integer. Xe2 and later.
    OffsetsR,
    ShortOffsetsR,
    MinLod,
    /// The reference value that texels are compared with.
    Ref,
    Dudx,
    Dudy,
    Dvdx,
    Dvdy,
    Drdx,
    Drdy,
    OffU,
    OffV,
    OffR,
    SampleIndex,
    Mcs,
}

impl Parameter {
    pub const COUNT: usize = Self::Mcs as usize + 1;

    /// Whether only surfaces with more than one dimension use the parameter.
    fn depends_on_surface(self) -> bool {
        use Parameter::*;
        matches!(self, V | R | Ai | Dvdx | Dvdy | Drdx | Drdy)
    }

    /// Whether a payload that ends with this parameter has room for every coordinate before it.
    fn follows_coordinates(self) -> bool {
        use Parameter::*;
        matches!(
            self,
            MinLod | Lod | SampleIndex | Offsets | ShortOffsets | OffsetsR | ShortOffsetsR
        )
    }
}

impl TexelAccess {
    /// An access whose parameters and channels are dwords, and which has no results yet.
    pub(super) fn new(
        request: Request,
        operation: TexelOp,
        surface: Space,
        lanes: u8,
        has_header: bool,
    ) -> Result<Self, &'static str> {
        if !matches!(
            surface,
            Space::BindingTable(_) | Space::Bindless(_) | Space::SurfaceState(_)
        ) {
            return Err("a typed or sampler message without a surface");
        }
        let generation = request.generation;
        Ok(Self {
            operation,
            surface,
            generation,
            header: if has_header {
                generation.grf_size().0 as u8
            } else {
                0
            },
            lanes,
            parameter_size: 4,
            channel_size: 4,
            parameters: &[Parameter::U, Parameter::V, Parameter::R, Parameter::Lod],
            results: 0,
        })
    }

    /// Counts the channels of the response, once their size is known.
    pub(super) fn with_results(mut self, request: Request) -> Self {
        let bytes = request.field(super::RESPONSE_LENGTH) * request.generation.grf_size().0;
        let wanted = match self.operation {
            TexelOp::Sampler { .. } => 4,
            TexelOp::Typed {
                operation: Operation::Store,
                ..
            }
            | TexelOp::MediaBlock { .. } => 0,
            TexelOp::Typed { channels, .. } => channels.count_ones() as usize,
        };
        self.results = wanted.min(bytes as usize / self.stride(self.channel_size)) as u8;
        self
    }

    /// The bytes from one parameter or channel to the next: each starts on a register.
    #[inline]
    pub fn stride(&self, size: u8) -> usize {
        (usize::from(self.lanes) * usize::from(size)).max(self.generation.grf_size().get())
    }

    /// How many channels or atomic operands the payload ends with.
    #[inline]
    fn operands(&self) -> usize {
        match self.operation {
            TexelOp::Typed {
                operation: Operation::Store,
                channels,
                ..
            } => channels.count_ones() as usize,
            TexelOp::Typed {
                operation: Operation::Atomic(op),
                ..
            } => op.operands(),
            _ => 0,
        }
    }

    /// The bytes that the payload must have.
    #[inline]
    pub fn payload_size(&self) -> usize {
        usize::from(self.header) + self.operands() * self.stride(self.channel_size)
    }

    /// The parameters in a payload of `length` bytes, and where each starts.
    #[inline]
    pub fn parameters(&self, length: usize) -> impl Iterator<Item = (Parameter, usize)> + use<> {
        let (first, stride) = (usize::from(self.header), self.stride(self.parameter_size));
        let count = length.saturating_sub(self.payload_size()) / stride;
        let present = self.parameters.iter().take(count).enumerate();
        present.map(move |(index, &parameter)| (parameter, first + index * stride))
    }

    pub fn is_typed_store(&self) -> bool {
        matches!(
            self.operation,
            TexelOp::Typed {
                operation: Operation::Store,
                ..
            }
        )
    }

    /// Whether the message compares texels with [`Parameter::Ref`].
    #[inline]
    pub fn compares(&self) -> bool {
        self.parameters.contains(&Parameter::Ref)
    }

    /// A lane's part of each channel or atomic operand, in a payload of `length` bytes.
    #[inline]
    pub fn lane_data(
        &self,
        length: usize,
        lane: usize,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let first = length.saturating_sub(self.operands() * self.stride(self.channel_size));
        self.lane_channels(first, self.operands(), lane)
    }

    /// A lane's part of each channel of the response.
    #[inline]
    pub fn lane_response(&self, lane: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        self.lane_channels(0, self.results.into(), lane)
    }

    #[inline]
    fn lane_channels(
        &self,
        first: usize,
        count: usize,
        lane: usize,
    ) -> impl Iterator<Item = Range<usize>> + use<> {
        let size = usize::from(self.channel_size);
        super::access::spaced(
            first + lane * size,
            size,
            self.stride(self.channel_size),
            count,
        )
    }

    /// The bytes of the header that take effect.
    pub fn header_fields(&self) -> Range<usize> {
        use SamplerFunction::*;
        match self.operation {
            _ if self.header == 0 => 0..0,
            TexelOp::Sampler {
                function: Sample(_) | Gather(_) | QueryLod,
                ..
            } => 8..16,
            TexelOp::Sampler { .. } => 8..12,
            TexelOp::Typed { .. } => 28..30,
            TexelOp::MediaBlock { .. } if self.generation.caps().has_typed_block2d => 20..30,
            TexelOp::MediaBlock { .. } => 0..12,
        }
    }

    /// The bytes of a payload of `length` that are read because `lane` is on.
    pub fn lane_payload(
        &self,
        length: usize,
        lane: usize,
    ) -> impl Iterator<Item = (Purpose, Range<usize>)> + use<> {
        // Compilers leave gaps for the coordinates that a surface lacks, to reach what follows.
        let last = self
            .parameters(length)
            .last()
            .map(|(parameter, _)| parameter);
        let has_gaps = last.is_some_and(Parameter::follows_coordinates);
        let size = usize::from(self.parameter_size);
        let parameters = self.parameters(length).map(move |(parameter, at)| {
            let purpose = match parameter {
                Parameter::Mcs => Purpose::Optional,
                _ if has_gaps && parameter.depends_on_surface() => Purpose::Optional,
                _ => Purpose::Address,
            };
            (purpose, at + lane * size..at + (lane + 1) * size)
        });
        parameters.chain(
            self.lane_data(length, lane)
                .map(|bytes| (Purpose::Data, bytes)),
        )
    }

    /// What the message does to its surface.
    pub fn effect(&self) -> Operation {
        match self.operation {
            TexelOp::Typed { operation, .. } => operation,
            TexelOp::MediaBlock { writes: true } => Operation::Store,
            _ => Operation::Load,
        }
    }
}

impl fmt::Display for TexelAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.operation {
            TexelOp::Sampler { .. } => f.write_str("sampler"),
            TexelOp::Typed { .. } => write!(f, "typed {}", self.effect()),
            TexelOp::MediaBlock { .. } => write!(f, "media block {}", self.effect()),
        }
    }
}
