//! Images of every kind, and an OpenCL kernel's samplers.

use eusim_core::dispatch::GpuAddress;
use eusim_data::{Buffer, Element};
use eusim_isa::container::ze_info::{ImageProperty, InlineSampler, SamplerProperty};
use eusim_units::{Dimension, SurfaceState, Wrap, plain_sampler};

use super::heap::BORDER_COLOUR;
use crate::error::{Result, bail, ensure, invalid};
use crate::scenario::Datum;
use crate::scenario::graphics::ImageKind;

/// Each type of element, its surface formats with four channels and with one, and its OpenCL
/// channel type.
const IMAGE_FORMATS: [(&str, [u32; 2], u32); 8] = [
    ("f32", [0, 216], 0x10de),
    ("i32", [1, 214], 0x10d9),
    ("u32", [2, 215], 0x10dc),
    ("u16", [128, 266], 0x10d3),
    ("i16", [129, 267], 0x10d1),
    ("f16", [132, 270], 0x10dd),
    ("u8", [199, 320], 0x10d2),
    ("i8", [201, 321], 0x10d0),
];
const LARGEST_SIDE: u32 = 1 << 14;
const MOST_LAYERS: u32 = 1 << 11;
const MOST_TEXELS_IN_BUFFER: u32 = 1 << 27;
const CL_RGBA: u32 = 0x10b5;

/// The addressing modes by their names in `.ze_info`, in the order of their `CLK_ADDRESS` values.
const ADDRESSING: [(&str, Wrap); 5] = [
    ("none", Wrap::Border),
    ("clamp_border", Wrap::Border),
    ("clamp_edge", Wrap::Clamp),
    ("repeat", Wrap::Repeat),
    ("mirror", Wrap::Mirror),
];
const CLK_NORMALIZED_COORDS_TRUE: u32 = 8;

/// The surface formats and the OpenCL channel type of an image with these elements.
fn image_format(element: Element) -> Option<([u32; 2], u32)> {
    let name = element.to_string();
    let &(_, formats, channel_type) = IMAGE_FORMATS.iter().find(|row| row.0 == name)?;
    Some((formats, channel_type))
}

/// An image of one level, whose layers follow one another with no gaps.
#[derive(Clone, Copy)]
pub struct Shape {
    pub kind: ImageKind,
    pub size: [u32; 3],
    pub channels: u32,
}

impl Shape {
    pub fn flat([width, height]: [u32; 2]) -> Self {
        Self {
            kind: ImageKind::Flat,
            size: [width, height, 1],
            channels: 4,
        }
    }

    /// The shape of a kernel's argument whose `image_type` in `.ze_info` is `name`, and whose size is
    /// given in the dimensions that the type has.
    pub fn of_argument(name: &str, given: &[u32]) -> Result<Self> {
        let (kind, size) = match (name, given) {
            ("image_1d", &[width]) => (ImageKind::Flat, [width, 1, 1]),
            ("image_buffer", &[width]) => (ImageKind::Buffer, [width, 1, 1]),
            ("image_2d", &[width, height]) => (ImageKind::Flat, [width, height, 1]),
            ("image_2d_array", &[x, y, z]) => (ImageKind::Array, [x, y, z]),
            ("image_3d", &[x, y, z]) => (ImageKind::Volume, [x, y, z]),
            _ => match Self::dimensions_of(name) {
                Some(count) => bail!("it is an `{name}`, so its size has {count} numbers"),
                None => bail!(
                    NotModelled,
                    "a kernel argument of type `{name}` is not modelled"
                ),
            },
        };
        let channels = 4;
        Ok(Self {
            kind,
            size,
            channels,
        })
    }

    /// The numbers in the size of an image whose `image_type` is `name`, if that is modelled.
    pub fn dimensions_of(name: &str) -> Option<usize> {
        match name {
            "image_1d" | "image_buffer" => Some(1),
            "image_2d" => Some(2),
            "image_2d_array" | "image_3d" => Some(3),
            _ => None,
        }
    }

    fn check(self) -> Result<()> {
        let [width, height, depth] = self.size;
        let widest = match self.kind {
            ImageKind::Buffer => MOST_TEXELS_IN_BUFFER,
            _ => LARGEST_SIDE,
        };
        ensure!(
            (1..=widest).contains(&width) && (1..=LARGEST_SIDE).contains(&height),
            "an image's sides are from 1 to {widest}"
        );
        let is_cube = width == height && depth.is_multiple_of(6);
        let broken = match self.kind {
            ImageKind::Flat if depth != 1 => "an image with a third size needs a `kind`",
            ImageKind::Buffer if (height, depth) != (1, 1) => "a buffer of texels has one size",
            ImageKind::Flat | ImageKind::Buffer => return Ok(()),
            _ if !(1..=MOST_LAYERS).contains(&depth) => "an image has from 1 to 2048 layers",
            _ if !height.is_multiple_of(4) => "the height of an image's layers is a multiple of 4",
            ImageKind::Cube if !is_cube || depth != 6 => "a cube's size is [SIDE, SIDE, 6]",
            ImageKind::CubeArray if !is_cube => "a cube array's size is [SIDE, SIDE, 6 * CUBES]",
            _ => return Ok(()),
        };
        Err(broken.into())
    }

