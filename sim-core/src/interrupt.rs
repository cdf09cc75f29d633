//! A request that the whole process stop its work, as Ctrl-C makes.
//!
//! Long work polls it and ends with an error, so that it can say where it was and remove its
//! temporary files.

use std::sync::atomic::{AtomicBool, Ordering};

static IS_REQUESTED: AtomicBool = AtomicBool::new(false);

/// Stops every dispatch and compiler of this process, and any that starts later.
pub fn request() {
    IS_REQUESTED.store(true, Ordering::Relaxed);
}

pub fn is_requested() -> bool {
    IS_REQUESTED.load(Ordering::Relaxed)
}
