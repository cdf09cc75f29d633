//! zebin: the ELF container of Intel's graphics compiler.

use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_core::size::Bytes;
use eusim_core::state::{SimdWidth, Stage};
use object::elf::FileHeader64;
use object::read::archive::ArchiveFile;
use object::read::elf::{ElfFile64, NoteIterator};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget,
    SectionIndex,
};

use super::dwarf;
use super::error::ContainerError;
use super::lines::LineTable;
use super::shader::Shader;
use super::ze_info::{self, FunctionInfo, KernelInfo};
use super::{AddressPart, Relocation, Section, Target};
use crate::Program;
use crate::relocation::PER_THREAD_OFFSET;

type Elf<'a> = ElfFile64<'a, LittleEndian>;

/// The compiler adds this kernel to carry symbols; nobody runs it.
const SYMBOL_TABLE_KERNEL: &str = "Intel_Symbol_Table_Void_Program";
/// The sections that may hold separately compiled functions.
const FUNCTION_SECTIONS: [&str; 2] = [".text.Intel_Symbol_Table_Void_Program", ".text"];
pub(super) const PATCH_TOKEN_SECTION: &str = "Intel(R) OpenCL Device Binary";
const NT_INTELGT_PRODUCT_FAMILY: u32 = 1;
const NT_INTELGT_PRODUCT_CONFIG: u32 = 6;
const NT_INTELGT_INDIRECT_ACCESS_BUFFER_MAJOR_VERSION: u32 = 8;
/// The largest section that is loaded. A zero-initialised section takes no room in the file, so its
/// size has no other bound.
const MAX_SECTION: u64 = 1 << 28;
const CODE_ALIGNMENT: u64 = 64;

/// Groups of sections that a runtime lays end to end. A symbol of a group's first section may lie
/// in its last.
const SEGMENTS: [&[&str]; 3] = [
    &[Section::CONSTANTS, ".data.global_const", ".bss.const"],
    &[Section::GLOBALS, ".bss.global"],
    &[".data.const.string"],
];

/// A platform, then the `PRODUCT_FAMILY` values and the IP versions that have its instruction set.
/// An IP version is its architecture times 100, plus its release.
const PRODUCTS: [(&str, &[u32], &[u32]); 9] = [
    ("skl", &[18, 19, 20, 22, 23], &[]),
    ("icl", &[26, 27, 28], &[]),
    (
        "tgl",
        &[29, 30, 31, 32, 33, 1210],
        &[1200, 1201, 1202, 1203, 1204, 1210],
    ),
    ("dg2", &[1270], &[1255, 1256, 1257]),
    ("pvc", &[1271], &[1260, 1261]),
    ("mtl", &[1272, 1273], &[1270, 1271, 1274]),
    ("bmg", &[1274], &[2001, 2002]),
    ("lnl", &[1275], &[2004]),
    ("ptl", &[1300, 1340], &[3000, 3001, 3003, 3004]),
];

fn malformed(cause: impl ToString) -> ContainerError {
    ContainerError::Malformed(cause.to_string())
}

/// Where an ELF section is loaded.
#[derive(Clone)]
struct Placement {
    index: SectionIndex,
    size: u64,
    /// An index into the shader's data sections, or `None` for code, which is part of the program.
    segment: Option<usize>,
    start: u64,
}

pub(super) struct Zebin<'a>(Elf<'a>);

