//! The register map that `eusim layout` prints.
//!
//! With `--json`, `formats` describes each field:
//!
//! | Key | Value |
//! |---|---|
//! | `shape` | How elements belong to lanes: `uniform`, `per-lane`, `interleaved` (barycentrics), `per-component` (a register each for X to W), `per-subspan`, `indexed` (by vertex or sample) or `mixed` |
//! | `element` | `byte`, `byte-pair`, `word`, `dword`, `float` or `driver-data` |
//! | `parts` | The values packed in the field. A `reserved` dword is delivered as zero. |

use std::fmt;
use std::ops::Range;

use eusim_core::layout::{Element, Field, FieldKind, LaneShape, Layout, Part};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::{GeometryPayload, Stage};
use serde::Serialize;

use super::text::{Columns, count};

/// A run of bytes in the register file.
#[derive(Serialize)]
pub struct RegisterSpan {
    register: Grfs,
    /// The first byte's offset in that register.
    offset: Bytes,
    pub size: Bytes,
    /// The number of registers that the bytes touch.
    registers: Grfs,
}

impl RegisterSpan {
    pub fn new(generation: Generation, bytes: &Range<Bytes>) -> Self {
        let grf_size = generation.grf_size().0;
        let register = Grfs(bytes.start.0 / grf_size);
        Self {
            register,
            offset: Bytes(bytes.start.0 % grf_size),
            size: Bytes(bytes.end.0 - bytes.start.0),
            registers: Grfs(bytes.end.grfs(generation).0 - register.0),
        }
    }

    fn dword(&self) -> String {
        let dword = format!("g{}.{}", self.register.0, self.offset.0 / 4);
        match self.offset.0 % 4 {
            0 => dword,
            bytes => format!("{dword}+{bytes}"),
        }
    }
}

/// `g2`, `g2-g5`, or `g2.4` for what starts at a register's fifth dword. `g2.4+2` is two bytes on.
impl fmt::Display for RegisterSpan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Bytes(0) => write!(f, "g{}", self.register.0)?,
            _ => f.write_str(&self.dword())?,
        }
        if self.registers.0 > 1 {
            write!(f, "-g{}", self.register.0 + self.registers.0 - 1)?;
        }
        Ok(())
    }
}

#[derive(Serialize)]
pub struct LayoutReport {
    platform: String,
    generation: Generation,
    stage: Stage,
    simd: u32,
    grf_size: Bytes,
    grf_start: Grfs,
    first_free: Grfs,
    pulled_attributes: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    hypothetical: bool,
    fields: Vec<FieldRow>,
    /// The format of each of `fields`.
    formats: Vec<Format>,
}

/// How a field's bytes are divided.
#[derive(Serialize)]
struct Format {
    name: String,
    shape: LaneShape,
    element: Element,
    /// Every part, and not only those that the map lists.
    parts: Vec<PartRow>,
}

#[derive(Serialize)]
struct FieldRow {
    name: String,
    #[serde(flatten)]
    place: RegisterSpan,
    half: Option<u32>,
    polygon: Option<u32>,
    /// How a proposed layout changes the field.
    #[serde(skip_serializing_if = "Option::is_none")]
    form: Option<String>,
    parts: Vec<PartRow>,
}

#[derive(Serialize)]
struct PartRow {
    name: String,
    #[serde(flatten)]
    place: RegisterSpan,
    /// The part's highest and lowest bit, as in `31:27`.
    bits: Option<String>,
}

impl LayoutReport {
    pub fn new(platform: &str, layout: &Layout, pulled_attributes: u32) -> Self {
        Self {
            platform: platform.to_owned(),
            generation: layout.generation,
            stage: layout.stage,
            simd: layout.simd.lanes(),
            grf_size: layout.generation.grf_size(),
            grf_start: layout.grf_start,
            first_free: layout.first_free,
            pulled_attributes,
            hypothetical: false,
            fields: layout
                .fields
                .iter()
                .map(|field| FieldRow::new(layout, field))
                .collect(),
            formats: layout
                .fields
                .iter()
                .map(|field| Format::new(layout, field))
                .collect(),
        }
    }

    pub fn hypothetical(self, hypothetical: bool) -> Self {
        Self {
            hypothetical,
            ..self
        }
    }
}

