//! Writes the vertex shader that feeds a program which has none.
//!
//! Its attribute 0 is the position, and the others are the vectors of the first stage's inputs, in order.

use std::fmt::Write;

use regex_lite::Regex;

use super::super::interface::{Input, Scalar, Shape};
use super::{Shaders, types};
use crate::compile::mesa::Profile;

/// The attributes that OpenGL has beside the position.
pub const ATTRIBUTES: u32 = 15;

/// A shader that can stand before any other in a pipeline, since it writes every location.
pub const ANY: &str = "#version 450
    out gl_PerVertex { vec4 gl_Position; };
    layout(location = 0) in vec4 eusim_position;
    layout(location = 0) out vec4 every[32];
    void main() {
        gl_Position = eusim_position;
        for (int i = 0; i < 32; i++) every[i] = 0.5 + 0.45 * eusim_position;
    }";

/// A shader whose outputs are the inputs, by name or by location.
pub fn text(shaders: &Shaders, inputs: &[Input]) -> String {
    let int64 = "#extension GL_ARB_gpu_shader_int64 : enable";
    let (version, taken, given) = match (shaders.profile(), &shaders.versions()[..]) {
        (Profile::Es, [(100, _), ..]) => ("100".to_owned(), "attribute", "varying"),
        (Profile::Es, [(number, _), ..]) => (format!("{number} es"), "in", "out"),
        (Profile::Compatibility, _) => (format!("450 compatibility\n{int64}"), "in", "out"),
        _ => (format!("450\n{int64}"), "in", "out"),
    };
    let mut head = format!("#version {version}\n");
    if shaders.text(None).is_empty() {
        head += "out gl_PerVertex { vec4 gl_Position; };\n";
    }
    let vectors: u32 = inputs.iter().map(Input::vectors).sum();
    for index in 0..=vectors.min(ATTRIBUTES) {
        let _ = writeln!(head, "{taken} vec4 {};", attribute(index));
    }
    let mut body = format!("gl_Position = {};\n", attribute(0));
    let (mut vector, mut blocks) = (0, Vec::new());
    for input in inputs {
        let name = match (input.name.as_str(), input.name.split_once('.')) {
            ("gl_Color", _) => "gl_FrontColor".to_owned(),
            ("gl_SecondaryColor", _) => "gl_FrontSecondaryColor".to_owned(),
            (name, _) if name.starts_with("gl_") => name.to_owned(),
            (_, Some((block, member))) => {
                if !blocks.contains(&block) {
                    blocks.push(block);
                    head += &block_like(&shaders.text(Some(shaders.0[0].0)), block);
                }
                format!("eusim_{block}.{member}")
            }
            (name, None) => {
                let at = input
                    .location
                    .map(|own| format!("layout(location = {own}) "));
                let flat = if input.shape.scalar == Scalar::FLOAT {
                    ""
                } else {
                    "flat "
                };
                let array = input.elements.map(|count| format!("[{count}]"));
                let (at, array) = (at.unwrap_or_default(), array.unwrap_or_default());
                let ty = types::glsl(input.shape);
                let _ = writeln!(head, "{at}{flat}{given} {ty} {name}{array};");
                name.to_owned()
            }
        };
        let columns = input.shape.columns;
        let ty = types::glsl(Shape {
            columns: 1,
            ..input.shape
        });
        for own in 0..input.vectors() {
            let element = input.elements.map(|_| format!("[{}]", own / columns));
            let column = (columns > 1).then(|| format!("[{}]", own % columns));
            let indices = String::from_iter(element.into_iter().chain(column));
            // The linker would merge two varyings that are copies of one attribute.
            let scale = 1.0 - 0.125 * (vector / ATTRIBUTES) as f32;
            let value = attribute(1 + vector % ATTRIBUTES);
            let _ = writeln!(body, "{name}{indices} = {ty}({value} * {scale:?});");
            vector += 1;
        }
    }
    format!("{head}void main() {{\n{body}}}\n")
}

pub fn attribute(index: u32) -> String {
    match index {
        0 => "eusim_position".to_owned(),
        _ => format!("eusim_attribute{index}"),
    }
}

/// An output block with the members of an input block of `text`. Without one, linking fails.
fn block_like(text: &str, block: &str) -> String {
    let name = regex_lite::escape(block);
    let pattern = Regex::new(&format!(
        r"(layout\s*\([^)]*\)\s*)?\bin\s+{name}\s*(\{{[^}}]*\}})"
    ));
    let found = pattern.ok().and_then(|pattern| pattern.captures(text));
    found.map_or(String::new(), |found| {
        let layout = found.get(1).map_or("", |own| own.as_str());
        format!("{layout}out {block} {} eusim_{block};\n", &found[2])
    })
}
