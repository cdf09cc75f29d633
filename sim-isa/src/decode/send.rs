//! Sends: their payloads, and their descriptors as bits.

use eusim_core::size::Grfs;

use super::Decoder;
use super::error::Decoded;
use super::field::{Field, field};
use crate::{
    DataType, Descriptor, Destination, Instruction, Location, Opcode, Region, Register, Select,
    Send, Source,
};

pub(super) struct Fields {
    end_of_thread: Field,
    /// For the destination and for src0: the bit that makes it indirect, its word of a0, and its
    /// offset.
    indirect: [[Field; 3]; 2],
    /// `None` in an encoding where src0 is always a general register.
    src0_is_grf: Option<Field>,
    src1_is_grf: Field,
    src1_number: Field,
    descriptor_in_a0: Field,
    descriptor: Field,
    extended_in_a0: Field,
    extended_dword: Field,
    /// The extended descriptor, except for src1's length.
    extended: Field,
    src1_length: Field,
    ex_bso: Field,
}

pub(super) const GEN9: Fields = Fields {
    end_of_thread: field![127],
    indirect: [
        [field![63], field![60:57], field![62, 56:52].times(16)],
        [field![79], field![76:73], field![78, 72:68].times(16)],
    ],
    src0_is_grf: None,
    src1_is_grf: field![36],
    src1_number: field![51:44],
    descriptor_in_a0: field![77],
    descriptor: field![126:96],
    extended_in_a0: field![61],
    extended_dword: field![82:80],
    extended: field![95:80].times(1 << 16),
    src1_length: field![67:64],
    ex_bso: field![],
};

pub(super) const GEN12: Fields = Fields {
    end_of_thread: field![34],
    indirect: [[field![]; 3]; 2],
    src0_is_grf: Some(field![66]),
    src1_is_grf: field![98],
    src1_number: field![111:104],
    descriptor_in_a0: field![48],
    descriptor: field![123:122, 71:67, 55:51, 121:113, 91:81],
    extended_in_a0: field![49],
    extended_dword: field![42:40],
    extended: field![127:124, 97:96, 65:64, 47:35].times(1 << 11),
    src1_length: field![103:99],
    ex_bso: field![],
};

pub(super) const XE_HPG: Fields = Fields {
    ex_bso: field![39],
    ..GEN12
};

/// Where an extended descriptor holds src1's length.
const SRC1_LENGTH_SHIFT: u32 = 6;
/// The extended descriptor of a `send` with one payload, which overlaps src0's region.
const ONE_PAYLOAD_EXTENDED: Field = field![94:91, 88:85, 83:80, 67:64].times(1 << 16);
/// The bits of an immediate extended descriptor that are reused to name a0's dword when the
/// descriptor is in a0.
const EXTENDED_DWORD_BITS: u32 = 7 << 16;
/// The bit of an immediate extended descriptor that is reused for ExBSO when the descriptor is in
/// a0.
const EX_BSO_BIT: u32 = 1 << 15;
/// The byte of s0 where a gathering `send` lists its registers. Such a send has no src1, so this
/// field replaces src1's length.
const GATHER_BYTE: Field = field![103:99].times(2);
const SFID_UGM: u8 = 0xf;

impl Decoder {
    pub(super) fn send(&self, opcode: Opcode) -> Decoded<Instruction> {
        let mut instruction = self.header(opcode, None)?;
        instruction.saturate = false;
        if !self.isa.generation.caps().has_unified_send
            && matches!(opcode, Opcode::Send | Opcode::Sendc)
        {
            self.one_payload(instruction)
        } else {
            self.two_payloads(instruction)
        }
    }

