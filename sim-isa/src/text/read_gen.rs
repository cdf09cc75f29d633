//! Reads an instruction in the syntax that Mesa prints from 26.2 on, which is close to iga's.
//!
//! `(W&~f0.0) cmp (16|M16) (gt)f0.0 null r11:d 1:d {Compacted,I@2}`
//!
//! Mesa prints an instruction before encoding it, so the text may differ from the bytes where the
//! hardware does not look: in a region's spelling, an unused flag, and the type of a null source, a
//! payload or a copied constant. A distance loses its pipe where the encoding has no room for it.
//!
//! The default type is `:ud`, and a region may be one stride, as in `<2>`. Subregisters count
//! elements of `r` and `n`, words of `acc`, and bytes of `a0`, `f`, `s0` and `cr0`. A `send` has
//! its extended descriptor before its descriptor, and there `a0` counts words; `0x8000:a0.4` adds
//! an immediate. A jump is `jip:L1 uip:L2` or a label alone, and a truth table is `bfn.(a & b | ~a
//! & c)`. The `load.ugm` forms in Mesa's comments are not read.

use eusim_core::size::Grfs;

use super::cursor::Read;
use super::defaults::{self, PAYLOAD_REGION};
use super::names::{self, Form, TERNARY};
use super::read_instruction::Reader;
use super::truth_table::truth_table;
use crate::{
    DataType, Descriptor, Destination, DistancePipe, Location, Opcode, Predicate, Register, Select,
    Send, Source, Swsb, TokenMode,
};

