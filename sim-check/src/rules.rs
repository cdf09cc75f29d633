//! Which bits of a lane's result are undefined, given those of its sources.
//!
//! Copies and logic keep each bit's own state, and a shift by a defined count moves it. Integer
//! sums and products spoil the lowest undefined bit and all above it. A predicated `sel` has the
//! bits of the source that it picks. Apart from the idioms below, anything else spoils the whole
//! result.

use eusim_isa::{Condition, DataType, Instruction, Opcode, Predicate, PredicateControl, Source};

use crate::shadow::Taint;

/// One lane's source, as it is stored.
#[derive(Clone, Copy, Default)]
pub(crate) struct Operand {
    pub value: u64,
    pub taint: Taint,
}

fn widened(bits: u64, ty: DataType) -> u64 {
    let spare = 64 - 8 * ty.size() as u32;
    match ty.is_signed_int() {
        true => ((bits << spare) as i64 >> spare) as u64,
        false => bits << spare >> spare,
    }
}

/// A carry spoils every bit above an undefined one.
fn carried(taint: Taint) -> Taint {
    taint.with_bits(taint.bits | taint.bits.wrapping_neg())
}

/// The minimum of anything and minus infinity is minus infinity, even of a NaN, and likewise for
/// the maximum. Attention kernels blot out what lies beyond their keys that way.
fn is_decided_by_infinity(instruction: &Instruction, sources: &[Operand]) -> bool {
    let extreme = match (instruction.opcode, instruction.condition) {
        (Opcode::Sel, Some(Condition::Less | Condition::LessOrEqual)) => f32::NEG_INFINITY,
        (Opcode::Sel, Some(Condition::Greater | Condition::GreaterOrEqual)) => f32::INFINITY,
        _ => return false,
    };
    instruction.sources().zip(sources).any(|(source, operand)| {
        let is_modified = matches!(source, Source::Register(source) if source.negate || source.abs);
        source.ty() == DataType::F
            && !is_modified
            && operand.taint.is_defined()
            && operand.value as u32 == extreme.to_bits()
    })
}

/// Whether a `cmp` that is predicated on the flag that it writes leaves the same bit whether it runs
/// or not. IGC computes `a || b` as `(-f0) cmp.f0` of `b`, and `a && b` as `(+f0) cmp.f0`, even where
/// `a` has been computed ahead of time from values that only `b` guards.
pub(crate) fn absorbs_predicate(instruction: &Instruction, sources: &[Operand; 4]) -> bool {
    let (
        Opcode::Cmp,
        Some(Predicate {
            control: PredicateControl::Normal,
            inverse,
        }),
    ) = (instruction.opcode, instruction.predicate)
    else {
        return false;
    };
    let integer = |index: usize| {
        let (source, Operand { value, taint }) = (instruction.src[index]?, sources[index]);
        let is_modified = matches!(source, Source::Register(own) if own.negate || own.abs);
        let ty = source.ty();
        let is_plain = !is_modified && !ty.is_float() && !matches!(ty, DataType::V | DataType::Uv);
        (is_plain && taint.is_defined()).then(|| match ty.is_signed_int() {
            true => i128::from(widened(value, ty) as i64),
            false => i128::from(widened(value, ty)),
        })
    };
    let (Some(a), Some(b)) = (integer(0), integer(1)) else {
        return false;
    };
    let holds = match instruction.condition {
        Some(Condition::Zero) => a == b,
        Some(Condition::NotZero) => a != b,
        Some(Condition::Greater) => a > b,
        Some(Condition::GreaterOrEqual) => a >= b,
        Some(Condition::Less) => a < b,
        Some(Condition::LessOrEqual) => a <= b,
        _ => return false,
    };
    holds == inverse
}

