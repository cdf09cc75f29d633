//! The waves that a SIMD holds at once, by the rules of LLVM's `GCNSubtarget::computeOccupancy`.

use serde::Serialize;

use crate::{Descriptor, Target};

const LDS_OF_COMPUTE_UNIT: u32 = 64 << 10;
const BARRIERS_OF_COMPUTE_UNIT: u32 = 16;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Occupancy {
    pub waves_per_simd: u32,
    pub wave_slots: u32,
    /// The resources that allow no more waves, among `vgprs`, `sgprs`, `lds` and `workgroups`. Empty
    /// if the wave slots are full.
    pub limited_by: Vec<&'static str>,
}

impl Occupancy {
    /// For code with these SGPRs and VGPRs, in workgroups with this many work-items and bytes of LDS.
    pub fn new(
        target: Target,
        descriptor: &Descriptor,
        [sgprs, vgprs]: [u32; 2],
        items: u32,
        lds: u32,
    ) -> Self {
        let (caps, narrowing) = (target.caps(), 64 / descriptor.lanes);
        let slots = caps.waves_per_simd;
        // The hardware allocates what the descriptor asks for, however few the code uses.
        let vgprs = vgprs.max(descriptor.vgprs()).min(256);
        let by_vgprs =
            caps.vgprs * narrowing / vgprs.next_multiple_of(caps.vgpr_granule * narrowing);
        let by_sgprs = match sgprs {
            _ if !caps.has_sgpr_pool => slots,
            ..=80 => 10,
            81..=88 => 9,
            89..=100 => 8,
            _ => 7,
        };
        let (simds, units) = match (caps.has_rdna_encoding, descriptor.is_in_wgp_mode()) {
            (true, true) => (4, 2),
            (true, false) => (2, 1),
            _ => (4, 1),
        };
        let waves = items.div_ceil(descriptor.lanes).max(1);
        let groups = match waves {
            1 => slots * simds,
            _ => (slots * simds / waves).min(BARRIERS_OF_COMPUTE_UNIT * units),
        };
        let of_groups = |groups: u32| groups.saturating_mul(waves).div_ceil(simds).max(1);
        let limits = [
            ("vgprs", by_vgprs),
            ("sgprs", by_sgprs),
            ("lds", of_groups(LDS_OF_COMPUTE_UNIT * units / lds.max(1))),
            ("workgroups", of_groups(groups)),
        ];
        let least = limits.iter().map(|own| own.1).fold(slots, u32::min);
        let limiting = limits.iter().filter(|own| own.1 == least && least < slots);
        Self {
            waves_per_simd: least,
            wave_slots: slots,
            limited_by: limiting.map(|own| own.0).collect(),
        }
    }
}
