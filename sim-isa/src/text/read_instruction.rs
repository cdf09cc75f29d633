//! Reads one instruction: predicate, mnemonic, operands and options.
//!
//! | Part | Written as | Default |
//! |---|---|---|
//! | Predicate | `(+f0.0)`, `(-f1.1.any8h)` | None |
//! | Execution size | `mov(8)` | 1, only for `nop`, `sync`, `wait` and `jmpi` |
//! | Condition | `cmp.ge.f0.1` | The predicate's flag, or f0.0 |
//! | Operand | `g4.2<2>UW`, `-(abs)g4<8,8,1>F`, `g[a0.2 32]<1>F`, `g[a0]<VxH,1,0>F` | Consecutive elements |
//! | Immediate | A value, `1.5F`, or bits in lower-case hex, `0x3f800000F`, `0x76543210V` | |
//! | Jump | `JIP: label UIP: label`, or distances in bytes | `if` and `else` use JIP for UIP |
//! | `send` | Destination, payloads, descriptor, extended descriptor, shared function | Type `UD`; extended descriptor 0 |
//! | Options | `{ WE_all 2Q F@1 $3.dst compacted AccWrEnable EOT }` | Align1, channel 0, masked, not compacted |
//!
//! After `MsgDesc:`, only `src1_len = N` and `ex_bso` count.
//!
//! eusim also takes the spellings of Mesa 25.0's assembler, such as `r4:UD`. Unlike eusim, that
//! assembler reads a source with no region as a scalar, `1F` as bits, and `-` and `~` alike.
//!
//! For what only IGC emits, eusim extends the syntax:
//!
//! - Jumps and calls: `goto(16) JIP: LABEL1 UIP: LABEL0`, `call(8) g5<1>D JIP: LABEL2`, `ret(8)
//!   g5<0,1,0>D`. A register can replace a call's `JIP:`.
//! - Math macros: `.mme0` to `.mme7`, or `.nomme`, before an operand's type.
//! - A truth table, `bfn.0xca(16)`; the bits of src1's and src2's elements, `dpas.8x8.b4x8(8)`; a
//!   three-source destination's stride, `g4<2>HF`.

use eusim_core::platform::Generation;

use super::cursor::{Cursor, Read};
use super::defaults;
use super::names::{self, Form, MNEMONICS, Mnemonic, Names, Syntax};
use crate::{Instruction, MathFunction, Opcode, Predicate, Systolic};

const SIZE_MEND: &str = "put 1, 2, 4, 8, 16 or 32 in brackets, as in mov(8)";

/// An instruction whose jump targets are still as written.
pub struct Statement<'a> {
    pub instruction: Instruction,
    /// JIP and UIP.
    pub targets: [Option<Target<'a>>; 2],
    /// Where the destination is, if it is one that Mesa 25.0 would have misprinted.
    pub doubtful_destination: Option<Cursor<'a>>,
    /// Where src0 is, if it is sr0 in the syntax that leaves out its dword.
    pub unnumbered_state: Option<Cursor<'a>>,
}

#[derive(Clone, Copy)]
pub enum Target<'a> {
    Bytes(i32),
    Instructions(i32, Cursor<'a>),
    Label(&'a str, Cursor<'a>),
}

pub struct Reader<'a> {
    pub cursor: Cursor<'a>,
    pub generation: Generation,
    pub syntax: Syntax,
    pub instruction: Instruction,
    pub form: Form,
    pub targets: [Option<Target<'a>>; 2],
    /// Whether the options name the access mode, as Mesa's always do.
    pub printed_by_mesa: bool,
    /// Whether a distance is written with nothing before its `@`.
    pub unnamed_pipe: bool,
    /// See [`Statement::unnumbered_state`].
    pub unnumbered_state: Option<Cursor<'a>>,
    /// The sources whose region is one stride, as in `<2>`.
    pub short_regions: [bool; 3],
    /// The sources that are marked `.r`.
    pub replicated: [bool; 3],
}

