//! What the compiler says of its kernels, in the notes of a code object.

use std::collections::BTreeMap;

use object::LittleEndian;
use object::read::elf::SectionHeader;
use serde::Deserialize;

use super::Elf;
use crate::Error;

const NT_AMD_PAL_METADATA: u32 = 12;
const NT_AMDGPU_METADATA: u32 = 32;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Notes {
    #[serde(rename = "amdhsa.kernels")]
    pub kernels: Vec<Metadata>,
    #[serde(rename = "amdhsa.printf")]
    pub formats: Vec<String>,
    #[serde(rename = "amdpal.pipelines")]
    pub pipelines: Vec<Pipeline>,
}

/// One kernel's metadata. Only HSA's has more than the counts of registers and spills.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Metadata {
    #[serde(rename = ".name", alias = ".entry_point")]
    pub name: String,
    #[serde(rename = ".symbol")]
    pub symbol: String,
    #[serde(rename = ".language")]
    pub language: String,
    #[serde(rename = ".args")]
    pub arguments: Vec<Argument>,
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_size: Option<u32>,
    #[serde(rename = ".group_segment_fixed_size")]
    pub group_segment_size: Option<u32>,
    #[serde(rename = ".private_segment_fixed_size", alias = ".scratch_memory_size")]
    pub private_segment_size: Option<u32>,
    #[serde(rename = ".uses_dynamic_stack")]
    pub uses_dynamic_stack: Option<bool>,
    #[serde(rename = ".wavefront_size")]
    pub lanes: Option<u32>,
    #[serde(rename = ".sgpr_count")]
    pub sgprs: Option<u32>,
    #[serde(rename = ".vgpr_count")]
    pub vgprs: Option<u32>,
    #[serde(rename = ".sgpr_spill_count")]
    pub spilled_sgprs: Option<u32>,
    #[serde(rename = ".vgpr_spill_count")]
    pub spilled_vgprs: Option<u32>,
    #[serde(rename = ".max_flat_workgroup_size")]
    pub most_items: Option<u32>,
    #[serde(rename = ".reqd_workgroup_size")]
    pub required_size: Option<[u32; 3]>,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Argument {
    #[serde(rename = ".name")]
    pub name: Option<String>,
    #[serde(rename = ".type_name")]
    pub type_name: Option<String>,
    #[serde(rename = ".offset")]
    pub offset: u32,
    #[serde(rename = ".size")]
    pub size: u32,
    /// Such as `by_value`, `global_buffer` or `hidden_global_offset_x`.
    #[serde(rename = ".value_kind")]
    pub kind: String,
    #[serde(rename = ".pointee_align")]
    pub pointee_alignment: Option<u32>,
}

impl Metadata {
    /// The registers of both files that the compiler says it has spilled.
    pub fn spills(&self) -> u32 {
        (self.spilled_sgprs.unwrap_or(0)).saturating_add(self.spilled_vgprs.unwrap_or(0))
    }
}

impl Argument {
    /// Whether the runtime gives the value, and not the program.
    pub fn is_hidden(&self) -> bool {
        self.kind.starts_with("hidden_")
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Pipeline {
    #[serde(rename = ".hardware_stages")]
    pub stages: BTreeMap<String, Metadata>,
    /// The values of the hardware's registers, by their addresses in dwords.
    #[serde(rename = ".registers")]
    pub registers: BTreeMap<u32, u32>,
}

/// Reads pairs of an address and a value.
pub(super) fn pairs(bytes: &[u8]) -> impl Iterator<Item = (u32, u32)> {
    let pairs = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&own| u64::from_le_bytes(own));
    pairs.map(|own| (own as u32, (own >> 32) as u32))
}

pub(super) fn notes(elf: &Elf) -> Result<Notes, Error> {
    let mut all = Notes::default();
    for header in elf.elf_section_table().iter() {
        let Some(mut notes) = header.notes(LittleEndian, elf.data())? else {
            continue;
        };
        while let Some(note) = notes.next()? {
            match (note.name(), note.n_type(LittleEndian).0) {
                (b"AMDGPU", NT_AMDGPU_METADATA) => {
                    let own = rmp_serde::from_slice::<Notes>(note.desc());
                    let own =
                        own.map_err(|cause| Error::Damaged(format!("its metadata: {cause}")))?;
                    all.kernels.extend(own.kernels);
                    all.formats.extend(own.formats);
                    all.pipelines.extend(own.pipelines);
                }
                (b"AMD", NT_AMD_PAL_METADATA) => all.pipelines.push(Pipeline {
                    registers: pairs(note.desc()).collect(),
                    ..Pipeline::default()
                }),
                _ => {}
            }
        }
    }
    Ok(all)
}
