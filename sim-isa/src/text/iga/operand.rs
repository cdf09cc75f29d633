//! Reads registers, regions and immediates.

use super::expression::expression;
use super::names::{REGISTERS, TYPES};
use crate::text::cursor::Read;
use crate::text::names::{self, Form, TERNARY};
use crate::text::read_immediate::is_vector;
use crate::text::read_instruction::{Reader, Target};
use crate::text::read_operand::UntypedRegister;
use crate::{
    DataType, Destination, Location, Opcode, Region, Register, RegisterSource, Select, Source,
};

const TYPE_MEND: &str = "end the operand with :ub, :b, :uw, :w, :ud, :d, :uq, :q, :hf, :f or :df";

impl<'a> Reader<'a> {
    /// Reads an architecture register that Mesa names differently or not at all.
    pub fn iga_register(&mut self) -> Option<Register> {
        let mut ahead = self.cursor;
        let first = match ahead.take_while(|c| c.is_ascii_lowercase()) {
            // The special accumulators follow the others.
            "mme" => 0x20 + self.generation.caps().first_math_macro_accumulator,
            name => REGISTERS.value(name)?,
        };
        let index = match ahead.take_while(|c| c.is_ascii_digit()) {
            "" => 0,
            digits => digits.parse().ok().filter(|&index: &u8| index < 8)?,
        };
        self.cursor = ahead;
        Some(Register::architecture(first + index, self.generation))
    }

    pub(super) fn at_register(&mut self) -> bool {
        let start = *self.cursor.skip_spaces();
        // An error counts the lines before it. A detached cursor has none, so trying is cheap.
        self.cursor = start.detached();
        let digits = { start }.word().strip_prefix('r');
        let found = self.cursor.eat("r[")
            || digits.is_some_and(|digits| digits.parse::<u64>().is_ok())
            || self.register("").is_ok() && self.cursor.word().is_empty();
        self.cursor = start;
        found
    }