/// The taint of one lane's result. `sources` ends with the implicit accumulator. `choice` is the
/// source that a predicated `sel` takes.
pub(crate) fn result(
    instruction: &Instruction,
    mut sources: [Operand; 4],
    choice: Option<usize>,
) -> Taint {
    if let Some(choice) = choice {
        sources[1 - choice] = Operand::default();
    }
    let any = |sources: &[Operand]| sources.iter().fold(Taint::DEFINED, |a, b| a.or(b.taint));
    let whole = any(&sources).smeared();
    let Some(dst) = instruction.dst.filter(|_| !whole.is_defined()) else {
        return whole;
    };
    // IGC reads the execution mask by comparing any register with itself.
    if instruction.opcode == Opcode::Cmp
        && instruction.src[0] == instruction.src[1]
        && !instruction.sources().any(|source| source.ty().is_float())
    {
        return Taint::DEFINED;
    }
    if is_decided_by_infinity(instruction, &sources) {
        return Taint::DEFINED;
    }
    let copies = instruction.opcode == Opcode::Mov || choice.is_some();
    let keeps_bits = |ty: DataType| copies && ty == dst.ty || !ty.is_float() && !dst.ty.is_float();
    if instruction.saturate || !instruction.sources().all(|source| keeps_bits(source.ty())) {
        return whole;
    }

    let is_logic = matches!(
        instruction.opcode,
        Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Not
    );
    for (operand, source) in sources.iter_mut().zip(&instruction.src) {
        let Some(source) = source else { continue };
        operand.value = widened(operand.value, source.ty());
        operand.taint.bits = widened(operand.taint.bits, source.ty());
        match source {
            Source::Register(source) if source.negate && is_logic => operand.value = !operand.value,
            Source::Register(source) if source.negate || source.abs => {
                operand.taint = operand.taint.smeared();
            }
            _ => {}
        }
    }
    let [a, b, ..] = sources;
    let all = any(&sources);
    // A defined zero decides an `and`, and a defined one decides an `or`.
    let undecided = |x: u64, y: u64| {
        let open = (a.taint.bits | x) & (b.taint.bits | y);
        all.with_bits(all.bits & open)
    };
    let count = b.value as u32 % if dst.ty.size() == 8 { 64 } else { 32 };
    let taint = match instruction.opcode {
        _ if copies => all,
        Opcode::Movi | Opcode::Not | Opcode::Xor | Opcode::Bfn(_) => all,
        Opcode::And => undecided(a.value, b.value),
        Opcode::Or => undecided(!a.value, !b.value),
        Opcode::Add | Opcode::Add3 | Opcode::Mul | Opcode::Mad => carried(all),
        Opcode::Shl if b.taint.is_defined() => all.with_bits(all.bits << count),
        Opcode::Shr | Opcode::Asr if b.taint.is_defined() => {
            all.with_bits((all.bits as i64 >> count) as u64)
        }
        _ => whole,
    };
    taint.with_bits(taint.bits & u64::MAX >> (64 - 8 * dst.ty.size()))
}

#[test]
fn an_integer_equals_itself_whatever_it_holds() {
    let isa = eusim_core::machine::Machine::builtin("tgl").unwrap().isa;
    let is_defined = |sources: &str| {
        let text = format!("cmp.z.f0.0(8) null<1>UD {sources}");
        let program = eusim_isa::Program::parse(&text, isa).unwrap();
        let taint = Taint::DEFINED.with_bits(1);
        result(
            &program.instructions[0].1,
            [Operand { value: 0, taint }; 4],
            None,
        )
        .is_defined()
    };
    assert!(is_defined("g9<0,1,0>UW g9<0,1,0>UW"));
    assert!(!is_defined("g9<0,1,0>UW g9.1<0,1,0>UW"));
    assert!(!is_defined("g9<0,1,0>F g9<0,1,0>F"));
}

#[test]
fn a_true_term_decides_an_or_and_a_false_one_an_and() {
    let isa = eusim_core::machine::Machine::builtin("tgl").unwrap().isa;
    let absorbs = |predicate: &str, value| {
        let text = format!("({predicate}f0.0) cmp.l.f0.0(8) null<1>D g9<8,8,1>D 0W");
        let program = eusim_isa::Program::parse(&text, isa).unwrap();
        let mut sources = [Operand::default(); 4];
        sources[0].value = value;
        absorbs_predicate(&program.instructions[0].1, &sources)
    };
    let minus_one = u32::MAX.into();
    assert!(absorbs("-", minus_one) && absorbs("+", 1));
    assert!(!absorbs("-", 1) && !absorbs("+", minus_one));
}