pub fn read_instruction<'a>(
    cursor: &mut Cursor<'a>,
    generation: Generation,
    syntax: Syntax,
) -> Read<Statement<'a>> {
    let mut reader = Reader {
        cursor: *cursor,
        generation,
        syntax,
        instruction: Instruction::bare(Opcode::Nop),
        form: Form::Bare,
        targets: [None; 2],
        printed_by_mesa: false,
        unnamed_pipe: false,
        unnumbered_state: None,
        short_regions: [false; 3],
        replicated: [false; 3],
    };
    let mut first_operand = *cursor;
    match syntax {
        Syntax::Gen => reader.gen_instruction()?,
        Syntax::Iga => reader.iga_instruction()?,
        Syntax::Brw => {
            reader.predicate()?;
            reader.mnemonic()?;
            first_operand = *reader.cursor.skip_spaces();
            reader.operands()?;
            reader.options()?;
        }
    }
    reader.end()?;
    reader.apply_align16();
    defaults::fill_in(&mut reader.instruction, reader.form);
    *cursor = reader.cursor;
    let is_doubtful =
        reader.printed_by_mesa && names::misprints_destination(&reader.instruction, generation);
    Ok(Statement {
        instruction: reader.instruction,
        targets: reader.targets,
        doubtful_destination: is_doubtful.then_some(first_operand),
        unnumbered_state: reader.unnumbered_state,
    })
}

impl<'a> Reader<'a> {
    pub fn named<T: Copy + PartialEq>(&mut self, what: &str, names: &Names<T>) -> Read<T> {
        let start = *self.cursor.skip_spaces();
        let found = names.value(self.cursor.word());
        found.ok_or_else(|| start.expected(what, format_args!("use one of {}", names.list())))
    }

    /// Reads a flag, and numbers it in 16-bit halves: `f0.1` is 1, and `f1` is 2.
    pub fn flag(&mut self) -> Read<u8> {
        let last = i64::from(self.generation.caps().flag_registers) - 1;
        let mend = format_args!("the flags are f0.0 to f{last}.1");
        self.cursor.expect("f", "name a flag, as in f0.0")?;
        let register: u8 = self.cursor.number("a flag register", |n| n <= last, mend)?;
        let mut ahead = self.cursor;
        if !(ahead.eat(".") && ahead.at_digit()) {
            return Ok(2 * register);
        }
        self.cursor = ahead;
        let half: u8 = self.cursor.number("a flag's half", |n| n <= 1, mend)?;
        Ok(2 * register + half)
    }

    fn predicate(&mut self) -> Read<()> {
        if !self.cursor.eat("(") {
            return Ok(());
        }
        let inverse = !self.cursor.skip_spaces().eat("+") && self.cursor.eat("-");
        self.instruction.flag = self.flag()?;
        self.cursor.eat(".");
        let control = self.named("a predicate control", &names::PREDICATE_CONTROLS)?;
        self.instruction.predicate = Some(Predicate { control, inverse });
        self.cursor
            .expect(")", "write a predicate as (+f0.0) or (-f0.0)")
    }

    pub fn opcode(&mut self) -> Read<Mnemonic> {
        let start = *self.cursor.skip_spaces();
        let name = self.cursor.word();
        let Some(&mnemonic) = MNEMONICS.iter().find(|known| known.name == name) else {
            let distance =
                |known: &&Mnemonic| strsim::osa_distance(known.name, &name.to_lowercase());
            let nearest = MNEMONICS.iter().min_by_key(distance);
            let mend = match nearest.filter(|known| name.len() > 2 && distance(known) <= 1) {
                _ if start.rest().starts_with("/*") => "close the comment with */".into(),
                Some(known) => format!("did you mean `{}`?", known.name),
                None => "start a comment with //, and end a label with a colon".into(),
            };
            return Err(start.expected("an opcode", mend));
        };
        if !(mnemonic.exists)(self.generation.caps()) {
            let cause = format!("{:?} has no `{name}`", self.generation);
            return Err(start.error(cause, "check the platform"));
        }
        Ok(mnemonic)
    }

