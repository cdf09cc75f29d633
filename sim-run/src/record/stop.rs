//! The early end of a run.

/// Why a run ended early.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Stop {
    pub kind: StopKind,
    pub message: String,
    /// Whether the run met something that eusim does not model.
    pub is_unmodelled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StopKind {
    /// The state cannot be dispatched, or a setting cannot be applied.
    Refused,
    /// A thread faulted or hung, or a command is not modelled.
    Faulted,
    Interrupted,
}
