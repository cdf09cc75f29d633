//! The ioctls of the i915 kernel driver that deal in buffers, contexts and batches.

use std::collections::HashMap;
use std::fs::File;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;

use rustix::io::Errno;
use rustix::process::Pid;

use super::buffers::{Buffers, HOST_PAGE, Placement};
use super::client::{Answer, Call, arguments};
use super::exports::{DMA_BUF, Exported, Exports, SYNC_FILE};
use super::identity;
use super::maps::Maps;
use super::notes::Unplaced;
use super::protocol::{NAME_KERNEL, NOTE, X11_CLIENT};
use super::scheduler::Scheduler;
use super::syncobjs::Syncobjs;
use crate::DeviceError;
use crate::device::{Binding, BufferId};
use crate::kernel_names::KernelNames;

const CLOSE: u32 = 0x09;
const PRIME_HANDLE_TO_FD: u32 = 0x2d;
const PRIME_FD_TO_HANDLE: u32 = 0x2e;
const BUSY: u32 = 0x57;
const CREATE: u32 = 0x5b;
const MADVISE: u32 = 0x66;
const EXECBUFFER: u32 = 0x69;
const WAIT: u32 = 0x6c;
const CONTEXT_CREATE: u32 = 0x6d;
const CONTEXT_DESTROY: u32 = 0x6e;
const REG_READ: u32 = 0x71;
const USERPTR: u32 = 0x73;
const CONTEXT_GETPARAM: u32 = 0x74;
const VM_CREATE: u32 = 0x7a;
const CREATE_EXT: u32 = 0x7c;
const MMAP_OFFSET: u32 = 0x64;
/// The ioctls that succeed and do nothing: SET_DOMAIN, SET_TILING, SET_CACHING, GET_RESET_STATS,
/// CONTEXT_SETPARAM and VM_DESTROY. Memory is coherent and never fenced, the GPU is never reset,
/// and each batch lists its own address space.
const IGNORED: [u32; 6] = [0x5f, 0x61, 0x6f, 0x72, 0x75, 0x7b];
const GET_TILING: u32 = 0x62;

/// Unmodelled ioctls that a driver might want, by the names that its source uses.
const NOT_MODELLED: [(u32, &str); 9] = [
    (0x0a, "GEM_FLINK"),
    (0x0b, "GEM_OPEN"),
    (0x58, "I915_GEM_THROTTLE"),
    (0x5c, "I915_GEM_PREAD"),
    (0x5d, "I915_GEM_PWRITE"),
    (0x5e, "I915_GEM_MMAP"),
    (0x76, "I915_PERF_OPEN"),
    (0x77, "I915_PERF_ADD_CONFIG"),
    (0xcf, "SYNCOBJ_EVENTFD"),
];

pub(super) const ADDRESS_MASK: u64 = (1 << 48) - 1;

arguments! {
    Create { size: u64, handle: u32, flags: u32 }
    UserPointer { address: u64, size: u64, flags: u32, handle: u32 }
    MmapOffset { handle: u32, pad: u32, offset: u64 }
    Wait { handle: u32, flags: u32, nanoseconds: i64 }
    ContextParameter { context: u32, size: u32, which: u64, value: u64 }
    Prime { handle: u32, flags: u32, fd: i32 }
}

pub(super) struct I915<'a> {
    pub scheduler: Scheduler<'a>,
    pub buffers: Buffers,
    pub syncobjs: Syncobjs,
    pub exports: Exports,
    last_context: u32,
    /// The kernel names that each process has announced, until their buffers are submitted.
    pub announced: HashMap<Pid, KernelNames>,
    pub names: HashMap<BufferId, KernelNames>,
    pub unplaced: Unplaced,
    /// What each process's context has in its address space.
    pub bound: HashMap<(Pid, u32), Vec<Binding>>,
}

impl<'a> I915<'a> {
    pub fn new(node: File, scheduler: Scheduler<'a>) -> Self {
        Self {
            scheduler,
            buffers: Buffers::new(node),
            syncobjs: Syncobjs::default(),
            exports: Exports::default(),
            last_context: 0,
            announced: HashMap::new(),
            names: HashMap::new(),
            unplaced: Unplaced::default(),
            bound: HashMap::new(),
        }
    }

