//! What a recorded buffer holds during a replay.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use eusim_units::Backing;

/// Pages of one buffer, by offset.
pub(crate) type Pages = BTreeMap<u64, Arc<[u8]>>;

#[derive(Clone, Default)]
pub(crate) struct Contents {
    pub pages: Pages,
    /// Supplies the pages that `pages` lacks. If `None`, those are unknown and read as zeros.
    pub beneath: Option<Arc<dyn Backing>>,
}

impl Contents {
    pub fn is_known(&self, page: u64) -> bool {
        self.beneath.is_some() || self.pages.contains_key(&page)
    }
}

impl Backing for Contents {
    fn read(&self, offset: u64, page: &mut [u8]) -> io::Result<()> {
        match (self.pages.get(&offset), &self.beneath) {
            (Some(known), _) => {
                let shared = page.len().min(known.len());
                page[..shared].copy_from_slice(&known[..shared]);
                Ok(())
            }
            (None, Some(beneath)) => beneath.read(offset, page),
            (None, None) => Ok(()),
        }
    }
}
