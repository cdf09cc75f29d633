//! Picks the scenario's shader out of its file.

use std::path::Path;
use std::sync::Arc;

use eusim_core::draw::Draw;
use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_core::state::{PayloadState, Stage};
use eusim_core::warning::warn_once;
use eusim_device::logged_draws;
use eusim_isa::container::{self, ContainerError, Shader};
use eusim_isa::text::DumpedShader;
use eusim_isa::{Location, Program, Register, RegisterSource, Source};
use eusim_rebind::symbolic;
use itertools::Itertools;

use crate::compile::mesa::is_uploaded_as;
use crate::compile::{OpenClSource, ShaderChoice};
use crate::error::{Result, bail};

/// A shader that fits the scenario's `[shader]` table.
#[derive(Clone, Debug, PartialEq)]
pub struct Chosen {
    /// The shader, whose `stage` is always set.
    pub shader: Shader,
    /// The draw that the driver programmed, with this shader alone, if the log has batches.
    pub logged: Option<Draw>,
    /// The layout that symbolic assembly is bound to, and the smallest payload that serves it.
    pub symbolic: Option<(Layout, PayloadState)>,
    pub is_from_source: bool,
    /// The OpenCL C that the shader was compiled from, which its line table is in terms of.
    pub(crate) opencl: Option<Arc<OpenClSource>>,
}

impl Chosen {
    fn new(shader: Shader) -> Self {
        Self {
            shader,
            logged: None,
            symbolic: None,
            is_from_source: false,
            opencl: None,
        }
    }

    pub fn logged_payload(&self) -> Option<PayloadState> {
        self.logged.as_ref().map(|draw| draw.shaders[0].payload)
    }

    /// The number of polygons in each thread.
    pub fn polygons(&self) -> u32 {
        match (self.logged_payload(), self.shader.stage) {
            (Some(PayloadState::Fs(payload)), _) => payload.polygons,
            (None, Some(Stage::Fs)) => polygons_in_code(&self.shader).unwrap_or(1),
            _ => 1,
        }
    }

    /// Whether this is one more width of the shader that has `widths` so far. Mesa prints the width
    /// with several polygons first, and then the rest from the narrowest up.
    fn follows(&self, widths: &[Self]) -> bool {
        let (last, own) = (&widths[widths.len() - 1], &self.shader);
        let shape = |chosen: &Self| (chosen.shader.simd, chosen.polygons());
        let source = |shader: &Shader| {
            let nir = shader.listing.as_ref().and_then(|own| own.nir.first());
            let mut lines = nir.into_iter().flat_map(|text| text.lines());
            lines
                .find(|line| line.starts_with("source_"))
                .map(str::to_owned)
        };
        let is_in_order = self.logged.is_some()
            || self.polygons() == 1 && (last.polygons() > 1 || last.shader.simd < own.simd);
        (own.stage, &own.name, source(own))
            == (last.shader.stage, &last.shader.name, source(&last.shader))
            && own.listing.is_some() | self.logged.is_some()
            && is_in_order
            && widths.iter().all(|known| shape(known) != shape(self))
    }
}

/// A thread with several polygons reads their planes with a region that has a row for each, and
/// a register or more between rows.
fn polygons_in_code(shader: &Shader) -> Option<u32> {
    let (generation, lanes) = (shader.program.isa.generation, shader.simd?.lanes());
    let sources = (shader.program.instructions.iter())
        .flat_map(|(_, own)| own.sources().map(|source| (own.exec_size, source)));
    let mut rows = sources.filter_map(|(exec_size, source)| match source {
        Source::Register(RegisterSource {
            location:
                Location::Direct {
                    register: Register::Grf(2..),
                    ..
                },
            ty,
            region,
            ..
        }) => {
            let pitch = usize::from(region.vertical?) * ty.size();
            let has_rows = region.horizontal == 0 && (8..exec_size).contains(&region.width);
            (has_rows && pitch >= generation.grf_size().get()).then_some(region.width)
        }
        _ => None,
    });
    let polygons = lanes / u32::from(rows.next()?);
    (polygons <= generation.caps().max_polygons).then_some(polygons)
}

