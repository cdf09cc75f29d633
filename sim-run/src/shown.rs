//! Tells a monitor when a dispatch starts and ends.

use std::sync::Arc;

use eusim_dispatch::Monitor;

/// A dispatch that a monitor shows until this is dropped.
pub(crate) struct Shown(Option<Arc<dyn Monitor>>);

impl Shown {
    pub fn new(monitor: Option<Arc<dyn Monitor>>, title: &str) -> Self {
        monitor.iter().for_each(|monitor| monitor.started(title));
        Self(monitor)
    }
}

impl Drop for Shown {
    fn drop(&mut self) {
        self.0.iter().for_each(|monitor| monitor.ended());
    }
}
