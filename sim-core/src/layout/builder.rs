//! Lays fields out one after another, as the table describes them.

use super::error::{LayoutError, in_range};
use super::field::Field;
use super::headers;
use super::map::Layout;
use crate::fields::table::{Order, Repeat};
use crate::fields::{Enable, FieldKind, Presence, Requirement, Size};
use crate::platform::{Capabilities, Generation};
use crate::size::{Bytes, Grfs, Units32};
use crate::stage::{SimdWidth, Stage};
use crate::state::PayloadState;

/// The lanes in each half of a fragment thread.
const HALF: u32 = 16;

pub(super) struct Builder<'a> {
    pub generation: Generation,
    state: &'a PayloadState,
    pub fields: Vec<Field>,
    next: Bytes,
    grf_start: Grfs,
    /// The half and the polygon that the next fields serve.
    half: Option<u32>,
    polygon: Option<u32>,
}

fn widths(caps: &Capabilities, stage: Stage) -> &'static [SimdWidth] {
    use SimdWidth::{Simd8, Simd16, Simd32};
    let widest = match stage {
        Stage::Vs | Stage::Tcs | Stage::Tes | Stage::Gs => caps.native_simd,
        Stage::Bs => Simd16,
        Stage::Fs | Stage::Cs | Stage::Task | Stage::Mesh => Simd32,
    };
    let all = &[Simd8, Simd16, Simd32];
    &all[all.partition_point(|&simd| simd < caps.native_simd)
        ..all.partition_point(|&simd| simd <= widest)]
}

impl<'a> Builder<'a> {
    /// Refuses a stage, a width or an enable that the generation lacks.
    pub fn new(generation: Generation, state: &'a PayloadState) -> Result<Self, LayoutError> {
        let builder = Self {
            generation,
            state,
            fields: Vec::new(),
            next: Bytes(0),
            grf_start: Grfs(0),
            half: None,
            polygon: None,
        };
        let (stage, simd) = (state.stage(), state.simd());
        match stage {
            Stage::Cs => {}
            Stage::Bs => builder
                .require(Requirement("bindless (ray-tracing) shaders", |caps| {
                    caps.has_ray_tracing
                }))?,
            _ if !generation.caps().has_3d_pipeline => {
                return Err(LayoutError::Removed {
                    what: "3D pipeline",
                    generation,
                    instead: "use the cs stage, or another platform",
                });
            }
            Stage::Task | Stage::Mesh => builder
                .require(Requirement("task or mesh shaders", |caps| {
                    caps.has_mesh_shading
                }))?,
            _ => {}
        }
        let allowed = widths(generation.caps(), stage);
        if !allowed.contains(&simd) {
            return Err(LayoutError::Width {
                generation,
                stage,
                simd,
                allowed,
            });
        }
        for enable in Enable::ALL {
            if let Some(requirement) = enable.requirement()
                && state.enable(enable) == Some(true)
            {
                builder.require(requirement)?;
            }
        }
        Ok(builder)
    }

    pub fn require(&self, Requirement(what, has): Requirement) -> Result<(), LayoutError> {
        let generation = self.generation;
        if has(generation.caps()) {
            return Ok(());
        }
        let first = Generation::first_with(has).expect("some generation has each capability");
        Err(LayoutError::TooOld {
            what,
            generation,
            first,
        })
    }

    fn is_enabled(&self, kind: FieldKind) -> bool {
        let is_on = |&enable| self.state.enable(enable) != Some(false);
        kind.enables().is_empty() || kind.enables().iter().any(is_on)
    }

    fn vertices(&self) -> u32 {
        match self.state {
            PayloadState::Tcs(payload) => payload.vertices_in,
            PayloadState::Gs(payload) => payload.vertices_in,
            _ => 1,
        }
    }

    fn size(&self, kind: FieldKind) -> Bytes {
        let (spec, caps) = (kind.spec(), self.generation.caps());
        let lanes = self.state.simd().lanes();
        let lanes = self.half.map_or(lanes, |_| lanes.min(HALF));
        let of_lanes = Bytes(lanes * spec.shape.elements_per_lane() * spec.element.size().0);
        match spec.size {
            Size::Lanes => of_lanes,
            Size::LanesInRegister => of_lanes.min(caps.grf_size),
            Size::Vertices => Bytes(self.vertices() * spec.element.size().0),
            Size::Fixed(size) => size,
            Size::Header if self.half.is_some() => Bytes(caps.grf_size.0 / 2),
            Size::Register | Size::Header => caps.grf_size,
            Size::Plane => Bytes(if caps.has_packed_planes { 12 } else { 16 }),
            Size::ReadLength => match spec.presence {
                Presence::Counted(length) => {
                    Units32(self.state.length(length).unwrap_or(0)).bytes()
                }
                _ => unreachable!("{kind} has no length in the state"),
            },
        }
    }