/// Every shader of a file's `bytes`. If `draws`, and a log has batches, those that they draw with.
pub fn candidates(
    path: &Path,
    bytes: &[u8],
    draws: bool,
    machine: &Machine,
) -> Result<Vec<Chosen>> {
    let text = String::from_utf8_lossy(bytes);
    if symbolic::is_symbolic(&text) {
        return Ok(vec![assembled(&text, machine)?]);
    }
    let listed = match load(path, bytes, machine.isa) {
        Err(foreign @ ContainerError::Foreign(_)) => return Err(foreign.into()),
        listed => listed,
    };
    let drawn = match draws {
        true => logged(path, &text, listed.as_deref().unwrap_or_default(), machine)?,
        false => Vec::new(),
    };
    match drawn.is_empty() {
        true => Ok(listed?.into_iter().map(Chosen::new).collect()),
        false => Ok(drawn),
    }
}

/// Groups shaders into compilations, each with all of its widths.
pub fn variants(all: impl IntoIterator<Item = Chosen>) -> Vec<Vec<Chosen>> {
    let mut variants: Vec<Vec<Chosen>> = Vec::new();
    for chosen in all {
        // Mesa compiles a shader again when some state changes, and often to the same code.
        let is_repeat = |known: &Chosen| {
            chosen.shader.stage != Some(Stage::Cs)
                && (&known.shader.program, &known.logged)
                    == (&chosen.shader.program, &chosen.logged)
        };
        let is_repeat = variants.iter().flatten().any(is_repeat);
        match variants.last_mut() {
            _ if is_repeat => {}
            Some(widths) if chosen.follows(widths) => widths.push(chosen),
            _ => variants.push(vec![chosen]),
        }
    }
    variants
}

/// Picks one shader out of a file's `bytes`, or each width of one fragment shader.
pub fn choose(
    path: &Path,
    bytes: &[u8],
    choice: &ShaderChoice,
    draws: bool,
    machine: &Machine,
) -> Result<Vec<Chosen>> {
    let all = candidates(
        path,
        bytes,
        draws && choice.stage != Some(Stage::Bs),
        machine,
    )?;
    let held = all.iter().take(12).map(describe).join(", ");
    let kind = match choice.stage {
        _ if !draws => "compute",
        Some(Stage::Bs) => "bindless",
        _ => "graphics",
    };
    let mut named: Vec<Chosen> = Vec::new();
    let is_alone = all.len() == 1;
    let usual_stage = choice.stage.or((!draws).then_some(Stage::Cs));
    for mut chosen in all {
        let shader = &mut chosen.shader;
        shader.stage = shader.stage.or(usual_stage);
        let stage = match shader.stage {
            Some(stage) => stage,
            None if !is_alone && shader.listing.is_some() => continue,
            None => bail!("the file does not name its stage; give `shader.stage`"),
        };
        if (stage != Stage::Cs) == draws
            && choice.stage.is_none_or(|wanted| wanted == stage)
            && choice.name.as_ref().is_none_or(|name| *name == shader.name)
        {
            named.push(chosen);
        }
    }
    let variants = (0..).zip(variants(named));
    let variants = variants.filter(|(number, _)| choice.variant.is_none_or(|own| own == *number));
    let mut fitting = Vec::from_iter(variants.flat_map(|(_, widths)| widths));
    fitting.retain(|chosen| {
        let lanes = chosen.shader.simd.map(|simd| simd.lanes());
        (choice.polygons).is_none_or(|wanted| wanted == chosen.polygons())
            && (choice.simd.is_none() || choice.simd == lanes)
    });
    if let Some(index) = choice.index {
        fitting = fitting.into_iter().skip(index).take(1).collect();
    }
    let [first, rest @ ..] = &fitting[..] else {
        bail!("no {kind} shader fits [shader]: the file holds {held}");
    };
    let shape = |chosen: &Chosen| {
        (
            chosen.shader.simd,
            chosen.polygons(),
            chosen.logged_payload(),
        )
    };
    let are_widths = fitting.iter().enumerate().all(|(index, chosen)| {
        chosen.shader.stage == Some(Stage::Fs)
            && chosen.shader.name == first.shader.name
            && !fitting[..index].iter().map(shape).contains(&shape(chosen))
    });
    if !rest.is_empty() && !are_widths {
        let (count, stage) = (fitting.len(), if draws { "`shader.stage`, " } else { "" });
        bail!(
            "{count} {kind} shaders fit; choose one with {stage}`shader.name`, `shader.simd` or `shader.index`: the file holds {held}"
        );
    }
    fitting.sort_by_key(|chosen| chosen.shader.simd);
    Ok(fitting)
}