    fn mnemonic(&mut self) -> Read<()> {
        let mnemonic = self.opcode()?;
        self.form = mnemonic.form;
        self.instruction.opcode = mnemonic.opcode;
        self.modifiers()?;
        self.instruction.opcode = match mnemonic.opcode {
            Opcode::Math(_) => Opcode::Math(self.named("a math function", &names::MATH_FUNCTIONS)?),
            Opcode::Sync(_) => Opcode::Sync(self.named("a sync function", &names::SYNC_FUNCTIONS)?),
            Opcode::Bfn(_) if self.cursor.eat("[") => {
                let table = self.bits("a truth table")?;
                self.cursor.expect("]", "write it as in bfn[0xca](8)")?;
                Opcode::Bfn(table)
            }
            Opcode::Bfn(_) => {
                self.cursor
                    .expect(".", "give the truth table, as in bfn.0xca(8)")?;
                Opcode::Bfn(self.bits("a truth table")?)
            }
            Opcode::Dpas(shape) => Opcode::Dpas(self.systolic(shape.is_shared)?),
            opcode => opcode,
        };
        self.modifiers()?;
        match self.execution_size()? {
            true => self.cursor.expect(")", SIZE_MEND),
            false => Ok(()),
        }
    }

    /// Reads the opening bracket and the execution size, as in `(8`. Returns whether they are
    /// there.
    pub fn execution_size(&mut self) -> Read<bool> {
        if self.cursor.skip_spaces().eat("(") {
            let allowed = |n| matches!(n, 1 | 2 | 4 | 8 | 16 | 32);
            self.instruction.exec_size =
                self.cursor
                    .number("an execution size", allowed, SIZE_MEND)?;
            Ok(true)
        } else if matches!(self.form, Form::Bare | Form::Sync | Form::Wait)
            || self.instruction.opcode == Opcode::Jmpi
        {
            Ok(false)
        } else {
            Err(self.cursor.expected("the execution size", SIZE_MEND))
        }
    }

    /// Reads the shape of a `dpas`: `.8x4`, and then `.b4x8` where elements are narrower than their
    /// types.
    pub fn systolic(&mut self, is_shared: bool) -> Read<Systolic> {
        let mend = "give the depth and the repeat count, as in dpas.8x4(8)";
        self.cursor.expect(".", mend)?;
        let depth =
            self.cursor
                .number("a systolic depth", |n| matches!(n, 2 | 4 | 8 | 16), mend)?;
        self.cursor.expect("x", mend)?;
        let repeat = self
            .cursor
            .number("a repeat count", |n| (1..=8).contains(&n), mend)?;
        let mut element_bits = [0; 2];
        if self.cursor.eat(".b") {
            let mend = "give the bits of src1's and src2's elements, as in dpas.8x4.b4x8(8)";
            let allowed = |n| matches!(n, 1 | 2 | 4 | 8 | 16 | 32);
            element_bits[0] = self.cursor.number("an element size", allowed, mend)?;
            self.cursor.expect("x", mend)?;
            element_bits[1] = self.cursor.number("an element size", allowed, mend)?;
        }
        Ok(Systolic {
            depth,
            repeat,
            element_bits,
            is_shared,
        })
    }

    fn modifiers(&mut self) -> Read<()> {
        loop {
            let mut start = self.cursor;
            if !start.eat(".") || start.at_digit() {
                return Ok(());
            }
            self.cursor = start;
            match self.cursor.word() {
                "sat" => self.instruction.saturate = true,
                "breakpoint" => self.instruction.options.breakpoint = true,
                word if self.instruction.condition.is_none() => {
                    self.instruction.condition = names::CONDITIONS.value(word);
                    if self.instruction.condition.is_none() {
                        let mend = format!("use sat, or one of {}", names::CONDITIONS.list());
                        return Err(start.expected("a modifier", mend));
                    }
                    if self.cursor.rest().starts_with(".f") {
                        self.cursor.eat(".");
                        self.condition_flag()?;
                    }
                }
                _ => return Err(start.expected("`sat` or a flag", "give one condition only")),
            }
        }
    }

