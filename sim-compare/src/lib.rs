//! Holds one run of a dispatch against another: a bad one against a good one, or rebound code against
//! the code as compiled.
//!
//! Many dispatches differ only in where their buffers lie, or in garbage. If the output really
//! differs, threads are traced, and the wrong value is followed back to where it began.
//!
//! A comparison has these limits:
//!
//! - No instruction is named beyond a thread's first 262,144 instructions or 16 million values, or
//!   in a dispatch that spawns bindless shaders.
//! - A dispatch counts as hung if no thread ends for 256 times the instructions of the longest good
//!   dispatch, and at least 2,097,152. `instruction_limit` overrides that.
//! - Each input first runs untimed, once or twice.

mod buffers;
mod by_output;
mod census;
mod code;
mod comparison;
pub mod dispatch;
mod findings;
mod first_value;
mod images;
mod locate;
mod lockstep;
mod operands;
mod output;
mod pair;
mod payload;
pub mod rebound;
mod recompiled;
mod results;
mod state;
mod summary;
mod suspect;
pub mod target;
mod tolerance;
mod trace;
mod walk;

pub use comparison::{
    Cause, CodeChange, Comparison, Difference, FirstValue, Line, Output, Setting, Value,
};
use dispatch::Executed;
use output::Verdict;
pub use pair::Pair;
pub use results::{DifferenceCause, DifferingOutput, Results, ValueDifference, ValuePlace};
pub use summary::{Summary, hash};

impl Comparison {
    /// Compares the outputs of a pair of dispatches, and records where they round or differ.
    pub fn examine(&mut self, dispatches: Pair<&Executed>) {
        let alignments = code::Alignments::new(dispatches);
        match output::compare(dispatches, &alignments, self.rounded.is_some()) {
            Verdict::Same => {}
            Verdict::Rounded => self.rounded = self.rounded.or(Some(dispatches.bad.number)),
            Verdict::Differs(output, target) => {
                self.difference = Some(locate::locate(dispatches, &alignments, output, target));
            }
        }
    }
}
