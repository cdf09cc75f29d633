//! Prints instructions as `llvm-objdump` does.

use itertools::Itertools;

use super::memory::{Access, Action, Space};
use super::operand::{EXEC, FLAT_SCRATCH, INLINE_FLOATS, M0, Operand, Type, VCC};
use super::scalar::{Control, Format, Immediate, Implicit, counts, hardware_field};
use super::vector::{Code, Form, Modifiers, Shape, VectorOp};
use super::{Instruction, Kind};
use crate::Target;

fn hex(value: i64) -> String {
    format!(
        "{}{:#x}",
        if value < 0 { "-" } else { "" },
        value.unsigned_abs()
    )
}

/// A literal that an inline constant could have held prints as that constant.
fn constant(bits: u64, ty: Type, is_packed: bool) -> String {
    let integer = match ty {
        Type::F16 if !is_packed => (bits as i16).into(),
        Type::Mask if bits >> 32 == 0 => (bits as i32).into(),
        _ if ty.bits() < 64 => (bits as i32).into(),
        _ => bits as i64,
    };
    match INLINE_FLOATS
        .iter()
        .find(|&&own| ty.float_bits(own) == bits)
    {
        _ if (-16..=64).contains(&integer) => integer.to_string(),
        Some(float) if ty.bits() == 64 => format!("{float:?}"),
        Some(&float) => format!("{:?}", float as f32),
        None if ty == Type::F64 => format!("{:#x}", bits >> 32),
        None if ty.bits() == 16 && !is_packed => format!("{:#x}", bits as u16),
        None => format!("{bits:#x}"),
    }
}

fn operand(operand: Operand, target: Target) -> String {
    let run = |file: &str, first: u8, count: u8| match count {
        1 => format!("{file}{first}"),
        _ => format!("{file}[{first}:{}]", first + (count - 1)),
    };
    match operand {
        Operand::None => "off".into(),
        Operand::Null => "null".into(),
        Operand::Vector(first, count) => run("v", first, count),
        Operand::Scalar(M0, _) => "m0".into(),
        Operand::Scalar(first @ 108..M0, count) => run("ttmp", first - 108, count),
        Operand::Scalar(first, count) => {
            let name = match first & !1 {
                VCC => "vcc",
                EXEC => "exec",
                FLAT_SCRATCH if target.caps().has_sgpr_pool => "flat_scratch",
                104 if target.caps().has_sgpr_pool => "xnack_mask",
                _ => return run("s", first, count),
            };
            name.to_owned()
                + if count > 1 {
                    ""
                } else {
                    ["_lo", "_hi"][usize::from(first & 1)]
                }
        }
        Operand::Constant(bits, ty) => constant(bits, ty, false),
        Operand::State(code) => {
            let names = [
                "shared_base",
                "shared_limit",
                "private_base",
                "private_limit",
            ];
            let names = names
                .into_iter()
                .zip(235..)
                .chain(["vccz", "execz", "scc"].into_iter().zip(251..));
            String::from_iter(
                names
                    .filter(|own| own.1 == code)
                    .map(|own| format!("src_{}", own.0)),
            )
        }
    }
}

/// An instruction's text, as it is put together.
struct Line {
    target: Target,
    name: String,
    operands: Vec<String>,
    modifiers: Vec<String>,
}

impl Line {
    fn add(&mut self, operands: &[Operand]) {
        let present = operands.iter().filter(|own| **own != Operand::None);
        self.operands
            .extend(present.map(|&own| operand(own, self.target)));
    }

    fn flag(&mut self, is_set: bool, text: impl Into<String>) {
        self.modifiers.extend(is_set.then(|| text.into()));
    }

