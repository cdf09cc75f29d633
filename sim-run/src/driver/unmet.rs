//! The settings that a real driver's work had no use for.

use eusim_core::state::Stage;
use eusim_rebind::Refusal;

use crate::scenario::state::StateError;

/// A choice of the user's that no dispatch could take. A report would look like an answer to it.
#[derive(Debug, thiserror::Error)]
pub enum Unmet {
    #[error("there is no dispatch {0}: there are {1}, numbered from 0")]
    Dispatch(u64, u64),
    #[error("no such thread ran in dispatch {0}; `--dispatch` chooses another")]
    Thread(u64),
    #[error("{0}")]
    Pixel(String),
    #[error(
        "the keys of [state] are for compute, and {0} no compute kernel; a draw takes [state.STAGE]"
    )]
    ComputeState(Scope),
    #[error("[state.{0}] has no effect, since {1} no {0} shader")]
    StageState(Stage, Scope),
    #[error("`shader.simd` and `shader.polygons` fit no kernel: {0} {1}")]
    Width(Scope, String),
    #[error(transparent)]
    State(StateError),
    #[error("[rebind] has no effect, since {1} no {0} shader")]
    RebindStage(Stage, Scope),
    #[error("[rebind] fits no kernel: {0}")]
    Rebind(Refusal),
}

/// The dispatches that take the settings, as the subject of a sentence.
#[derive(Debug)]
pub struct Scope(pub(super) Option<u64>);

impl std::fmt::Display for Scope {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.0 {
            Some(number) => write!(f, "dispatch {number} has"),
            None => f.write_str("the dispatches have"),
        }
    }
}
