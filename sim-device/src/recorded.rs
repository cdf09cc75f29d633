//! A driver's work in a file, of either kind.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;

use eusim_core::machine::Machine;
use serde::Serialize;

use crate::aub::{Aub, is_aub};
use crate::capture::{Capture, is_capture};
use crate::device::{Device, Halted};
use crate::{DeviceError, Engine};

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

pub enum Recorded {
    Capture(Capture),
    Aub(Aub),
}

/// What a replay did to memory, in pages.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Replayed {
    pub batches: u64,
    /// That a batch changed. Of a capture: in either run, but for scratch space.
    pub written: u64,
    /// Of those, the ones that the live run left otherwise. An AUB file has had no live run.
    pub different: Option<u64>,
    /// That the replay only read, and the live run never touched. They read as zeros.
    pub missing: u64,
}

impl Recorded {
    /// Gives nothing for a file of any other kind.
    pub fn open(path: &Path) -> Result<Option<Self>, DeviceError> {
        Ok(if is_capture(path) {
            Some(Self::Capture(Capture::open(path)?))
        } else if is_aub(path) {
            Some(Self::Aub(Aub::open(path)?))
        } else {
            None
        })
    }

    /// The one that the driver compiled for.
    pub fn machine(&self) -> &Machine {
        match self {
            Self::Capture(capture) => &capture.machine,
            Self::Aub(aub) => &aub.machine,
        }
    }

    /// Runs the batches until the engine has had enough. The buffers that the GPU wrote go to
    /// `save`, each as it was when the GPU last used it.
    pub fn replay(
        self,
        machine: Machine,
        engine: &mut dyn Engine,
        save: Option<BufferSink>,
    ) -> Result<Replayed, DeviceError> {
        Ok(self.play(&mut Device::new(machine, engine), save)?.0)
    }

    pub(crate) fn play(
        self,
        device: &mut Device,
        save: Option<BufferSink>,
    ) -> Result<(Replayed, Option<Halted>), DeviceError> {
        match self {
            Self::Capture(capture) => capture.play(device, save),
            Self::Aub(aub) => aub.play(device, save),
        }
    }
}
