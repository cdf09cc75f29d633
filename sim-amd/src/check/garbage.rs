//! Finds the uses of registers that were never preloaded or written.
//!
//! Compiled code often copies, masks and spills such registers, harmlessly. So each wave has a twin
//! that starts with zeros in place of the garbage, and only a difference in what the two do counts.

use std::collections::HashMap;

use eusim_core::layout::RegisterFile;

use super::Context;
use crate::Layout;
use crate::isa::memory::{Access, Action};
use crate::isa::operand::{EXEC, FLAT_SCRATCH, Operand, Register};
use crate::isa::scalar::Control;
use crate::isa::{Instruction, Kind};
use crate::runtime::{BUFFERS, SCRATCH};
use crate::wave::access::{Bus, addresses, deliver, is_in_lds, stored};
use crate::wave::{Registers, Workspace, lanes_of};

/// The bytes of scratch space and LDS that differ for the twins, each with the garbage that it is from.
pub(super) type Spilled = HashMap<u64, (u8, Register)>;

pub(super) struct Twin {
    registers: Registers,
    /// The register whose garbage last reached each register, or SCC at the end.
    origins: [Register; Register::COUNT + 1],
    is_written: [bool; Register::COUNT],
}

const SCC: usize = Register::COUNT;

impl Twin {
    pub fn new(launched: &Registers, layout: &Layout) -> Self {
        let mut registers = launched.clone();
        let is_delivered = |register| {
            layout
                .fields
                .iter()
                .any(|own| own.registers().any(|own| own == register))
        };
        for number in (0..EXEC).filter(|&number| !is_delivered(Register::Scalar(number))) {
            registers.scalar[usize::from(number)] = 0;
        }
        registers.vector[layout.first_free(RegisterFile::Vector) as usize..].fill([0; 64]);
        registers.flat_scratch = registers.flat_scratch.map(|_| [0; 2]);
        Self {
            registers,
            origins: std::array::from_fn(|at| {
                if at < 128 {
                    Register::Scalar(at as u8)
                } else {
                    Register::Vector((at - 128) as u8)
                }
            }),
            is_written: [false; Register::COUNT],
        }
    }

    fn differs(&self, real: &Registers, register: Register, lanes: u64) -> bool {
        match register {
            Register::Scalar(at) => {
                real.scalar[usize::from(at)] != self.registers.scalar[usize::from(at)]
            }
            Register::Vector(at) => {
                let [a, b] = [real, &self.registers].map(|own| &own.vector[usize::from(at)]);
                a != b && lanes_of(lanes).any(|lane| a[lane] != b[lane])
            }
        }
    }

    /// The garbage behind the first of `operands` that differs in a lane that is on.
    fn origin(&self, real: &Registers, operands: &[Operand]) -> Option<Register> {
        let mut registers = operands.iter().flat_map(|own| own.registers());
        registers
            .find(|&own| self.differs(real, own, real.exec()))
            .map(|own| self.origins[own.index()])
    }

    /// Executes the instruction on the twin. Gives `false` if its address is garbage.
    pub fn step(
        &mut self,
        context: &mut Context,
        (instruction, real): (&Instruction, &Registers),
        memory: (&Bus, &mut Spilled),
        workspace: &mut Workspace,
    ) -> bool {
        let mut origin = self.origin(real, &instruction.src);
        let of_scc = (real.scc != self.registers.scc).then_some(self.origins[SCC]);
        let mut is_defined = true;
        match instruction.kind {
            Kind::Memory(access)
                if !matches!(access.action, Action::Swizzle | Action::Permute { .. }) =>
            {
                let cause = self.garbage_in_address(instruction, &access, real);
                cause
                    .into_iter()
                    .for_each(|cause| report(context, cause, "an address"));
                is_defined = cause.is_none();
                origin = self.access(context, (instruction, &access, real), memory);
            }
            Kind::Control(Control::Branch(Some((state, _))), _) => {
                if real.read(Operand::State(state)) != self.registers.read(Operand::State(state)) {
                    report(context, origin.unwrap_or(self.origins[SCC]), "a branch");
                }
            }
            _ => {
                if let (Kind::Control(Control::SetPc | Control::SwapPc, _), Some(origin)) =
                    (instruction.kind, origin)
                {
                    report(context, origin, "a jump");
                }
                // The wave itself stops at any fault.
                let _ = self.registers.execute(instruction, workspace);
                // A lane that is off may be read too, and SCC is a source that has no operand.
                let all = || {
                    instruction
                        .reads()
                        .find(|&own| self.differs(real, own, u64::MAX))
                };
                origin = origin
                    .or_else(|| all().map(|own| self.origins[own.index()]))
                    .or(of_scc);
            }
        }
        for register in instruction.writes() {
            self.is_written[register.index()] = true;
            self.origins[register.index()] = origin.unwrap_or(self.origins[register.index()]);
        }
        if let (Kind::Scalar(_), Some(origin)) = (instruction.kind, origin) {
            self.origins[SCC] = origin;
        }
        is_defined
    }

