//! Sums up what each thread of a dispatch sends out, to choose the threads that are worth tracing.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use eusim_core::finding::Witness;
use eusim_core::layout::{Layout, PartKind};
use eusim_eu::{Observer, Registers, ThreadObserver, ThreadStart};
use eusim_isa::InstIndex;
use eusim_isa::message::Purpose;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::operands::{Decoder, Lanes, Operand, Place};
use super::output::Target;
use super::trace::witness;
use crate::dispatch::Executed;

/// The low bits of an address, which stay the same wherever its buffer is placed.
const UNPLACED_BITS: u64 = 0xfff;

#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    /// A hash of the thread's outputs, in which their order plays no part.
    pub outputs: u64,
    pub has_ended: bool,
    /// Whether the thread ran an instruction that the good kernel does not have.
    pub ran_change: bool,
    /// The channel that shades the target pixel, or that last stores to the target dword.
    pub target_channel: Option<u8>,
}

pub(super) type Census = BTreeMap<Witness, Entry>;

struct Shared {
    decoder: Arc<Decoder>,
    target: Option<Target>,
    /// Whether each instruction is one of the changed.
    changed: Vec<bool>,
    census: Arc<Mutex<Census>>,
}

struct Counter<'a>(&'a Layout, Arc<Shared>);

struct ThreadCounter {
    shared: Arc<Shared>,
    thread: Witness,
    entry: Entry,
    previous: Option<InstIndex>,
}

/// Repeats the dispatch. `is_changed` takes a kernel's index and one of its instructions.
pub(super) fn take(
    dispatch: &Executed,
    target: Option<Target>,
    is_changed: impl Fn(usize, InstIndex) -> bool,
) -> Census {
    let census = Arc::<Mutex<Census>>::default();
    let counters = dispatch.kernels.iter().enumerate().map(|(at, kernel)| {
        let indices = (0..kernel.program.instructions.len() as u32).map(InstIndex);
        let shared = Shared {
            decoder: Decoder::new(dispatch, at),
            target,
            changed: indices.map(|index| is_changed(at, index)).collect(),
            census: census.clone(),
        };
        Counter(&kernel.layout, Arc::new(shared))
    });
    let counters = Vec::from_iter(counters);
    dispatch.repeat(&Vec::from_iter(
        counters.iter().map(|own| own as &dyn Observer),
    ));
    std::mem::take(&mut census.lock().unwrap_or_else(PoisonError::into_inner))
}

/// The channels of a fragment thread that have a pixel to write, each with that pixel.
pub(super) fn lit_pixels(layout: &Layout, grfs: &[u8]) -> Vec<(u8, [u32; 2])> {
    let word = |at: usize| u32::from(u16::from_le_bytes([grfs[at], grfs[at + 1]]));
    let origins = layout.find_parts(PartKind::SubspanOrigins);
    let halves = origins.zip(layout.find_parts(PartKind::PixelMask));
    let pixels = halves.flat_map(|((field, origins), (_, mask))| {
        let lanes = (0..16).filter(move |lane| word(mask.start.get()) >> lane & 1 != 0);
        lanes.map(move |lane: u32| {
            let at = origins.start.get() + 4 * (lane / 4) as usize;
            let channel = 16 * field.half.unwrap_or(0) + lane;
            (
                channel as u8,
                [word(at) + lane % 2, word(at + 2) + lane / 2 % 2],
            )
        })
    });
    pixels.collect()
}

/// Whether a stored element at `place` has a part in the target.
pub(super) fn hits(target: Option<Target>, operand: &Operand, place: Option<Place>) -> bool {
    matches!((target, place), (Some(Target::Dword(dword)), Some(Place::Memory(start)))
        if start < dword + 4 && dword < start + operand.bytes().len() as u64)
}

impl Observer for Counter<'_> {
    fn dispatched(&self, start: &ThreadStart) -> Option<Box<dyn ThreadObserver>> {
        let Self(layout, shared) = self;
        let mut pixels = lit_pixels(layout, start.registers.grfs()).into_iter();
        let shading = pixels.find(|&(_, pixel)| shared.target == Some(Target::Pixel(pixel)));
        Some(Box::new(ThreadCounter {
            shared: shared.clone(),
            thread: witness(layout.stage, start),
            entry: Entry {
                target_channel: shading.map(|(channel, _)| channel),
                ..Entry::default()
            },
            previous: None,
        }))
    }
}

impl ThreadObserver for ThreadCounter {
    fn before(&mut self, index: InstIndex, registers: &mut Registers, on: u32) {
        let (Shared { decoder, .. }, entry) = (&*self.shared, &mut self.entry);
        let instruction = decoder.instruction(index);
        entry.ran_change |= on != 0 && self.shared.changed[index.get()];
        // An instruction that was blocked comes again.
        let is_new = self.previous.replace(index) != Some(index);
        let Some(send) = instruction.send.filter(|_| is_new) else {
            return;
        };
        entry.has_ended = send.end_of_thread;
        let footprint = decoder.footprint(index, registers);
        if !footprint.is_output() {
            return;
        }
        let lanes = Lanes::new(instruction, registers, on);
        let addresses = decoder.addresses(&footprint, registers);
        for operand in footprint.operands.iter().filter(|own| lanes.touch(own)) {
            let place = addresses.as_ref().and_then(|own| own.of(operand));
            let channel = operand.lane.map(|lane| instruction.channel_offset + lane);
            let position = match (operand.purpose(), place) {
                (None | Some(Purpose::Header), _) | (_, Some(Place::Scratch(_))) => continue,
                // An untyped message's addresses count as the places of its data.
                (Some(Purpose::Address), None) if addresses.is_some() => continue,
                (_, Some(Place::Memory(at) | Place::Slm(at))) => at & UNPLACED_BITS,
                _ => u64::from(operand.element) << 8 | u64::from(channel.unwrap_or(0)),
            };
            let is_placed = operand.purpose() == Some(Purpose::Address) && place.is_some();
            let value = if is_placed {
                0
            } else {
                operand.value(registers)
            };
            let hash = xxh3_64_with_seed(&value.to_le_bytes(), position);
            entry.outputs = entry.outputs.wrapping_add(hash);
            if hits(self.shared.target, operand, place) {
                entry.target_channel = Some(channel.unwrap_or(0));
            }
        }
    }
}

impl Drop for ThreadCounter {
    fn drop(&mut self) {
        let mut census = self
            .shared
            .census
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        census.insert(self.thread, self.entry);
    }
}
