//! `RENDER_SURFACE_STATE`.

use eusim_core::bits::{Bits, bit, bits};
use eusim_core::dispatch::{Bindings, GpuAddress};
use eusim_core::platform::Generation;
use eusim_core::size::Bytes;
use eusim_isa::message::Space;

use super::{Dimension, Image, ImageLayout, Select, Tiling, View};
use crate::error::refuse_set_fields;
use crate::{Format, Memory, UnitError};

/// A field of the state: the index of its dword, and its bits there.
type Field = (usize, Bits);

const SURFACE_TYPE: Field = (0, bits(31, 29));
const IS_ARRAY: Field = (0, bit(28));
const FORMAT: Field = (0, bits(27, 18));
const ALIGNMENTS: [Field; 2] = [(0, bits(15, 14)), (0, bits(17, 16))];
const TILE_MODE: Field = (0, bits(13, 12));
const QPITCH: Field = (1, bits(14, 0));
const WIDTH: Field = (2, bits(13, 0));
const HEIGHT: Field = (2, bits(29, 16));
const DEPTH: Field = (3, bits(31, 21));
const PITCH: Field = (3, bits(17, 0));
const FIRST_LAYER: Field = (4, bits(28, 18));
const VIEW_EXTENT: Field = (4, bits(17, 7));
const INTERLEAVED: Field = (4, bit(6));
const SAMPLES: Field = (4, bits(5, 3));
const X_OFFSET: Field = (5, bits(31, 25));
const Y_OFFSET: Field = (5, bits(23, 21));
const TILED_RESOURCE_MODE: Field = (5, bits(19, 18));
const MIP_TAIL: Field = (5, bits(11, 8));
const MIN_LOD: Field = (5, bits(7, 4));
const MIP_COUNT: Field = (5, bits(3, 0));
const SELECTS: [Field; 4] = [
    (7, bits(27, 25)),
    (7, bits(24, 22)),
    (7, bits(21, 19)),
    (7, bits(18, 16)),
];
const RESOURCE_MIN_LOD: Field = (7, bits(11, 0));
const ADDRESS: usize = 8;
/// A buffer spreads its number of entries, less one, over the width, height and depth.
const LAST_ENTRY: [(Field, Bits); 3] = [
    ((2, bits(6, 0)), bits(6, 0)),
    ((2, bits(29, 16)), bits(20, 7)),
    ((3, bits(31, 21)), bits(31, 21)),
];

/// Fields that would change a texel, and of which only zero is modelled. The remaining ones are about
/// caching, compression, planar YUV formats, or the quality of filtering.
const UNMODELLED: [(Field, &str); 6] = [
    ((0, bits(7, 6)), "Media Boundary Pixel Mode"),
    ((0, bit(10)), "Vertical Line Stride Offset"),
    ((0, bit(11)), "Vertical Line Stride"),
    ((1, bit(18)), "Corner Texel Mode"),
    ((1, bits(23, 19)), "Base Mip Level"),
    ((4, bits(30, 29)), "Render Target And Sample Unorm Rotation"),
];

const BUFFER: u32 = 4;
const SCRATCH: u32 = 6;
const NULL: u32 = 7;
const RAW: u32 = 0x1ff;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SurfaceState([u32; 16]);

/// The bytes that a thread reaches through a surface. Past them, loads give zeros and stores are
/// dropped.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub base: GpuAddress,
    pub size: u64,
    /// The bytes from one hardware thread's part of a scratch surface to the next. Otherwise 0.
    pub thread_pitch: u32,
}

impl Extent {
    pub const fn unbounded(base: GpuAddress) -> Self {
        Self {
            base,
            size: u64::MAX,
            thread_pitch: 0,
        }
    }
}

impl SurfaceState {
    /// The address of a surface's state, or of the binding table entry that points to it.
    #[inline]
    pub(crate) fn key(bindings: &Bindings, space: Space) -> GpuAddress {
        let bases = &bindings.bases;
        let (base, offset) = match space {
            Space::BindingTable(index) => (
                bases.binding_table_pool,
                u64::from(bindings.binding_table.0) + 4 * u64::from(index),
            ),
            Space::Bindless(offset) => (bases.bindless_surface_state, offset.into()),
            Space::SurfaceState(offset) => (bases.surface_state, offset.into()),
            _ => unreachable!("{space:?} has no surface state"),
        };
        base.wrapping_add(offset)
    }

    /// The state of the surface that a message names. `space` must be one that has a state.
    pub fn bound(memory: &Memory, bindings: &Bindings, space: Space) -> Result<Self, UnitError> {
        let mut address = Self::key(bindings, space);
        if let Space::BindingTable(_) = space {
            let offset = memory.get::<u32>(address)? & !63;
            address = bindings.bases.surface_state.wrapping_add(offset.into());
        }
        memory.get(address).map(Self::new)
    }

