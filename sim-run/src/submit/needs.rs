//! What a shader asks of its driver, by its metadata or, in a dump, by its code.
//!
//! A scenario refuses the following by name:
//!
//! - SIMD1 kernels, 32-bit pointers, and kernels marked `invalid_kernel`
//! - Depth and multisampled images, `image1d_array_t`, and pipes
//! - Enqueuing and ray tracing from a kernel, quantum dispatch and region groups
//! - Heapless code, inline data of over 32 bytes, and implicit arguments after version 1
//! - Functions of another module, and the relocations `R_GLOBAL_IMM_32` and `R_SEND`

use eusim_compare::dispatch::PerThread;
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::{PayloadState, PushSource, SimdWidth, Stage};
use eusim_isa::analysis::{Analysis, Entry};
use eusim_isa::container::Shader;
use eusim_isa::container::ze_info::{ArgumentType, KernelInfo, MemoryKind, UnmetKey};
use eusim_isa::text::Header;

use crate::error::{Result, bail};
use crate::scenario::Chosen;
use crate::scenario::state::State;

/// The registers that every thread has unless it asks for more.
const USUAL_GRFS: Grfs = Grfs(128);
/// The inline data that the walker command holds, even where a register has room for more.
const WALKER_INLINE_DATA: Bytes = Bytes(32);

#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub simd: Option<SimdWidth>,
    pub grfs: Grfs,
    pub workgroup_size: Option<[u32; 3]>,
    pub walk_order: Option<Vec<usize>>,
    /// A group's SLM, or `None` if the code uses some and nothing says how much.
    pub slm: Option<Bytes>,
    pub barriers: u32,
    pub fusion_disabled: bool,
    /// The binding table indices that the scenario has to bind.
    pub surfaces: Vec<u8>,
    /// Scratch space for each thread, or `None` if the code uses some and nothing says how much.
    pub scratch: Option<Bytes>,
    /// More scratch space for each thread, behind the surface after the scratch surface.
    pub second_scratch: Bytes,
    /// Private memory for each thread, which lies in an ordinary buffer.
    pub private: Bytes,
    pub push_source: PushSource,
    pub per_thread: Vec<PerThread>,
    /// Before XeHPG, IGC leaves a register for per-thread data even where there is none.
    pub least_per_thread: Bytes,
    /// The dimensions that the code expects of a walker that makes its local IDs.
    pub emit_local_id: [bool; 3],
    pub inline_data: bool,
    /// The size of inline data, and the unit in which cross-thread data is laid out.
    pub cross_thread_unit: Bytes,
    /// Where to start when the walker makes the local IDs.
    pub entry_with_local_ids: Option<Bytes>,
    /// The code's own prologue puts the pushed data in the registers.
    pub loads_payload: bool,
}

/// A key that eusim does not know may change what a kernel must be given.
pub fn refuse_unmet_keys(shader: &Shader, ignored: &[String]) -> Result<()> {
    let mut unmet = shader.info.iter().flat_map(KernelInfo::unmet_keys);
    let Some(UnmetKey { path, feature }) = unmet.find(|key| !ignored.contains(&key.path)) else {
        return Ok(());
    };
    match feature {
        Some(feature) => bail!(
            NotModelled,
            "`{path}` in `.ze_info` asks for {feature}, which is not modelled"
        ),
        None => bail!(
            "`{path}` in `.ze_info` is unknown; if the kernel can run without it, add \"{path}\" to the list `shader.ignore_keys`"
        ),
    }
}

impl Needs {
    /// The scenario's `state.simd`, or else the shader's own width.
    pub fn simd_width(&self, state: &State) -> Result<SimdWidth> {
        let simd = state.simd_width()?.or(self.simd);
        Ok(simd.ok_or("the shader does not show its SIMD width; give `state.simd`")?)
    }

    /// Sets how Intel's runtime delivers the payload of a kernel with local IDs in `dimensions`.
    fn under_intel_runtime(self, generation: Generation, dimensions: usize) -> Self {
        let has_push = generation.caps().has_compute_push;
        Self {
            push_source: PushSource::Indirect,
            per_thread: PerThread::LOCAL_IDS.into_iter().take(dimensions).collect(),
            least_per_thread: Bytes(if has_push { generation.grf_size().0 } else { 0 }),
            emit_local_id: std::array::from_fn(|axis| axis < dimensions),
            cross_thread_unit: WALKER_INLINE_DATA,
            loads_payload: !has_push,
            ..self
        }
    }

