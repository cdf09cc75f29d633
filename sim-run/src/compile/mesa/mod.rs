//! Compiles GLSL and SPIR-V with Mesa's OpenGL driver, on the virtual render node.
//!
//! The node takes over its process, so a child of eusim is its *host*, and that one's child is the
//! *guest*: an OpenGL program that links the shaders, fills every resource with marks, and draws or
//! dispatches once. The host runs nothing. It looks for the marks in what the driver programmed.

#[cfg(target_os = "linux")]
mod context;
mod exchange;
#[cfg(target_os = "linux")]
mod guest;
#[cfg(target_os = "linux")]
mod host;
#[cfg(target_os = "linux")]
mod linked;
#[cfg(target_os = "linux")]
mod marks;
#[cfg(target_os = "linux")]
mod resources;

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use eusim_core::state::Stage;

use super::guards::directive;
use super::source::{Compiled, ShaderChoice, Source};
use super::spirv::Module;
use super::store::{Job, find_program};
use super::text::{Text, decode};
use crate::error::{Cause, Locate, Result, bail, ensure};
use crate::launcher::Launcher;
pub(crate) use exchange::{Code, FAILURE, Failure, is_uploaded_as};
use exchange::{INTERFACE, LOG, REQUEST, Request};
#[cfg(target_os = "linux")]
pub(crate) use {
    context::{Context, Profile, output},
    guest::EVALUATION,
    linked::{Linked, link, stage_bit},
};
#[cfg(target_os = "linux")]
pub use {guest::guest, host::host};

/// The `eusim` command, for its `mesa-host` and `mesa-guest`. If unset, it is looked for in `PATH`.
pub static COMMAND: OnceLock<PathBuf> = OnceLock::new();

/// Makes [`COMMAND`] the program that is running.
pub fn use_this_program() {
    if let Ok(own) = Launcher::of_this_process() {
        COMMAND.get_or_init(|| own.program);
    }
}

/// The `eusim` command.
pub(crate) fn command() -> Result<PathBuf> {
    let command = COMMAND.get().cloned().or_else(|| find_program("eusim"));
    let missing = Cause::CompilerMissing("compiling with Mesa needs the `eusim` command in PATH");
    Ok(command.ok_or(missing)?)
}

const SECTIONS: [(&str, Stage); 6] = [
    ("[vertex shader]", Stage::Vs),
    ("[tessellation control shader]", Stage::Tcs),
    ("[tessellation evaluation shader]", Stage::Tes),
    ("[geometry shader]", Stage::Gs),
    ("[fragment shader]", Stage::Fs),
    ("[compute shader]", Stage::Cs),
];
const PASSTHROUGH: &str = "#if __VERSION__ >= 130
in vec4 piglit_vertex;
#else
attribute vec4 piglit_vertex;
#endif
void main() { gl_Position = piglit_vertex; }";

pub(super) fn glsl(source: &Source, stage: Stage) -> Result<Compiled> {
    of_texts(source, stage, vec![(stage, source.text()?)], None)
}

pub(super) fn shader_test(source: &Source) -> Result<Compiled> {
    let text = decode(source.bytes)?;
    let mut lines = text.lines();
    let patch = lines.find_map(|line| line.strip_prefix("patch parameter vertices"));
    let patch = patch.and_then(|count| count.trim().parse().ok());
    of_texts(source, source.stage()?, sections(source)?, patch)
}

