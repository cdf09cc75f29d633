//! Fills each thread's registers, field by field, from its layout alone.

use eusim_core::bits::bits;
use eusim_core::draw::{Draw, Shader, Workgroup};
use eusim_core::layout::{Field, FieldKind};
use eusim_core::platform::Generation;
use eusim_core::state::{PatchMode, PayloadState};
use eusim_eu::{Call, Fault};
use eusim_units::{Memory, Requester, UrbEntry};

use super::{fragment, messages};
use crate::DispatchError;
use crate::header::{header, membership};
use crate::job::{Group, Masks, Position, Program, Stages};
use crate::work::{Invocation, Work};

pub(super) struct Payloads<'a> {
    generation: Generation,
    draw: &'a Draw,
    programs: &'a [Program<'a>],
    /// For each shader.
    constants: Vec<Vec<u8>>,
}

fn constants(shader: &Shader, memory: &Memory) -> Result<Vec<u8>, DispatchError> {
    let mut all = Vec::new();
    for buffer in &shader.constants {
        let start = all.len();
        all.resize(start + 32 * buffer.length.0.min(64) as usize, 0);
        (memory.read(buffer.address, &mut all[start..])).map_err(DispatchError::PushedData)?;
    }
    Ok(all)
}

impl<'a> Payloads<'a> {
    pub fn new(
        generation: Generation,
        draw: &'a Draw,
        programs: &'a [Program<'a>],
        memory: &Memory,
    ) -> Result<Self, DispatchError> {
        let constants = draw.shaders.iter().map(|shader| constants(shader, memory));
        Ok(Self {
            generation,
            draw,
            programs,
            constants: constants.collect::<Result<_, _>>()?,
        })
    }
}

impl Stages for Payloads<'_> {
    type Work = Work;

    fn fill(&self, group: &Group<Work>, position: &Position, grfs: &mut [u8]) -> Masks {
        let (shader, program) = (
            &self.draw.shaders[group.program],
            &self.programs[group.program],
        );
        let r0 = header(&shader.bindings, shader.scratch, position.hardware_thread);
        for field in &program.layout.fields {
            let bytes = &mut grfs[field.span()];
            if field.kind == FieldKind::PushConstants {
                let constants = &self.constants[group.program];
                let length = constants.len().min(bytes.len());
                bytes[..length].copy_from_slice(&constants[..length]);
                continue;
            }
            let dwords: &mut [u32] = bytemuck::cast_slice_mut(bytes);
            if field.kind == FieldKind::Header {
                dwords[..8].copy_from_slice(&r0);
                dwords[8..].fill(0);
            }
            match (&group.work, &shader.payload) {
                (Work::Fragments(fragments), PayloadState::Fs(payload)) => {
                    let thread = fragment::Thread {
                        generation: self.generation,
                        draw: self.draw,
                        payload,
                        fragments,
                    };
                    thread.fill(field, dwords)
                }
                (Work::Vertices(invocations), payload) => {
                    let thread = Thread {
                        generation: self.generation,
                        invocations,
                        lanes: payload.simd().lanes() as usize,
                        read_offset: shader.urb_read_offset.bytes().get() / 4,
                    };
                    match payload {
                        PayloadState::Vs(_) => thread.vertex(field, dwords),
                        PayloadState::Tcs(payload) => {
                            let instance = (position, program.threads_per_group);
                            thread.tess_control(field, dwords, payload.mode, instance)
                        }
                        PayloadState::Tes(_) => thread.tess_eval(field, dwords),
                        PayloadState::Task(_) | PayloadState::Mesh(_) => {
                            let parameter = self.draw.meshes.extended_parameter;
                            thread.task_or_mesh(field, dwords, &shader.group, position, parameter)
                        }
                        _ => thread.geometry(field, dwords),
                    }
                }
                (Work::Fragments(_), _) => unreachable!("only a fragment shader gets subspans"),
            }
        }
        let (dispatch, vector) = match (&group.work, &shader.payload) {
            (Work::Fragments(fragments), _) => {
                let [lit, all] = fragments.masks();
                (lit, (!self.draw.pixel.helpers_off).then_some(all))
            }
            (_, PayloadState::Tcs(payload)) if payload.mode == PatchMode::Single => (0xff, None),
            (_, PayloadState::Task(payload) | PayloadState::Mesh(payload)) => (
                shader.group.mask(position.thread, payload.simd.lanes()),
                None,
            ),
            (Work::Vertices(invocations), _) => (u32::MAX >> (32 - invocations.len()), None),
        };
        Masks { dispatch, vector }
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

    fn serve(&self, work: &mut Work, call: Call, from: &Requester) -> Result<(), Fault> {
        messages::serve(self.generation, self.draw, work, call, from)
    }
}

/// A thread of a stage that writes to the URB.
struct Thread<'a> {
    generation: Generation,
    invocations: &'a [Invocation],
    lanes: usize,
    /// In dwords.
    read_offset: usize,
}

