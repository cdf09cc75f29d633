//! Specialisation constants, and the sizes that are computed from them.

use std::collections::BTreeMap;

use itertools::Itertools;
use spirv::{Decoration, Op};

use super::module::{Id, Instruction, Module};
use crate::error::{Locate, Result, invalid};
use crate::program::interface::Scalar;
use crate::program::vulkan::Constant;

impl Module<'_> {
    /// Gives the constants that `defines` names, by ID or by name, their values, and evaluates the rest.
    pub fn specialise(&mut self, defines: &BTreeMap<String, toml::Value>) -> Result<Vec<Constant>> {
        let constant =
            |(key, value): (&String, _)| self.constant(key, value).at_key("shader.defines", key);
        let given: Vec<_> = defines.iter().map(constant).try_collect()?;
        for index in 0..self.instructions.len() {
            let own = self.instructions[index];
            if own.op.is_constant() {
                let spec_id = self.decoration(own.word(1), Decoration::SpecId);
                let given = given.iter().find(|given| Some(given.id) == spec_id);
                let bits = given.map(|given| given.bits).or_else(|| self.evaluate(own));
                self.values.extend(bits.map(|bits| (own.word(1), bits)));
            }
        }
        Ok(given)
    }

    fn constant(&self, key: &str, value: &toml::Value) -> Result<Constant> {
        let all = self.instructions.iter().filter(|own| own.op.is_constant());
        let all = all.filter_map(|own| {
            let id = self.decoration(own.word(1), Decoration::SpecId)?;
            Some((id, self.name(own.word(1)), own.word(0)))
        });
        let is_meant = |(id, name, _): &(u32, Option<String>, Id)| {
            key.parse() == Ok(*id) || name.as_deref() == Some(key)
        };
        let Some((id, _, ty)) = all.clone().find(is_meant) else {
            let listed = all.map(|(id, name, _)| match name {
                Some(name) => format!("{id} ({name})"),
                None => id.to_string(),
            });
            return Err(invalid!(
                "no specialisation constant has this ID or name; the module has [{}]",
                listed.unique().format(", ")
            ));
        };
        let scalar = self.scalar(ty)?;
        let bits = bits(scalar, value)
            .ok_or_else(|| invalid!("{value} is not a value of the type {}", scalar.name()))?;
        let size = scalar.size();
        Ok(Constant { id, size, bits })
    }

    fn evaluate(&self, own: Instruction) -> Option<u64> {
        match own.op {
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            Op::Constant | Op::SpecConstant => {
                Some(u64::from(own.word(3)) << 32 | u64::from(own.word(2)))
            }
            Op::SpecConstantOp => Some(self.operate(own)? & mask(self.scalar(own.word(0)).ok()?)),
            _ => None,
        }
    }

    /// The operations on scalars that `OpSpecConstantOp` allows in a shader.
    fn operate(&self, own: Instruction) -> Option<u64> {
        let bits = |index: usize| self.values.get(&own.word(3 + index)).copied();
        let signed = |index: usize| {
            let scalar = self.scalar(self.type_of(own.word(3 + index))?).ok()?;
            let unused = 64 - 8 * scalar.size();
            Some((bits(index)? << unused).cast_signed() >> unused)
        };
        let shift = || u32::try_from(bits(1)?).ok();
        Some(match Op::from_u32(own.word(2))? {
            Op::UConvert => bits(0)?,
            Op::SConvert => signed(0)?.cast_unsigned(),
            Op::SNegate => bits(0)?.wrapping_neg(),
            Op::Not => !bits(0)?,
            Op::IAdd => bits(0)?.wrapping_add(bits(1)?),
            Op::ISub => bits(0)?.wrapping_sub(bits(1)?),
            Op::IMul => bits(0)?.wrapping_mul(bits(1)?),
            Op::UDiv => bits(0)?.checked_div(bits(1)?)?,
            Op::UMod => bits(0)?.checked_rem(bits(1)?)?,
            Op::SDiv => signed(0)?.checked_div(signed(1)?)?.cast_unsigned(),
            Op::SRem => signed(0)?.checked_rem(signed(1)?)?.cast_unsigned(),
            Op::SMod => {
                let remainder = signed(0)?.checked_rem(signed(1)?)?;
                let positive = remainder.checked_add(signed(1)?)?;
                positive.checked_rem(signed(1)?)?.cast_unsigned()
            }
            Op::ShiftLeftLogical => bits(0)?.checked_shl(shift()?)?,
            Op::ShiftRightLogical => bits(0)?.checked_shr(shift()?)?,
            Op::ShiftRightArithmetic => signed(0)?.checked_shr(shift()?)?.cast_unsigned(),
            Op::BitwiseOr | Op::LogicalOr => bits(0)? | bits(1)?,
            Op::BitwiseAnd | Op::LogicalAnd => bits(0)? & bits(1)?,
            Op::BitwiseXor => bits(0)? ^ bits(1)?,
            Op::LogicalNot => (bits(0)? == 0).into(),
            Op::IEqual | Op::LogicalEqual => (bits(0)? == bits(1)?).into(),
            Op::INotEqual | Op::LogicalNotEqual => (bits(0)? != bits(1)?).into(),
            Op::ULessThan => (bits(0)? < bits(1)?).into(),
            Op::ULessThanEqual => (bits(0)? <= bits(1)?).into(),
            Op::UGreaterThan => (bits(0)? > bits(1)?).into(),
            Op::UGreaterThanEqual => (bits(0)? >= bits(1)?).into(),
            Op::SLessThan => (signed(0)? < signed(1)?).into(),
            Op::SLessThanEqual => (signed(0)? <= signed(1)?).into(),
            Op::SGreaterThan => (signed(0)? > signed(1)?).into(),
            Op::SGreaterThanEqual => (signed(0)? >= signed(1)?).into(),
            Op::Select => bits(if bits(0)? != 0 { 1 } else { 2 })?,
            Op::CompositeExtract => {
                let part = |whole, &index: &u32| {
                    let parts = self.definition(whole)?.words_from(2);
                    parts.get(index as usize).copied()
                };
                let scalar = own.words_from(4).iter().try_fold(own.word(3), part)?;
                *self.values.get(&scalar)?
            }
            _ => return None,
        })
    }
}

fn mask(scalar: Scalar) -> u64 {
    u64::MAX >> (64 - 8 * scalar.size())
}

fn bits(scalar: Scalar, value: &toml::Value) -> Option<u64> {
    let integer = value.as_integer().or(value.as_bool().map(i64::from));
    let float = value.as_float().or(integer.map(|integer| integer as f64));
    let mask = mask(scalar);
    match scalar {
        Scalar::Float(2) => Some(half::f16::from_f64(float?).to_bits().into()),
        Scalar::Float(4) => Some((float? as f32).to_bits().into()),
        Scalar::Float(_) => Some(float?.to_bits()),
        Scalar::Bool => u64::try_from(integer?).ok().filter(|&bits| bits <= 1),
        Scalar::Unsigned(_) => u64::try_from(integer?).ok().filter(|&bits| bits <= mask),
        Scalar::Signed(_) => {
            let most = (mask >> 1).cast_signed();
            let integer = integer.filter(|integer| (-most - 1..=most).contains(integer))?;
            Some(integer.cast_unsigned() & mask)
        }
    }
}