    pub fn condition_flag(&mut self) -> Read<()> {
        let start = self.cursor;
        let flag = self.flag()?;
        if self.instruction.predicate.is_some() && flag != self.instruction.flag {
            let cause = "the predicate and the condition name different flags";
            return Err(start.error(cause, "an instruction has one flag for both"));
        }
        self.instruction.flag = flag;
        Ok(())
    }

    pub fn operands(&mut self) -> Read<()> {
        match self.form {
            Form::Bare => {}
            Form::Wait => self.destination()?,
            Form::Sync if self.cursor.at_options() => {}
            Form::Sync | Form::Return => self.source(0)?,
            Form::Branch(has_uip) => self.targets(has_uip)?,
            Form::Call => {
                self.destination()?;
                self.targets(false)?;
            }
            Form::Send => self.send()?,
            Form::Compute(sources) => {
                self.destination()?;
                for index in 0..sources {
                    if !(index == 1 && self.has_one_source() && self.cursor.at_options()) {
                        self.source(index)?;
                    }
                }
            }
        }
        Ok(())
    }

    pub fn has_one_source(&self) -> bool {
        use MathFunction::*;
        matches!(
            self.instruction.opcode,
            Opcode::Movi | Opcode::Math(Inv | Log | Exp | Sqrt | Rsq | Sin | Cos | Rsqrtm)
        )
    }

    fn targets(&mut self, has_uip: bool) -> Read<()> {
        use Opcode::*;
        let opcode = self.instruction.opcode;
        let mut ahead = *self.cursor.skip_spaces();
        ahead.word();
        if matches!(opcode, Jmpi | Brd | Brc | Call | Calla)
            && ahead.rest().starts_with(['<', '.', '['])
        {
            return self.source(0);
        }
        self.targets[0] = Some(self.target("JIP:")?);
        if has_uip {
            let same = matches!(opcode, If | Else) && self.cursor.at_options();
            self.targets[1] = if same {
                self.targets[0]
            } else {
                Some(self.target("UIP:")?)
            };
        }
        Ok(())
    }

    fn target(&mut self, keyword: &str) -> Read<Target<'a>> {
        let mend = format_args!("write {keyword} and a label, or a multiple of 8 bytes");
        let _ = self.cursor.skip_spaces().eat(keyword) || self.cursor.eat(&keyword.to_lowercase());
        let start = *self.cursor.skip_spaces();
        if self.syntax == Syntax::Gen && start.rest().starts_with("0x") {
            // Mesa counts such a jump as if no instruction were compacted.
            let bytes = self.bits::<u32>("a jump target")?.cast_signed();
            return match bytes % 16 {
                0 => Ok(Target::Instructions(bytes / 16, start)),
                _ => Err(start.expected("a multiple of 16", "write a label")),
            };
        }
        if !start
            .rest()
            .starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        {
            let bytes: i32 = self.cursor.number("a jump target", |n| n % 8 == 0, mend)?;
            // Mesa gives a `jmpi` its encoded immediate, which counted from the next instruction
            // before Gen12.
            let is_encoded = self.instruction.opcode == Opcode::Jmpi && self.cursor.eat("D");
            let from_next = is_encoded && self.generation.caps().jmpi_counts_from_next;
            return Ok(Target::Bytes(bytes.wrapping_add(16 * i32::from(from_next))));
        }
        Ok(Target::Label(self.cursor.word(), start))
    }

    fn end(&mut self) -> Read<()> {
        let rest = self.cursor.skip_spaces().rest();
        if rest.is_empty() || self.cursor.eat(";") || self.cursor.eat("\n") {
            return Ok(());
        }
        let mend = "remove it, or put options in braces";
        Err(self.cursor.expected("the end of the instruction", mend))
    }
}
