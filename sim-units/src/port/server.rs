//! Specialises `DataPort::serve` for each common shape of message. A constant shape lets the
//! compiler remove its branches.

use eusim_isa::message::{Access, Address, AtomicOp, Header, Operation, Shape, Space};

use super::request::{Request, Requester};
use super::{DataPort, Progress};
use crate::UnitError;

/// Serves messages of one shape.
pub type Server =
    fn(&mut DataPort, &Request, &mut Requester, &mut [u8]) -> Result<Progress, UnitError>;

pub fn server_of(access: &Access) -> Server {
    let common = of_lanes::<8>(access)
        .or_else(|| of_lanes::<16>(access))
        .or_else(|| of_lanes::<32>(access));
    common.unwrap_or(|port, request, from, grfs| {
        port.serve(request, request.access.space == Space::Slm, from, grfs)
    })
}

const LOAD: u8 = 0;
const STORE: u8 = 1;
const INCREMENT: u8 = 2;

const SLM: u8 = 0;
const A32: u8 = 1;
const A64: u8 = 2;

fn of_lanes<const LANES: u8>(access: &Access) -> Option<Server> {
    let candidates = [
        CommonShape::<LANES, LOAD, SLM, 4>::server,
        CommonShape::<LANES, STORE, SLM, 4>::server,
        CommonShape::<LANES, INCREMENT, SLM, 4>::server,
        CommonShape::<LANES, LOAD, A32, 1>::server,
        CommonShape::<LANES, LOAD, A32, 4>::server,
        CommonShape::<LANES, STORE, A32, 4>::server,
        CommonShape::<LANES, LOAD, A64, 4>::server,
        CommonShape::<LANES, STORE, A64, 4>::server,
    ];
    candidates.iter().find_map(|server| server(access))
}

/// A common shape of message, in which each lane has one element of `SIZE` bytes.
struct CommonShape<const LANES: u8, const OPERATION: u8, const SPACE: u8, const SIZE: u8>;

impl<const LANES: u8, const OPERATION: u8, const SPACE: u8, const SIZE: u8>
    CommonShape<LANES, OPERATION, SPACE, SIZE>
{
    fn server(access: &Access) -> Option<Server> {
        let fits =
            Self::shaped(access) == *access && (access.space == Space::Slm) == (SPACE == SLM);
        fits.then_some(|port, request, from, grfs| {
            let request = Request {
                access: &Self::shaped(request.access),
                ..request.clone()
            };
            port.serve(&request, SPACE == SLM, from, grfs)
        })
    }

    #[inline(always)]
    fn shaped(access: &Access) -> Access {
        Access {
            operation: match OPERATION {
                LOAD => Operation::Load,
                STORE => Operation::Store,
                _ => Operation::Atomic(AtomicOp::Inc),
            },
            space: match SPACE {
                SLM => Space::Slm,
                A64 => Space::Flat,
                _ => access.space,
            },
            address: Address {
                at: if SPACE == A32 { access.address.at } else { 0 },
                size: if SPACE == A64 { 8 } else { 4 },
                scale: 1,
                ..access.address
            },
            header: Header {
                base: SPACE == A32 && access.header.base,
                ..Header::default()
            },
            shape: Shape::Scattered {
                lanes: LANES,
                memory_size: SIZE,
                register_size: 4,
                components: 1,
                stride: 4 * u16::from(LANES),
            },
            response_at: match OPERATION {
                LOAD => Some(0),
                _ => None,
            },
            ..*access
        }
    }
}
