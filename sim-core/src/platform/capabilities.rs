//! The features in which generations differ. Each is named for the hardware, and not for the
//! generation that brought it, since a later generation may lack it.

use crate::bits::Bits;
use crate::size::{Bytes, Grfs};
use crate::stage::SimdWidth;

/// What a generation can do, as Mesa's `intel_device_info` says it. Sizes and speeds, which vary
/// within a generation, belong to a [`Machine`](crate::machine::Machine).
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    // Registers.
    pub grf_size: Bytes,
    /// The most GRFs that a thread can have, in its largest mode.
    pub max_grfs: Grfs,
    /// Every stage chooses its GRF count, in blocks of 32. Otherwise only a compute thread can have
    /// more than 128.
    pub has_variable_grfs: bool,
    pub flag_registers: u8,
    /// The number of the accumulator that is `mme0`.
    pub first_math_macro_accumulator: u8,
    /// s0 exists, with a pipe of its own, and a `send` can gather the registers that s0 lists.
    pub has_scalar_register: bool,
    /// A thread can read msg0, the message control register.
    pub has_message_control_register: bool,
    /// iga counts the subregisters of msg and fc in elements of the operand's type.
    pub has_sized_control_subregisters: bool,
    pub thread_id: ThreadIdFields,

    // Instructions.
    /// The lanes of an EU's ALUs, which is also the narrowest dispatch.
    pub native_simd: SimdWidth,
    /// Three-source instructions and math macros exist in Align16 only.
    pub ternary_needs_align16: bool,
    /// A three-source instruction's vertical stride can be 1. Otherwise the least but 0 is 2.
    pub has_unit_ternary_stride: bool,
    /// Every `send` has two payloads and names its shared function. Otherwise `sends` has two.
    pub has_unified_send: bool,
    /// A `jmpi`'s offset counts from the next instruction, and not from the `jmpi`.
    pub jmpi_counts_from_next: bool,
    /// A forward `goto` takes the channels whose predicate fails, as `if` does.
    pub goto_inverts_predicate: bool,
    /// A `mach` that leaves the accumulator alone yields the low half, as `macl` does elsewhere.
    pub mach_doubles_as_macl: bool,
    /// The payload of an end-of-thread message must lie in g112 to g127.
    pub eot_needs_high_grfs: bool,
    /// The ALUs compute on doubles and on 64-bit integers. Meteor Lake has doubles all the same, by
    /// [`Isa::doubles_on_math_pipe`](super::Isa).
    pub has_64bit_types: bool,

    // Opcodes that only some generations have.
    /// `line`, `pln`, `lrp`, `sad2`, `sada2` and the float dot products.
    pub has_vector_opcodes: bool,
    pub has_rotate: bool,
    pub has_dp4a: bool,
    pub has_add3: bool,
    pub has_bfn: bool,
    pub has_dpas: bool,
    /// A `dpas` whose src2 is shared by a pair of fused EUs.
    pub has_dpasw: bool,
    pub has_macl: bool,
    pub has_srnd: bool,

    // Dependencies between instructions.
    /// The compiler annotates dependencies (SWSB). Otherwise the hardware tracks registers.
    pub has_software_scoreboard: bool,
    /// How many scoreboard tokens (SBIDs) an annotation can name.
    pub scoreboard_tokens: u8,
    /// Float, integer and long instructions have a pipe each, and a distance can name one.
    pub has_distance_pipes: bool,
    /// Each source of an operation on floats must lie in its register as the result does, unless
    /// it is a scalar. This is a part of Mesa's `has_dst_aligned_region_restriction`.
    pub floats_need_aligned_regions: bool,
    /// A distance beside a token can name a pipe.
    pub has_pipe_beside_token: bool,
    /// Math runs in order, so it is awaited by a distance and not by a token.
    pub has_in_order_math: bool,
    /// 64-bit integers run on the long pipe, with doubles. Otherwise they run on the integer pipe.
    pub has_int64_on_long_pipe: bool,
    /// Before a `send`'s payload may be overwritten, its last two registers must be read once more.
    /// IGC does that with moves to null, which wait for no writer (`PVCSendWARWA`).
    pub send_payloads_need_dummy_reads: bool,

    // Messages.
    /// The legacy data port (HDC).
    pub has_hdc: bool,
    pub has_hdc_half_atomics: bool,
    pub has_hdc_hword_blocks: bool,
    /// The load/store cache.
    pub has_lsc: bool,
    /// The URB takes LSC messages, in place of messages of its own.
    pub has_lsc_urb: bool,
    /// An LSC message can add an immediate offset to its addresses.
    pub has_lsc_offsets: bool,
    /// An LSC message's cache control has four bits, and not three.
    pub has_wide_cache_control: bool,
    /// Untyped 2D block loads and stores.
    pub has_block2d: bool,
    /// Typed LSC messages take 2D blocks and samples, in place of the HDC's media blocks.
    pub has_typed_block2d: bool,
    /// An extended descriptor in a0 for `ugm` is always a surface state's offset, as with ExBSO.
    pub ugm_implies_ex_bso: bool,
    /// An extended descriptor holds a surface state's offset in bytes. Otherwise it counts
    /// 64-byte states from bit 12.
    pub has_byte_surface_offsets: bool,
    /// Scratch space is a surface, whose state r0.5 points to. Otherwise r0.5 has its address.
    pub has_scratch_surface: bool,
    /// A barrier message names one of several barriers that its group has.
    pub has_barrier_numbers: bool,
    /// A barrier can have only some of a group's threads as its producers and consumers.
    pub has_named_barriers: bool,
    pub has_sampler: bool,
    /// Bit 0 of a sampler state pointer chooses the bindless heap.
    pub has_bindless_samplers: bool,
    /// `sample_d` takes the gradients of a third coordinate.
    pub has_volume_gradients: bool,
    /// `ld2dms`, which takes the MCS value in one parameter. `ld2dms_w` takes it in several.
    pub has_ld2dms: bool,
    /// A sampler parameter can hold two values, such as a level and an array index, or a level
    /// and texel offsets.
    pub has_packed_sampler_parameters: bool,
    /// A render target write's extended descriptor has the target's index and more.
    pub has_extended_target_descriptor: bool,
    /// Render target writes are SIMD16 or SIMD32, and list their parts in place of a header. The
    /// render cache takes no reads.
    pub has_headerless_target_writes: bool,

    // The payload of compute threads.
    /// The walker pushes cross-thread and per-thread data. Otherwise the kernel loads both, from
    /// the offset in r0.0.
    pub has_compute_push: bool,
    pub has_hardware_local_ids: bool,
    pub has_inline_data: bool,
    pub group_header: GroupHeader,
    /// The bindless thread dispatcher, and the stack IDs of the compute threads that call it.
    pub has_ray_tracing: bool,

    // The payload of geometry threads.
    /// Vertex, tessellation, geometry and fragment shaders, and their fixed functions.
    pub has_3d_pipeline: bool,
    pub has_mesh_shading: bool,
    /// A URB handle is an address of 24 bits. Otherwise it has 16, and counts 64 bytes.
    pub has_byte_urb_handles: bool,
    /// The dword of r0 with the handle of a task or mesh group's own URB entry.
    pub mesh_handle_dword: u8,
    /// Where dword 2 of r0 numbers a patch's tessellation control threads.
    pub tcs_instance: Bits,
    pub has_single_patch_dispatch: bool,
    /// Mesa dispatches tessellation control threads with a patch in each lane.
    pub prefers_multi_patch_dispatch: bool,
    /// A domain thread can do without its primitive ID.
    pub has_optional_domain_primitive_id: bool,

    // The payload of fragment threads.
    /// Each 16 lanes have a header of their own, in one register with their subspans' coordinates.
    pub has_header_per_half: bool,
    pub polygon_info: PolygonInfo,
    /// The most polygons in one thread.
    pub max_polygons: u32,
    /// A plane's three coefficients take 12 bytes. Otherwise they take 16, with the constant last.
    pub has_packed_planes: bool,
    /// The planes of depth, W and the barycentrics can be delivered.
    pub has_plane_coefficients: bool,
    pub has_sample_offsets: bool,
    pub has_coarse_shading: bool,
    /// The more samples a pixel has, the smaller the largest coarse pixel is.
    pub samples_limit_coarse_size: bool,
    pub has_primitive_attributes: bool,
    pub has_attributes_bypass: bool,
    /// A fragment shader that has no push constants hangs if tile-based rendering (TBIMR) is on.
    pub tbimr_needs_push_constants: bool,
    /// SIMD32 must be off when a fragment shader runs for each of several samples.
    pub forbids_per_sample_simd32: bool,
    /// SIMD32 must be off when a fragment shader runs for each pixel of sixteen samples.
    pub forbids_16x_per_pixel_simd32: bool,
    /// Mesa runs a fragment shader under the vector mask, even if it needs no helper lanes.
    pub always_uses_vector_mask: bool,

    // The command streamer, and what the kernel driver reports.
    /// The width of a virtual address.
    pub address_bits: u32,
    pub has_compute_engine: bool,
    /// The GuC's table of hardware configuration.
    pub has_hwconfig: bool,
    /// EUs run in pairs that share a thread control.
    pub has_fused_eus: bool,
    /// A walker's post-sync timestamps have 64 bits, and not 32.
    pub has_wide_timestamps: bool,
    /// On a discrete part, the CPU reaches memory through the L3, so no flush has to empty it.
    pub discrete_l3_is_coherent: bool,
    /// A predicated batch start tests MI_PREDICATE_RESULT, and not MI_PREDICATE_RESULT_1.
    pub batch_start_shares_predicate: bool,
    /// GT_MODE can make binding table pointers count 256 bytes, and not 32.
    pub has_binding_table_alignment_mode: bool,
    /// The codes of Preferred SLM Allocation Size start at 8, and 0 asks for all of the SLM.
    pub preferred_slm_defaults_to_max: bool,

    // Surfaces.
    /// Tile4 and Tile64 take the place of the Y, Yf and Ys tilings.
    pub has_tile4: bool,
    pub standard_tiling: StandardTiling,
    /// Surface Horizontal Alignment counts bytes, and not elements.
    pub aligns_surfaces_in_bytes: bool,
    /// A typed read converts UNORM and SNORM channels. Otherwise it gives their bits.
    pub typed_reads_convert_normalised: bool,
    /// A typed read converts channels that are not whole bytes. Otherwise it gives their bits.
    pub typed_reads_convert_packed: bool,
    pub compression: Compression,
    /// A surface state can point to its clear colour.
    pub has_clear_colour_address: bool,
    /// Depth and stencil buffers are tiled and compressed as colour is, and their surface states
    /// mark them.
    pub has_depth_stencil_compression: bool,
    /// A 24-bit depth's clear value takes the place of the raw colour. Otherwise it follows that.
    pub packs_clear_depth_in_place: bool,
    /// A HiZ buffer of zeros means that the depth buffer is clear.
    pub zeroed_hiz_is_clear: bool,
}

