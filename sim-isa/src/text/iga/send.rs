//! Reads a `send` whose descriptors are written out.
//!
//! `send.ugm (16|M0) r10 r4 r6:2 0x4000:a0.2 0x22100500`

use eusim_core::bits::{Bits, bits};
use eusim_core::platform::Generation;
use eusim_core::size::Grfs;

use super::expression::{expression, integer, primary};
use crate::text::cursor::Read;
use crate::text::defaults::{self, NULL, PAYLOAD_REGION};
use crate::text::names;
use crate::text::read_instruction::Reader;
use crate::{DataType, Descriptor, Destination, Location, Select, Send, Source};

const SRC1_LENGTH: Bits = bits(10, 6);

/// Turns on ExBSO, under which the instruction holds src1's length: 0 if the text gives none.
pub(super) fn set_ex_bso(send: &mut Send, generation: Generation) {
    if matches!(send.extended, Descriptor::Address(_)) {
        send.ex_bso = !defaults::implies_ex_bso(send, generation);
        send.src1_length.get_or_insert(Grfs(0));
    }
}

impl Reader<'_> {
    /// Reads a send's operands. `sfid` is `None` before Gen12, where the extended descriptor holds
    /// it.
    pub(super) fn iga_send(&mut self, sfid: Option<u8>) -> Read<()> {
        self.iga_destination()?;
        let is_split = names::is_split(self.instruction.opcode, self.generation);
        let (mut src1, mut length) = (NULL, None);
        let src0 = match self.gather()? {
            Some(list) => list,
            None => {
                let src0 = self.whole_register(0)?;
                if is_split {
                    src1 = self.whole_register(1)?;
                    length = self.length()?;
                    self.iga_type()?;
                }
                src0
            }
        };
        let mut send = Send {
            extended: self.iga_descriptor("the extended descriptor", 7)?,
            ..defaults::SEND
        };
        if let Descriptor::Immediate(beside) = send.extended
            && self.cursor.eat(":")
        {
            send.extended_immediate = beside;
            send.extended = self.iga_descriptor("the extended descriptor's register", 7)?;
        }
        send.descriptor = self.iga_descriptor("the message descriptor", 0)?;
        send.sfid = sfid.or(send.take_header_bits()).unwrap_or(0);
        if let (Descriptor::Address(_), Some(_)) = (send.extended, length) {
            set_ex_bso(&mut send, self.generation);
        }
        let dst = self.instruction.dst.map_or(NULL, |dst| dst.location);
        self.finish_send(send, [dst, src0, src1], length);
        Ok(())
    }

    /// Puts a message with its destination and two payloads in the instruction.
    pub(super) fn finish_send(
        &mut self,
        mut send: Send,
        operands: [Location; 3],
        src1_length: Option<Grfs>,
    ) {
        if defaults::implies_ex_bso(&send, self.generation) {
            set_ex_bso(&mut send, self.generation);
        }
        match (&mut send.extended, src1_length) {
            (_, None) => {}
            (Descriptor::Immediate(extended), Some(length)) => {
                *extended =
                    *extended & !SRC1_LENGTH.place(SRC1_LENGTH.max()) | SRC1_LENGTH.place(length.0);
            }
            (Descriptor::Address(_), Some(_)) => send.src1_length = src1_length,
        }
        let [location, payloads @ ..] = operands;
        let count = 1 + usize::from(names::is_split(self.instruction.opcode, self.generation));
        for (source, payload) in self.instruction.src.iter_mut().zip(payloads).take(count) {
            *source = Some(Source::plain(payload, DataType::Ud, PAYLOAD_REGION));
        }
        self.instruction.dst = Some(Destination {
            location,
            ty: DataType::Ud,
            stride: 1,
            select: Select::None,
        });
        self.instruction.send = Some(send);
    }

    /// Reads a payload's register. The hardware ignores its region and type.
    fn whole_register(&mut self, index: usize) -> Read<Location> {
        let start = *self.cursor.skip_spaces();
        match self.iga_source(index)? {
            Source::Register(source) => Ok(source.location),
            Source::Immediate { .. } => Err(start.expected("a payload", "write rN or null")),
        }
    }

    /// Reads a payload's length: `:2`, or `#2` as older releases of iga wrote it.
    pub(super) fn length(&mut self) -> Read<Option<Grfs>> {
        let mut ahead = self.cursor;
        if !((ahead.eat(":") || ahead.eat("#")) && ahead.at_digit()) {
            return Ok(None);
        }
        self.cursor = ahead;
        let length = self.cursor.number("a length", |n| n < 32, "use 0 to 31")?;
        Ok(Some(Grfs(length)))
    }

    /// Reads a descriptor: a number, or a dword of a0.
    pub(super) fn iga_descriptor(&mut self, what: &str, last_dword: i64) -> Read<Descriptor> {
        if self.cursor.skip_spaces().eat("a0.") {
            let mend = format_args!("the last is a0.{last_dword}");
            let allowed = |n| (0..=last_dword).contains(&n);
            return Ok(Descriptor::Address(self.cursor.number(
                "its dword of a0",
                allowed,
                mend,
            )?));
        }
        let read = if self.generation.caps().has_lsc_offsets {
            primary
        } else {
            expression
        };
        integer(&mut self.cursor, what, read).map(Descriptor::Immediate)
    }
}
