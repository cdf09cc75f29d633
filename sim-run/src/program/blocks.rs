//! Lays arguments out in a uniform or storage block.

use eusim_data::{Element, Number};

use super::fill::Arguments;
use super::interface::{Block, Member, Scalar};
use crate::error::{Result, ensure};
use crate::scenario::Datum;

const MOST_BYTES: u64 = 256 << 20;
/// The most that an array with no length of its own takes, if no buffer sizes it.
pub const USUAL_BYTES: u64 = 16 << 20;

impl Member {
    /// The member's components, if an array with no length of its own has `length` elements.
    pub fn components(&self, length: u64) -> u64 {
        let lengths = self.dimensions.iter();
        let lengths = lengths.map(|own| own.length.map_or(length, u64::from));
        lengths.fold(self.shape.components().into(), u64::saturating_mul)
    }

    /// The stride of the array with no length of its own that the member is in.
    pub fn open_stride(&self) -> Option<u64> {
        let open = self.dimensions.iter().find(|own| own.length.is_none());
        open.map(|own| own.stride.max(1).into())
    }

    /// Where a component is in the block. A matrix counts them column by column.
    fn place(&self, component: u64, length: u64) -> u64 {
        let (rows, columns) = (u64::from(self.shape.rows), u64::from(self.shape.columns));
        let (row, column) = (component % rows, component / rows % columns);
        let (along, across) = match self.is_row_major && columns > 1 {
            true => (column, row),
            false => (row, column),
        };
        let mut place = u64::from(self.offset)
            + along * u64::from(self.shape.scalar.size())
            + across * u64::from(self.matrix_stride);
        let mut element = component / (rows * columns);
        for dimension in self.dimensions.iter().rev() {
            let length = dimension.length.map_or(length, u64::from).max(1);
            place = place.saturating_add(element % length * u64::from(dimension.stride));
            element /= length;
        }
        place
    }
}

/// A block's bytes. They start as the buffer that the argument `name` gives, if there is one, and then
/// each member gets the argument with its key.
pub fn bytes(name: &str, block: &Block, keys: &[String], arguments: &Arguments) -> Result<Vec<u8>> {
    let is_member = keys.iter().any(|key| key == name);
    let whole = arguments.find(name).filter(|_| !is_member).map(|_| {
        arguments.read(name, |value| match value {
            Datum::Buffer(buffer) => Ok(arguments.buffer(buffer)?.to_vec()?),
            _ => Err("a whole block takes a buffer's name".into()),
        })
    });
    let whole = whole.transpose()?;
    let mut given = Vec::new();
    for (member, key) in block.members.iter().zip(keys) {
        if whole.is_none() || arguments.find(key).is_some() {
            let read = |value| components(value, member, arguments);
            given.push((member, arguments.read(key, read)?));
        }
    }
    let lengths = given.iter().filter_map(|(member, (bytes, is_buffer))| {
        let (stride, size) = (member.open_stride()?, member.shape.scalar.size());
        let each = member.components(1).max(1) * u64::from(size);
        Some(match is_buffer {
            true => (true, (bytes.len() as u64).div_ceil(each)),
            false => (false, arguments.items.min(USUAL_BYTES / stride)),
        })
    });
    // The longest buffer sizes the array, or with none, the work does.
    let length = lengths.max().map_or(1, |(_, length)| length.max(1));
    let mut bytes = whole.unwrap_or_default();
    for (member, (values, _)) in &given {
        let (count, size) = (
            member.components(length),
            member.shape.scalar.size() as usize,
        );
        let last = member.place(count.saturating_sub(1), length);
        let mut end = last.saturating_add(size as u64);
        if let Some(stride) = member.open_stride() {
            // The array's length is the buffer's size over the stride, so the last element is whole.
            let start = given.iter().filter(|own| own.0.open_stride().is_some());
            let start = start.map(|own| own.0.offset).min().unwrap_or(0);
            end = end.max(u64::from(start) + length * stride);
        }
        ensure!(
            end.max(count) <= MOST_BYTES,
            OverLimit,
            "the block `{name}` would be larger than the limit of {} MiB",
            MOST_BYTES >> 20
        );
        bytes.resize(bytes.len().max(end as usize), 0);
        for (component, value) in (0..count).zip(values.chunks(size).cycle()) {
            let place = member.place(component, length) as usize;
            bytes[place..place + size].copy_from_slice(value);
        }
    }
    bytes.resize(bytes.len().max(4).next_multiple_of(4), 0);
    Ok(bytes)
}

/// An argument's numbers in the member's type, which repeat to fill it; and whether a buffer gave them.
fn components(value: &Datum, member: &Member, arguments: &Arguments) -> Result<(Vec<u8>, bool)> {
    let scalar = member.shape.scalar;
    let element = Element::try_from(scalar.name())?;
    if let Datum::Buffer(name) = value
        && arguments.buffer(name)?.element == element
    {
        return Ok((arguments.buffer(name)?.to_vec()?, true));
    }
    let (numbers, is_buffer) = (arguments.numbers(value)?, matches!(value, Datum::Buffer(_)));
    let (given, all) = (numbers.len() as u64, member.components(1));
    ensure!(
        is_buffer || member.open_stride().is_some() || all % given == 0,
        "it has {all} components, which {given} numbers do not fill evenly"
    );
    let mut bytes = Vec::new();
    for number in numbers {
        let number = match scalar {
            Scalar::Bool => Number::Integer((number.float() != 0.0).into()),
            _ => element.adopt(number),
        };
        element.push(number, &mut bytes)?;
    }
    Ok((bytes, is_buffer))
}

#[cfg(test)]
mod tests {
    use super::super::interface::{ArrayDimension, Shape};
    use super::*;

    #[test]
    fn a_component_lies_where_std140_puts_it() {
        // `struct { float a; mat2x3 m[2]; } s[]`, in which a column or a row takes 16 bytes.
        let member = |is_row_major, inner: u32| Member {
            name: "s.m".into(),
            shape: Shape {
                scalar: Scalar::FLOAT,
                rows: 3,
                columns: 2,
            },
            offset: 16,
            matrix_stride: 16,
            is_row_major,
            dimensions: [(None, 16 + 2 * inner), (Some(2), inner)]
                .map(|(length, stride)| ArrayDimension { length, stride })
                .into(),
        };
        // The last component of s[1].m[1] is row 2 of column 1.
        assert_eq!(member(false, 32).place(23, 4), 80 + 16 + 32 + 16 + 8);
        assert_eq!(member(true, 48).place(23, 4), 112 + 16 + 48 + 32 + 4);
        assert_eq!(member(true, 48).components(4), 48);
    }
}