/// Where sr0.0 numbers a thread's EU and subslice. A number fills its fields from its low bits up.
#[derive(Clone, Copy, Debug)]
pub struct ThreadIdFields {
    pub eu: &'static [Bits],
    pub subslice: &'static [Bits],
}

/// What dword 2 of r0 tells a thread about its group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupHeader {
    /// The group's barrier: in bits 27:24 and 31 for compute, and 16:13 for tessellation control.
    SplitBarrierId,
    /// The group's barrier, in bits 30:24.
    BarrierId,
    /// The thread's number in its group, and the group's count of threads.
    Membership,
}

/// Where a fragment thread finds its polygon's facing, layer and viewport.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolygonInfo {
    /// Dword 0 of the header. The polygon's origin is beside the subspans' coordinates.
    InHeader,
    /// A dword for each polygon, beside the subspans' coordinates.
    PerPolygon,
    /// A word for each pair of subspans, beside the subspans' coordinates.
    PerSubspanPair,
}

/// The tiles whose shape depends on the format, under the names of Mesa's `isl_tiling`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StandardTiling {
    /// Yf and Ys, where each sample of Yf is a slice of its own.
    SklY,
    /// Yf and Ys, with the samples inside a tile.
    IclY,
    Tile64,
    /// Tile64, with other shapes for volumes and samples.
    Tile64Xe2,
}

/// How colour is compressed, which decides how drivers clear it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// A surface state points to a control surface (CCS).
    AuxSurface,
    /// A page table leads from a surface's address to its CCS.
    AuxMap,
    /// The CCS covers all of memory, at a fixed ratio.
    FlatCcs,
    /// Any page can be compressed, and a fast clear stores the colour that its shader writes.
    Unified,
}
