//! How a live program ended.

use std::fmt;

use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct Exit {
    /// The status as a shell gives it: after a signal, 128 more than its number.
    pub status: u8,
    /// The signal that ended the program, such as `SIGSEGV`.
    pub signal: Option<String>,
}

/// What the program did, as a predicate.
impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.signal {
            Some(signal) => write!(f, "was ended by {signal}"),
            None => write!(f, "exited with status {}", self.status),
        }
    }
}

impl super::Record {
    /// How the program ended, if it has failed.
    pub fn crash(&self) -> Option<&Exit> {
        self.exit.as_ref().filter(|exit| exit.status != 0)
    }
}
