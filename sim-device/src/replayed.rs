//! What a replay hands back: the buffers that the GPU wrote, and counts of pages.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;

use serde::Serialize;

/// Takes each buffer that the GPU wrote.
pub type BufferSink<'a> = &'a mut dyn FnMut(WrittenBuffer);

/// A buffer that the GPU wrote, as it was when the GPU last used it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrittenBuffer {
    /// The buffer's number and GPU address, such as `7-0x1000`.
    pub name: String,
    pub size: u64,
    /// The known contents, by offset. All other bytes are zero.
    pub pages: BTreeMap<u64, Arc<[u8]>>,
}

impl WrittenBuffer {
    /// Writes the buffer as a sparse file.
    pub fn write(&self, file: &mut File) -> io::Result<()> {
        for (&offset, page) in &self.pages {
            file.seek(SeekFrom::Start(offset))?;
            file.write_all(page)?;
        }
        file.set_len(self.size)
    }
}

/// What a replay did to memory, in pages.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Replayed {
    pub batches: u64,
    /// The pages that a batch changed. For a capture, this counts those of the live run too, and
    /// leaves out scratch space.
    pub written: u64,
    /// The written pages that differ from the live run's. `None` for an AUB file, which had none.
    pub different: Option<u64>,
    /// The pages that the replay only read, and the live run never touched. They read as zeros.
    pub missing: u64,
}
