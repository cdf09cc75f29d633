//! Recovers a shader's variables from its machine code.
//!
//! A variable is a set of live ranges that must keep their places relative to one another: because
//! a value flows from one to another, or because an operand spans their registers. They all come
//! from one valid allocation, so those places never contradict each other.

use std::ops::Range;

use eusim_isa::analysis::footprint::is_branch;
use eusim_isa::analysis::{Live, RegisterSet};
use eusim_isa::{Instruction, Opcode};

use crate::analysis::Analysis;
use crate::operand::Operand;

/// A program point: instruction `n` reads at point `2n`, and writes at `2n + 1`.
pub type Point = u32;

pub fn reading(at: usize) -> Point {
    2 * at as Point
}

pub fn writing(at: usize) -> Point {
    reading(at) + 1
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct VariableId(pub usize);

/// A run of registers, and the points at which each is live.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    /// The registers in the compiler's allocation.
    pub registers: Range<usize>,
    /// The live ranges, each with its register. A variable's are sorted by register, then by time.
    pub lives: Vec<(usize, Range<Point>)>,
}

#[derive(Default)]
pub struct Variable {
    pub shape: Shape,
    /// The instructions that name the variable.
    pub uses: Vec<usize>,
    /// The variable's registers that hold payload when the thread starts.
    pub initial: Vec<usize>,
    pub is_written: bool,
    /// Whether the variable is a call's return address, for which there is nowhere to put a spill.
    pub is_link: bool,
}

pub struct Variables {
    pub all: Vec<Variable>,
    /// The variable of each operand of each instruction.
    pub of_operands: Vec<Vec<VariableId>>,
}

/// A stretch of one register's life, through blocks that fall into one another.
struct Segment {
    register: usize,
    life: Range<Point>,
    /// The segment's parent in a union-find forest, whose trees are the variables.
    parent: usize,
}

#[derive(Default)]
struct Forest {
    segments: Vec<Segment>,
    /// The segment that each register is in now.
    open: Vec<Option<usize>>,
    /// Each register's segments, in program order.
    of_register: Vec<Vec<usize>>,
}

impl Forest {
    fn root(&mut self, mut segment: usize) -> usize {
        while self.segments[segment].parent != segment {
            let grandparent = self.segments[self.segments[segment].parent].parent;
            (self.segments[segment].parent, segment) = (grandparent, grandparent);
        }
        segment
    }

    fn unite(&mut self, a: usize, b: usize) -> usize {
        let (a, b) = (self.root(a), self.root(b));
        self.segments[a.max(b)].parent = a.min(b);
        a
    }

    /// The register's open segment, or a new one from `point` on.
    fn at(&mut self, register: usize, point: Point) -> usize {
        if self.open.len() <= register {
            self.open.resize(register + 1, None);
            self.of_register.resize(register + 1, Vec::new());
        }
        *self.open[register].get_or_insert_with(|| {
            let parent = self.segments.len();
            self.of_register[register].push(parent);
            self.segments.push(Segment {
                register,
                life: point..point,
                parent,
            });
            parent
        })
    }

    /// The closed segment that `register` is in at `point`.
    fn find(&self, register: usize, point: Point) -> Option<usize> {
        let segments = self.of_register.get(register)?;
        let life = |segment: usize| &self.segments[segment].life;
        let later = segments.partition_point(|&segment| life(segment).start <= point);
        (segments[..later].last().copied()).filter(|&segment| point < life(segment).end)
    }

    fn close(&mut self, registers: RegisterSet, end: Point) {
        for register in registers.iter() {
            if let Some(segment) = self.open.get_mut(register).and_then(Option::take) {
                self.segments[segment].life.end = end;
            }
        }
    }

    fn span(&mut self, operand: &Operand, point: Point) -> usize {
        let first = self.at(operand.registers.start, point);
        operand.registers.clone().fold(first, |first, register| {
            let segment = self.at(register, point);
            self.unite(first, segment)
        })
    }

    /// Advances over instruction `at`, and returns a segment of each of its operands.
    fn step(
        &mut self,
        at: usize,
        instruction: &Instruction,
        operands: &[Operand],
        live: Live,
    ) -> Vec<usize> {
        let (sources, dst) =
            operands.split_at(operands.partition_point(|operand| !operand.is_written()));
        let set = |operands: &[Operand]| {
            let sets = operands
                .iter()
                .map(|operand| operand.registers.clone().into());
            sets.fold(RegisterSet::default(), |all, set| all | set)
        };
        let (read, written) = (set(sources), set(dst));
        let mut segments: Vec<_> = sources
            .iter()
            .map(|source| self.span(source, reading(at)))
            .collect();

        // Hardware runs a wide instruction in passes, so a result must not land on a source unless
        // the compiler had it so. A message's payload has been read before its response comes.
        let is_wide = matches!(instruction.opcode, Opcode::Dpas(_))
            || operands.iter().any(|operand| operand.registers.len() > 1);
        let held = match is_wide && !dst.is_empty() {
            true => read - written,
            false => RegisterSet::default(),
        };
        self.close((live.before | read) - live.across - held, writing(at));
        for dst in dst {
            let segment = self.span(dst, writing(at));
            for (source, &own) in sources.iter().zip(&segments) {
                let overlaps = source
                    .registers
                    .clone()
                    .any(|register| written.contains(register));
                if overlaps && is_wide && instruction.send.is_none() {
                    self.unite(segment, own);
                }
            }
            segments.push(segment);
        }
        self.close((live.before | read | written) - live.after, writing(at) + 1);
        segments
    }
}

