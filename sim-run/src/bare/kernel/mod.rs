//! Makes up the keys of an OpenCL kernel.

mod arguments;
mod fit;
mod scalars;

use eusim_core::layout::Layout;
use eusim_core::platform::Generation;
use eusim_core::size::Bytes;
use eusim_core::state::{ComputePayload, PayloadState, SimdWidth};
use eusim_isa::container::ze_info::KernelInfo;
use eusim_isa::container::{Shader, metadata};
use itertools::Itertools;

use self::arguments::Argument;
use self::fit::Room;
use super::roles::Roles;
use super::values::Values;
use super::work::Work;
use super::{Brief, Invention};
use crate::error::{Locate, Location, Result, bail};
use crate::scenario::Chosen;
use crate::scenario::choice::candidates;
use crate::submit::Needs;

/// How many of a file's other kernels a note names.
const MOST_NAMED: usize = 12;

/// A kernel, with what its code shows of its arguments.
struct Kernel<'a> {
    brief: &'a Brief<'a>,
    info: &'a KernelInfo,
    roles: Roles,
    arguments: Vec<Argument>,
}

pub(super) fn invent(brief: &Brief) -> Result<Invention> {
    let source = brief.source;
    let compiled = source.compile()?;
    let code = compiled.as_ref().map_or(source.bytes, |own| &own.code);
    let all = match candidates(source.path, code, false, source.machine) {
        // The compiler writes no metadata for a module without a kernel.
        Err(_) if compiled.is_some() && metadata::find(code).is_none() => {
            bail!(
                "the source has no kernel; an `#if` may need one of `shader.defines`, or an extension that the platform lacks"
            )
        }
        all if compiled.is_some() => all.at(Location::CompilerOutput)?,
        all => all?,
    };
    let mut invention = Invention::default();
    let chosen = choose(brief, &all, &mut invention)?;
    let kernel = Kernel::new(brief, chosen)?;
    let (fitted, doubt) = fit::fitted(brief, |room| {
        let mut own = Invention {
            keys: invention.keys.clone(),
            notes: invention.notes.clone(),
        };
        (kernel.invent(room, &mut own), own)
    });
    let notes = fitted.notes.into_iter().chain(doubt).collect();
    Ok(Invention { notes, ..fitted })
}

/// The kernel that the user names, or else the longest.
fn choose<'a>(brief: &Brief, all: &'a [Chosen], invention: &mut Invention) -> Result<&'a Chosen> {
    let choice = brief.source.choice;
    let names = |others: &mut dyn Iterator<Item = &Chosen>| {
        let names = others
            .map(|own| format!("`{}`", own.shader.name))
            .collect_vec();
        let more = names.len().saturating_sub(MOST_NAMED);
        let more = (more > 0).then(|| format!("and {more} more"));
        names.into_iter().take(MOST_NAMED).chain(more).join(", ")
    };
    let is_named = |own: &&Chosen| {
        choice
            .name
            .as_ref()
            .is_none_or(|name| *name == own.shader.name)
    };
    let rank = |Chosen { shader, .. }: &&Chosen| {
        let is_valid = (shader.info.iter()).all(|own| own.user_attributes.invalid_kernel.is_none());
        (is_valid, shader.program.instructions.len())
    };
    let mut named = all.iter().filter(is_named);
    let chosen = match choice.index {
        Some(index) => named.nth(index),
        None => named.rev().max_by_key(rank),
    };
    let Some(chosen) = chosen else {
        bail!(
            "no kernel fits [shader]: the file holds {}",
            names(&mut all.iter())
        );
    };
    if all.len() > 1 && choice.index.is_none() {
        invention.set(&["shader", "name"], chosen.shader.name.clone());
        let others = names(
            &mut all
                .iter()
                .filter(|own| own.shader.name != chosen.shader.name),
        );
        let note = format!("The file's other kernels run with `--set shader.name=NAME`: {others}.");
        invention.notes.push(note);
    }
    Ok(chosen)
}

/// The payload of a kernel under Intel's runtime, once it has its local IDs.
pub(super) fn payload(needs: &Needs, simd: SimdWidth, generation: Generation) -> PayloadState {
    /// More than any kernel's arguments that are pushed.
    const CROSS_THREAD: Bytes = Bytes(2048);
    let is_pushed = generation.caps().has_compute_push;
    let one_axis = Bytes(2 * simd.lanes()).grfs(generation).bytes(generation);
    let local_ids = Bytes(one_axis.0 * needs.per_thread.len() as u32).max(needs.least_per_thread);
    let pushed = |size: Bytes| if is_pushed { size } else { Bytes(0) }.units32();
    PayloadState::Cs(ComputePayload {
        simd,
        emit_local_id: needs.emit_local_id.map(|emits| emits && !is_pushed),
        stack_ids: false,
        inline_data: needs.inline_data,
        push_source: needs.push_source,
        cross_thread_read_length: pushed(CROSS_THREAD),
        per_thread_read_length: pushed(local_ids),
    })
}

impl<'a> Kernel<'a> {
    fn new(brief: &'a Brief, chosen: &'a Chosen) -> Result<Self> {
        let Shader { program, info, .. } = &chosen.shader;
        let info = info.as_ref().ok_or("the kernel has no `.ze_info`")?;
        let (needs, generation) = (Needs::of(chosen)?, program.isa.generation);
        let simd = needs.simd.unwrap_or(generation.caps().native_simd);
        let layout = Layout::new(generation, &payload(&needs, simd, generation))?;
        let entry = needs
            .entry_with_local_ids
            .and_then(|own| program.index_at(own));
        let inline_dwords = info.execution_env.inline_data_payload_size.0 / 4;
        let roles = Roles::new(program, entry.unwrap_or_default(), &layout, inline_dwords);
        Ok(Self {
            arguments: Argument::all(info, &roles),
            brief,
            info,
            roles,
        })
    }

    /// Adds the work and the arguments, and gives the work.
    fn invent(&self, room: Room, invention: &mut Invention) -> Work {
        let dimensions = self.roles.dimensions();
        let (required, usual) = (self.info.required_size(), room.group(dimensions));
        let work = Work::new(
            self.brief,
            dimensions,
            required,
            usual,
            self.wanted_size(dimensions),
        );
        work.write(required, invention);
        if room.is_offset {
            invention.set(&["work", "offset"], vec![1; work.dimensions]);
        }
        // To a kernel of one dimension, a width and a height are the sides of all its work.
        let extent = match work.dimensions {
            1 => [
                work.global[0].isqrt().max(1),
                work.global[0].isqrt().max(1),
                1,
            ],
            _ => work.global,
        };
        self.arguments(work, room, &Values::new(self.brief, extent), invention);
        work
    }
}
