//! Access to the state that a draw starts with. The files beside this one each read a part of it.

use eusim_core::draw::Draw;
use eusim_core::platform::Generation;
use eusim_units::Memory;

use crate::CommandError;
use crate::commands::{Layout, Packet};
use crate::streamer::context::ExecutionContext;
use crate::streamer::state::Streamer;

/// Reads the state that a draw starts with.
pub(super) struct Reader<'a> {
    pub streamer: &'a Streamer,
    pub generation: Generation,
    pub memory: &'a Memory,
}

impl Reader<'_> {
    /// The latest command with this layout.
    pub(super) fn get(&self, layout: &'static Layout) -> Packet<'_> {
        self.numbered(layout, 0)
    }

    /// Like [`Self::get`], where there is a command for each stage, buffer or element.
    pub(super) fn numbered(&self, layout: &'static Layout, number: usize) -> Packet<'_> {
        (self.streamer.graphics).get(layout, number, self.generation)
    }

    /// The dwords at an offset from the dynamic state base.
    pub(super) fn dynamic_state<const N: usize>(
        &self,
        offset: u32,
    ) -> Result<[u32; N], CommandError> {
        Ok(self.memory.get(self.streamer.dynamic_state(offset))?)
    }

    /// Reads a structure whose dwords came from memory.
    pub(super) fn structure<'d>(
        &self,
        layout: &'static Layout,
        dwords: &'d [u32],
    ) -> Result<Packet<'d>, CommandError> {
        Packet::new(layout, self.generation, dwords).check()
    }
}

impl Streamer {
    pub(super) fn reader<'a>(&'a self, context: &'a ExecutionContext) -> Reader<'a> {
        Reader {
            streamer: self,
            generation: context.generation(),
            memory: context.memory,
        }
    }
}

pub(super) fn is_mesh(draw: &Draw) -> bool {
    (draw.shaders.first()).is_some_and(|shader| shader.payload.stage().is_task_or_mesh())
}
