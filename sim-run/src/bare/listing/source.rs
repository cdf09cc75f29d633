//! What a log says about a shader's source: its NIR, and the maps that follow that.

use std::ops::Range;

use eusim_core::layout::{Component, FieldKind, plane_dwords};
use eusim_core::platform::Generation;
use eusim_core::state::{Enable, Stage};
use eusim_isa::container::Shader;
use eusim_isa::nir::{Components, Instruction, Nir};

// The values of Mesa's `gl_varying_slot`.
const POSITION: u32 = 0;
const FACE: u32 = 24;
/// Point size, layer and viewport, which share the VUE's header.
const OF_HEADER: [u32; 3] = [12, 22, 23];
const CLIP_DISTANCES: [u32; 2] = [17, 18];
/// Mesa pushes at most this many slots of a patch.
const MOST_PUSHED_OF_PATCH: u32 = 32;

pub struct Source<'a> {
    /// Empty if the log has no NIR for the shader.
    text: &'a str,
    /// `None` also for the syntax of Mesa 22.3, of which only the header is read.
    pub nir: Option<Nir<'a>>,
}

/// A part of a payload field that the NIR loads.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Load {
    pub field: FieldKind,
    /// The part's bytes in the field, or its quarter if the field has a vector for each component.
    pub part: Part,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Part {
    Bytes(Range<usize>),
    Component(usize),
}

impl<'a> Source<'a> {
    pub fn of(shader: &'a Shader) -> Self {
        let texts = shader.listing.as_ref().map(|listing| &listing.nir);
        let text = texts.and_then(|own| own.first()).map_or("", |own| &**own);
        let nir = Nir::parse(text);
        Self { text, nir }
    }

    /// The value of a key of the NIR's header or of a map. Mesa 22.3 has spaces for underscores.
    pub fn fact(&self, key: &str) -> Option<&'a str> {
        self.text.lines().find_map(|line| {
            let (name, value) = line.split_once(": ")?;
            (name.split(['_', '-', ' ']).eq(key.split('_'))).then_some(value)
        })
    }

    pub fn number(&self, key: &str) -> Option<u32> {
        self.fact(key)?.parse().ok()
    }

    /// The number that follows `before` on the first line that has `title`.
    pub fn number_after(&self, title: &str, before: &str) -> Option<u32> {
        let line = self.text.lines().find(|line| line.contains(title))?;
        let mut digits = line
            .split_once(before)?
            .1
            .split(|c: char| !c.is_ascii_digit());
        digits.next()?.parse().ok()
    }

    /// The slots of the stage's `Input` or `Output` map.
    pub fn slots(&self, side: &str) -> Option<u32> {
        self.number_after(&format!("S {side} "), "map (")
    }

    pub fn mentions(&self, words: &str) -> bool {
        self.text.contains(words)
    }

    pub fn intrinsics(&self) -> impl Iterator<Item = &Instruction<'a>> {
        let all = self.nir.iter().flat_map(|nir| &nir.instructions);
        all.filter(|own| own.is_intrinsic)
    }

    pub fn has(&self, names: &[&str]) -> bool {
        self.intrinsics().any(|own| names.contains(&own.name))
    }

    pub fn locations(&self, key: &str) -> Vec<u32> {
        self.nir
            .as_ref()
            .map_or(Vec::new(), |nir| nir.locations(key))
    }

    /// The type and the binding of each sampler or image that is declared, as in `samplerCube` and 2.
    pub fn textures(&self) -> impl Iterator<Item = (&'a str, Option<u8>)> {
        let declarations = self.text.lines().filter(|own| own.starts_with("decl_var "));
        declarations.filter_map(|line| {
            let is_type = |word: &&str| {
                let word = word.trim_start_matches(['u', 'i']);
                ["sampler", "texture", "mage"]
                    .iter()
                    .any(|own| word.starts_with(own))
            };
            let ty = line.split(' ').skip(2).find(is_type)?;
            let binding = line.trim_end_matches(')').rsplit(' ').next()?;
            Some((ty, binding.parse().ok()))
        })
    }

    /// The optional fields of a fragment thread that the NIR's loads need.
    pub fn fragment_enables(&self) -> Vec<Enable> {
        use Enable::*;
        let enables = self.intrinsics().flat_map(|own| {
            let is_linear = own.index("interp_mode") == Some("INTERP_MODE_NOPERSPECTIVE");
            match (own.name, is_linear) {
                ("load_barycentric_pixel", false) => &[PerspPixel][..],
                ("load_barycentric_centroid", false) => &[PerspCentroid],
                ("load_barycentric_sample", false) => &[PerspSample],
                ("load_barycentric_pixel", true) => &[LinearPixel],
                ("load_barycentric_centroid", true) => &[LinearCentroid],
                ("load_barycentric_sample", true) => &[LinearSample],
                ("load_frag_coord", _) => &[SourceDepth, SourceW],
                ("load_frag_coord_z", _) => &[SourceDepth],
                ("load_frag_coord_w" | "load_frag_coord_w_rcp", _) => &[SourceW],
                ("load_sample_pos" | "load_sample_pos_or_center", _) => &[PositionOffsets],
                ("load_sample_mask_in" | "load_coverage_mask_intel", _) => &[SampleMask],
                _ => &[],
            }
        });
        enables.copied().collect()
    }

    /// Each way in which the locations that a fragment shader reads may be numbered as attributes.
    /// Mesa keeps their order, but for the clip distances and the header, which a VUE has first.
    pub fn numberings(&self) -> Vec<Vec<Option<u32>>> {
        let of_primitive = self.locations("per_primitive_inputs");
        let mut read = self.locations("inputs_read");
        read.retain(|own| ![POSITION, FACE].contains(own) && !of_primitive.contains(own));
        let has_header = read.extract_if(.., |own| OF_HEADER.contains(own)).count() > 0;
        let in_order = Vec::from_iter(read.into_iter().map(Some));
        let mut clip_first = in_order.clone();
        clip_first.sort_by_key(|own| !own.is_some_and(|own| CLIP_DISTANCES.contains(&own)));
        let mut all = Vec::from_iter(self.printed_numbering());
        for order in [in_order, clip_first] {
            all.extend(has_header.then(|| [&[None], &order[..]].concat()));
            all.push(order);
        }
        itertools::Itertools::unique(all.into_iter()).collect()
    }

    /// The numbering that Mesa 26 prints, in lines such as `[33]: 1 (VARYING_SLOT_VAR1)`.
    fn printed_numbering(&self) -> Option<Vec<Option<u32>>> {
        let (_, lines) = self.text.split_once("\nURB setup:\n")?;
        let mut numbering = Vec::new();
        for line in lines.lines().map_while(|line| line.strip_prefix('[')) {
            let (location, rest) = line.split_once("]: ")?;
            let slot = usize::from(rest.split(' ').next()?.parse::<u8>().ok()?);
            numbering.resize(numbering.len().max(slot + 1), None);
            numbering[slot] = location.trim().parse().ok();
        }
        Some(numbering)
    }

    /// What the NIR loads from the push constants and the pushed inputs, as far as the loads' results
    /// are used. `numbering` has the location of each of a fragment shader's attributes.
    pub fn loads(
        &self,
        generation: Generation,
        stage: Stage,
        numbering: &[Option<u32>],
    ) -> Vec<Load> {
        let Some(nir) = &self.nir else {
            return Vec::new();
        };
        let used = nir
            .instructions
            .iter()
            .zip(nir.uses(|_, _| Components::ALL));
        let loads = used.flat_map(|(instruction, used)| {
            let one = move |own| load(nir, instruction, own, generation, stage, numbering);
            used.each().filter_map(one)
        });
        itertools::Itertools::unique(loads).collect()
    }

    /// The end of the push constants that the NIR loads, at constant offsets or not.
    pub fn pushed_end(&self) -> u32 {
        let ends = self
            .intrinsics()
            .filter(|own| is_push(own))
            .filter_map(|own| {
                let size = own.result.map(|own| own.bit_size / 8 * own.components)?;
                let fixed = self
                    .nir
                    .as_ref()?
                    .constant(own, 0)
                    .map(|at| at.saturating_add(size));
                own.number("base")?
                    .checked_add(fixed.or(own.number("range"))?)
            });
        ends.max().unwrap_or(0)
    }
}

