//! Fills a compute thread's registers from the layout, which comes from the dispatch state alone.

use std::ops::Range;

use eusim_core::bits::{Bits, bits};
use eusim_core::dispatch::ComputeDispatch;
use eusim_core::layout::{Field, FieldKind, Layout};
use eusim_core::platform::Generation;
use eusim_eu::{Call, Fault};
use eusim_units::{Memory, Requester};

use super::walker::{dispatch_mask, local_id};
use crate::DispatchError;
use crate::header::{header, membership};
use crate::job::{Group, Masks, Position, Stages};

/// Of r0.0.
const INDIRECT_DATA: Bits = bits(31, 6);

pub(crate) struct Filler<'a> {
    generation: Generation,
    state: &'a ComputeDispatch,
    delivered: Vec<Range<usize>>,
    stack_ids: Range<usize>,
    /// For each thread of a group, its registers up to the first free one, but for what depends on
    /// the group or on the thread's slot.
    images: Vec<Vec<u8>>,
}

impl<'a> Filler<'a> {
    pub fn new(
        layout: &Layout,
        state: &'a ComputeDispatch,
        memory: &Memory,
    ) -> Result<Self, DispatchError> {
        let stack_ids = layout
            .fields
            .iter()
            .find(|field| field.kind == FieldKind::StackIds);
        let images =
            (0..state.threads_per_group).map(|thread| image(layout, state, thread, memory));
        Ok(Self {
            generation: layout.generation,
            state,
            delivered: layout.fields.iter().map(Field::span).collect(),
            stack_ids: stack_ids.map_or(0..0, Field::span),
            images: images.collect::<Result<_, _>>()?,
        })
    }
}

impl Stages for Filler<'_> {
    /// The group's ID.
    type Work = [u32; 3];

    fn fill(&self, group: &Group<[u32; 3]>, position: &Position, grfs: &mut [u8]) -> Masks {
        let (state, image) = (self.state, &self.images[position.thread as usize]);
        for span in &self.delivered {
            grfs[span.clone()].copy_from_slice(&image[span.clone()]);
        }
        let bindings = &state.bindings;
        let mut r0 = header(bindings, state.scratch, position.hardware_thread);
        [r0[1], r0[6], r0[7]] = group.work;
        r0[2] = match self.generation {
            Generation::Gen9 => {
                bits(27, 24).place(position.place) | bits(31, 31).place(position.place >> 4)
            }
            Generation::Gen11 | Generation::Gen12 => bits(30, 24).place(position.place),
            _ => {
                let offset = state
                    .indirect_data
                    .wrapping_sub(bindings.bases.general_state);
                r0[0] = offset as u32 & INDIRECT_DATA.place(!0);
                membership(position.thread, state.threads_per_group)
            }
        };
        grfs[..32].copy_from_slice(bytemuck::bytes_of(&r0));
        let first = position.slot as usize * self.stack_ids.len() / 2;
        fill_words(&mut grfs[self.stack_ids.clone()], |lane| {
            (first + lane) as u16
        });
        Masks {
            dispatch: dispatch_mask(state, position.thread),
            vector: None,
        }
    }

    fn id(&self, group: &Group<[u32; 3]>) -> [u32; 3] {
        group.work
    }

    fn serve(&self, _: &mut [u32; 3], call: Call, _: &Requester) -> Result<(), Fault> {
        Err(Fault::WrongStage(*call.message))
    }
}

fn fill_words(bytes: &mut [u8], word: impl Fn(usize) -> u16) {
    for (lane, bytes) in bytes.as_chunks_mut().0.iter_mut().enumerate() {
        *bytes = word(lane).to_le_bytes();
    }
}

fn image(
    layout: &Layout,
    state: &ComputeDispatch,
    thread: u32,
    memory: &Memory,
) -> Result<Vec<u8>, DispatchError> {
    let mut image = vec![0; layout.first_free.bytes(layout.generation).get()];
    let payload = state.payload;
    let pushed = |offset: u32, bytes: &mut [u8]| {
        memory
            .read(state.indirect_data.wrapping_add(offset.into()), bytes)
            .map_err(DispatchError::PushedData)
    };
    for field in &layout.fields {
        let bytes = &mut image[field.span()];
        match field.kind {
            FieldKind::LocalId(dimension) => {
                let first = thread * payload.simd.lanes();
                fill_words(bytes, |lane| {
                    local_id(state, first + lane as u32)[dimension as usize]
                });
            }
            FieldKind::InlineData => bytes.copy_from_slice(&state.inline_data[..bytes.len()]),
            FieldKind::CrossThreadData => pushed(0, bytes)?,
            FieldKind::PerThreadData => pushed(
                payload.cross_thread_read_length.bytes().0 + thread * field.size().0,
                bytes,
            )?,
            _ => {}
        }
    }
    Ok(image)
}
