//! Finds kernels in the instruction heap. Nothing says where one ends but its own control flow.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use eusim_core::dispatch::GpuAddress;
use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_core::size::Bytes;
use eusim_eu::Kernel;
use eusim_isa::{DataType, Instruction, Opcode, Program, Source};
use eusim_units::Memory;

use crate::CommandError;

const MOST_INSTRUCTIONS: usize = 1 << 21;

pub struct LoadedKernel {
    pub kernel: Kernel,
    /// Of its machine code, which is all that identifies a kernel to the hardware.
    pub checksum: u32,
    pub name: Option<String>,
    /// From the instruction base.
    parts: Vec<Range<u32>>,
}

impl LoadedKernel {
    /// Other code that stands in for this kernel, under its name.
    pub fn replaced_by(&self, kernel: Kernel) -> Self {
        Self {
            kernel,
            checksum: self.checksum,
            name: self.name.clone(),
            parts: Vec::new(),
        }
    }
}

#[derive(Default)]
pub(crate) struct Kernels {
    known: HashMap<(GpuAddress, Bytes), Arc<LoadedKernel>>,
    pub names: Vec<(Range<GpuAddress>, String)>,
    /// The names of the next kernels that are asked for.
    pub announced: VecDeque<String>,
}

impl Kernels {
    /// The kernel that starts `start` bytes after the instruction base.
    pub fn get(
        &mut self,
        machine: &Machine,
        memory: &Memory,
        base: GpuAddress,
        start: Bytes,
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
        if let Some(known) = self.known.get(&(base, start))
            && known.name == name
            && heap
                .checksum(&known.parts)
                .is_ok_and(|checksum| checksum == known.checksum)
        {
            return Ok(known.clone());
        }
        let loaded = Arc::new(LoadedKernel {
            name,
            ..heap.load(machine, start.0)?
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

    fn load(&self, machine: &Machine, start: u32) -> Result<LoadedKernel, CommandError> {
        let mut found = Found::new();
        self.follow(start, &mut found)?;
        let calls_by_register = |instruction: &Instruction| {
            matches!(instruction.opcode, Opcode::Call | Opcode::Calla) && instruction.jump.is_none()
        };
        if found.values().any(calls_by_register) {
            self.guess_functions(&mut found);
        }
        let first = found.keys().next().copied().unwrap_or(start);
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
            kernel,
            checksum: self.checksum(&parts)?,
            name: None,
            parts,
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
            // The predicate of a last message only masks its lanes.
            if !leaves && !instruction.send.is_some_and(|send| send.end_of_thread) {
                pending.push(at.wrapping_add(instruction.size()));
            }
            found.insert(at, instruction);
        }
        Ok(())
    }

    /// A function that is called through a register follows the code that is known, or has its
    /// address in an immediate. A wrong guess is never run, and a missed function is an error.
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
