//! Notes: what a compiler or an API knows of a kernel, and the hardware never sees.
//!
//! The shim sends each note to the node, and says what it is about. A [`Notebook`] finds a kernel's
//! notes whenever a command starts that kernel. A capture stores the outcome, as [`Attachment`]s, so
//! a replay does not search again.
//!
//! The shim's `channel::note` can name code with certain bytes, the kernel at an address of the GPU's
//! or of the program's, or that kernel's next dispatch. The engine finds the first two kinds in
//! `LoadedKernel::notes`, and gets the third through `Engine::note_dispatch`.
//!
//! To add a kind of note, append a variant to [`Note`] and a number to the shim's `protocol.rs`, and
//! read it in `node/notes.rs`. Captures, replays and `extract` then carry it.

#[cfg(target_os = "linux")]
mod built_in;
#[cfg(target_os = "linux")]
mod live;
mod notebook;

use std::sync::Arc;

use eusim_core::dispatch::GpuAddress;
use eusim_core::enqueue::Enqueue;
use eusim_isa::container::LineTable;
use serde::{Deserialize, Serialize};

use crate::Identity;

#[cfg(target_os = "linux")]
pub(crate) use live::{LiveNotes, Scope};
pub(crate) use notebook::Notebook;

/// Captures store a variant by its index, so add new ones at the end, and change no old one.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Note {
    /// Mesa's final NIR as it prints it, from the line `shader: MESA_SHADER_…` to the end of the
    /// last function. iris's binding table follows, if iris printed one.
    Nir(Arc<str>),
    /// The `.ze_info` or the patch tokens of the program that the kernel is from. It is empty if the
    /// program's binary has neither.
    Metadata(Arc<[u8]>),
    /// The kernel's name in that metadata, and the address of its first instruction.
    Kernel { name: String, address: GpuAddress },
    /// The launch that a dispatch is of.
    Enqueue(Enqueue),
    /// The kernel's latest launches, newest first, where a dispatch may be of any.
    Enqueues(Vec<Enqueue>),
    /// Whose the kernel is, where no [`Self::Kernel`] says so.
    Identity(Identity),
    /// The kernel's line table, with the text of its files where that was found.
    Lines(Arc<LineTable>),
}

/// The notes that a kernel had when a command started it. A capture has each note's number for `N`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Attachment<N = Arc<Note>> {
    /// The address of the kernel's first instruction.
    pub start: GpuAddress,
    /// The notes about the code, newest first.
    pub code: Vec<N>,
    /// The note about this dispatch alone.
    pub dispatch: Option<N>,
}

impl<N> Attachment<N> {
    pub fn is_empty(&self) -> bool {
        self.code.is_empty() && self.dispatch.is_none()
    }

    /// Converts each note, or gives `None` if `convert` does.
    pub fn map<M>(&self, mut convert: impl FnMut(&N) -> Option<M>) -> Option<Attachment<M>> {
        Some(Attachment {
            start: self.start,
            code: self.code.iter().map(&mut convert).collect::<Option<_>>()?,
            dispatch: match &self.dispatch {
                Some(note) => Some(convert(note)?),
                None => None,
            },
        })
    }
}
