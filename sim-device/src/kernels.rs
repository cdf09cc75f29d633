//! Finds kernels in the instruction heap. Only a kernel's own control flow shows where it ends.
//!
//! If a compute kernel jumps through a register, eusim first tries the dispatch on a copy of
//! memory, to find the targets. That at least doubles the host's time, but changes no result or
//! cycle count. A kernel that gains code this way is reported as a new kernel. Draws and bindless
//! shaders get no such trial, so there an unknown target is a `wild-jump`.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::Hash;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use eusim_core::dispatch::GpuAddress;
use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_core::size::Bytes;
use eusim_eu::Kernel;
use eusim_isa::{DataType, Instruction, Opcode, Program, Source};
use eusim_units::Memory;

use crate::identity::Usage;
use crate::notes::Notebook;
use crate::{CommandError, Identity, Note};

const MOST_INSTRUCTIONS: usize = 1 << 21;

pub struct LoadedKernel {
    pub kernel: Kernel,
    /// The CRC-32 of the machine code, which is all that identifies a kernel to the hardware.
    pub checksum: u32,
    /// The kernel's name in Intel's runtime, or in a scenario.
    pub name: Option<String>,
    pub identity: Identity,
    /// What the compiler or the API has said of this code, newest first.
    pub notes: Vec<Arc<Note>>,
    instruction_base: GpuAddress,
    /// The entry points, as offsets from the instruction base: the kernel's start, and each target
    /// of an indirect jump that has been added.
    entries: Vec<u32>,
    /// [`Program::scratch_unit`], which is too slow to find at every dispatch.
    pub(crate) scratch_unit: Bytes,
    /// The ranges that hold the kernel's instructions, as offsets from the instruction base.
    parts: Vec<Range<u32>>,
    /// A copy of this kernel that includes the indirect jump targets reached so far.
    extended: Mutex<Option<Arc<Self>>>,
}

fn jumps_through_register(instruction: &Instruction) -> bool {
    use Opcode::{Brc, Brd, Call, Calla, Jmpi};
    matches!(instruction.opcode, Jmpi | Brd | Brc | Call | Calla) && instruction.jump.is_none()
}

impl LoadedKernel {
    /// Code that no driver has placed in memory, as a scenario's.
    pub fn standalone(kernel: Kernel, name: &str) -> Self {
        Self {
            scratch_unit: kernel.program().scratch_unit(),
            kernel,
            checksum: 0,
            name: Some(name.to_owned()),
            identity: Identity::default(),
            notes: Vec::new(),
            instruction_base: 0,
            entries: Vec::new(),
            parts: Vec::new(),
            extended: Mutex::default(),
        }
    }

    /// The final NIR of each shader that Mesa has compiled to this code, newest first. Different NIR
    /// can give the same code, and then any of them may be the one that the program has bound.
    pub fn nir(&self) -> impl Iterator<Item = &Arc<str>> {
        self.notes.iter().flat_map(|note| match &**note {
            Note::Nir(text) => Some(text),
            _ => None,
        })
    }

    /// The address of the first instruction that a thread runs.
    pub(crate) fn start(&self) -> GpuAddress {
        self.address(self.entries.first().copied().unwrap_or_default())
    }

    /// The address that the program's offsets count from, unless the code is not a driver's own.
    pub fn origin(&self) -> Option<GpuAddress> {
        Some(self.code().next()?.start)
    }

    /// Where the kernel's instructions lie.
    pub(crate) fn code(&self) -> impl Iterator<Item = Range<GpuAddress>> {
        (self.parts.iter()).map(|part| self.address(part.start)..self.address(part.end))
    }

    fn address(&self, offset: u32) -> GpuAddress {
        self.instruction_base.wrapping_add(offset.into())
    }

    /// Other code that stands in for this kernel, under its name and with its notes.
    pub fn replaced_by(&self, kernel: Kernel) -> Self {
        Self {
            checksum: self.checksum,
            name: self.name.clone(),
            identity: self.identity.clone(),
            notes: self.notes.clone(),
            instruction_base: self.instruction_base,
            ..Self::standalone(kernel, "")
        }
    }

    /// This kernel as another compiler might have built it: `program` takes its place in the heap,
    /// with its name and its notes, and has a checksum of its own.
    pub fn recompiled_as(&self, program: Program, machine: &Machine) -> Self {
        let mut checksum = crc32fast::Hasher::new();
        program.instructions.hash(&mut checksum);
        let base = Bytes(self.parts.first().map_or(0, |part| part.start));
        Self {
            checksum: checksum.finalize(),
            ..self.replaced_by(Kernel::new(Arc::new(program), base, machine))
        }
    }

    pub fn jumps_through_register(&self) -> bool {
        let mut instructions = self.kernel.program().instructions.iter();
        instructions.any(|(_, instruction)| jumps_through_register(instruction))
    }

