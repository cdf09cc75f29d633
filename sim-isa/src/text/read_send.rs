//! Reads a `send`: its payloads, its descriptors and the line that describes it.

use eusim_core::bits::{Bits, bit, bits};
use eusim_core::size::Grfs;

use super::cursor::Read;
use super::defaults;
use super::names::{self, RENAMED_SHARED_FUNCTIONS, SHARED_FUNCTIONS};
use super::read_instruction::Reader;
use crate::{DataType, Descriptor, Location, Register, Send, Source};

const EXTENDED_SFID: Bits = bits(3, 0);
const EXTENDED_END_OF_THREAD: Bits = bit(5);
/// The end-of-thread bit, which Mesa prints in the descriptor of a `send` with one payload.
const END_OF_THREAD: Bits = bit(31);

impl Send {
    /// Clears an immediate extended descriptor's low bits. Their end-of-thread bit moves to
    /// `end_of_thread`, and the shared function that they name, if any, is returned.
    pub(super) fn take_header_bits(&mut self) -> Option<u8> {
        let Descriptor::Immediate(extended) = &mut self.extended else {
            return None;
        };
        let sfid = EXTENDED_SFID.of(*extended) as u8;
        self.end_of_thread |= EXTENDED_END_OF_THREAD.is_set(*extended);
        *extended &= !bits(5, 0).max();
        (sfid != 0).then_some(sfid)
    }
}

impl Reader<'_> {
    pub fn send(&mut self) -> Read<()> {
        let split = names::is_split(self.instruction.opcode, self.generation);
        self.destination()?;
        self.source(0)?;
        let is_gather = matches!(self.instruction.src[0], Some(Source::Register(source))
            if matches!(source.location, Location::Direct { register: Register::Scalar, .. }));
        let mut ahead = *self.cursor.skip_spaces();
        if is_gather && (ahead.at_digit() || ahead.eat("a0")) {
            // A gathered payload is the only one, and from 25.1 on Mesa prints no other.
            let null = Source::plain(defaults::NULL, DataType::Ud, defaults::PAYLOAD_REGION);
            self.instruction.src[1] = Some(null);
        } else if split {
            self.source(1)?;
        }
        let mut send = Send {
            descriptor: self.descriptor("the message descriptor", 0)?,
            ..defaults::SEND
        };
        if !split {
            send.extended = defaults::one_payload_extended(&self.instruction);
            match &mut send.descriptor {
                Descriptor::Immediate(value) => {
                    send.end_of_thread = END_OF_THREAD.is_set(*value);
                    *value &= !END_OF_THREAD.place(1);
                }
                // Mesa follows the register with its encoding.
                Descriptor::Address(_) if self.cursor.skip_spaces().at_digit() => {
                    self.bits::<u32>("the descriptor's encoding")?;
                }
                Descriptor::Address(_) => {}
            }
        }
        if self.cursor.skip_spaces().at_digit() || self.cursor.rest().starts_with("a0") {
            send.extended = self.descriptor("the extended descriptor", 7)?;
        }
        self.shared_function(&mut send)?;
        self.description(&mut send)?;
        let implied = defaults::src1_length(&self.instruction, &send, self.generation);
        send.src1_length = send.src1_length.or(implied);
        self.instruction.send = Some(send);
        Ok(())
    }

    fn descriptor(&mut self, what: &str, last_dword: i64) -> Read<Descriptor> {
        if !self.cursor.skip_spaces().eat("a0") {
            return Ok(Descriptor::Immediate(self.bits(what)?));
        }
        let mut dword = 0;
        if self.cursor.eat(".") {
            let mend = format_args!("the last is a0.{last_dword}");
            dword = self
                .cursor
                .number("this descriptor's dword", |n| n <= last_dword, mend)?;
        }
        let _ = self.cursor.eat("<0>") || self.cursor.eat("<0,1,0>") || self.cursor.eat("<0;1,0>");
        let _ = self.cursor.eat("UD") || self.cursor.eat(":UD");
        Ok(Descriptor::Address(dword))
    }

    /// Reads the shared function: by name, on this line or the next, or else from the extended
    /// descriptor's low bits.
    fn shared_function(&mut self, send: &mut Send) -> Read<()> {
        let here = *self.cursor.skip_spaces();
        let mut ahead = here;
        ahead.skip_lines();
        let named = (SHARED_FUNCTIONS.0.iter())
            .chain(RENAMED_SHARED_FUNCTIONS.0)
            .find(|(_, name)| ahead.eat_words(name));
        let named = named.map(|(sfid, _)| *sfid).filter(|_| !ahead.eat(":"));
        let encoded = send.take_header_bits();
        send.sfid = match (named, encoded) {
            (Some(named), Some(encoded)) if named != encoded => {
                let cause =
                    format!("the extended descriptor names shared function {encoded}, not {named}");
                return Err(here.error(cause, "clear its low four bits"));
            }
            (Some(named), _) => {
                self.cursor = ahead;
                named
            }
            (None, Some(encoded)) => encoded,
            (None, None) => {
                let mend = format!(
                    "after the descriptors, put one of {}",
                    SHARED_FUNCTIONS.list()
                );
                return Err(here.expected("the shared function", mend));
            }
        };
        Ok(())
    }

    /// Reads what follows `MsgDesc:`. It only repeats the descriptors, except for `src1_len`,
    /// `ex_bso` and the immediate beside an extended descriptor in a0.
    fn description(&mut self, send: &mut Send) -> Read<()> {
        let described = self.cursor.skip_spaces().eat("MsgDesc:");
        let implies_ex_bso = defaults::implies_ex_bso(send, self.generation);
        while !self.cursor.at_options() {
            let start = self.cursor;
            if described && self.cursor.eat("(") {
                self.cursor
                    .take_while(|c| !matches!(c, ')' | '{' | ';' | '\n'));
            } else if self.cursor.eat_words("src1_len") {
                let mend = "write src1_len = 2, with up to 31 registers";
                self.cursor.expect("=", mend)?;
                send.src1_length = Some(Grfs(self.cursor.number("a length", |n| n < 32, mend)?));
            } else if self.cursor.eat_words("ex_desc_imm") {
                self.cursor.expect("=", "write ex_desc_imm = 0x00904000")?;
                send.extended_immediate = self.bits("the extended descriptor's immediate")?;
            } else if implies_ex_bso && self.cursor.eat_words("surface_state_index") {
                // From 25.2 on, Mesa shows the immediate beside a0 as if it were the descriptor.
                let (what, mend) = ("a surface state's index", "copy it as Mesa printed it");
                let index: u32 = self.cursor.number(what, |n| n < 1 << 26, mend)?;
                send.extended_immediate |= index << 6;
            } else if self.cursor.eat_words("ex_bso") {
                send.ex_bso = !implies_ex_bso;
            } else if described {
                self.cursor
                    .take_while(|c| !c.is_whitespace() && !matches!(c, '{' | ';'));
            } else {
                return Err(start.expected("`MsgDesc:`", "remove it, or put options in braces"));
            }
        }
        Ok(())
    }
}