    pub(super) fn label(&mut self) -> Option<&'a str> {
        let mut ahead = *self.cursor.skip_spaces();
        let name = ahead.word();
        let is_number = self.cursor.at_digit() || matches!(name, "" | "inf" | "qnan" | "snan");
        (!is_number).then(|| {
            self.cursor = ahead;
            name
        })
    }

    /// Reads a type such as `:ud`, if there is one, and returns it with the bits of an element.
    pub(super) fn iga_type(&mut self) -> Read<Option<(DataType, u8)>> {
        let mut ahead = self.cursor;
        if !ahead.eat(":") || ahead.at_digit() {
            return Ok(None);
        }
        let start = ahead;
        let word = ahead.word();
        let whole = names::TYPES.value(&word.to_uppercase());
        let ty = whole
            .map(|ty| (ty, 8 * ty.size() as u8))
            .or(TYPES.value(word));
        self.cursor = ahead;
        ty.map(Some)
            .ok_or_else(|| start.expected("a type", TYPE_MEND))
    }

    /// The type of the destination or of a source, which sends, branches and `sync` imply.
    fn operand_type(&mut self, source: Option<usize>) -> Read<DataType> {
        let start = self.cursor;
        let written = self.iga_type()?;
        match (written, self.form, &mut self.instruction.opcode) {
            (_, Form::Branch(_) | Form::Call | Form::Return, _) => Ok(DataType::D),
            (None, Form::Send | Form::Sync, _) => Ok(DataType::Ud),
            (Some((ty, bits)), _, Opcode::Dpas(shape)) if source > Some(0) => {
                shape.element_bits[usize::from(source == Some(2))] = bits;
                Ok(ty)
            }
            (Some((ty, bits)), ..) if usize::from(bits) == 8 * ty.size() => Ok(ty),
            _ => Err(start.expected("the operand's type", TYPE_MEND)),
        }
    }

    fn typed_place(
        &mut self,
        mut place: UntypedRegister,
        source: Option<usize>,
    ) -> Read<(Location, DataType)> {
        let start = self.cursor;
        let ty = self.operand_type(source)?;
        if is_vector(ty) {
            return Err(start.expected("a register's type", TYPE_MEND));
        }
        // The subregister number of a `dpas` source counts elements, even those under a byte.
        if let (
            Opcode::Dpas(shape),
            Some(index @ 1..),
            UntypedRegister::Direct(_, Some(element), _),
        ) = (self.instruction.opcode, source, &mut place)
        {
            *element /= 8 / shape.element_bits[index - 1].min(8);
        }
        Ok((self.location(place, ty)?, ty))
    }

    pub(super) fn iga_destination(&mut self) -> Read<()> {
        self.instruction.saturate = self.cursor.skip_spaces().eat("(sat)");
        let place = self.place("the destination")?;
        let select = self.select(|_| None)?;
        let stride = self.stride()?;
        let (location, ty) = self.typed_place(place, None)?;
        self.instruction.dst = Some(Destination {
            location,
            ty,
            stride,
            select,
        });
        Ok(())
    }

    /// Reads the operand of a `wait`, which is written as a source and kept as the destination.
    pub(super) fn notification(&mut self) -> Read<()> {
        let RegisterSource { location, ty, .. } = self.iga_register_source(0)?;
        self.instruction.dst = Some(Destination {
            location,
            ty,
            stride: 1,
            select: Select::None,
        });
        Ok(())
    }

    pub(super) fn branch_register(&mut self) -> Read<Source> {
        let RegisterSource { location, ty, .. } = self.iga_register_source(0)?;
        Ok(Source::plain(location, ty, Region::SCALAR))
    }

    pub(super) fn iga_source(&mut self, index: usize) -> Read<Source> {
        let start = *self.cursor.skip_spaces();
        let negate = self.cursor.eat("-") || self.cursor.eat("~");
        let has_bars = self.cursor.skip_spaces().eat("|");
        let abs = has_bars || self.cursor.eat("(abs)");
        if abs || self.at_register() {
            let source = self.iga_register_source(index)?;
            if has_bars {
                self.cursor
                    .expect("|", "write |r4.0<1;1,0>:f|, or (abs) before the register")?;
            }
            return Ok(Source::Register(RegisterSource {
                negate,
                abs,
                ..source
            }));
        }
        self.cursor = start;
        if let Some(name) = self.label() {
            if self.instruction.opcode != Opcode::Mov || self.cursor.rest().starts_with(['.', '<'])
            {
                // The word is not a label here, so read it as a register to get a fitting error.
                self.cursor = start;
                return self.iga_register_source(index).map(Source::Register);
            }
            self.targets[0] = Some(Target::Label(name, start));
            self.iga_type()?;
            return Ok(Source::Immediate {
                ty: DataType::Ud,
                bits: 0,
            });
        }
        let value = expression(&mut self.cursor)?;
        let ty = self.operand_type(Some(index))?;
        let is_encodable = match ty {
            DataType::Ub | DataType::B => self.form == TERNARY,
            DataType::Nf | DataType::Bf | DataType::Bf8 | DataType::Hf8 | DataType::Tf32 => false,
            _ => true,
        };
        match value.bits(ty).filter(|_| is_encodable) {
            Some(bits) => Ok(Source::Immediate { ty, bits }),
            None => Err(start.error(
                format_args!(
                    "this is no immediate of type {}",
                    names::TYPES.of(ty).to_lowercase()
                ),
                "write one as in -3:w, 0x1F:ud, 1.0:f or 0x3F800000:f",
            )),
        }
    }

    fn iga_register_source(&mut self, index: usize) -> Read<RegisterSource> {
        let place = self.place(["src0", "src1", "src2"][index])?;
        let select = self.select(|_| None)?;
        let mut region = match self.cursor.eat("<") {
            true => self.region(index, &place)?,
            false => self.implied_region(index, &place),
        };
        // A region of one stride, as src2 has, gives the horizontal stride.
        if std::mem::take(&mut self.short_regions[index]) {
            region.horizontal = region.vertical.unwrap_or(0);
        }
        let (location, ty) = self.typed_place(place, Some(index))?;
        Ok(RegisterSource {
            location,
            ty,
            region,
            negate: false,
            abs: false,
            select,
        })
    }

    /// The region that iga encodes for a source written without one. A register that is written
    /// with an element's number is a scalar.
    fn implied_region(&self, index: usize, place: &UntypedRegister) -> Region {
        let is_scalar = match place {
            UntypedRegister::Direct(register, element, _) => {
                element.is_some() || self.instruction.exec_size == 1 || *register == Register::Null
            }
            UntypedRegister::Indirect(_) => false,
        };
        let is_ternary = self.form == TERNARY;
        match self.instruction.opcode {
            Opcode::Dpas(_) => Region::new(1, 1, 0),
            Opcode::Madm if index == 2 => Region::new(1, 1, 1),
            _ if is_scalar => Region::SCALAR,
            _ if index == 2 => Region::new(1, 1, 1),
            _ if !self.generation.caps().has_unit_ternary_stride
                && (is_ternary || self.is_macro()) =>
            {
                Region::new(2, 2, 1)
            }
            _ => Region::new(1, 1, 0),
        }
    }
}
