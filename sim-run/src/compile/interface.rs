//! How Mesa's driver hands a program's resources to its machine code. A log does not say.

use std::collections::BTreeMap;

use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::Stage;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Interface {
    pub stage: Stage,
    pub resources: Vec<Resource>,
    /// The surface at each binding table index. Render targets are left out.
    pub surfaces: BTreeMap<u8, Bound>,
    pub pushed: Vec<Word>,
    pub scratch: Bytes,
    pub table: Option<ConstantTable>,
    pub compute: Option<Compute>,
}

/// A shader's constant table, and what each placeholder becomes if not the table's address.
pub type ConstantTable = (Vec<u8>, Vec<Option<u32>>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compute {
    pub simd: u32,
    pub grfs: Grfs,
    pub pushes_subgroup_id: bool,
    pub emit_local_id: [bool; 3],
    /// The walk order's name in a scenario, such as `xyz`.
    pub walk_order: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Resource {
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// A uniform block, a storage block or a buffer of atomic counters.
    Block,
    Texture,
    /// A uniform outside any block, with a scenario's name for the type of its components.
    Uniform(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Bound {
    /// An index into [`Interface::resources`].
    Resource(usize),
    /// A buffer that the driver fills.
    Data(Vec<Word>),
}

/// A dword that the driver wrote, by where it came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Word {
    Literal(u32),
    Of {
        resource: usize,
        dword: usize,
    },
    /// The number of workgroups along an axis.
    Groups(usize),
    /// The height of the render target, as a float.
    Height,
}
