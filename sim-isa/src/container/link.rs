//! Addresses that a shader leaves for its driver to fill in.
//!
//! eusim links a module's constants, variables and functions; the functions follow the kernel in
//! listings. It defines the runtime's symbols `__INTEL_PATCH_CROSS_THREAD_OFFSET_OFF_R0`,
//! `__INTEL_PER_THREAD_OFF`, `__INTEL_SURFACE_STATE_SIZE` and `__SubDeviceID`. `[relocations]`
//! replaces these, and defines any other symbol for data.

use std::collections::BTreeMap;

use eusim_core::dispatch::GpuAddress;

use super::error::ContainerError;
use super::shader::{Section, Shader};
use crate::relocation::{AddressPart, Relocation, Target};
use crate::{Program, Source};

/// A shader with every address in place.
pub struct Linked {
    pub program: Program,
    pub sections: Vec<Section>,
}

pub(super) fn mesa_placeholders(program: &Program) -> Vec<Relocation> {
    program
        .relocation_placeholders()
        .enumerate()
        .map(|(index, at)| Relocation {
            section: None,
            offset: program.instructions[at.get()].0,
            part: AddressPart::Low,
            target: Target::External(format!("placeholder{index}")),
            addend: 0,
        })
        .collect()
}

impl Shader {
    /// Whether the shader leaves this symbol for its driver to define.
    pub fn refers_to(&self, symbol: &str) -> bool {
        let mut targets = self.relocations.iter().map(|relocation| &relocation.target);
        targets.any(|target| matches!(target, Target::External(name) if name == symbol))
    }

    /// Applies the relocations, given where each section lies and the external symbols' values.
    pub fn link(
        &self,
        sections: &[GpuAddress],
        externals: &BTreeMap<String, u64>,
    ) -> Result<Linked, ContainerError> {
        let mut linked = Linked {
            program: self.program.clone(),
            sections: self.sections.clone(),
        };
        for relocation in &self.relocations {
            let misplaced = || {
                ContainerError::Malformed(format!(
                    "the relocation at {:#x} has no place to patch",
                    relocation.offset.0
                ))
            };
            let base = match &relocation.target {
                Target::Section(index) => sections.get(*index).ok_or_else(misplaced)?,
                Target::External(name) => externals
                    .get(name)
                    .ok_or_else(|| ContainerError::Unresolved(name.clone()))?,
                Target::Program | Target::Nothing => &0,
                Target::Refused(what) => return Err(ContainerError::NotModelled(what.clone())),
            };
            let address = base.wrapping_add_signed(relocation.addend);
            let (value, size) = match relocation.part {
                AddressPart::Whole => (address, 8),
                AddressPart::Low => (address & 0xffff_ffff, 4),
                AddressPart::High => (address >> 32, 4),
                AddressPart::Word => (address & 0xffff, 2),
            };
            linked
                .patch(relocation, value, size)
                .ok_or_else(misplaced)?;
        }
        Ok(linked)
    }
}

impl Linked {
    fn patch(&mut self, relocation: &Relocation, value: u64, size: usize) -> Option<()> {
        let at = relocation.offset;
        if let Some(index) = relocation.section {
            let place = self
                .sections
                .get_mut(index)?
                .bytes
                .get_mut(at.get()..at.get() + size)?;
            // A pointer in data already holds its offset from the symbol.
            let mut held = [0; 8];
            held[..size].copy_from_slice(place);
            let sum = value.wrapping_add(u64::from_le_bytes(held));
            place.copy_from_slice(&sum.to_le_bytes()[..size]);
            return Some(());
        }
        let instructions = &mut self.program.instructions;
        let index = instructions
            .partition_point(|(start, _)| *start <= at)
            .checked_sub(1)?;
        let (start, instruction) = &mut instructions[index];
        if at.0 - start.0 >= instruction.size() {
            return None;
        }
        let mut immediates =
            instruction
                .src
                .iter_mut()
                .flatten()
                .filter_map(|source| match source {
                    Source::Immediate { ty, bits } if ty.size() == size => Some(bits),
                    _ => None,
                });
        // If a three-source instruction has two immediates, the second is in its last dword.
        let bits = match at.0 - start.0 {
            12.. => immediates.next_back(),
            _ => immediates.next(),
        };
        bits.map(|bits| *bits = value)
    }
}
