//! The expected contents of a scenario's buffers.

use anyhow::Result;
use bytemuck::Pod;

/// Each buffer's name and bytes.
pub type Results = Result<Vec<(&'static str, Vec<u8>)>>;

pub fn bytes<T: Pod>(values: impl IntoIterator<Item = T>) -> Vec<u8> {
    bytemuck::cast_slice(&values.into_iter().collect::<Vec<_>>()).to_vec()
}
