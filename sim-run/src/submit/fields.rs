//! A buffer with its `fields`: values, such as other buffers' addresses, that replace its own.

use std::io;

use eusim_data::Buffer;
use eusim_units::Backing;

use crate::error::{Locate, Result, ensure, invalid};
use crate::scenario::Datum;
use crate::scenario::schema::Array;

pub struct Filled {
    buffer: Buffer,
    /// Each field's offset in a record, and its bytes.
    fields: Vec<(u64, Vec<u8>)>,
    /// The size of a record. A buffer with no `stride` is one.
    stride: u64,
}

impl Filled {
    /// `keys` are the scenario's for the buffer, unless a program or the driver has supplied it.
    pub fn new(
        encode: &dyn Fn(&Datum) -> Result<Vec<u8>>,
        buffer: &Buffer,
        keys: Option<&Array>,
    ) -> Result<Self> {
        let stride = keys.and_then(|keys| keys.stride);
        let stride = stride.map_or(buffer.size, |own| own.get().into());
        let field = |key: &str, datum| {
            let offset: u64 = (key.parse()).map_err(|_| invalid!("a key is an offset in bytes"))?;
            let bytes = encode(datum)?;
            ensure!(
                offset.saturating_add(bytes.len() as u64) <= stride,
                "the value ends past the {stride} bytes that it must lie in"
            );
            Ok((offset, bytes))
        };
        let fields = keys.into_iter().flat_map(|keys| &keys.fields);
        let fields = fields.map(|(key, datum)| field(key, datum).at_key("fields", key));
        Ok(Self {
            buffer: buffer.clone(),
            fields: fields.collect::<Result<_>>()?,
            stride,
        })
    }
}

impl Backing for Filled {
    fn read(&self, offset: u64, page: &mut [u8]) -> io::Result<()> {
        self.buffer.read_at(offset, page)?;
        let end = (offset + page.len() as u64).min(self.buffer.size);
        for (within, bytes) in &self.fields {
            for record in offset / self.stride..end.div_ceil(self.stride) {
                let places = (record * self.stride + within..).zip(bytes);
                for (at, &byte) in places.filter(|(at, _)| (offset..end).contains(at)) {
                    page[(at - offset) as usize] = byte;
                }
            }
        }
        Ok(())
    }
}