    /// Serves an ioctl. `EAGAIN` means that the call waits, and is to be tried again.
    pub fn ioctl(&mut self, call: &Call) -> Answer {
        let client = &call.client;
        if matches!(call.kind(), DMA_BUF | SYNC_FILE) {
            return self.exports.ioctl(call, &mut self.scheduler);
        }
        if identity::is_version_query(call) {
            let maps = Maps::of(client.pid);
            call.driver_log.probed(client.pid, &maps);
            self.scheduler.notes().built_ins.add_libraries(maps.paths());
            self.buffers
                .close_abandoned()
                .into_iter()
                .for_each(|buffer| self.closed(buffer));
        }
        match call.number() {
            _ if call.request == NAME_KERNEL => {
                call.with(|&mut [kernel, size, name, length]: &mut [u64; 4]| {
                    let name =
                        String::from_utf8_lossy(&client.array(name, length as u32)?).into_owned();
                    let start = kernel & ADDRESS_MASK;
                    let announced = self.announced.entry(client.pid).or_default();
                    announced.insert(start..start.saturating_add(size), name);
                    Ok(())
                })
            }
            _ if call.request == NOTE => self.note(call),
            _ if call.request == X11_CLIENT => {
                call.driver_log.connected_to_x11(client.pid);
                Ok(())
            }
            CREATE | CREATE_EXT => call.with(|create: &mut Create| {
                create.size = create
                    .size
                    .checked_next_multiple_of(HOST_PAGE)
                    .ok_or(Errno::INVAL)?;
                self.buffers
                    .create(call, Placement::Node, 0, create.size)
                    .map(|handle| create.handle = handle)
            }),
            USERPTR => call.with(|pointer: &mut UserPointer| {
                let (read_only, probe) = (pointer.flags & 1 != 0, pointer.flags & 2 != 0);
                let ends = [
                    pointer.address,
                    pointer.address.wrapping_add(pointer.size).wrapping_sub(1),
                ];
                if probe
                    && ends
                        .iter()
                        .any(|&end| client.memory.read_exact_at(&mut [0], end).is_err())
                {
                    return Err(Errno::FAULT);
                }
                self.buffers
                    .create(
                        call,
                        Placement::UserPointer { read_only },
                        pointer.address,
                        pointer.size,
                    )
                    .map(|handle| pointer.handle = handle)
            }),
            CLOSE => call.with(|handle: &mut u32| {
                if let Some(buffer) = self.buffers.close(call, *handle)? {
                    self.closed(buffer);
                }
                Ok(())
            }),
            PRIME_HANDLE_TO_FD => call.with(|prime: &mut Prime| {
                let buffer = Exported::Buffer(self.buffers.get(prime.handle)?.clone());
                self.exports.export(call, offset_of!(Prime, fd), buffer)
            }),
            PRIME_FD_TO_HANDLE => call.with(|prime: &mut Prime| {
                let Ok(Exported::Buffer(buffer)) = self.exports.get(call, prime.fd) else {
                    let what = "the import of a dma-buf that is not this GPU's own";
                    return Err(call.refuse(what, Errno::INVAL));
                };
                prime.handle = self.buffers.hold(call, buffer);
                Ok(())
            }),
            MMAP_OFFSET => call.with(|map: &mut MmapOffset| {
                let buffer = self.buffers.get(map.handle)?;
                map.offset = buffer.offset;
                if buffer.placement == Placement::Node {
                    Ok(())
                } else {
                    Err(Errno::NODEV)
                }
            }),
            MADVISE => call.with(|[handle, _, retained]: &mut [u32; 3]| {
                self.buffers.get(*handle).map(|_| *retained = 1)
            }),
            BUSY => call.with(|[handle, busy]: &mut [u32; 2]| {
                self.buffers
                    .get(*handle)
                    .map(|buffer| *busy = self.scheduler.is_busy(buffer.id).into())
            }),
            WAIT => call.with(|wait: &mut Wait| {
                match self.scheduler.is_busy(self.buffers.get(wait.handle)?.id) {
                    false => Ok(()),
                    true if (0..=call.started.elapsed().as_nanos() as i64)
                        .contains(&wait.nanoseconds) =>
                    {
                        Err(Errno::TIME)
                    }
                    true => Err(Errno::AGAIN),
                }
            }),
            CONTEXT_CREATE => call.with(|context: &mut u32| {
                self.last_context = self.last_context.checked_add(1).ok_or(Errno::NOMEM)?;
                *context = self.last_context;
                Ok(())
            }),
            CONTEXT_DESTROY => Ok(()),
            CONTEXT_GETPARAM => call.with(|parameter: &mut ContextParameter| {
                parameter.value = match parameter.which {
                    // GTT_SIZE, PRIORITY, and then RECOVERABLE, VM and PERSISTENCE.
                    0x3 => ADDRESS_MASK + 1,
                    0x6 => 0,
                    0x8 | 0x9 | 0xb => 1,
                    // SSEU. Drivers do without it, as no slice is ever powered down.
                    0x7 => return Err(Errno::INVAL),
                    which => {
                        let what = format!("the parameter {which} of I915_GEM_CONTEXT_GETPARAM");
                        return Err(call.refuse(what, Errno::INVAL));
                    }
                };
                Ok(())
            }),
            VM_CREATE => call.with(|[.., id]: &mut [u32; 4]| {
                *id = 1;
                Ok(())
            }),
            REG_READ => call.with(|[_, value]: &mut [u64; 2]| {
                *value = self.scheduler.device.timestamp();
                Ok(())
            }),
            EXECBUFFER => self.execbuffer(call),
            GET_TILING => Err(Errno::OPNOTSUPP),
            number if IGNORED.contains(&number) => Ok(()),
            number => {
                let answer = identity::ioctl(call, &self.scheduler.device.machine).or_else(|| {
                    self.syncobjs
                        .ioctl(call, &self.scheduler, &mut self.exports)
                });
                answer.unwrap_or_else(|| {
                    let what = match NOT_MODELLED.iter().find(|&&(own, _)| own == number) {
                        Some((_, name)) => format!("the ioctl DRM_IOCTL_{name}"),
                        None => format!("the DRM ioctl {number:#04x}"),
                    };
                    Err(call.refuse(what, Errno::OPNOTSUPP))
                })
            }
        }
    }

    fn closed(&mut self, buffer: BufferId) {
        self.names.remove(&buffer);
        self.scheduler.closed(buffer);
    }

    /// Runs the batches that can run.
    pub fn advance(&mut self) -> Result<(), DeviceError> {
        self.scheduler.advance()?;
        self.exports.signal(&self.scheduler);
        Ok(())
    }
}
