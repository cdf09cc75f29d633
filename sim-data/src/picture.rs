//! Pictures, and their PNG files.

use std::io;

/// Pixels with eight bits each of red, green, blue and alpha. The first row is the top one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    pub size: [u32; 2],
    pub rgba: Vec<u8>,
}

#[derive(Debug, thiserror::Error)]
pub enum PngError {
    #[error(transparent)]
    Decoding(#[from] png::DecodingError),
    #[error("the picture is too large")]
    TooLarge,
}

impl Picture {
    /// The pixels of a PNG file, in at most `room` bytes.
    pub(crate) fn read_png(bytes: &[u8], room: u64) -> Result<Vec<u8>, PngError> {
        let mut decoder = png::Decoder::new(io::Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::STRIP_16 | png::Transformations::ALPHA);
        let mut reader = decoder.read_info()?;
        let fits = |&length: &usize| length as u64 <= room / 2;
        let length = reader.output_buffer_size().filter(fits);
        let mut pixels = vec![0; length.ok_or(PngError::TooLarge)?];
        if reader.next_frame(&mut pixels)?.color_type != png::ColorType::GrayscaleAlpha {
            return Ok(pixels);
        }
        let widen = |&[grey, alpha]: &[u8; 2]| [grey, grey, grey, alpha];
        Ok(pixels.as_chunks().0.iter().flat_map(widen).collect())
    }

    /// A copy that averages squares of pixels, so that no side is longer than `most`.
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
        }
    }

    pub fn write_png(&self, file: &mut dyn io::Write) -> io::Result<()> {
        let mut encoder = png::Encoder::new(file, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.rgba)?;
        Ok(writer.finish()?)
    }
}
