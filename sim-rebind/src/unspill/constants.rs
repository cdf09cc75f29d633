//! The addresses of spills: constants that are set just before their message, or once for all.

use std::collections::{BTreeSet, HashMap};

use eusim_isa::analysis::footprint::Role;
use eusim_isa::{Opcode, Source};

use crate::analysis::Analysis;

pub struct Constants<'a> {
    analysis: &'a Analysis<'a>,
    single_places: BTreeSet<usize>,
    /// The instructions that write each dword that has been asked for, by its first byte.
    writers: HashMap<usize, Vec<usize>>,
}

impl<'a> Constants<'a> {
    pub fn new(analysis: &'a Analysis<'a>) -> Self {
        Self {
            analysis,
            single_places: analysis.single_places(),
            writers: HashMap::new(),
        }
    }

    /// What the dword at `byte` of storage always holds before instruction `at`.
    pub fn dword(&mut self, at: usize, byte: usize) -> Option<u32> {
        let traced = self.analysis.dataflow.constant(at, byte..byte + 4);
        traced.or_else(|| self.set_far_away(at, byte))
    }

    /// An immediate that was set further back than the dataflow traces values. From Xe2 on, IGC sets
    /// one register at the start, and each message adds an offset to it.
    fn set_far_away(&mut self, at: usize, byte: usize) -> Option<u32> {
        let analysis = self.analysis;
        let writers = self.writers.entry(byte).or_insert_with(|| {
            let writes = |&at: &usize| {
                let results = analysis
                    .dataflow
                    .pieces(at)
                    .filter(|own| own.role == Role::Result);
                results
                    .map(|own| own.bytes())
                    .any(|own| own.start < byte + 4 && byte < own.end)
            };
            analysis.reachable().filter(writes).collect()
        });
        let later = writers.partition_point(|&own| own < at);
        let writer = *writers[..later].last()?;
        // No loop brings control back from the next writer if every thread passes once between.
        let is_last = (writers.get(later))
            .is_none_or(|&next| self.single_places.range(at..=next).next().is_some());
        let instruction = analysis.instruction(writer);
        let Source::Immediate { ty, bits } = instruction.src[0]? else {
            return None;
        };
        let sets = (instruction.opcode, instruction.predicate) == (Opcode::Mov, None)
            && instruction.no_mask
            && (ty, ty.size()) == (instruction.dst?.ty, 4);
        let reaches = analysis.block_of(at).instructions.contains(&writer)
            || is_last && self.single_places.contains(&writer);
        (sets && reaches).then_some(bits as u32)
    }
}
