//! Why an input gave no record, or its run did not end.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use eusim_core::finding::Finding;
use eusim_device::DeviceError;

use crate::record::Stop;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An unknown platform, or a bad machine file.
    #[error("{0}")]
    Machine(String),
    /// A bad `KEY=VALUE` for a real driver's work.
    #[error("{0}")]
    Settings(String),
    /// The scenario, or a file that it names, is bad or asks for what is not modelled.
    #[error("{}: {cause}", file.display())]
    Input { file: PathBuf, cause: String },
    /// A capture or an AUB file is bad, or a program cannot be run on the virtual render node.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The dispatch was refused, or stopped before its end.
    #[error("{}: {cause}", file.display())]
    Run {
        file: PathBuf,
        cause: Stop,
        /// What a checked run had found by then, which is often why it stopped.
        findings: Vec<Finding>,
    },
}

impl Error {
    pub(crate) fn input(file: &Path, cause: impl Display) -> Self {
        Self::Input {
            file: file.to_owned(),
            cause: cause.to_string(),
        }
    }
}
