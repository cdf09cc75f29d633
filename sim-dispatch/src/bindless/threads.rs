//! What a thread that holds stacks starts with, and its spawn messages.

use std::ops::Range;

use eusim_core::bits::{Bits, bits, set_bits};
use eusim_core::layout::FieldKind;
use eusim_eu::{Call, Fault};
use eusim_isa::message::{Graphics, Spawn};
use eusim_units::Requester;

use super::buckets::Target;
use super::callees::Callees;
use crate::compute::Filler;
use crate::header::header;
use crate::job::{Group, Masks, Position, Program, Stages};

/// Of r0.3. The types below this one are those that the ray-tracing unit starts.
const SHADER_TYPE: Bits = bits(3, 0);
const CALLABLE: u32 = 4;

#[derive(Clone, Copy)]
pub(super) enum Origin {
    /// With the group's ID.
    Walker([u32; 3]),
    Spawn(Target),
}

pub(super) struct Work {
    pub subslice: usize,
    origin: Origin,
    /// For each lane of the group, until a message takes it.
    stacks: Vec<Option<u16>>,
    /// Each stack that a message has taken, with where it goes unless it is released.
    pub handed_on: Vec<(u16, Option<Target>)>,
}

impl Work {
    pub fn new(subslice: usize, origin: Origin, stacks: Vec<Option<u16>>) -> Self {
        Self {
            subslice,
            origin,
            stacks,
            handed_on: Vec::new(),
        }
    }

    pub fn lanes(&self) -> usize {
        self.stacks.iter().flatten().count()
    }
}

pub(super) struct Payloads<'a, 'b> {
    /// The walker's program, which comes before the callees.
    pub root: Option<(&'a Program<'a>, Filler<'a>)>,
    pub callees: &'a Callees<'b>,
}

/// Lanes that are off get nothing.
fn fill_stacks(program: &Program, stacks: &[Option<u16>], grfs: &mut [u8]) {
    let fields = program.layout.fields.iter();
    for field in fields.filter(|field| field.kind == FieldKind::StackIds) {
        for (word, stack) in grfs[field.span()].as_chunks_mut().0.iter_mut().zip(stacks) {
            *word = stack.map_or(*word, u16::to_le_bytes);
        }
    }
}

impl Stages for Payloads<'_, '_> {
    type Work = Work;

    fn fill(&self, group: &Group<Work>, position: &Position, grfs: &mut [u8]) -> Masks {
        let stacks = &group.work.stacks;
        let target = match (group.work.origin, &self.root) {
            (Origin::Spawn(target), _) => target,
            (Origin::Walker(id), Some((program, filler))) => {
                let walked = Group {
                    program: 0,
                    number: group.number,
                    ready: 0,
                    work: id,
                };
                let masks = filler.fill(&walked, position, grfs);
                let first = position.thread * program.layout.simd.lanes();
                fill_stacks(program, &stacks[first as usize..], grfs);
                return masks;
            }
            (Origin::Walker(_), None) => unreachable!("only a walker has groups"),
        };
        let (shader, program) = &self.callees[group.program - usize::from(self.root.is_some())];
        let mut r0 = header(&shader.bindings, shader.scratch, position.hardware_thread);
        r0[3] |= SHADER_TYPE.place(CALLABLE);
        let local_arguments = target.record.wrapping_add(shader.local_arguments.0.into());
        let arguments = [target.global_arguments, local_arguments];
        for field in &program.layout.fields {
            let value = match field.kind {
                FieldKind::Header => bytemuck::bytes_of(&r0),
                FieldKind::InlineData => bytemuck::bytes_of(&arguments),
                _ => continue,
            };
            let (start, rest) = grfs[field.span()].split_at_mut(value.len());
            start.copy_from_slice(value);
            rest.fill(0);
        }
        fill_stacks(program, stacks, grfs);
        Masks {
            dispatch: u32::MAX >> (32 - stacks.len()),
            vector: None,
        }
    }

    fn id(&self, group: &Group<Work>) -> [u32; 3] {
        match group.work.origin {
            Origin::Walker(id) => id,
            Origin::Spawn(_) => [group.number as u32, 0, 0],
        }
    }

    fn serve(&self, work: &mut Work, call: Call, from: &Requester) -> Result<(), Fault> {
        let Graphics::Spawn(spawn) = *call.message else {
            return Err(Fault::WrongStage(*call.message));
        };
        let (payload, lanes): (&[u8], usize) =
            (bytemuck::cast_slice(call.payload), spawn.lanes.into());
        let (needed, given) = (spawn.record(lanes - 1).end, payload.len());
        if needed > given {
            return Err(Fault::ShortMessage {
                part: "payload",
                needed,
                given,
            });
        }
        let qword = |bytes: Range<usize>| bytemuck::pod_read_unaligned::<u64>(&payload[bytes]);
        let header = qword(Spawn::HEADER);
        for lane in set_bits(call.mask).take_while(|&lane| lane < lanes) {
            let stack = bytemuck::pod_read_unaligned(&payload[spawn.stack(lane)]);
            let held = work.stacks.iter_mut().find(|held| **held == Some(stack));
            *held.ok_or(Fault::ForeignStack(stack))? = None;
            let target = (header & Spawn::RELEASE == 0).then(|| Target {
                record: qword(spawn.record(lane)),
                global_arguments: header,
            });
            // The dispatcher reads the record later, when the thread can no longer be named.
            if let Some(target) = target {
                from.memory.get::<u64>(target.record)?;
            }
            work.handed_on.push((stack, target));
        }
        Ok(())
    }
}