    fn control(&mut self, own: &Instruction, control: Control, immediate: u16) {
        if !matches!(control, Control::Branch(_) | Control::SetReg) {
            self.add(&[own.dst, own.src[0]]);
        }
        let text = match control {
            Control::Hint(Immediate::Hexadecimal) | Control::SetMode(0) => {
                format!("{immediate:#x}")
            }
            Control::Hint(Immediate::Decimal) | Control::Branch(_) | Control::SetMode(_) => {
                immediate.to_string()
            }
            Control::Trap if own.name == "s_trap" => immediate.to_string(),
            Control::Waitcnt => {
                let most = [63, 7, self.target.caps().most_lgkm];
                let counts = counts(immediate, most[2]);
                let shown = (0..3).filter(|&at| counts[at] != most[at] || counts == most);
                shown
                    .map(|at| format!("{}cnt({})", ["vm", "exp", "lgkm"][at], counts[at]))
                    .join(" ")
            }
            Control::GetReg | Control::SetReg => hardware_register(immediate),
            Control::IndexGprs if own.src[0] != Operand::None => {
                let names = ["SRC0", "SRC1", "SRC2", "DST"].into_iter().enumerate();
                let mut chosen = names
                    .filter(|(at, _)| immediate >> at & 1 == 1)
                    .map(|own| own.1);
                format!("gpr_idx({})", chosen.join(","))
            }
            _ => return,
        };
        self.operands.push(text);
        if control == Control::SetReg {
            self.add(&[own.src[0]]);
        }
    }

    fn vector(&mut self, own: &Instruction, op: &VectorOp, modifiers: &Modifiers) {
        let code = op.codes[self.target as usize];
        let has_one_form = matches!(code, Code::V3(_) | Code::P(_))
            || matches!(
                op.shape,
                Shape::Literal(_) | Shape::ReadFirstLane | Shape::Swap
            );
        self.name += match modifiers.form {
            _ if has_one_form => "",
            Form::Short => "_e32",
            Form::Long => "_e64",
            Form::Sdwa { .. } => "_sdwa",
            Form::Dpp { .. } => "_dpp",
        };
        self.add(&[own.dst]);
        let is_rdna = self.target.caps().has_rdna_encoding;
        if op.has_mask && !(is_rdna && matches!(op.shape, Shape::Compare(_, true))) {
            self.add(&[own.mask]);
        }
        let count = op.sources.len() - usize::from(op.shape == Shape::Accumulating);
        for (index, &source) in own.src[..count].iter().enumerate() {
            let has = |mask: u8| op.shape != Shape::Packed && mask >> index & 1 == 1;
            let text = match source {
                Operand::Constant(bits, _) if op.shape == Shape::Literal(index) => {
                    format!("{bits:#x}")
                }
                Operand::Constant(bits, ty) => constant(bits, ty, op.shape == Shape::Packed),
                other => operand(other, self.target),
            };
            self.operands.push(
                match (has(modifiers.neg), has(modifiers.abs), modifiers.form) {
                    (.., Form::Sdwa { extends, .. }) if has(extends) => format!("sext({text})"),
                    (true, true, _) => format!("-|{text}|"),
                    (true, ..) if matches!(source, Operand::Constant(..)) => format!("neg({text})"),
                    (true, ..) => format!("-{text}"),
                    (_, true, _) => format!("|{text}|"),
                    _ => text,
                },
            );
        }
        self.selections(op, modifiers, matches!(code, Code::P(_)));
        self.flag(modifiers.clamp, "clamp");
        self.flag(
            modifiers.omod > 0,
            ["", "mul:2", "mul:4", "div:2"][usize::from(modifiers.omod)],
        );
        match modifiers.form {
            Form::Sdwa { parts, unused, .. } => {
                let names = [
                    "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
                ];
                let [first, second, dst] = parts.map(|own| names[usize::from(own)]);
                let unused = ["PAD", "SEXT", "PRESERVE"][usize::from(unused)];
                self.flag(
                    op.result.is_some(),
                    format!("dst_sel:{dst} dst_unused:UNUSED_{unused}"),
                );
                self.flag(true, format!("src0_sel:{first}"));
                self.flag(count > 1, format!("src1_sel:{second}"));
            }
            Form::Dpp {
                control,
                rows,
                banks,
                zeroes,
                fetches_inactive,
            } => {
                self.flag(
                    true,
                    format!(
                        "{} row_mask:{rows:#x} bank_mask:{banks:#x}",
                        lane_shift(control)
                    ),
                );
                self.flag(zeroes, "bound_ctrl:1");
                self.flag(fetches_inactive, "fi:1");
            }
            _ => {}
        }
    }

