//! A driver's recorded work: a capture or an AUB file.

use std::path::Path;

use eusim_core::machine::Machine;

use crate::aub::{Aub, is_aub};
use crate::capture::{Capture, is_capture};
use crate::device::{Device, Halted};
use crate::{BufferSink, DeviceError, Engine, Replayed};

pub enum Recorded {
    Capture(Capture),
    Aub(Aub),
}

impl Recorded {
    /// Whether a file starts as a capture or an AUB file does.
    pub fn is_at(path: &Path) -> bool {
        is_capture(path) || is_aub(path)
    }

    /// Opens a capture or an AUB file. Returns `None` for a file of any other kind.
    pub fn open(path: &Path) -> Result<Option<Self>, DeviceError> {
        Ok(if is_capture(path) {
            Some(Self::Capture(Capture::open(path)?))
        } else if is_aub(path) {
            Some(Self::Aub(Aub::open(path)?))
        } else {
            None
        })
    }

    /// The machine that the driver compiled for.
    pub fn machine(&self) -> &Machine {
        match self {
            Self::Capture(capture) => &capture.machine,
            Self::Aub(aub) => &aub.machine,
        }
    }

    /// Runs the batches to the end, or until the engine returns [`EarlyStop`](crate::EarlyStop). The
    /// buffers that the GPU wrote go to `save`, each as it was when the GPU last used it.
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
