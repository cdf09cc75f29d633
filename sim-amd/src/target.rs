//! The GPUs, and what tells them apart.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Gfx906,
    Gfx1030,
}

/// The figures are those of LLVM's `AMDGPUBaseInfo.cpp`.
pub(crate) struct Capabilities {
    pub name: &'static str,
    /// `EF_AMDGPU_MACH` in a code object's header.
    pub machine: u32,
    /// RDNA's encodings, with a null register and with literals in VOP3.
    pub has_rdna_encoding: bool,
    pub has_wave32: bool,
    /// FLAT_SCRATCH and XNACK_MASK are among a wave's SGPRs, and a SIMD can run out of those.
    pub has_sgpr_pool: bool,
    /// Stores have a counter of their own, and do not count in `vmcnt`.
    pub has_store_counter: bool,
    /// A 16-bit result in the short encodings clears the register's upper half.
    pub clears_upper_half: bool,
    pub most_lgkm: u32,
    pub waves_per_simd: u32,
    /// A SIMD's VGPRs for 64 lanes, and the unit in which it hands them out.
    pub vgprs: u32,
    pub vgpr_granule: u32,
}

impl Target {
    pub const ALL: [Self; 2] = [Self::Gfx906, Self::Gfx1030];

    pub fn named(name: &str) -> Option<Self> {
        (Self::ALL.into_iter()).find(|own| own.name().eq_ignore_ascii_case(name.trim()))
    }

    pub fn name(self) -> &'static str {
        self.caps().name
    }

    /// The lanes of a wave, unless the compiler is asked for another size.
    pub fn usual_lanes(self) -> u32 {
        if self.caps().has_wave32 { 32 } else { 64 }
    }

    pub fn has_waves_of(self, lanes: u32) -> bool {
        [self.usual_lanes(), 64].contains(&lanes)
    }

    pub(crate) const fn caps(self) -> &'static Capabilities {
        match self {
            Self::Gfx906 => &Capabilities {
                name: "gfx906",
                machine: 0x2f,
                has_rdna_encoding: false,
                has_wave32: false,
                has_sgpr_pool: true,
                has_store_counter: false,
                clears_upper_half: true,
                most_lgkm: 15,
                waves_per_simd: 10,
                vgprs: 256,
                vgpr_granule: 4,
            },
            Self::Gfx1030 => &Capabilities {
                name: "gfx1030",
                machine: 0x36,
                has_rdna_encoding: true,
                has_wave32: true,
                has_sgpr_pool: false,
                has_store_counter: true,
                clears_upper_half: false,
                most_lgkm: 63,
                waves_per_simd: 16,
                vgprs: 512,
                vgpr_granule: 8,
            },
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
