//! Makes a shader read its payload where, and in the form in which, the new layout delivers it.
//!
//! A register that arrives whole only needs allocating. The bytes of any other arrive in a *spare*
//! register, which the program does not otherwise name. Operands are pointed there where the
//! instruction set allows it, and moves rebuild the old register for the rest.
//!
//! | The shader reads a changed field | Cost |
//! |---|---|
//! | As a scalar | Usually nothing |
//! | As a vector that has shifted within its register; or in a message, a `pln` or an indirect operand | A `mov` for each run of dwords |
//! | As floats that are now halves | A `mov` for two registers, or twice that from Xe-HPG on. Nothing if they are only copied. |

mod moves;
mod operands;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use eusim_core::layout::{Field, Layout};
use eusim_core::size::Bytes;
use eusim_isa::analysis::{ByteSet, Entry, RegisterSet};

use crate::Refusal;
use crate::analysis::Analysis;
use crate::draft::{Draft, redelivered, spare};
use crate::proposal::has_value;

/// Where the payload that a shader assumes is in another layout.
pub struct PayloadMap<'a> {
    assumed: &'a Layout,
    layout: &'a Layout,
    /// The new layout's field for each of the assumed one's.
    fields: Vec<Option<&'a Field>>,
}

/// One byte of the assumed payload.
#[derive(Clone, Copy)]
struct Traced<'a> {
    old: &'a Field,
    offset: u32,
    new: Option<&'a Field>,
}

impl Traced<'_> {
    fn place(self) -> Option<usize> {
        Some(self.new?.place_of(self.offset)?.get())
    }

    /// The bytes of the new layout that the byte's value comes from.
    fn delivered(self) -> Option<Range<usize>> {
        let new = self.new?;
        if self.is_counted() {
            return Some(new.span());
        }
        let start = self.place()?;
        Some(start..start + new.narrowed().map_or(1, |own| own.size().get()))
    }

    /// Whether the byte is a local index that the code is to count on from the thread's first.
    fn is_counted(self) -> bool {
        self.new.is_some_and(crate::shape::is_counted)
    }
}

/// The registers of the assumed payload that a shader reads, by how they are to get their values.
#[derive(Default)]
pub struct Routes {
    /// Each register that arrives whole, with the one in which it does.
    pub whole: BTreeMap<usize, usize>,
    pub unpacked: RegisterSet,
    /// The registers with a value that is not delivered at all.
    pub lacking: RegisterSet,
}

impl<'a> PayloadMap<'a> {
    pub fn new(assumed: &'a Layout, layout: &'a Layout) -> Self {
        let identity = |field: &Field| (field.kind, field.half, field.polygon);
        let counterpart = |old| (layout.fields.iter()).find(|new| identity(new) == identity(old));
        Self {
            assumed,
            layout,
            fields: assumed.fields.iter().map(counterpart).collect(),
        }
    }

    fn size(&self) -> usize {
        self.layout.generation.grf_size().get()
    }

    fn trace(&self, byte: usize) -> Option<Traced<'a>> {
        let mut pairs = self.assumed.fields.iter().zip(&self.fields);
        let (old, &new) = pairs.find(|(old, _)| old.span().contains(&byte))?;
        let offset = (byte - old.span().start) as u32;
        Some(Traced { old, offset, new })
    }

    /// Each byte of the assumed payload that `is_read`.
    fn traced(&self, is_read: impl Fn(usize) -> bool) -> Vec<(usize, Traced<'a>)> {
        let pairs = self.assumed.fields.iter().zip(&self.fields);
        let bytes = pairs.flat_map(|(old, &new)| {
            (old.span().zip(0..)).map(move |(byte, offset)| (byte, Traced { old, offset, new }))
        });
        Vec::from_iter(bytes.filter(|&(byte, _)| is_read(byte)))
    }

    pub fn routes(&self, is_read: impl Fn(usize) -> bool) -> Routes {
        let (size, caps) = (self.size(), self.layout.generation.caps());
        let (bytes, mut routes) = (self.traced(is_read), Routes::default());
        for (byte, own) in &bytes {
            let is_zero = !has_value(own.old, own.offset as usize / 4, caps);
            if own.delivered().is_none() && !is_zero {
                routes.lacking.insert(byte / size);
            }
        }
        // The old registers that have bytes in each new one.
        let mut tenants = BTreeMap::<_, BTreeSet<_>>::new();
        for &(byte, own) in &bytes {
            let register = byte / size;
            if routes.lacking.contains(register) {
                continue;
            }
            let place = own.place();
            if let Some(place) = own.delivered() {
                tenants
                    .entry(place.start / size)
                    .or_default()
                    .insert(register);
            }
            let is_same = |at: &usize| {
                at % size == byte % size && own.new.and_then(Field::narrowed).is_none()
            };
            let home = place.filter(is_same).map(|at| at / size);
            if home.is_none_or(|home| *routes.whole.entry(register).or_insert(home) != home) {
                routes.unpacked.insert(register);
            }
        }
        for &register in tenants.values().filter(|all| all.len() > 1).flatten() {
            routes.unpacked.insert(register);
        }
        let unpacked = routes.unpacked;
        routes
            .whole
            .retain(|&register, _| !unpacked.contains(register));
        routes
    }

    /// The program that reads the registers `unpacked` from spare ones, and the first of those: the
    /// one that stands for the new layout's g0.
    pub fn unpack(
        &self,
        analysis: &Analysis,
        entry: &Entry,
        (unpacked, read): (RegisterSet, &ByteSet),
    ) -> Result<(Draft, usize), Refusal> {
        let size = self.size();
        let first = spare(analysis, self.assumed, self.layout.first_free.0 as usize)?;
        let base = first * size;
        let wanted =
            |byte: usize| unpacked.contains(byte / size) && read.contains(Bytes(byte as u32));
        let places = (self.traced(wanted).into_iter()).filter_map(|(_, own)| own.delivered());
        let places = BTreeSet::from_iter(places.flatten());
        let arriving = places
            .into_iter()
            .map(|at| Bytes((base + at) as u32)..Bytes((base + at + 1) as u32));
        let arriving = Vec::from_iter(arriving);

        let program = operands::redirect(self, analysis, unpacked, base);
        let both = redelivered(
            entry,
            Bytes(size as u32),
            RegisterSet::default(),
            arriving.clone(),
        );
        let analysis = Analysis::new(&program, &both)?;
        let still_read = analysis.liveness().at_entry;
        let left = self.traced(|byte| wanted(byte) && still_read.contains(Bytes(byte as u32)));
        let insertions = moves::rebuild(self.layout.generation, &left, base);
        let entry = redelivered(entry, Bytes(size as u32), unpacked, arriving);
        Ok((Draft::new(&analysis, insertions, entry)?, first))
    }
}
