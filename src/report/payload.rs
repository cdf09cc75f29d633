//! A payload's map, with what a shader reads of it.

use std::fmt;
use std::ops::Range;

use eusim_core::layout::{Choices, Dimension, FieldKind, Layout};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::Program;
use eusim_isa::analysis::Pressure;
use eusim_isa::container::Shader;
use eusim_isa::container::ze_info::{ArgumentType, KernelInfo};
use serde::Serialize;

use super::layout::RegisterSpan;
use super::text::{Columns, address, list};

/// Named bytes of the register file.
pub struct Region {
    pub name: String,
    pub bytes: Range<Bytes>,
    /// Whether the kernel's prologue fills the bytes, and not the dispatcher.
    pub loaded: bool,
    parts: Vec<Region>,
}

impl Region {
    fn new(name: impl ToString, bytes: Range<Bytes>) -> Self {
        Self {
            name: name.to_string(),
            bytes,
            loaded: false,
            parts: Vec::new(),
        }
    }

    fn overlaps(&self, bytes: &Range<Bytes>) -> bool {
        self.bytes.start < bytes.end && bytes.start < self.bytes.end
    }

    /// Whether this region is delivered, and the prologue then loads one of `all` in its place.
    pub fn is_replaced(&self, all: &[Self]) -> bool {
        !self.loaded && (all.iter()).any(|other| other.loaded && other.overlaps(&self.bytes))
    }

    /// r0, with the values that it has in the shader's stage, if that is known.
    pub fn header(shader: &Shader) -> Self {
        let generation = shader.program.isa.generation;
        let plainest = shader.stage.zip(shader.simd).and_then(|(stage, simd)| {
            let choices = Choices::parse(generation, stage, simd, "").ok()?;
            Layout::new(generation, &choices.state).ok()
        });
        Self {
            parts: plainest
                .map_or_else(Vec::new, |layout| Self::delivered(&layout).remove(0).parts),
            ..Self::new(FieldKind::Header, Bytes(0)..generation.grf_size())
        }
    }

    /// What the dispatcher delivers.
    fn delivered(layout: &Layout) -> Vec<Self> {
        let several_halves = layout.fields.iter().any(|field| field.half > Some(0));
        let several_polygons = layout.fields.iter().any(|field| field.polygon > Some(0));
        let regions = layout.fields.iter().map(|field| {
            let mut region = Self::new(field.kind, field.bytes.clone());
            if let Some(half) = field.half.filter(|_| several_halves) {
                region.name += &format!(", half {half}");
            }
            if let Some(polygon) = field.polygon.filter(|_| several_polygons) {
                region.name += &format!(", polygon {polygon}");
            }
            let parts = field.listed_parts();
            region.parts = parts
                .map(|part| Self::new(part.kind, field.bytes_of(part)))
                .collect();
            region
        });
        regions.collect()
    }

    /// Where one of IGC's kernels has its per-thread and its cross-thread data, once its prologue,
    /// if it has one, has run.
    pub fn declared(generation: Generation, info: &KernelInfo) -> Vec<Self> {
        // No thread has more registers, whatever the metadata says.
        let limit = Grfs(256).bytes(generation).0;
        let span = |base: Bytes, offset: Bytes, size: Bytes| {
            let start = base.0.saturating_add(offset.0).min(limit);
            Bytes(start)..Bytes(start.saturating_add(size.0).min(limit))
        };
        let blocks = [
            (
                FieldKind::PerThreadData,
                info.per_thread_size(),
                &info.per_thread_payload_arguments,
            ),
            (
                FieldKind::CrossThreadData,
                info.cross_thread_size(),
                &info.payload_arguments,
            ),
        ];
        // Each dimension of the local IDs takes whole registers.
        let dimension_size = Bytes(info.execution_env.simd_size.min(32) * 2)
            .grfs(generation)
            .bytes(generation);
        let mut base = generation.grf_size();
        let mut regions = Vec::new();
        for (kind, size, arguments) in blocks {
            // Inline data has a register to itself, even where it fills only half of one.
            let inline = info
                .execution_env
                .inline_data_payload_size
                .min(generation.grf_size());
            let gap = match kind {
                FieldKind::CrossThreadData => {
                    inline.grfs(generation).bytes(generation).0 - inline.0
                }
                _ => 0,
            };
            let placed = |offset: Bytes| {
                Bytes(
                    offset
                        .0
                        .saturating_add(if offset >= inline { gap } else { 0 }),
                )
            };
            let size = if size > inline { placed(size) } else { size };
            let mut block = Self::new(kind, span(base, Bytes(0), size));
            block.loaded = !generation.caps().has_compute_push;
            for argument in arguments {
                let bytes = span(base, placed(argument.offset), argument.size);
                if argument.arg_type == ArgumentType::LocalId {
                    let ids = Dimension::ALL.map(|dimension| {
                        let offset = Bytes(dimension as u32 * dimension_size.0);
                        Self::new(
                            FieldKind::LocalId(dimension),
                            span(bytes.start, offset, dimension_size),
                        )
                    });
                    block
                        .parts
                        .extend(ids.into_iter().filter(|id| id.overlaps(&bytes)));
                } else if !bytes.is_empty() {
                    let kind = argument.arg_type.name();
                    let name = match (argument.arg_index, &argument.arg_type) {
                        (None, _) => kind.to_owned(),
                        (Some(index), ArgumentType::ByValue | ArgumentType::ByPointer) => {
                            info.argument_name(index)
                        }
                        (Some(index), _) => format!("{kind}({})", info.argument_name(index)),
                    };
                    block.parts.push(Self::new(name, bytes));
                }
            }
            base = block.bytes.end.grfs(generation).bytes(generation);
            // The walker pushes a register of per-thread data even where the kernel has none.
            if !block.loaded {
                base = base.max(Grfs(2).bytes(generation));
            }
            if !block.bytes.is_empty() {
                regions.push(block);
            }
        }
        regions
    }

