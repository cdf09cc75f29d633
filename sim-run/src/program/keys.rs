//! A scenario's `[program]` table. `docs/bare.md` describes it.

use serde::{Deserialize, Serialize};

use crate::error::{Result, bail, ensure};
use crate::scenario::Dimensions;
use crate::scenario::schema::Schema;

const MOST_CELLS: u32 = 512;
pub const LARGEST_SIDE: u32 = 8192;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProgramKeys {
    pub api: Api,
    /// The size of the render targets.
    size: Option<[u32; 2]>,
    /// The format of each render target.
    pub targets: Option<Vec<String>>,
    /// The squares along each side of the mesh that is drawn. Each is two triangles.
    cells: Option<u32>,
    #[serde(default)]
    positions: Positions,
    /// The workgroups of a task or mesh shader.
    pub groups: Option<Dimensions>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    OpenGl,
    Vulkan,
}

/// Where primitives are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Positions {
    /// Where the last stage before the rasterizer puts them.
    #[default]
    Shader,
    /// Side by side, so that they cover the targets once whatever the shaders compute.
    Grid,
}

/// The table, of a scenario that has it and nothing that the driver decides.
pub fn of(schema: &Schema) -> Result<&ProgramKeys> {
    let push = &schema.push;
    let has_push = push.constants.is_some() || push.cross_thread.is_some();
    let others = [
        ("draw", schema.draw.is_some()),
        ("rays", schema.rays.is_some()),
        ("surfaces", !schema.surfaces.is_empty()),
        ("push", has_push || push.per_thread.is_some()),
        ("relocations", !schema.relocations.is_empty()),
        ("expect", !schema.expect.is_empty()),
        ("sampler", schema.sampler.nearest || schema.sampler.clamp),
        ("assumes", schema.assumes.state.is_some()),
    ];
    if let Some((table, _)) = others.iter().find(|(_, is_given)| *is_given) {
        bail!(
            "[{table}] does not go with [program], where the driver sets the pipeline up; give values in [arguments], and the draw's size in [program]"
        );
    }
    Ok(schema.program.as_ref().ok_or("[program] is missing")?)
}

impl ProgramKeys {
    pub fn size(&self) -> Result<[u32; 2]> {
        let size = self.size.unwrap_or([512; 2]);
        ensure!(
            size.iter().all(|side| (1..=LARGEST_SIDE).contains(side)),
            "each side of `program.size` is from 1 to {LARGEST_SIDE}"
        );
        Ok(size)
    }

    pub fn cells(&self) -> Result<u32> {
        let cells = self.cells.unwrap_or(1);
        ensure!(
            (1..=MOST_CELLS).contains(&cells),
            "`program.cells` is from 1 to {MOST_CELLS}"
        );
        Ok(cells)
    }

    /// The cells along each side, if primitives are laid on them.
    pub fn grid(&self) -> Result<Option<u32>> {
        Ok(Some(self.cells()?).filter(|_| self.positions == Positions::Grid))
    }
}
