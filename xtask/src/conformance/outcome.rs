//! The outcome of one test.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Pass,
    /// The driver lacks something that the test needs.
    Skip,
    /// The driver's compiler refused the test.
    Uncompiled,
    Fail,
    /// The simulator stopped with an error of its own.
    Error,
    Crash,
    Timeout,
}

impl Status {
    pub const ALL: [Self; 7] = [
        Self::Pass,
        Self::Skip,
        Self::Uncompiled,
        Self::Fail,
        Self::Error,
        Self::Crash,
        Self::Timeout,
    ];

    pub fn because(self, message: impl Into<String>) -> Outcome {
        Outcome {
            status: self,
            message: message.into(),
        }
    }

    pub fn is_failure(self) -> bool {
        self >= Self::Fail
    }
}

pub struct Outcome {
    pub status: Status,
    pub message: String,
}
