//! What the threads of a draw start with, and who serves their messages.
//!
//! Stages pass their results through the URB. A write outside a lane's own entries is an error, and
//! such a read gives zero. A vertex shader's entry starts with the fetched elements, and any other
//! with zeros.

use eusim_core::draw::{Draw, Shader};
use eusim_core::platform::Generation;
use eusim_core::state::{PatchMode, PayloadState};
use eusim_eu::{Call, Fault};
use eusim_units::{Memory, Requester};

use super::messages;
use crate::DispatchError;
use crate::job::{Group, Masks, Position, Program, Stages};
use crate::payload::{Filler, Inputs, ThreadWork};
use crate::work::Work;

pub(super) struct DrawThreads<'a> {
    generation: Generation,
    draw: &'a Draw,
    /// The payload filler of each shader.
    fillers: Vec<Filler<'a>>,
}

impl<'a> DrawThreads<'a> {
    pub fn new(
        generation: Generation,
        draw: &'a Draw,
        programs: &[Program],
        memory: &Memory,
    ) -> Result<Self, DispatchError> {
        let filler = |(shader, program): (&Shader, &Program)| {
            let (layout, threads) = (&program.layout, program.threads_per_group);
            let inputs = Inputs::of_draw(layout, draw, shader, threads, memory)?;
            Ok(Filler::new(layout, inputs))
        };
        let fillers = draw.shaders.iter().zip(programs).map(filler);
        Ok(Self {
            generation,
            draw,
            fillers: fillers.collect::<Result<_, DispatchError>>()?,
        })
    }
}

impl Stages for DrawThreads<'_> {
    type Work = Work;

    fn fill(&self, group: &Group<Work>, position: &Position, grfs: &mut [u8]) -> Masks {
        let work = match &group.work {
            Work::Vertices(invocations) => ThreadWork::Invocations(invocations),
            Work::Fragments(fragments) => ThreadWork::Fragments(fragments),
        };
        let shader = &self.draw.shaders[group.program.0];
        let (dispatch, vector) = match (&group.work, &shader.payload) {
            (Work::Fragments(fragments), _) => {
                let [lit, all] = fragments.masks;
                (lit, (!self.draw.pixel.helpers_off).then_some(all))
            }
            (_, PayloadState::Tcs(payload)) if payload.mode == PatchMode::Single => (0xff, None),
            (_, PayloadState::Task(payload) | PayloadState::Mesh(payload)) => (
                shader.group.mask(position.thread, payload.simd.lanes()),
                None,
            ),
            (Work::Vertices(invocations), _) => (u32::MAX >> (32 - invocations.len()), None),
        };
        // Helper lanes get their values too.
        let on = vector.unwrap_or(dispatch);
        self.fillers[group.program.0].fill(work, on, position, grfs);
        Masks { dispatch, vector }
    }

    fn misfit(&self) -> Option<DispatchError> {
        self.fillers.iter().find_map(Filler::misfit)
    }

    fn id(&self, group: &Group<Work>) -> [u32; 3] {
        let [x, y] = match &group.work {
            Work::Fragments(fragments) => fragments.subspans[0]
                .as_ref()
                .map_or([0; 2], |first| first.origin),
            Work::Vertices(_) => [0; 2],
        };
        [group.number as u32, x, y]
    }

    #[inline]
    fn prefetch(&self, work: &Work) {
        if let Work::Fragments(fragments) = work {
            fragments.prefetch();
        }
    }

    fn serve(&self, work: &mut Work, call: Call, from: &Requester) -> Result<(), Fault> {
        messages::serve(self.generation, self.draw, work, call, from)
    }
}