impl Thread<'_> {
    fn handle(&self, entry: &UrbEntry) -> u32 {
        match self.generation >= Generation::Xe2 {
            true => entry.address,
            false => entry.address / 64,
        }
    }

    fn per_lane(&self, dwords: &mut [u32], value: impl Fn(&Invocation) -> u32) {
        for (dword, invocation) in dwords.iter_mut().zip(self.invocations) {
            *dword = value(invocation);
        }
    }

    /// Spreads a slot of each lane's entry over four registers.
    fn attribute(
        &self,
        dwords: &mut [u32],
        slot: u32,
        entry: impl Fn(&Invocation) -> Option<&[u32]>,
    ) {
        for (component, register) in dwords.chunks_mut(self.lanes).enumerate() {
            let at = self.read_offset + 4 * slot as usize + component;
            for (dword, invocation) in register.iter_mut().zip(self.invocations) {
                *dword = entry(invocation)
                    .and_then(|entry| entry.get(at))
                    .map_or(*dword, |&value| value);
            }
        }
    }

    /// The fields that mean the same in every stage that has them.
    fn common(&self, field: &Field, dwords: &mut [u32]) {
        match field.kind {
            FieldKind::OutputHandles => self.per_lane(dwords, |lane| self.handle(&lane.urb.output)),
            FieldKind::PrimitiveIds => self.per_lane(dwords, |lane| lane.identity.primitive_id),
            FieldKind::PatchVertexHandles => {
                for (dword, entry) in dwords.iter_mut().zip(&self.invocations[0].urb.inputs) {
                    *dword = self.handle(entry);
                }
            }
            FieldKind::VertexHandles { vertex } => self.per_lane(dwords, |lane| {
                lane.urb
                    .inputs
                    .get(vertex as usize)
                    .map_or(0, |entry| self.handle(entry))
            }),
            _ => {}
        }
    }

    fn vertex(&self, field: &Field, dwords: &mut [u32]) {
        match field.kind {
            // A vertex is shaded in the entry that it was fetched to.
            FieldKind::Attribute { slot } => {
                self.attribute(dwords, slot, |lane| Some(&lane.urb.written))
            }
            _ => self.common(field, dwords),
        }
    }

    fn tess_control(
        &self,
        field: &Field,
        dwords: &mut [u32],
        mode: PatchMode,
        (position, instances): (&Position, u32),
    ) {
        let first = &self.invocations[0];
        match field.kind {
            FieldKind::Header => {
                if mode == PatchMode::Single {
                    [dwords[0], dwords[1]] =
                        [self.handle(&first.urb.output), first.identity.primitive_id];
                }
                let (instance, barrier) = (position.thread, position.place);
                let placed = self.generation.tcs_instance().place(instance);
                dwords[2] = match self.generation {
                    Generation::Gen9 => placed | bits(16, 13).place(barrier),
                    Generation::Gen11 | Generation::Gen12 => placed | bits(30, 24).place(barrier),
                    _ => membership(instance, instances),
                };
            }

            _ => self.common(field, dwords),
        }
    }

    fn tess_eval(&self, field: &Field, dwords: &mut [u32]) {
        let first = &self.invocations[0];
        let patch = &first.urb.inputs[0];
        match field.kind {
            FieldKind::Header => {
                [dwords[0], dwords[1]] = [self.handle(patch), first.identity.primitive_id]
            }
            FieldKind::TessCoord(dimension) => self.per_lane(dwords, |lane| {
                lane.identity.tess_coord[dimension as usize].to_bits()
            }),
            FieldKind::Zeros => dwords.fill(0),
            FieldKind::PatchAttribute { slot } => {
                let entry = patch.dwords().unwrap_or_default().iter();
                for (dword, &value) in dwords
                    .iter_mut()
                    .zip(entry.skip(self.read_offset + 4 * slot as usize))
                {
                    *dword = value;
                }
            }
            _ => self.common(field, dwords),
        }
    }

    fn task_or_mesh(
        &self,
        field: &Field,
        dwords: &mut [u32],
        group: &Workgroup,
        position: &Position,
        parameter: u32,
    ) {
        let Invocation { urb, identity } = &self.invocations[0];
        match field.kind {
            FieldKind::Header => {
                let ([x, y, z], [low, high]) = (identity.group_counts, [bits(15, 0), bits(31, 16)]);
                dwords[0] = group.indirect_data.0;
                dwords[1] = identity.primitive_id;
                dwords[2] = membership(position.thread, group.threads);
                dwords[3] = if group.takes_parameter { parameter } else { 0 };
                dwords[4] = low.place(y) | high.place(z);
                dwords[6] = high.place(x);
                dwords[7] = urb.inputs.first().map_or(0, |task| self.handle(task));
                let own = if self.generation >= Generation::Xe2 {
                    8
                } else {
                    6
                };
                dwords[own] |= self.handle(&urb.output);
            }
            FieldKind::LocalIndex => {
                let indices = position.thread as usize * self.lanes..;
                for (word, index) in bytemuck::cast_slice_mut::<_, u16>(dwords)
                    .iter_mut()
                    .zip(indices)
                {
                    *word = index as u16;
                }
            }
            FieldKind::InlineData => {
                dwords[..8].copy_from_slice(&group.inline_data);
                dwords[8..].fill(0);
            }
            _ => {}
        }
    }

    fn geometry(&self, field: &Field, dwords: &mut [u32]) {
        match field.kind {
            FieldKind::OutputHandles => self.per_lane(dwords, |lane| {
                self.handle(&lane.urb.output) | bits(31, 27).place(lane.identity.instance)
            }),
            FieldKind::VertexAttribute { vertex, slot } => self.attribute(dwords, slot, |lane| {
                lane.urb.inputs.get(vertex as usize)?.dwords()
            }),
            _ => self.common(field, dwords),
        }
    }
}