    /// The state of this image in `buffer`, which has `name` and lies at `address`.
    pub fn state(self, address: GpuAddress, name: &str, buffer: &Buffer) -> Result<SurfaceState> {
        let (element, count, [width, height, depth]) = (buffer.element, buffer.count(), self.size);
        let format = match (image_format(element), self.channels) {
            (None, _) => bail!("an image cannot hold {element}"),
            (Some(([format, _], _)), 4) | (Some(([_, format], _)), 1) => format,
            _ => bail!("`channels` is 1 or 4"),
        };
        self.check()?;
        let needed =
            (self.size.iter()).fold(u64::from(self.channels), |all, &own| all * u64::from(own));
        let layers = match depth {
            1 => String::new(),
            _ => format!(" by {depth}"),
        };
        ensure!(
            count == needed,
            "{width} by {height}{layers} pixels have {needed} channels, and `{name}` has {count} elements"
        );
        let texel = self.channels * element.size as u32;
        let flat = || SurfaceState::image(address, format, [width, height], texel * width);
        Ok(match self.kind {
            ImageKind::Flat => flat(),
            ImageKind::Buffer => SurfaceState::texels(address, format, texel, width),
            ImageKind::Volume => flat().layered(Dimension::D3, depth, false),
            ImageKind::Array => flat().layered(Dimension::D2, depth, true),
            ImageKind::Cube => flat().layered(Dimension::Cube, depth, false),
            ImageKind::CubeArray => flat().layered(Dimension::Cube, depth, true),
        })
    }

    /// A property of a kernel's image with these elements.
    pub fn property(self, property: ImageProperty, element: Element) -> u32 {
        let layers_of = |kind| if self.kind == kind { self.size[2] } else { 0 };
        match property {
            ImageProperty::Width => self.size[0],
            ImageProperty::Height => self.size[1],
            ImageProperty::Depth => layers_of(ImageKind::Volume),
            ImageProperty::ArraySize => layers_of(ImageKind::Array),
            ImageProperty::ChannelOrder => CL_RGBA,
            ImageProperty::ChannelDataType => image_format(element).map_or(0, |row| row.1),
            ImageProperty::MipLevels | ImageProperty::Samples => 0,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Sampler {
    /// An index into [`ADDRESSING`].
    addressing: usize,
    is_linear: bool,
    is_normalised: bool,
}

impl Sampler {
    fn from_words<'a>(words: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let mut sampler = Self::default();
        for word in words {
            match word {
                "nearest" | "linear" => sampler.is_linear = word == "linear",
                "normalized" => sampler.is_normalised = true,
                _ => sampler.addressing = ADDRESSING.iter().position(|(own, _)| *own == word)?,
            }
        }
        Some(sampler)
    }

    pub fn given(datum: Option<&Datum>) -> Result<Self> {
        let words = match datum {
            Some(Datum::List(words)) => Some(&words[..]),
            _ => datum.map(std::slice::from_ref),
        };
        let words = words.and_then(|words| {
            Self::from_words(words.iter().map(|word| match word {
                Datum::Buffer(word) => word.as_str(),
                _ => "",
            }))
        });
        words.ok_or_else(|| {
            let modes = ADDRESSING.map(|(name, _)| name).join(", ");
            invalid!("it is a sampler, so it takes a list of words: nearest or linear; one of {modes}; and perhaps normalized")
        })
    }

    pub fn inline(declared: &InlineSampler) -> Result<Self> {
        let (address, filter) = (declared.addrmode.as_str(), declared.filtermode.as_str());
        let normalized = declared.normalized.then_some("normalized");
        Self::from_words([address, filter].into_iter().chain(normalized)).ok_or_else(|| {
            invalid!(
                NotModelled,
                "an inline sampler with `{address}` and `{filter}` is not modelled"
            )
        })
    }

    pub fn state(self) -> [u8; 16] {
        let (_, wrap) = ADDRESSING[self.addressing];
        plain_sampler(self.is_linear, wrap, self.is_normalised, BORDER_COLOUR)
    }

    pub fn property(self, property: SamplerProperty) -> u32 {
        let snaps = !self.is_linear && ADDRESSING[self.addressing].0 == "clamp_border";
        match property {
            SamplerProperty::Address => self.addressing as u32,
            SamplerProperty::Normalized => {
                CLK_NORMALIZED_COORDS_TRUE * u32::from(self.is_normalised)
            }
            SamplerProperty::SnapWorkaround => u32::MAX * u32::from(snaps),
        }
    }
}

#[cfg(test)]
mod tests {
    use eusim_core::platform::Generation;

    use super::*;

    #[test]
    fn each_kind_of_image_is_seen_with_its_layers() {
        let view = |kind, size: [u32; 3], channels| {
            let bytes = vec![0; (size.iter().product::<u32>() * channels) as usize];
            let shape = Shape {
                kind,
                size,
                channels,
            };
            let state = shape.state(0x1000, "texels", &Buffer::held(Element::U8, bytes));
            let view = state.map(|own| own.view(Generation::Gen12).unwrap());
            view.map(|own| (own.layers, own.is_array))
                .map_err(|error| error.to_string())
        };
        assert_eq!(view(ImageKind::Volume, [8, 4, 5], 4), Ok((5, false)));
        assert_eq!(view(ImageKind::Array, [8, 4, 3], 1), Ok((3, true)));
        assert_eq!(view(ImageKind::Cube, [8, 8, 6], 4), Ok((6, false)));
        assert_eq!(view(ImageKind::CubeArray, [8, 8, 12], 4), Ok((12, true)));
        assert_eq!(view(ImageKind::Buffer, [70_000, 1, 1], 4), Ok((1, false)));
        assert!(
            view(ImageKind::Cube, [8, 4, 6], 4)
                .unwrap_err()
                .contains("SIDE")
        );
        assert!(
            view(ImageKind::Flat, [8, 4, 6], 4)
                .unwrap_err()
                .contains("`kind`")
        );
    }
}
