//! `dpasw`: two neighbouring threads of a group each hold half of src2.

use std::ops::Range;

use eusim_isa::{Instruction, Location, Register, Source, Systolic};

use crate::alu::{self, Step};
use crate::code::Code;
use crate::error::Fault;
use crate::registers::{GRFS, TEMPORARIES};

/// The bytes of four registers: the most of src2 that one thread contributes.
const HALF: usize = 128;
/// How many commits a thread waits for its neighbour's `dpasw` before it faults.
const MAX_ATTEMPTS: u32 = 1 << 18;

/// A thread's group, and the thread's index within the group.
pub(crate) type ThreadInGroup = (usize, u32);

/// The halves of src2 that wait to be taken, oldest first, each with the thread that it is for.
#[derive(Default)]
pub(crate) struct Exchange(Vec<(ThreadInGroup, [u8; HALF])>);

pub(crate) struct Dpasw {
    half: Range<usize>,
    /// The multiplication, which expects the whole of src2 at the start of the temporaries.
    step: Step,
}

impl Dpasw {
    pub fn new(code: &Code, instruction: &Instruction, shape: Systolic) -> Result<Self, Fault> {
        let step = alu::lower(instruction, code)?;
        let (Some(step), Some(Source::Register(source))) = (step, instruction.src[2]) else {
            return Err(Fault::MissingOperand);
        };
        let Location::Direct {
            register: Register::Grf(number),
            byte,
        } = source.location
        else {
            return Err(Fault::MissingOperand);
        };
        let start = GRFS + 32 * usize::from(number) + usize::from(byte);
        let half = start..start + shape.activation_bytes();
        match half.end <= GRFS + code.grf_bytes.get() {
            true => Ok(Self { half, step }),
            false => Err(Fault::BeyondRegisters),
        }
    }

    /// Runs the `dpasw` if the neighbour's half has arrived, and returns whether it ran. `waited`
    /// counts the thread's attempts.
    pub fn run(
        &self,
        file: &mut [u8],
        mask: u32,
        (group, thread): ThreadInGroup,
        waited: &mut u32,
        exchange: &mut Exchange,
    ) -> Result<bool, Fault> {
        let size = self.half.len();
        if *waited == 0 {
            let mut half = [0; HALF];
            half[..size].copy_from_slice(&file[self.half.clone()]);
            exchange.0.push(((group, thread ^ 1), half));
        }
        let Some(found) = exchange.0.iter().position(|&(to, _)| to == (group, thread)) else {
            *waited += 1;
            return if *waited < MAX_ATTEMPTS {
                Ok(false)
            } else {
                Err(Fault::Unpaired)
            };
        };
        let (own, other) = (thread as usize % 2, 1 - thread as usize % 2);
        file.copy_within(self.half.clone(), TEMPORARIES + own * size);
        file[TEMPORARIES + other * size..][..size]
            .copy_from_slice(&exchange.0.remove(found).1[..size]);
        (self.step)(file, mask);
        *waited = 0;
        Ok(true)
    }
}