    /// The bytes that untyped messages can reach, or `None` if the surface is an image.
    pub fn buffer_size(&self) -> Option<u64> {
        Some(self.extent().ok()?.size)
    }

    /// A raw buffer of at most 4 GiB. An empty one is the null surface.
    pub fn buffer(address: GpuAddress, size: u64) -> Self {
        match size.checked_sub(1) {
            Some(last) => Self::entries(BUFFER, address, 1, last as u32),
            None => Self::entries(NULL, 0, 1, 0),
        }
    }

    /// A buffer of `count` texels of `size` bytes each, for the sampler and typed messages.
    pub fn texels(address: GpuAddress, format: u32, size: u32, count: u32) -> Self {
        let entries = Self::entries(BUFFER, address, size, count - 1);
        let selects = SELECTS.into_iter().zip(4..);
        entries.replacing(selects.chain([(FORMAT, format)]))
    }

    /// The scratch space of `slots` hardware threads, from XeHPG on.
    pub fn scratch(address: GpuAddress, per_thread: Bytes, slots: u32) -> Self {
        Self::entries(SCRATCH, address, per_thread.0, slots.saturating_sub(1))
    }

    /// One level of a linear 2D image, with no gaps between its rows of `pitch` bytes.
    pub fn image(address: GpuAddress, format: u32, [width, height]: [u32; 2], pitch: u32) -> Self {
        let fixed = [
            (SURFACE_TYPE, 1),
            (FORMAT, format),
            (WIDTH, width - 1),
            (HEIGHT, height - 1),
            (PITCH, pitch - 1),
            (ALIGNMENTS[0], 1),
            (ALIGNMENTS[1], 1),
        ];
        Self::with(
            address,
            fixed.into_iter().chain(SELECTS.into_iter().zip(4..)),
        )
    }

    /// Makes an [image](Self::image) the first of `depth` layers that follow one another: a volume's
    /// slices, a cube's faces or an array's elements. Its height must be a multiple of four.
    pub fn layered(self, dimension: Dimension, depth: u32, is_array: bool) -> Self {
        let (surface_type, last) = match dimension {
            Dimension::D3 => (2, depth - 1),
            Dimension::Cube => (3, depth / 6 - 1),
            _ => (1, depth - 1),
        };
        let fields = [
            (SURFACE_TYPE, surface_type),
            (IS_ARRAY, is_array.into()),
            (QPITCH, (self.field(HEIGHT) + 1) / 4),
            (DEPTH, last),
            (VIEW_EXTENT, last),
        ];
        self.replacing(fields)
    }

    fn replacing(mut self, fields: impl IntoIterator<Item = (Field, u32)>) -> Self {
        for ((dword, field), value) in fields {
            self.0[dword] = self.0[dword] & !field.place(field.max()) | field.place(value);
        }
        self
    }

    fn entries(surface_type: u32, address: GpuAddress, pitch: u32, last: u32) -> Self {
        let fixed = [
            (SURFACE_TYPE, surface_type),
            (FORMAT, RAW),
            (PITCH, pitch.saturating_sub(1)),
        ];
        Self::with(
            address,
            fixed
                .into_iter()
                .chain(LAST_ENTRY.map(|(field, part)| (field, part.of(last)))),
        )
    }

    fn with(address: GpuAddress, fields: impl Iterator<Item = (Field, u32)>) -> Self {
        let mut dwords = [0; 16];
        for ((dword, field), value) in fields {
            dwords[dword] |= field.place(value);
        }
        [dwords[ADDRESS], dwords[ADDRESS + 1]] = bytemuck::cast(address);
        Self(dwords)
    }

    pub fn encode(&self) -> [u8; 64] {
        bytemuck::cast(self.0)
    }

    pub const fn new(dwords: [u32; 16]) -> Self {
        Self(dwords)
    }

    fn field(&self, (dword, field): Field) -> u32 {
        field.of(self.0[dword])
    }

    pub fn base(&self) -> GpuAddress {
        bytemuck::cast([self.0[ADDRESS], self.0[ADDRESS + 1]])
    }

    fn last_entry(&self) -> u32 {
        LAST_ENTRY
            .iter()
            .map(|&(field, part)| part.place(self.field(field)))
            .sum()
    }

    /// The base address and the bytes per thread, if this is a scratch surface.
    pub(crate) fn scratch_space(&self) -> Option<(GpuAddress, Bytes)> {
        (self.field(SURFACE_TYPE) == SCRATCH).then(|| (self.base(), Bytes(self.field(PITCH) + 1)))
    }

