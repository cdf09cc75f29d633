//! Reads registers, regions and immediates.

use super::cursor::{Cursor, Read};
use super::defaults::PAYLOAD_REGION;
use super::names::{self, ARF_KINDS, CHANNELS, Form, Syntax, TERNARY, TYPES};
use super::read_immediate::is_vector;
use super::read_instruction::Reader;
use crate::{
    DataType, Destination, Location, Opcode, Region, Register, RegisterSource, Select, Source,
};

/// A register as it is written, before its type gives its element a size.
pub enum UntypedRegister<'a> {
    Direct(Register, Option<u8>, Cursor<'a>),
    Indirect(Location),
}

impl<'a> Reader<'a> {
    /// A whole number in hex or decimal, such as a descriptor.
    pub fn bits<T: TryFrom<u64>>(&mut self, what: &str) -> Read<T> {
        let start = *self.cursor.skip_spaces();
        let word = self.cursor.word();
        let word = word.strip_suffix("UD").unwrap_or(word);
        let value = match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16),
            None => word.parse(),
        };
        let value = value.ok().and_then(|value| T::try_from(value).ok());
        let mend = format_args!("write a number of up to {} bits", 8 * size_of::<T>());
        value.ok_or_else(|| start.expected(what, mend))
    }

    pub fn destination(&mut self) -> Read<()> {
        let place = self.place("the destination")?;
        self.skip_systolic_region("<0>");
        let stride = self.stride()?;
        let select = self.select(|channels| {
            Some(Select::WriteMask(
                channels.iter().fold(0, |mask, channel| mask | 1 << channel),
            ))
        })?;
        let (location, ty) = self.typed(place)?;
        self.instruction.dst = Some(Destination {
            location,
            ty,
            stride,
            select,
        });
        Ok(())
    }

    /// Reads a destination's stride, such as `<2>`. The default is 1.
    pub fn stride(&mut self) -> Read<u8> {
        if !self.cursor.eat("<") {
            return Ok(1);
        }
        let mend = "a destination's stride is <1>, <2> or <4>";
        let allowed = |n| matches!(n, 0 | 1 | 2 | 4);
        let stride = self.cursor.number("a stride", allowed, mend)?;
        self.cursor.expect(">", mend).map(|()| stride)
    }

    pub fn source(&mut self, index: usize) -> Read<()> {
        let mut ahead = *self.cursor.skip_spaces();
        ahead.eat("-");
        let source = if ahead.at_digit() || ahead.eat("[") {
            self.immediate()?
        } else if self.form == Form::Send
            && let Some(location) = self.gather()?
        {
            Source::plain(location, DataType::Ud, PAYLOAD_REGION)
        } else {
            Source::Register(self.register_source(index)?)
        };
        self.instruction.src[index] = Some(source);
        Ok(())
    }

    /// Reads Xe3's `r[s0.8]`: a payload whose registers are listed from that byte of s0.
    pub fn gather(&mut self) -> Read<Option<Location>> {
        if !self.cursor.skip_spaces().eat("r[s") {
            return Ok(None);
        }
        let mend = "write a gathered payload as r[s0.0]";
        self.cursor.expect("0", mend)?;
        let byte = match self.cursor.eat(".") {
            true => self.cursor.number("a byte of s0", |n| n < 64, mend)?,
            false => 0,
        };
        self.cursor.expect("]", mend)?;
        Ok(Some(Location::Direct {
            register: Register::Scalar,
            byte,
        }))
    }

    fn register_source(&mut self, index: usize) -> Read<RegisterSource> {
        let start = self.cursor;
        let logic = names::is_logic(self.instruction.opcode);
        let (sign, other) = if logic { ("~", "-") } else { ("-", "~") };
        let negate = self.cursor.eat(sign) || self.syntax == Syntax::Gen && self.cursor.eat("-");
        if !negate && self.cursor.eat(other) {
            let cause = format!("this instruction has no `{other}`");
            return Err(start.error(cause, "and, or, xor and not take ~, and the others take -"));
        }
        let abs = self.cursor.eat("(abs)");
        let place = self.place(["src0", "src1", "src2"][index])?;
        if let (Syntax::Gen, 0, UntypedRegister::Direct(Register::State(0), None, start)) =
            (self.syntax, index, &place)
        {
            self.unnumbered_state = Some(*start);
        }
        self.skip_systolic_region("<0;0,0>");
        let region = match self.cursor.eat("<") {
            true => self.region(index, &place)?,
            false if self.syntax == Syntax::Gen => {
                self.short_regions[index] = true;
                Region::new(1, 1, 0)
            }
            false
                if self.form == Form::Send
                    && names::is_split(self.instruction.opcode, self.generation) =>
            {
                PAYLOAD_REGION
            }
            false if self.form == Form::Send || self.instruction.exec_size == 1 => Region::SCALAR,
            false => Region::new(1, 1, 0),
        };
        // Mesa 26.2 marks the scalars among three sources in Align16.
        let select = match self.cursor.eat(".r") {
            true => {
                self.replicated[index] = true;
                Select::None
            }
            false => self.select(|channels| match *channels {
                [all] => Some(Select::Swizzle([all; 4])),
                _ => channels.try_into().ok().map(Select::Swizzle),
            })?,
        };
        let (location, ty) = self.typed(place)?;
        Ok(RegisterSource {
            location,
            ty,
            region,
            negate,
            abs,
            select,
        })
    }

    /// Skips the `zeros` that Mesa 26.2 prints in a batch for a `dpas`, which encodes no regions.
    fn skip_systolic_region(&mut self, zeros: &str) {
        if self.syntax == Syntax::Gen && matches!(self.instruction.opcode, Opcode::Dpas(_)) {
            self.cursor.eat(zeros);
        }
    }

    /// Gives an Align16 instruction its rows of four. This comes last, since only the options say
    /// that an instruction is in Align16.
    pub fn apply_align16(&mut self) {
        if !self.instruction.options.align16 {
            return;
        }
        // Three sources in Align16 encode no strides. Mesa 26.2 prints zeros for them in a batch.
        let has_no_regions = self.syntax == Syntax::Gen && self.form == TERNARY;
        if let Some(dst) = self.instruction.dst.as_mut().filter(|_| has_no_regions) {
            dst.stride = 1;
        }
        let rows = Region::new(4, 4, 1);
        for (index, source) in self.instruction.src.iter_mut().enumerate() {
            let Some(Source::Register(RegisterSource { region, .. })) = source else {
                continue;
            };
            *region = match (self.syntax, region.vertical) {
                _ if self.replicated[index] => Region::SCALAR,
                _ if has_no_regions => rows,
                _ if !self.short_regions[index] => *region,
                (Syntax::Gen, Some(1)) => rows,
                (_, vertical) => Region { vertical, ..rows },
            };
        }
    }

    pub fn register(&mut self, what: &str) -> Read<Register> {
        let start = *self.cursor.skip_spaces();
        let mend = match self.syntax {
            Syntax::Brw => "write a register as in g4.1<8,8,1>F, acc0<1>D or g[a0.2 32]<1,1,0>UD",
            Syntax::Gen => "write a register as in r4.1<0>:f, acc0:d or r[a0.2 + 32]<VxH;1,0>",
            Syntax::Iga => "write a register as in r4.1<0;1,0>:f, acc0.0<1>:d or r[a0.2,32]<1,0>:d",
        };
        if self.syntax == Syntax::Iga
            && let Some(register) = self.iga_register()
        {
            return Ok(register);
        }
        let what_number = "a register's number";
        if self.cursor.eat("ARF") || self.cursor.eat("arf") {
            let number = self.cursor.number(what_number, |_| true, "use 0 to 255")?;
            return Ok(Register::architecture(number, self.generation));
        }
        Ok(match self.cursor.take_while(|c| c.is_ascii_lowercase()) {
            "null" => Register::Null,
            "ip" => Register::Ip,
            file @ ("g" | "r") => {
                let last = i64::from(self.generation.caps().max_grfs.0) - 1;
                let mend = format_args!("the last is {file}{last}");
                Register::Grf(self.cursor.number(what_number, |n| n <= last, mend)?)
            }
            kind => {
                let kind = ARF_KINDS.value(kind);
                let kind = kind.ok_or_else(|| start.expected(what, mend))?;
                let index: u8 = self.cursor.number(what_number, |n| n < 16, mend)?;
                Register::architecture(kind | index, self.generation)
            }
        })
    }

    pub fn place(&mut self, what: &str) -> Read<UntypedRegister<'a>> {
        let start = *self.cursor.skip_spaces();
        if self.cursor.eat("g[") || self.cursor.eat("r[") {
            return self.indirect().map(UntypedRegister::Indirect);
        }
        let register = self.register(what)?;
        let mut ahead = self.cursor;
        let mut element = None;
        if ahead.eat(".") && ahead.at_digit() {
            let mend = "use the next register";
            element = Some(ahead.number("an element's number", |_| true, mend)?);
            self.cursor = ahead;
        }
        Ok(UntypedRegister::Direct(register, element, start))
    }

    /// Reads the rest of `g[a0.2 32]`, `r[a0.2 - 32]` or `r[a0.2,-32]`.
    fn indirect(&mut self) -> Read<Location> {
        let mend = "write g[a0.2 32], with a word of a0 up to 15 and an offset from -1024 to 1023";
        self.cursor.expect("a0", mend)?;
        let (mut address, mut offset) = (0, 0);
        if self.cursor.eat(".") {
            address = self.cursor.number("a word of a0", |n| n < 16, mend)?;
        }
        if !self.cursor.skip_spaces().eat("]") {
            if self.cursor.eat(",") {
                self.cursor.skip_spaces();
            }
            let is_back = !self.cursor.eat("+") && self.cursor.eat("-");
            let sign = if is_back { -1 } else { 1 };
            let allowed = |n| n >= 0 && (-1024..1024).contains(&(i64::from(sign) * n));
            offset = sign * self.cursor.number::<i16>("an offset", allowed, mend)?;
            self.cursor.expect("]", mend)?;
        }
        Ok(Location::Indirect { address, offset })
    }

    pub fn region(&mut self, index: usize, place: &UntypedRegister) -> Read<Region> {
        let mend = "write <vertical,width,horizontal> in powers of two up to <32,16,4>, \
                    of which the strides may be 0";
        let up_to = |most| move |n: i64| (0..=most).contains(&n) && n.count_ones() <= 1;
        let is_width = |n| n > 0 && up_to(16)(n);
        let start = *self.cursor.skip_spaces();
        let vertical = match (self.cursor.eat("VxH"), place) {
            (false, _) => Some(self.cursor.number("a vertical stride", up_to(32), mend)?),
            (true, UntypedRegister::Indirect(_)) => None,
            (true, _) => return Err(start.error("VxH needs an indirect register", "use g[a0]")),
        };
        let (mut width, mut horizontal) = (1, 0);
        // In a batch, Mesa 26.2 prints zeros for the parts that Align16 does not encode.
        if self.syntax == Syntax::Gen {
            self.cursor.eat(";0,0");
        }
        if self.cursor.skip_spaces().eat(">") {
            self.short_regions[index] = true;
            return Ok(Region {
                vertical,
                width,
                horizontal,
            });
        }
        let has_rows = self.cursor.eat(";");
        if !has_rows {
            self.cursor.expect(",", mend)?;
        }
        let mut ahead = *self.cursor.skip_spaces();
        ahead.word();
        let is_pair = ahead.skip_spaces().eat(">");
        let vertical = match (vertical, place) {
            // A three-source operand's `<vertical;horizontal>` implies its width.
            (Some(vertical), _) if is_pair && has_rows && self.form == TERNARY => {
                let allowed = |n| up_to(4)(n) && n <= vertical.into();
                horizontal = self.cursor.number("a horizontal stride", allowed, mend)?;
                width = vertical.checked_div(horizontal).unwrap_or(vertical.max(1));
                Some(vertical)
            }
            // `<width,horizontal>`: each row has its own address.
            (Some(first), UntypedRegister::Indirect(_)) if is_pair && is_width(first.into()) => {
                width = first;
                horizontal = self.cursor.number("a horizontal stride", up_to(4), mend)?;
                None
            }
            _ => {
                width = self.cursor.number("a width", is_width, mend)?;
                self.cursor.expect(",", mend)?;
                horizontal = self.cursor.number("a horizontal stride", up_to(4), mend)?;
                vertical
            }
        };
        self.cursor.expect(">", mend)?;
        Ok(Region {
            vertical,
            width,
            horizontal,
        })
    }

    pub fn select(&mut self, of_channels: fn(&[u8]) -> Option<Select>) -> Read<Select> {
        let start = self.cursor;
        let mend = "write .x, .xyzw, .mme0 to .mme7, or .nomme";
        if self.cursor.eat(".nomme") {
            return Ok(Select::MathMacro(8));
        } else if self.cursor.eat(".mme") {
            let index = self
                .cursor
                .number("a special accumulator", |n| n < 8, mend)?;
            return Ok(Select::MathMacro(index));
        } else if !self.cursor.eat(".") {
            return Ok(Select::None);
        }
        let letters = self.cursor.take_while(|c| c.is_ascii_lowercase()).chars();
        let channel = |letter| {
            CHANNELS
                .iter()
                .position(|&known| known == letter)
                .map(|at| at as u8)
        };
        let channels: Option<Vec<u8>> = letters.map(channel).collect();
        let select = channels.and_then(|channels| of_channels(&channels));
        select.ok_or_else(|| start.expected("channels", mend))
    }

    /// Reads the type, which `null`, `ip`, payloads and all of Mesa 26.2's dwords can do without.
    fn typed(&mut self, place: UntypedRegister) -> Read<(Location, DataType)> {
        use Register::{Ip, Null, ThreadDependency};
        let start = self.cursor;
        let optional = self.form == Form::Send
            || self.syntax == Syntax::Gen
            || matches!(place, UntypedRegister::Direct(Ip | ThreadDependency, ..))
            || (matches!(place, UntypedRegister::Direct(Null, ..)) && self.form == Form::Sync);
        let ty = match (self.cursor.eat(":"), self.cursor.word(), self.syntax) {
            (false, "", _) if optional => Some(DataType::Ud),
            (false, _, Syntax::Gen) => None,
            (_, word, Syntax::Gen | Syntax::Iga) => TYPES.value(&word.to_uppercase()),
            (_, word, Syntax::Brw) => TYPES.value(word),
        };
        let mend = match self.syntax {
            Syntax::Brw => "end the operand with UB, B, UW, W, UD, D, UQ, Q, HF, BF, F or DF",
            _ => "end it with :ub, :b, :uw, :w, :ud, :d, :uq, :q, :hf, :bf, :f or :df",
        };
        let ty = ty.filter(|&ty| !is_vector(ty));
        let ty = ty.ok_or_else(|| start.expected("a register's type", mend))?;
        Ok((self.location(place, ty)?, ty))
    }

    pub fn location(&self, place: UntypedRegister, ty: DataType) -> Read<Location> {
        Ok(match place {
            UntypedRegister::Indirect(location) => location,
            UntypedRegister::Direct(register, element, start) => {
                let unit = self.subregister_size(register, ty);
                let byte = usize::from(element.unwrap_or(0)) * unit;
                let size = self.generation.grf_size().get();
                if byte >= size {
                    let cause = format!(
                        "a register has only {} elements of type {}",
                        size / ty.size(),
                        TYPES.of(ty)
                    );
                    return Err(start.error(cause, "check the platform, or use the next register"));
                }
                if !byte.is_multiple_of(ty.size()) {
                    let cause = format!("byte {byte} does not start an element of this type");
                    let mend = "in this syntax, a0, cr0, s0 and flags count bytes, and acc words";
                    return Err(start.error(cause, mend));
                }
                Location::Direct {
                    register,
                    byte: byte as u8,
                }
            }
        })
    }

    /// The bytes that the number after a register's dot counts.
    fn subregister_size(&self, register: Register, ty: DataType) -> usize {
        use Register::{Accumulator, Address, ChannelEnable, Control, Flag, Ip, OtherArf, Scalar};
        // The five bits that encode a subregister count bytes, or words in a 64-byte register.
        let encoded_unit = self.generation.grf_size().get() / 32;
        match (self.syntax, register) {
            (Syntax::Gen, Address | Flag(_) | Scalar | Control) => 1,
            (Syntax::Gen, Accumulator(_)) => 2,
            (Syntax::Iga, ChannelEnable | Ip) => encoded_unit,
            // The registers that iga calls msg and fc.
            (Syntax::Iga, OtherArf(0x50..0x60 | 0xd0..0xe0))
                if !self.generation.caps().has_sized_control_subregisters =>
            {
                encoded_unit
            }
            _ => ty.size(),
        }
    }
}
