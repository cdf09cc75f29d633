//! A kernel as reports and comparisons know it.

use std::sync::Arc;

use eusim_core::layout::Layout;
use eusim_core::size::Grfs;
use eusim_device::Identity;
use eusim_isa::analysis::{Analysis, Entry};
use eusim_isa::container::ze_info::KernelInfo;
use eusim_isa::{Location, Program, Register, Source};
use eusim_rebind::{Refusal, Summary};

use super::source::SourceMap;

/// Machine code with one way of starting it.
#[derive(Debug, PartialEq)]
pub struct Kernel {
    /// The key by which results and findings know the kernel: its name in a scenario or in Intel's
    /// runtime, or else its [`id`](Self::id). People are shown its [`label`](Self::label).
    pub name: String,
    /// The stage and the checksum of a driver's code, as in `fs-8df2367b`.
    pub id: Option<String>,
    pub identity: Identity,
    pub layout: Layout,
    pub entry: Entry,
    /// The registers that each thread has.
    pub grfs: Grfs,
    /// The rebinding, if one was asked for. A kernel that is refused runs as it was compiled.
    pub rebinding: Option<Result<Summary, Refusal>>,
    /// A zebin's account of the registers, unless the code is rebound.
    pub info: Option<KernelInfo>,
    pub program: Arc<Program>,
    pub source: Option<SourceMap>,
}

impl Kernel {
    pub fn analysis(&self) -> Analysis {
        Analysis::new(&self.program, &self.entry)
    }

    /// The most polygons in one thread.
    pub fn polygons(&self) -> u32 {
        let polygons = self.layout.fields.iter().filter_map(|field| field.polygon);
        polygons.fold(0, u32::max) + 1
    }

    pub fn rebound(&self) -> Option<Summary> {
        self.rebinding.clone()?.ok()
    }
}

pub fn reads_clock(program: &Program) -> bool {
    let instructions = program.instructions.iter();
    instructions
        .flat_map(|(_, own)| own.sources())
        .any(|source| {
            matches!(source, Source::Register(own) if matches!(
                own.location,
                Location::Direct { register: Register::Timestamp, .. }
            ))
        })
}
