//! Reads a `send` to the load/store cache that is written as its operation, and builds its
//! descriptors.
//!
//! `load.ugm.d32x4.a32.ca.ca (16|M0) r10:4 bss[a0.2][r4:1+0x40]`

use eusim_core::bits::{Bits, bit, bits};
use eusim_core::size::Grfs;

use super::expression::{expression, integer};
use super::names::{
    LSC_ADDRESS_SIZES, LSC_ADDRESS_TYPES, LSC_CACHING, LSC_DATA_SIZES, LSC_OPERATIONS,
    SHARED_FUNCTIONS,
};
use crate::message::lsc::{
    ADDRESS_SIZE, ADDRESS_TYPE, BINDING_TABLE_INDEX, COMPONENT_MASK, DATA_SIZE, TRANSPOSE,
    VECTOR_SIZE,
};
use crate::message::{MESSAGE_LENGTH, RESPONSE_LENGTH};
use crate::text::cursor::{Cursor, Read};
use crate::text::defaults::{self, NULL};
use crate::text::message_names::LSC_VECTOR_SIZES;
use crate::text::names::{CHANNELS, Form};
use crate::text::read_instruction::Reader;
use crate::{Descriptor, Location, Opcode, Send};

/// The VNNI bit, in the place of the address size, which a 2D block does not have.
const VNNI: Bits = bit(7);
const CACHING: Bits = bits(19, 16);

const FLAT: u32 = 0;
const BINDING_TABLE: u32 = 3;
const TGM: u8 = 13;