    /// The modifiers that have a bit for each source.
    fn selections(&mut self, op: &VectorOp, modifiers: &Modifiers, is_vop3p: bool) {
        let sources = 0..op.sources.len() as u8;
        let mut list = |name: &str, mask: u8, usual: u8, places: &[u8]| {
            let is_unusual = places.iter().any(|at| (mask ^ usual) >> at & 1 == 1);
            self.flag(
                is_unusual,
                format!(
                    "{name}:[{}]",
                    places.iter().map(|at| mask >> at & 1).join(",")
                ),
            );
        };
        let places = match op.shape {
            Shape::PermuteRows { .. } => vec![0, 1],
            _ => Vec::from_iter(sources.chain((!is_vop3p).then_some(3))),
        };
        list("op_sel", modifiers.op_sel, 0, &places);
        match op.shape {
            Shape::Mixed(_) => list("op_sel_hi", modifiers.op_sel_hi, 0, &places),
            Shape::Packed => {
                list("op_sel_hi", modifiers.op_sel_hi, 7, &places);
                list("neg_lo", modifiers.neg, 0, &places);
                list("neg_hi", modifiers.abs, 0, &places);
            }
            _ => {}
        }
    }

    fn memory(&mut self, own: &Instruction, access: &Access) {
        let [address, data, more_data, base, scalar_offset] = own.src;
        let or_off = |line: &mut Self, own| line.operands.push(operand(own, line.target));
        match access.space {
            Space::Constant | Space::ConstantBuffer => self.add(&[own.dst, base, scalar_offset]),
            Space::Lds | Space::Flat => self.add(&[own.dst, address, data, more_data]),
            Space::Global | Space::Scratch => {
                self.add(&[own.dst]);
                or_off(self, address);
                self.add(&[data]);
                or_off(self, base);
            }
            Space::Buffer => {
                self.add(&[if data == Operand::None { own.dst } else { data }]);
                or_off(self, address);
                self.add(&[base, scalar_offset]);
                self.flag(access.has_index, "idxen");
                self.flag(access.has_offset, "offen");
            }
        }
        let offset = access.offset;
        match access.action {
            _ if access.is_scalar() && scalar_offset == Operand::None => {
                self.operands.push(hex(offset.into()))
            }
            _ if access.is_scalar() => {
                self.flag(access.has_offset, format!("offset:{}", hex(offset.into())))
            }
            _ if access.pair_unit.is_some() => {
                self.flag(offset & 0xff != 0, format!("offset0:{}", offset & 0xff));
                self.flag(offset >> 8 != 0, format!("offset1:{}", offset >> 8));
            }
            Action::Swizzle => self.flag(offset != 0, format!("offset:{}", swizzle(offset))),
            _ => self.flag(offset != 0, format!("offset:{offset}")),
        }
        for (is_set, name) in access.cache.into_iter().zip(["glc", "slc", "dlc"]) {
            self.flag(is_set, name);
        }
    }
}

fn hardware_register(immediate: u16) -> String {
    let [number, first, width] = hardware_field(immediate);
    let name = match number {
        1..=7 => [
            "MODE",
            "STATUS",
            "TRAPSTS",
            "HW_ID",
            "GPR_ALLOC",
            "LDS_ALLOC",
            "IB_STS",
        ][number as usize - 1],
        15 => "SH_MEM_BASES",
        20 => "FLAT_SCR_LO",
        21 => "FLAT_SCR_HI",
        29 => "SHADER_CYCLES",
        _ => "",
    };
    let name = if name.is_empty() {
        number.to_string()
    } else {
        format!("HW_REG_{name}")
    };
    match (first, width) {
        (0, 32) => format!("hwreg({name})"),
        _ => format!("hwreg({name}, {first}, {width})"),
    }
}