fn is_push(instruction: &Instruction) -> bool {
    matches!(
        instruction.name,
        "load_push_data_intel" | "load_push_constant"
    )
}

/// Where one component of an instruction's result comes from, if that is the payload.
fn load(
    nir: &Nir,
    instruction: &Instruction,
    component: u32,
    generation: Generation,
    stage: Stage,
    numbering: &[Option<u32>],
) -> Option<Load> {
    let offset = nir.constant(instruction, instruction.sources.len().checked_sub(1)?)?;
    let base = instruction
        .number("base")
        .unwrap_or(0)
        .checked_add(offset)?;
    let first = instruction.number("component").unwrap_or(0);
    let dword = base
        .checked_mul(4)?
        .checked_add(first.checked_add(component)?)?;
    let of_entry = |field, dword: u32| Load {
        field,
        part: Part::Component(dword as usize % 4),
    };
    let [constant, deltas @ ..] = plane_dwords(generation.caps());
    let of_plane = |component: u32, dword: usize| {
        let slot = numbering.iter().position(|&own| own == Some(base))? as u32;
        let component = *Component::ALL.get(component as usize)?;
        Some(Load {
            field: FieldKind::Setup { slot, component },
            part: Part::Bytes(4 * dword..4 * dword + 4),
        })
    };
    match (instruction.name, stage) {
        _ if is_push(instruction) => {
            let size = instruction.result?.bit_size.div_ceil(8) as usize;
            let start = base as usize + size * component as usize;
            Some(Load {
                field: FieldKind::PushConstants,
                part: Part::Bytes(start..start + size),
            })
        }
        ("load_input", Stage::Vs) => {
            Some(of_entry(FieldKind::Attribute { slot: dword / 4 }, dword))
        }
        ("load_input" | "load_per_vertex_input", Stage::Tes) if base < MOST_PUSHED_OF_PATCH => {
            Some(of_entry(
                FieldKind::PatchAttribute { slot: dword / 4 },
                dword,
            ))
        }
        ("load_attribute_payload_intel", Stage::Tes) => {
            let dword = base / 4 + component;
            Some(of_entry(
                FieldKind::PatchAttribute { slot: dword / 4 },
                dword,
            ))
        }
        // A geometry shader with several invocations pulls even what is pushed.
        ("load_per_vertex_input", Stage::Gs) if nir.fact("invocations") == Some("1") => {
            let (vertex, slot) = (nir.constant(instruction, 0)?, dword / 4);
            Some(of_entry(FieldKind::VertexAttribute { vertex, slot }, dword))
        }
        ("load_input", Stage::Fs) => of_plane(first + component, constant),
        ("load_interpolated_input", Stage::Fs) => of_plane(first + component, deltas[0]),
        ("load_fs_input_interp_deltas", Stage::Fs) => of_plane(
            first,
            *[constant, deltas[1], deltas[0]].get(component as usize)?,
        ),
        _ => None,
    }
}
