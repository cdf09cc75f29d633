//! Mesa's words for the parts of an instruction. The printer and the reader share each table.

use eusim_core::platform::{Capabilities, Generation};

use crate::{
    Condition, DataType, DistancePipe, Instruction, MathFunction, Opcode, Options,
    PredicateControl, Register, SyncFunction, Systolic, TokenMode,
};

pub struct Names<T: 'static>(pub &'static [(T, &'static str)]);

impl<T: Copy + PartialEq> Names<T> {
    pub fn name(&self, value: T) -> Option<&'static str> {
        let found = self.0.iter().find(|(known, _)| *known == value);
        found.map(|(_, name)| *name)
    }

    /// The name of `value`, for a table that lists every case.
    pub fn of(&self, value: T) -> &'static str {
        self.name(value).unwrap_or("?")
    }

    pub fn value(&self, name: &str) -> Option<T> {
        let found = self.0.iter().find(|(_, known)| *known == name);
        found.map(|(value, _)| *value)
    }

    pub fn list(&self) -> String {
        let names = self.0.iter().map(|(_, name)| *name);
        let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        names.join(", ")
    }
}

/// Mesa's two syntaxes and Intel's, under the names of the libraries that print them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// Mesa's syntax up to 26.1: `add(8) g2<1>D g3<8,8,1>D 1D { align1 1Q };`.
    Brw,
    /// Mesa's syntax from 26.2 on: `add (8) r2:d r3:d 1:d`.
    Gen,
    /// Intel's syntax: `add (8|M0) r2.0<1>:d r3.0<1;1,0>:d 1:d`.
    Iga,
}

/// What follows an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Bare,
    /// A destination and this many sources.
    Compute(usize),
    Sync,
    Wait,
    /// `JIP:`, and `UIP:` too if true.
    Branch(bool),
    Call,
    Return,
    Send,
}

#[derive(Clone, Copy)]
pub struct Mnemonic {
    pub name: &'static str,
    /// The opcode, with a placeholder for any function, table or shape that it carries.
    pub opcode: Opcode,
    pub form: Form,
    pub exists: fn(&Capabilities) -> bool,
}

const fn op(name: &'static str, opcode: Opcode, form: Form) -> Mnemonic {
    Mnemonic {
        name,
        opcode,
        form,
        exists: |_| true,
    }
}

impl Mnemonic {
    const fn only(self, exists: fn(&Capabilities) -> bool) -> Self {
        Self { exists, ..self }
    }

    pub fn of(opcode: Opcode) -> Self {
        let kind = |opcode| {
            let is_shared = matches!(opcode, Opcode::Dpas(shape) if shape.is_shared);
            (std::mem::discriminant(&opcode), is_shared)
        };
        let found = MNEMONICS
            .iter()
            .find(|known| kind(known.opcode) == kind(opcode));
        *found.unwrap_or(&MNEMONICS[0])
    }
}

const UNARY: Form = Form::Compute(1);
const BINARY: Form = Form::Compute(2);
pub const TERNARY: Form = Form::Compute(3);
const JIP: Form = Form::Branch(false);
const JIP_UIP: Form = Form::Branch(true);
const SYSTOLIC: Systolic = Systolic {
    depth: 8,
    repeat: 1,
    element_bits: [8; 2],
    is_shared: false,
};
const SHARED_SYSTOLIC: Systolic = Systolic {
    is_shared: true,
    ..SYSTOLIC
};

