//! What a lone file of GLSL leaves to its application.

use regex_lite::Regex;

use crate::compile::text::decode;
use crate::compile::{Source, Text};
use crate::error::Result;

/// What Shadertoy puts around a shader that has only `mainImage`.
const SHADERTOY_HEAD: [&str; 5] = [
    "#version 330",
    "uniform vec3 iResolution, iChannelResolution[4];",
    "uniform float iTime, iTimeDelta, iFrameRate, iSampleRate, iChannelTime[4];",
    "uniform int iFrame; uniform vec4 iMouse, iDate;",
    "uniform sampler2D iChannel0, iChannel1, iChannel2, iChannel3;",
];
const SHADERTOY_TAIL: &str =
    "out vec4 eusim_colour; void main() { mainImage(eusim_colour, gl_FragCoord.xy); }";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("it is valid")
}

/// The source's text, with the version that WebGL implies, or with Shadertoy's declarations and `main`.
pub fn completed(source: &Source) -> Result<Text> {
    let text = decode(source.bytes)?;
    let has = |own: &str| pattern(own).is_match(&text);
    let has_version = has(r"(?m)^\s*#\s*version\b");
    let is_shadertoy = !has_version && has(r"\bmainImage\s*\(") && !has(r"\bvoid\s+main\s*\(");
    let head: &[&str] = match () {
        _ if is_shadertoy => &SHADERTOY_HEAD,
        _ if !has_version && has(r"\bprecision\s+(low|medium|high)p\b") => &["#version 100"],
        _ => &[],
    };
    let lines = head
        .iter()
        .map(|&line| (1, line))
        .chain((1..).zip(text.lines()));
    let tail = is_shadertoy.then_some((text.lines().count(), SHADERTOY_TAIL));
    Text::new(source, &Vec::from_iter(lines.chain(tail)))
}

/// The size of patch that a tessellation shader seems to be written for.
pub fn patch_vertices(source: &Source) -> u8 {
    let text = decode(source.bytes).unwrap_or_default();
    let numbers = |own: &str| {
        let all = Vec::from_iter(
            pattern(own)
                .captures_iter(&text)
                .map(|own| own[1].parse::<u8>()),
        );
        all.into_iter().flatten().max()
    };
    let read = numbers(r"gl_in\s*\[\s*(\d+)\s*\]").map(|last| last.saturating_add(1));
    let of_domain = if text.contains("quads") { 4 } else { 3 };
    let usual = numbers(r"\bvertices\s*=\s*(\d+)").unwrap_or(of_domain);
    usual.max(read.unwrap_or(1)).min(32)
}