/// The shaders of a file in piglit's format, which holds the stages of one program.
pub(crate) fn sections(source: &Source) -> Result<Vec<(Stage, Text)>> {
    let text = decode(source.bytes)?;
    let lines: Vec<_> = (1..).zip(text.lines()).collect();
    let after = |start: &str| lines.iter().find_map(|(_, line)| line.strip_prefix(start));
    // `4.0` and `4.00` are both version 400.
    let number = |rest: &str| {
        let required = rest.split('#').next().unwrap_or_default();
        format!("{:0<3}", required.trim().replace('.', ""))
    };
    let version = match after("GLSL ES >=").map(number) {
        Some(es) if es == "100" => "#version 100".to_owned(),
        Some(es) => format!("#version {es} es"),
        None => format!("#version {}", after("GLSL >=").map_or("150".into(), number)),
    };
    let mut texts = Vec::new();
    for section in lines.chunk_by(|_, (_, next)| !next.starts_with('[')) {
        let (number, heading) = (section[0].0, section[0].1.trim_end());
        let (stage, mut body) = match SECTIONS.iter().find(|(own, _)| *own == heading) {
            Some(&(_, stage)) => (stage, section[1..].to_vec()),
            None if heading == "[vertex shader passthrough]" => (
                Stage::Vs,
                PASSTHROUGH.lines().map(|line| (number, line)).collect(),
            ),
            None => continue,
        };
        let is_version = |(_, line): &(usize, &str)| directive(line, "version").is_some();
        if !body.iter().any(is_version) {
            body.insert(0, (number, &version));
        }
        texts.push((stage, Text::new(source, &body)?));
    }
    Ok(texts)
}

fn of_texts(
    source: &Source,
    stage: Stage,
    texts: Vec<(Stage, Text)>,
    patch_vertices: Option<u8>,
) -> Result<Compiled> {
    let glsl = |(stage, text): &(Stage, Text)| (*stage, Code::Glsl(text.text.clone()));
    let shaders = texts.iter().map(glsl).collect();
    let locate = |index: usize, message: &str| texts[index].1.locate(message);
    let mut compiled = compile(source, stage, shaders, patch_vertices, &locate)?;
    compiled.text = Some(texts.into_iter().map(|(_, text)| text.text).collect());
    Ok(compiled)
}

pub(super) fn spirv(source: &Source, module: &Module) -> Result<Compiled> {
    let (stage, code) = specialised(source, module)?;
    let locate = |_, message: &str| message.trim().to_owned();
    compile(source, stage, vec![(stage, code)], None, &locate)
}

/// The module's chosen entry point, with its specialisation constants.
pub(crate) fn specialised(source: &Source, module: &Module) -> Result<(Stage, Code)> {
    let choice = source.choice;
    let (stage, entry) = module.entry(choice.stage, choice.name.as_deref())?;
    if module.has_push_constants {
        bail!(
            "it has push constants, and is compiled through OpenGL, which has none; use a uniform block, or run the file with no scenario, which takes it through Vulkan"
        );
    }
    let constants = choice.defines.iter().map(|(id, value)| {
        let bits = match *value {
            toml::Value::Boolean(on) => Some(on.into()),
            toml::Value::Float(number) => Some((number as f32).to_bits()),
            toml::Value::Integer(number) => {
                let signed = i32::try_from(number).map(i32::cast_unsigned);
                u32::try_from(number).or(signed).ok()
            }
            _ => None,
        };
        let advice =
            "for SPIR-V, give a specialisation constant's ID a value of 32 bits, as in `0 = 64`";
        let constant = id.parse().ok().zip(bits).ok_or(advice);
        constant.at_key("shader.defines", id)
    });
    let code = Code::Spirv {
        module: source.bytes.to_vec(),
        entry: entry.to_owned(),
        constants: constants.collect::<Result<_, _>>()?,
    };
    Ok((stage, code))
}

/// The words of `INTEL_SIMD_DEBUG` that leave Mesa the scenario's choice. The first width that Mesa
/// compiles is the only one that may spill, so the others are off.
fn widths(stage: Stage, simd: Option<u32>, polygons: Option<u32>) -> Option<String> {
    match (stage, simd, polygons.unwrap_or(1)) {
        (Stage::Cs, Some(lanes), _) => Some(format!("cs{lanes}")),
        (Stage::Fs, Some(lanes), 1) => Some(format!("fs{lanes}")),
        (Stage::Fs, Some(lanes), polygons) => {
            Some(format!("fs8,fs16,fs{polygons}x{}", lanes / polygons))
        }
        (Stage::Fs, None, 2) => Some("fs8,fs16,fs2x8,fs2x16".into()),
        (Stage::Fs, None, 4) => Some("fs8,fs16,fs4x8".into()),
        _ => None,
    }
}