fn lane_shift(control: u16) -> String {
    let count = control & 15;
    match control {
        ..0x100 => format!(
            "quad_perm:[{}]",
            (0..4).map(|at| control >> (2 * at) & 3).join(",")
        ),
        0x100..0x130 => format!(
            "row_{}:{count}",
            ["shl", "shr", "ror"][usize::from(control >> 4 & 3)]
        ),
        0x130..0x140 => format!(
            "wave_{}:1",
            ["shl", "rol", "shr", "ror"][usize::from(count >> 2)]
        ),
        0x140 => "row_mirror".into(),
        0x141 => "row_half_mirror".into(),
        0x142 => "row_bcast:15".into(),
        0x143 => "row_bcast:31".into(),
        0x150..0x160 => format!("row_share:{count}"),
        _ => format!("row_xmask:{count}"),
    }
}

fn swizzle(offset: i32) -> String {
    let [and, or, xor] = [0, 5, 10].map(|at| (offset >> at & 31) as u32);
    let group = 32 - and;
    let pattern = match offset >> 8 {
        0x80 => format!(
            "QUAD_PERM,{}",
            (0..4).map(|at| offset >> (2 * at) & 3).join(",")
        ),
        0x81.. => return offset.to_string(),
        _ if (and, or) == (31, 0) && xor.is_power_of_two() => format!("SWAP,{xor}"),
        _ if (and, or) == (31, 0) && xor > 0 && (xor + 1).is_power_of_two() => {
            format!("REVERSE,{}", xor + 1)
        }
        _ if group > 1 && group.is_power_of_two() && or < group && xor == 0 => {
            format!("BROADCAST,{group},{or}")
        }
        _ => {
            let letter = |at: u32| {
                let [clear, set] = [0, 31].map(|lane| ((lane & and | or) ^ xor) >> at & 1);
                ['0', 'p', 'i', '1'][(2 * clear + set) as usize]
            };
            format!(
                "BITMASK_PERM,\"{}\"",
                String::from_iter((0..5).rev().map(letter))
            )
        }
    };
    format!("swizzle({pattern})")
}

impl Instruction {
    pub fn text(&self, target: Target) -> String {
        let mut line = Line {
            target,
            name: self.name.to_owned(),
            operands: Vec::new(),
            modifiers: Vec::new(),
        };
        match (&self.kind, self.src[1]) {
            (Kind::Scalar(op), Operand::Constant(immediate, _)) if op.format == Format::Sopk => {
                line.add(&[if op.dwords[0] == 0 {
                    self.src[0]
                } else {
                    self.dst
                }]);
                line.operands.push(format!("{immediate:#x}"));
            }
            (Kind::Scalar(op), _) if op.implicit == Implicit::SavesExec => {
                line.add(&[self.dst, self.src[0]])
            }
            (Kind::Scalar(_), second) => line.add(&[self.dst, self.src[0], second]),
            (Kind::Control(control, immediate), _) => line.control(self, *control, *immediate),
            (Kind::Vector(op, modifiers), _) => line.vector(self, op, modifiers),
            (Kind::Memory(access), _) => line.memory(self, access),
            (Kind::Unmodelled(..), _) if !self.name.is_empty() => {
                line.flag(true, "; operands not modelled")
            }
            (Kind::Unmodelled("", word), _) => line.name = format!(".long {word:#010x}"),
            (Kind::Unmodelled(encoding, opcode), _) => {
                line.name = format!("; {encoding} opcode {opcode:#x}")
            }
        }
        let parts = [line.name, line.operands.join(", ")]
            .into_iter()
            .chain(line.modifiers);
        parts.filter(|own| !own.is_empty()).join(" ")
    }
}
