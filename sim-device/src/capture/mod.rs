//! Captures: every batch of a program, with the memory that the GPU touched.
//!
//! The recorder keeps a mirror of what a replay will hold, and stores only where the program's
//! memory differs from it. So what the GPU computes is never stored, and a replay with other state
//! carries its own results on from one batch to the next.

mod file;
mod record;
mod replay;

use serde::{Deserialize, Serialize};

use crate::device::{BufferId, Run};
pub use file::is_capture;
pub use record::Captured;
pub(crate) use record::Recorder;
pub use replay::Capture;

/// A capture's first record is its machine, as TOML. Each further one is this.
#[derive(Serialize, Deserialize)]
struct Batch {
    /// Buffers that no batch from here on uses.
    freed: Vec<BufferId>,
    run: Run,
    updates: Vec<Update>,
    /// Each page that the GPU changed, with its checksum afterwards.
    results: Vec<(PageId, u32)>,
}

/// A buffer's place in the run's bindings, and a page's offset in that buffer.
type PageId = (u32, u64);

/// A page that is touched for the first time, when it starts as zeros, or that the program changed.
#[derive(Serialize, Deserialize)]
struct Update {
    page: PageId,
    /// Offsets in the page, and the bytes there.
    runs: Vec<(u16, Vec<u8>)>,
}

fn results(pages: &[eusim_units::Touched]) -> Vec<(PageId, u32)> {
    let changed = pages.iter().filter_map(|page| {
        let after = page.changed()?;
        Some(((page.buffer as u32, page.offset), crc32fast::hash(after)))
    });
    changed.collect()
}
