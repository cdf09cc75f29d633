//! The pipeline statistics registers.

use eusim_core::counters::Statistics;

use crate::commands::*;
use crate::streamer::context::ExecutionContext;
use crate::streamer::registers::Register;
use crate::streamer::state::Streamer;

impl Streamer {
    /// Adds a draw's counts to the registers of the units that have Statistics Enable set.
    pub(super) fn count(&mut self, counted: &Statistics, context: &ExecutionContext) {
        let is_on =
            |layout, enable| (self.graphics.get(layout, 0, context.generation())).flag(enable);
        let vf = is_on(&vf_statistics::LAYOUT, vf_statistics::STATISTICS_ENABLE);
        let vs = is_on(&vs::LAYOUT, vs::STATISTICS_ENABLE);
        let hs = is_on(&hs::LAYOUT, hs::STATISTICS_ENABLE);
        let ds = is_on(&ds::LAYOUT, ds::STATISTICS_ENABLE);
        let gs = is_on(&gs::LAYOUT, gs::STATISTICS_ENABLE);
        let task = is_on(&task_control::LAYOUT, task_control::STATISTICS_ENABLE);
        let mesh = is_on(&mesh_control::LAYOUT, mesh_control::STATISTICS_ENABLE);
        let so = is_on(&streamout::LAYOUT, streamout::SO_STATISTICS_ENABLE);
        let clip = is_on(&clip::LAYOUT, clip::STATISTICS_ENABLE);
        let wm = is_on(&wm::LAYOUT, wm::STATISTICS_ENABLE);
        let mut counts = vec![
            (task, Register::TASK_INVOCATIONS, counted.task_invocations),
            (mesh, Register::MESH_INVOCATIONS, counted.mesh_invocations),
            (mesh, Register::MESH_PRIMITIVES, counted.mesh_primitives),
            (vf, Register::IA_VERTICES, counted.ia_vertices),
            (vf, Register::IA_PRIMITIVES, counted.ia_primitives),
            (vs, Register::VS_INVOCATIONS, counted.vs_invocations),
            (hs, Register::HS_INVOCATIONS, counted.hs_invocations),
            (ds, Register::DS_INVOCATIONS, counted.ds_invocations),
            (gs, Register::GS_INVOCATIONS, counted.gs_invocations),
            (gs, Register::GS_PRIMITIVES, counted.gs_primitives),
            (clip, Register::CL_INVOCATIONS, counted.clipper_invocations),
            (clip, Register::CL_PRIMITIVES, counted.clipper_primitives),
            (wm, Register::PS_INVOCATIONS, counted.ps_invocations),
            (wm, Register::PS_DEPTH_COUNT, counted.depth_count),
        ];
        for stream in 0..4 {
            let [written, needed] = Register::stream_primitives(stream as u32);
            counts.push((so, written, counted.so_primitives_written[stream]));
            counts.push((so, needed, counted.so_primitives_needed[stream]));
        }
        for (_, register, count) in counts.into_iter().filter(|&(is_on, ..)| is_on) {
            self.registers.add(register, count);
        }
    }
}
