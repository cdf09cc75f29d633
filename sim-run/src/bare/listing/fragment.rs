//! Makes up a fragment shader's state, and two triangles that cover its viewport.

use eusim_core::layout::{FieldKind, plane_dwords};
use eusim_isa::analysis::{Dataflow, Entry};
use eusim_isa::message::{Graphics, Message, TargetParts, TargetWrite};
use eusim_isa::{Instruction, Opcode};
use itertools::Itertools;
use toml::toml;

use super::Listed;
use super::resources::Resources;
use crate::bare::Invention;
use crate::error::Result;

// The values of Mesa's `gl_frag_result`.
const DEPTH: u32 = 0;
const STENCIL: u32 = 1;
const SAMPLE_MASK: u32 = 3;
const CORNERS: [[f64; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];

impl Listed<'_> {
    /// The viewport: the user's, or the size of their first target.
    pub fn viewport(&self) -> [u32; 2] {
        let paths: [&[&str]; 2] = [&["draw", "size"], &["surfaces", "0", "size"]];
        let given = paths.into_iter().find_map(|path| self.brief.given_as(path));
        given.unwrap_or([self.brief.attempt.side(); 2])
    }

    pub fn fragment(&self, resources: &mut Resources, invention: &mut Invention) -> Result<()> {
        let layout = self.layout()?;
        let slots = layout.fields.iter().filter_map(|own| match own.kind {
            FieldKind::Setup { slot, .. } => Some(slot + 1),
            _ => None,
        });
        let attributes = slots.max().unwrap_or(0);
        let [constant, deltas @ ..] = plane_dwords(layout.generation.caps());
        let is_read = |slot: u32, dwords: &[usize]| {
            let planes = layout
                .fields
                .iter()
                .filter(|own| own.kind.slot() == Some(slot));
            let mut starts = planes
                .cartesian_product(dwords)
                .map(|(own, at)| own.span().start + 4 * at);
            starts.any(|start| self.reads.any(start..start + 4))
        };
        if self.is_inferred {
            let is_flat = |&slot: &u32| is_read(slot, &[constant]) && !is_read(slot, &deltas);
            let flat = Vec::from_iter((0..attributes).filter(is_flat));
            if !flat.is_empty() {
                invention.set(&["state", "fs", "flat"], flat);
            }
            self.outputs(invention);
        }

        // Each component runs across the viewport along X or Y, so that a texture is seen once.
        let (least, most) = match self.brief.attempt.values {
            0 => (0.05, 1.0),
            _ => resources.values.range(),
        };
        let mut values = Vec::new();
        for [x, y] in CORNERS {
            values.extend([2.0 * x - 1.0, 2.0 * y - 1.0, 0.5, 1.0]);
            for slot in 0..attributes {
                let shares = [[x, y, 1.0 - x, 1.0 - y], [y, x, 1.0 - y, x]][slot as usize % 2];
                values.extend(shares.map(|share| if share == 0.0 { least } else { most }));
            }
        }
        let mut vertices = toml! { type = "f32"  values = values };
        self.add_fields(resources, &mut vertices, 0..attributes, 1, 1 + attributes);
        invention.set(&["buffers", "vertices"], vertices);
        invention.set(&["draw", "input"], "vertices");
        invention.set(&["draw", "slots"], 1 + attributes);
        invention.set(&["draw", "topology"], "triangle-strip");
        invention.set(&["draw", "size"], self.viewport().to_vec());
        Ok(())
    }

    /// States what the shader writes besides colours, and whether it discards.
    fn outputs(&self, invention: &mut Invention) {
        let (program, entry) = (&self.chosen.shader.program, Entry::default());
        let dataflow = Dataflow::new(program, &entry);
        let mut writes = (0..program.instructions.len()).filter_map(|at| {
            let sent = dataflow.sent(at)?;
            let Message::Graphics(Graphics::TargetWrite(write)) = sent.message? else {
                return None;
            };
            let registers = sent.lengths[0].src0.0 + sent.lengths[0].src1.0;
            Some((
                write,
                (registers * program.isa.generation.grf_size().0 / 4) as usize,
            ))
        });
        let parts = writes
            .next_back()
            .map(|(write, dwords)| self.parts(write, dwords));
        let is_conditional = |own: &Instruction| {
            let is_write = matches!(own.opcode, Opcode::Sendc | Opcode::Sendsc);
            own.opcode == Opcode::Halt || is_write && own.predicate.is_some()
        };
        let kills = self
            .source
            .has(&["demote", "demote_if", "terminate", "terminate_if"])
            || program
                .instructions
                .iter()
                .any(|(_, own)| is_conditional(own));
        let flags = [
            ("kills", kills),
            ("computes_depth", parts.is_some_and(|own| own.depth)),
            ("computes_mask", parts.is_some_and(|own| own.mask)),
            ("computes_stencil", parts.is_some_and(|own| own.stencil)),
        ];
        for (key, _) in flags.into_iter().filter(|own| own.1) {
            invention.set(&["state", "fs", key], true);
        }
    }

    /// What a render target write of `dwords` holds. Before Xe2, only its length shows that.
    fn parts(&self, write: TargetWrite, dwords: usize) -> TargetParts {
        let generation = self.chosen.shader.program.isa.generation;
        let written = self.source.locations("outputs_written");
        let all = (0..8).map(|bits| TargetParts {
            depth: bits & 1 != 0,
            mask: bits & 2 != 0,
            stencil: bits & 4 != 0,
        });
        let misfit = |own: &TargetParts| {
            let places = write.places(generation, *own, &vec![0; dwords]);
            let named = [
                (own.depth, DEPTH),
                (own.mask, SAMPLE_MASK),
                (own.stencil, STENCIL),
            ];
            let departures = named.iter().filter(|own| own.0 != written.contains(&own.1));
            (
                places.is_none_or(|own| own.end != dwords),
                departures.count(),
            )
        };
        write
            .parts
            .or(all.min_by_key(misfit))
            .expect("there are candidates")
    }
}