    /// This kernel with the targets that [`Self::add_target`] has added, unless their code has
    /// changed since.
    pub fn with_known_targets(self: &Arc<Self>, memory: &Memory) -> Arc<Self> {
        let mut extended = self.extended();
        extended.take_if(|extended| !extended.is_intact(memory));
        extended.as_ref().unwrap_or(self).clone()
    }

    /// Adds the target of an indirect jump, at `offset` from the start of the program that
    /// [`Self::with_known_targets`] or this function last returned. Returns `None` if no new
    /// instructions are there.
    pub fn add_target(&self, machine: &Machine, memory: &Memory, offset: u32) -> Option<Arc<Self>> {
        let mut extended = self.extended();
        let known = extended.as_deref().unwrap_or(self);
        let target = known.parts.first()?.start.wrapping_add(offset);
        let heap = self.heap(memory);
        let is_within_known = known.parts.iter().any(|part| part.contains(&target));
        if is_within_known || heap.instruction(target).ok()?.opcode == Opcode::Illegal {
            return None;
        }
        let entries = known.entries.iter().copied().chain([target]).collect();
        let loaded = Self {
            name: self.name.clone(),
            identity: self.identity.clone(),
            notes: self.notes.clone(),
            ..heap.load(machine, entries).ok()?
        };
        Some(extended.insert(Arc::new(loaded)).clone())
    }

    fn extended(&self) -> MutexGuard<'_, Option<Arc<Self>>> {
        self.extended.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn heap<'a>(&self, memory: &'a Memory) -> Heap<'a> {
        Heap {
            memory,
            base: self.instruction_base,
            isa: self.kernel.program().isa,
        }
    }

    /// Whether memory still holds this code.
    fn is_intact(&self, memory: &Memory) -> bool {
        let checksum = self.heap(memory).checksum(&self.parts);
        checksum.is_ok_and(|checksum| checksum == self.checksum)
    }
}

#[derive(Default)]
pub(crate) struct Kernels {
    known: HashMap<(GpuAddress, Bytes), Arc<LoadedKernel>>,
    pub names: Vec<(Range<GpuAddress>, String)>,
    /// The names of the next kernels that are asked for.
    pub announced: VecDeque<String>,
    pub notebook: Notebook,
}

impl Kernels {
    pub fn is_empty(&self) -> bool {
        self.known.is_empty()
    }

    /// The start of each kernel that has been asked for.
    pub fn starts(&self) -> impl Iterator<Item = GpuAddress> {
        self.known.values().map(|kernel| kernel.start())
    }

    /// The kernel that starts `start` bytes after the instruction base.
    pub fn get(
        &mut self,
        machine: &Machine,
        memory: &Memory,
        (base, start): (GpuAddress, Bytes),
        usage: Usage,
    ) -> Result<Arc<LoadedKernel>, CommandError> {
        let heap = Heap {
            memory,
            base,
            isa: machine.isa,
        };
        let address = base.wrapping_add(start.0.into());
        let name = self.announced.pop_front().or_else(|| {
            let mut names = self.names.iter();
            Some(names.find(|(place, _)| place.contains(&address))?.1.clone())
        });
        let load = || heap.load(machine, vec![start.0]);
        let identify = |code: &LoadedKernel, notes: &[Arc<Note>]| {
            Identity::new(notes, name.as_deref(), usage, code.kernel.program())
        };
        let known = self.known.get(&(base, start));
        let (loaded, notes) = match known.filter(|known| known.is_intact(memory)) {
            Some(known) => {
                let notes = self.notebook.attach(known, memory);
                if (&known.name, &known.notes[..]) == (&name, notes)
                    && known.identity == identify(known, notes)
                {
                    return Ok(known.clone());
                }
                (load()?, notes)
            }
            None => {
                let loaded = load()?;
                let notes = self.notebook.attach(&loaded, memory);
                (loaded, notes)
            }
        };
        tracing::debug!(
            "the kernel {:08x} has {} notes",
            loaded.checksum,
            notes.len()
        );
        let loaded = Arc::new(LoadedKernel {
            identity: identify(&loaded, notes),
            name,
            notes: notes.to_vec(),
            ..loaded
        });
        self.known.insert((base, start), loaded.clone());
        Ok(loaded)
    }
}

struct Heap<'a> {
    memory: &'a Memory,
    base: GpuAddress,
    isa: Isa,
}

type Found = BTreeMap<u32, Instruction>;