impl Variables {
    pub fn new(analysis: &Analysis, live: &[Live]) -> Self {
        let mut forest = Forest::default();
        let mut of_operands = vec![Vec::new(); live.len()];
        let mut initial = None;
        for block in &analysis.blocks {
            let (first, end) = (block.instructions.start, block.instructions.end);
            let starts: Vec<_> = (live[first].before.iter())
                .map(|register| (register, forest.at(register, reading(first))))
                .collect();
            initial.get_or_insert(starts);
            for at in block.instructions.clone() {
                of_operands[at] = forest.step(
                    at,
                    &analysis.instruction(at),
                    &analysis.operands[at],
                    live[at],
                );
            }
            let carried = match block.successors.contains(&end) {
                true => live[end].before,
                false => RegisterSet::default(),
            };
            forest.close(live[end - 1].after - carried, reading(end));
        }
        for (from, to) in analysis.jumps() {
            for register in (live[from].after & live[to].before).iter() {
                let ends = [writing(from), reading(to)].map(|point| forest.find(register, point));
                if let [Some(end), Some(start)] = ends {
                    forest.unite(start, end);
                }
            }
        }

        let (mut all, mut ids) = (Vec::<Variable>::new(), Vec::new());
        for segment in 0..forest.segments.len() {
            // A root is the first of its segments.
            let root = forest.root(segment);
            ids.push(ids.get(root).copied().unwrap_or(VariableId(all.len())));
            all.resize_with(all.len().max(ids[segment].0 + 1), Variable::default);
            let Segment { register, life, .. } = &forest.segments[segment];
            all[ids[segment].0].shape.add(*register, life.clone());
        }
        all.iter_mut()
            .for_each(|variable| variable.shape.join_neighbours());
        for (register, segment) in initial.unwrap_or_default() {
            all[ids[segment].0].initial.push(register);
        }
        let of_operands: Vec<Vec<_>> = (of_operands.into_iter())
            .map(|segments| segments.into_iter().map(|segment| ids[segment]).collect())
            .collect();
        for (at, ids) in of_operands.iter().enumerate() {
            for (id, operand) in ids.iter().zip(&analysis.operands[at]) {
                let variable = &mut all[id.0];
                variable
                    .uses
                    .extend((variable.uses.last() != Some(&at)).then_some(at));
                variable.is_written |= operand.is_written();
                variable.is_link |= is_branch(analysis.instruction(at).opcode);
            }
        }
        Self { all, of_operands }
    }
}

impl Shape {
    pub fn add(&mut self, register: usize, life: Range<Point>) {
        if self.registers.is_empty() {
            self.registers = register..register;
        }
        self.registers = self.registers.start.min(register)..self.registers.end.max(register + 1);
        self.lives.push((register, life));
    }

    pub fn join_neighbours(&mut self) {
        self.lives
            .sort_by_key(|(register, life)| (*register, life.start));
        self.lives.dedup_by(|next, run| {
            let joins = next.0 == run.0 && next.1.start == run.1.end;
            if joins {
                run.1.end = next.1.end;
            }
            joins
        });
    }

    /// The span from the shape's first point to just past its last.
    pub fn hull(&self) -> Range<Point> {
        let lives = self.lives.iter().map(|(_, life)| life.clone());
        let hull = lives.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        hull.unwrap_or(0..0)
    }

    pub fn area(&self) -> usize {
        self.lives.iter().map(|(_, life)| life.len()).sum()
    }

    /// The part of the shape that lies in `registers` and `points`.
    pub fn within(&self, registers: Range<usize>, points: Range<Point>) -> Self {
        let mut lives = Vec::new();
        for register in registers.clone() {
            let is_earlier =
                |(own, life): &(usize, Range<Point>)| (*own, life.end) <= (register, points.start);
            let later = self.lives[self.lives.partition_point(is_earlier)..].iter();
            let overlapping =
                later.take_while(|(own, life)| *own == register && life.start < points.end);
            lives.extend(overlapping.map(|(_, life)| {
                (
                    register,
                    life.start.max(points.start)..life.end.min(points.end),
                )
            }));
        }
        Self { registers, lives }
    }

    /// How much of the shape's area lies within `points`.
    pub fn area_within(&self, points: Range<Point>) -> usize {
        self.within(self.registers.clone(), points).area()
    }
}
