//! The files that shaders come in: zebin, Mesa's raw dumps, and text.

mod dwarf;
mod error;
mod evidence;
mod fit;
mod igc_dump;
mod lines;
mod link;
pub mod metadata;
mod shader;
pub mod ze_info;
mod zebin;

use eusim_core::platform::Isa;

use crate::Program;
pub use crate::relocation::{
    AddressPart, CROSS_THREAD_OFFSET, PER_THREAD_OFFSET, Relocation, Target,
};
use crate::text::{DumpedShader, clean, read_dump};
pub use dwarf::{line_table, unlinked_line_table};
pub use error::ContainerError;
pub use fit::{Foreign, foreign, platforms};
pub use lines::{LineTable, SourceFile, SourceLine};
pub use link::Linked;
pub use shader::{Section, Shader};
use zebin::Zebin;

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
            lines: None,
            sections: Vec::new(),
        }
    }
}
