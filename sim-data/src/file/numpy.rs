//! NumPy's `.npy` files, and the `.npz` archives of them.

use std::io::{Cursor, Read, Seek};

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use zip::ZipArchive;
use zip::read::ZipFile;

use super::error::{DataFileError, NumpyError};
use super::foreign::ZIP_MAGIC;
use super::{Decoded, Element};

pub const MAGIC: &[u8] = b"\x93NUMPY";
const SUFFIX: &str = ".npy";

pub fn is_archive(file: &[u8]) -> bool {
    file.starts_with(ZIP_MAGIC)
        && ZipArchive::new(Cursor::new(file)).is_ok_and(|zip| !array_names(&zip).is_empty())
}

fn array_names(archive: &ZipArchive<impl Read + Seek>) -> Vec<String> {
    let names = archive.file_names();
    (names.filter_map(|name| name.strip_suffix(SUFFIX).map(str::to_owned))).collect()
}

/// The entry of the array that is `chosen`, or of the only one.
pub fn entry<'a, R: Read + Seek>(
    archive: &'a mut ZipArchive<R>,
    chosen: Option<&str>,
) -> Result<ZipFile<'a, R>, NumpyError> {
    let names = array_names(archive);
    let name = match (chosen, &names[..]) {
        (None, [only]) => only,
        (Some(chosen), _) if names.iter().any(|name| name == chosen) => chosen,
        _ => return Err(NumpyError::Choice(names)),
    };
    Ok(archive.by_name(&format!("{name}{SUFFIX}"))?)
}

/// Reads the array that is `chosen`, or the only one.
pub fn read_archive(
    file: &[u8],
    chosen: Option<&str>,
    room: u64,
) -> Result<Decoded, DataFileError> {
    let mut archive = ZipArchive::new(Cursor::new(file)).map_err(NumpyError::from)?;
    let entry = entry(&mut archive, chosen)?;
    let size = entry.size();
    if size > room {
        return Err(DataFileError::TooLarge(size));
    }
    // The checksum is compared only by a read past the end.
    let mut array = Vec::with_capacity(size as usize + 1);
    let read = entry.take(size + 1).read_to_end(&mut array);
    read.map_err(|error| NumpyError::Archive(error.into()))?;
    Ok(read_array(array)?)
}

/// Reads the header of an array of `length` bytes, of which `start` is the first part. Also gives
/// the type of the elements, their byte order, and their size together.
fn header(
    start: &[u8],
    length: u64,
) -> Result<(NpyHeader, Element, Endianness, usize), NumpyError> {
    let mut data = start;
    let header = NpyHeader::from_reader(&mut data)?;
    let dtype = header.dtype();
    let (element, endianness) = element(&dtype).ok_or_else(|| NumpyError::DType(dtype.descr()))?;
    let sides = header.shape().iter().copied();
    let promised = sides.fold(element.size as u64, u64::saturating_mul);
    let found = (length as usize).saturating_sub(start.len() - data.len());
    if promised != found as u64 {
        return Err(NumpyError::Length { promised, found });
    }
    Ok((header, element, endianness, found))
}

/// The type and the size of the elements at the end of an array, unless they need converting.
pub fn plain_elements(start: &[u8], length: u64) -> Result<Option<(Element, u64)>, NumpyError> {
    let (header, element, endianness, size) = header(start, length)?;
    let is_plain = endianness != Endianness::Big && header.order() == Order::C;
    Ok(is_plain.then_some((element, size as u64)))
}

/// Gives little-endian elements in C order, whichever the file has.
pub fn read_array(mut bytes: Vec<u8>) -> Result<Decoded, NumpyError> {
    let (header, element, endianness, found) = header(&bytes, bytes.len() as u64)?;
    bytes.drain(..bytes.len() - found);
    if endianness == Endianness::Big {
        bytes.chunks_mut(element.size).for_each(<[u8]>::reverse);
    }
    if header.order() == Order::Fortran {
        bytes = in_c_order(&bytes, &header, element.size);
    }
    Ok(Decoded { element, bytes })
}

fn element(dtype: &DType) -> Option<(Element, Endianness)> {
    let DType::Plain(scalar) = dtype else {
        return None;
    };
    let letter = match scalar.type_char() {
        TypeChar::Int => 'i',
        TypeChar::Uint | TypeChar::Bool => 'u',
        TypeChar::Float => 'f',
        _ => return None,
    };
    let name = format!("{letter}{}", scalar.size_field().checked_mul(8)?);
    Some((name.try_into().ok()?, scalar.endianness()))
}

fn in_c_order(bytes: &[u8], header: &NpyHeader, size: usize) -> Vec<u8> {
    let elements = (0..header.len()).flat_map(|mut index| {
        let mut place = 0;
        for (side, stride) in header.shape().iter().zip(header.strides()).rev() {
            place += index % side * stride;
            index /= side;
        }
        &bytes[place as usize * size..][..size]
    });
    elements.copied().collect()
}
