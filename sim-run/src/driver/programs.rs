//! Finds a kernel's metadata in the notes about its code.

use std::collections::HashMap;
use std::sync::Arc;

use eusim_core::platform::Generation;
use eusim_core::warning::warn_once;
use eusim_device::{LoadedKernel, Note};
use eusim_isa::container::metadata;
use eusim_isa::container::ze_info::KernelInfo;

use crate::simulator::{Enqueues, Metadata};

/// The programs whose metadata has been read, by the address of its bytes.
#[derive(Default)]
pub(super) struct Programs(HashMap<usize, Program>);

struct Program {
    /// Keeps the address from being used again.
    _bytes: Arc<[u8]>,
    kernels: HashMap<String, Arc<KernelInfo>>,
}

impl Programs {
    /// The metadata of `kernel`, for the dispatch that `launch` is the note about.
    pub fn metadata(
        &mut self,
        kernel: &LoadedKernel,
        launch: Option<&Note>,
        generation: Generation,
    ) -> Option<Metadata> {
        let (mut bytes, mut named, mut lines) = (None, None, None);
        for note in &kernel.notes {
            match &**note {
                Note::Metadata(own) if !own.is_empty() => bytes = Some(own),
                Note::Kernel { name, address } => named = Some((name, *address)),
                Note::Lines(table) => lines = Some(table.clone()),
                _ => {}
            }
        }
        let (bytes, (name, address)) = bytes.zip(named)?;
        let program = self.0.entry(bytes.as_ptr().addr()).or_insert_with(|| {
            let kernels = metadata::kernels(bytes, generation).unwrap_or_else(|| {
                warn_once(format!(
                    "the metadata of `{name}` cannot be read, so its arguments are neither named nor checked"
                ));
                Vec::new()
            });
            let by_name = |info: KernelInfo| (info.name.clone(), Arc::new(info));
            Program {
                _bytes: Arc::clone(bytes),
                kernels: kernels.into_iter().map(by_name).collect(),
            }
        });
        Some(Metadata {
            info: Arc::clone(program.kernels.get(name)?),
            address: Some(address),
            lines,
            enqueues: match launch {
                Some(Note::Enqueue(enqueue)) => Enqueues::Known(enqueue.clone()),
                Some(Note::Enqueues(all)) => Enqueues::OneOf(all.clone()),
                _ => Enqueues::OneOf(Vec::new()),
            },
        })
    }
}