    pub(crate) fn extent(&self) -> Result<Extent, UnitError> {
        let pitch = self.field(PITCH) + 1;
        let (size, thread_pitch) = match self.field(SURFACE_TYPE) {
            BUFFER => ((u64::from(self.last_entry()) + 1) * u64::from(pitch), 0),
            SCRATCH => (pitch.into(), pitch),
            NULL => (0, 0),
            other => {
                return Err(UnitError::NotModelled(format!(
                    "an untyped access to a surface of type {other}"
                )));
            }
        };
        Ok(Extent {
            base: self.base(),
            size,
            thread_pitch,
        })
    }

    /// The surface as typed messages, the sampler and render target writes see it.
    pub fn view(&self, generation: Generation) -> Result<View, UnitError> {
        let layout = self.layout(generation)?;
        if layout.dimension != Dimension::Null {
            refuse_set_fields("RENDER_SURFACE_STATE", &self.0, &UNMODELLED)?;
        }
        let depth = self.field(DEPTH) + 1;
        Ok(View {
            image: Image::new(layout, generation)?,
            is_array: self.field(IS_ARRAY) != 0,
            first_layer: self.field(FIRST_LAYER),
            layers: match layout.dimension {
                Dimension::Buffer => 1,
                Dimension::Cube => 6 * depth,
                Dimension::D3 => self.field(VIEW_EXTENT) + 1,
                _ => depth,
            },
            min_lod: self.field(MIN_LOD),
            mip_count: self.field(MIP_COUNT),
            resource_min_lod: self.field(RESOURCE_MIN_LOD) as f32 / 256.0,
            selects: SELECTS.map(|field| match self.field(field) {
                1 => Select::One,
                channel @ 4.. => Select::Channel(channel as u8 - 4),
                _ => Select::Zero,
            }),
        })
    }

    fn layout(&self, generation: Generation) -> Result<ImageLayout, UnitError> {
        let [width, height, depth] = [WIDTH, HEIGHT, DEPTH].map(|field| self.field(field) + 1);
        let (dimension, size) = match self.field(SURFACE_TYPE) {
            0 => (Dimension::D1, [width, 1, 1]),
            1 => (Dimension::D2, [width, height, 1]),
            2 => (Dimension::D3, [width, height, depth]),
            3 => (Dimension::Cube, [width, height, 1]),
            BUFFER => (
                Dimension::Buffer,
                [self.last_entry().saturating_add(1), 1, 1],
            ),
            NULL => (Dimension::Null, [width, height, 1]),
            other => {
                return Err(UnitError::NotModelled(format!(
                    "a typed access to a surface of type {other}"
                )));
            }
        };
        let format = Format::new(self.field(FORMAT))?;
        let has_tile4 = generation.caps().has_tile4;
        let tiling = match (self.field(TILE_MODE), has_tile4) {
            _ if matches!(dimension, Dimension::Buffer | Dimension::Null) => Tiling::Linear,
            (3, false) if self.field(TILED_RESOURCE_MODE) == 1 => Tiling::Yf,
            (3, false) if self.field(TILED_RESOURCE_MODE) == 2 => Tiling::Ys,
            (_, false) if self.field(TILED_RESOURCE_MODE) != 0 => {
                let what =
                    "a Tiled Resource Mode that is reserved, or that is set without Y tiling,";
                return Err(UnitError::NotModelled(what.into()));
            }
            (0, _) => Tiling::Linear,
            (1, false) => Tiling::W,
            (1, true) => Tiling::Tile64,
            (2, _) => Tiling::X,
            (_, false) => Tiling::Y,
            (_, true) => Tiling::Tile4,
        };
        // The hardware doubles the QPitch of a W-tiled volume.
        let qpitch_unit = if (dimension, tiling) == (Dimension::D3, Tiling::W) {
            8
        } else {
            4
        };
        let [block_width, block_height] = format.block();
        let mut layout = ImageLayout {
            base: self.base(),
            dimension,
            format,
            tiling,
            size,
            pitch: self.field(PITCH) + 1,
            qpitch: self.field(QPITCH) * qpitch_unit,
            alignment: [0; 2],
            samples: 1 << self.field(SAMPLES),
            interleaved: self.field(INTERLEAVED) != 0,
            mip_tail: self.field(MIP_TAIL),
            origin: [
                4 * self.field(X_OFFSET) / block_width,
                4 * self.field(Y_OFFSET) / block_height,
            ],
        };
        layout.align(ALIGNMENTS.map(|field| self.field(field)), generation);
        Ok(layout)
    }
}