impl Reader<'_> {
    pub(super) fn load_store(&mut self) -> Read<()> {
        let start = self.cursor;
        let name = self.cursor.word();
        if !self.generation.caps().has_lsc {
            let cause = format!("{:?} has no load/store cache", self.generation);
            return Err(start.error(cause, "check the platform"));
        }
        (self.form, self.instruction.opcode) = (Form::Send, Opcode::Send);
        self.cursor.expect(".", "write it as in load.ugm.d32.a64")?;
        let sfid = self.named("a shared function", &SHARED_FUNCTIONS)?;
        let mut descriptor = LSC_OPERATIONS.value(name).unwrap_or(0) | self.controls(name, sfid)?;
        self.iga_channels()?;

        let (mut dst, mut src1, mut src1_length) = (NULL, NULL, None);
        if !name.starts_with("store") {
            let length;
            (dst, length) = self.payload_of_length("the destination", RESPONSE_LENGTH)?;
            descriptor |= length;
        }
        let mut send = Send {
            sfid,
            ..defaults::SEND
        };
        let address_type = self.surface(&mut send)?;
        self.cursor
            .expect("[", "write the addresses as in [r4:2]")?;
        let (src0, length) = self.payload_of_length("the addresses", MESSAGE_LENGTH)?;
        let offset = self.address_offset(name.ends_with("block2d"), address_type, &send)?;
        self.cursor
            .expect("]", "write the addresses as in [r4:2+0x40]")?;
        match &mut send.extended {
            Descriptor::Immediate(extended) => *extended |= offset,
            Descriptor::Address(_) => send.extended_immediate = offset,
        }
        if !name.starts_with("load") {
            let start = *self.cursor.skip_spaces();
            (src1, src1_length) = self.gen_payload("the data")?;
            // The data needs a written length, unless a0 holds it, as it does without ExBSO.
            let is_in_a0 = matches!(send.extended, Descriptor::Address(_))
                && !defaults::implies_ex_bso(&send, self.generation);
            if src1_length.is_none() && src1 != NULL && !is_in_a0 {
                return Err(no_length(start));
            }
        }
        send.descriptor =
            Descriptor::Immediate(descriptor | length | ADDRESS_TYPE.place(address_type));
        // A null src1 is shown with a length of 0 even where a0 has it.
        let src1_length = src1_length.filter(|&length| length > Grfs(0));
        self.finish_send(send, [dst, src0, src1], src1_length);
        Ok(())
    }

    /// The descriptor's bits for `.d32x4t.a64.ca.ca`, in any order.
    fn controls(&mut self, name: &str, sfid: u8) -> Read<u32> {
        let first = self.cursor;
        let mend = "write sizes and caching as in .d32x4.a64.ca.ca, or .d32.xyzw.a32 for a quad";
        let (mut address_size, mut data, mut others) = (None, None, 0);
        while self.cursor.eat(".") {
            let start = self.cursor;
            let word = self.cursor.word();
            let caching = start
                .rest()
                .get(..5)
                .and_then(|pair| LSC_CACHING.value(pair));
            if let Some(size) = LSC_ADDRESS_SIZES.value(word) {
                address_size = Some(size);
            } else if let Some(bits) = data_bits(word, name == "load_block2d") {
                data = Some(bits);
            } else if let Some(caching) = caching
                && (caching % 2 == 0 || self.generation.caps().has_wide_cache_control)
            {
                self.cursor.eat(".");
                self.cursor.word();
                others |= CACHING.place(caching);
            } else if let Some(mask) = component_mask(word).filter(|_| name.contains("quad")) {
                others |= COMPONENT_MASK.place(mask);
            } else {
                return Err(start.expected("a size, a mask or a pair of cache controls", mend));
            }
        }
        let (Some(address_size), Some(data)) = (address_size, data) else {
            return Err(first.error("the message lacks its data size or its address size", mend));
        };
        let is_block = name.ends_with("block2d");
        let has_address_size = !is_block && !name.starts_with("atomic_ac");
        let address_size = ADDRESS_SIZE.place(address_size * u32::from(has_address_size));
        Ok(others | address_size | if is_block && sfid == TGM { 0 } else { data })
    }

    /// Reads a payload such as `r4:2`. Returns its register, and its length placed at `field` of
    /// the descriptor.
    fn payload_of_length(&mut self, what: &str, field: Bits) -> Read<(Location, u32)> {
        let start = *self.cursor.skip_spaces();
        match self.gen_payload(what)? {
            (NULL, None) => Ok((NULL, 0)),
            (_, None) => Err(no_length(start)),
            (location, Some(Grfs(length))) if length <= field.max() => {
                Ok((location, field.place(length)))
            }
            _ => Err(start.error(
                format_args!("{what} can have at most {} registers", field.max()),
                "split the message",
            )),
        }
    }

    /// Reads `bti[4]`, `ss[a0.2]` or nothing, and returns the address type.
    fn surface(&mut self, send: &mut Send) -> Read<u32> {
        let address_type = self.named("an address type", &LSC_ADDRESS_TYPES)?;
        if address_type == FLAT {
            return Ok(FLAT);
        }
        let mend = "write a surface as in bti[4] or ss[a0.2]";
        self.cursor.expect("[", mend)?;
        let start = self.cursor;
        send.extended = match self.iga_descriptor("the surface", 7)? {
            Descriptor::Immediate(index) if address_type == BINDING_TABLE => {
                if index > BINDING_TABLE_INDEX.max() {
                    return Err(start.expected("a binding table index", "use 0 to 255"));
                }
                Descriptor::Immediate(BINDING_TABLE_INDEX.place(index))
            }
            surface => surface,
        };
        self.cursor.expect("]", mend).map(|()| address_type)
    }

    /// Reads `+0x40`, or `+(8,-4)` for a 2D block, and returns its bits in an extended descriptor.
    fn address_offset(&mut self, is_block: bool, address_type: u32, send: &Send) -> Read<u32> {
        let start = *self.cursor.skip_spaces();
        if !start.rest().starts_with(['+', '-']) {
            return Ok(0);
        }
        let field = |cursor: &mut Cursor, width: u32| {
            let offset: i32 = integer(cursor, "an offset", expression)?;
            match matches!(offset >> (width - 1), 0 | -1) {
                true => Ok(offset as u32 & !(u32::MAX << width)),
                false => Err(start.error(
                    format_args!("the offset does not fit its {width} bits"),
                    "add it to the addresses",
                )),
            }
        };
        let cursor = &mut self.cursor;
        cursor.eat("+");
        match (address_type, send.extended) {
            _ if !self.generation.caps().has_lsc_offsets => {}
            (FLAT, _) if is_block => {
                let mend = "write a block's offset as in +(8,-4)";
                cursor.expect("(", mend)?;
                let x = field(cursor, 10)?;
                cursor.expect(",", mend)?;
                let y = field(cursor, 10)?;
                return cursor.expect(")", mend).map(|()| y << 22 | x << 12);
            }
            (FLAT, _) => return Ok(field(cursor, 20)? << 12),
            (BINDING_TABLE, Descriptor::Immediate(_)) => return Ok(field(cursor, 12)? << 12),
            (_, Descriptor::Address(_)) if address_type != BINDING_TABLE => {
                // The bits between the two parts name a0's dword.
                return field(cursor, 17).map(|offset| offset >> 4 << 19 | (offset & 0xf) << 12);
            }
            _ => {}
        }
        let cause = "this message has no room for an offset on this platform";
        Err(start.error(cause, "check the platform, or add it to the addresses"))
    }
}

fn no_length(at: Cursor) -> crate::text::TextError {
    at.error(
        "the payload has no length",
        "give its count of registers, as in r4:2",
    )
}

/// The descriptor's bits for `d32`, `d8u32`, `d32x16t` or `d16v`.
fn data_bits(word: &str, may_be_vnni: bool) -> Option<u32> {
    let sized = word.trim_end_matches(['t', 'v']);
    let (is_transposed, is_vnni) = (
        word[sized.len()..].contains('t'),
        word[sized.len()..].contains('v'),
    );
    let (size, count) = sized.split_once('x').unwrap_or((sized, "1"));
    let count: u32 = count.parse().ok()?;
    let vector = LSC_VECTOR_SIZES.iter().position(|&known| known == count)?;
    let bits = DATA_SIZE.place(LSC_DATA_SIZES.value(size)?)
        | VECTOR_SIZE.place(vector as u32)
        | TRANSPOSE.place(is_transposed.into())
        | VNNI.place(is_vnni.into());
    (may_be_vnni || !is_vnni).then_some(bits)
}

fn component_mask(word: &str) -> Option<u32> {
    word.chars().try_fold(0, |mask, letter| {
        Some(mask | 1 << CHANNELS.iter().position(|&known| known == letter)?)
    })
}
