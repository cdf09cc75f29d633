//! Picks the scenario's shader out of its file.

use std::path::Path;

use eusim_core::draw::Draw;
use eusim_core::layout::Layout;
use eusim_core::machine::Machine;
use eusim_core::state::{PayloadState, Stage};
use eusim_core::warning::warn_once;
use eusim_device::logged_draws;
use eusim_isa::Program;
use eusim_isa::container::{self, Shader};
use eusim_isa::text::DumpedShader;
use eusim_rebind::symbolic::{self, Assembled};

use super::schema::ShaderChoice;

#[derive(Clone, Debug, PartialEq)]
pub struct Chosen {
    /// Its stage is known.
    pub shader: Shader,
    /// What the driver programmed, with this as the only shader, where the log has its batches.
    pub logged: Option<Draw>,
    /// Of symbolic assembly: the layout that its code is bound to, and the smallest that serves it.
    pub symbolic: Option<(Layout, PayloadState)>,
    pub is_from_source: bool,
}

impl Chosen {
    /// In each thread.
    pub fn polygons(&self) -> u32 {
        match self.logged.as_ref().map(|draw| draw.shaders[0].payload) {
            Some(PayloadState::Fs(payload)) => payload.polygons,
            _ => 1,
        }
    }
}

/// One shader, or each width of one fragment shader.
pub fn choose(
    path: &Path,
    bytes: &[u8],
    choice: &ShaderChoice,
    draws: bool,
    machine: &Machine,
) -> Result<Vec<Chosen>, String> {
    let text = String::from_utf8_lossy(bytes);
    let listed = container::load(bytes, Some(machine.isa)).map_err(|error| error.to_string());
    warn_of_doubts(path, listed.as_deref().unwrap_or_default());
    let mut all = if symbolic::is_symbolic(&text) {
        vec![assembled(&text, machine)?]
    } else if draws && choice.stage != Some(Stage::Bs) {
        logged(path, &text, listed.as_deref().unwrap_or_default(), machine)?
    } else {
        Vec::new()
    };
    if all.is_empty() {
        all = listed?
            .into_iter()
            .map(|shader| Chosen {
                shader,
                logged: None,
                symbolic: None,
                is_from_source: false,
            })
            .collect();
    }
    let held = all
        .iter()
        .take(12)
        .map(describe)
        .collect::<Vec<_>>()
        .join(", ");
    let kind = match choice.stage {
        _ if !draws => "compute",
        Some(Stage::Bs) => "bindless",
        _ => "graphics",
    };
    let mut fitting: Vec<Chosen> = Vec::new();
    let is_alone = all.len() == 1;
    for mut chosen in all {
        let polygons = chosen.polygons();
        let shader = &mut chosen.shader;
        shader.stage = shader
            .stage
            .or(choice.stage)
            .or((!draws).then_some(Stage::Cs));
        let stage = match shader.stage {
            Some(stage) => stage,
            None if !is_alone && shader.listing.is_some() => continue,
            None => return Err("the file does not name its stage; give `shader.stage`".into()),
        };
        let fits = (stage != Stage::Cs) == draws
            && choice.stage.is_none_or(|wanted| wanted == stage)
            && choice.polygons.is_none_or(|wanted| wanted == polygons)
            && choice.name.as_ref().is_none_or(|name| *name == shader.name)
            && choice
                .simd
                .is_none_or(|lanes| shader.simd.is_some_and(|simd| simd.lanes() == lanes));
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
        return Err(format!(
            "no {kind} shader fits [shader]: the file holds {held}"
        ));
    };
    let shape = |chosen: &Chosen| {
        (
            chosen.shader.simd,
            chosen.logged.as_ref().map(|draw| draw.shaders[0].payload),
        )
    };
    let are_widths = fitting.iter().enumerate().all(|(index, chosen)| {
        chosen.shader.stage == Some(Stage::Fs)
            && chosen.shader.name == first.shader.name
            && fitting[..index]
                .iter()
                .all(|earlier| shape(earlier) != shape(chosen))
    });
    if !rest.is_empty() && !are_widths {
        let keys = if draws {
            "`shader.stage`, `shader.name`"
        } else {
            "`shader.name`"
        };
        return Err(format!(
            "{} {kind} shaders fit; choose one with {keys}, `shader.simd` or `shader.index`: the file holds {held}",
            fitting.len()
        ));
    }
    fitting.sort_by_key(|chosen| chosen.shader.simd);
    Ok(fitting)
}

