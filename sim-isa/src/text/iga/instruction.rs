//! Reads one instruction in iga's syntax. The predicate, channels and scoreboard are written as in
//! Mesa 26.2.
//!
//! `(W&~f0.0) cmp (16|M0) (gt)f0.0 null<1>:d r11.0<1;1,0>:d 1:w {Compacted,I@2}`

use super::expression::{expression, integer, primary};
use super::names::{CONDITIONS, LSC_OPERATIONS, MATH_FUNCTIONS, SHARED_FUNCTIONS};
use crate::text::cursor::Read;
use crate::text::names::{self, Form};
use crate::text::read_instruction::{Reader, Target};
use crate::text::truth_table::truth_table;
use crate::{Condition, DataType, DistancePipe, MathFunction, Opcode, Send, Source};

impl Reader<'_> {
    pub fn iga_instruction(&mut self) -> Read<()> {
        self.gen_prefix()?;
        let start = *self.cursor.skip_spaces();
        if LSC_OPERATIONS.value({ start }.word()).is_some() {
            self.load_store()?;
        } else {
            let sfid = self.iga_mnemonic()?;
            self.iga_channels()?;
            self.iga_condition()?;
            self.iga_operands(sfid)?;
        }
        self.iga_options()?;
        // iga's assembler adds NoMask to every `jmpi`.
        self.instruction.no_mask |= self.instruction.opcode == Opcode::Jmpi;
        self.convert_to_align16(start)
    }

    /// Reads the mnemonic. Returns the shared function that a `send` names, from Gen12 on.
    fn iga_mnemonic(&mut self) -> Read<Option<u8>> {
        let mnemonic = self.opcode()?;
        self.form = mnemonic.form;
        let names_unit = self.form == Form::Send && self.generation.caps().has_unified_send;
        if names_unit
            || matches!(
                mnemonic.opcode,
                Opcode::Math(_) | Opcode::Sync(_) | Opcode::Bfn(_)
            )
        {
            let mend = "write it as in math.inv, sync.nop, send.ugm or bfn.(s0&s1|s2)";
            self.cursor.expect(".", mend)?;
        }
        self.instruction.opcode = match mnemonic.opcode {
            Opcode::Math(_) => Opcode::Math(self.named("a math function", &MATH_FUNCTIONS)?),
            Opcode::Sync(_) => Opcode::Sync(self.named("a sync function", &names::SYNC_FUNCTIONS)?),
            Opcode::Bfn(_) if self.cursor.at_digit() => {
                Opcode::Bfn(integer(&mut self.cursor, "a truth table", primary)?)
            }
            Opcode::Bfn(_) => Opcode::Bfn(truth_table(&mut self.cursor)?),
            Opcode::Dpas(shape) => Opcode::Dpas(self.systolic(shape.is_shared)?),
            opcode => opcode,
        };
        if matches!(self.form, Form::Branch(_)) {
            self.instruction.options.branch_control = self.cursor.eat(".b");
        }
        names_unit
            .then(|| self.named("a shared function", &SHARED_FUNCTIONS))
            .transpose()
    }

    /// Reads `(16|M0)`. `sync` and `jmpi` may lack it, and a bracket after them may start an
    /// operand.
    pub(super) fn iga_channels(&mut self) -> Read<()> {
        let mut ahead = self.cursor;
        let has_size = ahead.skip_spaces().eat("(") && ahead.skip_spaces().at_digit() && {
            ahead.word();
            ahead.skip_spaces().rest().starts_with([')', '|'])
        };
        match self.form == Form::Sync || self.instruction.opcode == Opcode::Jmpi {
            true if !has_size => Ok(()),
            _ => self.gen_channels(),
        }
    }

    fn iga_condition(&mut self) -> Read<()> {
        let mut ahead = self.cursor;
        let word = if ahead.skip_spaces().eat("(") {
            ahead.word()
        } else {
            ""
        };
        let tables = [names::GEN_CONDITIONS, CONDITIONS, names::CONDITIONS];
        let condition = tables.iter().find_map(|table| table.value(word));
        if condition.is_some() && ahead.eat(")") {
            (self.cursor, self.instruction.condition) = (ahead, condition);
            self.condition_flag()?;
        }
        if matches!(self.instruction.opcode, Opcode::Math(_)) && self.is_macro() {
            self.instruction.condition = Some(Condition::Overflow);
        }
        Ok(())
    }

    /// Whether each operand names a special accumulator.
    pub(super) fn is_macro(&self) -> bool {
        use MathFunction::{Invm, Rsqrtm};
        matches!(
            self.instruction.opcode,
            Opcode::Madm | Opcode::Math(Invm | Rsqrtm)
        )
    }

    fn iga_operands(&mut self, sfid: Option<u8>) -> Read<()> {
        match self.form {
            Form::Bare => {}
            Form::Sync => self.sync_operand()?,
            Form::Wait => self.notification()?,
            Form::Return => self.instruction.src[0] = Some(self.branch_register()?),
            Form::Branch(has_uip) => self.iga_targets(has_uip)?,
            Form::Call => {
                self.iga_destination()?;
                self.iga_targets(false)?;
            }
            Form::Send => self.iga_send(sfid)?,
            Form::Compute(sources) => {
                self.iga_destination()?;
                for index in 0..sources {
                    if !(index == 1 && self.has_one_source() && self.cursor.at_options()) {
                        self.instruction.src[index] = Some(self.iga_source(index)?);
                    }
                }
            }
        }
        Ok(())
    }

    /// Reads the operand of `sync`: `null`, a flag, a mask of tokens, or a list of tokens such as
    /// `($1,$3)`.
    fn sync_operand(&mut self) -> Read<()> {
        if self.cursor.at_options() {
            return Ok(());
        }
        let mut ahead = self.cursor;
        let source = if ahead.eat("(") && ahead.skip_spaces().rest().starts_with(['$', ')']) {
            self.cursor = ahead;
            let (mut bits, mend) = (0, "list tokens as in ($1,$3)");
            while self.cursor.skip_spaces().eat("$") {
                let allowed = |n| (0..32).contains(&n);
                bits |= 1 << self.cursor.number::<u8>("a token", allowed, mend)?;
                self.cursor.skip_spaces().eat(",");
            }
            self.cursor.expect(")", mend)?;
            Source::Immediate {
                ty: DataType::Ud,
                bits,
            }
        } else {
            self.iga_source(0)?
        };
        self.instruction.src[0] = Some(source);
        Ok(())
    }

    fn iga_targets(&mut self, has_uip: bool) -> Read<()> {
        use Opcode::{Brc, Brd, Call, Calla, Jmpi};
        let opcode = self.instruction.opcode;
        if matches!(opcode, Jmpi | Brd | Brc | Call | Calla) && self.at_register() {
            self.instruction.src[0] = Some(self.branch_register()?);
            // `brc` has its UIP in the same register as its JIP, so its second operand is `null`.
            if opcode == Brc && self.cursor.eat_words("null") {
                self.iga_type()?;
            }
            return Ok(());
        }
        for index in 0..=usize::from(has_uip) {
            let start = *self.cursor.skip_spaces();
            // The sign of a UIP must not be taken for a subtraction from its JIP.
            let read = if has_uip { primary } else { expression };
            self.targets[index] = Some(match self.label() {
                Some(name) => Target::Label(name, start),
                None => Target::Bytes(integer(&mut self.cursor, "a label or an offset", read)?),
            });
            self.iga_type()?;
        }
        Ok(())
    }

    fn iga_options(&mut self) -> Read<()> {
        if !self.cursor.skip_spaces().eat("{") {
            return Ok(());
        }
        while !self.cursor.skip_spaces().eat("}") {
            if !self.cursor.eat(",") && !self.scoreboard()? {
                self.iga_option()?;
            }
        }
        // iga prints `A@` for a distance beside a send's token, even if the encoding names no pipe.
        let caps = self.generation.caps();
        if caps.has_distance_pipes
            && !caps.has_pipe_beside_token
            && self.instruction.send.is_some()
            && self.instruction.swsb.token.is_some()
            && let Some(distance) = &mut self.instruction.swsb.distance
            && distance.pipe == DistancePipe::All
        {
            distance.pipe = DistancePipe::Inferred;
        }
        Ok(())
    }

    fn iga_option(&mut self) -> Read<()> {
        let start = self.cursor;
        let generation = self.generation;
        match (self.cursor.word(), &mut self.instruction.send) {
            ("EOT", Some(send)) => send.end_of_thread = true,
            ("ExBSO", Some(send)) => super::send::set_ex_bso(send, generation),
            ("CPS", Some(send)) => send.extended_immediate |= Send::CPS,
            // A send encodes these two options in the bit of AccWrEn.
            ("NoSrcDepSet" | "Serialize", Some(_)) => self.instruction.options.acc_write = true,
            // Nothing preempts a simulated thread or tracks its accumulator, and an instruction is
            // compacted only if it says so.
            ("NoPreempt" | "NoAccSBSet" | "NoCompact" | "Uncompacted", _) => {}
            (word, _) => {
                let mend =
                    "write options as in {AccWrEn,Compacted,F@1,$2.dst}; only a send has EOT";
                let option = names::option(&mut self.instruction.options, word);
                *option.ok_or_else(|| start.expected("an option or `}`", mend))? = true;
            }
        }
        Ok(())
    }
}
