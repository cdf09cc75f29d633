//! What the flushes of drivers and of the kernel do to the caches that the timing model has.
//!
//! `MI_FLUSH_DW` concerns only the copy engine, so it acts on none of them.
//!
//! - No flush empties the LLC, or the L3 of `bmg` and `pvc`. A flush of the L3 acts on all its
//!   lines.
//! - Write-backs take time, and the first stalling flush after a dispatch adds `flush_cycles`. Both
//!   show in the driver's timers, but in no dispatch's cycles.
//! - Writes by the CPU, commands and the copy engine neither load nor drop lines. A new buffer may
//!   find the lines of a freed one at its address.

use eusim_core::machine::Machine;

use crate::commands::{Packet, pipe_control, postsync_data};

/// The caches that a flush empties. It changes only the time, since memory is always coherent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flush {
    pub l1: bool,
    pub sampler: bool,
    pub constants: bool,
    pub instructions: bool,
    pub l3: L3Flush,
    /// The command streamer waits until earlier work has left the pipeline.
    pub stalls: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum L3Flush {
    #[default]
    None,
    /// Dirty lines are written back, and stay.
    WriteBack,
    /// Dirty lines are written back, and all lines are dropped.
    Evict,
}

impl L3Flush {
    /// What it takes for the CPU and the GPU to see each other's writes. Ivy Bridge's PRM, volume 1
    /// part 7, has such a flush walk the L3's data ways to evict and invalidate. Where the CPU goes
    /// through the L3, Intel's runtime sends none (`isDcFlushAllowed`), and the kernel's has no effect.
    fn for_coherence(machine: &Machine) -> Self {
        match machine.device.is_discrete && machine.isa.generation.caps().discrete_l3_is_coherent {
            true => Self::None,
            false => Self::Evict,
        }
    }
}

impl Flush {
    pub(super) fn of_pipe_control(command: Packet, machine: &Machine) -> Self {
        use pipe_control::*;
        let is_for_coherence = command.flag(DC_FLUSH) || command.flag(FORCE_DEVICE_COHERENCY);
        // From Gen11 on, the render and depth caches flush only into the L3, whose share of pixels
        // is the tile cache. Gen9's flush to memory. From Xe2 on, there is no tile cache to flush.
        let has_no_tile_cache = command.has(DC_FLUSH) && !command.has(TILE_CACHE_FLUSH);
        let flushes_pixels = command.flag(TILE_CACHE_FLUSH)
            || has_no_tile_cache
                && (command.flag(RENDER_TARGET_CACHE_FLUSH) || command.flag(DEPTH_CACHE_FLUSH));
        Self {
            // Drivers flush the L1 with the first bit in the compute pipeline, and the second in the 3D one.
            l1: command.flag(UNTYPED_DATA_PORT_FLUSH)
                || command.flag(HDC_PIPELINE_FLUSH)
                || is_for_coherence,
            sampler: command.flag(TEXTURE_CACHE_INVALIDATION),
            constants: command.flag(CONSTANT_CACHE_INVALIDATION),
            instructions: command.flag(INSTRUCTION_CACHE_INVALIDATE),
            l3: match (is_for_coherence, flushes_pixels) {
                (true, _) => L3Flush::for_coherence(machine),
                (_, true) => L3Flush::WriteBack,
                _ => L3Flush::None,
            },
            stalls: command.flag(COMMAND_STREAMER_STALL),
        }
    }

    /// The flush at the end of a walker, before its post-sync write.
    pub(super) fn of_post_sync(data: Packet, machine: &Machine) -> Self {
        use postsync_data::*;
        Self {
            l1: data.flag(SUBSLICE_CACHE_FLUSH),
            l3: match data.flag(L3_FLUSH) {
                true => L3Flush::for_coherence(machine),
                false => L3Flush::None,
            },
            ..Self::default()
        }
    }

    /// What i915 does between two batches of a render or compute engine: it flushes every cache that
    /// is written after one (`emit_fini_breadcrumb`), and invalidates the others before the next.
    pub(super) fn between_batches(machine: &Machine) -> Self {
        Self {
            l1: true,
            sampler: true,
            constants: true,
            instructions: true,
            l3: L3Flush::for_coherence(machine),
            stalls: true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The dwords are those of Mesa's genxml.
    fn flush(platform: &str, header_bits: u32, bits: u32) -> Flush {
        let machine = Machine::builtin(platform).unwrap();
        let dwords = [0x7a00_0004 | header_bits, bits, 0, 0, 0, 0];
        let command = Packet::new(&pipe_control::LAYOUT, machine.isa.generation, &dwords);
        Flush::of_pipe_control(command, &machine)
    }

    #[test]
    fn a_data_cache_flush_empties_the_l3_unless_the_cpu_goes_through_it() {
        for platform in Machine::NAMES {
            let expected = match platform {
                "bmg" | "pvc" => L3Flush::None,
                _ => L3Flush::Evict,
            };
            assert_eq!(flush(platform, 0, 1 << 5).l3, expected, "{platform}");
        }
    }

    #[test]
    fn other_flushes_leave_lines_in_the_l3() {
        let only_l1 = Flush {
            l1: true,
            ..Flush::default()
        };
        assert_eq!([9, 11].map(|bit| flush("dg2", 1 << bit, 0)), [only_l1; 2]);
        let l3 = |platform, bit: u32| flush(platform, 0, 1 << bit).l3;
        assert_eq!([l3("skl", 12), l3("tgl", 28)], [L3Flush::WriteBack; 2]);
        assert_eq!(
            [l3("tgl", 12), l3("lnl", 12), l3("skl", 10)],
            [L3Flush::None; 3]
        );
    }
}
