//! Plays the runtime: puts the code, the arguments, the dispatch packet and scratch space in memory.

use eusim_core::layout::WaveField;
use eusim_units::Memory;

use crate::object::{Linked, SCRATCH_SYMBOLS};
use crate::{Convention, Error, Launch};

/// Each region has 4 GiB to itself, so that a wrong upper half of an address faults.
pub(crate) const CODE: u64 = 0x7f00_0001_0000;
/// The regions below share their lower half. On PAL, LLVM takes s0 of a kernel for the global
/// table's, while s0 is also that of the kernel's first pointer.
pub(crate) const GLOBAL_TABLE: u64 = 0x7f00_8000_0000;
const PACKET: u64 = 0x7f01_8000_0000;
const QUEUE: u64 = 0x7f02_8000_0000;
pub(crate) const KERNARG: u64 = 0x7f03_8000_0000;
/// Scratch space crosses a multiple of 4 GiB at its first slot, so that a lost carry shows.
pub(crate) const SCRATCH: u64 = 0x7f05_0000_0000 - FIRST_SLOT as u64;
const FIRST_SLOT: u32 = 1 << 16;
/// Where a program's buffers may start.
pub const BUFFERS: u64 = 0x7f10_0000_0000;
/// The flat addresses of LDS and of scratch space.
pub(crate) const SHARED_APERTURE: u64 = 0x1000 << 48;
pub(crate) const PRIVATE_APERTURE: u64 = 0x2000 << 48;

/// What each lane gets beyond its fixed size, if its stack has no bound.
const DYNAMIC_STACK: u32 = 16 << 10;
const MOST_PRIVATE: u32 = 256 << 10;
const MOST_LDS: u64 = 64 << 10;
const MOST_KERNARG: u32 = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub dimensions: u32,
    pub groups: [u32; 3],
    pub local: [u32; 3],
    pub offset: [u32; 3],
}

impl Grid {
    pub fn items(&self) -> u32 {
        self.local.iter().product()
    }

    fn global(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.groups[axis] * self.local[axis])
    }
}

#[derive(Clone, Debug)]
pub enum Value {
    Bytes(Vec<u8>),
    /// A pointer to this many bytes of LDS.
    Local(u32),
}

/// A dispatch in memory.
pub(crate) struct Runtime {
    pub linked: Linked,
    /// The bytes of LDS for each workgroup, and of scratch space for each lane and each wave.
    pub lds: u32,
    pub private: u32,
    pub slot: u32,
    pub descriptor: [u32; 4],
    user_data: Vec<u32>,
}

fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|own| own.to_le_bytes()).collect()
}

fn halves(address: u64) -> Vec<u32> {
    vec![address as u32, (address >> 32) as u32]
}

/// The descriptor of scratch space: swizzled by dwords, with each lane's number as its index.
fn scratch_descriptor(launch: &Launch, lanes: u32) -> [u32; 4] {
    let of_rdna = if launch.object.target.caps().has_rdna_encoding {
        0x3101_6000
    } else {
        0
    };
    let index_stride = (lanes / 8).ilog2();
    [
        SCRATCH as u32,
        (SCRATCH >> 32) as u32 | 1 << 31,
        u32::MAX,
        of_rdna | 1 << 23 | index_stride << 21,
    ]
}

/// The explicit arguments, as they are laid out.
#[derive(Default)]
struct Arguments {
    bytes: Vec<u8>,
    lds: u64,
}

impl Arguments {
    fn put(&mut self, offset: usize, value: &[u8]) {
        self.bytes
            .resize(self.bytes.len().max(offset + value.len()), 0);
        self.bytes[offset..][..value.len()].copy_from_slice(value);
    }

    fn resolve(&mut self, value: &Value, alignment: u32) -> Vec<u8> {
        match value {
            Value::Bytes(bytes) => bytes.clone(),
            Value::Local(size) => {
                let start = self.lds.next_multiple_of(alignment.max(1).into());
                self.lds = start + u64::from(*size);
                bytes(&[start as u32])
            }
        }
    }

    fn new(launch: &Launch) -> Result<Self, Error> {
        let (kernel, grid) = (launch.kernel, launch.grid);
        let mut own = Self {
            lds: launch.descriptor.group_segment_size.into(),
            ..Self::default()
        };
        let declared = &kernel.metadata.arguments;
        let ends = declared
            .iter()
            .map(|own| own.offset.saturating_add(own.size));
        let size = ends
            .chain(kernel.metadata.kernarg_size)
            .fold(launch.descriptor.kernarg_size, u32::max);
        if size > MOST_KERNARG {
            return Err(Error::OverLimit(format!(
                "its arguments take {size} bytes, and the limit is {MOST_KERNARG}"
            )));
        }
        if kernel.convention == Convention::Unknown && !kernel.is_shader {
            own.bytes = bytes([grid.groups, grid.global(), grid.local].as_flattened());
        }
        let start = own.bytes.len();
        for (index, value) in launch.arguments.iter().enumerate() {
            let declared = declared.iter().filter(|own| !own.is_hidden()).nth(index);
            let value = own.resolve(
                value,
                declared.and_then(|own| own.pointee_alignment).unwrap_or(16),
            );
            let alignment = if kernel.is_shader {
                4
            } else {
                value.len().next_power_of_two()
            };
            let next = start + (own.bytes.len() - start).next_multiple_of(alignment);
            own.put(declared.map_or(next, |own| own.offset as usize), &value);
        }
        if kernel.convention != Convention::Amdhsa && !kernel.is_shader {
            let [x, y, z] = grid.offset;
            own.put(
                own.bytes.len().next_multiple_of(4),
                &bytes(&[grid.dimensions, x, y, z]),
            );
        }
        for argument in declared.iter().filter(|own| own.is_hidden()) {
            let given = launch.externals.get(&argument.kind).copied();
            let value =
                given.unwrap_or_else(|| own.hidden(launch, &argument.kind["hidden_".len()..]));
            own.put(
                argument.offset as usize,
                &value.to_le_bytes()[..argument.size.min(8) as usize],
            );
        }
        own.put(size as usize, &[]);
        Ok(own)
    }

