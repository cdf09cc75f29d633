//! Makes Mesa pull a shader's uniforms, for which it has no switch.
//!
//! Mesa pushes only from the first 64 registers of a uniform block (`brw_nir_analyze_ubo_ranges`).
//! So the uniforms go in a block with 4 KiB of padding. With the padding last they are pushed, and
//! with it first the same code pulls them.

use std::io::Write;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

const PADDING: &str = "vec4 eusim_padding[256];";
/// What the uniforms of the other stages are renamed with, since a block's member cannot share a
/// name with them.
const OTHER_STAGE: &str = "_other";

/// A `.shader_test` with one stage's uniforms pushed, and the same with them pulled.
pub fn variants(test: &str, stage: &str) -> Result<[String; 2]> {
    let (section, suffix) = match stage {
        "vs" => ("[vertex shader]", "vert"),
        "fs" => ("[fragment shader]", "frag"),
        _ => bail!("`rebind.stage` must be vs or fs"),
    };
    let (before, rest) = test.split_once(section).context("it has no such stage")?;
    ensure!(!rest.contains(section), "the stage has several sources");
    let (source, after) = rest.split_at(rest.find("\n[").unwrap_or(rest.len()));
    let required = before
        .lines()
        .find_map(|line| line.strip_prefix("GLSL >= "));
    let version = required.unwrap_or("1.10").trim().replace('.', "");
    let source = match source.contains("#version") {
        true => preprocessed(source.trim_start(), suffix)?,
        false => preprocessed(&format!("#version {version}\n{source}"), suffix)?,
    };
    let (directives, code): (Vec<_>, Vec<_>) = (source.lines())
        .filter(|line| !line.starts_with("#line"))
        .partition(|line| line.starts_with('#'));
    let code = code.join("\n");

    let (mut members, mut names, mut statements) = (String::new(), Vec::new(), String::new());
    for statement in code.split_inclusive(';') {
        let start = statement.rfind('}').map_or(0, |brace| brace + 1);
        let declaration = statement[start..].trim_start().strip_prefix("uniform ");
        let is_plain = |own: &&str| {
            !["sampler", "image", "{", "="]
                .iter()
                .any(|word| own.contains(word))
        };
        let Some(declaration) = declaration.filter(is_plain) else {
            statements += statement;
            continue;
        };
        statements += &statement[..start];
        let declarators = declaration
            .split(',')
            .filter_map(|own| words(own.split('[').next()?).last());
        let declared = Vec::from_iter(declarators);
        // The linker gives no room to a plain uniform that is never named again.
        if declared
            .iter()
            .any(|name| words(&code).filter(|own| own == name).count() > 1)
        {
            members += declaration;
            names.extend(declared);
        }
    }
    ensure!(!names.is_empty(), "the stage has no plain uniform");
    let [before, after] = [before, after].map(|text| renamed(text, &names));
    let directives = directives.join("\n");
    let blocks = [
        format!("{members} {PADDING}"),
        format!("{PADDING} {members}"),
    ];
    Ok(blocks.map(|block| {
        format!(
            "{before}{section}\n{directives}\n#extension GL_ARB_uniform_buffer_object : enable\n\
             layout(std140) uniform Constants {{ {block} }};\n{statements}\n{after}"
        )
    }))
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|own| !is_word(own))
        .filter(|own| !own.is_empty())
}

fn renamed(text: &str, names: &[&str]) -> String {
    let pieces = text.split_inclusive(|own| !is_word(own)).map(|piece| {
        let (word, rest) = piece.split_at(piece.trim_end_matches(|own| !is_word(own)).len());
        let suffix = if names.contains(&word) {
            OTHER_STAGE
        } else {
            ""
        };
        format!("{word}{suffix}{rest}")
    });
    pieces.collect()
}

fn preprocessed(source: &str, suffix: &str) -> Result<String> {
    let mut command = Command::new("glslangValidator");
    command.args(["-E", "--stdin", "-S", suffix]);
    let child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn();
    let mut child = child.context("cannot run glslangValidator")?;
    (child.stdin.take().context("no pipe")?).write_all(source.as_bytes())?;
    let output = child.wait_with_output()?;
    ensure!(
        output.status.success(),
        "glslangValidator cannot preprocess it"
    );
    Ok(String::from_utf8(output.stdout)?)
}
