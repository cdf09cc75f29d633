//! Control flow. Every channel has an instruction pointer of its own: a channel that a branch
//! leaves behind waits at its target, and is on again when the thread gets there. That one rule
//! serves structured control flow, `goto` and `join`, and calls.

use std::ops::Range;

use eusim_isa::{InstIndex, Instruction, Location, Opcode, Register, RegisterSource, Source};

use crate::code::Code;
use crate::error::Fault;
use crate::registers::{GRFS, Registers, first_lanes, get, offset_of, set};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Target {
    Fixed(InstIndex),
    /// The target's address, from the instruction base, is `bias` plus the dword at offset `at` of
    /// the register file.
    Register {
        at: usize,
        bias: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Branch {
    /// `if`, `else`, `break`, `cont`, `halt`, `brc` and a forward `goto`: channels leave to wait at
    /// `wait`, and when none is left the thread skips to `skip`.
    Forward {
        wait: InstIndex,
        skip: InstIndex,
        when: bool,
    },
    /// `while` and a backward `goto`.
    Loop {
        head: InstIndex,
        skip: InstIndex,
    },
    /// `endif` and `join`.
    Join {
        skip: InstIndex,
    },
    /// `brd`: the thread goes to the target if any channel does, and the others wait after it.
    Diverge(Target),
    /// `brc` through a register: the two dwords at `at` are JIP and UIP, relative to `address`.
    Converge {
        at: usize,
        address: u32,
    },
    /// `jmpi`.
    Jump(Target),
    /// `call` and `calla`: the return address and the call mask go to the two dwords at `link`.
    Call {
        target: Target,
        link: usize,
        return_address: u32,
    },
    Return {
        link: usize,
    },
}

impl Branch {
    pub fn lower(code: &Code, index: InstIndex) -> Result<Self, Fault> {
        let (offset, instruction) = &code.program.instructions[index.get()];
        let address = code.base.0.wrapping_add(offset.0);
        let next_address = address.wrapping_add(instruction.size());
        let next = InstIndex(index.0 + 1);
        let relative = |bytes: i32| code.index_of(address.wrapping_add_signed(bytes));
        let jip = || relative(instruction.jump.ok_or(Fault::MissingOperand)?.jip);
        let uip = || {
            relative(
                instruction
                    .jump
                    .and_then(|jump| jump.uip)
                    .ok_or(Fault::MissingOperand)?,
            )
        };
        let register = || {
            let location = instruction.sources().find_map(|source| match *source {
                Source::Register(RegisterSource {
                    location:
                        Location::Direct {
                            register: Register::Ip | Register::Null,
                            ..
                        },
                    ..
                }) => None,
                Source::Register(source) => Some(source.location),
                Source::Immediate { .. } => None,
            });
            pair_at(code, location)
        };
        let target = |bias| match instruction.jump {
            Some(jump) if instruction.opcode == Opcode::Calla => {
                code.index_of(jump.jip as u32).map(Target::Fixed)
            }
            Some(_) => jip().map(Target::Fixed),
            None => register().map(|at| Target::Register { at, bias }),
        };
        let leave = |wait, skip| Self::Forward {
            wait,
            skip,
            when: true,
        };
        Ok(match instruction.opcode {
            Opcode::If => Self::Forward {
                wait: jip()?,
                skip: jip()?,
                when: false,
            },
            Opcode::Else if instruction.options.branch_control => leave(uip()?, jip()?),
            Opcode::Else => leave(jip()?, jip()?),
            // UIP names the `while`, and the channels resume after it.
            Opcode::Break => leave(InstIndex(uip()?.0 + 1), jip()?),
            Opcode::Goto if uip()? <= index => Self::Loop {
                head: uip()?,
                skip: jip()?.max(next),
            },
            // Gen9's forward `goto` is like `if`: the channels whose predicate fails leave.
            Opcode::Goto if code.generation().caps().goto_inverts_predicate => Self::Forward {
                wait: uip()?,
                skip: jip()?,
                when: false,
            },
            Opcode::Brc if instruction.jump.is_none() => Self::Converge {
                at: register()?,
                address,
            },
            Opcode::Cont | Opcode::Halt | Opcode::Goto | Opcode::Brc => leave(uip()?, jip()?),
            Opcode::Brd => Self::Diverge(target(address)?),
            Opcode::While => Self::Loop {
                head: jip()?,
                skip: next,
            },
            // A last `endif` or `join` has nowhere to skip to, and may name itself.
            Opcode::Endif | Opcode::Join => Self::Join {
                skip: jip()?.max(next),
            },
            Opcode::Jmpi => Self::Jump(target(if code.jmpi_counts_from_next() {
                next_address
            } else {
                address
            })?),
            Opcode::Call | Opcode::Calla => Self::Call {
                target: target(if instruction.opcode == Opcode::Call {
                    address
                } else {
                    0
                })?,
                link: pair_at(code, instruction.dst.map(|dst| dst.location))?,
                return_address: next_address,
            },
            Opcode::Ret => Self::Return { link: register()? },
            _ => return Err(Fault::not_modelled("this branch")),
        })
    }

    /// Whether the branch needs no register, and so cannot fail.
    pub fn is_direct(&self) -> bool {
        matches!(
            self,
            Self::Forward { .. }
                | Self::Loop { .. }
                | Self::Join { .. }
                | Self::Jump(Target::Fixed(_))
        )
    }

    /// Where channels can come to wait because of this branch, which stands at `index` among
    /// `count` instructions.
    pub fn join_points(&self, index: InstIndex, count: usize) -> Range<usize> {
        let only = |place: usize| place..place + 1;
        match *self {
            Self::Forward { wait, .. } => only(wait.get()),
            Self::Loop { .. } | Self::Diverge(_) | Self::Call { .. } => only(index.get() + 1),
            Self::Converge { .. } => 0..count,
            Self::Join { .. } | Self::Jump(_) | Self::Return { .. } => 0..0,
        }
    }
}

/// The offset in the register file of the two dwords at `location`.
fn pair_at(code: &Code, location: Option<Location>) -> Result<usize, Fault> {
    let Location::Direct { register, byte } = location.ok_or(Fault::MissingOperand)? else {
        return Err(Fault::not_modelled("a branch with an indirect operand"));
    };
    let at = offset_of(register, code.generation()).map(|start| start + usize::from(byte));
    at.filter(|at| at + 8 <= GRFS + code.grf_bytes.get())
        .ok_or(Fault::BeyondRegisters)
}

/// Which lanes' predicates decide a branch.
#[derive(Clone, Copy)]
pub(crate) enum BranchScope {
    /// Each channel of this mask branches by its own predicate.
    Channels(u32),
    /// The instruction's first lane decides for the whole thread.
    FirstLane,
}

impl BranchScope {
    pub fn of(instruction: &Instruction) -> Self {
        let is_unstructured = matches!(
            instruction.opcode,
            Opcode::Call | Opcode::Calla | Opcode::Ret
        );
        if instruction.exec_size == 1
            || instruction.opcode == Opcode::Jmpi
            || instruction.no_mask && is_unstructured
        {
            return Self::FirstLane;
        }
        Self::Channels(
            first_lanes(instruction.exec_size.into()) << (instruction.channel_offset % 32),
        )
    }

    /// The channels that the branch applies to, and the channels for which its predicate holds.
    #[inline(always)]
    pub fn channel_masks(self, holding_lanes: u32, channel_offset: u8) -> (u32, u32) {
        match self {
            Self::Channels(channels) => (channels, holding_lanes << channel_offset),
            Self::FirstLane => (!0, (holding_lanes & 1).wrapping_neg()),
        }
    }
}

/// A thread's control-flow state: its next instruction, and where each of its channels is.
#[derive(Default)]
pub(crate) struct Channels {
    pub next: InstIndex,
    /// The execution mask: the channels that are at `next`.
    pub active: u32,
    /// The call mask: the channels that are in the current function.
    called: u32,
    waiting: Vec<(InstIndex, u32)>,
}

impl Channels {
    pub fn start(&mut self, entry: InstIndex, dispatched: u32) {
        (self.next, self.active, self.called) = (entry, dispatched, dispatched);
        self.waiting.clear();
    }

    /// Takes a new dispatch mask. Channels that a branch has left behind go on waiting.
    pub fn set_dispatched(&mut self, dispatched: u32) {
        let mut waiting = 0;
        for (_, channels) in &mut self.waiting {
            *channels &= dispatched;
            waiting |= *channels;
        }
        self.active = dispatched & !waiting;
        self.called = self.called & dispatched | self.active;
    }

    /// Turns on the channels that wait at `next`. A caller's channels stay off through recursion.
    #[inline]
    pub fn reconverge(&mut self) {
        if let Some(found) = self.waiting.iter().rposition(|&(at, _)| at == self.next) {
            let channels = &mut self.waiting[found].1;
            self.active |= *channels & self.called;
            *channels &= !self.called;
            if *channels == 0 {
                self.waiting.swap_remove(found);
            }
        }
    }

    #[inline]
    fn leave(&mut self, channels: u32, wait: InstIndex) {
        if channels == 0 {
            return;
        }
        self.active &= !channels;
        match self.waiting.iter_mut().find(|(at, _)| *at == wait) {
            Some((_, waiting)) => *waiting |= channels,
            None => self.waiting.push((wait, channels)),
        }
    }

    /// Runs a [direct](Branch::is_direct) branch that applies to `channels`, and whose predicate
    /// holds in `holds`. `next` must already be the instruction after the branch.
    #[inline(always)]
    pub fn branch_directly(&mut self, branch: &Branch, channels: u32, holds: u32) {
        let here = self.active & channels;
        match *branch {
            Branch::Forward { wait, skip, when } => {
                self.leave(here & if when { holds } else { !holds }, wait);
                // The channels that take an `else` block wait just after the `else`.
                if self.active & channels == 0 {
                    self.reconverge();
                }
                if self.active & channels == 0 {
                    self.next = skip;
                }
            }
            Branch::Loop { head, .. } if here & holds != 0 => {
                self.leave(here & !holds, self.next);
                self.next = head;
            }
            Branch::Loop { skip, .. } | Branch::Join { skip } => {
                if self.active == 0 {
                    self.reconverge();
                }
                if self.active == 0 {
                    self.next = skip;
                }
            }
            Branch::Jump(Target::Fixed(target)) if holds & channels != 0 => self.next = target,
            _ => {}
        }
    }

    /// Like [`Self::branch_directly`], for a branch that is not [direct](Branch::is_direct).
    pub fn branch(
        &mut self,
        branch: &Branch,
        channels: u32,
        holds: u32,
        registers: &mut Registers,
        code: &Code,
    ) -> Result<(), Fault> {
        let resolve = |target, registers: &Registers| match target {
            Target::Fixed(index) => Ok(index),
            Target::Register { at, bias } => {
                code.index_of(get::<u32>(registers.file(), at).wrapping_add(bias))
            }
        };
        let here = self.active & channels;
        match *branch {
            Branch::Jump(target) if holds & channels != 0 => {
                self.next = resolve(target, registers)?
            }
            Branch::Diverge(target) if here & holds != 0 => {
                let target = resolve(target, registers)?;
                self.leave(self.active & !(here & holds), self.next);
                self.next = target;
            }
            Branch::Converge { at, address } => {
                let place = |at| resolve(Target::Register { at, bias: address }, registers);
                let branch = Branch::Forward {
                    skip: place(at)?,
                    wait: place(at + 4)?,
                    when: true,
                };
                self.branch_directly(&branch, channels, holds);
            }
            Branch::Call {
                target,
                link,
                return_address,
            } if here & holds != 0 => {
                let target = resolve(target, registers)?;
                set(registers.file_mut(), link, [return_address, self.called]);
                self.leave(self.active & !(here & holds), self.next);
                (self.next, self.called) = (target, self.active);
            }
            Branch::Return { link } => {
                let [address, callers]: [u32; 2] = get(registers.file(), link);
                let (back, returning) = (code.index_of(address)?, here & holds);
                self.leave(returning, back);
                self.called &= !returning;
                if self.called == 0 {
                    (self.next, self.called) = (back, callers);
                }
            }
            _ => {}
        }
        Ok(())
    }
}