    /// Adds a field directly after the last one.
    pub fn pack(&mut self, kind: FieldKind) {
        let size = self.size(kind);
        let bytes = self.next..Bytes(self.next.0 + size.0);
        self.next = bytes.end;
        if !bytes.is_empty() {
            self.fields.push(Field {
                kind,
                bytes,
                half: self.half,
                polygon: self.polygon,
                parts: headers::parts(kind, size, self.half, self.generation.caps(), self.state),
                form: None,
            });
        }
    }

    /// Leaves the rest of the current register empty.
    fn end_register(&mut self) {
        self.next = self.next.grfs(self.generation).bytes(self.generation);
    }

    /// Adds a field that shares its last register with no other.
    pub fn place(&mut self, kind: FieldKind) {
        let start = self.next;
        self.pack(kind);
        self.end_register();
        if kind == FieldKind::PatchVertexHandles {
            let room = match self.state {
                // An instanced primitive's handles keep the room that separate primitives need.
                PayloadState::Gs(payload) => Grfs(payload.vertices_in),
                // A patch has room for 32 handles, however many vertices it has.
                _ => Bytes(32 * 4).grfs(self.generation),
            };
            self.next = Bytes(start.0 + room.bytes(self.generation).0);
        }
    }

    /// Fills a register with fields of one size, repeats it for each polygon, and goes on to the
    /// next register.
    pub fn per_polygon(&mut self, kinds: &[FieldKind]) {
        let (Some(&first), PayloadState::Fs(payload)) = (kinds.first(), self.state) else {
            return;
        };
        for register in kinds.chunks(self.generation.grf_size().get() / self.size(first).get()) {
            for polygon in 0..payload.polygons {
                self.polygon = Some(polygon);
                register.iter().for_each(|&kind| self.pack(kind));
                self.end_register();
            }
        }
        self.polygon = None;
    }

    /// Adds the fields of `order` that the state enables.
    pub fn fixed_payload(&mut self, order: Order) {
        let halves = self.state.simd().lanes().div_ceil(HALF);
        for &(repeat, kinds) in order {
            for &kind in kinds {
                if self.is_enabled(kind) {
                    self.repeat(repeat, kind, halves);
                }
            }
            self.end_register();
        }
        self.grf_start = self.next.grfs(self.generation);
    }

    fn repeat(&mut self, repeat: Repeat, kind: FieldKind, halves: u32) {
        match repeat {
            Repeat::Once => self.place(kind),
            Repeat::EachVertex => {
                (0..self.vertices()).for_each(|vertex| self.place(kind.numbered([vertex])))
            }
            Repeat::Half(half) | Repeat::PackedHalf(half) if half >= halves => {}
            Repeat::Half(half) => {
                self.half = Some(half);
                self.place(kind);
            }
            Repeat::PackedHalf(half) => {
                self.half = Some(half);
                self.pack(kind);
            }
            Repeat::BothHalves => {
                for half in 0..halves {
                    self.half = Some(half);
                    self.pack(kind);
                }
                self.end_register();
            }
            Repeat::EachPolygon => self.per_polygon(&[kind]),
        }
        self.half = None;
    }

    /// Adds a graphics stage's push constants, which follow its fixed payload.
    pub fn push_constants(&mut self) -> Result<(), LayoutError> {
        let length = self.state.push_constants();
        in_range(
            "the length of the push constants in 32-byte units",
            length.0,
            0,
            64,
        )?;
        self.place(FieldKind::PushConstants);
        Ok(())
    }

    pub fn finish(self) -> Result<Layout, LayoutError> {
        let (generation, stage) = (self.generation, self.state.stage());
        let (caps, needed) = (generation.caps(), self.next.grfs(generation));
        // Without variable GRF counts, only compute threads can have more than 128, and then little
        // is pushed.
        let available = if caps.has_variable_grfs {
            caps.max_grfs
        } else {
            Grfs(128)
        };
        if needed > available {
            return Err(LayoutError::TooLarge {
                generation,
                stage,
                needed,
                available,
            });
        }
        Ok(Layout {
            generation,
            stage,
            simd: self.state.simd(),
            fields: self.fields,
            grf_start: self.grf_start,
            first_free: needed,
        })
    }
}
