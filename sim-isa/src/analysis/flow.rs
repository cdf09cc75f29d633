//! The control-flow graph, with two kinds of edge: where a channel can go, and where the thread's
//! instruction pointer can go while some channels wait.

use std::collections::BTreeSet;
use std::ops::Range;

use eusim_core::size::Bytes;

use super::footprint::is_branch;
use crate::{InstIndex, Instruction, Opcode, Program};

pub(super) struct Flow {
    /// The basic blocks, in program order.
    pub blocks: Vec<Block>,
    /// The block where threads start, or `None` if the entry is past the program's end.
    pub entry: Option<usize>,
    /// Whether some jump or call goes through a register.
    pub has_unknown_targets: bool,
}

#[derive(Default)]
pub(super) struct Block {
    pub instructions: Range<usize>,
    pub exits: Exits,
    pub reachable: bool,
    /// Whether the block can be entered other than by falling out of the block before it.
    pub is_target: bool,
    /// The blocks at which channels may be waiting while this one runs.
    pub waiting: BTreeSet<usize>,
}

/// Most blocks have one exit or two, and a long program has 100,000 blocks.
type Targets = smallvec::SmallVec<[usize; 2]>;

/// Where control goes from an instruction. The indices are of instructions until [`Flow::new`] has
/// found the blocks, and of blocks afterwards.
#[derive(Default)]
pub(super) struct Exits {
    /// Where a channel that is on executes next.
    pub channel: Targets,
    /// Where the instruction pointer goes next.
    pub thread: Targets,
    /// Where channels that are switched off here wait.
    join_points: Targets,
    /// Whether control may go to code that the program does not hold.
    pub unknown: bool,
}

impl Exits {
    pub fn all(&self) -> impl Iterator<Item = usize> + '_ {
        self.channel.iter().chain(&self.thread).copied()
    }

    /// The exits of an instruction that keeps the channels together.
    fn uniform(targets: Vec<usize>) -> Self {
        Self {
            channel: targets[..].into(),
            thread: targets.into(),
            ..Self::default()
        }
    }
}

fn ends_thread(instruction: &Instruction) -> bool {
    instruction.opcode == Opcode::Illegal || instruction.send.is_some_and(|s| s.end_of_thread)
}

fn is_call(instruction: &Instruction) -> bool {
    matches!(instruction.opcode, Opcode::Call | Opcode::Calla)
}

struct Code<'a> {
    program: &'a Program,
    return_sites: Vec<usize>,
    /// The instructions that nothing falls into, and so where a jump through a register may go.
    landing_sites: Vec<usize>,
}

impl<'a> Code<'a> {
    fn new(program: &'a Program, start: InstIndex) -> Self {
        let after = |test: fn(&Instruction) -> bool| {
            let all = program.instructions.iter().enumerate();
            all.filter(|(_, (_, inst))| test(inst))
                .map(|(at, _)| at + 1)
                .collect()
        };
        let mut landing_sites: Vec<usize> =
            after(|inst| ends_thread(inst) || matches!(inst.opcode, Opcode::Jmpi | Opcode::Ret));
        // A function may lie before the kernel that calls it.
        landing_sites.extend((start.get() > 0).then_some(0));
        Self {
            program,
            return_sites: after(is_call),
            landing_sites,
        }
    }

    fn opcode(&self, at: usize) -> Opcode {
        self.program.instructions[at].1.opcode
    }

    /// The instructions at JIP and at UIP, which defaults to JIP.
    fn targets(&self, at: usize) -> (Option<usize>, Option<usize>) {
        let (offset, instruction) = &self.program.instructions[at];
        let find = |distance| {
            let target = Bytes(offset.0.checked_add_signed(distance)?);
            self.program.index_at(target).map(InstIndex::get)
        };
        instruction.jump.map_or((None, None), |jump| {
            (find(jump.jip), find(jump.uip.unwrap_or(jump.jip)))
        })
    }

    /// Where the channels that fail the `if` at `at` resume.
    fn after_then(&self, at: usize, instruction: &Instruction) -> Option<usize> {
        let (jip, endif) = self.targets(at);
        if !instruction.options.branch_control {
            return jip;
        }
        // With branch control, JIP names a join inside the block.
        let is_else = |&at: &usize| self.opcode(at) == Opcode::Else && self.targets(at).1 == endif;
        (at..endif?).find(is_else).map(|at| at + 1).or(endif)
    }

    /// The exits of instruction `at`, or `None` if it only falls through.
    fn exits(&self, at: usize) -> Option<Exits> {
        let instruction = &self.program.instructions[at].1;
        if ends_thread(instruction) {
            return Some(Exits::default());
        } else if !is_branch(instruction.opcode) {
            return None;
        }
        let (jip, uip) = self.targets(at);
        let next = at + 1;
        let predicated = instruction.predicate.is_some();
        let target = match instruction.opcode {
            Opcode::Jmpi | Opcode::Call | Opcode::Calla | Opcode::Ret => {
                return Some(self.far_exits(instruction, next, jip));
            }
            Opcode::Brd | Opcode::Brc => return Some(self.unstructured_exits(next, [jip, uip])),
            Opcode::Endif | Opcode::Join => None,
            Opcode::If => self.after_then(at, instruction),
            Opcode::While => jip,
            // The UIP of `break` names the loop's `while`, which the leaving channels do not
            // execute.
            Opcode::Break => uip.map(|end| end + usize::from(self.opcode(end) == Opcode::While)),
            _ => uip,
        };
        let backward = target.filter(|&target| target <= at);
        // A SIMD1 branch decides for every channel, but a SIMD2 or SIMD4 one only for its own.
        let may_stay = predicated
            || target.is_none()
            || instruction.opcode == Opcode::If
            || (2..8).contains(&instruction.exec_size);
        Some(Exits {
            channel: target.into_iter().chain(may_stay.then_some(next)).collect(),
            thread: [Some(next), jip, backward].into_iter().flatten().collect(),
            join_points: backward.map(|_| next).or(target).into_iter().collect(),
            unknown: false,
        })
    }

