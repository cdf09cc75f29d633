//! Gives what a dispatch's messages went to the names that the kernel's author knows.
//!
//! A *site* is an instruction that others can wait for, with one *target* that its messages go to:
//! a range of memory, a surface, SLM or scratch. The scoreboard keeps a site's number in the low
//! bits of each time, so the latest time that an instruction waits for also says whom to charge
//! (`sim-eu/src/timing/sites.rs`).
//!
//! The engine knows only targets. This module gives it the ranges to tell apart before a dispatch,
//! and names the targets after it, from the metadata, the scenario or the NIR.
//!
//! A message counts for the argument that its first lane reaches. Pointers into one allocation each
//! own the bytes up to the next. Names in backticks come from the kernel's metadata, the scenario
//! or the NIR. `src/dst` stands for equal pointers, or for the used members of a block with no
//! instance name. The other names are eusim's:
//!
//! | Name | Stands for |
//! |---|---|
//! | `SLM`, `scratch`, `private memory` | SLM that is no argument's, spills, and private arrays |
//! | `payload` | What the prologue loads |
//! | `constants`, `globals`, `uniforms`, `system values` | The program's data, and Mesa's own buffers |
//! | `URB`, `render target`, `interpolator`, `fence` | Messages whose waits are counted, but not their bytes |
//! | `arg2`, `set 1, binding 2` | An unnamed argument, or an unnamed or ambiguous binding |
//! | `surface 3`, `bindless surface 0x1c0`, `buffer 0x7f0000` | ANV's bindless descriptors and device addresses, rusticl's arguments, and everything in an AUB file |
//!
//! iris drops unused surfaces from its binding table. So in a log, or a capture without that table,
//! surfaces get names only if the code uses every declared one of their kind.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

use eusim_check::arguments::Owner;
use eusim_compare::dispatch::{ADDRESS_MASK, Work};
use eusim_core::machine::Machine;
use eusim_core::traffic::{ArgumentRanges, Target};
use eusim_device::LoadedKernel;
use eusim_isa::message::Space;
use eusim_isa::nir::{SurfaceName, surface_names};
use eusim_units::Memory;
use itertools::Itertools;

use super::submission::Submission;
use crate::record::{Argument, Counters};

/// The most bytes of implicit arguments that a runtime puts ahead of the data whose length it states.
const LONGEST_PREFIX: u64 = 256;

/// The names that hold for one dispatch.
#[derive(Default)]
pub(super) struct Arguments {
    pub ranges: ArgumentRanges,
    names: BTreeMap<Target, Argument>,
}

/// An argument with the address that it points to, and the bytes around that.
struct Pointer {
    argument: Argument,
    address: u64,
    bytes: Range<u64>,
}

impl Arguments {
    /// Takes the submission before it is rebound, while its data is where the metadata says.
    pub fn new(submission: &Submission, machine: &Machine, memory: &Memory) -> Self {
        let mut names = submission.compiled_for.buffers.clone();
        let Work::Compute(state, _) = &submission.work else {
            let ranges = ArgumentRanges::default();
            return Self { ranges, names };
        };
        let address = state.indirect_data & ADDRESS_MASK;
        let payload = Pointer {
            argument: Argument::Described("payload".into()),
            address,
            bytes: address..address + LONGEST_PREFIX + u64::from(state.indirect_length.0),
        };
        let (mut flat, mut slm) = (vec![payload], Vec::new());
        let metadata = submission.compiled_for.metadata.as_ref();
        let accesses = metadata.map(|own| (own, own.accesses(submission, machine, memory)));
        for (metadata, accesses) in accesses.into_iter() {
            for access in accesses {
                let argument = match access.owner {
                    Owner::Argument(index) => {
                        Argument::Named(metadata.info.argument_name(index).into())
                    }
                    Owner::Implicit(role) => Argument::Described(role.into()),
                };
                let pointer = |argument| Pointer {
                    argument,
                    address: access.pointer,
                    bytes: access.bytes.clone(),
                };
                match access.space {
                    Space::Flat => flat.push(pointer(argument)),
                    Space::Slm => slm.push(pointer(argument)),
                    Space::BindingTable(index) => {
                        _ = names.insert(Target::BindingTable(index), argument)
                    }
                    Space::Bindless(offset) => _ = names.insert(Target::Bindless(offset), argument),
                    _ => {}
                }
            }
        }
        let mut ranges = |pointers: &[Pointer], target: fn(u64) -> Target| {
            let parts = divide(pointers).into_iter().map(|(bytes, argument)| {
                names.insert(target(bytes.start), argument);
                bytes
            });
            parts.collect()
        };
        let ranges = ArgumentRanges {
            memory: ranges(&flat, Target::Memory),
            slm: ranges(&slm, |start| Target::Slm(Some(start))),
        };
        Self { ranges, names }
    }

