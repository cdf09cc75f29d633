//! The record that a capture holds for each batch.

use eusim_units::Touched;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::device::{BufferId, Run};
use crate::times::{Times, checksum_without};

/// The record of one batch. Every record is one of these but the first, which is the machine as
/// TOML.
#[derive(Serialize, Deserialize)]
pub(super) struct Batch {
    /// Buffers that no batch from here on uses.
    pub freed: Vec<BufferId>,
    pub run: Run,
    pub updates: Vec<Update>,
    /// Each page that the GPU changed, with its checksum afterwards.
    pub results: Vec<(PageId, u32)>,
}

/// A buffer's index in the run's bindings, and a page's offset in that buffer.
pub(super) type PageId = (u32, u64);

/// The program's changes to a page since the last batch. A page that is touched for the first time
/// always has an update, and starts as zeros.
#[derive(Serialize, Deserialize)]
pub(super) struct Update {
    pub page: PageId,
    /// Offsets in the page, and the bytes there.
    pub runs: Vec<(u16, ByteBuf)>,
}

pub(super) fn results(pages: &[Touched]) -> Vec<(PageId, u32)> {
    let changed = pages.iter().filter_map(|page| {
        let after = page.changed()?;
        Some(((page.buffer as u32, page.offset), crc32fast::hash(after)))
    });
    changed.collect()
}

/// A page that the GPU wrote, and in which a time lies. These follow a batch's notes.
#[derive(Serialize, Deserialize)]
pub(super) struct TimedPage {
    pub page: PageId,
    /// The offsets of the dwords that hold a time.
    pub times: Vec<u16>,
    /// The page's checksum with zeros in those dwords.
    pub checksum: u32,
}

pub(super) fn timed_pages(run: &Run, pages: &[Touched], times: &Times) -> Vec<TimedPage> {
    let timed = pages.iter().filter_map(|page| {
        let after = page.after.as_ref()?;
        let times = times.in_page(run.bindings[page.buffer].buffer, page.offset);
        (!times.is_empty()).then(|| TimedPage {
            page: (page.buffer as u32, page.offset),
            checksum: checksum_without(after, &times),
            times,
        })
    });
    timed.collect()
}
