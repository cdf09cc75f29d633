//! Code objects: their sections, functions and kernels.

mod kernels;
mod link;
mod metadata;

use std::collections::BTreeMap;
use std::ops::Range;

use object::elf::{EM_AMDGPU, SHF_ALLOC};
use object::read::elf::ElfFile64;
use object::{
    LittleEndian, Object as _, ObjectKind, ObjectSection, ObjectSymbol, SectionIndex, SectionKind,
};

pub use self::kernels::{Convention, Kernel};
use self::link::Relocation;
pub(crate) use self::link::{Linked, SCRATCH_SYMBOLS};
pub use self::metadata::{Argument, Metadata};
use crate::isa::Program;
use crate::{Error, Target};

const MOST_BYTES: u64 = 256 << 20;
/// The type of symbol whose code follows an `amd_kernel_code_t`, and the size of that.
const STT_AMDGPU_HSA_KERNEL: u8 = 10;
const KERNEL_CODE_T: u32 = 256;

type Elf<'a> = ElfFile64<'a, LittleEndian>;

#[derive(Clone, Debug)]
pub struct Function {
    pub name: String,
    /// The function's code in the image, up to the next function's.
    pub code: Range<u32>,
    has_header: bool,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub target: Target,
    pub kernels: Vec<Kernel>,
    /// All functions, in the order of their code. The kernels are among them.
    pub functions: Vec<Function>,
    /// The sections as they lie in memory, before relocation.
    image: Vec<u8>,
    relocations: Vec<Relocation>,
}

/// An ELF file, and the place of each section that is loaded.
struct Sections<'a> {
    elf: Elf<'a>,
    starts: BTreeMap<usize, u64>,
}

fn damaged(what: &str) -> Error {
    Error::Damaged(what.to_owned())
}

impl Sections<'_> {
    /// The place in the image of an address in a section.
    fn place(&self, section: Option<SectionIndex>, address: u64) -> Option<u64> {
        let start = *self.starts.get(&section?.0)?;
        let own = self.elf.section_by_index(section?).ok()?.address();
        Some(start.wrapping_add(address.wrapping_sub(own)))
    }

    fn load(&mut self) -> Result<Vec<u8>, Error> {
        let mut image = Vec::new();
        for section in self.elf.sections() {
            if section.elf_section_header().sh_flags.get(LittleEndian).0 & SHF_ALLOC.0 == 0 {
                continue;
            }
            let start = match self.elf.kind() {
                ObjectKind::Relocatable => {
                    (image.len() as u64).next_multiple_of(section.align().clamp(4, 1 << 16))
                }
                _ => section.address(),
            };
            let end = start.saturating_add(section.size());
            if end > MOST_BYTES {
                return Err(Error::OverLimit(format!(
                    "its sections take over {MOST_BYTES} bytes"
                )));
            }
            let data = section.data()?;
            image.resize(image.len().max(end as usize), 0);
            image[start as usize..][..data.len()].copy_from_slice(data);
            self.starts.insert(section.index().0, start);
        }
        Ok(image)
    }

    fn functions(&self) -> Vec<Function> {
        let mut all = Vec::<Function>::new();
        // Of a function's names, the first is kept, and LLVM may add a local alias.
        let mut symbols = Vec::from_iter(self.elf.symbols().chain(self.elf.dynamic_symbols()));
        symbols.sort_by_key(ObjectSymbol::is_local);
        for symbol in symbols {
            let ty = symbol.elf_symbol().st_type().0;
            let function = || {
                let section = self.elf.section_by_index(symbol.section_index()?).ok()?;
                let first = self.place(symbol.section_index(), section.address())?;
                let has_header = ty == STT_AMDGPU_HSA_KERNEL;
                let start = self.place(symbol.section_index(), symbol.address())?;
                let start = start.checked_add(u64::from(has_header) * u64::from(KERNEL_CODE_T))?;
                let end = first + section.size();
                (section.kind() == SectionKind::Text && (first..end).contains(&start)).then_some(
                    Function {
                        name: symbol.name().ok()?.to_owned(),
                        code: start as u32..end as u32,
                        has_header,
                    },
                )
            };
            all.extend(
                [object::elf::STT_FUNC.0, STT_AMDGPU_HSA_KERNEL]
                    .contains(&ty)
                    .then(function)
                    .flatten(),
            );
        }
        all.sort_by_key(|own| own.code.start);
        all.dedup_by_key(|own| own.code.start);
        for at in 1..all.len() {
            let next = all[at].code.start - u32::from(all[at].has_header) * KERNEL_CODE_T;
            let code = &mut all[at - 1].code;
            code.end = code.end.min(next).max(code.start);
        }
        all
    }
}

impl Object {
    /// Whether a file starts as a code object for any AMD GPU does.
    pub fn is_at_start_of(bytes: &[u8]) -> bool {
        bytes.starts_with(b"\x7fELF") && bytes.get(18..20) == Some(&EM_AMDGPU.0.to_le_bytes())
    }

    /// Takes a linked object from clang, or one that is not linked from llc. `lanes` is the wave
    /// size of a kernel whose file does not state it.
    pub fn read(bytes: &[u8], lanes: Option<u32>) -> Result<Self, Error> {
        let elf = Elf::parse(bytes)?;
        let machine = elf.elf_header().e_flags.get(LittleEndian).0 & 0xff;
        let target = Target::ALL
            .into_iter()
            .find(|own| own.caps().machine == machine);
        let mut sections = Sections {
            elf,
            starts: BTreeMap::new(),
        };
        let mut object = Self {
            target: target.ok_or(Error::OtherMachine(machine))?,
            image: sections.load()?,
            functions: sections.functions(),
            relocations: link::relocations(&sections)?,
            kernels: Vec::new(),
        };
        object.kernels = kernels::read(&object, &sections, lanes)?;
        Ok(object)
    }

    pub(crate) fn decode(&self, image: &[u8], lanes: u32) -> Program {
        let code = Vec::from_iter(self.functions.iter().map(|own| own.code.clone()));
        Program::decode(self.target, lanes, image, &code)
    }

    /// Each instruction of a function as it is in the file, with its offset.
    pub fn listing(&self, function: &Function) -> Vec<(u32, String)> {
        let own = self
            .kernels
            .iter()
            .find(|own| own.entry == function.code.start);
        let lanes = own
            .or(self.kernels.first())
            .map_or(self.target.usual_lanes(), |own| own.descriptor.lanes);
        let program = Program::decode(
            self.target,
            lanes,
            &self.image,
            std::slice::from_ref(&function.code),
        );
        Vec::from_iter(
            program
                .instructions
                .iter()
                .map(|own| (own.offset, own.text(self.target))),
        )
    }
}
