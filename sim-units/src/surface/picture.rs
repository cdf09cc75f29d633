//! A plane as a picture, with eight bits to a channel.

use super::Plane;
use crate::format::to_srgb;
use crate::memory::Window;
use crate::{Channels, Format, Memory, Numeric, UnitError};

impl Format {
    /// A decoded texel as a picture shows it. Integers are clamped, and sRGB stays encoded.
    pub fn as_rgba8(&self, colour: Channels) -> [u8; 4] {
        std::array::from_fn(|channel| match (self.numeric(), colour[channel]) {
            (_, bits) if self.is_integer() => bits.min(255) as u8,
            (Numeric::Srgb, bits) if channel < 3 => to_srgb(f32::from_bits(bits)),
            // In doubles this rounds exactly, without the library call that `round` would make.
            (_, bits) => (f64::from(f32::from_bits(bits) * 255.0) + 0.5) as u8,
        })
    }
}

impl Plane {
    /// The [bytes](Format::as_rgba8) of the plane's first `size` texels, row by row.
    pub fn picture(
        &self,
        memory: &Memory,
        [width, height]: [u32; 2],
        format: &Format,
    ) -> Result<Vec<u8>, UnitError> {
        let mut rgba = Vec::with_capacity(4 * width as usize * height as usize);
        let (mut window, mut bytes) = (Window::default(), vec![0; format.bytes()]);
        for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
            window.read(memory, self.address(x, y), &mut bytes)?;
            rgba.extend(format.as_rgba8(format.decode(&bytes)));
        }
        Ok(rgba)
    }
}
