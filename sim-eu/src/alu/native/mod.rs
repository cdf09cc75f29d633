//! Host code: the arithmetic of a kernel that has run for long, compiled for x86-64 with AVX2.
//!
//! A lane loop finds its operands and its mask anew each time, which costs more than the arithmetic.
//! Host code has them built in. It leaves every byte of the register file as the lane loops would,
//! so nothing depends on when a kernel is compiled. A step that has no [`Form`](super::form::Form)
//! becomes a call of its lane loop.
//!
//! A kernel is compiled once it has run for about as long as compiling it takes. An operation's
//! meaning is written once: run on numbers it is a lane loop, and run on symbols it records a
//! formula for the host code. Steps on 64-bit lanes have no formula. Other hosts, and those that
//! forbid new executable memory, keep the loops.

mod assembler;
mod instructions;
mod operands;
mod vectors;

use std::ops::Range;

use dynasmrt::ExecutableBuffer;
use dynasmrt::mmap::MutableBuffer;
use eusim_isa::Instruction;

use self::assembler::Assembler;
use super::Step;
use crate::block::LaneEnables;
use crate::code::Code;

/// An ALU instruction to compile, which has at least one step.
pub(crate) struct Compiled<'a> {
    pub instruction: &'a Instruction,
    pub enables: LaneEnables,
    /// The number of the first compiled instruction after this one's block.
    pub block_end: u32,
}

pub(crate) struct HostCode {
    _buffer: ExecutableBuffer,
    /// The address of the buffer's first byte.
    start: usize,
    /// For each instruction: where its code starts, and its [`Compiled::block_end`].
    entries: Box<[(u32, u32)]>,
    /// The lane loops that the code calls.
    steps: Box<[Step]>,
    /// The end of the register bytes that the code reads or writes.
    reach: usize,
}

/// What host code passes on to [`call_step`].
struct Frame<'a> {
    steps: &'a [Step],
    file: *mut [u8],
}

/// The code at the buffer's start. It takes the register file, the execution mask, the frame, and
/// the address of the first instruction's code.
type Enter = unsafe extern "C" fn(*mut u8, u32, &Frame, *const u8);

extern "C" fn call_step(frame: &Frame, index: u32, mask: u32) {
    // SAFETY: `HostCode::run` has given up its reference to the file, and the code waits here.
    frame.steps[index as usize](unsafe { &mut *frame.file }, mask);
}

impl HostCode {
    /// Compiles for the floating-point modes of `control`, a value of cr0. Under any other value,
    /// floats take their lane loops. Gives `None` if the host cannot run such code, or forbids it.
    pub fn new<'a>(
        code: &Code,
        instructions: impl Iterator<Item = Compiled<'a>>,
        control: u32,
    ) -> Option<Self> {
        if !cfg!(unix) || !eusim_core::host::has_wide_vectors() {
            return None;
        }
        let (mut assembler, mut entries) = (Assembler::new(control), Vec::new());
        for own in instructions {
            entries.push((assembler.offset(), own.block_end));
            let steps = super::steps_of(own.instruction, code).ok()?;
            assembler.instruction(own.enables, steps.into_parts());
            if own.block_end as usize == entries.len() {
                assembler.leave();
            }
        }
        let (bytes, steps, reach) = assembler.finish();
        let mut buffer = MutableBuffer::new(bytes.len()).ok()?;
        buffer.set_len(bytes.len());
        buffer.copy_from_slice(&bytes);
        let buffer = buffer.make_exec().ok()?;
        Some(Self {
            start: buffer.as_ptr().expose_provenance(),
            _buffer: buffer,
            entries: entries.into(),
            steps: steps.into(),
            reach,
        })
    }

    /// Runs the compiled instructions with these `numbers`, if they are the rest of a block.
    /// Returns whether they are.
    #[inline(always)]
    pub fn run(&self, numbers: &Range<u32>, active: u32, file: &mut [u8]) -> bool {
        let Some(&(offset, end)) = self.entries.get(numbers.start as usize) else {
            return false;
        };
        if end != numbers.end || file.len() < self.reach {
            return false;
        }
        let (start, steps) = (
            std::ptr::with_exposed_provenance::<u8>(self.start),
            &*self.steps,
        );
        let frame = Frame { steps, file };
        // SAFETY: the buffer starts with an `Enter`, and `offset` is that of an instruction's code.
        // The host has AVX2 and FMA. The code touches no memory but the first `reach` bytes of the
        // file, its constants and the stack.
        unsafe {
            let enter = std::mem::transmute::<*const u8, Enter>(start);
            enter(
                frame.file.cast(),
                active,
                &frame,
                start.add(offset as usize),
            );
        }
        true
    }
}
