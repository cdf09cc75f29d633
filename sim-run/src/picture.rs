//! Pictures: what a render target holds, and PNG files.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use eusim_core::dispatch::{Bindings, GpuAddress};
use eusim_core::platform::Generation;
use eusim_isa::{Descriptor, Program};
use eusim_units::{Dimension, Memory, Numeric, SurfaceState, UnitError, to_srgb};

/// The shared function that takes render target writes.
const RENDER_CACHE: u8 = 5;

/// Eight bits each of red, green, blue and alpha. The first row is the top one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
    /// Of its first pixel, which tells one render target from another.
    pub(crate) address: GpuAddress,
}

impl Picture {
    /// The first layer and sample of each render target that a program writes, by binding table index.
    pub(crate) fn of_targets(
        memory: &Memory,
        program: &Program,
        bindings: &Bindings,
    ) -> Result<BTreeMap<u8, Self>, UnitError> {
        let sends = program
            .instructions
            .iter()
            .filter_map(|(_, instruction)| instruction.send);
        let indices = sends.filter_map(|send| match send.descriptor {
            Descriptor::Immediate(descriptor) if send.sfid == RENDER_CACHE => {
                Some(descriptor as u8)
            }
            _ => None,
        });
        let pictures = BTreeSet::from_iter(indices)
            .into_iter()
            .filter_map(|index| {
                Some(
                    Self::of_target(memory, program.isa.generation, bindings, index)
                        .transpose()?
                        .map(|picture| (index, picture)),
                )
            });
        pictures.collect()
    }

    fn of_target(
        memory: &Memory,
        generation: Generation,
        bindings: &Bindings,
        index: u8,
    ) -> Result<Option<Self>, UnitError> {
        let bases = bindings.bases;
        let entry: u32 = memory.get(
            bases.binding_table_pool + u64::from(bindings.binding_table.0) + 4 * u64::from(index),
        )?;
        let view = SurfaceState::new(memory.get(bases.surface_state + u64::from(entry & !63))?)
            .view(generation)?;
        let (layout, plane) = (
            view.image.layout(),
            view.image.plane(view.mip_count, view.first_layer, 0),
        );
        if layout.dimension == Dimension::Null {
            return Ok(None);
        }
        let ([width, height, _], format) = (layout.level_size(view.mip_count), layout.format);
        let (mut rgba, mut bytes) = (Vec::new(), vec![0; format.bytes()]);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            memory.read(plane.address(x, y), &mut bytes)?;
            rgba.extend(
                format
                    .decode(&bytes)
                    .into_iter()
                    .enumerate()
                    .map(|(channel, bits)| match format.numeric() {
                        _ if format.is_integer() => bits.min(255) as u8,
                        Numeric::Srgb if channel < 3 => to_srgb(f32::from_bits(bits)),
                        _ => (f32::from_bits(bits) * 255.0).round() as u8,
                    }),
            );
        }
        Ok(Some(Self {
            size: [width, height],
            rgba,
            address: plane.address(0, 0),
        }))
    }

    /// The pixels of a PNG file, in at most `room` bytes.
    pub(crate) fn read_png(bytes: &[u8], room: u64) -> Result<Vec<u8>, String> {
        let mut decoder = png::Decoder::new(io::Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::STRIP_16 | png::Transformations::ALPHA);
        let mut reader = decoder.read_info().map_err(|error| error.to_string())?;
        let length = reader
            .output_buffer_size()
            .filter(|&length| length as u64 <= room / 2);
        let mut rgba = vec![0; length.ok_or("the picture is too large")?];
        let frame = reader
            .next_frame(&mut rgba)
            .map_err(|error| error.to_string())?;
        if frame.color_type == png::ColorType::GrayscaleAlpha {
            rgba = rgba
                .as_chunks()
                .0
                .iter()
                .flat_map(|&[grey, alpha]| [grey, grey, grey, alpha])
                .collect();
        }
        Ok(rgba)
    }

    /// Averaged over squares of pixels, so that no side is longer than `most`.
    #[doc(hidden)]
    pub fn shrunk(&self, most: u32) -> Self {
        let [width, height] = self.size;
        let step = width.max(height).div_ceil(most).max(1);
        let size = self.size.map(|side| side.div_ceil(step));
        let mut sums = vec![([0; 4], 0); (size[0] * size[1]) as usize];
        for (at, pixel) in (0..).zip(self.rgba.as_chunks::<4>().0) {
            let square = at / width / step * size[0] + at % width / step;
            let (sum, pixels) = &mut sums[square as usize];
            *sum = std::array::from_fn(|channel| sum[channel] + u32::from(pixel[channel]));
            *pixels += 1;
        }
        let mean = |(sum, pixels): ([u32; 4], u32)| sum.map(|sum| (sum / pixels) as u8);
        Self {
            size,
            rgba: sums.into_iter().flat_map(mean).collect(),
            address: self.address,
        }
    }

    pub fn write_png(&self, file: impl io::Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(file, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.rgba)?;
        Ok(writer.finish()?)
    }
}
