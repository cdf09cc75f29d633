//! Reads which shader some code is from the first lines of its NIR and of its listing.

use crate::labels::Compiled;
use crate::protocol::origin;

/// NIR's names of the stages, in the order of the bits of a [`Stage`](crate::labels::Stage).
const STAGES: [&str; 14] = [
    "VERTEX",
    "TESS_CTRL",
    "TESS_EVAL",
    "GEOMETRY",
    "FRAGMENT",
    "COMPUTE",
    "TASK",
    "MESH",
    "RAYGEN",
    "ANY_HIT",
    "CLOSEST_HIT",
    "MISS",
    "INTERSECTION",
    "CALLABLE",
];

/// `line` is like `Native code for … (src_hash 0x1bc2e91a) (sha1 1775…)`. Also gives the number of
/// the shader's OpenGL program, if it has one.
pub fn read(line: &str, nir: &str) -> (Compiled, Option<u32>) {
    let value = |key| nir.lines().find_map(|line| line.strip_prefix(key));
    let hash = |key| Some(line.rsplit_once(key)?.1.split_once(')')?.0.to_owned());
    let stage = value("shader: MESA_SHADER_");
    let name = value("name: ").unwrap_or_default();
    // Mesa calls a program's shaders `GLSL3`, or `SPIRV:FS:3`.
    let spirv = name.strip_prefix("SPIRV:");
    let number = (name.strip_prefix("GLSL")).or(spirv.and_then(|own| own.rsplit(':').next()));
    let number = number.and_then(|own| own.parse().ok());
    let function = value("impl ").unwrap_or_default().trim_end_matches(" {");
    // A kernel of OpenCL's is called from a function that loads its arguments.
    let kernel = function.strip_prefix("__wrapped_");
    let compiled = Compiled {
        origin: match kernel.is_some_and(is_rusticls_own) {
            true => origin::DRIVER,
            false => origin::PROGRAM,
        },
        stage: (STAGES.iter().position(|&own| Some(own) == stage)).map_or(0, |bit| 1 << bit),
        // An ARB program has no label, and its name has its number.
        label: (value("label: ").or(name.starts_with("ARB").then_some(name)))
            .unwrap_or_default()
            .into(),
        function: kernel.unwrap_or(function).into(),
        source_hash: hash("(src_hash ").unwrap_or_default(),
        assembly_hash: hash("(sha1 ").or(hash("(blake3 ")).unwrap_or_default(),
    };
    (compiled, number)
}

/// rusticl fills buffers with a kernel for each size of pattern, such as `clear_buffer128`.
fn is_rusticls_own(kernel: &str) -> bool {
    let size = kernel.strip_prefix("clear_buffer");
    size.is_some_and(|size| size.parse().is_ok_and(u8::is_power_of_two))
}
