//! A driver's work in a file, of either kind.

use std::fs::File;
use std::io;
use std::path::Path;

use eusim_core::machine::Machine;
use serde::Serialize;

use crate::aub::{Aub, is_aub};
use crate::capture::{Capture, is_capture};
use crate::{DeviceError, Engine};

/// Takes a buffer that the GPU wrote: a name for its file, and a function that writes it.
pub type BufferSink<'a> = &'a dyn Fn(&str, &dyn Fn(&mut File) -> io::Result<()>);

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
        match self {
            Self::Capture(capture) => capture.replay(machine, engine, save),
            Self::Aub(aub) => aub.replay(machine, engine, save),
        }
    }
}
