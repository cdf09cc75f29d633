//! The little of a SPIR-V module that decides which compiler takes it, and how.

use eusim_core::state::Stage;
use itertools::Itertools;

use crate::error::{Result, ensure, invalid};

/// The stages, in the order of SPIR-V's execution models.
const STAGES: [Stage; 6] = [
    Stage::Vs,
    Stage::Tcs,
    Stage::Tes,
    Stage::Gs,
    Stage::Fs,
    Stage::Cs,
];

pub const MAGIC: &[u8] = &0x0723_0203u32.to_le_bytes();
const HEADER_WORDS: usize = 5;
const ENTRY_POINT: u32 = 15;
const VARIABLE: u32 = 59;
const PUSH_CONSTANT: u32 = 9;
/// OpenCL's execution model. The models before it are the stages in [`STAGES`], in that order.
const KERNEL: usize = STAGES.len();

#[derive(Default)]
pub struct Module {
    /// The execution model and the name of each entry point.
    entries: Vec<(usize, String)>,
    pub has_push_constants: bool,
}

impl Module {
    pub fn read(bytes: &[u8]) -> Result<Self> {
        ensure!(
            bytes.starts_with(MAGIC),
            "this is not a SPIR-V module; `spirv-as` makes one from text"
        );
        let cut = "the SPIR-V module is cut short or corrupt";
        let words = bytes.as_chunks().0.iter();
        let words: Vec<_> = words.map(|&word| u32::from_le_bytes(word)).collect();
        let mut rest = words.get(HEADER_WORDS..).ok_or(cut)?;
        let mut module = Self::default();
        while let Some(&first) = rest.first() {
            let (instruction, after) = rest.split_at_checked(first as usize >> 16).ok_or(cut)?;
            match (first & 0xffff, instruction) {
                (_, []) => return Err(cut.into()),
                (ENTRY_POINT, [_, model, _, name @ ..]) => {
                    let name = name.iter().flat_map(|word| word.to_le_bytes());
                    let name: Vec<_> = name.take_while(|&byte| byte != 0).collect();
                    let name = String::from_utf8_lossy(&name).into_owned();
                    module.entries.push((*model as usize, name));
                }
                (VARIABLE, [_, _, _, PUSH_CONSTANT, ..]) => module.has_push_constants = true,
                _ => {}
            }
            rest = after;
        }
        Ok(module)
    }

    pub fn is_kernel(&self) -> bool {
        self.entries.iter().any(|(model, _)| *model == KERNEL)
    }

    pub fn entry(&self, stage: Option<Stage>, name: Option<&str>) -> Result<(Stage, &str)> {
        let all = self.entries.iter();
        let all = all.filter_map(|(model, name)| Some((*STAGES.get(*model)?, name.as_str())));
        let fitting = all.clone().filter(|&(own_stage, own_name)| {
            stage.is_none_or(|stage| stage == own_stage) && name.is_none_or(|name| name == own_name)
        });
        fitting.exactly_one().map_err(|others| {
            let all = all.map(|(stage, name)| format!("`{name}` ({stage})"));
            invalid!(
                "{} entry points fit `shader.stage` and `shader.name`; the module has [{}]",
                others.count(),
                all.format(", ")
            )
        })
    }
}