pub const MNEMONICS: &[Mnemonic] = &[
    op("illegal", Opcode::Illegal, Form::Bare),
    op("nop", Opcode::Nop, Form::Bare),
    op("sync", Opcode::Sync(SyncFunction::Nop), Form::Sync)
        .only(|caps| caps.has_software_scoreboard),
    op("wait", Opcode::Wait, Form::Wait).only(|caps| !caps.has_software_scoreboard),
    op("mov", Opcode::Mov, UNARY),
    op("movi", Opcode::Movi, BINARY),
    op("smov", Opcode::Smov, BINARY),
    op("sel", Opcode::Sel, BINARY),
    op("csel", Opcode::Csel, TERNARY),
    op("not", Opcode::Not, UNARY),
    op("and", Opcode::And, BINARY),
    op("or", Opcode::Or, BINARY),
    op("xor", Opcode::Xor, BINARY),
    op("bfn", Opcode::Bfn(0), TERNARY).only(|caps| caps.has_bfn),
    op("shr", Opcode::Shr, BINARY),
    op("shl", Opcode::Shl, BINARY),
    op("asr", Opcode::Asr, BINARY),
    op("ror", Opcode::Ror, BINARY).only(|caps| caps.has_rotate),
    op("rol", Opcode::Rol, BINARY).only(|caps| caps.has_rotate),
    op("cmp", Opcode::Cmp, BINARY),
    op("cmpn", Opcode::Cmpn, BINARY),
    op("bfrev", Opcode::Bfrev, UNARY),
    op("bfe", Opcode::Bfe, TERNARY),
    op("bfi1", Opcode::Bfi1, BINARY),
    op("bfi2", Opcode::Bfi2, TERNARY),
    op("lzd", Opcode::Lzd, UNARY),
    op("fbh", Opcode::Fbh, UNARY),
    op("fbl", Opcode::Fbl, UNARY),
    op("cbit", Opcode::Cbit, UNARY),
    op("add", Opcode::Add, BINARY),
    op("add3", Opcode::Add3, TERNARY).only(|caps| caps.has_add3),
    op("addc", Opcode::Addc, BINARY),
    op("subb", Opcode::Subb, BINARY),
    op("avg", Opcode::Avg, BINARY),
    op("sad2", Opcode::Sad2, BINARY).only(|caps| caps.has_vector_opcodes),
    op("sada2", Opcode::Sada2, BINARY).only(|caps| caps.has_vector_opcodes),
    op("mul", Opcode::Mul, BINARY),
    op("mac", Opcode::Mac, BINARY),
    op("mach", Opcode::Mach, BINARY),
    op("macl", Opcode::Macl, BINARY).only(|caps| caps.has_macl),
    op("mad", Opcode::Mad, TERNARY),
    op("madm", Opcode::Madm, TERNARY),
    op("frc", Opcode::Frc, UNARY),
    op("rndu", Opcode::Rndu, UNARY),
    op("rndd", Opcode::Rndd, UNARY),
    op("rnde", Opcode::Rnde, UNARY),
    op("rndz", Opcode::Rndz, UNARY),
    op("srnd", Opcode::Srnd, BINARY).only(|caps| caps.has_srnd),
    op("line", Opcode::Line, BINARY).only(|caps| caps.has_vector_opcodes),
    op("pln", Opcode::Pln, BINARY).only(|caps| caps.has_vector_opcodes),
    op("lrp", Opcode::Lrp, TERNARY).only(|caps| caps.has_vector_opcodes),
    op("dp2", Opcode::Dp2, BINARY).only(|caps| caps.has_vector_opcodes),
    op("dp3", Opcode::Dp3, BINARY).only(|caps| caps.has_vector_opcodes),
    op("dp4", Opcode::Dp4, BINARY).only(|caps| caps.has_vector_opcodes),
    op("dph", Opcode::Dph, BINARY).only(|caps| caps.has_vector_opcodes),
    op("dp4a", Opcode::Dp4a, TERNARY).only(|caps| caps.has_dp4a),
    op("dpas", Opcode::Dpas(SYSTOLIC), TERNARY).only(|caps| caps.has_dpas),
    op("dpasw", Opcode::Dpas(SHARED_SYSTOLIC), TERNARY).only(|caps| caps.has_dpasw),
    op("math", Opcode::Math(MathFunction::Inv), BINARY),
    op("jmpi", Opcode::Jmpi, JIP),
    op("brd", Opcode::Brd, JIP),
    op("brc", Opcode::Brc, JIP_UIP),
    op("if", Opcode::If, JIP_UIP),
    op("else", Opcode::Else, JIP_UIP),
    op("endif", Opcode::Endif, JIP),
    op("while", Opcode::While, JIP),
    op("break", Opcode::Break, JIP_UIP),
    op("cont", Opcode::Cont, JIP_UIP),
    op("halt", Opcode::Halt, JIP_UIP),
    op("goto", Opcode::Goto, JIP_UIP),
    op("join", Opcode::Join, JIP),
    op("call", Opcode::Call, Form::Call),
    op("calla", Opcode::Calla, Form::Call),
    op("ret", Opcode::Ret, Form::Return),
    op("send", Opcode::Send, Form::Send),
    op("sendc", Opcode::Sendc, Form::Send),
    op("sends", Opcode::Sends, Form::Send).only(|caps| !caps.has_unified_send),
    op("sendsc", Opcode::Sendsc, Form::Send).only(|caps| !caps.has_unified_send),
];

/// Whether a `send` has two payloads and shows its extended descriptor.
pub fn is_split(opcode: Opcode, generation: Generation) -> bool {
    generation.caps().has_unified_send || matches!(opcode, Opcode::Sends | Opcode::Sendsc)
}

