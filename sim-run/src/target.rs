//! Finds a fragment shader's render targets, and reads them back as pictures.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_core::dispatch::{Bindings, GpuAddress};
use eusim_isa::{Descriptor, Program};
use eusim_units::{
    Attachment, Dimension, Format, Memory, Numeric, Plane, SurfaceState, UnitError, to_srgb,
};

use crate::picture::Picture;

/// The shared function that takes render target writes.
const RENDER_CACHE: u8 = 5;
/// The bytes of the largest tile.
const TILE: u64 = 1 << 16;

/// The first layer and sample of a render target.
#[derive(Clone, Copy)]
pub(crate) struct Target {
    plane: Plane,
    size: [u32; 2],
    format: Format,
    /// Whether the target is one of its image's smaller levels.
    pub is_mip_level: bool,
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

    pub fn read(&self, memory: &Memory) -> Result<Picture, UnitError> {
        let ([width, height], format) = (self.size, self.format);
        let (mut rgba, mut bytes) = (Vec::new(), vec![0; format.bytes()]);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            memory.read(self.plane.address(x, y), &mut bytes)?;
            let channels = format.decode(&bytes).into_iter().enumerate();
            rgba.extend(channels.map(|(channel, bits)| match format.numeric() {
                _ if format.is_integer() => bits.min(255) as u8,
                Numeric::Srgb if channel < 3 => to_srgb(f32::from_bits(bits)),
                _ => (f32::from_bits(bits) * 255.0).round() as u8,
            }));
        }
        Ok(Picture {
            size: self.size,
            rgba,
        })
    }
}

/// A picture of each target that a program writes, by binding table index.
pub(crate) fn pictures(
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
pub(crate) fn attachments(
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
