//! A dispatch that has just run, with the memory that it started from, so that it can be run again.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use eusim_core::dispatch::{Bindings, GpuAddress};
use eusim_core::finding::Witness;
use eusim_core::machine::Machine;
use eusim_device::LoadedKernel;
use eusim_dispatch::{Gpu, Options};
use eusim_eu::Observer;
use eusim_isa::container::ze_info::KernelInfo;
use eusim_units::{Memory, ScratchSpace};

use super::{Kernel, Role, Work, implicit_prefix};

/// The 48 significant bits of an address.
pub const ADDRESS_MASK: GpuAddress = (1 << 48) - 1;

#[derive(Clone)]
pub struct Executed {
    pub number: u64,
    pub role: Role,
    pub work: Work,
    /// The kernel of each of the work's shaders.
    pub kernels: Vec<Arc<Kernel>>,
    pub code: Vec<Arc<LoadedKernel>>,
    /// What the compiler says of a compute kernel, if the input has that.
    pub info: Option<Arc<KernelInfo>>,
    /// Memory as it was before the dispatch.
    pub memory: Arc<Memory>,
    pub changes: Changes,
    pub instructions: u64,
    pub halt: Option<Halt>,
    /// False if the dispatch spawns bindless shaders, whose code only its command streamer can find.
    pub is_repeatable: bool,
    /// The addresses of the buffers in `memory`, in order.
    pub buffers: Vec<Range<GpuAddress>>,
    pub machine: Machine,
    pub options: Options,
}

/// The pages that a dispatch changed, by address, each with its contents before and after.
#[derive(Clone, Default)]
pub struct Changes(pub BTreeMap<GpuAddress, [Box<[u8]>; 2]>);

/// Why a dispatch did not come to its end.
#[derive(Clone, Debug)]
pub struct Halt {
    pub message: String,
    pub thread: Option<Witness>,
    /// Whether the dispatch reached the instruction limit.
    pub is_hang: bool,
}

impl Changes {
    /// `overlay` is [`Memory::over`] `base`.
    pub fn new(overlay: Memory, base: &Memory) -> Self {
        let buffers = Vec::from_iter(base.buffers_within(0..GpuAddress::MAX));
        let pages = overlay.into_touched().into_iter().filter_map(|page| {
            let after = page.after.filter(|after| *after != page.before)?;
            let address = buffers[page.buffer].start + page.offset;
            Some((address, [page.before, after]))
        });
        Self(pages.collect())
    }
}

impl Executed {
    /// A copy that may outlive the dispatch, and that can be repeated only once it has memory again.
    pub fn without_memory(&self) -> Self {
        Self {
            memory: Arc::default(),
            ..self.clone()
        }
    }

    /// Runs the dispatch again, untimed, on memory of its own. Each kernel has one of `observers`.
    pub fn repeat(&self, observers: &[&dyn Observer]) {
        self.run_on(&mut Memory::over(&self.memory), self.options, observers);
    }

    /// What the dispatch changes if registers and SLM start with other garbage, and if the clock and
    /// the times in memory are others.
    pub fn with_other_garbage(&self, seed: u64) -> Changes {
        let options = Options {
            seed: self.options.seed.wrapping_add(seed),
            has_other_clock: true,
            ..self.options
        };
        let mut overlay = Memory::over(&self.memory);
        overlay.scramble_times(&self.memory);
        let unobserved = vec![&() as &dyn Observer; self.code.len()];
        self.run_on(&mut overlay, options, &unobserved);
        Changes::new(overlay, &self.memory)
    }

    fn run_on(&self, memory: &mut Memory, options: Options, observers: &[&dyn Observer]) {
        let options = Options {
            timed: false,
            ..options
        };
        let mut gpu = Gpu::new(self.machine.clone(), options);
        let code = self.code.iter().map(|own| &own.kernel);
        let code = Vec::from_iter(code.zip(observers.iter().copied()));
        // The first run has already said whether the dispatch halts.
        let _ = self.work.run(&mut gpu, memory, &code);
    }

    /// The buffer that holds `address`.
    pub fn buffer_at(&self, address: GpuAddress) -> Option<Range<GpuAddress>> {
        let address = address & ADDRESS_MASK;
        let after = self.buffers.partition_point(|own| own.start <= address);
        let buffer = self.buffers[..after].last()?;
        buffer.contains(&address).then(|| buffer.clone())
    }

    /// The offset of `address` in the buffer that holds it.
    pub fn offset_in_buffer(&self, address: GpuAddress) -> Option<u64> {
        Some((address & ADDRESS_MASK) - self.buffer_at(address)?.start)
    }

    /// The buffers that hold scratch space.
    pub fn scratch_buffers(&self) -> Vec<Range<GpuAddress>> {
        let spaces = self.work.scratch().into_iter();
        let spaces = spaces.flat_map(|(own, bases)| ScratchSpace::of(own, &bases, &self.memory));
        let buffers = spaces.flatten().map(|space| self.buffer_at(space.start));
        buffers.flatten().collect()
    }

    /// Where the cross-thread data that is not inline lies, up to the end of the driver's data.
    pub fn cross_thread_data(&self) -> Option<Range<GpuAddress>> {
        let Work::Compute(state, pushed) = &self.work else {
            return None;
        };
        let prefix = match (pushed, &self.info) {
            (Some(pushed), _) => pushed.prefix,
            (_, Some(info)) => implicit_prefix(info, state, &self.memory),
            _ => 0,
        };
        let start = (state.indirect_data & ADDRESS_MASK) + prefix as u64;
        Some(start..start + u64::from(state.indirect_length.0))
    }

    pub fn bindings(&self, kernel: usize) -> &Bindings {
        match &self.work {
            Work::Compute(state, _) => &state.bindings,
            Work::Draw(draw) | Work::Rays(draw, _) => &draw.shaders[kernel].bindings,
        }
    }
}