    /// Renames the traffic of one of the dispatch's kernels.
    pub fn name(&self, counters: &mut Counters, code: &LoadedKernel, surfaces: &mut Surfaces) {
        let rename = |argument| {
            let Argument::Unnamed(target) = argument else {
                return argument;
            };
            let given = self.names.get(&target).cloned();
            // A name that the user has given a buffer comes before the shader's name for it.
            let name = match (target, given) {
                (_, named @ Some(Argument::Named(_))) => named,
                (Target::BindingTable(index), given) => surfaces.name(code, index).or(given),
                (_, given) => given,
            };
            name.unwrap_or(argument)
        };
        counters.traffic = std::mem::take(&mut counters.traffic).map(rename);
    }
}

/// Divides memory among pointers that may share it. A byte is that of the nearest pointer below it,
/// or if there is none, above it.
fn divide(pointers: &[Pointer]) -> Vec<(Range<u64>, Argument)> {
    let cuts = (pointers.iter()).flat_map(|own| [own.bytes.start, own.address, own.bytes.end]);
    let parts = BTreeSet::from_iter(cuts).into_iter().tuple_windows();
    let owned = parts.filter_map(|(start, end)| {
        let around = pointers.iter().filter(|own| own.bytes.contains(&start));
        let nearest =
            around.min_set_by_key(|own| (own.address > start, own.address.abs_diff(start)));
        Some((start..end, any_of(nearest.iter().map(|own| &own.argument))?))
    });
    owned.collect()
}

/// One name for arguments that cannot be told apart, as in `src/dst`.
fn any_of<'a>(arguments: impl Iterator<Item = &'a Argument>) -> Option<Argument> {
    let arguments = Vec::from_iter(arguments.unique_by(|own| own.to_string()));
    match arguments[..] {
        [] => None,
        [only] => Some(only.clone()),
        _ => Some(Argument::Named(arguments.iter().join("/").into())),
    }
}

/// The names that each NIR gives its surfaces, by the address of its text, which is kept alive.
#[derive(Default)]
pub(super) struct Surfaces(HashMap<usize, (Arc<str>, BTreeMap<u8, Argument>)>);

impl Surfaces {
    /// Shaders that differ only in their names compile to the same code, so any NIR may be the one.
    /// Only the newest few are heard, to keep the name short.
    fn name(&mut self, code: &LoadedKernel, index: u8) -> Option<Argument> {
        let argument = |(index, name)| match name {
            SurfaceName::Source(name) => (index, Argument::Named(name.into())),
            SurfaceName::Role(role) => (index, Argument::Described(role.into())),
        };
        let names = code.nir().take(4).filter_map(|text| {
            let read = || {
                (
                    text.clone(),
                    surface_names(text).into_iter().map(argument).collect(),
                )
            };
            let (_, names) = self.0.entry(text.as_ptr().addr()).or_insert_with(read);
            names.get(&index).cloned()
        });
        any_of(Vec::from_iter(names).iter())
    }
}
