//! What one dispatch gives a kernel's threads, and what the kernel is known to assume.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use eusim_core::dispatch::{Bindings, ComputeDispatch, Scratch};
use eusim_core::draw::{Draw, Shader};
use eusim_core::finding::Finding;
use eusim_core::layout::{FieldKind, Layout, LayoutError};
use eusim_core::machine::Machine;
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::{SimdWidth, Stage};
use eusim_isa::Program;
use eusim_units::{Memory, ScratchSpace};

use crate::buffers::{Buffer, private_memory, slm_in_use};
use crate::contents::{Contents, Table};
use crate::declared::{Declaration, Declared, LatestVerdict, Numbering, Spoil, Verdict};
use crate::handles::{self, Handle};
use crate::link::Link;
use crate::metadata::Requirements;
use crate::nir::Delivery;
use crate::state;
use crate::surfaces::Surfaces;
use crate::survey::Survey;
use crate::target::Merger;

pub struct Contract {
    /// The kernel's name, for findings that a later stage reports.
    pub kernel: String,
    pub(crate) layout: Layout,
    pub(crate) handles: Vec<Handle>,
    pub(crate) grfs: Grfs,
    pub(crate) barriers: u32,
    /// The SLM that the state asks for.
    pub(crate) slm: Bytes,
    pub(crate) scratch: Scratch,
    /// The sizes of a thread's first and second scratch slots, where it has them.
    pub(crate) scratch_sizes: [Option<Bytes>; 2],
    pub(crate) bindings: Bindings,
    /// The group that the walker starts with.
    pub(crate) first_group: [u32; 3],
    pub(crate) surfaces: Surfaces,
    pub(crate) merger: Option<Merger>,
    /// The memory that messages are held within.
    pub(crate) buffers: Vec<Buffer>,
    /// The SLM of the kernel's own arrays, if it is known where each local pointer's lies.
    pub(crate) own_slm: Option<Buffer>,
    /// The addresses of the threads' private memory and stacks.
    pub(crate) private: Range<u64>,
    /// Every buffer that the GPU has, in order, if the verdict can explain an access outside them.
    pub(crate) mapped: Vec<Range<u64>>,
    declared: Option<Declared>,
    pub(crate) verdict: Option<Arc<Verdict>>,
    /// The payload bytes that each instruction is wrong to read, or nothing if none is.
    pub(crate) spoils: Vec<Vec<Spoil>>,
    pub(crate) table: Option<Table>,
    /// The delivered and assumed payloads of each thread of a group, or one entry for all threads.
    threads: Vec<PayloadContents>,
    pub(crate) assumed_simd: Option<SimdWidth>,
    /// The first difference between the delivered and assumed layouts, if that is a field's length.
    pub(crate) resized: Option<Resized>,
    pub(crate) assumes_another_layout: bool,
    /// The final NIR of each shader that compiles to the kernel's code.
    pub(crate) nir: Vec<Arc<str>>,
    pub(crate) delivery: Delivery,
    pub(crate) survey: Arc<Survey>,
    /// For each instruction, once it has sent a message: the bytes of the buffers that it may mean.
    pub(crate) meant: Vec<OnceLock<Box<[Range<u64>]>>>,
    pub(crate) link: Option<Link>,
    /// The hardware's rules that the state breaks, and the kernel's requirements that it fails.
    pub(crate) broken: Vec<Finding>,
}

pub(crate) struct Resized {
    pub field: FieldKind,
    pub delivered: usize,
    pub assumed: usize,
}

impl Resized {
    fn first(delivered: &Layout, assumed: &Layout) -> Option<Self> {
        let pairs = delivered.fields.iter().zip(&assumed.fields);
        let (own, other) = (pairs.take_while(|(own, other)| own.kind == other.kind))
            .find(|(own, other)| own.span().len() != other.span().len())?;
        (delivered.simd == assumed.simd).then(|| Self {
            field: own.kind,
            delivered: own.span().len(),
            assumed: other.span().len(),
        })
    }
}

#[derive(Default)]
pub(crate) struct PayloadContents {
    pub delivered: Contents,
    pub assumed: Option<Contents>,
    /// What a kernel looks for in the bytes that the state leaves without a value.
    pub withheld: Contents,
    /// What the kernel's own prologue is to load.
    pub loaded: Contents,
    /// The bytes in which the dispatcher delivers what the kernel assumes.
    pub defined: Vec<Range<usize>>,
    /// The bytes that hold pushed data, which are watched for being overwritten before they are
    /// read.
    pub pushed: Vec<Range<usize>>,
}

