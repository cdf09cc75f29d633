//! Gives the checker what a kernel's metadata says of a dispatch, whoever programmed it.

use std::sync::Arc;

use eusim_check::arguments::Access;
use eusim_check::{Contents, Contract, Declaration};
use eusim_compare::dispatch::{PerThread, PushedData, Work, implicit_prefix};
use eusim_core::dispatch::{ComputeDispatch, GpuAddress};
use eusim_core::enqueue::{Argument, Enqueue};
use eusim_core::layout::LayoutError;
use eusim_core::machine::Machine;
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::{ComputePayload, PushSource, SimdWidth};
use eusim_device::LoadedKernel;
use eusim_isa::InstIndex;
use eusim_isa::container::LineTable;
use eusim_isa::container::ze_info::{ArgumentType, KernelInfo};
use eusim_units::{LINE, Memory};

use super::submission::Submission;
use crate::record::SourceMap;

/// The unit of cross-thread data, and the size of the walker's inline data.
const UNIT: usize = 32;
/// Intel's runtime keeps the size of the cross-thread data in 16 bits.
const MOST_CROSS_THREAD: usize = 0xffff;

pub struct Metadata {
    pub info: Arc<KernelInfo>,
    /// The address of the kernel's first instruction. A scenario's is the instruction base.
    pub address: Option<GpuAddress>,
    pub enqueues: Enqueues,
    pub lines: Option<Arc<LineTable>>,
}

/// What the program asked for.
pub enum Enqueues {
    Known(Enqueue),
    /// The kernel's launches may run in any order, so the dispatch is of one of these, newest first.
    OneOf(Vec<Enqueue>),
}

/// How a kernel expects its payload, by its metadata and the entry that it is started at.
struct Expected {
    payload: ComputePayload,
    data: PushedData,
}

impl Expected {
    /// Gives `None` for a payload of a kind that eusim does not model.
    fn new(
        info: &KernelInfo,
        generation: Generation,
        state: &ComputeDispatch,
        entry: u64,
    ) -> Option<Self> {
        let (env, has_push) = (&info.execution_env, generation.caps().has_compute_push);
        let (simd, register) = (SimdWidth::from_lanes(env.simd_size)?, generation.grf_size());
        let one_dimension = Bytes(2 * simd.lanes()).grfs(generation).bytes(generation);
        let dimensions = info.per_thread_size().get() / one_dimension.get();
        let cross_thread = info.cross_thread_size().get().next_multiple_of(UNIT);
        let mut per_thread = info.per_thread_payload_arguments.iter();
        if per_thread.any(|own| own.arg_type != ArgumentType::LocalId)
            || dimensions > 3
            || cross_thread > MOST_CROSS_THREAD
            || ![0, UNIT].contains(&env.inline_data_payload_size.get())
        {
            return None;
        }
        // Where the dispatcher pushes, IGC leaves a register for per-thread data even if there is none.
        let least = if has_push { register.get() } else { 0 };
        let block_size = (dimensions * one_dimension.get()).max(least);
        let has_inline = env.inline_data_payload_size.0 > 0;
        let inline = cross_thread.min(if has_inline { UNIT } else { 0 });
        let later_entry = u64::from(env.offset_to_skip_per_thread_data_load.0);
        let from_walker = later_entry > 0 && entry == later_entry;
        let threads = if from_walker {
            0
        } else {
            state.threads_per_group.min(1024)
        };
        let block = |thread| cross_thread - inline + thread as usize * block_size;
        let ids = PerThread::LOCAL_IDS[..dimensions].iter();
        let mut data = PushedData {
            loaded: None,
            register: register.get(),
            prefix: 0,
            inline,
            cross_thread,
            fields: ids.map(|&own| (own, one_dimension.get())).collect(),
            block_size,
            blocks: (0..threads).map(block).collect(),
        };
        data.loaded = (!has_push).then(|| data.loaded_from(from_walker));
        let pushed = |size: usize| match has_push {
            true => Bytes(size as u32).units32(),
            false => Units32(0),
        };
        let payload = ComputePayload {
            simd,
            emit_local_id: std::array::from_fn(|axis| from_walker && axis < dimensions),
            stack_ids: false,
            inline_data: has_inline,
            push_source: if has_push {
                PushSource::Indirect
            } else {
                state.payload.push_source
            },
            cross_thread_read_length: pushed(cross_thread),
            per_thread_read_length: pushed(block_size),
        };
        Some(Self { payload, data })
    }

    /// The data in memory, as the dispatcher's read lengths or else the prologue divide it.
    fn written(&self, state: &ComputeDispatch) -> PushedData {
        let mut data = self.data.clone();
        if data.loaded.is_none() {
            let first = state.payload.cross_thread_read_length.bytes().get();
            let stride = state.payload.per_thread_read_length.bytes().get();
            data.blocks = (0..data.blocks.len())
                .map(|own| first + own * stride)
                .collect();
        }
        data
    }
}

/// One dispatch, as its kernel's metadata describes it.
struct Described<'a> {
    state: &'a ComputeDispatch,
    first: InstIndex,
    expected: Expected,
    /// The data as the driver has written it.
    written: PushedData,
}

impl Metadata {
    /// Adds the metadata to the contract of a compute dispatch. If the submission has no state that
    /// the code was compiled for, the metadata stands in for that too.
    pub(super) fn witness(
        &self,
        contract: &mut Contract,
        submission: &Submission,
        machine: &Machine,
        memory: &Memory,
    ) -> Result<(), LayoutError> {
        let generation = machine.isa.generation;
        let Some(own) = self.describe(submission, generation, memory) else {
            return Ok(());
        };
        let assumed = submission.compiled_for.work.as_ref();
        if assumed.and_then(Work::pushed).is_none() {
            (own.expected).assume(contract, (own.state, &own.written), generation, memory)?;
        }
        self.declare(&own, machine, memory, |declaration| {
            contract.declare(declaration)
        });
        Ok(())
    }