pub fn warn_of_doubts(path: &Path, shaders: &[Shader]) {
    for listing in shaders.iter().filter_map(|shader| shader.listing.as_ref()) {
        for doubt in &listing.doubts {
            warn_once(format!(
                "{}: line {}: {doubt}",
                path.display(),
                listing.line
            ));
        }
    }
}

fn assembled(text: &str, machine: &Machine) -> Result<Chosen, String> {
    let Assembled {
        program,
        layout,
        payload,
    } = symbolic::assemble(text, machine.isa).map_err(|error| error.to_string())?;
    Ok(Chosen {
        shader: Shader {
            stage: Some(layout.stage),
            simd: Some(layout.simd),
            ..DumpedShader {
                listing: None,
                program,
            }
            .into()
        },
        logged: None,
        symbolic: Some((layout, payload)),
        is_from_source: false,
    })
}

fn describe(chosen: &Chosen) -> String {
    let shader = &chosen.shader;
    let polygons = match chosen.polygons() {
        1 => String::new(),
        more => format!(", {more} polygons"),
    };
    let stage = shader
        .stage
        .filter(|&stage| stage != Stage::Cs)
        .map_or(String::new(), |stage| format!("{stage}, "));
    match shader.simd {
        Some(simd) => format!("`{}` ({stage}{simd}{polygons})", shader.name),
        None => format!("`{}`", shader.name),
    }
}

/// Each shader of each draw in the log's batches.
fn logged(
    path: &Path,
    text: &str,
    listed: &[Shader],
    machine: &Machine,
) -> Result<Vec<Chosen>, String> {
    let mut all = Vec::new();
    for (draw, programs) in logged_draws(text, machine).map_err(|error| error.to_string())? {
        for (state, program) in draw.shaders.iter().zip(programs) {
            // The compiler's own listing has the name, and still shows the relocations.
            let own = listed
                .iter()
                .find(|shader| is_uploaded_as(&shader.program, &program));
            let stage = state.payload.stage();
            if own.is_none() && listed.iter().any(|shader| shader.stage == Some(stage)) {
                warn_once(format!(
                    "{}: a batch's {stage} of {} instructions matches no `Native code` listing, and is used as it stands; lines of either may be missing or edited",
                    path.display(),
                    program.instructions.len()
                ));
            }
            let shader = own.cloned().unwrap_or_else(|| {
                DumpedShader {
                    listing: None,
                    program,
                }
                .into()
            });
            let shader = Shader {
                stage: Some(stage),
                simd: Some(state.payload.simd()),
                ..shader
            };
            all.push(Chosen {
                shader,
                logged: Some(Draw {
                    shaders: vec![state.clone()],
                    ..draw.clone()
                }),
                symbolic: None,
                is_from_source: false,
            });
        }
    }
    Ok(all)
}

pub fn is_uploaded_as(compiled: &Program, uploaded: &Program) -> bool {
    let patched: Vec<_> = compiled
        .relocation_placeholders()
        .map(|index| index.get())
        .collect();
    let mut pairs = compiled
        .instructions
        .iter()
        .zip(&uploaded.instructions)
        .enumerate();
    uploaded.instructions.len() <= compiled.instructions.len()
        && pairs
            .all(|(index, (own, other))| own.1.is_equivalent(&other.1) || patched.contains(&index))
}