impl PayloadContents {
    fn new(layout: &Layout, delivered: Contents) -> Self {
        let mut contents = Self {
            delivered,
            withheld: Contents::withheld(layout),
            ..Self::default()
        };
        contents.compare(layout);
        contents
    }

    fn compare(&mut self, layout: &Layout) {
        let mut edges: Vec<_> = self
            .delivered
            .runs()
            .chain(self.assumed.iter().flat_map(Contents::runs))
            .flat_map(|(_, bytes)| [bytes.start, bytes.end])
            .collect();
        edges.sort_unstable();
        edges.dedup();
        let agrees = |bytes: &Range<usize>| match &self.assumed {
            Some(assumed) => self
                .delivered
                .at(bytes.start)
                .is_some_and(|label| assumed.at(bytes.start) == Some(label)),
            None => self.delivered.all_at(bytes.start).count() == 1,
        };
        self.defined = edges
            .windows(2)
            .map(|pair| pair[0]..pair[1])
            .filter(agrees)
            .collect();
        self.pushed = layout
            .fields
            .iter()
            .filter(|field| field.kind.is_constant())
            .map(|field| {
                // From Xe2 on, a kernel's inline data may fill only half of its register.
                let span = field.span();
                let is_filled = |&byte: &usize| self.delivered.at(byte).is_some();
                span.start
                    ..span
                        .clone()
                        .rfind(is_filled)
                        .map_or(span.start, |last| last + 1)
            })
            .collect();
    }
}

impl Contract {
    fn new(
        layout: Layout,
        grfs: Grfs,
        bindings: &Bindings,
        scratch: Scratch,
        memory: &Memory,
    ) -> Self {
        Self {
            kernel: String::new(),
            handles: handles::of_layout(&layout),
            layout,
            grfs,
            barriers: 1,
            slm: Bytes(0),
            scratch,
            scratch_sizes: ScratchSpace::of(scratch, bindings, memory)
                .map(|space| Some(space?.per_thread)),
            bindings: *bindings,
            first_group: [0; 3],
            surfaces: Surfaces::default(),
            merger: None,
            buffers: Vec::new(),
            own_slm: None,
            private: 0..0,
            mapped: Vec::new(),
            declared: None,
            verdict: None,
            spoils: Vec::new(),
            table: None,
            threads: Vec::new(),
            assumed_simd: None,
            resized: None,
            assumes_another_layout: false,
            nir: Vec::new(),
            delivery: Delivery::default(),
            survey: Arc::default(),
            meant: Vec::new(),
            link: None,
            broken: Vec::new(),
        }
    }

    pub fn of_dispatch(
        layout: Layout,
        state: &ComputeDispatch,
        table: Table,
        memory: &Memory,
    ) -> Self {
        // The engine refuses a larger group.
        let threads = 0..state.threads_per_group.clamp(1, 1024);
        let threads = threads
            .map(|thread| {
                PayloadContents::new(
                    &layout,
                    Contents::of_walker(&layout, &state.payload, &table, thread),
                )
            })
            .collect();
        let broken = state::of_dispatch(layout.generation, state);
        Self {
            barriers: state.barriers,
            slm: state.slm,
            first_group: state.first_group,
            table: Some(table),
            threads,
            broken,
            ..Self::new(layout, state.grfs, &state.bindings, state.scratch, memory)
        }
    }

    /// Makes a contract for each of the draw's shaders.
    pub fn of_draw(
        generation: Generation,
        draw: &Draw,
        memory: &Memory,
    ) -> Result<Vec<Self>, LayoutError> {
        let urb = Arc::default();
        let contract = |shader: &Shader| {
            let layout = shader.layout(generation)?;
            Ok(Self {
                threads: vec![PayloadContents::new(
                    &layout,
                    Contents::of_stage(&layout, shader),
                )],
                barriers: if layout.stage.is_task_or_mesh() {
                    shader.group.barriers
                } else {
                    1
                },
                delivery: Delivery {
                    constant_lengths: shader.constants.iter().map(|own| own.length).collect(),
                    urb_read_offset: shader.urb_read_offset,
                    takes_parameter: shader.group.takes_parameter,
                },
                slm: shader.group.slm,
                merger: (layout.stage == Stage::Fs).then(|| Merger::new(draw)),
                link: Some(Link::new(draw, shader, Arc::clone(&urb))),
                broken: state::of_draw(generation, draw, shader),
                ..Self::new(
                    layout,
                    shader.grfs,
                    &shader.bindings,
                    shader.scratch,
                    memory,
                )
            })
        };
        draw.shaders.iter().map(contract).collect()
    }