    /// The pointers to services that eusim lacks, such as the host call buffer, are null.
    fn hidden(&self, launch: &Launch, name: &str) -> u64 {
        let grid = launch.grid;
        let axis = ["_x", "_y", "_z"]
            .iter()
            .position(|suffix| name.ends_with(suffix));
        match (axis.map_or(name, |_| &name[..name.len() - 2]), axis) {
            ("block_count", Some(axis)) => grid.groups[axis].into(),
            ("group_size", Some(axis)) => grid.local[axis].into(),
            ("global_offset", Some(axis)) => grid.offset[axis].into(),
            ("grid_dims", _) => grid.dimensions.into(),
            ("private_base", _) => PRIVATE_APERTURE >> 32,
            ("shared_base", _) => SHARED_APERTURE >> 32,
            ("queue_ptr", _) => QUEUE,
            ("dynamic_lds_size", _) => self.lds - u64::from(launch.descriptor.group_segment_size),
            _ => 0,
        }
    }
}

impl Runtime {
    pub fn new(launch: &Launch, memory: &mut Memory) -> Result<Self, Error> {
        let (descriptor, grid) = (launch.descriptor, launch.grid);
        let Arguments {
            bytes: mut arguments,
            lds,
        } = Arguments::new(launch)?;
        let stack = u32::from(descriptor.uses_dynamic_stack) * DYNAMIC_STACK;
        let private = descriptor.private_segment_size.saturating_add(stack);
        if lds > MOST_LDS || private > MOST_PRIVATE {
            return Err(Error::Forbidden(format!(
                "it needs {lds} bytes of LDS and {private} of scratch space for each lane, and the most are {MOST_LDS} and {MOST_PRIVATE}"
            )));
        }
        let words = scratch_descriptor(launch, descriptor.lanes);
        let linked = launch.object.link(|name| {
            let word = SCRATCH_SYMBOLS.iter().position(|own| *own == name);
            launch
                .externals
                .get(name)
                .copied()
                .or(word.map(|at| words[at].into()))
        })?;
        let slot = (private * descriptor.lanes).next_multiple_of(1024);
        if slot > 0 {
            let waves = grid.items().div_ceil(descriptor.lanes);
            memory.reserve(SCRATCH, (FIRST_SLOT + waves * slot).into(), None);
        }
        memory.map(CODE, linked.image.clone());
        // PAL's table has a descriptor for graphics and one for compute, always for 64 lanes.
        memory.map(
            GLOBAL_TABLE,
            bytes(&scratch_descriptor(launch, 64).repeat(2)),
        );
        let ([x, y, z], [across, down, deep]) = (grid.local, grid.global());
        let packet = [
            vec![
                grid.dimensions << 16 | 2,
                y << 16 | x,
                z,
                across,
                down,
                deep,
                private,
                lds as u32,
            ],
            halves(CODE + u64::from(launch.kernel.entry)),
            halves(KERNARG),
        ];
        memory.map(PACKET, bytes(&packet.concat()));
        let apertures = [SHARED_APERTURE, PRIVATE_APERTURE].map(|own| (own >> 32) as u32);
        memory.map(QUEUE, bytes(&[&[0; 16][..], &apertures].concat()));
        // A scalar load may be wider than what the code uses of it.
        arguments.resize(arguments.len() + 64, 0);
        let user_data = Vec::from_iter(
            arguments
                .as_chunks()
                .0
                .iter()
                .map(|&own| u32::from_le_bytes(own)),
        );
        memory.map(KERNARG, arguments);
        Ok(Self {
            linked,
            lds: lds as u32,
            private,
            slot,
            descriptor: words,
            user_data,
        })
    }

    pub fn wave_offset(&self, wave: u32) -> u32 {
        FIRST_SLOT + wave * self.slot
    }

    /// One dword of a scalar field, for one of the `waves` of a group.
    pub fn value(
        &self,
        field: WaveField,
        dword: usize,
        group: [u32; 3],
        (wave, waves): (u32, u32),
    ) -> u32 {
        let half = |address: u64| (address >> (32 * dword)) as u32;
        match field {
            WaveField::GlobalTablePtr => GLOBAL_TABLE as u32,
            WaveField::ImplicitBufferPtr | WaveField::PrivateSegmentBuffer => {
                self.descriptor[dword]
            }
            WaveField::DispatchPtr => half(PACKET),
            WaveField::QueuePtr => half(QUEUE),
            WaveField::KernargSegmentPtr => half(KERNARG),
            WaveField::DispatchId => half(1),
            WaveField::FlatScratchInit => half(SCRATCH),
            WaveField::PrivateSegmentSize => self.private.next_multiple_of(4),
            WaveField::UserData => self.user_data[dword],
            WaveField::WorkgroupId(axis) => group[axis as usize],
            WaveField::WorkgroupInfo => u32::from(wave == 0) << 31 | wave << 6 | waves,
            WaveField::WavefrontOffset => self.wave_offset(wave),
            WaveField::WorkitemId(_) => unreachable!("each lane has its own ID"),
        }
    }
}