    /// The exits of `brd` and `brc`. Their channels part and meet in any order, so the analysis
    /// assumes nothing about them.
    fn unstructured_exits(&self, next: usize, fixed: [Option<usize>; 2]) -> Exits {
        let mut targets = self.landing_sites.clone();
        targets.extend(fixed.into_iter().flatten().chain([next]));
        Exits {
            join_points: targets[..].into(),
            unknown: true,
            ..Exits::uniform(targets)
        }
    }

    /// The exits of a jump, call or return.
    fn far_exits(&self, instruction: &Instruction, next: usize, jip: Option<usize>) -> Exits {
        let returns = instruction.opcode == Opcode::Ret;
        // An absolute address means nothing until the program is placed.
        let unknown =
            !returns && (instruction.jump.is_none() || instruction.opcode == Opcode::Calla);
        let mut targets = match (returns, unknown) {
            (true, _) => self.return_sites.clone(),
            (_, true) => self.landing_sites.clone(),
            _ => jip.into_iter().collect(),
        };
        let predicated = instruction.predicate.is_some();
        if predicated || unknown {
            targets.push(next);
        }
        let join_points = match instruction.opcode {
            Opcode::Ret if predicated => self.return_sites.clone(),
            Opcode::Call | Opcode::Calla if predicated => vec![next],
            _ => Vec::new(),
        };
        Exits {
            join_points: join_points.into(),
            unknown,
            ..Exits::uniform(targets)
        }
    }
}

impl Flow {
    pub fn new(program: &Program, start: InstIndex) -> Self {
        let code = Code::new(program, start);
        let count = program.instructions.len();
        let mut exits: Vec<_> = (0..count).map(|at| code.exits(at)).collect();

        let mut is_target = vec![false; count + 1];
        is_target[start.get().min(count)] = true;
        for (at, exits) in exits.iter().enumerate() {
            let Some(exits) = exits else { continue };
            let jumps = exits.all().filter(|&to| to != at + 1);
            for to in jumps.chain(exits.join_points.iter().copied()) {
                is_target[to] = true;
            }
        }
        for &site in &code.return_sites {
            is_target[site] = true;
        }
        let is_leader = |&at: &usize| at == 0 || is_target[at] || exits[at - 1].is_some();
        let leaders: Vec<_> = (0..count).filter(is_leader).collect();

        let block_at = |at: &usize| leaders.binary_search(at).ok();
        let mut blocks = Vec::with_capacity(leaders.len());
        for (index, &first) in leaders.iter().enumerate() {
            let end = leaders.get(index + 1).copied().unwrap_or(count);
            let mut exits = exits[end - 1]
                .take()
                .unwrap_or_else(|| Exits::uniform(vec![end]));
            for targets in [
                &mut exits.channel,
                &mut exits.thread,
                &mut exits.join_points,
            ] {
                *targets = targets.iter().filter_map(block_at).collect();
            }
            blocks.push(Block {
                instructions: first..end,
                exits,
                is_target: is_target[first],
                ..Block::default()
            });
        }
        let mut flow = Self {
            has_unknown_targets: blocks.iter().any(|block| block.exits.unknown),
            entry: block_at(&start.get()),
            blocks,
        };
        flow.find_waiting_channels(program);
        flow
    }

    /// Marks the reachable blocks and the channels that wait during each, by following the
    /// instruction pointer from the entry.
    fn find_waiting_channels(&mut self, program: &Program) {
        let Some(entry) = self.entry else { return };
        self.blocks[entry].reachable = true;
        let mut work = BTreeSet::from([entry]);
        while let Some(from) = work.pop_first() {
            let block = &self.blocks[from];
            let last = &program.instructions[block.instructions.end - 1].1;
            let mut waiting = block.waiting.clone();
            waiting.extend(&block.exits.join_points);
            // After a return, the same channels wait as did before the call.
            let mut targets = block.exits.thread.clone();
            if is_call(last) {
                targets.extend((from + 1 < self.blocks.len()).then_some(from + 1));
            } else if last.opcode == Opcode::Ret {
                targets.retain(|&mut to| to == from + 1 && last.predicate.is_some());
            }
            for to in targets {
                // A jump never skips an instruction at which channels really wait.
                let passed = |at: usize| from < at && at < to && !is_call(last);
                let target = &mut self.blocks[to];
                let before = (target.reachable, target.waiting.len());
                let still = waiting.iter().filter(|&&at| at != to && !passed(at));
                target.waiting.extend(still);
                target.reachable = true;
                if before != (true, target.waiting.len()) {
                    work.insert(to);
                }
            }
        }
    }
}
