//! Finds a code object's kernels, and their descriptors in the form that each convention has.

use std::collections::BTreeMap;

use eusim_core::bits::{bit, bits};
use eusim_core::layout::WaveField;
use object::{Object as _, ObjectKind, ObjectSection, ObjectSymbol};
use serde::Serialize;

use super::metadata::{Metadata, Notes, notes, pairs};
use super::{Function, KERNEL_CODE_T, Object, Sections, damaged};
use crate::{Descriptor, Error};

/// The hardware's registers, by their addresses in dwords.
const DISPATCH_INITIATOR: u32 = 0x2e00;
const PGM_RSRC1: u32 = 0x2e12;
const PGM_RSRC2: u32 = 0x2e13;
const TMPRING_SIZE: u32 = 0x2e18;
/// The keys that LLVM adds to those: for Mesa the spills, and in PAL's older notes the scratch size.
const SPILLED_SGPRS: u32 = 1;
const SPILLED_VGPRS: u32 = 2;
const PAL_SCRATCH_SIZE: u32 = 0x1000_004a;

/// The operating system in LLVM's target triple, which decides how a kernel gets its inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Convention {
    Amdhsa,
    Amdpal,
    Mesa3d,
    Unknown,
}

#[derive(Clone, Debug)]
pub struct Kernel {
    pub name: String,
    pub entry: u32,
    pub convention: Convention,
    /// Whether the code takes its arguments in user SGPRs, as `amdgpu_cs` does. Its driver, and not
    /// its file, then chooses the system SGPRs and the work-item IDs.
    pub is_shader: bool,
    /// Whether the file says which user SGPRs there are, and not only how many.
    pub states_switches: bool,
    pub uses_printf: bool,
    pub descriptor: Descriptor,
    pub metadata: Metadata,
}

struct Reader<'a> {
    object: &'a Object,
    sections: &'a Sections<'a>,
    notes: Notes,
    convention: Convention,
    lanes: Option<u32>,
}

pub(super) fn read(
    object: &Object,
    sections: &Sections,
    lanes: Option<u32>,
) -> Result<Vec<Kernel>, Error> {
    let convention = match sections.elf.elf_header().e_ident.os_abi.0 {
        64 => Convention::Amdhsa,
        65 => Convention::Amdpal,
        66 => Convention::Mesa3d,
        _ => Convention::Unknown,
    };
    let notes = notes(&sections.elf)?;
    let reader = Reader {
        object,
        sections,
        notes,
        convention,
        lanes,
    };
    let kernels = match convention {
        Convention::Amdhsa => reader.of_descriptors()?,
        Convention::Amdpal => reader.of_pipelines(),
        Convention::Mesa3d | Convention::Unknown => reader.of_configuration()?,
    };
    match kernels.iter().any(|own| own.descriptor.lanes == 32) && !object.target.caps().has_wave32 {
        true => Err(Error::Forbidden(format!(
            "{} has only waves of 64 lanes",
            object.target
        ))),
        false => Ok(kernels),
    }
}