    /// The layout's fields, then what the prologue loads. The metadata, where there is any, names
    /// the values that the kernel expects in each.
    pub fn of_dispatch(
        layout: &Layout,
        loaded: &[Range<Bytes>],
        info: Option<&KernelInfo>,
    ) -> Vec<Self> {
        let mut regions = Self::delivered(layout);
        let declared = info.map_or_else(Vec::new, |info| Self::declared(layout.generation, info));
        for load in loaded.iter().filter(|load| !load.is_empty()) {
            let load_of = |name: &str, bytes| Self {
                loaded: true,
                ..Self::new(name, bytes)
            };
            if declared.is_empty() {
                regions.push(load_of("data", load.clone()));
            }
            for Self { name, bytes, .. } in declared.iter().filter(|block| block.overlaps(load)) {
                regions.push(load_of(
                    name,
                    bytes.start.max(load.start)..bytes.end.min(load.end),
                ));
            }
        }
        for value in declared.into_iter().flat_map(|block| block.parts) {
            // From the last, because a load replaces what was delivered.
            let holder = regions
                .iter_mut()
                .rev()
                .find(|region| region.overlaps(&value.bytes));
            if let Some(holder) = holder.filter(|holder| holder.name != value.name) {
                holder.parts.push(value);
            }
        }
        regions
    }

    /// Each run of registers after r0 that the code reads before it writes them.
    pub fn inputs(generation: Generation, pressure: &Pressure) -> Vec<Self> {
        let bytes =
            |first: u32, last: u32| Grfs(first).bytes(generation)..Grfs(last + 1).bytes(generation);
        let read: Vec<u32> = (1..256)
            .filter(|&grf| pressure.last_use(bytes(grf, grf)).is_some())
            .collect();
        let runs = read.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| Self::new("input", bytes(run[0], run[run.len() - 1])))
            .collect()
    }
}

#[derive(Serialize)]
pub struct PayloadMap(Vec<Row>);

#[derive(Serialize)]
struct Row {
    name: String,
    #[serde(flatten)]
    place: RegisterSpan,
    loaded: bool,
    /// The bytes that the code can read, unless the prologue moves the field away or replaces it.
    bytes_read: Option<Bytes>,
    /// The offset of the last instruction that needs the field.
    last_use: Option<Bytes>,
    parts: Vec<Row>,
}

impl PayloadMap {
    pub fn new(regions: &[Region], program: &Program, pressure: &Pressure) -> Self {
        let rows = regions.iter().map(|region| {
            let is_replaced = region.is_replaced(regions);
            let last_use = pressure
                .last_use(region.bytes.clone())
                .filter(|_| !is_replaced);
            Row {
                name: region.name.clone(),
                place: RegisterSpan::new(program.isa.generation, &region.bytes),
                loaded: region.loaded,
                bytes_read: (!is_replaced).then(|| pressure.bytes_read(region.bytes.clone())),
                last_use: last_use.map(|index| program.instructions[index.get()].0),
                parts: Self::new(&region.parts, program, pressure).0,
            }
        });
        Self(rows.collect())
    }

    /// Each field's registers, name, size, bytes read, last use and contents.
    pub fn rows(&self) -> impl Iterator<Item = [String; 6]> {
        self.0.iter().map(|row| {
            [
                row.place.to_string(),
                format!("{}{}", if row.loaded { "loaded " } else { "" }, row.name),
                row.place.size.0.to_string(),
                match row.bytes_read {
                    None => "moved".to_owned(),
                    Some(Bytes(0)) => "never".to_owned(),
                    Some(bytes) => bytes.0.to_string(),
                },
                row.last_use.map(address).unwrap_or_default(),
                row.contents(),
            ]
        })
    }
}

impl Row {
    fn contents(&self) -> String {
        // A name can come several times, as a structure's does for each member.
        let (mut read, mut unread) = (Vec::new(), Vec::new());
        for Self { name, .. } in &self.parts {
            let is_read = self
                .parts
                .iter()
                .any(|part| part.name == *name && part.last_use.is_some());
            let names = if is_read { &mut read } else { &mut unread };
            if !names.contains(&name) {
                names.push(name);
            }
        }
        let read = (!read.is_empty()).then(|| list(read));
        let unread = (!unread.is_empty()).then(|| format!("never read: {}", list(unread)));
        read.into_iter()
            .chain(unread)
            .collect::<Vec<_>>()
            .join("\n")
    }
}

impl fmt::Display for PayloadMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut table = Columns::new();
        table.row(["Register", "Payload", "Bytes", "Read", "Last use", "Holds"]);
        self.rows().for_each(|row| table.row(row));
        table.fmt(f)
    }
}
