//! The hardware configuration table, which the GPU's firmware has from Xe-HPG on.

use eusim_core::machine::Machine;

/// The table's keys, numbered as the kernel's `intel_hwconfig` keys are.
#[derive(Clone, Copy)]
enum Key {
    MaxSlicesSupported = 1,
    MaxDualSubslicesSupported = 2,
    MaxNumEuPerDss = 3,
    MemoryType = 11,
    NumThreadsPerEu = 15,
    TotalVsThreads = 16,
    TotalGsThreads = 17,
    TotalHsThreads = 18,
    TotalDsThreads = 19,
    TotalPsThreads = 21,
    MinVsUrbEntries = 29,
    MaxVsUrbEntries = 30,
    MinHsUrbEntries = 33,
    MaxHsUrbEntries = 34,
    MinGsUrbEntries = 35,
    MaxGsUrbEntries = 36,
    MinDsUrbEntries = 37,
    MaxDsUrbEntries = 38,
    CsrSizeInMb = 62,
    L3BankSizeInKb = 64,
    SlmSizePerDss = 65,
    UrbSizePerSliceInKb = 68,
    NumL3BanksPerGroup = 84,
    NumL3BankGroups = 85,
}

const LPDDR5: u32 = 1;
const GDDR6: u32 = 4;

/// The 3D pipeline's limits, which a machine file does not describe: Xe-HPG's, from Mesa's table.
const PIPELINE: [(Key, u32); 13] = [
    (Key::TotalVsThreads, 546),
    (Key::TotalGsThreads, 336),
    (Key::TotalHsThreads, 336),
    (Key::TotalDsThreads, 546),
    (Key::MinVsUrbEntries, 64),
    (Key::MaxVsUrbEntries, 3832),
    (Key::MinHsUrbEntries, 0),
    (Key::MaxHsUrbEntries, 1548),
    (Key::MinGsUrbEntries, 2),
    (Key::MaxGsUrbEntries, 1548),
    (Key::MinDsUrbEntries, 34),
    (Key::MaxDsUrbEntries, 3576),
    (Key::UrbSizePerSliceInKb, 768),
];

/// The table, if the GPU has one. Each entry is a key, a length of one dword, and the value.
pub(super) fn table(machine: &Machine) -> Option<Vec<u8>> {
    let caps = machine.isa.generation.caps();
    if !caps.has_hwconfig {
        return None;
    }
    // Mesa halves this count where EUs are fused in pairs.
    let pixel_threads = if caps.has_fused_eus { 128 } else { 64 };
    let slices = machine.subslices.div_ceil(Machine::SUBSLICES_PER_SLICE);
    let memory = match machine.device.is_discrete {
        true => GDDR6,
        false => LPDDR5,
    };
    let own = [
        (Key::MaxSlicesSupported, slices),
        (
            Key::MaxDualSubslicesSupported,
            slices * Machine::SUBSLICES_PER_SLICE,
        ),
        (Key::MaxNumEuPerDss, machine.subslice.eus),
        (Key::NumThreadsPerEu, machine.eu.most_threads()),
        (Key::TotalPsThreads, pixel_threads),
        (Key::MemoryType, memory),
        // The area to which preemption saves threads. eusim never preempts, so any size will do.
        (Key::CsrSizeInMb, 1),
        (Key::SlmSizePerDss, machine.slm.size.0 / 1024),
        (
            Key::L3BankSizeInKb,
            machine.l3.size.0 / machine.l3.banks / 1024,
        ),
        (Key::NumL3BanksPerGroup, machine.l3.banks),
        (Key::NumL3BankGroups, 1),
    ];
    let entries = own.into_iter().chain(PIPELINE);
    let dwords = entries.flat_map(|(key, value)| [key as u32, 1, value]);
    Some(dwords.flat_map(u32::to_ne_bytes).collect())
}
