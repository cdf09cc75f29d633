//! The files that shaders come in: zebin, Mesa's raw dumps, and text.

mod igc_dump;
mod link;
pub mod ze_info;
mod zebin;

use eusim_core::platform::Isa;
use eusim_core::state::{SimdWidth, Stage};
use thiserror::Error;

pub use crate::relocation::{
    AddressPart, CROSS_THREAD_OFFSET, PER_THREAD_OFFSET, Relocation, Target,
};
use crate::text::{DumpedShader, Header, Listing, TextError, clean, read_dump};
use crate::{DecodeError, Program};
pub use link::{Linked, Section};
use ze_info::KernelInfo;
use zebin::Zebin;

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
    pub sections: Vec<Section>,
    pub relocations: Vec<Relocation>,
}

#[derive(Debug, Error)]
pub enum ContainerError {
    #[error("this is ocloc's older, patch-token container; compile with `--format zebin`")]
    PatchTokens,
    #[error(
        "this is SPIR-V, not machine code; compile it with `ocloc compile -spirv_input --format zebin`"
    )]
    Spirv,
    #[error("this text is in UTF-16; save it as UTF-8")]
    Utf16,
    #[error("not a valid zebin: {0}")]
    Malformed(String),
    #[error(
        "the code is compiled for {0}, whose instruction set is not this platform's; use `--platform {0}`, or compile it again"
    )]
    WrongPlatform(&'static str),
    #[error("the fat binary holds code for {0}; choose one of these with `--platform`")]
    FatBinary(String),
    #[error("a dump does not name its platform; give it with `--platform`")]
    NoPlatform,
    #[error("the file holds no shader")]
    Empty,
    #[error("{0} is not modelled")]
    NotModelled(String),
    #[error("the relocation `{0}` is unresolved")]
    Unresolved(String),
    #[error(transparent)]
    Decode(#[from] DecodeError),
    #[error(transparent)]
    Text(#[from] TextError),
}

enum Format<'a> {
    Zebin(Box<Zebin<'a>>),
    Raw,
    Text,
}

impl<'a> Format<'a> {
    fn of(bytes: &'a [u8], isa: Option<Isa>) -> Result<Self, ContainerError> {
        match bytes {
            [0x7f, b'E', b'L', b'F', ..] => Ok(Self::Zebin(Box::new(Zebin::parse(bytes)?))),
            _ if bytes.starts_with(b"!<arch>\n") => {
                Ok(Self::Zebin(Box::new(Zebin::of_archive(bytes, isa)?)))
            }
            [b'C', b'T', b'N', b'I', ..] => Err(ContainerError::PatchTokens),
            [0x03, 0x02, 0x23, 0x07, ..] => Err(ContainerError::Spirv),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Err(ContainerError::Utf16),
            // Machine code is full of zero bytes. In a log, only a program's own output has any.
            _ if bytes.iter().filter(|&&byte| byte == 0).count() > bytes.len() / 100 => {
                Ok(Self::Raw)
            }
            _ => Ok(Self::Text),
        }
    }
}

/// The built-in platform that a file names. Only a zebin and IGC's dumps name one.
pub fn platform(bytes: &[u8]) -> Result<Option<&'static str>, ContainerError> {
    match Format::of(bytes, None)? {
        Format::Zebin(zebin) => zebin.platform().map(Some),
        Format::Text => igc_dump::platform(&clean(&String::from_utf8_lossy(bytes))),
        Format::Raw => Ok(None),
    }
}

/// Every shader of a file, of which there is at least one. A file that names no platform needs
/// `isa`, and any other must agree with it.
pub fn load(bytes: &[u8], isa: Option<Isa>) -> Result<Vec<Shader>, ContainerError> {
    let needed = || isa.ok_or(ContainerError::NoPlatform);
    let mut shaders = match Format::of(bytes, isa)? {
        Format::Zebin(zebin) => {
            let own = zebin.isa()?;
            if isa.is_some_and(|isa| isa != own) {
                return Err(ContainerError::WrongPlatform(zebin.platform()?));
            }
            zebin.shaders()?
        }
        Format::Raw => vec![Shader::from(DumpedShader {
            listing: None,
            program: Program::decode(bytes, needed()?)?,
        })],
        Format::Text => {
            let text = clean(&String::from_utf8_lossy(bytes));
            let mut shaders = igc_dump::shaders(&text, isa)?;
            if shaders.is_empty() {
                shaders.extend(read_dump(&text, needed()?)?.into_iter().map(Shader::from));
            }
            shaders
        }
    };
    shaders.retain(|shader| !shader.program.instructions.is_empty());
    if shaders.is_empty() {
        return Err(ContainerError::Empty);
    }
    Ok(shaders)
}

impl From<DumpedShader> for Shader {
    fn from(DumpedShader { listing, program }: DumpedShader) -> Self {
        Self {
            name: listing
                .as_ref()
                .map(|listing| listing.name.clone())
                .unwrap_or_default(),
            stage: listing.as_ref().and_then(|listing| listing.stage),
            simd: listing.as_ref().map(|listing| listing.simd),
            relocations: link::mesa_placeholders(&program),
            program,
            info: None,
            listing,
            header: None,
            sections: Vec::new(),
        }
    }
}
