//! Takes the notes that the shim sends.

use std::collections::HashMap;
use std::ops::Range;

use eusim_core::dispatch::GpuAddress;
use eusim_isa::container::metadata;
use rustix::io::Errno;
use rustix::process::Pid;

use super::client::{Answer, Call, arguments};
use super::enqueue;
use super::i915::{ADDRESS_MASK, I915};
use super::maps::Maps;
use super::protocol::{about, kind, origin};
use crate::device::Binding;
use crate::notes::{Note, Scope};
use crate::{Identity, KernelOrigin};

arguments! {
    Sent { kind: u64, about: u64, code: u64, code_size: u64, content: u64, content_size: u64 }
}

/// Each process's notes about GPU addresses, until a batch shows which buffers lie there.
#[derive(Default)]
pub(super) struct Unplaced(HashMap<Pid, Vec<(Range<GpuAddress>, Scope, Note)>>);

fn read(sent: &Sent, content: &[u8]) -> Option<Note> {
    match sent.kind {
        kind::BINARY => Some(Note::Metadata(
            metadata::find(content).unwrap_or_default().into(),
        )),
        kind::LINES => super::lines::read(content).map(|table| Note::Lines(table.into())),
        kind::KERNEL => Some(Note::Kernel {
            name: String::from_utf8_lossy(content).into(),
            address: sent.code & ADDRESS_MASK,
        }),
        kind::ENQUEUE | kind::UNORDERED_ENQUEUE => enqueue::read(content).map(Note::Enqueue),
        kind::NIR => Some(Note::Nir(String::from_utf8_lossy(content).into())),
        kind::IDENTITY => read_identity(content).map(Note::Identity),
        _ => None,
    }
}

fn read_identity(content: &[u8]) -> Option<Identity> {
    let (&origin, texts) = content.split_first()?;
    let mut texts = texts.split(|&byte| byte == 0).map(String::from_utf8_lossy);
    let mut next = || Some(texts.next()?.into_owned()).filter(|text| !text.is_empty());
    Some(Identity {
        origin: match origin {
            origin::PROGRAM => KernelOrigin::Program,
            origin::GENERATED => KernelOrigin::Generated,
            origin::DRIVER => KernelOrigin::Driver,
            _ => return None,
        },
        label: next(),
        module: next(),
        entry_point: next(),
        source_hash: next(),
        assembly_hash: next(),
    })
}

impl I915<'_> {
    pub fn note(&mut self, call: &Call) -> Answer {
        let client = &call.client;
        call.with(|sent: &mut Sent| {
            let content = client.bytes(sent.content, sent.content_size)?;
            let note = read(sent, &content).ok_or(Errno::INVAL)?;
            let scope = match sent.about {
                about::BYTES => {
                    let code = client.bytes(sent.code, sent.code_size)?;
                    self.scheduler.notes().add_compiled(code, note);
                    return Ok(());
                }
                about::UPLOAD => {
                    let offset = Maps::of(client.pid).node_offset(sent.code);
                    let place = offset.and_then(|offset| self.buffers.at_offset(offset));
                    let (buffer, start) = place.ok_or(Errno::NOENT)?;
                    let code = start..start.saturating_add(sent.code_size);
                    (self.scheduler.notes()).add_placed(buffer, code, Scope::Code, note);
                    return Ok(());
                }
                about::KERNEL => Scope::Code,
                about::DISPATCH if sent.kind == kind::UNORDERED_ENQUEUE => Scope::Unordered,
                about::DISPATCH => Scope::Dispatch,
                _ => return Err(Errno::INVAL),
            };
            let start = sent.code & ADDRESS_MASK;
            let unplaced = self.unplaced.0.entry(client.pid).or_default();
            unplaced.push((start..start.saturating_add(sent.code_size), scope, note));
            Ok(())
        })
    }

    /// Ties a process's notes to a buffer that it submits, if their kernels lie in it.
    pub fn place_notes(&mut self, pid: Pid, binding: &Binding) {
        let Some(unplaced) = self.unplaced.0.get_mut(&pid) else {
            return;
        };
        let within = unplaced.extract_if(.., |(code, ..)| binding.range().contains(&code.start));
        for (code, scope, note) in within {
            let offsets = code.start - binding.address..code.end - binding.address;
            (self.scheduler.notes()).add_placed(binding.buffer, offsets, scope, note);
        }
    }
}
