//! Plays a capture back.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eusim_core::machine::Machine;
use eusim_units::{Backing, PAGE, Touched};

use super::file::{Reader, damaged};
use super::{Batch, PageId, Pages, Update, results};
use crate::device::{Binding, BufferId, Device, Run};
use crate::{BufferSink, DeviceError, Engine, Replayed, WrittenBuffer};

pub struct Capture {
    pub(crate) machine: Machine,
    path: PathBuf,
    reader: Reader,
}

#[derive(Default)]
struct Contents {
    pages: Arc<Mirror>,
    /// Present once the GPU has written to it.
    written_as: Option<Binding>,
}

#[derive(Clone, Default)]
struct Mirror(Pages);

impl Backing for Mirror {
    fn read(&self, offset: u64, page: &mut [u8]) -> Result<(), String> {
        if let Some(known) = self.0.get(&offset) {
            let shared = page.len().min(known.len());
            page[..shared].copy_from_slice(&known[..shared]);
        }
        Ok(())
    }
}

#[derive(Default)]
struct Buffers(BTreeMap<BufferId, Contents>);

impl Capture {
    pub(crate) fn open(path: &Path) -> Result<Self, DeviceError> {
        let open = || {
            let mut reader = Reader::open(path)?;
            let machine: String = reader
                .next()?
                .ok_or_else(|| damaged("it names no machine"))?;
            Ok(Self {
                machine: Machine::from_toml(&machine).map_err(damaged)?,
                path: path.to_owned(),
                reader,
            })
        };
        open().map_err(DeviceError::file(path))
    }

    pub(crate) fn replay(
        mut self,
        machine: Machine,
        engine: &mut dyn Engine,
        mut save: Option<BufferSink>,
    ) -> Result<Replayed, DeviceError> {
        let (mut device, mut buffers, mut replayed) = (
            Device::new(machine, engine),
            Buffers::default(),
            Replayed::default(),
        );
        let mut different = 0;
        let mut release = |contents: Contents| {
            if let (Some(sink), Some(buffer)) = (&mut save, contents.into_written()) {
                sink(buffer);
            }
        };
        while let Some(Batch {
            freed,
            run,
            updates,
            results: live,
        }) = self.reader.next().map_err(DeviceError::file(&self.path))?
        {
            freed
                .iter()
                .filter_map(|buffer| buffers.0.remove(buffer))
                .for_each(&mut release);
            buffers.update(&run, updates).ok_or_else(|| {
                DeviceError::file(&self.path)(damaged("a batch's memory lies outside its buffers"))
            })?;
            let (progress, pages) = device.run(&run, |index| {
                buffers.0[&run.bindings[index].buffer].pages.clone()
            });
            let own = results(&pages);
            replayed.missing += buffers.absorb(&run, pages);
            if progress.as_ref().is_err_and(DeviceError::is_enough) {
                break;
            }
            progress?;
            // Which slot a thread gets depends on the timing, and nothing in a slot outlives it.
            let is_result = |&((buffer, offset), _): &(PageId, u32)| {
                let binding = run.bindings.get(buffer as usize);
                let page = offset.wrapping_add(binding.map_or(0, |binding| binding.address));
                !device.scratch.iter().any(|range| range.contains(&page))
            };
            let [own, live] =
                [own, live].map(|pages| BTreeSet::from_iter(pages.into_iter().filter(is_result)));
            let pages = |all: &mut dyn Iterator<Item = &(_, u32)>| {
                all.map(|&(page, _)| page).collect::<BTreeSet<_>>().len() as u64
            };
            replayed.batches += 1;
            replayed.written += pages(&mut own.union(&live));
            different += pages(&mut own.symmetric_difference(&live));
        }
        buffers.0.into_values().for_each(release);
        Ok(Replayed {
            different: Some(different),
            ..replayed
        })
    }
}

impl Buffers {
    /// Does what the program did before the run, unless that is out of bounds.
    fn update(&mut self, run: &Run, updates: Vec<Update>) -> Option<()> {
        run.is_valid().then_some(())?;
        for binding in &run.bindings {
            self.0.entry(binding.buffer).or_default();
        }
        for Update {
            page: (index, offset),
            runs,
        } in updates
        {
            let binding = run.bindings.get(index as usize)?;
            let length = binding.size.checked_sub(offset)?.min(PAGE as u64) as usize;
            let pages = &mut Arc::make_mut(&mut self.0.get_mut(&binding.buffer)?.pages).0;
            let page = Arc::make_mut(
                pages
                    .entry(offset)
                    .or_insert_with(|| vec![0; length].into()),
            );
            for (start, bytes) in runs {
                page.get_mut(usize::from(start)..usize::from(start) + bytes.len())?
                    .copy_from_slice(&bytes);
            }
        }
        Some(())
    }

    /// Keeps what the GPU wrote, and counts the pages that it read and the capture lacks.
    fn absorb(&mut self, run: &Run, touched: Vec<Touched>) -> u64 {
        let mut missing = 0;
        for Touched {
            buffer,
            offset,
            after,
            ..
        } in touched
        {
            let binding = &run.bindings[buffer];
            let contents = self.0.entry(binding.buffer).or_default();
            match after {
                Some(after) => {
                    Arc::make_mut(&mut contents.pages)
                        .0
                        .insert(offset, after.into());
                    contents.written_as = Some(binding.clone());
                }
                None => missing += u64::from(!contents.pages.0.contains_key(&offset)),
            }
        }
        missing
    }
}

impl Contents {
    fn into_written(self) -> Option<WrittenBuffer> {
        let binding = self.written_as?;
        Some(WrittenBuffer {
            name: format!("{}-{:#x}", binding.buffer.0, binding.address),
            size: binding.size,
            pages: Arc::unwrap_or_clone(self.pages).0,
        })
    }
}
