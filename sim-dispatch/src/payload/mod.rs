//! Fills a thread's registers. The layout gives every place, and [`fields`] and [`parts`] give every
//! value, each through one exhaustive match. Those matches run once for each job, and yield closures
//! that each thread then runs.

mod fields;
mod formed;
mod inputs;
mod packed;
mod parts;
mod pixels;
mod thread;

use std::ops::Range;
use std::sync::Mutex;

use eusim_core::layout::{Field, Layout};

use self::fields::Writer;
use self::formed::{Former, Misfit};
pub(crate) use self::inputs::Inputs;
use self::thread::Thread;
pub(crate) use self::thread::ThreadWork;
use crate::DispatchError;
use crate::job::Position;

/// Fills the payloads of one kernel's threads, in one job.
pub(crate) struct Filler<'a> {
    inputs: Inputs<'a>,
    /// The fields in the layout's order, so that each overwrites any earlier one that it overlaps.
    fields: Vec<(Range<usize>, Writer)>,
    /// The fields that have a form, each with the writer of the hardware's field.
    formed: Vec<(Field, Writer, Former)>,
    /// The first of `formed` whose values did not fit its form, in any thread.
    misfit: Mutex<Option<(usize, Misfit)>>,
}

impl<'a> Filler<'a> {
    pub fn new(layout: &Layout, inputs: Inputs<'a>) -> Self {
        let formed = layout.fields.iter().filter_map(|field| {
            let former = Former::new(field, field.form.as_ref()?, inputs.caps);
            Some((
                field.clone(),
                fields::writer(field.whole(), &inputs),
                former,
            ))
        });
        let plain = Vec::from_iter(layout.fields.iter().filter(|field| field.form.is_none()));
        let fields = plain.chunk_by(fields::are_planes_in_a_row).map(|row| {
            let writer = match row {
                [field] => fields::writer(field, &inputs),
                planes => fields::attribute_planes(planes, &inputs),
            };
            (row[0].span().start..row[row.len() - 1].span().end, writer)
        });
        Self {
            fields: fields.collect(),
            formed: formed.collect(),
            misfit: Mutex::default(),
            inputs,
        }
    }

    /// Fills the payload of a thread, of which the lanes `on` have work.
    #[inline]
    pub fn fill(&self, work: ThreadWork, on: u32, position: &Position, grfs: &mut [u8]) {
        let thread = Thread {
            inputs: &self.inputs,
            work,
            position,
        };
        for (span, write) in &self.fields {
            write(&thread, &mut grfs[span.clone()]);
        }
        if !self.formed.is_empty() {
            self.fill_formed(&thread, on, grfs);
        }
    }

    fn fill_formed(&self, thread: &Thread, on: u32, grfs: &mut [u8]) {
        let mut dwords = Vec::new();
        for (index, (field, write, former)) in self.formed.iter().enumerate() {
            let size = field.whole().size().get();
            dwords.clear();
            dwords.resize(size.div_ceil(4), 0u32);
            let whole = &mut bytemuck::cast_slice_mut(&mut dwords)[..size];
            write(thread, whole);
            if let Err(misfit) = former.fill(whole, on, &mut grfs[field.span()]) {
                let mut first = self.misfit.lock().expect("nothing panics with the lock");
                *first = first.iter().copied().chain([(index, misfit)]).min();
            }
        }
    }

    /// The error of a layout that could not hold the values of some thread that has been filled.
    pub fn misfit(&self) -> Option<DispatchError> {
        let (index, misfit) = (*self.misfit.lock().expect("nothing panics with the lock"))?;
        Some(misfit.error(&self.formed[index].0))
    }
}