    /// Decodes a `send` of one payload, which is laid out as a basic instruction with the
    /// descriptor as src1.
    fn one_payload(&self, instruction: Instruction) -> Decoded<Instruction> {
        let (word, src0) = (self.word, &self.encoding.basic.src[0]);
        let location = match self.location(src0, false) {
            Location::Direct { register, .. } => Location::Direct { register, byte: 0 },
            // The extended descriptor occupies the offset's low bits.
            Location::Indirect { address, offset } => Location::Indirect {
                address,
                offset: offset & !0xf,
            },
        };
        // The hardware ignores the region, and the extended descriptor can leave any bits in it.
        let region = self.region(src0).unwrap_or(Region::SCALAR);
        let send = Send {
            sfid: word.byte(self.encoding.header.function),
            descriptor: self.descriptor(!self.is_immediate(1)),
            extended: Descriptor::Immediate(word.get(ONE_PAYLOAD_EXTENDED)),
            extended_immediate: 0,
            src1_length: None,
            ex_bso: false,
            end_of_thread: word.is_set(self.encoding.send.end_of_thread),
        };
        Ok(Instruction {
            dst: Some(self.destination(false)?),
            src: [
                Some(Source::plain(location, self.register_type(src0)?, region)),
                None,
                None,
            ],
            send: Some(send),
            ..instruction
        })
    }

    fn two_payloads(&self, instruction: Instruction) -> Decoded<Instruction> {
        let (word, fields, basic) = (self.word, &self.encoding.send, &self.encoding.basic);
        let sfid = word.byte(self.encoding.header.function);
        let src0_is_grf = fields.src0_is_grf.is_none_or(|field| word.is_set(field));
        let register = self.register(src0_is_grf, basic.src[0].number);
        let (byte, length) = match register {
            Register::Scalar => (word.byte(GATHER_BYTE), 0),
            _ => (0, word.get(fields.src1_length)),
        };
        let [dst, src0] = fields.indirect.map(|[is_indirect, address, offset]| {
            word.is_set(is_indirect).then(|| Location::Indirect {
                address: word.byte(address),
                offset: word.signed(offset) as i16,
            })
        });
        let dst = dst.unwrap_or(self.direct(word.is_set(basic.dst.is_grf), basic.dst.number, 0));
        let src0 = src0.unwrap_or(Location::Direct { register, byte });
        let src1 = self.direct(word.is_set(fields.src1_is_grf), fields.src1_number, 0);

        let mut send = Send {
            sfid,
            descriptor: self.descriptor(word.is_set(fields.descriptor_in_a0)),
            extended: Descriptor::Immediate(
                word.get(fields.extended) | length << SRC1_LENGTH_SHIFT,
            ),
            extended_immediate: 0,
            src1_length: None,
            ex_bso: false,
            end_of_thread: word.is_set(fields.end_of_thread),
        };
        if word.is_set(fields.extended_in_a0) {
            let caps = self.isa.generation.caps();
            // Where UGM implies ExBSO, the ExBSO bit is part of the immediate offset.
            let implied = caps.ugm_implies_ex_bso && sfid == SFID_UGM;
            send.extended = Descriptor::Address(word.byte(fields.extended_dword));
            send.ex_bso = word.is_set(fields.ex_bso) && !implied;
            send.src1_length = (send.ex_bso || implied).then_some(Grfs(length));
            let held = match (caps.has_lsc_offsets, send.ex_bso) {
                (true, false) => !EXTENDED_DWORD_BITS,
                (true, true) => !(EXTENDED_DWORD_BITS | EX_BSO_BIT),
                (false, true) => Send::CPS,
                (false, false) => 0,
            };
            send.extended_immediate = word.get(fields.extended) & held;
        }
        let whole = |location| Some(Source::plain(location, DataType::Ud, Region::new(8, 8, 1)));
        Ok(Instruction {
            dst: Some(Destination {
                location: dst,
                ty: DataType::Ud,
                stride: 1,
                select: Select::None,
            }),
            src: [whole(src0), whole(src1), None],
            send: Some(send),
            ..instruction
        })
    }

    fn descriptor(&self, in_a0: bool) -> Descriptor {
        if in_a0 {
            Descriptor::Address(0)
        } else {
            Descriptor::Immediate(self.word.get(self.encoding.send.descriptor))
        }
    }
}
