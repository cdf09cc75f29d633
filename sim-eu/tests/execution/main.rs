//! One thread runs a few instructions, and its registers are compared with a host computation.

mod float;
mod flow;
mod host_code;
mod integer;
mod narrow;
mod regions;
mod systolic;

use std::sync::Arc;

use bytemuck::Pod;
use eusim_core::dispatch::Bindings;
use eusim_core::machine::Machine;
use eusim_core::size::Bytes;
use eusim_eu::{Context, Fault, Kernel, Launch, Ports, Thread};
use eusim_isa::{InstIndex, Program};
use eusim_units::Memory;
use rand::{RngCore, SeedableRng};
use rand_pcg::Pcg64;

/// Where the register file has cr0, and that register's bits that keep denormals of each size.
const CONTROL: usize = 32;
const RETAIN_ALL_DENORMALS: u32 = 1 << 6 | 1 << 7 | 1 << 10;

/// A SIMD16 thread. Its registers are set and read in units of 32 bytes.
struct Rig {
    kernel: Kernel,
    thread: Thread,
}

impl Rig {
    fn new(platform: &str, assembly: &str) -> Self {
        Self::on(&Machine::builtin(platform).unwrap(), assembly)
    }

    fn on(machine: &Machine, assembly: &str) -> Self {
        let program = Program::parse(assembly, machine.isa)
            .unwrap_or_else(|error| panic!("{error}\n{assembly}"));
        let kernel = Kernel::new(Arc::new(program), Bytes(0), machine);
        Self {
            thread: Thread::new(&kernel, Bytes(4096), 0),
            kernel,
        }
    }

    fn set<T: Pod>(&mut self, grf: usize, value: T) -> &mut Self {
        self.thread.registers.grfs_mut()[32 * grf..][..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&value));
        self
    }

    fn get<T: Pod>(&self, grf: usize) -> T {
        bytemuck::pod_read_unaligned(&self.thread.registers.grfs()[32 * grf..][..size_of::<T>()])
    }

    fn launch(&mut self, dispatch_mask: u32) {
        self.thread.launch(Launch {
            vector_mask: None,
            group: 0,
            number: 0,
            entry: InstIndex(0),
            dispatch_mask,
            topology: 0,
            logical_subslice: 0,
            retain_denormals: false,
            alternate_floats: false,
            slm: 0..0,
        });
    }

    /// Runs the thread until an instruction faults, and returns the fault.
    fn fault(&mut self, dispatch_mask: u32) -> Fault {
        self.launch(dispatch_mask);
        let (memory, bindings, mut ports) =
            (Memory::default(), Bindings::default(), Ports::default());
        let mut context = Context {
            pipeline: &mut (),
            kernel: &self.kernel,
            memory: &memory,
            bindings: &bindings,
            ports: &mut ports,
            slm: &mut [],
        };
        *(0..100_000)
            .find_map(|now| self.thread.step(&mut context, now).err())
            .expect("the program ends")
    }

    fn run(&mut self, dispatch_mask: u32) -> &mut Self {
        assert_eq!(self.fault(dispatch_mask), Fault::PastTheEnd);
        self
    }
}

/// Random bits, with the edges of each type's range made likely.
fn stimulus<T: Pod>(random: &mut Pcg64) -> T {
    let bits = 8 * size_of::<T>() as u32;
    let value = match random.next_u32() % 4 {
        0 => u64::from(random.next_u32() % 4)
            .wrapping_sub(2)
            .wrapping_add(u64::from(random.next_u32() % 2) << (bits - 1)),
        1 => random.next_u64() >> (random.next_u32() % 64),
        _ => random.next_u64(),
    };
    bytemuck::pod_read_unaligned(&value.to_le_bytes()[..size_of::<T>()])
}

/// Runs `assembly` on eight lanes, with operands in g10, g12 and g14, and checks g20 against
/// `expected`. Lanes that are off must stay as they were.
fn agrees<A: Pod + std::fmt::Debug, R: Pod + PartialEq + std::fmt::Debug>(
    platform: &str,
    assembly: &str,
    expected: impl Fn(A, A, A) -> R,
) {
    let mut rig = Rig::new(platform, assembly);
    let mut random = Pcg64::seed_from_u64(7);
    for round in 0..200 {
        let operands: [[A; 8]; 3] =
            std::array::from_fn(|_| std::array::from_fn(|_| stimulus(&mut random)));
        let before: [R; 8] = std::array::from_fn(|_| stimulus(&mut random));
        let mask = if round % 2 == 0 {
            0xff
        } else {
            random.next_u32() & 0xff
        };
        let after: [R; 8] = rig
            .set(10, operands[0])
            .set(12, operands[1])
            .set(14, operands[2])
            .set(20, before)
            .run(mask)
            .get(20);
        for lane in 0..8 {
            let [a, b, c] = operands.map(|operand| operand[lane]);
            let wanted = if mask >> lane & 1 != 0 {
                expected(a, b, c)
            } else {
                before[lane]
            };
            assert_eq!(
                after[lane], wanted,
                "{assembly}\nlane {lane} of {mask:#x}, on {a:?}, {b:?}, {c:?}"
            );
        }
    }
}

/// The assembly for `opcode` on `count` packed sources of one type.
fn simple(opcode: &str, result: &str, source: &str, count: usize) -> String {
    let sources: Vec<_> = (0..count)
        .map(|index| format!("g{}<8,8,1>{source}", 10 + 2 * index))
        .collect();
    format!("{opcode}(8) g20<1>{result} {}", sources.join(" "))
}
