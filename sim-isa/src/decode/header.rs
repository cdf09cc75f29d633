//! The fields that every form of instruction has.

use super::error::{DecodeCause, Decoded};
use super::field::{Field, field};
use super::{Decoder, choices};
use crate::PredicateControl::{self, All, AllH, AllV, Any, AnyH, AnyV, Normal, Replicate};
use crate::{Condition, Instruction, Opcode, Options, Predicate};

pub(super) struct Fields {
    pub swsb: Field,
    exec_size: Field,
    channel_offset: Field,
    no_mask: Field,
    predicate: Field,
    /// The meanings of the predicate field's values, starting with the value 1.
    predicate_controls: &'static [PredicateControl],
    predicate_inverse: Field,
    flag: Field,
    /// The conditional modifier, or the function of a `math` or `sync`, or the SFID of a `send`.
    pub function: Field,
    pub saturate: Field,
    pub align16: Field,
    acc_write: Field,
    pub branch_control: Field,
    no_dd_clear: Field,
    no_dd_check: Field,
    thread_control: Field,
}

const BREAKPOINT: Field = field![30];
const ATOMIC: u32 = 1;
const SWITCH: u32 = 2;

#[rustfmt::skip]
const ALIGN1_PREDICATES: &[PredicateControl] = &[
    Normal, AnyV, AllV, AnyH(2), AllH(2), AnyH(4), AllH(4), AnyH(8), AllH(8),
    AnyH(16), AllH(16), AnyH(32), AllH(32),
];

#[rustfmt::skip]
const ALIGN16_PREDICATES: &[PredicateControl] = &[
    Normal, Replicate(0), Replicate(1), Replicate(2), Replicate(3), AnyH(4), AllH(4),
];

pub(super) const GEN9: Fields = Fields {
    swsb: field![],
    exec_size: field![23:21],
    channel_offset: field![13:11].times(4),
    no_mask: field![34],
    predicate: field![19:16],
    predicate_controls: ALIGN1_PREDICATES,
    predicate_inverse: field![20],
    flag: field![33:32],
    function: field![27:24],
    saturate: field![31],
    align16: field![8],
    acc_write: field![28],
    branch_control: field![28],
    no_dd_clear: field![9],
    no_dd_check: field![10],
    thread_control: field![15:14],
};

pub(super) const GEN12: Fields = Fields {
    swsb: field![15:8],
    exec_size: field![18:16],
    channel_offset: field![21:19].times(4),
    no_mask: field![31],
    predicate: field![27:24],
    predicate_controls: ALIGN1_PREDICATES,
    predicate_inverse: field![28],
    flag: field![23:22],
    function: field![95:92],
    saturate: field![34],
    align16: field![],
    acc_write: field![33],
    branch_control: field![33],
    no_dd_clear: field![],
    no_dd_check: field![],
    thread_control: field![32],
};

pub(super) const XE_HPC: Fields = Fields {
    swsb: field![17:8],
    exec_size: field![20:18],
    channel_offset: field![25:24].times(8),
    predicate: field![27:26],
    predicate_controls: &[Normal, Any, All],
    flag: field![23:21],
    acc_write: field![],
    ..GEN12
};

impl Decoder {
    /// Decodes an instruction that has only an opcode and a breakpoint bit, such as `nop`.
    pub(super) fn bare(&self, opcode: Opcode) -> Instruction {
        Instruction {
            options: Options {
                breakpoint: self.word.is_set(BREAKPOINT),
                ..Options::default()
            },
            ..Instruction::bare(opcode)
        }
    }

    /// Decodes an instruction without its operands. The caller gives the condition, since its place
    /// depends on the form.
    pub(super) fn header(
        &self,
        opcode: Opcode,
        condition: Option<Condition>,
    ) -> Decoded<Instruction> {
        let (word, fields) = (self.word, &self.encoding.header);
        let predicate = self.predicate()?;
        let uses_flag = predicate.is_some() || condition.is_some();
        let bare = self.bare(opcode);
        let instruction = Instruction {
            exec_size: self.pick("execution size", fields.exec_size, choices![1 2 4 8 16 32])?,
            channel_offset: word.byte(fields.channel_offset),
            no_mask: word.is_set(fields.no_mask),
            predicate,
            condition,
            flag: if uses_flag { word.byte(fields.flag) } else { 0 },
            saturate: word.is_set(fields.saturate),
            options: Options {
                align16: word.is_set(fields.align16),
                acc_write: word.is_set(fields.acc_write),
                no_dd_clear: word.is_set(fields.no_dd_clear),
                no_dd_check: word.is_set(fields.no_dd_check),
                atomic: word.get(fields.thread_control) == ATOMIC,
                switch: word.get(fields.thread_control) == SWITCH,
                ..bare.options
            },
            ..bare
        };
        if instruction.channel_offset + instruction.exec_size > 32 {
            return Err(DecodeCause::Malformed(
                "its channels run past the thread's 32",
            ));
        }
        Ok(instruction)
    }

    pub(super) fn condition(&self) -> Decoded<Option<Condition>> {
        use Condition::*;
        let field = self.encoding.header.function;
        let table =
            choices![_ Zero NotZero Greater GreaterOrEqual Less LessOrEqual _ Overflow Unordered];
        let present = self.word.is_set(field);
        present
            .then(|| self.pick("conditional modifier", field, table))
            .transpose()
    }

    fn predicate(&self) -> Decoded<Option<Predicate>> {
        let fields = &self.encoding.header;
        let value = self.word.get(fields.predicate);
        if value == 0 {
            return Ok(None);
        }
        let controls = if self.word.is_set(fields.align16) {
            ALIGN16_PREDICATES
        } else {
            fields.predicate_controls
        };
        let field = "predicate control";
        let control = controls.get(value as usize - 1);
        Ok(Some(Predicate {
            control: *control.ok_or(DecodeCause::Reserved { field, value })?,
            inverse: self.word.is_set(fields.predicate_inverse),
        }))
    }
}
