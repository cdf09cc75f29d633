//! A shader as its file gives it.

use eusim_core::state::{SimdWidth, Stage};

use super::lines::LineTable;
use super::ze_info::KernelInfo;
use crate::Program;
use crate::relocation::Relocation;
use crate::text::{Header, Listing};

/// Data that comes with a shader, such as a table of constants.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub bytes: Vec<u8>,
}

impl Section {
    /// The name of a zebin's section of constants, including the zero-initialised ones.
    pub const CONSTANTS: &str = ".data.const";
    /// The name of a zebin's section of program-scope variables, including the zero-initialised
    /// ones.
    pub const GLOBALS: &str = ".data.global";
}

/// One program, with whatever its file says about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Shader {
    /// The shader's name, or empty if the file gives none.
    pub name: String,
    pub stage: Option<Stage>,
    pub simd: Option<SimdWidth>,
    /// The code as it is in the file, before [`Shader::link`].
    pub program: Program,
    /// The kernel's `.ze_info`, if the file is a zebin.
    pub info: Option<KernelInfo>,
    /// What the log says besides the code, if the file is an `INTEL_DEBUG` log.
    pub listing: Option<Listing>,
    /// The comment header, if the file is one of IGC's dumps.
    pub header: Option<Header>,
    /// The source line of each instruction, if the file is a zebin that says.
    pub lines: Option<LineTable>,
    pub sections: Vec<Section>,
    pub relocations: Vec<Relocation>,
}