/// The variables that give Mesa the scenario's choices for a stage. `debug` has more words for `INTEL_DEBUG`.
pub(crate) fn tuning(
    choice: &ShaderChoice,
    stage: Stage,
    debug: &[&str],
) -> Vec<(&'static str, String)> {
    let inherited = std::env::var("INTEL_DEBUG")
        .ok()
        .filter(|_| debug.is_empty());
    let mut debug = debug.to_vec();
    // Mesa 26.2 has no such word, and needs none to give a width that is asked for.
    debug.extend((choice.simd == Some(32)).then_some("do32"));
    debug.extend(
        choice
            .options
            .as_deref()
            .into_iter()
            .chain(inherited.as_deref()),
    );
    let widths = widths(stage, choice.simd, choice.polygons);
    let mut variables = vec![
        ("INTEL_DEBUG", debug.join(",")),
        ("MESA_SHADER_CACHE_DISABLE", "true".to_owned()),
    ];
    variables.extend(widths.map(|widths| ("INTEL_SIMD_DEBUG", widths)));
    variables
}

impl Source<'_> {
    /// Fails on a platform or a choice that only Intel's compiler has.
    pub(crate) fn expect_mesa(&self) -> Result<()> {
        let name = &self.machine.name;
        ensure!(
            self.machine.isa.generation.caps().has_3d_pipeline,
            "Mesa does not drive {name}, which runs only OpenCL C and OpenCL's SPIR-V"
        );
        ensure!(
            self.choice.large_grf != Some(true),
            "Mesa has no large-register mode to choose; `shader.large_grf` is for ocloc"
        );
        Ok(())
    }
}

fn compile(
    source: &Source,
    stage: Stage,
    shaders: Vec<(Stage, Code)>,
    patch_vertices: Option<u8>,
    locate: &dyn Fn(usize, &str) -> String,
) -> Result<Compiled> {
    source.expect_mesa()?;
    let choice = source.choice;
    let wanted = choice.stage.unwrap_or(stage);
    if wanted != stage || !shaders.iter().any(|(own, _)| *own == stage) {
        bail!("the file has no shader of stage {wanted}");
    }
    if source.draws == (stage == Stage::Cs) {
        let table = if source.draws { "[work]" } else { "[draw]" };
        bail!("a shader of stage {stage} needs {table}");
    }
    source.check_shape(stage)?;
    let patch_vertices = choice.patch_size(patch_vertices)?;
    let request = Request {
        platform: source.machine.name.clone(),
        stage,
        shaders,
        patch_vertices,
    };
    // Without the bytes, Mesa's text for icl is ambiguous.
    let mut debug = vec![stage.name(), "hex"];
    debug.extend(source.draws.then_some("bat"));
    let job = Job {
        program: command()?,
        arguments: vec!["mesa-host".to_owned()],
        variables: tuning(choice, stage, &debug),
        files: vec![(
            REQUEST,
            serde_json::to_vec(&request).expect("it has no map"),
        )],
        extension: "log",
    };
    job.run(|folder, output| {
        let read = |name| fs::read(folder.join(name)).unwrap_or_default();
        if let Ok(Failure { shader, message }) = serde_json::from_slice(&read(FAILURE)) {
            let Some(index) = shader else {
                bail!(CompilerFailed, "{message}");
            };
            let message = locate(index, &message);
            bail!(CompilerFailed, "Mesa cannot compile it:\n{message}");
        }
        let interface = serde_json::from_slice(&read(INTERFACE)).map_err(|_| {
            let said = String::from_utf8_lossy(&output.stderr);
            Cause::CompilerFailed(said.trim().trim_start_matches("error: ").to_owned())
        })?;
        Ok((read(LOG), Some(interface)))
    })
}