/// Whether a source's negation is a bitwise not.
pub fn is_logic(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::And | Opcode::Or | Opcode::Xor | Opcode::Not)
}

/// Whether the condition steers the instruction itself, and writes no flag.
pub fn has_embedded_condition(opcode: Opcode) -> bool {
    matches!(
        opcode,
        Opcode::Sel | Opcode::Csel | Opcode::If | Opcode::While
    )
}

#[rustfmt::skip]
pub const TYPES: Names<DataType> = {
    use DataType::*;
    Names(&[
        (Ub, "UB"), (B, "B"), (Uw, "UW"), (W, "W"), (Ud, "UD"), (D, "D"), (Uq, "UQ"), (Q, "Q"),
        (Hf, "HF"), (Bf, "BF"), (F, "F"), (Df, "DF"), (Nf, "NF"), (Uv, "UV"), (V, "V"), (Vf, "VF"),
        (Bf8, "BF8"), (Hf8, "HF8"), (Tf32, "TF32"),
    ])
};

#[rustfmt::skip]
pub const CONDITIONS: Names<Condition> = {
    use Condition::*;
    Names(&[
        (Zero, "z"), (NotZero, "nz"), (Greater, "g"), (GreaterOrEqual, "ge"), (Less, "l"),
        (LessOrEqual, "le"), (Overflow, "o"), (Unordered, "u"), (Zero, "e"), (NotZero, "ne"),
    ])
};

#[rustfmt::skip]
pub const PREDICATE_CONTROLS: Names<PredicateControl> = {
    use PredicateControl::*;
    Names(&[
        (Normal, ""), (AnyV, "anyv"), (AllV, "allv"), (Any, "any"), (All, "all"),
        (AnyH(2), "any2h"), (AnyH(4), "any4h"), (AnyH(8), "any8h"), (AnyH(16), "any16h"),
        (AnyH(32), "any32h"), (AllH(2), "all2h"), (AllH(4), "all4h"), (AllH(8), "all8h"),
        (AllH(16), "all16h"), (AllH(32), "all32h"),
        (Replicate(0), "x"), (Replicate(1), "y"), (Replicate(2), "z"), (Replicate(3), "w"),
    ])
};

#[rustfmt::skip]
pub const MATH_FUNCTIONS: Names<MathFunction> = {
    use MathFunction::*;
    Names(&[
        (Inv, "inv"), (Log, "log"), (Exp, "exp"), (Sqrt, "sqrt"), (Rsq, "rsq"), (Sin, "sin"),
        (Cos, "cos"), (Fdiv, "fdiv"), (Pow, "pow"), (IntDivBoth, "intdivmod"),
        (IntDivQuotient, "intdiv"), (IntDivRemainder, "intmod"), (Invm, "invm"), (Rsqrtm, "rsqrtm"),
    ])
};

#[rustfmt::skip]
pub const SYNC_FUNCTIONS: Names<SyncFunction> = {
    use SyncFunction::*;
    Names(&[
        (Nop, "nop"), (Allrd, "allrd"), (Allwr, "allwr"), (Flush, "flush"), (Fence, "fence"),
        (Bar, "bar"), (Host, "host"),
    ])
};

#[rustfmt::skip]
pub const PIPES: Names<DistancePipe> = {
    use DistancePipe::*;
    Names(&[
        (Inferred, ""), (All, "A"), (Float, "F"), (Int, "I"), (Long, "L"), (Math, "M"),
        (Scalar, "S"), (Inferred, "inferred"),
    ])
};

pub const TOKEN_MODES: Names<TokenMode> = Names(&[
    (TokenMode::Set, ""),
    (TokenMode::Source, ".src"),
    (TokenMode::Destination, ".dst"),
]);

#[rustfmt::skip]
pub const SHARED_FUNCTIONS: Names<u8> = Names(&[
    (0, "null"), (1, "ugml"), (2, "sampler"), (3, "gateway"), (4, "dp_sampler"), (5, "render"),
    (6, "urb"), (7, "thread_spawner"), (8, "rt accel"), (9, "const"), (10, "data"),
    (11, "pixel interp"), (12, "dp data 1"), (13, "tgm"), (14, "slm"), (15, "ugm"),
]);

/// What Mesa calls shared functions from 25.1 to 26.1, where that differs from
/// [`SHARED_FUNCTIONS`].
#[rustfmt::skip]
pub const RENAMED_SHARED_FUNCTIONS: Names<u8> = Names(&[
    (4, "hdc2"), (7, "ts/btd"), (9, "hdc:ro"), (10, "hdc0"), (12, "hdc1"),
]);