impl Format {
    fn new(layout: &Layout, field: &Field) -> Self {
        let (spec, parts) = (field.kind.spec(), field.parts.iter());
        let delivered = parts.filter(|part| !part.is_withheld);
        Self {
            name: field.kind.to_string(),
            shape: spec.shape,
            element: spec.element,
            parts: delivered
                .map(|part| PartRow::new(layout, field, part))
                .collect(),
        }
    }
}

impl PartRow {
    fn new(layout: &Layout, field: &Field, part: &Part) -> Self {
        let bits = part.bits;
        Self {
            name: part.kind.to_string(),
            place: RegisterSpan::new(layout.generation, &field.bytes_of(part)),
            bits: (bits.width() < u32::BITS).then(|| format!("{}:{}", bits.high, bits.low)),
        }
    }
}

impl FieldRow {
    fn new(layout: &Layout, field: &Field) -> Self {
        let parts = field
            .listed_parts()
            .map(|part| PartRow::new(layout, field, part));
        Self {
            name: field.kind.to_string(),
            place: RegisterSpan::new(layout.generation, &field.bytes),
            half: field.half,
            polygon: field.polygon,
            form: form(field),
            parts: parts.collect(),
        }
    }
}

/// How a proposed layout changes a field, in a few words.
pub fn form(field: &Field) -> Option<String> {
    let form = field.form.as_ref()?;
    let kept = form.places.iter().flatten().count() as u32;
    let delivered = field.size().0 / field.delivered_element().0;
    let is_once = delivered < kept || field.kind == FieldKind::LocalIndex && delivered == 1;
    let share =
        (kept < form.places.len() as u32 && field.kind != FieldKind::LocalIndex).then(|| {
            let (kept, whole) = (kept * field.whole_element().0, form.whole.size().0);
            format!("{} of {} dwords", kept.div_ceil(4), whole.div_ceil(4))
        });
    let narrowed = form.narrowed.map(|own| format!("{own:?}").to_lowercase());
    let words = [share, is_once.then(|| "once".to_owned()), narrowed];
    Some(Vec::from_iter(words.into_iter().flatten()).join(", "))
}

impl fmt::Display for LayoutReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            platform,
            generation,
            stage,
            simd,
            ..
        } = self;
        let grf_size = self.grf_size.0;
        writeln!(
            f,
            "{stage} at SIMD{simd} on {platform} ({generation}, {grf_size}-byte registers)\n"
        )?;

        let shown = if *stage == Stage::Fs { 5 } else { 3 };
        let mut table = Columns::new();
        table.row(&["Register", "Field", "Bytes", "Half", "Polygon"][..shown]);
        for field in &self.fields {
            let index = |index: Option<u32>| index.map_or_else(String::new, |i| i.to_string());
            let (place, size) = (field.place.to_string(), field.place.size.0.to_string());
            table.row(
                &[
                    place,
                    match &field.form {
                        Some(form) => format!("{} ({form})", field.name),
                        None => field.name.clone(),
                    },
                    size,
                    index(field.half),
                    index(field.polygon),
                ][..shown],
            );
            for PartRow { name, place, bits } in &field.parts {
                let bits = bits
                    .as_ref()
                    .map_or_else(String::new, |bits| format!(" [{bits}]"));
                table.row([
                    format!("  {}", place.dword()),
                    format!("  {name}{bits}"),
                    place.size.0.to_string(),
                ]);
            }
        }
        writeln!(f, "{table}")?;

        let mut facts = Columns::new();
        match self.hypothetical {
            true => facts.fact("Hardware", "HYPOTHETICAL: no GPU delivers this layout"),
            false => facts.fact("GRF start", format!("g{}", self.grf_start.0)),
        };
        facts.fact("First free", format!("g{}", self.first_free.0));
        if self.pulled_attributes > 0 {
            let attributes = count(self.pulled_attributes, "attribute");
            let limit = GeometryPayload::PUSH_LIMIT.0;
            facts.fact(
                "Pulled",
                format!("{attributes} of each vertex, as Mesa pushes {limit} registers at most"),
            );
        }
        facts.fmt(f)
    }
}
