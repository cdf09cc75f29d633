//! Picks the scenario's shader out of its file.

use std::path::Path;

use eusim_core::draw::Draw;
use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_core::state::{PayloadState, Stage};
use eusim_core::warning::warn_once;
use eusim_device::logged_draws;
use eusim_isa::Program;
use eusim_isa::container::{self, ContainerError, Shader};
use eusim_isa::text::DumpedShader;
use eusim_rebind::symbolic;
use itertools::Itertools;

use crate::compile::ShaderChoice;
use crate::compile::mesa::is_uploaded_as;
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
}

impl Chosen {
    fn new(shader: Shader) -> Self {
        Self {
            shader,
            logged: None,
            symbolic: None,
            is_from_source: false,
        }
    }

    fn logged_payload(&self) -> Option<PayloadState> {
        self.logged.as_ref().map(|draw| draw.shaders[0].payload)
    }

    /// The number of polygons in each thread.
    pub fn polygons(&self) -> u32 {
        match self.logged_payload() {
            Some(PayloadState::Fs(payload)) => payload.polygons,
            _ => 1,
        }
    }
}

/// Picks one shader out of a file's `bytes`, or each width of one fragment shader.
pub fn choose(
    path: &Path,
    bytes: &[u8],
    choice: &ShaderChoice,
    draws: bool,
    machine: &Machine,
) -> Result<Vec<Chosen>> {
    let text = String::from_utf8_lossy(bytes);
    let listed = match load(path, bytes, machine.isa) {
        Err(foreign @ ContainerError::Foreign(_)) => return Err(foreign.into()),
        listed => listed,
    };
    let mut all = if symbolic::is_symbolic(&text) {
        vec![assembled(&text, machine)?]
    } else if draws && choice.stage != Some(Stage::Bs) {
        logged(path, &text, listed.as_deref().unwrap_or_default(), machine)?
    } else {
        Vec::new()
    };
    if all.is_empty() {
        all = listed?.into_iter().map(Chosen::new).collect();
    }
    let held = all.iter().take(12).map(describe).join(", ");
    let kind = match choice.stage {
        _ if !draws => "compute",
        Some(Stage::Bs) => "bindless",
        _ => "graphics",
    };
    let mut fitting: Vec<Chosen> = Vec::new();
    let is_alone = all.len() == 1;
    let usual_stage = choice.stage.or((!draws).then_some(Stage::Cs));
    for mut chosen in all {
        let polygons = chosen.polygons();
        let shader = &mut chosen.shader;
        shader.stage = shader.stage.or(usual_stage);
        let stage = match shader.stage {
            Some(stage) => stage,
            None if !is_alone && shader.listing.is_some() => continue,
            None => bail!("the file does not name its stage; give `shader.stage`"),
        };
        let fits = (stage != Stage::Cs) == draws
            && choice.stage.is_none_or(|wanted| wanted == stage)
            && choice.polygons.is_none_or(|wanted| wanted == polygons)
            && choice.name.as_ref().is_none_or(|name| *name == shader.name)
            && (choice.simd.is_none() || choice.simd == shader.simd.map(|simd| simd.lanes()));
        // Mesa compiles a shader again when some state changes, and often to the same code.
        let is_repeat = |known: &Chosen| {
            draws
                && (&known.shader.program, &known.logged)
                    == (&chosen.shader.program, &chosen.logged)
        };
        if fits && !fitting.iter().any(is_repeat) {
            fitting.push(chosen);
        }
    }
    if let Some(index) = choice.index {
        fitting = fitting.into_iter().skip(index).take(1).collect();
    }
    let [first, rest @ ..] = &fitting[..] else {
        bail!("no {kind} shader fits [shader]: the file holds {held}");
    };
    let shape = |chosen: &Chosen| (chosen.shader.simd, chosen.logged_payload());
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
                    "{}: a batch's {stage} of {} instructions matches no `Native code` listing, and is used as it stands; lines of either may be missing or edited",
                    path.display(),
                    program.instructions.len()
                ));
            }
            let mut shader = own.cloned().unwrap_or_else(|| unlisted(program));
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