    /// Records that the kernel was compiled for what `other` delivers.
    pub fn assume(&mut self, other: &Self) {
        self.assumed_simd = Some(other.layout.simd);
        self.assumes_another_layout |=
            self.layout != other.layout || self.delivery != other.delivery;
        self.resized = Resized::first(&self.layout, &other.layout);
        for (thread, contents) in (0..).zip(&mut self.threads) {
            contents.assumed = Some(other.contents(thread).delivered.clone());
            contents.compare(&self.layout);
        }
    }

    /// Records the final NIR of each shader that Mesa compiled to the kernel's code.
    pub fn compiled_from(&mut self, nir: impl Iterator<Item = Arc<str>>) {
        self.nir = nir.collect();
    }

    /// Holds messages to SLM within what the machine allocates for each group.
    pub fn bound_slm(&mut self, machine: &Machine) {
        let size = machine.slm.allocation(self.slm).filter(|size| size.0 > 0);
        self.buffers = Vec::from_iter(size.map(|size| Buffer::slm(size.0.into())));
    }

    /// Holds the state, the driver's data and the code against the kernel's metadata.
    pub fn declare(&mut self, declaration: &Declaration) {
        let (buffers, numbering) = (Buffer::all(declaration), Numbering::of(declaration));
        let (slm, is_all) = slm_in_use(declaration.info, &buffers);
        let requirements = Requirements {
            declaration,
            numbering: &numbering,
            slm,
            scratch: self.scratch_sizes,
        };
        self.broken.extend(requirements.unmet());
        // The rest of the allocation is there only because SLM comes in a few sizes.
        for all in self.buffers.iter_mut().filter(|_| is_all && slm > 0) {
            all.bytes.end = all.bytes.end.min(slm);
        }
        self.buffers.extend(buffers);
        let own = declaration.info.execution_env.slm_size.0;
        self.own_slm = is_all.then(|| Buffer {
            name: "the kernel's own SLM".to_owned(),
            ..Buffer::slm(own.into())
        });
        self.private = private_memory(declaration).unwrap_or_default();
        self.declared = Some(Declared::new(declaration, &self.layout, &numbering));
    }

    pub(crate) fn read_code(&mut self, program: &Program, latest: &LatestVerdict, memory: &Memory) {
        if let Some(declared) = &self.declared {
            let verdict = declared.verdict(program, &self.layout, latest);
            self.spoils = declared.spoils(program, &self.layout, &verdict);
            if !verdict.strays.is_empty() {
                self.mapped = memory.buffers_within(0..u64::MAX).collect();
                self.mapped.sort_unstable_by_key(|buffer| buffer.start);
            }
            self.verdict = Some(verdict);
        }
    }

    pub(crate) fn find_surfaces(&mut self, indices: &BTreeSet<u8>, memory: &Memory) {
        self.surfaces = Surfaces::new(self.layout.generation, indices, &self.bindings, memory);
    }

    pub fn has_assumption(&self) -> bool {
        self.assumed_simd.is_some()
    }

    /// Names the driver's data for a dispatch, which was known only by its offsets.
    pub fn name_data(&mut self, state: &ComputeDispatch, table: Table) {
        for (thread, contents) in (0..).zip(&mut self.threads) {
            contents.delivered = Contents::of_walker(&self.layout, &state.payload, &table, thread);
            contents.compare(&self.layout);
        }
        self.table = Some(table);
    }

    /// Records what the kernel's prologue loads, given each thread's number in its group.
    pub fn assume_loaded(&mut self, loaded: impl Fn(u32) -> Contents) {
        (0..)
            .zip(&mut self.threads)
            .for_each(|(thread, contents)| contents.loaded = loaded(thread));
    }

    /// Records that the kernel looks for `field` in `register`. Returns whether the payload has the
    /// field.
    pub fn assume_place(&mut self, field: &str, register: Grfs) -> bool {
        let byte = register.bytes(self.layout.generation).get();
        self.assumes_another_layout = true;
        self.threads.iter_mut().all(|contents| {
            let assumed = contents
                .assumed
                .get_or_insert_with(|| contents.delivered.clone());
            // The user calls a field what findings call it.
            let named = assumed
                .runs()
                .find(|(content, _)| content.to_string() == field);
            if let Some((content, _)) = named {
                assumed.relocate(content, byte);
            }
            contents.compare(&self.layout);
            named.is_some()
        })
    }

    pub(crate) fn contents(&self, thread: u32) -> &PayloadContents {
        &self.threads[(thread as usize).min(self.threads.len() - 1)]
    }
}
