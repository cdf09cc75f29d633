//! The data port's fast path. The usual scattered messages are decoded once, and then served
//! straight from a thread's registers.
//!
//! The path declines whatever is unusual: a lane out of bounds, a page that has not been touched,
//! or a line that an atomic waits for. [`DataPort::serve`] then does the whole message.

mod addresses;
mod elements;
mod servers;
mod storage;
#[cfg(test)]
mod tests;

use eusim_isa::message::{AtomicOp, Header, Operation, Shape, Space};

use self::servers::{Server, server_of};
use super::{DataPort, Request, Requester};

/// A message in which each lane has up to four dwords in a row, or one smaller element.
#[derive(Clone, Copy)]
pub struct Direct {
    server: Server,
    space: Space,
    /// The bytes that the descriptor adds to each address.
    offset: i32,
    /// Where the registers have the addresses, and the data of a store or an atomic.
    addresses: u16,
    data: u16,
    /// Where the registers have a header whose base is added to each address.
    header: Option<u16>,
    response: Option<u16>,
    /// The register bytes from one component to the next.
    stride: u16,
    /// Whether an atomic adds its operand. If not, it adds one.
    has_operand: bool,
}

impl Direct {
    /// Brings the message's addresses into the host's cache.
    #[inline(always)]
    pub fn prefetch(&self, file: &[u8]) {
        let addresses = file
            .get(self.addresses.into()..)
            .and_then(<[u8]>::first_chunk::<65>);
        addresses.inspect(|&bytes| eusim_core::host::prefetch(bytes));
    }

    /// Gives `None` for a message of any other kind. The request's mask does not matter.
    pub fn of(request: &Request) -> Option<Self> {
        let (access, [first, second]) = (request.access, &request.payload);
        let Shape::Scattered {
            lanes,
            memory_size,
            register_size: 4,
            components,
            stride,
        } = access.shape
        else {
            return None;
        };
        let address_size = if access.space == Space::Flat { 8 } else { 4 };
        let base = access.header.base;
        let plain_header = Header {
            base,
            ..Header::default()
        };
        if (access.address.size, access.address.scale) != (address_size, 1)
            || access.header != plain_header
            || base && (access.space == Space::Flat || first.is_empty())
        {
            return None;
        }
        // The place of some bytes of the payload, unless they lie in both of its parts.
        let in_registers = |at: u16, length: usize| {
            let at = usize::from(at);
            match at.checked_sub(first.len()) {
                Some(within) => Some((second.start + within) as u16),
                None => (at + length <= first.len()).then_some((first.start + at) as u16),
            }
        };
        let data_length = access.payload_size().saturating_sub(access.data_at.into());
        let response = (access.response_at).map(|at| request.response.start as u16 + at);
        let header = base.then_some(first.start as u16);
        // A load that declines halfway can restore its addresses, but not its header.
        if base && request.response.contains(&first.start) {
            return None;
        }
        let element = (access.operation, memory_size, components);
        let is_slm = access.space == Space::Slm;
        if access.operation == Operation::Load && response.is_none() || base && is_slm {
            return None;
        }
        let has_operand = access.operation == Operation::Atomic(AtomicOp::Add);
        Some(Self {
            server: server_of(lanes, is_slm, element)?,
            space: access.space,
            offset: access.address.offset,
            addresses: in_registers(
                access.address.at,
                usize::from(lanes) * usize::from(address_size),
            )?,
            data: match access.operation == Operation::Store || has_operand {
                true => in_registers(access.data_at, data_length)?,
                false => 0,
            },
            header,
            response,
            stride,
            has_operand,
        })
    }

    /// Serves the lanes of `mask`, or returns false if [`DataPort::serve`] must. `file` is the
    /// thread's registers.
    #[inline(always)]
    pub fn serve(
        &self,
        port: &mut DataPort,
        mask: u32,
        from: &mut Requester,
        file: &mut [u8],
    ) -> bool {
        (self.server)(self, port, mask, from, file).is_some()
    }
}
