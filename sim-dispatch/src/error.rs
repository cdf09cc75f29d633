use eusim_core::finding::{Finding, Witness};
use eusim_core::layout::LayoutError;
use eusim_core::size::Bytes;
use eusim_eu::Fault;
use eusim_units::UnitError;

use crate::Progress;

#[derive(Debug, thiserror::Error)]
pub enum DispatchError {
    #[error(transparent)]
    Layout(#[from] LayoutError),
    /// State that no hardware of this kind could dispatch.
    #[error("{0}")]
    State(String),
    /// A proposed layout that cannot hold a thread's values.
    #[error("{0}")]
    Proposal(String),
    #[error("the pushed data cannot be read: {0}")]
    PushedData(UnitError),
    /// What stops the bindless thread dispatcher.
    #[error("{0}")]
    Bindless(String),
    #[error(transparent)]
    Commit(#[from] UnitError),
    #[error("{fault}\n{place}")]
    Fault {
        fault: Box<Fault>,
        place: Box<ThreadLocation>,
    },
    #[error(
        "deadlock: at the group's barrier, threads {waiting:?} wait for {ended:?}, which have ended\n{place}"
    )]
    Deadlock {
        waiting: Vec<usize>,
        ended: Vec<usize>,
        place: Box<ThreadLocation>,
    },
    #[error(
        "no thread has ended in {limit} instructions: the kernel may loop forever, or need a higher instruction limit\n{place}"
    )]
    InstructionLimit {
        limit: u64,
        place: Box<ThreadLocation>,
    },
    #[error(
        "interrupted after {progress}{}",
        place.as_ref().map_or(String::new(), |place| format!("\n{place}"))
    )]
    Interrupted {
        progress: Progress,
        place: Option<Box<ThreadLocation>>,
    },
}

impl DispatchError {
    /// The thread that faulted, or one that was still running.
    pub fn place(&self) -> Option<&ThreadLocation> {
        match self {
            Self::Fault { place, .. }
            | Self::Deadlock { place, .. }
            | Self::InstructionLimit { place, .. } => Some(place),
            Self::Interrupted { place, .. } => place.as_deref(),
            _ => None,
        }
    }

    /// Whether the work needs something that eusim does not model.
    pub fn is_unmodelled(&self) -> bool {
        match self {
            Self::Fault { fault, .. } => matches!(
                **fault,
                Fault::NotModelled(_) | Fault::Message(_) | Fault::Unit(UnitError::NotModelled(_))
            ),
            Self::PushedData(cause) | Self::Commit(cause) => {
                matches!(cause, UnitError::NotModelled(_))
            }
            _ => false,
        }
    }

    /// The error as a finding, or `None` where the limit is eusim's, and not the hardware's.
    pub fn finding(&self) -> Option<Finding> {
        let (code, place, help) = match self {
            Self::Layout(_) | Self::State(_) => (
                "forbidden-state",
                None,
                "no GPU of this kind could dispatch this; change the state",
            ),
            Self::PushedData(_) => (
                "stray-address",
                None,
                "check the pushed data's address and its read lengths",
            ),
            Self::Deadlock { place, .. } => (
                "barrier-deadlock",
                Some(place),
                "make every thread of a group reach each barrier",
            ),
            Self::Fault { fault, place } => match **fault {
                Fault::Unit(UnitError::PageFault(_) | UnitError::BeyondUrbEntry(_)) => (
                    "stray-address",
                    Some(place),
                    "check the offset, and the base or the handle that it is added to",
                ),
                Fault::ForeignStack(_) => (
                    "stray-address",
                    Some(place),
                    "pass on the stack IDs of the payload, each of them once",
                ),
                Fault::BeyondRegisters => (
                    "beyond-registers",
                    Some(place),
                    "give the thread more registers",
                ),
                Fault::WildJump(_) | Fault::PastTheEnd | Fault::Illegal => (
                    "wild-jump",
                    Some(place),
                    "check the kernel start pointer, and the target",
                ),
                _ => return None,
            },
            Self::Bindless(_)
            | Self::Proposal(_)
            | Self::Commit(_)
            | Self::InstructionLimit { .. }
            | Self::Interrupted { .. } => return None,
        };
        let (offset, instruction) = place.and_then(|place| place.instruction.clone()).unzip();
        let message = self.to_string().lines().next()?.to_owned();
        Some(Finding {
            offset,
            instruction,
            thread: place.map(|place| place.thread),
            ..Finding::new(code, message, help)
        })
    }
}

/// A thread, and the instruction at which it stands.
#[derive(Debug)]
pub struct ThreadLocation {
    pub thread: Witness,
    /// The instruction's offset and text, or `None` if the thread is past the last instruction.
    pub instruction: Option<(Bytes, String)>,
}

impl std::fmt::Display for ThreadLocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "  in {}", self.thread)?;
        match &self.instruction {
            Some((offset, text)) => write!(f, ", at {:#x}: {text}", offset.0),
            None => Ok(()),
        }
    }
}