    /// Reads `.ze_info` as Intel's OpenCL runtime does.
    fn of_kernel(shader: &Shader, info: &KernelInfo) -> Result<Self> {
        let (env, generation) = (&info.execution_env, shader.program.isa.generation);
        if let Some(reason) = &info.user_attributes.invalid_kernel {
            bail!("the compiler marked the kernel as invalid: {reason}");
        }
        let loads_payload = !generation.caps().has_compute_push;
        let inline = env.inline_data_payload_size;
        if inline != Bytes(0)
            && (inline != WALKER_INLINE_DATA || !generation.caps().has_inline_data)
        {
            bail!(
                NotModelled,
                "an `inline_data_payload_size` of {} is not modelled: from XeHPG on, the walker delivers {} bytes",
                inline.0,
                WALKER_INLINE_DATA.0
            );
        }
        let Some(simd) = shader.simd else {
            let lanes = env.simd_size;
            bail!(NotModelled, "a SIMD{lanes} kernel is not modelled");
        };
        let (entries, size) = (&info.per_thread_payload_arguments, info.per_thread_size());
        if let Some(other) = entries
            .iter()
            .find(|own| own.arg_type != ArgumentType::LocalId)
        {
            let name = other.arg_type.name();
            bail!(
                NotModelled,
                "per-thread data of type `{name}` is not modelled"
            );
        }
        let one_dimension = Bytes(2 * simd.lanes()).grfs(generation).bytes(generation);
        let dimensions = size.get() / one_dimension.get();
        if !entries.is_empty() && (!(1..=3).contains(&dimensions) || entries[0].offset != Bytes(0))
        {
            bail!(
                "`local_id` ends at byte {}; it must start at 0, and have {} bytes for each of one to three dimensions",
                size.0,
                one_dimension.0
            );
        }
        for buffer in &info.per_thread_memory_buffers {
            match (buffer.kind, buffer.slot) {
                (MemoryKind::Global | MemoryKind::Scratch, 0) => {}
                (MemoryKind::Scratch, 1) if loads_payload => {}
                (kind, slot) => {
                    let kind = format!("{kind:?}").to_lowercase();
                    bail!(
                        NotModelled,
                        "a per-thread buffer of type `{kind}` in slot {slot} is not modelled on {generation}"
                    );
                }
            }
        }
        let barriers = (info.functions.iter()).map(|own| own.execution_env.barrier_count);
        let needs = Self {
            simd: Some(simd),
            grfs: env.grf_count,
            workgroup_size: env.required_work_group_size,
            walk_order: info.required_walk_order(),
            slm: Some(env.slm_size),
            barriers: barriers.fold(env.barrier_count, Ord::max),
            fusion_disabled: env.require_disable_eufusion,
            scratch: Some(info.per_thread_memory(MemoryKind::Scratch, 0)),
            second_scratch: info.per_thread_memory(MemoryKind::Scratch, 1),
            private: info.per_thread_memory(MemoryKind::Global, 0),
            inline_data: inline > Bytes(0),
            entry_with_local_ids: Some(env.offset_to_skip_per_thread_data_load)
                .filter(|&entry| entry > Bytes(0)),
            ..Self::default()
        };
        Ok(needs.under_intel_runtime(generation, dimensions))
    }

    pub fn of(chosen: &Chosen) -> Result<Self> {
        let shader = &chosen.shader;
        match (&shader.info, &chosen.symbolic, &shader.header) {
            (Some(info), ..) => Self::of_kernel(shader, info),
            (_, Some((_, payload)), _) => Ok(Self::of_symbolic(shader, *payload)),
            (.., Some(header)) => Ok(Self::of_igc_dump(shader, header)),
            _ => Ok(Self::of_dump(shader)),
        }
    }

    /// What Intel's runtime would program for an IGC dump, as far as the dump's header tells.
    fn of_igc_dump(shader: &Shader, header: &Header) -> Self {
        let mut needs = Self::of_dump(shader);
        needs.grfs = header.grfs.unwrap_or(needs.grfs);
        if header.scratch > Bytes(0) {
            needs.scratch = Some(header.scratch);
        }
        let (Some(local_ids), Some(simd)) = (header.local_ids, needs.simd) else {
            return needs;
        };
        needs.inline_data = header.inline_data;
        needs.entry_with_local_ids = header.entry_with_local_ids;
        let dimensions = (local_ids / simd.lanes()) as usize;
        needs.under_intel_runtime(shader.program.isa.generation, dimensions)
    }

    fn of_symbolic(shader: &Shader, payload: PayloadState) -> Self {
        let needs = Self {
            grfs: USUAL_GRFS,
            ..Self::of_dump(shader)
        };
        let PayloadState::Cs(payload) = payload else {
            return needs;
        };
        let generated = payload.emit_local_id.iter().filter(|&&emits| emits).count();
        let one_dimension = Bytes(2 * payload.simd.lanes()).units32();
        let pushed = payload.per_thread_read_length.0.div_ceil(one_dimension.0);
        Self {
            push_source: payload.push_source,
            per_thread: PerThread::LOCAL_IDS[..generated.max(pushed as usize).min(3)].to_vec(),
            emit_local_id: payload.emit_local_id,
            inline_data: payload.inline_data,
            entry_with_local_ids: (generated > 0).then_some(Bytes(0)),
            ..needs
        }
    }

    /// What Mesa's drivers would program for a dump. The scenario has to say what is pushed.
    fn of_dump(shader: &Shader) -> Self {
        let usage = Analysis::new(&shader.program, &Entry::default()).usage;
        let listing = shader.listing.as_ref();
        // Before XeHPG, Mesa reaches private arrays through stateless messages.
        // A bindless shader has them on its stack.
        let has_private = listing.and_then(|listing| listing.scratch_size) > Some(Bytes(0))
            && shader.stage != Some(Stage::Bs);
        Self {
            simd: shader.simd.or(SimdWidth::from_lanes(usage.channels.into())),
            grfs: usage.register_extent.max(USUAL_GRFS),
            workgroup_size: listing.and_then(|listing| listing.workgroup_size),
            slm: (listing.and_then(|own| own.shared_size))
                .or(usage.slm.is_none().then_some(Bytes(0))),
            barriers: usage.barriers.min(1),
            surfaces: usage.surfaces.keys().copied().collect(),
            scratch: (usage.spills + usage.fills == 0 && !has_private).then_some(Bytes(0)),
            push_source: PushSource::Curbe,
            emit_local_id: [true; 3],
            cross_thread_unit: shader.program.isa.generation.grf_size(),
            ..Self::default()
        }
    }
}
