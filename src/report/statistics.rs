//! The static figures of a kernel's code, as a compiler prints them for shader-db.

use std::collections::BTreeSet;

use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::Stage;
use eusim_isa::analysis::Analysis;
use eusim_isa::{Opcode, Program};
use eusim_run::Record;
use serde::Serialize;

#[derive(Serialize)]
pub struct ShaderStatistics {
    name: String,
    label: String,
    stage: Stage,
    simd: u32,
    polygons: u32,
    /// The first dispatch that has the kernel, even as a width that no thread took.
    dispatch: u64,
    code_instructions: u32,
    sends: u32,
    loops: u32,
    spills: u32,
    fills: u32,
    peak_registers: Grfs,
    payload_bytes: Bytes,
}

impl ShaderStatistics {
    pub fn all(record: &Record) -> Vec<Self> {
        let all = record.profiles.iter().filter_map(|profile| {
            let (kernel, dispatch) = (&profile.kernel, profile.first?);
            let Analysis { pressure, usage } = kernel.analysis();
            Some(Self {
                name: kernel.name.clone(),
                label: kernel.label(),
                stage: kernel.layout.stage,
                simd: kernel.layout.simd.lanes(),
                polygons: kernel.polygons(),
                dispatch,
                code_instructions: usage.instructions,
                // Mesa leaves spills and fills out of its count of sends.
                sends: usage.messages.values().sum::<u32>() - usage.spills - usage.fills,
                loops: loops(&kernel.program),
                spills: usage.spills,
                fills: usage.fills,
                peak_registers: pressure.peak.live,
                payload_bytes: kernel.layout.size(),
            })
        });
        all.collect()
    }
}

/// Each `while` is a loop, as Mesa counts them, and so is each place that a `goto` or a `jmpi`
/// jumps back to.
pub fn loops(program: &Program) -> u32 {
    let (mut whiles, mut heads) = (0, BTreeSet::new());
    for (offset, instruction) in program.instructions.iter() {
        match (instruction.opcode, instruction.jump) {
            (Opcode::While, _) => whiles += 1,
            (Opcode::Goto | Opcode::Jmpi, Some(jump)) => {
                let back = Some(jump.jip.min(jump.uip.unwrap_or(0))).filter(|&back| back < 0);
                heads.extend(back.and_then(|back| offset.0.checked_add_signed(back)));
            }
            _ => {}
        }
    }
    whiles + heads.len() as u32
}
