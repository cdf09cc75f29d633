//! Makes an image and its mip levels from an argument.

use eusim_data::Number;
use itertools::Itertools;

use super::data::Texels;
use super::fill::Arguments;
use super::format::Format;
use super::interface::{Dimension, Image, Scalar};
use super::keys::LARGEST_SIDE;
use crate::error::{Result, bail, ensure, invalid};
use crate::scenario::Datum;

const MOST_BYTES: u64 = 256 << 20;
const FORM: &str = "give { image = \"BUFFER\", size = [WIDTH, HEIGHT] }, with `format` and `repeat` if they are needed";

fn suits(format: Format, scalar: Scalar) -> bool {
    match scalar {
        Scalar::Float(_) => !format.is_integer(),
        Scalar::Signed(_) => format.is_integer() && format.element().starts_with('i'),
        _ => format.is_integer() && format.element().starts_with('u'),
    }
}

/// The format with a name, which must give a shader this type of colour.
pub fn format_named(name: &str, scalar: Scalar) -> Result<Format> {
    let format = Format::named(name).filter(|&own| suits(own, scalar));
    format.ok_or_else(|| {
        let all = Format::all().filter(|&own| suits(own, scalar));
        let all = all.map(Format::name).join(", ");
        invalid!("`{name}` is no format for this type of colour; those are {all}")
    })
}

/// The sides that a user gives for an image, as places in its width, height, and depth or layers.
pub fn axes(image: &Image) -> &'static [usize] {
    match (image.dimension, image.is_array) {
        (Dimension::D1, true) => &[0, 2],
        (Dimension::D1 | Dimension::Buffer, _) => &[0],
        (Dimension::D3, _) | (_, true) => &[0, 1, 2],
        _ => &[0, 1],
    }
}

fn size(image: &Image, sides: &[Number]) -> Result<[u32; 3]> {
    let (axes, mut size) = (axes(image), [1; 3]);
    ensure!(
        sides.len() == axes.len(),
        "the `size` of this kind of image has {} numbers",
        axes.len()
    );
    for (&axis, side) in axes.iter().zip(sides) {
        let most = match (image.dimension, axis) {
            (Dimension::Buffer, _) => 1 << 26,
            (Dimension::D3, _) | (_, 2) => 256,
            _ => LARGEST_SIDE,
        };
        size[axis] = match *side {
            Number::Integer(side) if (1..=most.into()).contains(&side) => side as u32,
            _ => bail!("{side} is no side of this image, which is from 1 to {most}"),
        };
    }
    if image.dimension == Dimension::Cube {
        ensure!(size[0] == size[1], "the faces of a cube are square");
        size[2] *= 6;
    }
    Ok(size)
}

/// `has_levels` is for an image that is sampled.
pub fn of(value: &Datum, image: &Image, has_levels: bool, arguments: &Arguments) -> Result<Texels> {
    let Datum::Tagged(table) = value else {
        bail!("{FORM}");
    };
    let is_known = |key: &String| ["image", "size", "format", "repeat"].contains(&&**key);
    let (Some(Datum::Buffer(name)), Some(sides), true) = (
        table.get("image"),
        table.get("size"),
        table.keys().all(is_known),
    ) else {
        bail!("{FORM}");
    };
    let (buffer, size) = (
        arguments.buffer(name)?,
        size(image, &arguments.numbers(sides)?)?,
    );
    let element = buffer.element.to_string();
    let like_buffer = Format::all()
        .find(|&own| own.elements() == 4 && own.element() == element && suits(own, image.scalar));
    let format = match (table.get("format"), image.format) {
        (Some(Datum::Buffer(name)), _) => format_named(name, image.scalar)?,
        (Some(_), _) => bail!("{FORM}"),
        (None, Some(declared)) => declared,
        (None, None) if image.is_shadow => format_named(Format::DEPTH, image.scalar)?,
        (None, None) => like_buffer
            .ok_or_else(|| invalid!("this image cannot be made of elements of type {element}"))?,
    };
    let (format_name, wanted) = (format.name(), format.element());
    ensure!(
        wanted == element,
        "an image in {format_name} is made of {wanted}, and the buffer `{name}` has {element}"
    );
    ensure!(
        format.is_depth() || !image.is_shadow,
        "a shadow sampler's format is {}",
        Format::DEPTH
    );
    let texel = format.elements() as usize * buffer.element.size;
    let bytes = size.iter().map(|&side| u64::from(side)).product::<u64>() * texel as u64;
    ensure!(
        bytes <= MOST_BYTES,
        OverLimit,
        "the image is larger than the limit of {} MiB",
        MOST_BYTES >> 20
    );
    let repeats = matches!(table.get("repeat"), Some(Datum::Number(on)) if on.float() != 0.0);
    ensure!(
        repeats || buffer.size == bytes,
        "the image takes {bytes} bytes, and the buffer `{name}` has {}; `repeat = true` fills it with copies",
        buffer.size
    );
    let mut first = buffer
        .to_vec()?
        .repeat(bytes.div_ceil(buffer.size) as usize);
    first.truncate(bytes as usize);
    let has_levels = has_levels
        && !image.is_multisampled
        && !matches!(
            image.dimension,
            Dimension::Rectangle | Dimension::Buffer | Dimension::Subpass
        );
    let halved = if image.dimension == Dimension::D3 {
        3
    } else {
        2
    };
    let levels = std::iter::successors(Some((first, size)), |(level, size)| {
        let is_last = !has_levels || size[..halved].iter().all(|&side| side == 1);
        (!is_last).then(|| next_level(level, *size, halved, texel))
    });
    Ok(Texels {
        format,
        size,
        levels: levels.map(|(level, _)| level.into()).collect(),
    })
}

/// Keeps every other texel along the first `halved` axes.
fn next_level(level: &[u8], size: [u32; 3], halved: usize, texel: usize) -> (Vec<u8>, [u32; 3]) {
    let step = |axis: usize| if axis < halved { 2 } else { 1 };
    let next = [0, 1, 2].map(|axis| (size[axis] / step(axis)).max(1));
    let mut bytes = Vec::new();
    for (z, y) in (0..next[2]).cartesian_product(0..next[1]) {
        let row = ((z * step(2) * size[1] + y * 2) * size[0]) as usize * texel;
        for pair in level[row..].chunks(2 * texel).take(next[0] as usize) {
            bytes.extend_from_slice(&pair[..texel]);
        }
    }
    (bytes, next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mip_level_halves_a_volume_but_not_an_array() {
        let texels = Vec::from_iter(0..16);
        let of_array = (vec![0, 2, 8, 10], [2, 1, 2]);
        assert_eq!(next_level(&texels, [4, 2, 2], 2, 1), of_array);
        assert_eq!(
            next_level(&texels, [4, 2, 2], 3, 1),
            (vec![0, 2], [2, 1, 1])
        );
        assert_eq!(
            next_level(&texels, [1, 4, 1], 2, 4).0,
            [0, 1, 2, 3, 8, 9, 10, 11]
        );
    }
}