    /// The ways in which the messages of a compute dispatch reach its arguments.
    pub(super) fn accesses(
        &self,
        submission: &Submission,
        machine: &Machine,
        memory: &Memory,
    ) -> Vec<Access> {
        let own = self.describe(submission, machine.isa.generation, memory);
        let accesses = own.map(|own| self.declare(&own, machine, memory, |own| own.accesses()));
        accesses.unwrap_or_default()
    }

    /// The lines of `code`, which is the kernel as it was compiled.
    pub(super) fn source_map(&self, code: &LoadedKernel) -> Option<SourceMap> {
        Some(SourceMap {
            table: self.lines.clone()?,
            shift: match self.address {
                Some(address) => code.origin()?.wrapping_sub(address) as u32,
                None => 0,
            },
            origins: None,
        })
    }

    fn describe<'a>(
        &self,
        submission: &'a Submission,
        generation: Generation,
        memory: &Memory,
    ) -> Option<Described<'a>> {
        let Work::Compute(state, _) = &submission.work else {
            return None;
        };
        let start = u64::from(state.kernel_start.0);
        let entry = self.address.map_or(start, |address| {
            let start = state.bindings.bases.instruction.wrapping_add(start);
            u64::from(start.wrapping_sub(address) as u32)
        });
        let expected = Expected::new(&self.info, generation, state, entry)?;
        let first = submission.code[0].kernel.entry(state.kernel_start)?;
        let assumed = submission.compiled_for.work.as_ref();
        let mut written = expected.written(state);
        written.prefix = match assumed.and_then(Work::pushed) {
            Some(known) => known.prefix,
            None if written.loaded.is_none() => 0,
            None => implicit_prefix(&self.info, state, memory),
        };
        Some(Described {
            state,
            first,
            expected,
            written,
        })
    }

    /// Shows `take` the dispatch with the driver's data, and with what the program asked for.
    fn declare<T>(
        &self,
        &Described {
            state,
            first,
            ref expected,
            ref written,
        }: &Described,
        machine: &Machine,
        memory: &Memory,
        take: impl FnOnce(&Declaration) -> T,
    ) -> T {
        let read = |offset: usize, size: usize| {
            let mut bytes = vec![0; size];
            let address = state
                .indirect_data
                .wrapping_add((written.prefix + offset) as u64);
            memory
                .read(address, &mut bytes)
                .map_or(Vec::new(), |()| bytes)
        };
        let rest = read(0, written.cross_thread - written.inline);
        let blocks = written.blocks.iter();
        let mut declaration = Declaration {
            info: &self.info,
            enqueue: None,
            state,
            machine,
            memory,
            start: first,
            registers: expected.data.after_prologue(0),
            loaded: expected.data.loaded.clone(),
            cross_thread: [&state.inline_data[..written.inline], &rest].concat(),
            blocks: blocks.map(|&at| read(at, written.block_size)).collect(),
        };
        let chosen;
        declaration.enqueue = match &self.enqueues {
            Enqueues::Known(enqueue) => Some(enqueue),
            Enqueues::OneOf(all) => {
                chosen = widest(declaration.agreeing(all));
                chosen.as_ref()
            }
        };
        take(&declaration)
    }
}

impl Expected {
    /// Names the driver's data, and records what the code assumes of it and of the state.
    fn assume(
        &self,
        contract: &mut Contract,
        (state, written): (&ComputeDispatch, &PushedData),
        generation: Generation,
        memory: &Memory,
    ) -> Result<(), LayoutError> {
        let mut table = written.table(state.indirect_data);
        // What follows a real driver's data is another dispatch's, or another buffer.
        table.reach = written.end().next_multiple_of(LINE) as u64;
        // Intel's runtime does not count the implicit arguments in the length.
        let length = state.indirect_length.get();
        if length > 0 && written.loaded.is_some() {
            let whole = std::mem::take(&mut table.memory);
            table.memory.copy(0..length, &whole, 0);
        }
        contract.name_data(state, table);
        if self.payload != state.payload || contract.has_assumption() {
            let state = ComputeDispatch {
                payload: self.payload,
                proposed: None,
                ..state.clone()
            };
            let (layout, table) = (state.layout(generation)?, self.data.table(0));
            contract.assume(&Contract::of_dispatch(layout, &state, table, memory));
        }
        contract.assume_loaded(|thread| match self.data.loaded {
            Some(_) => self.data.after_prologue(thread),
            None => Contents::default(),
        });
        Ok(())
    }
}

/// One request that stands for all that a dispatch may be of. A buffer object has no address to be
/// known by, so it gets the largest size that any of them gives.
fn widest(agreeing: Vec<&Enqueue>) -> Option<Enqueue> {
    let (&newest, older) = agreeing.split_first()?;
    let mut widest = newest.clone();
    widest.arguments.retain(|index, argument| {
        let mut others = older.iter().map(|other| other.arguments.get(index));
        others.all(|other| match (&mut *argument, other) {
            (Argument::Buffer { size }, Some(Argument::Buffer { size: theirs }))
            | (Argument::Local { size }, Some(Argument::Local { size: theirs })) => {
                *size = (*size).max(*theirs);
                true
            }
            (
                Argument::Pointer { address, .. },
                Some(Argument::Pointer {
                    address: theirs, ..
                }),
            ) => address == theirs,
            (own, other) => Some(&*own) == other,
        })
    });
    Some(widest)
}