#[rustfmt::skip]
pub const GEN_SHARED_FUNCTIONS: Names<u8> = Names(&[
    (0, "null"), (2, "smpl"), (3, "gtwy"), (4, "hdc2"), (5, "render"), (6, "urb"), (7, "ts"),
    (7, "btd"), (8, "rtaccel"), (9, "hdc_ro"), (10, "hdc0"), (11, "pi"), (12, "hdc1"), (13, "tgm"),
    (14, "slm"), (15, "ugm"),
]);

#[rustfmt::skip]
pub const GEN_CONDITIONS: Names<Condition> = {
    use Condition::*;
    Names(&[
        (Zero, "eq"), (NotZero, "ne"), (Greater, "gt"), (GreaterOrEqual, "ge"), (Less, "lt"),
        (LessOrEqual, "le"), (Overflow, "ov"), (Unordered, "un"),
    ])
};

#[rustfmt::skip]
pub const GEN_MATH_FUNCTIONS: Names<MathFunction> = {
    use MathFunction::*;
    Names(&[
        (Inv, "inv"), (Log, "log"), (Exp, "exp"), (Sqrt, "sqt"), (Rsq, "rsq"), (Sin, "sin"),
        (Cos, "cos"), (Fdiv, "fdiv"), (Pow, "pow"), (IntDivBoth, "intdiv_qr"),
        (IntDivQuotient, "intdiv_q"), (IntDivRemainder, "intdiv_r"), (Invm, "invm"),
        (Rsqrtm, "rsqrtm"),
    ])
};

/// The field of the options that a word sets.
pub fn option<'a>(options: &'a mut Options, word: &str) -> Option<&'a mut bool> {
    Some(match word {
        "align16" | "Align16" => &mut options.align16,
        "compacted" | "Compacted" => &mut options.compacted,
        "AccWrEnable" | "AccWrEn" => &mut options.acc_write,
        "BranchCtrl" => &mut options.branch_control,
        "NoDDClr" => &mut options.no_dd_clear,
        "NoDDChk" => &mut options.no_dd_check,
        "breakpoint" | "Breakpoint" => &mut options.breakpoint,
        "atomic" | "Atomic" => &mut options.atomic,
        "switch" | "Switch" => &mut options.switch,
        _ => return None,
    })
}

pub const CHANNELS: [char; 4] = ['x', 'y', 'z', 'w'];

/// The channels of a four-bit mask.
pub fn channels(mask: u32) -> String {
    let set = (0..4).filter(|channel| mask >> channel & 1 != 0);
    set.map(|channel| CHANNELS[channel]).collect()
}

/// The kinds of architecture register, by the high four bits of their numbers.
#[rustfmt::skip]
pub const ARF_KINDS: Names<u8> = Names(&[
    (0x10, "a"), (0x20, "acc"), (0x30, "f"), (0x40, "mask"), (0x60, "s"), (0x70, "sr"),
    (0x80, "cr"), (0x90, "n"), (0xb0, "tdr"), (0xc0, "tm"), (0x40, "ce"),
]);

/// An architecture register's number.
pub fn arf_number(register: Register) -> Option<u8> {
    Some(match register {
        Register::Grf(_) => return None,
        Register::Null => 0,
        Register::Address => 0x10,
        Register::Accumulator(index) => 0x20 | index,
        Register::Flag(index) => 0x30 | index,
        Register::ChannelEnable => 0x40,
        Register::Scalar => 0x60,
        Register::State(index) => 0x70 | index,
        Register::Control => 0x80,
        Register::Notification(index) => 0x90 | index,
        Register::Ip => 0xa0,
        Register::ThreadDependency => 0xb0,
        Register::Timestamp => 0xc0,
        Register::OtherArf(number) => number,
    })
}

/// Whether Mesa 25.0 prints the destination as the architecture register with the GRF's number,
/// as it does for Gen11's three-source instructions: g21 as `a5`, and g0 to g15 all as `null`.
pub fn misprints_destination(instruction: &Instruction, generation: Generation) -> bool {
    generation == Generation::Gen11
        && !instruction.options.align16
        && Mnemonic::of(instruction.opcode).form == TERNARY
}

/// Whether Mesa 25.0 prints a distance in the scalar pipe with no letter. Its compiler leaves
/// the pipe to be inferred only beside a token, so the two cases can be told apart.
pub fn misprints_scalar_pipe(instruction: &Instruction, generation: Generation) -> bool {
    generation.caps().has_scalar_register && instruction.swsb.token.is_none()
}
