//! Why a scenario gave no outcome.

use std::path::PathBuf;

use eusim_core::finding::Finding;
use eusim_dispatch::DispatchError;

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
    /// The dispatch was refused, or stopped before its end.
    #[error("{}: {cause}", file.display())]
    Run {
        file: PathBuf,
        cause: DispatchError,
        /// What a checked run had found by then, which is often why it stopped.
        findings: Vec<Finding>,
    },
}
