use std::io;
use std::path::{Path, PathBuf};

use eusim_core::dispatch::GpuAddress;
use eusim_core::state::Stage;
use eusim_isa::DecodeError;
use eusim_isa::text::TextError;
use eusim_units::UnitError;

/// Why an [`Engine`](crate::Engine) stops the device.
pub type EngineError = Box<dyn std::error::Error + Send + Sync>;

/// The error with which an engine ends a replay early, when it needs no more work.
#[derive(Debug, thiserror::Error)]
#[error("the engine needs no more work")]
pub struct EarlyStop;

#[derive(Debug, thiserror::Error)]
pub enum CommandError {
    #[error("{0} is not modelled")]
    NotModelled(String),
    #[error("{0}")]
    Invalid(String),
    #[error(transparent)]
    Memory(#[from] UnitError),
    #[error("the kernel at {0:#x} cannot be decoded: {1}")]
    Kernel(GpuAddress, DecodeError),
    #[error("{0}")]
    Engine(EngineError),
}

/// Why the batches in a log of Mesa's give no draws.
#[derive(Debug, thiserror::Error)]
pub enum LogError {
    #[error(transparent)]
    Text(#[from] TextError),
    #[error("line {line}: {cause}")]
    Command { line: usize, cause: CommandError },
    #[error("line {line}: the log lacks the code of this draw's {stage}")]
    NoCode { line: usize, stage: Stage },
}

#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    #[error("{cause}\n  in the command {header:#010x} at {address:#x}")]
    Command {
        address: GpuAddress,
        header: u32,
        cause: CommandError,
    },
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("there is no dispatch {number}: {}", match count {
        0 => "the recording has no dispatches".to_owned(),
        1 => "the recording has 1, numbered 0".to_owned(),
        _ => format!("the recording has {count}, numbered 0 to {}", count - 1),
    })]
    NoSuchDispatch { number: u64, count: u64 },
    #[error(
        "dispatch {number} cannot stand alone: eusim failed to restore the state that it starts with"
    )]
    NotIsolated { number: u64 },
    /// The host cannot run the program on the virtual node.
    #[error("{0}")]
    Host(String),
}

impl DeviceError {
    /// Whether a command asks for something that eusim does not model.
    pub fn is_unmodelled(&self) -> bool {
        matches!(
            self,
            Self::Command {
                cause: CommandError::NotModelled(_)
                    | CommandError::Memory(UnitError::NotModelled(_)),
                ..
            }
        )
    }

    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::File {
            path: path.to_owned(),
            cause,
        }
    }

    pub(crate) fn is_early_stop(&self) -> bool {
        matches!(self, Self::Command { cause: CommandError::Engine(cause), .. } if cause.is::<EarlyStop>())
    }
}

impl CommandError {
    pub(crate) fn not_modelled(what: impl Into<String>) -> Self {
        Self::NotModelled(what.into())
    }
}
