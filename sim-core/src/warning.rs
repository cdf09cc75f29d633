//! Warnings about input that is read all the same.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// Logs a warning unless it was logged before. A sweep reads the same files for every point.
pub fn warn_once(warning: String) {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let mut given = GIVEN.lock().unwrap_or_else(PoisonError::into_inner);
    if !given.contains(&warning) {
        tracing::warn!("{warning}");
        given.insert(warning);
    }
}