/// Every shader of a file, with a warning for what is suspect in it. Code that is certainly another
/// platform's is refused.
pub fn load(path: &Path, bytes: &[u8], isa: Isa) -> Result<Vec<Shader>, ContainerError> {
    let loaded = container::load(bytes, Some(isa));
    match container::foreign(bytes, isa, &loaded) {
        Some(foreign) if foreign.is_certain => return Err(ContainerError::Foreign(foreign.into())),
        Some(foreign) => warn_once(format!("{}: {foreign}", path.display())),
        None => {}
    }
    warn_of_doubts(path, loaded.as_deref().unwrap_or_default());
    loaded
}

/// Every shader of a file, read for the platform that it names, or that its compiled code shows.
pub fn load_for_own_platform(path: &Path, bytes: &[u8]) -> Result<Vec<Shader>> {
    let named = container::load(bytes, None);
    if !matches!(named, Err(ContainerError::NoPlatform)) {
        return Ok(named?);
    }
    let fitting = Vec::from_iter(container::platforms(bytes));
    let first = fitting.first().ok_or(ContainerError::NoPlatform)?;
    let shaders = load(path, bytes, Machine::builtin(first)?.isa)?;
    if fitting.len() > 1 {
        if !shaders.iter().any(Shader::is_compiled) {
            return Err(ContainerError::NoPlatform.into());
        }
        warn_once(format!(
            "{}: the code fits {}, and is read for {first}; choose with `--platform`",
            path.display(),
            fitting.join(" and ")
        ));
    }
    Ok(shaders)
}

fn warn_of_doubts(path: &Path, shaders: &[Shader]) {
    for listing in shaders.iter().filter_map(|shader| shader.listing.as_ref()) {
        for doubt in &listing.doubts {
            let line = listing.line;
            warn_once(format!("{}: line {line}: {doubt}", path.display()));
        }
    }
}

/// A shader of which only the code is known.
fn unlisted(program: Program) -> Shader {
    let listing = None;
    DumpedShader { listing, program }.into()
}

fn assembled(text: &str, machine: &Machine) -> Result<Chosen> {
    let code = symbolic::assemble(text, machine.isa)?;
    let mut chosen = Chosen::new(unlisted(code.program));
    (chosen.shader.stage, chosen.shader.simd) = (Some(code.layout.stage), Some(code.layout.simd));
    chosen.symbolic = Some((code.layout, code.payload));
    Ok(chosen)
}

fn describe(chosen: &Chosen) -> String {
    let shader = &chosen.shader;
    let polygons = match chosen.polygons() {
        1 => String::new(),
        more => format!(", {more} polygons"),
    };
    let stage = shader.stage.filter(|&stage| stage != Stage::Cs);
    let stage = stage.map_or(String::new(), |stage| format!("{stage}, "));
    match shader.simd {
        Some(simd) => format!("`{}` ({stage}{simd}{polygons})", shader.name),
        None => format!("`{}`", shader.name),
    }
}

/// Each shader of each draw in the log's batches.
fn logged(path: &Path, text: &str, listed: &[Shader], machine: &Machine) -> Result<Vec<Chosen>> {
    let mut all = Vec::new();
    for (draw, programs) in logged_draws(text, machine)? {
        for (state, program) in draw.shaders.iter().zip(programs) {
            // The compiler's own listing has the name, and still shows the relocations.
            let is_own = |shader: &&Shader| is_uploaded_as(&shader.program, &program);
            let own = listed.iter().find(is_own);
            let stage = state.payload.stage();
            if own.is_none() && listed.iter().any(|shader| shader.stage == Some(stage)) {
                warn_once(format!(
                    "{}: a batch's {stage} of {} instructions matches no `Native code` listing, and is used as it stands; lines of either may be missing, and an edit to a listing has no effect while the log has batches",
                    path.display(),
                    program.instructions.len()
                ));
            }
            // A listing that was edited in place still says which shader this is.
            let is_edited = |shader: &&Shader| {
                let offsets =
                    |own: &Program| Vec::from_iter(own.instructions.iter().map(|own| own.0));
                (shader.stage, shader.simd) == (Some(stage), Some(state.payload.simd()))
                    && offsets(&shader.program) == offsets(&program)
            };
            let mut shader = own.cloned().unwrap_or_else(|| {
                let program = program.clone();
                match listed.iter().filter(is_edited).exactly_one() {
                    Ok(edited) => Shader {
                        program,
                        ..edited.clone()
                    },
                    Err(_) => unlisted(program),
                }
            });
            (shader.stage, shader.simd) = (Some(stage), Some(state.payload.simd()));
            let mut alone = draw.clone();
            alone.shaders = vec![state.clone()];
            all.push(Chosen {
                logged: Some(alone),
                ..Chosen::new(shader)
            });
        }
    }
    Ok(all)
}
