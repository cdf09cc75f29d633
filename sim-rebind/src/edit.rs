//! Rewrites a program, instruction by instruction, and keeps its jumps on their targets.

use eusim_core::size::Bytes;
use eusim_isa::{Instruction, Jump, Program};

use crate::Refusal;

pub struct Editor<'a> {
    old: &'a Program,
    new: Vec<(Bytes, Instruction)>,
    /// The old index of each new instruction, or `None` for an inserted one.
    origins: Vec<Option<usize>>,
    /// Where a jump to each old instruction now lands.
    landings: Vec<usize>,
}

pub struct Edited {
    pub program: Program,
    /// The old index of each new instruction, or `None` for an inserted one.
    pub origins: Vec<Option<usize>>,
}

impl Edited {
    pub fn unchanged(program: &Program) -> Self {
        Self {
            program: program.clone(),
            origins: (0..program.instructions.len()).map(Some).collect(),
        }
    }
}

/// The index of the instruction `distance` bytes from instruction `at`.
fn jump_target(program: &Program, at: usize, distance: i32) -> Option<usize> {
    let offset = program.instructions[at].0.0.checked_add_signed(distance)?;
    program.index_at(Bytes(offset)).map(|index| index.get())
}

impl<'a> Editor<'a> {
    pub fn new(old: &'a Program) -> Self {
        // Room that is never used costs nothing, whereas growing would hold a long program twice.
        let room = 2 * old.instructions.len();
        Self {
            old,
            new: Vec::with_capacity(room),
            origins: Vec::with_capacity(room),
            landings: Vec::new(),
        }
    }

    /// Makes jumps to the old instruction `at`, or to any dropped just before it, land on the next
    /// instruction added.
    pub fn reach(&mut self, at: usize) {
        self.landings.resize(at + 1, self.new.len());
    }

    pub fn insert(&mut self, code: impl IntoIterator<Item = Instruction>) {
        code.into_iter().for_each(|each| self.push(each, None));
    }

    pub fn keep(&mut self, at: usize, instruction: Instruction) {
        self.push(instruction, Some(at));
    }

    /// The index that the next instruction will have.
    pub fn next(&self) -> usize {
        self.new.len()
    }

    fn push(&mut self, instruction: Instruction, origin: Option<usize>) {
        let end = self.new.last().map_or(0, |(at, last)| at.0 + last.size());
        self.new.push((Bytes(end), instruction));
        self.origins.push(origin);
    }

    pub fn finish(mut self) -> Result<Edited, Refusal> {
        for (index, &origin) in self.origins.iter().enumerate() {
            let (offset, instruction) = self.new[index];
            if let (Some(Jump { jip, uip }), Some(at)) = (instruction.jump, origin) {
                let moved = |distance| {
                    let landing = self.landings.get(jump_target(self.old, at, distance)?)?;
                    Some(self.new.get(*landing)?.0.0 as i32 - offset.0 as i32)
                };
                let relinked = |distance| {
                    moved(distance).ok_or(Refusal::Instruction {
                        at: self.old.instructions[at].0,
                        what: "jumps to no instruction",
                    })
                };
                self.new[index].1.jump = Some(Jump {
                    jip: relinked(jip)?,
                    uip: uip.map(relinked).transpose()?,
                });
            }
        }
        Ok(Edited {
            program: Program {
                isa: self.old.isa,
                instructions: self.new,
            },
            origins: self.origins,
        })
    }
}
