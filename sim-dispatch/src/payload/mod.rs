//! Fills a thread's registers. The layout gives every place, and [`fields`] and [`parts`] give every
//! value, each through one exhaustive match. Those matches run once for each job, and yield closures
//! that each thread then runs.

mod fields;
mod inputs;
mod packed;
mod parts;
mod pixels;
mod thread;

use std::ops::Range;

use eusim_core::layout::Layout;

use self::fields::Writer;
pub(crate) use self::inputs::Inputs;
use self::thread::Thread;
pub(crate) use self::thread::ThreadWork;
use crate::job::Position;

/// Fills the payloads of one kernel's threads, in one job.
pub(crate) struct Filler<'a> {
    inputs: Inputs<'a>,
    /// The fields in the layout's order, so that each overwrites any earlier one that it overlaps.
    fields: Vec<(Range<usize>, Writer)>,
}

impl<'a> Filler<'a> {
    pub fn new(layout: &Layout, inputs: Inputs<'a>) -> Self {
        let fields = layout
            .fields
            .iter()
            .map(|field| (field.span(), fields::writer(field, &inputs)));
        Self {
            fields: fields.collect(),
            inputs,
        }
    }

    #[inline]
    pub fn fill(&self, work: ThreadWork, position: &Position, grfs: &mut [u8]) {
        let thread = Thread {
            inputs: &self.inputs,
            work,
            position,
        };
        for (span, write) in &self.fields {
            write(&thread, &mut grfs[span.clone()]);
        }
    }
}
