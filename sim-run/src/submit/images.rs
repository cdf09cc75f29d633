//! An OpenCL kernel's images and samplers.

use eusim_isa::container::ze_info::{ImageProperty, InlineSampler, SamplerProperty};
use eusim_units::{Wrap, plain_sampler};

use super::heap::BORDER_COLOUR;
use crate::error::{Result, invalid};
use crate::scenario::{Datum, Element};

/// Each type of element, its surface format with four channels, and its OpenCL channel type.
const IMAGE_FORMATS: [(&str, u32, u32); 8] = [
    ("f32", 0, 0x10de),
    ("i32", 1, 0x10d9),
    ("u32", 2, 0x10dc),
    ("u16", 128, 0x10d3),
    ("i16", 129, 0x10d1),
    ("f16", 132, 0x10dd),
    ("u8", 199, 0x10d2),
    ("i8", 201, 0x10d0),
];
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

/// The surface format and the OpenCL channel type of an image with these elements.
pub fn image_format(element: Element) -> Option<(u32, u32)> {
    let name = element.to_string();
    let &(_, format, channel_type) = IMAGE_FORMATS.iter().find(|row| row.0 == name)?;
    Some((format, channel_type))
}

/// A property of a 2D image that has one level.
pub fn image_property(property: ImageProperty, element: Element, [width, height]: [u32; 2]) -> u32 {
    match property {
        ImageProperty::Width => width,
        ImageProperty::Height => height,
        ImageProperty::ChannelOrder => CL_RGBA,
        ImageProperty::ChannelDataType => image_format(element).map_or(0, |row| row.1),
        ImageProperty::Depth
        | ImageProperty::ArraySize
        | ImageProperty::MipLevels
        | ImageProperty::Samples => 0,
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
