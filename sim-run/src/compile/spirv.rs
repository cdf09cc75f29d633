//! The little of a SPIR-V module that decides which compiler takes it, and how.

use std::collections::HashMap;

use eusim_core::state::Stage;
use itertools::Itertools;

use crate::error::{Result, ensure, invalid};

/// OpenGL's stages, in the order of the pipeline and of SPIR-V's execution models.
pub const STAGES: [Stage; 6] = [
    Stage::Vs,
    Stage::Tcs,
    Stage::Tes,
    Stage::Gs,
    Stage::Fs,
    Stage::Cs,
];

pub const MAGIC: &[u8] = &0x0723_0203u32.to_le_bytes();
const HEADER_WORDS: usize = 5;
const NAME: u32 = 5;
const TYPE_IMAGE: u32 = 25;
const TYPE_ARRAY: u32 = 28;
const TYPE_POINTER: u32 = 32;
const DECORATE: u32 = 71;
const LOCATION: u32 = 30;
/// The storage classes of a uniform outside any block, and of an input.
pub const UNIFORM_CONSTANT: u32 = 0;
pub const INPUT: u32 = 1;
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
    /// The variables that have a location, by their storage class and that location.
    pub located: HashMap<(u32, u32), Variable>,
}

/// What OpenGL does not tell of a variable in SPIR-V.
pub struct Variable {
    pub name: Option<String>,
    /// SPIR-V's number for the format of an image, or 0.
    pub format: u32,
}

fn string(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    String::from_utf8_lossy(&Vec::from_iter(bytes.take_while(|&byte| byte != 0))).into_owned()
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
        let (mut names, mut locations, mut formats) =
            (HashMap::new(), HashMap::new(), HashMap::new());
        while let Some(&first) = rest.first() {
            let (instruction, after) = rest.split_at_checked(first as usize >> 16).ok_or(cut)?;
            match (first & 0xffff, instruction) {
                (_, []) => return Err(cut.into()),
                (ENTRY_POINT, [_, model, _, name @ ..]) => {
                    module.entries.push((*model as usize, string(name)));
                }
                (VARIABLE, [_, _, _, PUSH_CONSTANT, ..]) => module.has_push_constants = true,
                (NAME, [_, id, name @ ..]) => {
                    names.insert(id, string(name));
                }
                (DECORATE, [_, id, LOCATION, location]) => {
                    locations.insert(id, *location);
                }
                (TYPE_IMAGE, [_, id, _, _, _, _, _, _, format, ..]) => {
                    formats.insert(id, *format);
                }
                (TYPE_POINTER, [_, id, _, inner]) | (TYPE_ARRAY, [_, id, inner, _]) => {
                    formats.extend(formats.get(inner).map(|&format| (id, format)))
                }
                (VARIABLE, [_, pointer, id, class, ..]) => {
                    let variable = Variable {
                        name: names.remove(id).filter(|name| !name.is_empty()),
                        format: formats.get(pointer).copied().unwrap_or(0),
                    };
                    let location = locations.get(id);
                    module
                        .located
                        .extend(location.map(|&own| ((*class, own), variable)));
                }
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
