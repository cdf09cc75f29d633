//! GEM buffers: ranges of the node's own file, or of a program's memory.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use eusim_units::{Backing, Touched};
use rustix::fs::{FallocateFlags, fallocate};
use rustix::io::Errno;

use super::client::{Answer, Call, Client, OpenFile};
use super::protocol::NODE_SIZE;
use crate::device::{BufferId, MOST_BOUND, changed_runs};

pub(super) const HOST_PAGE: u64 = 4096;
const JOINED_GAP: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Placement {
    Node,
    UserPointer { read_only: bool },
}

pub(super) struct Buffer {
    pub id: BufferId,
    pub size: u64,
    pub placement: Placement,
    pub offset: u64,
    file: Arc<File>,
}

impl Backing for Buffer {
    fn read(&self, offset: u64, page: &mut [u8]) -> io::Result<()> {
        self.file
            .read_exact_at(page, self.offset + offset)
            .map_err(|_| io::Error::other("the program has unmapped it"))
    }
}

impl Buffer {
    /// Writes back only the bytes that the GPU changed, since the program's other threads may be
    /// using the rest of the page.
    pub fn write_back(&self, page: &Touched) -> io::Result<()> {
        let Some(after) = page
            .changed()
            .filter(|_| self.placement != Placement::UserPointer { read_only: true })
        else {
            return Ok(());
        };
        let start = self.offset + page.offset;
        let mut now = vec![0; after.len()];
        self.file.read_exact_at(&mut now, start)?;
        // Many small writes are slow, so join near runs, unless the program has changed the page.
        let gap = if *now == *page.before { JOINED_GAP } else { 0 };
        changed_runs(&page.before, after, gap).try_for_each(|run| {
            self.file
                .write_all_at(&after[run.clone()], start + run.start as u64)
        })
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.placement == Placement::Node {
            // If this fails, the memory merely stays allocated until eusim exits.
            let _ = fallocate(
                &self.file,
                FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE,
                self.offset,
                self.size,
            );
        }
    }
}

/// A buffer, and the open files that have a handle to it, with the processes that use them.
struct Open {
    buffer: Arc<Buffer>,
    holders: Vec<(OpenFile, Client)>,
}

/// The open buffers. All processes share one set of handles, which are the buffers' IDs.
pub(super) struct Buffers {
    node: Arc<File>,
    open: HashMap<u32, Open>,
    last_handle: u32,
    next_offset: u64,
}

impl Buffers {
    pub fn new(node: File) -> Self {
        Self {
            node: Arc::new(node),
            open: HashMap::new(),
            last_handle: 0,
            next_offset: HOST_PAGE,
        }
    }

    /// Creates a buffer, and returns its handle. `address` matters only for a user pointer.
    pub fn create(
        &mut self,
        call: &Call,
        placement: Placement,
        address: u64,
        size: u64,
    ) -> Answer<u32> {
        if size == 0 || !(address | size).is_multiple_of(HOST_PAGE) || address > i64::MAX as u64 {
            return Err(Errno::INVAL);
        }
        if size > MOST_BOUND || self.next_offset + size > NODE_SIZE {
            let what = format!("a buffer of {size} bytes, which is over eusim's limit");
            return Err(call.refuse(what, Errno::NOMEM));
        }
        let (file, offset) = match placement {
            Placement::Node => {
                self.next_offset += size;
                (self.node.clone(), self.next_offset - size)
            }
            Placement::UserPointer { .. } => (call.client.memory.clone(), address),
        };
        self.last_handle = self.last_handle.checked_add(1).ok_or(Errno::NOMEM)?;
        let buffer = Buffer {
            id: BufferId(self.last_handle),
            size,
            placement,
            offset,
            file,
        };
        Ok(self.hold(call, Arc::new(buffer)))
    }

    /// Gives the caller a handle to a buffer. One close releases it, however often it was given.
    pub fn hold(&mut self, call: &Call, buffer: Arc<Buffer>) -> u32 {
        let (handle, holders) = (buffer.id.0, Vec::new());
        let open = self.open.entry(handle).or_insert(Open { buffer, holders });
        open.holders.retain(|&(file, _)| file != call.open_file);
        open.holders.push((call.open_file, call.client.clone()));
        handle
    }

    pub fn get(&self, handle: u32) -> Answer<&Arc<Buffer>> {
        Ok(&self.open.get(&handle).ok_or(Errno::NOENT)?.buffer)
    }

    /// The buffer at an offset in the node's file, and the offset within that buffer.
    pub fn at_offset(&self, offset: u64) -> Option<(BufferId, u64)> {
        self.open.values().find_map(|Open { buffer, .. }| {
            let within = offset.checked_sub(buffer.offset)?;
            (buffer.placement == Placement::Node && within < buffer.size)
                .then_some((buffer.id, within))
        })
    }

    /// Closes the caller's handle, and returns the buffer's ID if no other holder remains.
    pub fn close(&mut self, call: &Call, handle: u32) -> Answer<Option<BufferId>> {
        let open = self.open.get_mut(&handle).ok_or(Errno::INVAL)?;
        open.holders.retain(|&(file, _)| file != call.open_file);
        let closed = open.holders.is_empty().then(|| self.open.remove(&handle));
        Ok(closed.flatten().map(|open| open.buffer.id))
    }

    /// Closes the buffers that only ended processes hold, and returns their IDs.
    pub fn close_abandoned(&mut self) -> Vec<BufferId> {
        let is_abandoned = |_: &u32, open: &mut Open| {
            open.holders.retain(|(_, client)| client.is_alive());
            open.holders.is_empty()
        };
        let closed = self.open.extract_if(is_abandoned);
        closed.map(|(_, open)| open.buffer.id).collect()
    }
}
