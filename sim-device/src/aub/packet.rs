//! The packets of an AUB file. Their fields are those of `aub_services.h` in Intel's runtime.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use eusim_core::bits::{Bits, bits};

const TYPE: Bits = bits(31, 29);
const OPCODE: Bits = bits(28, 23);
const SUB_OPCODE: Bits = bits(22, 16);
const LENGTH: Bits = bits(15, 0);

const AUB_TYPE: u32 = 7;
/// The two packet opcodes. A packet's length field leaves out two dwords for `CAPTURE`, the older
/// opcode, and one dword for `MEMORY_TRACE`.
const CAPTURE: u32 = 0x01;
const MEMORY_TRACE: u32 = 0x2e;

const REGISTER_WRITE: u32 = 0x03;
const MEMORY_WRITE: u32 = 0x06;
const COMMENT: u32 = 0x08;
const VERSION: u32 = 0x0e;
/// The `MEMORY_TRACE` sub-opcodes that change no state: comparisons, polls and dumps of registers
/// and memory, delays and frames.
const IGNORED_TRACES: [u32; 9] = [0x01, 0x02, 0x04, 0x05, 0x07, 0x09, 0x0a, 0x0c, 0x10];
/// The `CAPTURE` sub-opcodes that are skipped: the creation of a context, which the context's image
/// repeats, and dumps of buffers and images.
const IGNORED_CAPTURES: [u32; 3] = [0x14, 0x15, 0x44];

/// The address space that a physical address belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    System,
    Local,
    GlobalTable,
    /// Page tables have a space of their own, since the runtime may give data the same addresses.
    PageTables,
}

pub(super) enum Packet<'a> {
    Version {
        device: u32,
    },
    RegisterWrite {
        offset: u32,
        value: u32,
    },
    MemoryWrite {
        space: Space,
        address: u64,
        bytes: &'a [u8],
    },
    Comment(&'a [u8]),
    Ignored,
}

pub(super) fn is_version(header: u32) -> bool {
    [TYPE, OPCODE, SUB_OPCODE].map(|field| field.of(header)) == [AUB_TYPE, MEMORY_TRACE, VERSION]
}

pub(super) struct Packets {
    file: BufReader<File>,
    /// The file offset of the packet that was read last.
    pub offset: u64,
    dwords: Vec<u32>,
}

impl Packets {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self {
            file: BufReader::new(File::open(path)?),
            offset: 0,
            dwords: Vec::new(),
        })
    }

    pub fn next(&mut self) -> io::Result<Option<Packet<'_>>> {
        self.offset += 4 * self.dwords.len() as u64;
        self.dwords.clear();
        if self.file.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let header = self.read(1)?[0];
        let (opcode, sub_opcode) = (OPCODE.of(header), SUB_OPCODE.of(header));
        let length = match (TYPE.of(header), opcode) {
            (AUB_TYPE, MEMORY_TRACE) => LENGTH.of(header),
            (AUB_TYPE, CAPTURE) => LENGTH.of(header) + 1,
            _ => return Err(damaged(format!("no packet starts with {header:#010x}"))),
        };
        let packet = self.read(length as usize)?;
        let dword = |index: usize| packet.get(index).copied().unwrap_or(0);
        let data = |first| bytemuck::cast_slice::<_, u8>(packet.get(first..).unwrap_or_default());
        Ok(Some(match (opcode, sub_opcode) {
            (MEMORY_TRACE, VERSION) => Packet::Version {
                device: bits(15, 8).of(dword(2)),
            },
            (MEMORY_TRACE, REGISTER_WRITE) => Packet::RegisterWrite {
                offset: dword(1),
                value: dword(5),
            },
            (MEMORY_TRACE, MEMORY_WRITE) => Packet::MemoryWrite {
                space: space(dword(3))?,
                address: u64::from(dword(2) & 0xffff) << 32 | u64::from(dword(1)),
                bytes: (data(5).get(..dword(4) as usize))
                    .ok_or_else(|| damaged("a write is longer than its packet"))?,
            },
            (MEMORY_TRACE, COMMENT) => Packet::Comment(data(2)),
            (MEMORY_TRACE, _) if IGNORED_TRACES.contains(&sub_opcode) => Packet::Ignored,
            (CAPTURE, _) if IGNORED_CAPTURES.contains(&sub_opcode) => Packet::Ignored,
            _ => {
                return Err(io::Error::other(format!(
                    "the AUB packet {header:#010x} is not modelled"
                )));
            }
        }))
    }

    /// Reads `count` more dwords of the current packet, and returns all of the packet so far.
    fn read(&mut self, count: usize) -> io::Result<&[u32]> {
        let start = self.dwords.len();
        self.dwords.resize(start + count, 0);
        match (self.file).read_exact(bytemuck::cast_slice_mut(&mut self.dwords[start..])) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(io::Error::other(
                "the AUB file is truncated: it ends within a packet",
            )),
            result => result.map(|()| &self.dwords[..]),
        }
    }
}

/// Decodes the address space from the fourth dword of a memory write.
fn space(flags: u32) -> io::Result<Space> {
    let hint = bits(27, 20).of(flags);
    Ok(match bits(31, 28).of(flags) {
        // In local memory, only a hint tells the four levels of tables from data.
        1 if (65..=68).contains(&hint) => Space::PageTables,
        1 => Space::Local,
        2 => Space::System,
        4 => Space::GlobalTable,
        6 | 8 | 9 | 10 => Space::PageTables,
        space => {
            return Err(io::Error::other(format!(
                "a write to address space {space} is not modelled"
            )));
        }
    })
}

pub(super) fn damaged(cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("the AUB file is damaged: {cause}"))
}
