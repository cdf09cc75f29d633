//! Finds a fragment shader's render targets, and reads them back as pictures.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_check::trace::Value;
use eusim_core::dispatch::{Bindings, GpuAddress};
use eusim_isa::{DataType, Descriptor, Program};
use eusim_units::{
    Attachment, Dimension, Format, Memory, Numeric, Plane, Snapshot, SurfaceState, UnitError,
};

use eusim_data::Picture;

/// The shared function that takes render target writes.
const RENDER_CACHE: u8 = 5;
/// The bytes of the largest tile.
const TILE: u64 = 1 << 16;

/// The first layer and sample of a render target.
#[derive(Clone, Copy)]
pub struct Target {
    plane: Plane,
    pub size: [u32; 2],
    format: Format,
    /// Whether the target is one of its image's smaller levels.
    pub is_mip_level: bool,
}

/// What a target holds at one pixel.
pub struct StoredPixel {
    pub channels: [Value; 4],
    /// The pixel in the target's picture.
    pub rgba: [u8; 4],
}

impl Target {
    /// The targets that a program writes, by binding table index.
    pub fn all(
        memory: &Memory,
        program: &Program,
        bindings: &Bindings,
    ) -> Result<BTreeMap<u8, Self>, UnitError> {
        let targets = attachments(memory, program, bindings)?.into_iter();
        let targets = targets.map(|(index, own)| {
            let target = Self {
                plane: own.image.plane(own.level, own.first_layer, 0),
                size: own.size,
                format: own.image.layout().format,
                is_mip_level: own.level > 0,
            };
            (index, target)
        });
        Ok(targets.collect())
    }

    /// The address of the first pixel, which tells one target from another.
    pub fn address(&self) -> GpuAddress {
        self.plane.address(0, 0)
    }

    /// A range with every pixel in it. Tiles lie in rows, so the corners are in the outermost.
    pub fn extent(&self) -> Range<GpuAddress> {
        let last = self.plane.address(self.size[0] - 1, self.size[1] - 1);
        self.address().saturating_sub(TILE)..last.max(self.address()).saturating_add(TILE)
    }

    /// A colour's channels in the type that a shader has for this target.
    pub fn values(&self, colour: [u32; 4]) -> [Value; 4] {
        let ty = match self.format.numeric() {
            Numeric::Sint => DataType::D,
            _ if self.format.is_integer() => DataType::Ud,
            _ => DataType::F,
        };
        colour.map(|bits| Value {
            ty,
            bits: bits.into(),
        })
    }

    /// Gives `None` for a pixel outside the target.
    pub fn pixel(
        &self,
        memory: &Memory,
        [x, y]: [u32; 2],
    ) -> Result<Option<StoredPixel>, UnitError> {
        if x >= self.size[0] || y >= self.size[1] {
            return Ok(None);
        }
        // A page that is only copied does not count as touched, so a capture is as without this.
        let (address, mut snapshot) = (self.plane.address(x, y), Snapshot::default());
        let mut bytes = vec![0; self.format.bytes()];
        snapshot.update(memory, address..address + bytes.len() as u64)?;
        snapshot.into_memory().read(address, &mut bytes)?;
        let colour = self.format.decode(&bytes);
        Ok(Some(StoredPixel {
            channels: self.values(colour),
            rgba: self.format.as_rgba8(colour),
        }))
    }

    pub fn read(&self, memory: &Memory) -> Result<Picture, UnitError> {
        Ok(Picture {
            size: self.size,
            rgba: self.plane.picture(memory, self.size, &self.format)?,
        })
    }
}

/// A picture of each target that a program writes, by binding table index.
pub fn pictures(
    memory: &Memory,
    program: &Program,
    bindings: &Bindings,
) -> Result<BTreeMap<u8, Picture>, UnitError> {
    let targets = Target::all(memory, program, bindings)?.into_iter();
    targets
        .map(|(index, target)| Ok((index, target.read(memory)?)))
        .collect()
}

/// The render targets that a program writes, with all their layers, by binding table index.
pub fn attachments(
    memory: &Memory,
    program: &Program,
    bindings: &Bindings,
) -> Result<BTreeMap<u8, Attachment>, UnitError> {
    let instructions = program.instructions.iter();
    let sends = instructions.filter_map(|(_, instruction)| instruction.send);
    let indices = sends.filter_map(|send| match send.descriptor {
        Descriptor::Immediate(descriptor) if send.sfid == RENDER_CACHE => Some(descriptor as u8),
        _ => None,
    });
    let (bases, mut targets) = (bindings.bases, BTreeMap::new());
    let table = bases.binding_table_pool + u64::from(bindings.binding_table.0);
    for index in BTreeSet::from_iter(indices) {
        let entry: u32 = memory.get(table + 4 * u64::from(index))?;
        let state = memory.get(bases.surface_state + u64::from(entry & !63))?;
        let view = SurfaceState::new(state).view(program.isa.generation)?;
        if view.image.layout().dimension != Dimension::Null {
            let target = Attachment::new(view.image, view.mip_count, view.first_layer, view.layers);
            targets.insert(index, target);
        }
    }
    Ok(targets)
}
