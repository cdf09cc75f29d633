//! A compiler's rough idea of an instruction's time, for one thread alone on its EU.

use eusim_core::machine::Machine;
use eusim_isa::message::{Caching, Message, Space};
use eusim_isa::{Opcode, Source};

use crate::analysis::Analysis;
use crate::emit::is_remade;

#[derive(Clone, Copy, Default)]
pub struct Estimate {
    /// The cycles until the thread can issue its next instruction.
    pub issue: u32,
    /// The cycles until the result can be read.
    pub latency: u32,
}

fn message_latency(machine: &Machine, message: Option<Message>) -> u32 {
    let far = machine.l3.latency;
    match message {
        Some(Message::Memory(access)) => match (access.space, access.caching) {
            (Space::Slm, _) => machine.slm.latency,
            // Stores go to the L3, so that is where a fill finds its data.
            (Space::Scratch | Space::SurfaceState(_), _) | (_, Caching::Uncached) => far,
            (_, Caching::Constant) => machine
                .constant_cache
                .as_ref()
                .map_or(far, |own| own.latency),
            (_, Caching::L1) => machine.l1.as_ref().map_or(far, |own| own.latency),
        },
        _ => far,
    }
}

impl Estimate {
    pub fn of(machine: &Machine, analysis: &Analysis, at: usize) -> Self {
        let (instruction, eu) = (analysis.instruction(at), &machine.eu);
        let least = eu.issue_interval.max(1);
        if is_remade(&instruction) {
            return Self::default();
        } else if let Some(sent) = analysis.dataflow.sent(at) {
            return Self {
                issue: least,
                latency: message_latency(machine, sent.message),
            };
        }
        let (pipe, rows) = match instruction.opcode {
            Opcode::Math(_) => (eu.math, 1),
            Opcode::Dpas(shape) => (eu.systolic.unwrap_or(eu.float), shape.repeat),
            _ => (eu.float, 1),
        };
        let types = instruction.sources().map(Source::ty);
        let types = types.chain(instruction.dst.map(|dst| dst.ty));
        let element = types.map(|ty| ty.size() as u32).fold(2, u32::max);
        let bytes = element * u32::from(instruction.exec_size) * u32::from(rows);
        let issue = bytes.div_ceil(pipe.bytes_per_cycle.max(1)).max(least);
        Self {
            issue,
            latency: issue + pipe.latency,
        }
    }
}
