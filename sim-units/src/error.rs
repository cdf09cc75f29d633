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
