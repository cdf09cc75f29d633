//! Chooses the entry points of a module that are to run.

use eusim_core::state::Stage;
use itertools::Itertools;
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op};

use super::module::{DAMAGED, Id, Instruction, Module};
use crate::error::{Result, bail, ensure};

/// The stages that a pipeline may have, in its order.
const PIPELINES: [&[Stage]; 3] = [
    &[Stage::Vs, Stage::Tcs, Stage::Tes, Stage::Gs, Stage::Fs],
    &[Stage::Task, Stage::Mesh, Stage::Fs],
    &[Stage::Cs],
];

#[derive(Clone)]
pub struct Entry<'a> {
    pub stage: Stage,
    pub name: String,
    pub function: Id,
    pub interface: &'a [Id],
    modes: Vec<Instruction<'a>>,
}

impl<'a> Entry<'a> {
    fn read(module: &Module<'a>, own: Instruction<'a>) -> Result<Self> {
        use ExecutionModel::*;
        let stage = match ExecutionModel::from_u32(own.word(0)).ok_or(DAMAGED)? {
            Vertex => Stage::Vs,
            TessellationControl => Stage::Tcs,
            TessellationEvaluation => Stage::Tes,
            Geometry => Stage::Gs,
            Fragment => Stage::Fs,
            GLCompute => Stage::Cs,
            TaskEXT => Stage::Task,
            MeshEXT => Stage::Mesh,
            TaskNV | MeshNV => bail!(
                "it needs the capability MeshShadingNV, which ANV lacks; write it for GL_EXT_mesh_shader"
            ),
            Kernel => bail!("it is a module for OpenCL, and not for Vulkan"),
            _ => Stage::Bs,
        };
        let function = own.word(1);
        let modes = (module.all(Op::ExecutionMode)).chain(module.all(Op::ExecutionModeId));
        // A string ends in the first word whose last byte is 0.
        let name_words = own.words_from(2).iter().take_while(|&word| word >> 24 != 0);
        Ok(Self {
            stage,
            name: own.string(2),
            function,
            interface: own.words_from(3 + name_words.count()),
            modes: modes.filter(|mode| mode.word(0) == function).collect(),
        })
    }

    /// The operands of an execution mode, if the entry point has it.
    pub fn mode(&self, mode: ExecutionMode) -> Option<&'a [u32]> {
        let found = self.modes.iter().find(|own| own.word(1) == mode as u32);
        found.map(|own| own.words_from(2))
    }

    /// The constants that give the workgroup's size, unless it is written out.
    fn size_constants<'m>(&'m self, module: &'m Module) -> Option<&'m [u32]> {
        // A constant that is decorated as the workgroup's size overrides the execution modes.
        let built_in = module.instructions.iter().find(|own| {
            let size = Some(BuiltIn::WorkgroupSize as u32);
            own.op.is_constant() && module.decoration(own.word(1), Decoration::BuiltIn) == size
        });
        let ids = built_in.map(|own| own.words_from(2));
        ids.or(self.mode(ExecutionMode::LocalSizeId))
    }

    /// The ID of the specialisation constant that is the workgroup's width, if the group has one invocation.
    pub fn unset_width(&self, module: &Module) -> Option<u32> {
        let width = self.size_constants(module)?.first()?;
        let id = module.decoration(*width, Decoration::SpecId);
        id.filter(|_| self.local_size(module).is_ok_and(|size| size == [1; 3]))
    }

    pub fn local_size(&self, module: &Module) -> Result<[u32; 3]> {
        let size: Option<Vec<u32>> = match self.size_constants(module) {
            Some(ids) => ids.iter().map(|&id| module.integer(id)).collect(),
            None => self.mode(ExecutionMode::LocalSize).map(<[u32]>::to_vec),
        };
        let size: [u32; 3] = size.and_then(|size| size.try_into().ok()).ok_or(DAMAGED)?;
        ensure!(
            (1..=u16::MAX.into()).contains(&size.into_iter().fold(1, u32::saturating_mul)),
            "no workgroup can be {}; if specialisation constants decide that, set them in `shader.defines`",
            size.iter().format("x")
        );
        Ok(size)
    }
}

/// The entry points with the given stage and name, which must be one, or make one pipeline.
pub fn choose<'a>(
    module: &Module<'a>,
    stage: Option<Stage>,
    name: Option<&str>,
) -> Result<Vec<Entry<'a>>> {
    let all = module
        .all(Op::EntryPoint)
        .map(|own| Entry::read(module, own));
    let all: Vec<_> = all.try_collect()?;
    ensure!(!all.is_empty(), "the SPIR-V module has no entry point");
    let fits = |own: &&Entry| {
        stage.is_none_or(|stage| stage == own.stage) && name.is_none_or(|name| name == own.name)
    };
    let fitting: Vec<_> = all.iter().filter(fits).collect();
    if !fitting.is_empty() && fitting.iter().all(|own| own.stage == Stage::Bs) {
        bail!(NotModelled, "{RAY_TRACING}");
    }
    let has = |stage| fitting.iter().any(|own| own.stage == stage);
    let has_gap = has(Stage::Tcs) != has(Stage::Tes) || has(Stage::Task) && !has(Stage::Mesh);
    for order in PIPELINES {
        let of_stage = |stage: &Stage| fitting.iter().find(|own| own.stage == *stage);
        let chosen: Vec<_> = order
            .iter()
            .filter_map(of_stage)
            .copied()
            .cloned()
            .collect();
        if chosen.len() == fitting.len() && (chosen.len() == 1 || chosen.len() > 1 && !has_gap) {
            return Ok(chosen);
        }
    }
    let listed = all
        .iter()
        .map(|own| format!("`{}` ({})", own.name, own.stage));
    let cause = match fitting.len() {
        0 => "no entry point fits `shader.stage` and `shader.name`",
        _ => {
            "its entry points do not make one pipeline, so choose one with `--set shader.name=NAME` or `--set shader.stage=STAGE`"
        }
    };
    bail!("{cause}; the module has {}", listed.format(", "))
}

pub const RAY_TRACING: &str = "it is a ray tracing shader (capability RayTracingKHR), and the ray tracing unit is not modelled";
