use eusim_core::bits::Bits;
use eusim_core::dispatch::GpuAddress;

/// Why a unit cannot serve a message.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnitError {
    #[error("page fault: no buffer is at address {0:#x}")]
    PageFault(GpuAddress),
    #[error("the memory at {address:#x} cannot be read: {cause}")]
    Unavailable { address: GpuAddress, cause: String },
    #[error("the thread writes at {0:#x} in the URB, outside the entry that it was given")]
    BeyondUrbEntry(u32),
    #[error(
        "the header names {} 2D blocks of {} by {} elements, which take {needed} bytes of registers, but the message has {given}",
        shape[0], shape[1], shape[2]
    )]
    BlocksBeyondRegisters {
        shape: [usize; 3],
        needed: usize,
        given: usize,
    },
    #[error("{0} is not modelled")]
    NotModelled(String),
}

impl UnitError {
    pub(crate) fn unavailable(address: GpuAddress, cause: &std::io::Error) -> Self {
        let cause = cause.to_string();
        Self::Unavailable { address, cause }
    }
}

/// Fails with the name of the first of `fields` that is not zero in a structure's `dwords`.
pub(crate) fn refuse_set_fields(
    structure: &str,
    dwords: &[u32],
    fields: &[((usize, Bits), &str)],
) -> Result<(), UnitError> {
    for &((dword, bits), name) in fields {
        if let value @ 1.. = bits.of(dwords[dword]) {
            return Err(UnitError::NotModelled(format!(
                "{structure} with {name} = {value}"
            )));
        }
    }
    Ok(())
}