impl<'a> Zebin<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, ContainerError> {
        if bytes.get(4) == Some(&1) {
            return Err(ContainerError::NotModelled(
                "code with 32-bit pointers, as from `ocloc -32`,".into(),
            ));
        }
        let elf = Elf::parse(bytes).map_err(malformed)?;
        if elf.section_by_name(PATCH_TOKEN_SECTION).is_some() {
            return Err(ContainerError::PatchTokens);
        }
        Ok(Self(elf))
    }

    /// The member for `isa` of a fat binary, which ocloc makes when it is given several devices.
    pub fn of_archive(bytes: &'a [u8], isa: Option<Isa>) -> Result<Self, ContainerError> {
        let (mut members, mut failure) = (Vec::new(), ContainerError::Empty);
        for member in ArchiveFile::parse(bytes).map_err(malformed)?.members() {
            let member = member.map_err(malformed)?;
            if member.name().starts_with(b"pad_") || member.name() == b"generic_ir" {
                continue;
            }
            let data = member.data(bytes).map_err(malformed)?;
            let zebin = match data.starts_with(b"CTNI") {
                true => Err(ContainerError::PatchTokens),
                false => Self::parse(data),
            };
            match zebin.and_then(|zebin| Ok((zebin.platform()?, zebin.isa()?, zebin))) {
                Ok(member) => members.push(member),
                Err(error) => failure = error,
            }
        }
        let Some(&(_, first, _)) = members.first() else {
            return Err(failure);
        };
        let only = members.iter().all(|(_, own, _)| *own == first);
        let wanted = isa.or(only.then_some(first));
        let mut platforms: Vec<_> = members.iter().map(|(platform, ..)| *platform).collect();
        platforms.dedup();
        let found = members.into_iter().find(|(_, own, _)| Some(*own) == wanted);
        let found = found.ok_or_else(|| ContainerError::FatBinary(platforms.join(", ")));
        found.map(|(.., zebin)| zebin)
    }

    fn data(&self, name: &str) -> Result<&'a [u8], ContainerError> {
        let section = self
            .0
            .section_by_name(name)
            .ok_or_else(|| malformed(format!("it has no `{name}` section")))?;
        section.data().map_err(malformed)
    }

    fn note(&self, kind: u32) -> Result<Option<u32>, ContainerError> {
        let notes = self.data(".note.intelgt.compat")?;
        let mut notes =
            NoteIterator::<FileHeader64<_>>::new(LittleEndian, 4, notes).map_err(malformed)?;
        while let Some(note) = notes.next().map_err(malformed)? {
            if note.n_type(LittleEndian).0 == kind {
                let word = note.desc().try_into().map_err(malformed)?;
                return Ok(Some(u32::from_le_bytes(word)));
            }
        }
        Ok(None)
    }

    pub fn platform(&self) -> Result<&'static str, ContainerError> {
        let family = self.note(NT_INTELGT_PRODUCT_FAMILY)?;
        let config = self.note(NT_INTELGT_PRODUCT_CONFIG)?;
        let (known, name) = match (family.filter(|&family| family != 0), config) {
            (Some(family), _) => (
                PRODUCTS.iter().find(|(_, own, _)| own.contains(&family)),
                format!("product family {family}"),
            ),
            (None, Some(config)) => {
                let (architecture, release) = (config >> 22, config >> 14 & 0xff);
                let version = 100 * architecture + release;
                (
                    PRODUCTS.iter().find(|(.., own)| own.contains(&version)),
                    format!("IP version {architecture}.{release}"),
                )
            }
            (None, None) => return Err(malformed("it names no product family")),
        };
        let known = known.ok_or_else(|| ContainerError::NotModelled(format!("code for {name}")));
        known.map(|(platform, ..)| *platform)
    }

    pub fn isa(&self) -> Result<Isa, ContainerError> {
        let machine = Machine::builtin(self.platform()?);
        Ok(machine.expect("products name built-in platforms").isa)
    }

    pub fn shaders(&self) -> Result<Vec<Shader>, ContainerError> {
        let text = str::from_utf8(self.data(".ze_info")?).map_err(malformed)?;
        let (kernels, functions) =
            ze_info::parse(text).map_err(|error| malformed(format!("in `.ze_info`: {error}")))?;
        let (sections, data) = self.segments()?;
        let isa = self.isa()?;
        let version = self.note(NT_INTELGT_INDIRECT_ACCESS_BUFFER_MAJOR_VERSION)?;
        let tables = dwarf::line_tables(&self.0);
        let kernels = kernels
            .into_iter()
            .filter(|kernel| kernel.name != SYMBOL_TABLE_KERNEL);
        kernels
            .map(|mut info| {
                info.implicit_args_version = version.unwrap_or(0);
                let shader = self.shader(info, (&functions, &tables), data.clone(), isa)?;
                let sections = sections.clone();
                Ok(Shader { sections, ..shader })
            })
            .collect()
    }

    /// A kernel, followed by the separately compiled functions if it or its data refer to any.
    fn shader(
        &self,
        mut info: KernelInfo,
        (functions, tables): (&[FunctionInfo], &[(&str, LineTable)]),
        mut placed: Vec<Placement>,
        isa: Isa,
    ) -> Result<Shader, ContainerError> {
        let own = self.code(&format!(".text.{}", info.name), 0);
        let own =
            own.ok_or_else(|| malformed(format!("the kernel `{}` has no code", info.name)))?;
        let after = own.size.next_multiple_of(CODE_ALIGNMENT);
        placed.insert(0, own);
        if let Some(shared) = FUNCTION_SECTIONS
            .iter()
            .find_map(|name| self.code(name, after))
            && self.refers_to(&placed, shared.index)
        {
            placed.push(shared);
            info.functions = functions.to_vec();
        }
        let (mut instructions, mut relocations, mut rows) = (Vec::new(), Vec::new(), Vec::new());
        for place in &placed {
            relocations.extend(self.relocations(place, &placed)?);
            if place.segment.is_none() {
                let section = self.0.section_by_index(place.index).map_err(malformed)?;
                let code = section.data_range(0, place.size).map_err(malformed)?;
                let code = code.ok_or_else(|| malformed("a section of code has no bytes"))?;
                let decoded = Program::decode(code, isa)?.instructions.into_iter();
                instructions
                    .extend(decoded.map(|(at, own)| (Bytes(at.0 + place.start as u32), own)));
                let table = tables.iter().filter(|(name, _)| section.name() == Ok(name));
                let own = table.flat_map(|(_, table)| table.rows());
                rows.extend(own.map(|(at, line)| (at.saturating_add(place.start as u32), line)));
            }
        }
        Ok(Shader {
            name: info.name.clone(),
            stage: Some(Stage::Cs),
            simd: SimdWidth::from_lanes(info.execution_env.simd_size),
            program: Program { isa, instructions },
            sections: Vec::new(),
            relocations,
            info: Some(info),
            listing: None,
            header: None,
            lines: (!rows.is_empty()).then(|| LineTable::new(rows)),
        })
    }

    /// Places a section of code, up to the end of its last function. The rest is padding for the
    /// prefetcher.
    fn code(&self, name: &str, start: u64) -> Option<Placement> {
        let section = self.0.section_by_name(name)?;
        let symbols = self
            .0
            .symbols()
            .filter(|symbol| symbol.section_index() == Some(section.index()) && symbol.size() > 0);
        let end = symbols.map(|symbol| symbol.address().saturating_add(symbol.size()));
        let size = section.size().min(MAX_SECTION);
        Some(Placement {
            index: section.index(),
            size: end.max().unwrap_or(size).min(size),
            segment: None,
            start,
        })
    }

    fn refers_to(&self, placed: &[Placement], home: SectionIndex) -> bool {
        let sections = placed
            .iter()
            .flat_map(|place| self.0.section_by_index(place.index));
        let mut entries = sections.flat_map(|section| section.relocations());
        entries.any(|(_, entry)| {
            matches!(entry.target(), RelocationTarget::Symbol(symbol)
                if self.0.symbol_by_index(symbol).is_ok_and(|own| own.section_index() == Some(home)))
        })
    }

    fn segments(&self) -> Result<(Vec<Section>, Vec<Placement>), ContainerError> {
        let (mut segments, mut placed) = (Vec::new(), Vec::new());
        for names in SEGMENTS {
            let (mut bytes, known) = (Vec::new(), placed.len());
            for section in names.iter().filter_map(|name| self.0.section_by_name(name)) {
                if section.size() > MAX_SECTION {
                    return Err(ContainerError::NotModelled(format!(
                        "a `{}` section of more than {} MiB",
                        section.name().map_err(malformed)?,
                        MAX_SECTION >> 20
                    )));
                }
                let start = bytes.len();
                bytes.extend(section.data().map_err(malformed)?);
                bytes.resize(start + section.size() as usize, 0);
                placed.push(Placement {
                    index: section.index(),
                    size: section.size(),
                    segment: Some(segments.len()),
                    start: start as u64,
                });
            }
            if placed.len() > known {
                let name = names[0].to_owned();
                segments.push(Section { name, bytes });
            }
        }
        Ok((segments, placed))
    }

    fn relocations(
        &self,
        patched: &Placement,
        placed: &[Placement],
    ) -> Result<Vec<Relocation>, ContainerError> {
        let section = self.0.section_by_index(patched.index).map_err(malformed)?;
        let mut relocations = Vec::new();
        for (offset, entry) in section.relocations() {
            let RelocationFlags::Elf { r_type } = entry.flags() else {
                return Err(malformed("a relocation has no type"));
            };
            let refused = |what| (Target::Refused(format!("a relocation of type {what}")), 0);
            let (part, (target, addend)) = match r_type.0 {
                0 => continue,
                1 => (AddressPart::Whole, self.target(&entry, placed)?),
                2 => (AddressPart::Low, self.target(&entry, placed)?),
                3 => (AddressPart::High, self.target(&entry, placed)?),
                4 => (
                    AddressPart::Low,
                    (Target::External(PER_THREAD_OFFSET.into()), 0),
                ),
                // Intel's runtime refuses these two as well.
                5 => (AddressPart::Low, refused("R_GLOBAL_IMM_32".to_owned())),
                6 => (AddressPart::Low, refused("R_SEND".to_owned())),
                7 => (AddressPart::Word, self.target(&entry, placed)?),
                other => (AddressPart::Low, refused(other.to_string())),
            };
            relocations.push(Relocation {
                section: patched.segment,
                offset: Bytes(
                    patched
                        .start
                        .saturating_add(offset)
                        .try_into()
                        .map_err(malformed)?,
                ),
                part,
                target,
                addend,
            });
        }
        Ok(relocations)
    }

    /// The target that holds a relocation's symbol, and the offset into that target.
    fn target(
        &self,
        entry: &object::Relocation,
        placed: &[Placement],
    ) -> Result<(Target, i64), ContainerError> {
        let RelocationTarget::Symbol(symbol) = entry.target() else {
            return Ok((Target::Nothing, 0));
        };
        let symbol = self.0.symbol_by_index(symbol).map_err(malformed)?;
        let name = symbol.name().map_err(malformed)?;
        let Some(home) = symbol.section_index() else {
            return Ok(match name {
                "" => (Target::Nothing, 0),
                _ => (Target::External(name.to_owned()), entry.addend()),
            });
        };
        Ok(match placed.iter().find(|place| place.index == home) {
            Some(place) => (
                place.segment.map_or(Target::Program, Target::Section),
                (entry.addend()).wrapping_add_unsigned(place.start.wrapping_add(symbol.address())),
            ),
            None => {
                let what =
                    format!("the address of `{name}`, which is outside the kernel and its data,");
                (Target::Refused(what), 0)
            }
        })
    }
}
