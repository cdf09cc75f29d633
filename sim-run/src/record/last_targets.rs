//! What each render target held after the last draw to it.
//!
//! No draw is known to be a target's last until the run ends. So each draw only copies the pages
//! that have changed, and a target is decoded once.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use eusim_compare::target::Target;
use eusim_core::dispatch::GpuAddress;
use eusim_core::state::SimdWidth;
use eusim_data::Picture;
use eusim_units::{Memory, Snapshot, UnitError};

use super::NamedPicture;

/// How much a target tells of what a program has drawn, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Interest {
    DriversMipLevel,
    Drivers,
    ProgramsMipLevel,
    Programs,
}

struct Drawn {
    draw: u64,
    /// The target's binding table index in that draw.
    index: u8,
    target: Target,
    snapshot: Snapshot,
}

struct DrawnPicture {
    draw: u64,
    index: u8,
    interest: Interest,
    /// Whether no later draw went to the target.
    is_last: bool,
    picture: Picture,
}

/// Each target after the program's last draw to it, and after any later one of the driver's. The key
/// is the target's address, and whether the draw is the driver's.
#[derive(Default)]
pub(crate) struct LastTargets(BTreeMap<(GpuAddress, bool), Drawn>);

/// The decoded targets, the last drawn first.
#[derive(Default)]
pub(super) struct LastPictures(Vec<DrawnPicture>);

/// The name under which a target is saved. That of a scenario has the shader's width in it.
pub(super) fn picture_file(draw: u64, width: Option<SimdWidth>, index: u8) -> String {
    let width = width.map_or(String::new(), |own| format!("-simd{}", own.lanes()));
    format!("draw{draw}{width}-target{index}.png")
}

impl LastTargets {
    pub fn update(
        &mut self,
        (draw, is_drivers): (u64, bool),
        targets: BTreeMap<u8, Target>,
        memory: &Memory,
    ) -> Result<(), UnitError> {
        for (index, target) in targets {
            let address = target.address();
            let drivers = self.0.remove(&(address, true));
            let earlier = self.0.remove(&(address, is_drivers)).or(drivers);
            let mut snapshot = earlier.map(|drawn| drawn.snapshot).unwrap_or_default();
            snapshot.update(memory, target.extent())?;
            let drawn = Drawn {
                draw,
                index,
                target,
                snapshot,
            };
            self.0.insert((address, is_drivers), drawn);
        }
        Ok(())
    }

    pub(super) fn into_pictures(mut self) -> LastPictures {
        let mut pictures = Vec::new();
        while let Some(((address, is_drivers), drawn)) = self.0.pop_first() {
            let Drawn { draw, index, .. } = drawn;
            match drawn.target.read(&drawn.snapshot.into_memory()) {
                Err(error) => tracing::warn!("target {index} of draw {draw} is left out: {error}"),
                Ok(picture) => pictures.push(DrawnPicture {
                    draw,
                    index,
                    interest: match (is_drivers, drawn.target.is_mip_level) {
                        (true, true) => Interest::DriversMipLevel,
                        (true, false) => Interest::Drivers,
                        (false, true) => Interest::ProgramsMipLevel,
                        (false, false) => Interest::Programs,
                    },
                    is_last: !self.0.contains_key(&(address, true)),
                    picture,
                }),
            }
        }
        pictures.sort_by_key(|drawn| (Reverse(drawn.draw), drawn.index));
        LastPictures(pictures)
    }
}

impl LastPictures {
    /// Every target, as the last draw to it left it.
    pub fn all(&self) -> impl Iterator<Item = NamedPicture<'_>> {
        (self.0.iter().filter(|own| own.is_last)).map(DrawnPicture::named)
    }

    /// What the program itself drew, but for mip levels. Only where there is none of that, the next
    /// best: its mip levels, or the driver's targets.
    pub fn main(&self) -> impl Iterator<Item = NamedPicture<'_>> {
        let most = self.0.iter().map(|own| own.interest).max();
        (self.0.iter().filter(move |own| Some(own.interest) == most)).map(DrawnPicture::named)
    }
}

impl DrawnPicture {
    fn named(&self) -> NamedPicture<'_> {
        NamedPicture {
            file_name: picture_file(self.draw, None, self.index),
            caption: format!("Draw {}, target {}", self.draw, self.index),
            picture: &self.picture,
        }
    }
}