impl Reader<'_> {
    fn words(&self, place: u64, count: usize) -> Result<Vec<u32>, Error> {
        let bytes = self
            .object
            .image
            .get(place as usize..)
            .and_then(|rest| rest.get(..4 * count));
        let bytes = bytes.ok_or_else(|| damaged("a descriptor lies outside its sections"))?;
        Ok(Vec::from_iter(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|&own| u32::from_le_bytes(own)),
        ))
    }

    fn kernel(&self, function: &Function, descriptor: Descriptor, metadata: Metadata) -> Kernel {
        let states_switches = self.convention == Convention::Amdhsa || function.has_header;
        Kernel {
            name: function.name.clone(),
            entry: function.code.start,
            convention: self.convention,
            is_shader: !states_switches && !descriptor.is_of_kernel(),
            states_switches,
            uses_printf: !self.notes.formats.is_empty(),
            descriptor,
            metadata,
        }
    }

    fn of_descriptors(&self) -> Result<Vec<Kernel>, Error> {
        let (elf, mut kernels) = (&self.sections.elf, BTreeMap::new());
        for symbol in elf.symbols().chain(elf.dynamic_symbols()) {
            let place = self
                .sections
                .place(symbol.section_index(), symbol.address());
            let Some((name, place)) = symbol.name()?.strip_suffix(".kd").zip(place) else {
                continue;
            };
            let words = self.words(place, 16)?;
            let function = self.object.functions.iter().find(|own| match elf.kind() {
                ObjectKind::Relocatable => own.name == name,
                _ => own.code.start == (place as u32).wrapping_add(words[4]),
            });
            let function = function.ok_or_else(|| damaged("a descriptor leads to no function"))?;
            let metadata = self
                .notes
                .kernels
                .iter()
                .find(|own| own.symbol.strip_suffix(".kd") == Some(name));
            let descriptor = Descriptor::of_words(&words, false);
            kernels.insert(
                function.code.start,
                self.kernel(function, descriptor, metadata.cloned().unwrap_or_default()),
            );
        }
        Ok(kernels.into_values().collect())
    }

    /// Only the number of user SGPRs is stated. LLVM gives a kernel the pointers in this order of need.
    fn of_registers(&self, registers: &BTreeMap<u32, u32>) -> Descriptor {
        use WaveField::{DispatchId, DispatchPtr, KernargSegmentPtr, QueuePtr};
        let register = |key| registers.get(&key).copied().unwrap_or(0);
        let lanes = self.lanes.unwrap_or(self.object.target.usual_lanes());
        let mut own = Descriptor::of_registers(register(PGM_RSRC1), register(PGM_RSRC2), lanes);
        match (own.is_of_kernel(), self.convention) {
            (true, _) => {
                let pointers = [KernargSegmentPtr, DispatchPtr, DispatchId, QueuePtr];
                own.enabled
                    .extend(pointers.into_iter().take(own.user_sgpr_count as usize / 2));
            }
            (_, Convention::Amdpal) => {
                own.enabled.push(WaveField::GlobalTablePtr);
                own.lanes = if bit(15).is_set(register(DISPATCH_INITIATOR)) {
                    32
                } else {
                    64
                };
            }
            (_, Convention::Mesa3d) => own.enabled.push(WaveField::ImplicitBufferPtr),
            _ => {}
        }
        let of_wave = 1024 * bits(24, 12).of(register(TMPRING_SIZE));
        own.private_segment_size = (of_wave / own.lanes).max(register(PAL_SCRATCH_SIZE));
        own
    }

    fn of_pipelines(&self) -> Vec<Kernel> {
        let compute = self
            .notes
            .pipelines
            .iter()
            .filter(|own| own.registers.contains_key(&PGM_RSRC1));
        let kernels = compute.filter_map(|pipeline| {
            let metadata = pipeline.stages.get(".cs").cloned().unwrap_or_default();
            let functions = &self.object.functions;
            let function = functions
                .iter()
                .find(|own| own.name == metadata.name)
                .or(functions.last())?;
            let mut descriptor = self.of_registers(&pipeline.registers);
            descriptor.private_segment_size = metadata
                .private_segment_size
                .unwrap_or(descriptor.private_segment_size);
            Some(self.kernel(function, descriptor, metadata))
        });
        kernels.collect()
    }

    /// `.AMDGPU.config` has a list of registers for each function, which ends with its spills.
    fn of_configuration(&self) -> Result<Vec<Kernel>, Error> {
        let section = self.sections.elf.section_by_name(".AMDGPU.config");
        let pairs = pairs(section.map_or(Ok(&[][..]), |own| own.data())?);
        let pairs = Vec::from_iter(pairs.map(|(address, value)| (address / 4, value)));
        let lists = pairs.split_inclusive(|own| own.0 == SPILLED_VGPRS);
        let mut kernels = Vec::new();
        for (function, list) in self.object.functions.iter().zip(lists) {
            let registers = BTreeMap::from_iter(list.iter().copied());
            let descriptor = match (function.has_header, registers.get(&PGM_RSRC1)) {
                (true, _) => Descriptor::of_words(
                    &self.words((function.code.start - KERNEL_CODE_T).into(), 20)?,
                    true,
                ),
                // A function that kernels call has no state, and a graphics stage has other registers.
                (_, None | Some(0)) => continue,
                _ => self.of_registers(&registers),
            };
            let metadata = Metadata {
                spilled_sgprs: registers.get(&SPILLED_SGPRS).copied(),
                spilled_vgprs: registers.get(&SPILLED_VGPRS).copied(),
                ..Metadata::default()
            };
            kernels.push(self.kernel(function, descriptor, metadata));
        }
        Ok(kernels)
    }
}
