//! Buffers, sync objects and fences that a program holds as file descriptors.
//!
//! Each is a real file, known by its inode, so it can be duplicated, inherited and sent over a
//! socket. A sync file is a pipe that becomes readable when its fence signals. A dma-buf is an empty
//! file of the buffer's size, which is write-only so that mapping it fails.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::mem::offset_of;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;

use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::Errno;

use super::buffers::Buffer;
use super::client::{Answer, Call, arguments};
use super::scheduler::{Fence, Scheduler};
use super::timeline::Syncobj;

pub(super) const DMA_BUF: u8 = b'b';
pub(super) const SYNC_FILE: u8 = b'>';
const EXPORT_SYNC_FILE: (u8, u32) = (DMA_BUF, 2);
const IMPORT_SYNC_FILE: (u8, u32) = (DMA_BUF, 3);
/// DMA_BUF_IOCTL_SYNC and DMA_BUF_SET_NAME: memory is coherent, and names are for debugging.
const IGNORED: [(u8, u32); 2] = [(DMA_BUF, 0), (DMA_BUF, 1)];
const MERGE: (u8, u32) = (SYNC_FILE, 3);
const FILE_INFO: (u8, u32) = (SYNC_FILE, 4);

const SYNC_WRITE: u32 = 2;

arguments! {
    BufferFence { flags: u32, fd: i32 }
    Merge { name: [u8; 32], other: i32, merged: i32 }
    FileInfo { name: [u8; 32], status: i32, flags: u32, count: u32, pad: u32, fences: u64 }
    FenceInfo { timeline: [u8; 32], driver: [u8; 32], status: i32, flags: u32, nanoseconds: u64 }
}

#[derive(Clone)]
pub(super) enum Exported {
    Buffer(Arc<Buffer>),
    Syncobj(Syncobj),
    Fence(Fence),
}

struct Export {
    what: Exported,
    /// The node's end of the file. The program's end holds a lock, so this end can take the lock
    /// only when every copy of the program's has been closed.
    node_side: File,
    /// Whether this is a sync file whose pipe is still empty.
    is_pending: bool,
}

/// The exported objects, by their files' device and inode numbers.
#[derive(Default)]
pub(super) struct Exports(HashMap<(u64, u64), Export>);

impl Exports {
    /// Exports `what` as a file descriptor, whose number goes `field` bytes into the call's
    /// argument.
    pub fn export(&mut self, call: &Call, field: usize, what: Exported) -> Answer {
        self.0
            .retain(|_, export| export.node_side.try_lock().is_err());
        let program_side = self.open(what);
        let program_side = program_side.map_err(|error| {
            call.refuse(
                format!("a file descriptor to share ({error})"),
                Errno::MFILE,
            )
        })?;
        call.give(program_side, field);
        Ok(())
    }

    fn open(&mut self, what: Exported) -> io::Result<OwnedFd> {
        let is_pending = matches!(what, Exported::Fence(_));
        let (program_side, node_side) = if is_pending {
            let (reader, writer) = io::pipe()?;
            (OwnedFd::from(reader).into(), OwnedFd::from(writer).into())
        } else {
            let file = File::from(memfd_create("eusim-export", MemfdFlags::CLOEXEC)?);
            if let Exported::Buffer(buffer) = &what {
                file.set_len(buffer.size)?;
            }
            let path = format!("/proc/self/fd/{}", file.as_raw_fd());
            (File::options().write(true).open(path)?, file)
        };
        program_side.lock()?;
        let metadata = node_side.metadata()?;
        let export = Export {
            what,
            node_side,
            is_pending,
        };
        self.0.insert((metadata.dev(), metadata.ino()), export);
        Ok(program_side.into())
    }

    /// What one of the caller's descriptors stands for.
    pub fn get(&self, call: &Call, fd: i32) -> Answer<Exported> {
        let path = format!("/proc/{}/fd/{fd}", call.client.pid.as_raw_nonzero());
        let metadata = fs::metadata(path).map_err(|_| Errno::BADF)?;
        let export = self.0.get(&(metadata.dev(), metadata.ino()));
        Ok(export.ok_or(Errno::INVAL)?.what.clone())
    }

    pub fn fence(&self, call: &Call, sync_file: i32) -> Answer<Fence> {
        match self.get(call, sync_file)? {
            Exported::Fence(fence) => Ok(fence),
            _ => Err(Errno::INVAL),
        }
    }

    /// Makes the sync files whose fences have signalled readable.
    pub fn signal(&mut self, scheduler: &Scheduler) {
        for export in self.0.values_mut().filter(|export| export.is_pending) {
            if matches!(&export.what, Exported::Fence(fence) if scheduler.is_signalled(fence)) {
                // The write fails, harmlessly, if the program has closed its end.
                let _ = export.node_side.write_all(&[1]);
                export.is_pending = false;
            }
        }
    }

    /// Serves an ioctl on a dma-buf or a sync file.
    pub fn ioctl(&mut self, call: &Call, scheduler: &mut Scheduler) -> Answer {
        let target = self.get(call, call.fd).map_err(|_| Errno::NOTTY)?;
        match ((call.kind(), call.number()), target) {
            (EXPORT_SYNC_FILE, Exported::Buffer(buffer)) => call.with(|asked: &mut BufferFence| {
                let fence = scheduler.implicit_fence(buffer.id, asked.flags & SYNC_WRITE != 0);
                self.export(call, offset_of!(BufferFence, fd), Exported::Fence(fence))
            }),
            (IMPORT_SYNC_FILE, Exported::Buffer(buffer)) => call.with(|asked: &mut BufferFence| {
                let fence = self.fence(call, asked.fd)?;
                scheduler.attach(buffer.id, fence, asked.flags & SYNC_WRITE != 0);
                Ok(())
            }),
            (request, Exported::Buffer(_)) if IGNORED.contains(&request) => Ok(()),
            (MERGE, Exported::Fence(fence)) => call.with(|merge: &mut Merge| {
                let both = scheduler.merge([fence, self.fence(call, merge.other)?]);
                self.export(call, offset_of!(Merge, merged), Exported::Fence(both))
            }),
            (FILE_INFO, Exported::Fence(fence)) => call.with(|info: &mut FileInfo| {
                info.status = scheduler.is_signalled(&fence).into();
                if std::mem::replace(&mut info.count, 1) == 0 {
                    return Ok(());
                }
                let only = FenceInfo {
                    status: info.status,
                    ..bytemuck::Zeroable::zeroed()
                };
                call.client.write(info.fences, &[only])
            }),
            _ => {
                let what = format!("the ioctl {:#x} on a dma-buf or a sync file", call.request);
                Err(call.refuse(what, Errno::NOTTY))
            }
        }
    }
}
