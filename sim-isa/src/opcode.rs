//! Operations, apart from any generation's numbers for them.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Opcode {
    Illegal,
    Nop,
    Sync(SyncFunction),
    Wait,
    Mov,
    Movi,
    /// A `mov` in only those channels whose bit is set in the immediate src1.
    Smov,
    Sel,
    Csel,
    Not,
    And,
    Or,
    Xor,
    /// Any boolean function of three sources, by its truth table, which is indexed by `src0 | src1
    /// << 1 | src2 << 2`.
    Bfn(u8),
    Shr,
    Shl,
    Asr,
    Ror,
    Rol,
    Cmp,
    Cmpn,
    Bfrev,
    Bfe,
    Bfi1,
    Bfi2,
    Lzd,
    Fbh,
    Fbl,
    Cbit,
    Add,
    Add3,
    Addc,
    Subb,
    Avg,
    Sad2,
    Sada2,
    Mul,
    Mac,
    Mach,
    Macl,
    Mad,
    Madm,
    Frc,
    Rndu,
    Rndd,
    Rnde,
    Rndz,
    /// Rounds src0 to a narrower float, with the random bits of src1.
    Srnd,
    Line,
    Pln,
    Lrp,
    Dp2,
    Dp3,
    Dp4,
    Dph,
    Dp4a,
    Dpas(Systolic),
    Math(MathFunction),
    Jmpi,
    Brd,
    Brc,
    If,
    Else,
    Endif,
    While,
    Break,
    Cont,
    Halt,
    Goto,
    Join,
    Call,
    Calla,
    Ret,
    /// A message. From Gen12 on, every `send` has two payloads, as `sends` had before.
    Send,
    Sendc,
    Sends,
    Sendsc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SyncFunction {
    Nop,
    Allrd,
    Allwr,
    Flush,
    Fence,
    Bar,
    Host,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MathFunction {
    Inv,
    Log,
    Exp,
    Sqrt,
    Rsq,
    Sin,
    Cos,
    Fdiv,
    Pow,
    /// The quotient, and the remainder in the registers after it.
    IntDivBoth,
    IntDivQuotient,
    IntDivRemainder,
    Invm,
    Rsqrtm,
}

/// The shape of a `dpas`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Systolic {
    pub depth: u8,
    pub repeat: u8,
    /// The bits in an element of src1 and of src2, which can be fewer than their types have.
    pub element_bits: [u8; 2],
    /// `dpasw`: two threads each hold half of src2.
    pub is_shared: bool,
}

impl Systolic {
    /// How many products each stage adds to a sum: as many as a dword holds, up to eight.
    pub fn terms_per_stage(self) -> usize {
        let [weights, activations] = self.element_bits.map(usize::from);
        (32 / weights.max(activations).max(1)).min(8)
    }

    /// The bytes of src2 that a thread holds. `dpasw` splits src2 between two threads in whole
    /// registers.
    pub fn activation_bytes(self) -> usize {
        let terms = usize::from(self.depth) * self.terms_per_stage();
        let whole = usize::from(self.repeat) * terms * usize::from(self.element_bits[1]) / 8;
        if self.is_shared {
            32 * whole.div_ceil(64)
        } else {
            whole
        }
    }
}
