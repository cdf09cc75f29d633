//! NumPy's `.npy` files.

use serde::Deserialize;

use super::{Buffer, Element, little_endian};

pub const MAGIC: &[u8] = b"\x93NUMPY";

#[derive(Deserialize)]
struct Header {
    descr: String,
    fortran_order: bool,
    shape: Vec<u64>,
}

fn split(file: &[u8]) -> Option<(Header, &[u8])> {
    let ([major, _], rest) = file.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (length, rest) = rest.split_at_checked(if *major == 1 { 2 } else { 4 })?;
    let (header, data) = rest.split_at_checked(little_endian(length) as usize)?;
    // With its tuple as a list, the header's Python literal is YAML.
    let header = str::from_utf8(header)
        .ok()?
        .replace('(', "[")
        .replace(')', "]");
    Some((serde_saphyr::from_str(&header).ok()?, data))
}

pub fn read(file: &[u8]) -> Result<Buffer, String> {
    let (
        Header {
            descr,
            fortran_order,
            shape,
        },
        data,
    ) = split(file).ok_or("this is not what `numpy.save` writes for an array of numbers")?;
    let element = Element::from_npy(&descr).ok_or_else(|| {
        format!(
            "its dtype is `{descr}`; convert it to little-endian integers or floats with `astype`"
        )
    })?;
    if fortran_order {
        return Err("it is in Fortran order; save `numpy.ascontiguousarray` of it".to_owned());
    }
    let size = shape
        .into_iter()
        .fold(element.size as u64, u64::saturating_mul);
    if size != data.len() as u64 {
        return Err(format!(
            "its header promises {size} bytes of data, but it has {}",
            data.len()
        ));
    }
    Ok(Buffer {
        element,
        bytes: data.to_vec(),
    })
}
