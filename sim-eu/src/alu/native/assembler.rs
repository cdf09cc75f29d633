//! The frame of host code: how it is entered and left, its calls of lane loops, and its constants.
//!
//! | Host register | Holds |
//! |---|---|
//! | `rbx` | The register file |
//! | `r12d` | The execution mask |
//! | `r13` | The [`Frame`](super::Frame) |
//! | `ebp` | The lanes that are on for this instruction, where it needs them |
//! | `ymm0` to `ymm3` | A step's results, in *chunks* of eight lanes |
//! | `ymm4` to `ymm11` | Values on the way to a chunk's result |
//! | `ymm12` to `ymm15` | The execution mask by chunk, in the top bit of each lane |

use std::collections::BTreeMap;

use dynasmrt::x64::X64Relocation;
use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi, VecAssembler};

use super::instructions::Detour;
use crate::alu::Step;

/// Adds x86-64 instructions to an [`Assembler`].
macro_rules! emit {
    ($assembler:expr; $($code:tt)*) => {
        dynasmrt::dynasm!($assembler.code; .arch x64; $($code)*)
    };
}

pub(super) use emit;

/// A `ymm` register, by its number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Vector(pub u8);

impl Vector {
    /// The register of a chunk's result.
    pub fn of_result(chunk: usize) -> Self {
        Self(chunk as u8)
    }

    /// The register of a chunk of the execution mask.
    pub fn of_channels(chunk: usize) -> Self {
        Self(12 + chunk as u8)
    }
}

impl From<Vector> for u8 {
    fn from(vector: Vector) -> Self {
        vector.0
    }
}

/// The lanes of a chunk.
pub(super) const CHUNK: usize = 8;
/// A register that holds nothing from one load, operator or store to the next.
pub(super) const SPARE: Vector = Vector(11);

pub(super) struct Assembler {
    pub code: VecAssembler<X64Relocation>,
    /// The value of cr0 that the code is for.
    pub control: u32,
    pub detours: Vec<Detour>,
    constants: BTreeMap<[u32; CHUNK], DynamicLabel>,
    steps: Vec<Step>,
    reach: usize,
}

impl Assembler {
    /// Starts the code with its [`Enter`](super::Enter).
    pub fn new(control: u32) -> Self {
        let mut own = Self {
            code: VecAssembler::new(0),
            control,
            detours: Vec::new(),
            constants: BTreeMap::new(),
            steps: Vec::new(),
            reach: 0,
        };
        emit!(own; push rbx; push rbp; push r12; push r13);
        emit!(own; mov rbx, rdi; mov r12d, esi; mov r13, rdx);
        own.spread_execution_mask();
        emit!(own; jmp rcx);

        // A step's number is in esi. With the return address, the stack is aligned for a call.
        let call_step = super::call_step as *const () as i64;
        emit!(own; ->call_step:; vzeroupper; mov rdi, r13; mov edx, ebp);
        emit!(own; mov rax, QWORD call_step; call rax);
        own.spread_execution_mask();
        emit!(own; ret);
        own
    }

    fn spread_execution_mask(&mut self) {
        emit!(self; vmovd xmm4, r12d; vpbroadcastd ymm4, xmm4);
        for chunk in 0..4 {
            self.spread(Vector::of_channels(chunk), Vector(4), chunk);
        }
    }

    /// Gives each lane of a chunk its bit of a mask, as its top bit. Each lane of `from` has the mask.
    pub fn spread(&mut self, to: Vector, from: Vector, chunk: usize) {
        let shifts = self.vector(std::array::from_fn(|lane| {
            (31 - CHUNK * chunk - lane) as u32
        }));
        emit!(self; vpsllvd Ry(to), Ry(from), [=>shifts]);
    }

    pub fn offset(&self) -> u32 {
        self.code.offset().0 as u32
    }

    /// The address of a constant vector.
    pub fn vector(&mut self, lanes: [u32; CHUNK]) -> DynamicLabel {
        let label = self.constants.entry(lanes);
        *label.or_insert_with(|| self.code.new_dynamic_label())
    }

    /// The address of a vector that has all ones in some lanes, and zeros in the rest.
    pub fn lane_mask(&mut self, has_ones: impl Fn(usize) -> bool) -> DynamicLabel {
        self.vector(std::array::from_fn(|lane| {
            u32::from(has_ones(lane)).wrapping_neg()
        }))
    }

    /// Copies some lanes of [`SPARE`]. dynasm 5.1 encodes the blends with an immediate wrongly.
    pub fn take_from_spare(&mut self, to: Vector, is_taken: impl Fn(usize) -> bool) {
        let taken = self.lane_mask(is_taken);
        emit!(self; vpxor Ry(SPARE), Ry(SPARE), Ry(to); vpand Ry(SPARE), Ry(SPARE), [=>taken]);
        emit!(self; vpxor Ry(to), Ry(to), Ry(SPARE));
    }

    /// The displacement from `rbx` of `length` bytes at `at`. Every access to the register file
    /// takes its displacement from here, which makes [`HostCode::run`](super::HostCode::run) safe.
    pub fn in_file(&mut self, at: usize, length: usize) -> i32 {
        self.reach = self.reach.max(at + length);
        at as i32
    }

    /// Calls a lane loop, with the mask in `ebp`.
    pub fn call(&mut self, step: Step) {
        emit!(self; mov esi, self.steps.len() as i32; call ->call_step);
        self.steps.push(step);
    }

    pub fn leave(&mut self) {
        emit!(self; vzeroupper; pop r13; pop r12; pop rbp; pop rbx; ret);
    }

    /// Gives the code, the lane loops that it calls, and the end of the register bytes that it uses.
    pub fn finish(mut self) -> (Vec<u8>, Vec<Step>, usize) {
        for detour in std::mem::take(&mut self.detours) {
            self.detour(detour);
        }
        emit!(self; .align 32);
        for (lanes, label) in self.constants {
            emit!(self; =>label; .bytes bytemuck::bytes_of(&lanes));
        }
        let bytes = self.code.finalize().expect("every label has been placed");
        (bytes, self.steps, self.reach)
    }
}