impl Heap<'_> {
    fn checksum(&self, parts: &[Range<u32>]) -> Result<u32, CommandError> {
        let mut hasher = crc32fast::Hasher::new();
        for part in parts {
            let mut bytes = vec![0; part.len()];
            self.memory
                .read(self.base.wrapping_add(part.start.into()), &mut bytes)?;
            hasher.update(&bytes);
        }
        Ok(hasher.finalize())
    }

    fn instruction(&self, at: u32) -> Result<Instruction, CommandError> {
        let address = self.base.wrapping_add(at.into());
        Instruction::decode(&self.memory.get::<[u8; 16]>(address)?, self.isa)
            .map_err(|error| CommandError::Kernel(address, error))
    }

    fn load(&self, machine: &Machine, entries: Vec<u32>) -> Result<LoadedKernel, CommandError> {
        let mut found = Found::new();
        for &entry in &entries {
            self.follow(entry, &mut found)?;
        }
        if found.values().any(jumps_through_register) {
            self.guess_functions(&mut found);
        }
        let first = found.keys().next().copied().unwrap_or_default();
        let mut parts: Vec<Range<u32>> = Vec::new();
        for (&at, instruction) in &found {
            let end = at.saturating_add(instruction.size());
            match parts.last_mut() {
                Some(part) if part.end == at => part.end = end,
                _ => parts.push(at..end),
            }
        }
        let instructions = found
            .into_iter()
            .map(|(at, instruction)| (Bytes(at - first), instruction))
            .collect();
        let kernel = Kernel::new(
            Arc::new(Program {
                isa: self.isa,
                instructions,
            }),
            Bytes(first),
            machine,
        );
        Ok(LoadedKernel {
            scratch_unit: kernel.program().scratch_unit(),
            kernel,
            checksum: self.checksum(&parts)?,
            name: None,
            identity: Identity::default(),
            notes: Vec::new(),
            instruction_base: self.base,
            entries,
            parts,
            extended: Mutex::default(),
        })
    }

    /// Adds what a thread can reach from `start` by immediate jumps.
    fn follow(&self, start: u32, found: &mut Found) -> Result<(), CommandError> {
        let mut pending = vec![start];
        while let Some(at) = pending.pop() {
            if found.contains_key(&at) {
                continue;
            }
            if found.len() == MOST_INSTRUCTIONS {
                return Err(CommandError::Invalid(format!(
                    "the kernel has more than {MOST_INSTRUCTIONS} instructions"
                )));
            }
            let instruction = self.instruction(at)?;
            let origin = if instruction.opcode == Opcode::Calla {
                0
            } else {
                at
            };
            let jumps = instruction
                .jump
                .iter()
                .flat_map(|jump| jump.uip.into_iter().chain([jump.jip]));
            pending.extend(jumps.map(|bytes| origin.wrapping_add_signed(bytes)));
            let leaves = matches!(
                instruction.opcode,
                Opcode::Jmpi | Opcode::Ret | Opcode::Illegal
            ) && instruction.predicate.is_none();
            // An end-of-thread send always ends the thread: its predicate only masks its lanes.
            if !leaves && !instruction.send.is_some_and(|send| send.end_of_thread) {
                pending.push(at.wrapping_add(instruction.size()));
            }
            if instruction.opcode == Opcode::Jmpi && instruction.jump.is_none() {
                pending.extend(self.jump_table(at.wrapping_add(instruction.size())));
            }
            found.insert(at, instruction);
        }
        Ok(())
    }

    /// The entries of the table at `start`. IGC compiles a switch to a `jmpi` through a register,
    /// into the row of `jmpi`s that follows it.
    fn jump_table(&self, start: u32) -> impl Iterator<Item = u32> {
        let is_entry = |entry: Instruction| {
            entry.opcode == Opcode::Jmpi && entry.jump.is_some() && !entry.options.compacted
        };
        let places = (start..=u32::MAX).step_by(16);
        places.take_while(move |&at| self.instruction(at).is_ok_and(is_entry))
    }

    /// Adds code that may be called through a register. Such a function often follows the known
    /// code, or has its address in an immediate. A wrong guess is never run, and a right one saves
    /// a trial run that would stop at the call.
    fn guess_functions(&self, found: &mut Found) {
        let mut tried = std::collections::HashSet::new();
        loop {
            let candidates = found.iter().flat_map(|(&at, instruction)| {
                let address = match (instruction.opcode, instruction.src[0]) {
                    (
                        Opcode::Mov,
                        Some(Source::Immediate {
                            ty: DataType::Ud | DataType::Uq,
                            bits,
                        }),
                    ) if bits != 0 && bits % 16 == 0 => Some(bits as u32),
                    _ => None,
                };
                address
                    .into_iter()
                    .chain([at.wrapping_add(instruction.size())])
            });
            let fresh: Vec<_> = candidates
                .filter(|at| !found.contains_key(at) && tried.insert(*at))
                .collect();
            if fresh.is_empty() {
                return;
            }
            for at in fresh {
                let mut function = Found::new();
                let has = |function: &Found, opcode| {
                    function
                        .values()
                        .any(|instruction| instruction.opcode == opcode)
                };
                if self.follow(at, &mut function).is_ok()
                    && has(&function, Opcode::Ret)
                    && !has(&function, Opcode::Illegal)
                {
                    found.append(&mut function);
                }
            }
        }
    }
}
