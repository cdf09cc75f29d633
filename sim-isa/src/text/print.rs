//! Instructions and programs, as Mesa's disassembler prints them.

use std::collections::HashMap;
use std::fmt::{self, Write};

use eusim_core::platform::{Generation, Isa};
use eusim_core::size::Bytes;

use super::describe::Description;
use super::names::{self, Mnemonic};
use super::print_operand::OperandPrinter;
use super::{defaults, pad};
use crate::{Descriptor, DistancePipe, Instruction, Opcode, Program, Send};

/// What Mesa shows as a Gen9 `send`'s descriptor when a0.0 holds it: that operand's encoding.
const ADDRESS_OPERAND: u32 = 0x200;

impl Instruction {
    /// The instruction as Mesa prints it, with jump targets as byte offsets.
    ///
    /// The alternate form, `{:#}`, is for messages and reports. It takes one line with single
    /// spaces, and names what Mesa misprints: some registers on Gen11, and Xe3's scalar pipe.
    pub fn display(&self, isa: Isa) -> impl fmt::Display + '_ {
        Printer {
            instruction: self,
            generation: isa.generation,
            labels: [None; 2],
        }
    }

    /// The program offsets that JIP and UIP name, for an instruction at `offset`.
    fn labelled_targets(&self, offset: u32) -> [Option<u32>; 2] {
        let base = if self.opcode == Opcode::Calla {
            0
        } else {
            offset
        };
        let jumps = self
            .jump
            .map_or([None; 2], |jump| [Some(jump.jip), jump.uip]);
        jumps.map(|jump| base.checked_add_signed(jump?))
    }
}

/// Prints Mesa's listing. The alternate form is that of [`Instruction::display`], with labels.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Mesa numbers labels in the order of their first use, UIP before JIP.
        let mut labels = HashMap::new();
        for (offset, instruction) in &self.instructions {
            let targets = instruction.labelled_targets(offset.0);
            for target in targets.into_iter().rev().flatten() {
                if self.index_at(Bytes(target)).is_some() {
                    let next = labels.len();
                    labels.entry(target).or_insert(next);
                }
            }
        }
        for (offset, instruction) in &self.instructions {
            if let Some(label) = labels.get(&offset.0) {
                writeln!(f, "\nLABEL{label}:")?;
            }
            let targets = instruction.labelled_targets(offset.0);
            let printer = Printer {
                instruction,
                generation: self.isa.generation,
                labels: targets.map(|target| labels.get(&target?).copied()),
            };
            printer.fmt(f)?;
            writeln!(f)?;
        }
        Ok(())
    }
}

struct Printer<'a> {
    instruction: &'a Instruction,
    generation: Generation,
    /// The numbers of JIP's and UIP's labels.
    labels: [Option<usize>; 2],
}

impl fmt::Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut out = String::with_capacity(128);
        self.mnemonic(&mut out)?;
        self.operands(&mut out, f.alternate())?;
        pad(&mut out, 64);
        if self.instruction.opcode != Opcode::Nop {
            self.options(&mut out, f.alternate())?;
        }
        out.push(';');
        if f.alternate() {
            out = out.split_whitespace().collect::<Vec<_>>().join(" ");
        }
        f.write_str(&out)
    }
}

