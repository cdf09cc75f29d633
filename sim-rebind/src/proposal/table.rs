//! Writes the hardware's layout as a proposal that changes nothing, for the user to edit.

use std::fmt::Write;

use eusim_core::layout::{Element, Field, FieldKind, Layout, PartKind};

const KEYS: &str = "\
# Edit this, and run a shader with `--set rebind.layout=FILE`. Fields come in the order of their
# entries. One that has no entry stays as the hardware has it, so to drop a field, change `source`.
#
# name      A field, or a list of them: attribute[N], attribute[1].x, barycentrics, *
# source    delivered; pulled or computed by the shader; or none
# keep      all; read, by the shader; defined, by the hardware; or a list of dwords, components or parts
# type      float or half; dword, word or byte
# lanes     each; or once, for a value that all lanes share
# align     hardware; register; or a number of bytes, such as 4 to pack the field behind the last
# optional  true leaves a field as it is where its entry cannot work
";

/// The name of an entry for a field, and for the others that differ only in slot or component.
fn family(kind: FieldKind) -> &'static str {
    match kind {
        FieldKind::Setup { .. } => "attribute[N]",
        _ => kind.spec().name,
    }
}

/// The text of a proposal with an entry for each family of the fields of `layout`.
pub fn table(platform: &str, layout: &Layout) -> String {
    let (stage, lanes) = (layout.stage, layout.simd.lanes());
    let mut text = format!("# The {stage} payload of {platform}, at SIMD{lanes}.\n{KEYS}");
    let mut written = Vec::new();
    for field in &layout.fields {
        let name = family(field.kind);
        if written.contains(&name) {
            continue;
        }
        written.push(name);
        let all = (layout.fields.iter()).filter(|other| family(other.kind) == name);
        let bytes: u32 = all.map(|other| other.size().0).sum();
        let register = field.bytes.start.0 / layout.generation.grf_size().0;
        let spec = field.kind.spec();
        let element = match spec.element {
            Element::Float => "float",
            Element::Dword | Element::DriverData => "dword",
            Element::Word | Element::BytePair => "word",
            Element::Byte => "byte",
        };
        let _ = write!(
            text,
            "\n# {bytes} bytes, from g{register} on{}\n[[field]]\nname = \"{name}\"\nstages = [\"{stage}\"]\n\
             source = \"delivered\"\nkeep = \"all\"\ntype = \"{element}\"\n",
            parts(field)
        );
        if spec.shape.elements_per_lane() > 0 {
            text += "lanes = \"each\"\n";
        }
        text += "align = \"hardware\"\n";
    }
    text
}

/// Lines of a comment that list a field's parts by their dwords.
fn parts(field: &Field) -> String {
    let parts = Vec::from_iter((field.parts.iter()).filter(|part| part.kind != PartKind::Reserved));
    let lines = parts.chunk_by(|a, b| a.dwords == b.dwords).map(|same| {
        let names = Vec::from_iter(same.iter().map(|part| part.kind.to_string())).join(", ");
        match (same[0].dwords.start, same[0].dwords.end - 1) {
            (first, last) if first == last => format!("\n#   dword {first}: {names}"),
            (first, last) => format!("\n#   dwords {first} to {last}: {names}"),
        }
    });
    lines.collect()
}
