//! Contexts: how an engine's registers submit one, and the ring from which it starts batches.

use std::collections::HashMap;
use std::io;

use eusim_core::bits::{bit, bits};
use eusim_core::dispatch::GpuAddress;

use super::packet::damaged;
use super::physical::Physical;

/// The registers that submit a context, as offsets from an engine's base. Gen9 has one port for two
/// descriptors, the first one's lower dword last. From Gen11 on, a control register loads
/// descriptors from a queue.
const SUBMIT_PORT: u32 = 0x230;
const SUBMIT_QUEUE: u32 = 0x510;
const SUBMIT_CONTROL: u32 = 0x550;
/// The register bases of the render, compute and copy engines.
const ENGINES: [u32; 6] = [0x2000, 0x1a000, 0x1c000, 0x1e000, 0x26000, 0x22000];

/// The offsets at which a context's image holds the values of its registers.
const RING_HEAD: u64 = 0x1014;
const RING_TAIL: u64 = 0x101c;
const RING_START: u64 = 0x1024;
const RING_CONTROL: u64 = 0x102c;
const ROOT_TABLE: [u64; 2] = [0x10cc, 0x10c4];

const NOOP: u32 = 0x00;
const LOAD_REGISTER_IMM: u32 = 0x22;
const BATCH_BUFFER_START: u32 = 0x31;

/// A hardware context, identified by the global address of its image.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Context(pub u32);

/// The dwords that each engine has been given for its next submission.
#[derive(Default)]
pub(super) struct Ports(HashMap<u32, Vec<u32>>);

impl Ports {
    /// Takes a register write, and returns the context that it submits, if any. Writes to other
    /// registers do not affect results.
    pub fn write(&mut self, offset: u32, value: u32) -> Option<Context> {
        let engine = ENGINES.into_iter().find(|&base| base == offset & !0xfff)?;
        let dwords = self.0.entry(engine).or_default();
        match offset - engine {
            SUBMIT_PORT => dwords.push(value),
            SUBMIT_QUEUE => *dwords = vec![value],
            _ => {}
        }
        let descriptor = match (offset - engine, &dwords[..]) {
            (SUBMIT_PORT, &[_, _, _, descriptor]) | (SUBMIT_CONTROL, &[descriptor]) => descriptor,
            _ => return None,
        };
        dwords.clear();
        bit(0)
            .is_set(descriptor)
            .then_some(Context(descriptor & !0xfff))
    }
}

impl Context {
    fn at(self, register: u64) -> u64 {
        u64::from(self.0) + register
    }

    pub fn root_table(self, memory: &Physical) -> io::Result<u64> {
        let [lower, upper] = ROOT_TABLE.map(|half| memory.global_dword(self.at(half)));
        Ok(bytemuck::cast([lower?, upper?]))
    }

    /// The address of the ring's next batch, if any. Moves the ring's head past that batch's
    /// `MI_BATCH_BUFFER_START`, or else up to the tail.
    pub fn next_batch(self, memory: &mut Physical) -> io::Result<Option<GpuAddress>> {
        let register = |register| memory.global_dword(self.at(register));
        let start = u64::from(register(RING_START)?);
        let size = (bits(20, 12).of(register(RING_CONTROL)?) + 1) * 4096;
        let [mut head, tail] =
            [register(RING_HEAD)?, register(RING_TAIL)?].map(|at| 4 * bits(20, 2).of(at) % size);
        let mut batch = None;
        while head != tail && batch.is_none() {
            let dword =
                |index: u32| memory.global_dword(start + u64::from((head + 4 * index) % size));
            let header = dword(0)?;
            let length = match bits(31, 23).of(header) {
                NOOP => 1,
                // Intel's runtime loads a register in a ring only to turn preemption off.
                LOAD_REGISTER_IMM => bits(7, 0).of(header) + 2,
                BATCH_BUFFER_START if bit(8).is_set(header) => {
                    batch = Some(bytemuck::cast([dword(1)? & !3, dword(2)? & 0xffff]));
                    3
                }
                _ => {
                    return Err(io::Error::other(format!(
                        "the command {header:#010x} in a ring is not modelled"
                    )));
                }
            };
            if 4 * length > (tail + size - head) % size {
                return Err(damaged("a ring's tail is within a command"));
            }
            head = (head + 4 * length) % size;
        }
        memory.set_global_dword(self.at(RING_HEAD), head)?;
        Ok(batch)
    }
}
