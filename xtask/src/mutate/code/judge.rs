//! Runs a mutant, and says what eusim makes of it.
//!
//! - A mutant changes a result if some dispatch faults, hangs, or leaves other bytes in memory
//!   outside scratch space.
//! - It is named if a finding has the name of a field whose reads moved, or of one of its parts,
//!   or marks its bytes as those that were meant. Advice does not count.
//! - It is located if `--against` gives the first dispatch that differs, the mutated kernel, one
//!   of its threads, and a mutated instruction as the start of the first wrong value.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use eusim_core::finding::Finding;
use eusim_core::size::Bytes;
use eusim_device::LoadedKernel;
use eusim_run::against::{self, Comparison, Pair};
use eusim_run::{Mode, Patch};

use super::mutation::Mutation;
use super::operands::overlap;
use super::replay;
use super::shaders::Shader;

pub struct Mutant<'a> {
    pub shader: &'a Shader,
    pub mutation: Mutation,
}

pub struct Verdict {
    /// The first dispatch that leaves other bytes in memory, or stops.
    pub changed: Option<u64>,
    pub findings: Vec<Finding>,
    /// Whether a finding names a field whose reads the mutation has spoilt.
    pub is_named: bool,
    /// What `--against` says of a mutant that changes a result.
    pub comparison: Option<Result<Comparison, eusim_run::Error>>,
    /// Why that does not locate the mutation.
    pub unlocated: Option<&'static str>,
}

fn span(bytes: &Range<Bytes>) -> Range<usize> {
    bytes.start.get()..bytes.end.get()
}

impl Mutant<'_> {
    /// As in `tgl/current-piglit-fs-abs-float:fs-8df2367b:source-w+register`.
    pub fn name(&self) -> String {
        format!("{}:{}", self.shader.name(), self.mutation.name)
    }

    pub fn judge(&self) -> Result<Verdict> {
        let (capture, original) = (&self.shader.capture, &self.shader.code);
        let input = &capture.input;
        let program = self.mutation.apply(original.kernel.program());
        let (checksum, machine) = (original.checksum, input.machine().clone());
        let code = original.recompiled_as(program.clone(), &machine);
        // A driver may have the same code at several addresses.
        let patch: Patch = Arc::new(move |own, _| {
            let mutant = || Arc::new(own.recompiled_as(program.clone(), &machine));
            (own.checksum == checksum).then(mutant)
        });

        let (_, outputs) = replay::outputs(input, patch.clone())?;
        let changed = (0..capture.outputs.len().max(outputs.len()))
            .find(|&number| capture.outputs.get(number) != outputs.get(number))
            .map(|number| number as u64);
        let checked = replay::plan(Mode::Checked, Some(patch.clone()));
        let findings = input.run(checked)?.findings;
        let comparison = changed.map(|_| {
            let (good, bad) = (None, Some(patch));
            let plans = Pair { good, bad }.map(|patch| replay::plan(Mode::Functional, patch));
            let (good, bad) = (input, input);
            against::compare(Pair { good, bad }, plans)
        });
        let unlocated = (comparison.as_ref().zip(changed))
            .and_then(|(comparison, dispatch)| self.locate(comparison, dispatch, &code).err());
        Ok(Verdict {
            changed,
            is_named: findings.iter().any(|finding| self.is_named_by(finding)),
            findings,
            comparison,
            unlocated,
        })
    }

    /// The names of the fields whose reads are spoilt, and of their parts that are.
    pub fn field_names(&self) -> Vec<String> {
        let is_lost = |bytes: &Range<Bytes>| {
            (self.mutation.lost.iter()).any(|lost| overlap(lost, &span(bytes)))
        };
        let mut names = Vec::new();
        for field in &self.shader.kernel.layout.fields {
            names.extend(is_lost(&field.bytes).then(|| field.kind.to_string()));
            let parts = field.listed_parts();
            let lost = parts.filter(|part| is_lost(&field.bytes_of(part)));
            names.extend(lost.map(|part| part.kind.to_string()));
        }
        names.sort();
        names.dedup();
        names
    }

    fn is_named_by(&self, finding: &Finding) -> bool {
        let field = finding.field.as_deref().unwrap_or_default();
        // In a message, a plain word such as "header" may be about something else.
        let has_name = |name: &String| {
            field.contains(name) || name.contains(['-', '[']) && finding.message.contains(name)
        };
        // A finding may name a part of pushed data, such as an argument, which no layout lists.
        let names_part = finding.payload.as_ref().is_some_and(|payload| {
            let meant = payload.meant.as_ref().map_or(0..0, span);
            !field.is_empty()
                && payload.stage == self.shader.kernel.layout.stage
                && self.mutation.lost.iter().any(|lost| overlap(lost, &meant))
        });
        names_part || self.field_names().iter().any(has_name)
    }

    fn locate(
        &self,
        comparison: &Result<Comparison, eusim_run::Error>,
        dispatch: u64,
        mutant: &LoadedKernel,
    ) -> Result<(), &'static str> {
        let require = |holds: bool, otherwise| holds.then_some(()).ok_or(otherwise);
        let comparison = comparison.as_ref().map_err(|_| "an error")?;
        let difference = comparison.difference.as_ref().ok_or("no difference")?;
        require(difference.dispatch.bad == dispatch, "another dispatch")?;
        let stage = self.shader.kernel.layout.stage;
        let kernel = difference.kernel.as_ref().map(|names| &names.bad);
        let is_own = kernel == Some(&eusim_run::name_of(mutant, stage));
        require(is_own, "another kernel")?;
        let first = difference.first.as_ref().ok_or("no first value")?;
        require(first.thread.stage == stage, "another stage's thread")?;
        let at = mutant.kernel.program().index_at(first.at.offset);
        let is_mutated = at.is_some_and(|at| self.mutation.changes.contains_key(&at.get()));
        require(is_mutated, "another instruction")
    }
}
