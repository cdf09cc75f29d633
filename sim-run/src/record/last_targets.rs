//! What each render target held after the last draw to it.
//!
//! No draw is known to be a target's last until the run ends. So each draw only copies the pages
//! that have changed, and a target is decoded once.

use std::collections::BTreeMap;

use eusim_core::dispatch::GpuAddress;
use eusim_units::{Memory, Snapshot, UnitError};

use crate::picture::Picture;
use crate::target::Target;

pub(super) struct DrawnPicture {
    pub draw: u64,
    /// The target's binding table index in that draw.
    pub index: u8,
    pub picture: Picture,
}

struct Drawn {
    draw: u64,
    index: u8,
    target: Target,
    snapshot: Snapshot,
}

#[derive(Default)]
pub(crate) struct LastTargets(BTreeMap<GpuAddress, Drawn>);

impl LastTargets {
    pub fn update(
        &mut self,
        draw: u64,
        targets: BTreeMap<u8, Target>,
        memory: &Memory,
    ) -> Result<(), UnitError> {
        for (index, target) in targets {
            let earlier = self.0.remove(&target.address());
            let mut snapshot = earlier.map(|drawn| drawn.snapshot).unwrap_or_default();
            snapshot.update(memory, target.extent())?;
            let drawn = Drawn {
                draw,
                index,
                target,
                snapshot,
            };
            self.0.insert(target.address(), drawn);
        }
        Ok(())
    }

    pub(super) fn into_pictures(self) -> Vec<DrawnPicture> {
        let pictures = self.0.into_values().filter_map(|drawn| {
            let Drawn { draw, index, .. } = drawn;
            let picture = drawn.target.read(&drawn.snapshot.into_memory());
            let warn = |error| tracing::warn!("target {index} of draw {draw} is left out: {error}");
            Some(DrawnPicture {
                draw,
                index,
                picture: picture.map_err(warn).ok()?,
            })
        });
        pictures.collect()
    }
}