    /// Takes over what the wave got from a scalar load or an atomic, and keeps the same lanes on.
    pub fn follow(&mut self, context: &mut Context, instruction: &Instruction, real: &Registers) {
        if matches!(instruction.kind, Kind::Memory(access) if access.is_scalar() || matches!(access.action, Action::Atomic { .. }))
        {
            for register in instruction.dst.registers() {
                match register {
                    Register::Scalar(at) => {
                        self.registers.scalar[usize::from(at)] = real.scalar[usize::from(at)]
                    }
                    Register::Vector(at) => lanes_of(real.exec()).for_each(|lane| {
                        self.registers.vector[usize::from(at)][lane] =
                            real.vector[usize::from(at)][lane]
                    }),
                }
            }
        }
        if real.exec() != self.registers.exec() {
            report(context, self.origins[usize::from(EXEC)], "EXEC");
            self.registers.write(Operand::Scalar(EXEC, 2), real.exec());
        }
    }

    fn garbage_in_address(
        &self,
        instruction: &Instruction,
        access: &Access,
        real: &Registers,
    ) -> Option<Register> {
        let [address, _, _, base, offset] = instruction.src;
        let origin = self.origin(real, &[base, offset, address]);
        if access.is_scalar() || self.origin(real, &[base]).is_some() && real.exec() != 0 {
            return origin;
        }
        if origin.is_none() && real.flat_scratch() == self.registers.flat_scratch() {
            return None;
        }
        let [a, b] = [real, &self.registers].map(|own| addresses(own, instruction, access, 0));
        (lanes_of(real.exec()).any(|lane| a[lane] != b[lane]))
            .then_some(origin.unwrap_or(Register::Scalar(FLAT_SCRATCH)))
    }

    /// Makes the twin's access at the wave's addresses. Gives the origin of any garbage that it loads.
    fn access(
        &mut self,
        context: &mut Context,
        (instruction, access, real): (&Instruction, &Access, &Registers),
        (bus, spilled): (&Bus, &mut Spilled),
    ) -> Option<Register> {
        let data = &instruction.src[Instruction::DATA..Instruction::BASE];
        let ((parts, size), mut origin, mut rows) =
            (access.parts(), self.origin(real, data), [[0; 64]; 4]);
        match access.action {
            _ if access.is_scalar() => return None,
            Action::Atomic { .. } => {
                origin
                    .into_iter()
                    .for_each(|origin| report(context, origin, "an atomic"));
                return None;
            }
            Action::Load { .. } => bus.load(real, instruction, access, &mut rows).ok()?,
            _ => {}
        }
        // LLVM stores a register that it never wrote for padding, beside those that it did.
        let registers = || data.iter().flat_map(|own| own.registers());
        let is_padding = registers().any(|own| !self.differs(real, own, real.exec()))
            && registers().all(|own| {
                !self.differs(real, own, real.exec())
                    || matches!(own, Register::Vector(2..)) && !self.is_written[own.index()]
            });
        for part in (0..parts)
            .filter(|_| origin.is_some() || !spilled.is_empty())
            .collect::<Vec<_>>()
        {
            let addresses = addresses(real, instruction, access, part);
            for lane in lanes_of(real.exec()) {
                let places = (0..size.into())
                    .map(|byte: usize| (byte, addresses[lane].wrapping_add(byte as u64)));
                if let Action::Load { .. } = access.action {
                    for (byte, &(value, from)) in
                        places.filter_map(|(byte, at)| Some((byte, spilled.get(&at)?)))
                    {
                        let (dword, shift) = (
                            &mut rows[part * usize::from(size.div_ceil(4)) + byte / 4][lane],
                            8 * (byte % 4),
                        );
                        *dword = *dword & !(0xff << shift) | u32::from(value) << shift;
                        origin = Some(from);
                    }
                    continue;
                }
                let [a, b] = [real, &self.registers]
                    .map(|own| stored(own, instruction, access, part, lane).map(u32::to_le_bytes));
                for (byte, at) in places {
                    let (is_own, value) = (
                        is_in_lds(at) || (SCRATCH..BUFFERS).contains(&at),
                        b.as_flattened()[byte],
                    );
                    match origin.filter(|_| a.as_flattened()[byte] != value) {
                        Some(origin) if is_own => drop(spilled.insert(at, (value, origin))),
                        Some(origin) if !is_padding => {
                            report(context, origin, "a value that is stored");
                            return None;
                        }
                        _ => drop(spilled.remove(&at)),
                    }
                }
            }
        }
        deliver(&mut self.registers, instruction, access, &rows);
        origin
    }
}

fn report(context: &mut Context, origin: Register, use_: &str) {
    // Where the code's own layout is known, the first read has already named the field.
    if context
        .findings
        .iter()
        .any(|own| own.code == "undelivered-read" && own.field.is_some())
    {
        return;
    }
    context.report("undelivered-read", None, |context| {
        let [sgprs, vgprs] = [RegisterFile::Scalar, RegisterFile::Vector].map(|file| context.layout.first_free(file));
        let name = if origin == Register::Scalar(FLAT_SCRATCH) { "FLAT_SCRATCH".into() } else { origin.to_string() };
        [
            format!("{use_} depends on {name}, which was neither preloaded nor written"),
            format!("the launch fills only the SGPRs below s{sgprs} and the VGPRs below v{vgprs}; check the descriptor's switches, and the prologue"),
        ]
    });
}
