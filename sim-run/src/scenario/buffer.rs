//! Makes the buffers that a scenario describes, or that a program supplies.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use eusim_data::file::{DataFile, DataFileError, InPlace, Wanted};
use eusim_data::{Buffer, Decoded, Element, Generator, Number};

use super::schema::Array;
use crate::error::{Cause, Locate, Location, Result, bail, ensure};
use crate::file::read_file;

/// Looks up the buffer that a scenario names, in any map whose keys are the buffers' names.
pub(crate) fn named<'a, T>(buffers: &'a BTreeMap<String, T>, name: &str) -> Result<&'a T> {
    buffers.get(name).ok_or_else(|| {
        let (name, known) = (name.to_owned(), buffers.keys().cloned().collect());
        Cause::UnknownBuffer { name, known }.into()
    })
}

/// A buffer whose contents a program supplies.
#[derive(Clone, Debug)]
pub struct GivenBuffer {
    pub name: String,
    /// The type of the elements, as a scenario names it: `f32`, for example.
    pub element: &'static str,
    pub bytes: Arc<Vec<u8>>,
}

impl GivenBuffer {
    pub(crate) fn buffer(&self, room: u64) -> Result<Buffer> {
        ensure!(fit(self.bytes.len() as u64, room)? > 0, "{EMPTY}");
        let element = self.element.to_owned().try_into()?;
        Ok(Buffer::held(element, self.bytes.clone()))
    }
}

impl Array {
    /// Makes a buffer of at most `room` bytes. `like` supplies a missing type or count.
    pub(crate) fn buffer(&self, like: Option<&Buffer>, folder: &Path, room: u64) -> Result<Buffer> {
        let given = [
            self.constant.is_some(),
            self.random.is_some(),
            self.ramp.is_some(),
            self.values.is_some(),
            self.file.is_some(),
        ];
        let sources = given.iter().filter(|&&given| given).count();
        if sources > 1 || (sources == 0 && like.is_some()) {
            bail!("give exactly one of {}", Self::SOURCES.join(", "));
        }
        let element = self.element.or(like.map(|like| like.element));
        let buffer = match &self.file {
            Some(file) => {
                let path = folder.join(file);
                self.read(&path, element, room).at(Location::File(path))?
            }
            None => {
                let listed = self.values.as_ref().map(|values| values.len() as u64);
                let count = listed.or(self.count).or(like.map(Buffer::count));
                let count = count.ok_or(Cause::MissingKey("count", String::new()))?;
                self.generate(element.ok_or(DataFileError::NoType)?, count, room)?
            }
        };
        let found = buffer.count();
        if let Some(count) = self.count.filter(|&count| count != found) {
            bail!("`count` is {count}, but {found} elements are given");
        }
        ensure!(buffer.size > 0, "{EMPTY}");
        Ok(buffer)
    }

    fn read(&self, path: &Path, element: Option<Element>, room: u64) -> Result<Buffer> {
        let wanted = Wanted {
            element,
            count: self.count,
            array: self.array.as_deref(),
            read_as: self.read_as,
            room,
        };
        if let Some(file) = InPlace::open(path, wanted)? {
            return Ok(Buffer::in_place(file));
        }
        let bytes = read_file(path, room)?;
        let Decoded { element, bytes } = DataFile {
            path,
            bytes,
            wanted,
        }
        .decode()?;
        Ok(Buffer::held(element, bytes))
    }

    fn generate(&self, element: Element, count: u64, room: u64) -> Result<Buffer> {
        fit(count.saturating_mul(element.size as u64), room)?;
        let generator = match (&self.values, self.ramp, self.random) {
            (Some(values), ..) => return Ok(Buffer::listed(element, values)?),
            (_, Some(ramp), _) => Generator::Ramp(ramp),
            (.., Some(random)) => Generator::Random(random),
            _ => Generator::Constant(self.constant.unwrap_or(Number::Integer(0))),
        };
        Ok(Buffer::generated(element, generator, count)?)
    }
}

const EMPTY: &str = "it has no elements";

pub(super) fn fit(size: u64, room: u64) -> Result<usize> {
    match size > room {
        true => Err(DataFileError::TooLarge(size).into()),
        false => Ok(size as usize),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use eusim_data::MAX_BYTES;

    fn buffer(keys: &str) -> Result<Buffer> {
        let array: Array = toml::from_str(keys).unwrap();
        array.buffer(None, Path::new(""), MAX_BYTES)
    }

    #[test]
    fn any_part_of_a_generated_buffer_agrees_with_the_whole() {
        for source in [
            "constant = -2",
            "ramp = { start = -5, step = 3 }",
            "random = { min = -9, max = 1000000, seed = 4 }",
        ] {
            let buffer = buffer(&format!("type = 'i64'\ncount = 9000\n{source}")).unwrap();
            let mut whole = vec![1; 72_020];
            buffer.read_at(0, &mut whole).unwrap();
            assert_eq!(whole[72_000..], [0; 20]);
            assert_eq!(buffer.to_vec().unwrap(), whole[..72_000]);
            for offset in [3, 65_531, 71_995, 72_004] {
                let mut part = [1; 14];
                buffer.read_at(offset as u64, &mut part).unwrap();
                assert_eq!(part, whole[offset..][..14], "{source} at {offset}");
            }
        }
    }

    #[test]
    fn a_ramp_is_refused_at_its_first_number_outside_the_type() {
        let ramp = |count| {
            buffer(&format!(
                "type = 'u8'\ncount = {count}\nramp = {{ start = 0, step = 5 }}"
            ))
        };
        assert_eq!(ramp(52).unwrap().size, 52);
        for count in [53, MAX_BYTES] {
            let error = ramp(count).unwrap_err().to_string();
            assert_eq!(error, "260 is not a value of type u8");
        }
    }
}
