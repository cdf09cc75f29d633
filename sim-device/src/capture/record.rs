//! Writes a capture as a program runs.
//!
//! The capture replaces an earlier one only at the first dispatch, so a mistyped command loses
//! nothing. From then on it grows in place, and outlives a simulator that is killed.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use eusim_core::machine::Machine;
use eusim_units::timing::CacheContents;
use eusim_units::{PAGE, Touched};

use super::batch::{Batch, Update, results, timed_pages};
use super::file::Writer;
use super::notes::StoredNotes;
use crate::DeviceError;
use crate::contents::Pages;
use crate::device::{BufferId, Run, changed_runs};
use crate::notes::Attachment;
use crate::times::Times;
use crate::whole_file::PendingFile;

/// Changes with at most this many bytes between them are stored as one run.
const GAP: usize = 8;

/// What became of a capture.
pub enum Captured {
    Written,
    /// The program gave the GPU no work, so an earlier file at the path was left as it was.
    KeptEarlier,
    Failed(DeviceError),
}

pub(crate) struct Recorder {
    path: PathBuf,
    /// The writer, or its first error. An error ends the capture, but not the program.
    writer: io::Result<Writer>,
    /// The unpublished file, or `None` once the capture is at its path.
    pending: Option<PendingFile>,
    has_batches: bool,
    /// Whether a file that is not empty was at the path when the run began.
    has_earlier: bool,
    mirror: HashMap<BufferId, Pages>,
    freed: Vec<BufferId>,
    notes: StoredNotes,
}

impl Recorder {
    pub fn create(path: &Path, machine: &Machine) -> Result<Self, DeviceError> {
        Self::starting_warm(path, machine, None)
    }

    /// A capture whose first dispatch finds `caches`, as an extracted one does.
    pub fn starting_warm(
        path: &Path,
        machine: &Machine,
        caches: Option<&CacheContents>,
    ) -> Result<Self, DeviceError> {
        let create = || {
            let mut pending = PendingFile::new(path)?;
            let mut writer = Writer::new(pending.file().try_clone()?);
            writer.append(&(super::machine::store(machine), caches))?;
            Ok((pending, writer))
        };
        let (pending, writer) = create().map_err(DeviceError::file(path))?;
        Ok(Self {
            path: path.to_owned(),
            writer: Ok(writer),
            pending: Some(pending),
            has_batches: false,
            has_earlier: path.metadata().is_ok_and(|old| old.len() > 0),
            mirror: HashMap::new(),
            freed: Vec::new(),
            notes: StoredNotes::default(),
        })
    }

    pub fn free(&mut self, buffer: BufferId) {
        self.freed
            .extend(self.mirror.remove(&buffer).map(|_| buffer));
    }

    /// Moves the capture to its path, replacing any earlier file.
    fn publish(&mut self) {
        if self.writer.is_ok()
            && let Some(Err(error)) = self.pending.take().map(PendingFile::publish)
        {
            self.writer = Err(error);
        }
    }

    /// Ends the capture. `was_meant` is false if the program failed by itself: the command may have
    /// been mistyped, so only a capture with a dispatch replaces an earlier file.
    pub fn finish(mut self, was_meant: bool) -> Captured {
        if was_meant && self.has_batches || !self.has_earlier {
            self.publish();
        }
        match (self.writer, self.pending) {
            (Err(error), _) => Captured::Failed(DeviceError::file(&self.path)(error)),
            (_, Some(_)) => Captured::KeptEarlier,
            (_, None) => Captured::Written,
        }
    }

    pub fn record(
        &mut self,
        run: &Run,
        (pages, times): (&[Touched], &Times),
        notes: &[Attachment],
        has_dispatched: bool,
    ) {
        let Ok(writer) = &mut self.writer else {
            return;
        };
        let mut updates = Vec::new();
        for Touched {
            buffer,
            offset,
            before,
            after,
        } in pages
        {
            let mirror = self.mirror.entry(run.bindings[*buffer].buffer).or_default();
            let known = mirror.insert(*offset, after.as_deref().unwrap_or(before).into());
            let changes = changed_runs(known.as_deref().unwrap_or(&[0; PAGE]), before, GAP);
            // Whole dwords are stored, so that no byte of a replay's own time outlives the change.
            let runs: Vec<_> = changes
                .map(|run| run.start & !3..run.end.next_multiple_of(4))
                .map(|run| (run.start as u16, before[run].to_vec().into()))
                .collect();
            if known.is_none() || !runs.is_empty() {
                updates.push(Update {
                    page: (*buffer as u32, *offset),
                    runs,
                });
            }
        }
        let batch = Batch {
            freed: std::mem::take(&mut self.freed),
            run: run.clone(),
            updates,
            results: results(pages),
        };
        let appended = match (self.notes.write(notes), timed_pages(run, pages, times)) {
            (notes, timed) if !timed.is_empty() => {
                writer.append(&(batch, notes.unwrap_or_default(), timed))
            }
            (Some(notes), _) => writer.append(&(batch, notes)),
            (None, _) => writer.append(&batch),
        };
        match appended {
            Ok(()) => self.has_batches = true,
            Err(error) => self.writer = Err(error),
        }
        if has_dispatched || !self.has_earlier {
            self.publish();
        }
    }
}
