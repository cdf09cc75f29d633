//! The execution unit: what an instruction does and, separately, when it issues.
//!
//! A thread's registers of every kind are one byte array, so an operand is an offset. Loading a
//! kernel lowers each instruction to a few *steps*: lane loops specialised by type, width and
//! region. An instruction that cannot be lowered is an error when a thread reaches it.
//!
//! `Thread` is the one body of functional, timed and checked runs, and a checker is an observer
//! that it calls first. Arithmetic and branches concern no other thread, so a thread executes them
//! in long runs ahead of the clock, and the timing model then issues what it executed. All else
//! executes at the cycle in which it issues. A run of such instructions with no branch is a
//! *block*: its steps lie end to end, and the thread's state is brought up to date once for all of
//! them.
//!
//! A fused pair is timed as one EU. Its two threads run ahead each on its own, and
//! `timing/lockstep.rs` merges what they executed into one stream of instructions, with one
//! scoreboard.
//!
//! Execution differs from the hardware's in these ways:
//!
//! | Subject | In eusim |
//! |---|---|
//! | Math unit | Within the hardware's stated error, not bit for bit |
//! | `invm`, `rsqrtm`, `madm` | No extra exponent bits; operands that would need them take the early exit with the exact result |
//! | `dpas` on floats | Each of the eight stages rounds once, to nearest, and keeps denormals |
//! | Integer accumulator | As wide as its type; `mach` and `macl` compute the whole product themselves, except by an immediate zero, where they yield that of the `mul` before them |
//! | Missing scoreboard annotations | Instructions take effect in program order, so they change the timing and not the result |
//! | Fused EUs | Each thread executes only its own path, so a NoMask instruction never runs for a thread that is off. Only the timing is the pair's. |
//! | Cache controls and flushes | They change only the time: memory is always coherent after a commit |
//!
//! These are errors when a thread reaches them:
//!
//! - `bf8`, `hf8` or `tf32` outside conversions, `srnd` and `dpas`;
//! - `dpas` on single bits;
//! - a send or a branch with an indirect operand;
//! - coarse pixel LOD compensation beside a descriptor in a0.
//!
//! eusim assumes that an overflow gives NaN in a conversion to `hf8`, and infinity in `srnd`. `brd`
//! and `brc` follow Ivy Bridge's manual.

mod alu;
mod block;
mod code;
mod dpasw;
mod error;
mod features;
mod flags;
mod flow;
mod kernel;
mod observer;
mod pipeline;
mod registers;
mod send;
mod thread;
pub mod timing;

pub use error::Fault;
pub use flags::Predication;
pub use kernel::Kernel;
pub use observer::{LanesOn, Observer, ThreadObserver, ThreadStart};
pub use pipeline::{Call, Pipeline};
pub use registers::Registers;
pub use send::{Ports, Sent};
pub use thread::{Context, Launch, Outcome, Thread};
