//! Why a file gave no shader.

use thiserror::Error;

use super::Foreign;
use crate::DecodeError;
use crate::text::TextError;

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
    #[error("{0}")]
    Foreign(Box<Foreign>),
    #[error("the fat binary holds code for {0}; choose one of these with `--platform`")]
    FatBinary(String),
    #[error("the code does not show its platform; give it with `--platform`")]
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
