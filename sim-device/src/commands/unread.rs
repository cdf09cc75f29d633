//! The commands of which eusim reads no field.

use super::layout::Opcode;
use super::reasons::*;

/// The commands that are ignored, each with the reason why none of its fields matters.
#[rustfmt::skip]
const IGNORED: &[(Opcode, &str, &str)] = &[
    (0x0000, "MI_NOOP", DEBUGGING),
    (0x0100, "MI_USER_INTERRUPT", PREEMPTION),
    (0x0280, "MI_ARB_CHECK", PREEMPTION),
    (0x0400, "MI_ARB_ON_OFF", PREEMPTION),
    (0x0480, "MI_MEM_FENCE", ORDERING),
    (0x0700, "MI_SET_APPID", PROTECTION),
    (0x0e80, "MI_FORCE_WAKEUP", PREEMPTION),
    (0x1380, "MI_CLFLUSH", CACHING),
    (0x6003, "STATE_PREFETCH", CACHING),
    (0x6102, "STATE_SIP", DEBUGGING),
    (0x6104, "GPGPU_CSR_BASE_ADDRESS", PREEMPTION),
    (0x6109, "STATE_SYSTEM_MEM_FENCE_ADDRESS", ORDERING),
    (0x610b, "STATE_CONTEXT_DATA_BASE_ADDRESS", PREEMPTION),
    (0x6904, "PIPELINE_SELECT", ALWAYS_READY),
    (0x7004, "MEDIA_STATE_FLUSH", ORDERING),
    (0x7857, "3DSTATE_VFG", SCHEDULING),
    (0x786e, "3DSTATE_TBIMR_TILE_PASS_INFO", SCHEDULING),
    (0x7878, "3DSTATE_MESH_DISTRIB", SCHEDULING),
    (0x7879, "3DSTATE_TASK_REDISTRIB", SCHEDULING),
    (0x7904, "3DSTATE_CHROMA_KEY", DISABLED),
    (0x790a, "3DSTATE_AA_LINE_PARAMETERS", ANTIALIASING),
    (0x7912, "3DSTATE_PUSH_CONSTANT_ALLOC_VS", ON_CHIP_SPACE),
    (0x7913, "3DSTATE_PUSH_CONSTANT_ALLOC_HS", ON_CHIP_SPACE),
    (0x7914, "3DSTATE_PUSH_CONSTANT_ALLOC_DS", ON_CHIP_SPACE),
    (0x7915, "3DSTATE_PUSH_CONSTANT_ALLOC_GS", ON_CHIP_SPACE),
    (0x7916, "3DSTATE_PUSH_CONSTANT_ALLOC_PS", ON_CHIP_SPACE),
    (0x791e, "3DSTATE_3D_MODE", SCHEDULING),
    (0x791f, "3DSTATE_SUBSLICE_HASH_TABLE", SCHEDULING),
    (0x7920, "3DSTATE_SLICE_TABLE_STATE_POINTERS", SCHEDULING),
    (0xac00, "RESOURCE_BARRIER", ORDERING),
];

/// The commands that are not modelled, listed only so that an error can name them.
#[rustfmt::skip]
const REFUSED: &[(Opcode, &str)] = &[
    (0x0180, "MI_WAIT_FOR_EVENT"),
    (0x0200, "MI_WAIT_FOR_EVENT_2"),
    (0x0300, "MI_RS_CONTROL"),
    (0x0380, "MI_REPORT_HEAD"),
    (0x0580, "MI_SUSPEND_FLUSH"),
    (0x0680, "MI_TOPOLOGY_FILTER"),
    (0x0780, "MI_RS_CONTEXT"),
    (0x0900, "MI_LOAD_SCAN_LINES_INCL"),
    (0x0980, "MI_LOAD_SCAN_LINES_EXCL"),
    (0x0a00, "MI_DISPLAY_FLIP"),
    (0x0c00, "MI_SET_CONTEXT"),
    (0x0d80, "MI_SEMAPHORE_SIGNAL"),
    (0x1080, "MI_STORE_DATA_INDEX"),
    (0x1400, "MI_REPORT_PERF_COUNT"),
    (0x1580, "MI_RS_STORE_DATA_IMM"),
    (0x1600, "MI_LOAD_URB_MEM"),
    (0x1680, "MI_STORE_URB_MEM"),
    (0x5080, "XY_FAST_COPY_BLT"),
    (0x5200, "XY_CTRL_SURF_COPY_BLT"),
    (0x7100, "MEDIA_OBJECT"),
    (0x7102, "MEDIA_OBJECT_PRT"),
    (0x7103, "MEDIA_OBJECT_WALKER"),
    (0x7834, "3DSTATE_GATHER_CONSTANT_VS"),
    (0x7835, "3DSTATE_GATHER_CONSTANT_GS"),
    (0x7836, "3DSTATE_GATHER_CONSTANT_HS"),
    (0x7837, "3DSTATE_GATHER_CONSTANT_DS"),
    (0x7838, "3DSTATE_GATHER_CONSTANT_PS"),
    (0x7843, "3DSTATE_BINDING_TABLE_EDIT_VS"),
    (0x7844, "3DSTATE_BINDING_TABLE_EDIT_GS"),
    (0x7845, "3DSTATE_BINDING_TABLE_EDIT_HS"),
    (0x7846, "3DSTATE_BINDING_TABLE_EDIT_DS"),
    (0x7847, "3DSTATE_BINDING_TABLE_EDIT_PS"),
    (0x7854, "3DSTATE_RS_CONSTANT_POINTER"),
    (0x7902, "3DSTATE_SAMPLER_PALETTE_LOAD0"),
    (0x790c, "3DSTATE_SAMPLER_PALETTE_LOAD1"),
    (0x7911, "3DSTATE_MONOFILTER_SIZE"),
    (0x791a, "3DSTATE_GATHER_POOL_ALLOC"),
    (0x791d, "3DSTATE_URB_CLEAR"),
];

/// The command's name, and the reason if it is ignored.
pub(super) fn find(opcode: Opcode) -> Option<(&'static str, Option<&'static str>)> {
    let ignored = (IGNORED.iter()).map(|&(opcode, name, reason)| (opcode, (name, Some(reason))));
    let refused = REFUSED.iter().map(|&(opcode, name)| (opcode, (name, None)));
    let mut all = ignored.chain(refused);
    all.find_map(|(own, entry)| (own == opcode).then_some(entry))
}
