//! The buffers that an AUB file's comments name, which are what `--save` saves.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use eusim_core::dispatch::GpuAddress;

use super::physical::{Extent, Frames, narrowed};
use crate::{BufferSink, WrittenBuffer};

/// The range in `ppgtt: 0x1000 end address: 0x2000`, with which the runtime starts an upload.
pub(super) fn announced(comment: &str) -> Option<Range<GpuAddress>> {
    let words = Vec::from_iter(comment.split(' '));
    let ["ppgtt:", start, "end", "address:", end, ..] = words[..] else {
        return None;
    };
    let address = |word: &str| u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let (start, end) = (address(start)?, address(end)?);
    let (start, size) = (narrowed(start), end.checked_sub(start)?);
    Some(start..start.checked_add(size)?).filter(|range| !range.is_empty())
}

/// A buffer, from its upload until the next upload that overlaps it. The file does not say whether
/// that next upload is of the same buffer.
struct Upload {
    number: u32,
    end: GpuAddress,
    /// The extent that holds the buffer, once the GPU has changed the buffer.
    changed_in: Option<Arc<Extent>>,
}

pub(super) struct Uploads<'a> {
    sink: BufferSink<'a>,
    /// The live uploads by start address. No two overlap.
    current: BTreeMap<GpuAddress, Upload>,
    count: u32,
}

impl<'a> Uploads<'a> {
    pub fn new(sink: BufferSink<'a>) -> Self {
        Self {
            sink,
            current: BTreeMap::new(),
            count: 0,
        }
    }

    fn overlapping(
        &mut self,
        range: Range<GpuAddress>,
    ) -> impl Iterator<Item = (&GpuAddress, &mut Upload)> {
        let below = self.current.range_mut(..range.end).rev();
        below.take_while(move |(_, upload)| upload.end > range.start)
    }

    /// Starts an upload to `range`, after saving the buffers that it will overwrite.
    pub fn begin(&mut self, range: Range<GpuAddress>, frames: &Frames) {
        let replaced = Vec::from_iter(self.overlapping(range.clone()).map(|(&start, _)| start));
        for start in replaced {
            self.save(start, frames);
        }
        self.count += 1;
        let upload = Upload {
            number: self.count,
            end: range.end,
            changed_in: None,
        };
        self.current.insert(range.start, upload);
    }

    pub fn note_change(&mut self, range: Range<GpuAddress>, extent: &Arc<Extent>) {
        for (_, upload) in self.overlapping(range) {
            upload.changed_in = Some(extent.clone());
        }
    }

    pub fn finish(mut self, frames: &Frames) {
        let starts = Vec::from_iter(self.current.keys().copied());
        (starts.into_iter()).for_each(|start| self.save(start, frames))
    }

    fn save(&mut self, start: GpuAddress, frames: &Frames) {
        let Some(Upload {
            number,
            end,
            changed_in: Some(extent),
        }) = self.current.remove(&start)
        else {
            return;
        };
        let (start, end) = (
            start.max(extent.start),
            end.min(extent.start + extent.size()),
        );
        let mut bytes = vec![0; (end - start) as usize];
        extent.read(frames, start - extent.start, &mut bytes);
        (self.sink)(WrittenBuffer {
            name: format!("{number}-{start:#x}"),
            size: end - start,
            pages: BTreeMap::from([(0, bytes.into())]),
        });
    }
}
