//! The fast path against the general one, on random messages.

use eusim_core::counters::MemoryCounters;
use eusim_core::dispatch::{BaseAddresses, Bindings};
use eusim_isa::message::{Access, Address, Caching};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg64;

use super::*;
use crate::memory::LineAddress;
use crate::{Memory, UnitError};

const BASE: u64 = 0x7_0000_0000;
const MEMORY_BYTES: usize = 2048;
const SLM_BYTES: usize = 1024;
/// Where the registers have the header and the addresses, and then a store's data.
const PAYLOAD: [usize; 2] = [64, 1024];

struct Case {
    access: Access,
    mask: u32,
    response: usize,
    file: Vec<u8>,
}

/// All that a message changes, and all that the timing model asks about it.
#[derive(Debug, PartialEq)]
struct Effects {
    file: Vec<u8>,
    slm: Vec<u8>,
    memory: Vec<u8>,
    counters: MemoryCounters,
    first_address: u64,
    lines: Vec<LineAddress>,
    costs: [Option<u32>; 2],
}

fn random_access(rng: &mut Pcg64) -> Access {
    let lanes = *[8, 16, 32].choose(rng).unwrap();
    let space = *[Space::Slm, Space::Stateless, Space::Flat]
        .choose(rng)
        .unwrap();
    let elements = [(1, 1), (2, 1), (4, 1), (4, 1), (4, 3), (4, 15)];
    let (memory_size, components) = *elements.choose(rng).unwrap();
    let operation = match rng.random_range(0..6) {
        0 | 1 if space == Space::Slm && (memory_size, components) == (4, 1) => {
            Operation::Atomic(*[AtomicOp::Inc, AtomicOp::Add].choose(rng).unwrap())
        }
        kind if kind % 2 == 0 => Operation::Load,
        _ => Operation::Store,
    };
    let base = space == Space::Stateless && rng.random();
    let address = Address {
        at: if base { 32 } else { 0 },
        size: if space == Space::Flat { 8 } else { 4 },
        scale: 1,
        offset: *[0, 0, 16, -8].choose(rng).unwrap(),
    };
    Access {
        operation,
        space,
        address,
        header: Header {
            base,
            ..Header::default()
        },
        shape: Shape::Scattered {
            lanes,
            memory_size,
            register_size: 4,
            components,
            stride: 4 * u16::from(lanes),
        },
        data_at: address.at + u16::from(lanes) * u16::from(address.size),
        response_at: match operation {
            Operation::Load => Some(0),
            Operation::Store => None,
            Operation::Atomic(_) => rng.random::<bool>().then_some(0),
        },
        caching: Caching::L1,
    }
}

impl Case {
    fn random(rng: &mut Pcg64) -> Self {
        let access = random_access(rng);
        let mut file = Vec::from_iter((0..3072).map(|_| rng.random::<u8>()));
        let header = &mut file[PAYLOAD[0] + 20..][..4];
        header.copy_from_slice(&(1024 * rng.random_range(0..2u32)).to_le_bytes());
        // Some lanes run off the end of SLM or of the buffer.
        let (first, step) = (
            rng.random_range(8..1000),
            *[0, 1, 2, 4, 4, 16].choose(rng).unwrap(),
        );
        let (is_even, size) = (rng.random_bool(0.7), usize::from(access.address.size));
        for lane in 0..access.lanes() {
            let offset = if is_even {
                first + step * lane as u64
            } else {
                rng.random_range(8..1040)
            };
            let at = PAYLOAD[0] + usize::from(access.address.at) + lane * size;
            file[at..at + size].copy_from_slice(&(BASE + offset).to_le_bytes()[..size]);
        }
        Self {
            access,
            mask: if rng.random() {
                u32::MAX
            } else {
                rng.random::<u32>() | 4
            },
            // A response may overwrite the addresses.
            response: *[2048, PAYLOAD[0] + usize::from(access.address.at)]
                .choose(rng)
                .unwrap(),
            file,
        }
    }

    /// Serves the message, and says whether the fast path did.
    fn serve(&self, may_be_direct: bool) -> (Result<Effects, UnitError>, bool) {
        let (access, mut file) = (&self.access, self.file.clone());
        let mut slm = Vec::from_iter((0..SLM_BYTES).map(|at| (at * 7) as u8));
        let mut memory = Memory::default();
        memory.map(
            BASE,
            (0..MEMORY_BYTES).map(|at| (at * 11 / 3) as u8).collect(),
        );
        let bases = BaseAddresses {
            general_state: BASE,
            ..BaseAddresses::default()
        };
        let mut from = Requester {
            memory: &memory,
            bindings: &Bindings {
                bases,
                ..Bindings::default()
            },
            slm: &mut slm,
            hardware_thread: 0,
        };
        let first = usize::from(access.data_at);
        let request = Request {
            access,
            mask: self.mask,
            payload: [
                PAYLOAD[0]..PAYLOAD[0] + first,
                PAYLOAD[1]..PAYLOAD[1] + access.payload_size().saturating_sub(first),
            ],
            response: self.response..self.response + access.response_size(),
        };
        let mut port = DataPort {
            is_timed: true,
            ..DataPort::default()
        };
        let direct = Direct::of(&request).filter(|_| may_be_direct);
        let is_direct =
            direct.is_some_and(|own| own.serve(&mut port, self.mask, &mut from, &mut file));
        if !is_direct && let Err(error) = port.serve(&request, &mut from, &mut file) {
            return (Err(error), false);
        }
        port.commit(&mut memory, |_, _, _| {}).unwrap();
        let mut lines = Vec::new();
        for line in &port.touched {
            lines.extend(Some(*line).filter(|line| !lines.contains(line)));
        }
        let effects = Effects {
            file,
            slm,
            memory: memory.get::<[u8; MEMORY_BYTES]>(BASE).unwrap().into(),
            counters: port.counters,
            first_address: port.base + port.first_offset(access),
            lines,
            costs: [
                port.bank_cycles(access, 16),
                Some(port.lines_by_pass(access)),
            ],
        };
        (Ok(effects), is_direct)
    }
}

#[test]
fn it_does_what_the_general_path_does() {
    let (mut rng, mut served) = (Pcg64::seed_from_u64(1), 0);
    for _ in 0..3000 {
        let case = Case::random(&mut rng);
        let ((fast, is_direct), (general, _)) = (case.serve(true), case.serve(false));
        assert!(
            fast == general,
            "{:?} with lanes {:#x}",
            case.access,
            case.mask
        );
        served += usize::from(is_direct);
    }
    if server_of(16, true, (Operation::Load, 4, 1)).is_some() {
        assert!((2000..2950).contains(&served), "{served}");
    }
}
