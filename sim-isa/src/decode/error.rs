//! Why bytes could not be decoded.

use eusim_core::size::Bytes;

/// Bytes that are not an instruction of the platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot decode the instruction at offset {:#x}: {cause}", offset.0)]
pub struct DecodeError {
    /// The instruction's offset from the start of the bytes given.
    pub offset: Bytes,
    pub cause: DecodeCause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeCause {
    #[error("the code ends after {left} of its {size} bytes; the file may be cut short")]
    Truncated { size: usize, left: usize },
    #[error("{value:#x} is not a valid {field}; the code may be for another platform")]
    Reserved { field: &'static str, value: u32 },
    #[error("{0}; the code may be for another platform")]
    Malformed(&'static str),
}

pub(super) type Decoded<T> = Result<T, DecodeCause>;
