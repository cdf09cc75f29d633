//! Why the simulator could not finish a submission.

use eusim_check::trace::TooManyIds;
use eusim_core::layout::LayoutError;
use eusim_core::state::{SimdWidth, Stage};
use eusim_dispatch::DispatchError;
use eusim_rebind::Refusal;

use crate::record::StopKind;

#[derive(Debug, thiserror::Error)]
pub enum SimulationError {
    #[error(transparent)]
    Dispatch(#[from] DispatchError),
    #[error(transparent)]
    Thread(#[from] TooManyIds),
    #[error("the {0} {1} shader cannot be rebound: {2}")]
    Rebinding(SimdWidth, Stage, Refusal),
    #[error("`assumes.places`: the payload has no field `{0}`")]
    Place(String),
}

impl From<LayoutError> for SimulationError {
    fn from(error: LayoutError) -> Self {
        Self::Dispatch(error.into())
    }
}

impl SimulationError {
    pub fn kind(&self) -> StopKind {
        match self {
            Self::Dispatch(DispatchError::Interrupted { .. }) => StopKind::Interrupted,
            Self::Dispatch(
                DispatchError::State(_) | DispatchError::Proposal(_) | DispatchError::Layout(_),
            ) => StopKind::Refused,
            Self::Dispatch(_) => StopKind::Faulted,
            _ => StopKind::Refused,
        }
    }
}
