//! Operands, as Mesa's disassembler prints them.

use std::fmt::{self, Write};

use eusim_core::platform::Generation;

use super::float::{general, restricted};
use super::names::{self, Form, TERNARY, TYPES};
use super::pad;
use crate::{
    DataType, Destination, Instruction, Location, Region, Register, RegisterSource, Select, Source,
};

pub struct OperandPrinter<'a> {
    pub instruction: &'a Instruction,
    pub generation: Generation,
    pub form: Form,
}

impl OperandPrinter<'_> {
    fn is_split_send(&self) -> bool {
        self.form == Form::Send && names::is_split(self.instruction.opcode, self.generation)
    }

    pub fn destination(
        &self,
        dst: &Destination,
        true_names: bool,
        out: &mut String,
    ) -> fmt::Result {
        match dst.location {
            Location::Direct { register, byte }
                if names::misprints_destination(self.instruction, self.generation) =>
            {
                match (register, names::arf_number(register)) {
                    (Register::Grf(number), _) if true_names => write!(out, "g{number}"),
                    (Register::Grf(number), _) => arf(number as u8, out),
                    // Mesa's compiler never writes an ARF here, and its ARF names stand for GRFs.
                    (_, number) => write!(out, "ARF{}", number.unwrap_or(0)),
                }?;
                element(byte, dst.ty, false, out)?;
            }
            location => place(location, dst.ty, false, out)?,
        }
        if !self.is_split_send() && !is_bare(dst.location, dst.ty) {
            write!(out, "<{}>", dst.stride)?;
        }
        select(dst.select, out)?;
        suffix(dst.location, dst.ty, out)
    }

    pub fn source(&self, source: &Source, out: &mut String) -> fmt::Result {
        match *source {
            Source::Immediate { ty, bits } if self.form == TERNARY => match ty {
                // Mesa does not extend the sign here.
                DataType::W => write!(out, "{bits}W"),
                _ => write!(out, "{bits:#06x}{}", TYPES.of(ty)),
            },
            Source::Immediate { ty, bits } => immediate(ty, bits, out),
            Source::Register(source) => self.register_source(&source, out),
        }
    }

    fn register_source(&self, source: &RegisterSource, out: &mut String) -> fmt::Result {
        let RegisterSource {
            location,
            ty,
            region,
            ..
        } = *source;
        if self.is_split_send() {
            if let Location::Direct {
                register: Register::Scalar,
                byte,
            } = location
            {
                return write!(out, "r[s0.{byte}]");
            }
            place(location, ty, false, out)?;
            return out.write_str(TYPES.of(ty));
        }
        if source.negate {
            out.push(if names::is_logic(self.instruction.opcode) {
                '~'
            } else {
                '-'
            });
        }
        if source.abs {
            out.push_str("(abs)");
        }
        let ternary = self.form == TERNARY;
        let align16 = self.instruction.options.align16;
        let scalar = ternary && region == Region::SCALAR;
        place(location, ty, scalar, out)?;
        let Region {
            width, horizontal, ..
        } = region;
        match region.vertical {
            _ if is_bare(location, ty) => Ok(()),
            Some(vertical) if align16 && !ternary => write!(out, "<{vertical}>"),
            Some(vertical) => write!(out, "<{vertical},{width},{horizontal}>"),
            None => write!(out, "<VxH,{width},{horizontal}>"),
        }?;
        if !(scalar && matches!(source.select, Select::Swizzle(_))) {
            select(source.select, out)?;
        }
        suffix(location, ty, out)
    }
}

/// Mesa shows `ip` and `tdr0` without a region or a type, which are then taken as `UD`.
fn is_bare(location: Location, ty: DataType) -> bool {
    let Location::Direct { register, byte: 0 } = location else {
        return false;
    };
    ty == DataType::Ud && matches!(register, Register::Ip | Register::ThreadDependency)
}

fn suffix(location: Location, ty: DataType, out: &mut String) -> fmt::Result {
    if is_bare(location, ty) {
        Ok(())
    } else {
        out.write_str(TYPES.of(ty))
    }
}

fn place(location: Location, ty: DataType, show_zero: bool, out: &mut String) -> fmt::Result {
    match location {
        Location::Direct { register, byte } => {
            match (register, names::arf_number(register)) {
                (Register::Grf(number), _) => write!(out, "g{number}"),
                (_, number) => arf(number.unwrap_or(0), out),
            }?;
            element(byte, ty, show_zero, out)
        }
        Location::Indirect { address, offset } => {
            out.push_str("g[a0");
            if address != 0 {
                write!(out, ".{address}")?;
            }
            if offset != 0 {
                write!(out, " {offset}")?;
            }
            out.write_char(']')
        }
    }
}

fn element(byte: u8, ty: DataType, show_zero: bool, out: &mut String) -> fmt::Result {
    if byte != 0 || show_zero {
        write!(out, ".{}", usize::from(byte) / ty.size())?;
    }
    Ok(())
}

fn arf(number: u8, out: &mut String) -> fmt::Result {
    match (number & 0xf0, names::ARF_KINDS.name(number & 0xf0)) {
        (0, _) => out.write_str("null"),
        (0xa0, _) => out.write_str("ip"),
        (_, Some(kind)) => write!(out, "{kind}{}", number & 0xf),
        (_, None) => write!(out, "ARF{number}"),
    }
}

fn select(select: Select, out: &mut String) -> fmt::Result {
    let letter = |channel: u8| names::CHANNELS[usize::from(channel & 3)];
    match select {
        Select::None | Select::WriteMask(0xf) | Select::Swizzle([0, 1, 2, 3]) => Ok(()),
        Select::WriteMask(mask) => write!(out, ".{}", names::channels(mask.into())),
        Select::Swizzle(all) if all == [all[0]; 4] => write!(out, ".{}", letter(all[0])),
        Select::Swizzle(all) => write!(out, ".{}", String::from_iter(all.map(letter))),
        Select::MathMacro(8) => out.write_str(".nomme"),
        Select::MathMacro(index) => write!(out, ".mme{index}"),
    }
}

fn immediate(ty: DataType, bits: u64, out: &mut String) -> fmt::Result {
    let name = TYPES.of(ty);
    match ty {
        DataType::D => write!(out, "{}", bits as i32),
        DataType::W => write!(out, "{}", bits as i16),
        DataType::F | DataType::Vf => write!(out, "{bits:#x}"),
        DataType::Uv | DataType::V => write!(out, "{bits:#010x}"),
        _ => write!(out, "0x{bits:0digits$x}", digits = 2 * ty.size()),
    }?;
    out.push_str(name);
    let value = match ty {
        DataType::F => general(f32::from_bits(bits as u32).into()),
        DataType::Df => general(f64::from_bits(bits)),
        DataType::Hf => general(half::f16::from_bits(bits as u16).into()),
        DataType::Vf => {
            let elements = (bits as u32).to_le_bytes();
            let elements = elements.map(|element| general(restricted(element)) + "F");
            format!("[{}]", elements.join(", "))
        }
        _ => return Ok(()),
    };
    pad(out, if ty == DataType::F { 49 } else { 48 });
    write!(out, "/* {value}{name} */")
}