impl Reader<'_> {
    pub fn gen_instruction(&mut self) -> Read<()> {
        self.gen_prefix()?;
        let sfid = self.gen_mnemonic()?;
        self.gen_channels()?;
        self.gen_condition()?;
        match sfid {
            Some(sfid) => self.gen_send(sfid)?,
            None => self.operands()?,
        }
        self.gen_options()?;
        self.keep_what_is_encoded();
        // A null source has no type or region here, so it gets those of one that is left out.
        let placeholder = match self.instruction.opcode {
            Opcode::Sync(_) => &mut self.instruction.src[0],
            Opcode::Math(_) => &mut self.instruction.src[1],
            _ => &mut None,
        };
        placeholder.take_if(
            |source| matches!(source, Source::Register(source) if source.location == defaults::NULL),
        );
        Ok(())
    }

    /// Drops what the encoding cannot hold. Mesa prints the instruction that it meant, which can
    /// say more.
    fn keep_what_is_encoded(&mut self) {
        let instruction = &mut self.instruction;
        if !self.generation.caps().has_software_scoreboard {
            instruction.swsb = Swsb::default();
        }
        // Beside a token, a distance can encode only a few pipes, and none before Xe2.
        if let (Some(distance), Some(token)) =
            (&mut instruction.swsb.distance, instruction.swsb.token)
        {
            let is_encoded = match instruction.opcode {
                _ if !self.generation.caps().has_pipe_beside_token => false,
                Opcode::Send | Opcode::Sendc => true,
                Opcode::Dpas(_) => false,
                _ => (distance.pipe, token.mode) == (DistancePipe::All, TokenMode::Destination),
            };
            if !is_encoded {
                distance.pipe = DistancePipe::Inferred;
            }
        }
        // In Align16, three sources of integers have one type.
        if let (TERNARY, true, Some(first)) =
            (self.form, instruction.options.align16, instruction.src[0])
        {
            for source in instruction.src.iter_mut().flatten() {
                if let (Source::Register(source), false) = (source, first.ty().is_float()) {
                    source.ty = first.ty();
                }
            }
        }
    }

    /// Reads NoMask and the predicate: `(W)`, `(~f0.1.any8h)` or `(W&f0.0)`.
    pub fn gen_prefix(&mut self) -> Read<()> {
        if !self.cursor.eat("(") {
            return Ok(());
        }
        self.instruction.no_mask = self.cursor.skip_spaces().eat("W");
        if !self.instruction.no_mask || self.cursor.skip_spaces().eat("&") {
            let inverse = self.cursor.skip_spaces().eat("~");
            self.instruction.flag = self.flag()?;
            self.cursor.eat(".");
            let control = self.named("a predicate control", &names::PREDICATE_CONTROLS)?;
            self.instruction.predicate = Some(Predicate { control, inverse });
        }
        self.cursor.expect(")", "write (W), (~f0.0) or (W&f0.0)")
    }

    /// Reads the mnemonic. Returns the shared function that a `send` names.
    fn gen_mnemonic(&mut self) -> Read<Option<u8>> {
        let mnemonic = self.opcode()?;
        self.form = mnemonic.form;
        let mut sfid = None;
        let mend = "write it as in math.inv, sync.nop, send.ugm or bfn.(a & b | c)";
        if mnemonic.form == Form::Send
            || matches!(
                mnemonic.opcode,
                Opcode::Math(_) | Opcode::Sync(_) | Opcode::Bfn(_)
            )
        {
            self.cursor.expect(".", mend)?;
        }
        self.instruction.opcode = match mnemonic.opcode {
            Opcode::Math(_) => {
                Opcode::Math(self.named("a math function", &names::GEN_MATH_FUNCTIONS)?)
            }
            Opcode::Sync(_) => Opcode::Sync(self.named("a sync function", &names::SYNC_FUNCTIONS)?),
            Opcode::Bfn(_) if self.cursor.at_digit() => Opcode::Bfn(self.bits("a truth table")?),
            Opcode::Bfn(_) => Opcode::Bfn(truth_table(&mut self.cursor)?),
            Opcode::Dpas(shape) => Opcode::Dpas(self.systolic(shape.is_shared)?),
            opcode if mnemonic.form == Form::Send => {
                sfid = Some(self.named("a shared function", &names::GEN_SHARED_FUNCTIONS)?);
                opcode
            }
            opcode => opcode,
        };
        while self.cursor.eat(".") {
            let start = self.cursor;
            match self.cursor.word() {
                "sat" => self.instruction.saturate = true,
                "b" => self.instruction.options.branch_control = true,
                _ => {
                    let mend = "a condition follows the execution size, as in cmp (8) (lt)f0.0";
                    return Err(start.expected("`sat` or `b`", mend));
                }
            }
        }
        Ok(sfid)
    }

    /// Reads the execution size: `(8)`, or `(8|M24)` with the first channel.
    pub fn gen_channels(&mut self) -> Read<()> {
        if !self.execution_size()? {
            return Ok(());
        }
        let mend = "write the first channel as in (8|M24), so that the last is at most 31";
        if self.cursor.skip_spaces().eat("|") {
            self.cursor.expect("M", mend)?;
            let last = 32 - i64::from(self.instruction.exec_size);
            let allowed = |n| n % 4 == 0 && (0..=last).contains(&n);
            self.instruction.channel_offset =
                self.cursor.number("a channel offset", allowed, mend)?;
        }
        self.cursor.expect(")", mend)
    }

    fn gen_condition(&mut self) -> Read<()> {
        if self.cursor.skip_spaces().rest().starts_with("(abs)") || !self.cursor.eat("(") {
            return Ok(());
        }
        self.instruction.condition = Some(self.named("a condition", &names::GEN_CONDITIONS)?);
        self.cursor
            .expect(")", "write a condition as in (lt)f0.0")?;
        self.condition_flag()
    }

    /// Reads a send's operands: `r4 r10 r12:2 EXTENDED DESCRIPTOR`. A `send` with one payload has
    /// no `r12:2`.
    fn gen_send(&mut self, sfid: u8) -> Read<()> {
        let (location, _) = self.gen_payload("the destination")?;
        self.instruction.dst = Some(Destination {
            location,
            ty: DataType::Ud,
            stride: 1,
            select: Select::None,
        });
        let split = names::is_split(self.instruction.opcode, self.generation);
        let mut length = None;
        for (index, what) in ["src0", "src1"].into_iter().enumerate() {
            if index == 0 || split {
                let location;
                (location, length) = self.gen_payload(what)?;
                let source = Source::plain(location, DataType::Ud, PAYLOAD_REGION);
                self.instruction.src[index] = Some(source);
            }
        }
        let mut send = Send {
            sfid,
            extended: self.gen_descriptor("the extended descriptor", 14)?,
            ..defaults::SEND
        };
        if let Descriptor::Immediate(beside) = send.extended
            && self.cursor.eat(":")
        {
            send.extended_immediate = beside;
            send.extended = self.gen_descriptor("the extended descriptor's register", 14)?;
        }
        send.descriptor = self.gen_descriptor("the message descriptor", 0)?;
        match (&mut send.extended, length.filter(|_| split)) {
            (Descriptor::Immediate(extended), Some(length)) => *extended |= length.0 << 6,
            (Descriptor::Immediate(_), None) => {}
            (Descriptor::Address(_), length) => send.src1_length = length,
        }
        send.take_header_bits();
        self.instruction.send = Some(send);
        Ok(())
    }

    /// Reads a payload's first register, and after a colon its length in registers.
    pub fn gen_payload(&mut self, what: &str) -> Read<(Location, Option<Grfs>)> {
        let location = match self.gather()? {
            Some(location) => location,
            None => {
                let start = *self.cursor.skip_spaces();
                match self.register(what)? {
                    register @ (Register::Grf(_) | Register::Null) => {
                        Location::Direct { register, byte: 0 }
                    }
                    _ => return Err(start.expected(what, "write rN or null")),
                }
            }
        };
        if !self.cursor.eat(":") {
            return Ok((location, None));
        }
        let allowed = |n| (0..32).contains(&n);
        let length = self.cursor.number("a length", allowed, "use 0 to 31")?;
        Ok((location, Some(Grfs(length))))
    }

    /// Reads a descriptor: a number, or a subregister of a0, which this syntax counts in words.
    fn gen_descriptor(&mut self, what: &str, last_word: i64) -> Read<Descriptor> {
        if !self.cursor.skip_spaces().eat("a0.") {
            return Ok(Descriptor::Immediate(self.bits(what)?));
        }
        let mend = format_args!("use an even word of a0, up to a0.{last_word}");
        let allowed = |n| n % 2 == 0 && (0..=last_word).contains(&n);
        let word: u8 = self.cursor.number("its word of a0", allowed, mend)?;
        Ok(Descriptor::Address(word / 2))
    }

    fn gen_options(&mut self) -> Read<()> {
        if !self.cursor.skip_spaces().eat("{") {
            return Ok(());
        }
        while !self.cursor.skip_spaces().eat("}") {
            if self.cursor.eat(",") || self.scoreboard()? {
                continue;
            }
            let start = self.cursor;
            match (self.cursor.word(), &mut self.instruction.send) {
                ("EOT", Some(send)) => send.end_of_thread = true,
                ("ExBSO", Some(send)) => {
                    // In a batch, Mesa also prints ExBSO where its bit has another meaning.
                    send.ex_bso = matches!(send.extended, Descriptor::Address(_))
                        && !defaults::implies_ex_bso(send, self.generation);
                }
                // The option changes nothing: eusim's fused EUs each send on their own.
                ("Serialize", Some(_)) => {}
                (word, _) => {
                    let mend = "write options as in {AccWrEn,Compacted,F@1,$2.dst}; \
                                only a send has EOT and ExBSO";
                    let option = names::option(&mut self.instruction.options, word);
                    *option.ok_or_else(|| start.expected("an option or `}`", mend))? = true;
                }
            }
        }
        Ok(())
    }
}