impl Printer<'_> {
    fn mnemonic(&self, out: &mut String) -> fmt::Result {
        let Instruction { opcode, flag, .. } = *self.instruction;
        let (register, half) = (flag / 2, flag % 2);
        if let Some(predicate) = self.instruction.predicate {
            let sign = if predicate.inverse { '-' } else { '+' };
            let control = names::PREDICATE_CONTROLS.of(predicate.control);
            let dot = if control.is_empty() { "" } else { "." };
            write!(out, "({sign}f{register}.{half}{dot}{control}) ")?;
        }
        out.push_str(Mnemonic::of(opcode).name);
        if self.instruction.saturate {
            out.push_str(".sat");
        }
        if self.instruction.options.breakpoint {
            out.push_str(".breakpoint");
        }
        match opcode {
            Opcode::Math(function) => write!(out, " {}", names::MATH_FUNCTIONS.of(function))?,
            Opcode::Sync(function) => write!(out, " {}", names::SYNC_FUNCTIONS.of(function))?,
            Opcode::Bfn(table) => write!(out, ".{table:#04x}")?,
            Opcode::Dpas(shape) => {
                write!(out, ".{}x{}", shape.depth, shape.repeat)?;
                if shape.element_bits != defaults::element_bits(self.instruction) {
                    write!(out, ".b{}x{}", shape.element_bits[0], shape.element_bits[1])?;
                }
            }
            _ => {}
        }
        if let Some(condition) = self.instruction.condition {
            write!(out, ".{}", names::CONDITIONS.of(condition))?;
            if !names::has_embedded_condition(opcode) {
                write!(out, ".f{register}.{half}")?;
            }
        }
        if opcode != Opcode::Nop {
            write!(out, "({})", self.instruction.exec_size)?;
        }
        Ok(())
    }

    fn operands(&self, out: &mut String, true_names: bool) -> fmt::Result {
        let instruction = self.instruction;
        let form = Mnemonic::of(instruction.opcode).form;
        let operands = OperandPrinter {
            instruction,
            generation: self.generation,
            form,
        };
        if let Some(dst) = &instruction.dst {
            pad(out, 16);
            operands.destination(dst, true_names, out)?;
        }
        for (index, source) in instruction.src.iter().enumerate() {
            if let Some(source) = source {
                pad(out, 32 + 16 * index);
                operands.source(source, out)?;
            }
        }
        if let Some(jump) = instruction.jump {
            let fields = [("JIP", 16, Some(jump.jip)), ("UIP", 38, jump.uip)];
            for ((name, column, bytes), label) in fields.into_iter().zip(self.labels) {
                let Some(bytes) = bytes else { continue };
                pad(out, column);
                match label {
                    Some(label) => write!(out, "{name}:  LABEL{label}"),
                    None => write!(out, "{name}:  {bytes:+}"),
                }?;
            }
        }
        match &instruction.send {
            Some(send) => self.send(send, out),
            None => Ok(()),
        }
    }

    fn send(&self, send: &Send, out: &mut String) -> fmt::Result {
        let split = names::is_split(self.instruction.opcode, self.generation);
        if split {
            for (column, descriptor) in [(64, send.descriptor), (80, send.extended)] {
                pad(out, column);
                match descriptor {
                    Descriptor::Immediate(value) => write!(out, "{value:#010x}"),
                    Descriptor::Address(0) => write!(out, "a0<0>UD"),
                    Descriptor::Address(dword) => write!(out, "a0.{dword}<0>UD"),
                }?;
            }
        } else {
            pad(out, 48);
            let shown = match send.descriptor {
                Descriptor::Immediate(value) => value,
                Descriptor::Address(_) => {
                    out.push_str("a0<0,1,0>UD     ");
                    ADDRESS_OPERAND
                }
            };
            write!(out, "{:#010x}", shown | u32::from(send.end_of_thread) << 31)?;
            if let Descriptor::Immediate(extended) = send.extended
                && send.extended != defaults::one_payload_extended(self.instruction)
            {
                write!(out, " {extended:#010x}")?;
            }
        }
        write!(
            out,
            "\n{:28}{} MsgDesc:",
            "",
            names::SHARED_FUNCTIONS.of(send.sfid)
        )?;
        let description = Description::new(send, split, self.generation);
        description.operation(out)?;
        let implied = defaults::src1_length(self.instruction, send, self.generation);
        if let Some(length) = send.src1_length
            && (send.ex_bso || implied != Some(length))
        {
            write!(out, " src1_len = {}", length.0)?;
        }
        if send.ex_bso {
            out.push_str(" ex_bso");
        }
        if send.extended_immediate != 0 {
            write!(out, " ex_desc_imm = {:#010x}", send.extended_immediate)?;
        }
        description.ending(out)
    }

    fn options(&self, out: &mut String, true_names: bool) -> fmt::Result {
        let Instruction {
            options,
            swsb,
            exec_size,
            channel_offset,
            ..
        } = *self.instruction;
        let word = |present: bool, word: &'static str| if present { word } else { "" };
        out.push_str(if options.align16 {
            "{ align16"
        } else {
            "{ align1"
        });
        out.push_str(word(self.instruction.no_mask, " WE_all"));
        out.push_str(match (options.no_dd_clear, options.no_dd_check) {
            (false, false) => "",
            (true, false) => " NoDDClr",
            (false, true) => " NoDDChk",
            (true, true) => " NoDDClr,NoDDChk",
        });
        let unit = match exec_size {
            _ if exec_size < 8 || channel_offset % 8 != 0 => Some((4, 'N')),
            16 if channel_offset % 16 == 0 => Some((16, 'H')),
            32 if channel_offset == 0 => None,
            _ => Some((8, 'Q')),
        };
        if let Some((channels, letter)) = unit {
            write!(out, " {}{letter}", channel_offset / channels + 1)?;
        }
        if let Some(distance) = swsb.distance {
            let misprinted = names::misprints_scalar_pipe(self.instruction, self.generation);
            let pipe = match distance.pipe {
                DistancePipe::Scalar if misprinted && !true_names => "",
                DistancePipe::Inferred if misprinted => "inferred",
                pipe => names::PIPES.of(pipe),
            };
            write!(out, " {pipe}@{}", distance.count)?;
        }
        if let Some(token) = swsb.token {
            write!(out, " ${}{}", token.sbid, names::TOKEN_MODES.of(token.mode))?;
        }
        out.extend([
            word(options.compacted, " compacted"),
            word(options.atomic, " atomic"),
            word(options.switch, " switch"),
            word(options.branch_control, " BranchCtrl"),
            word(options.acc_write, " AccWrEnable"),
            word(
                self.instruction.send.is_some_and(|send| send.end_of_thread),
                " EOT",
            ),
            " }",
        ]);
        Ok(())
    }
}
