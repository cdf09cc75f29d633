//! What can be said of a kernel's use of its payload before any thread runs.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use eusim_core::finding::Finding;
use eusim_core::state::Stage;
use eusim_isa::analysis::Entry;
use eusim_isa::{InstIndex, Program};

use crate::contract::Contract;
use crate::lock::lock;
use crate::misread::{Misread, misreads};
use crate::nir::{self, Delivery};

#[derive(Default)]
pub(crate) struct Survey {
    /// The finding, if the code cannot get an input that its NIR needs.
    pub unread: Option<Finding>,
    /// The delivered bytes for which the NIR has no use. They start out undefined.
    pub unneeded: Vec<Range<usize>>,
    /// A vertex that the NIR names, and for which there is no handle.
    pub vertex_past_end: Option<u32>,
    pub misreads: Vec<Misread>,
}

impl Survey {
    fn new(program: &Program, entry: &Entry, contract: &Contract) -> Self {
        let layout = &contract.layout;
        let testimony = nir::testimony(&contract.nir, (program, entry), layout, &contract.delivery);
        // OpenCL kernels often broadcast a local ID, and have no NIR to tell of it.
        let crosses_lanes =
            (testimony.as_ref()).map_or(layout.stage == Stage::Cs, |own| own.crosses_lanes);
        let nir::Testimony {
            unread,
            unneeded,
            vertex_past_end,
            ..
        } = testimony.unwrap_or_default();
        Self {
            unread,
            unneeded,
            vertex_past_end,
            misreads: misreads(program, entry.start, layout, crosses_lanes),
        }
    }

    /// For each source of an instruction, and last for its destination, its place among [`Self::misreads`] if it has one.
    #[inline(always)]
    pub fn misread(&self, instruction: InstIndex) -> [Option<u32>; 4] {
        let mut sources = [None; 4];
        if self.misreads.is_empty() {
            return sources;
        }
        let first = (self.misreads).partition_point(|own| own.instruction < instruction);
        let own = (first as u32..).zip(&self.misreads[first..]);
        for (place, own) in own.take_while(|(_, own)| own.instruction == instruction) {
            sources[usize::from(own.source)] = Some(place);
        }
        sources
    }

    pub fn is_unneeded(&self, byte: usize) -> bool {
        self.unneeded.iter().any(|bytes| bytes.contains(&byte))
    }
}

/// The latest survey of one kernel, which most often serves its next dispatch too.
#[derive(Default)]
pub(crate) struct LatestSurvey(Mutex<Option<Surveyed>>);

struct Surveyed {
    nir: Vec<Arc<str>>,
    delivery: Delivery,
    survey: Arc<Survey>,
}

impl LatestSurvey {
    pub fn get(&self, program: &Program, entry: &Entry, contract: &Contract) -> Arc<Survey> {
        // Where the shader is known to assume another layout, that says more than a survey can.
        if contract.assumes_another_layout {
            return Arc::default();
        }
        let mut latest = lock(&self.0);
        latest.take_if(|own| own.nir != contract.nir || own.delivery != contract.delivery);
        let latest = latest.get_or_insert_with(|| Surveyed {
            nir: contract.nir.clone(),
            delivery: contract.delivery.clone(),
            survey: Arc::new(Survey::new(program, entry, contract)),
        });
        Arc::clone(&latest.survey)
    }
}
