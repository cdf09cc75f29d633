//! Fetching a thread's code through its subslice's instruction cache.
//!
//! A thread that reaches a line asks for those after it, as far as the prefetch goes. To spare the
//! host a lookup for each line, a stream remembers a stretch of code in which it would neither miss
//! nor ask for anything.
//!
//! Lines stay until a driver invalidates the cache, and kernels are told apart by their code, not
//! their address.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use eusim_core::machine::InstructionCache;
use eusim_isa::Program;
use eusim_units::LINE;
use eusim_units::timing::{CodeLine, Cycle, MemoryPath, Response};

use super::sender::{Purpose, ResponseTag};

/// The most lines that a stream remembers on either side of its instruction pointer. They are far
/// fewer than the cache holds, so that it seldom evicts one meanwhile.
const REMEMBERED_LINES: u32 = 64;

/// Where a kernel's instructions lie in lines, by their real sizes.
pub(crate) struct CodeLines {
    hash: u32,
    /// The first instruction that ends in each line, and then the number of instructions.
    starts: Box<[u32]>,
}

impl CodeLines {
    pub fn of(program: &Program) -> Self {
        let (mut hasher, mut starts) = (Fnv::default(), Vec::new());
        for (index, (offset, instruction)) in (0..).zip(&program.instructions) {
            instruction.hash(&mut hasher);
            let line = (offset.get() + instruction.size() as usize - 1) / LINE;
            starts.resize(starts.len().max(line + 1), index);
        }
        starts.push(program.instructions.len() as u32);
        Self {
            hash: hasher.0,
            starts: starts.into(),
        }
    }

    fn count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    fn line_of(&self, instruction: u32) -> u32 {
        self.starts.partition_point(|&start| start <= instruction) as u32 - 1
    }

    fn line(&self, number: u32) -> CodeLine {
        let kernel = self.hash;
        CodeLine { kernel, number }
    }
}

/// The hash FNV-1a. Unlike the standard library's, it is the same in every release.
struct Fnv(u32);

impl Default for Fnv {
    fn default() -> Self {
        Self(0x811c_9dc5)
    }
}

impl Hasher for Fnv {
    fn write(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.0 = (self.0 ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        }
    }

    fn finish(&self) -> u64 {
        self.0.into()
    }
}

/// What one stream knows of its code's lines.
#[derive(Default)]
pub(super) struct Fetcher {
    /// The instructions that can issue without a look at the cache.
    pub fetched: Range<u32>,
    /// The lines that are known to be there.
    arrived: Range<u32>,
    /// The line up to which all from `arrived` on have been asked for.
    asked: u32,
}

impl Fetcher {
    /// Adds the instruction at `index` to [`Self::fetched`], and returns when it is there.
    pub fn fetch(
        &mut self,
        (lines, index): (&CodeLines, u32),
        cache: Option<&InstructionCache>,
        path: &mut MemoryPath<ResponseTag>,
        mut tag: ResponseTag,
        now: Cycle,
    ) -> Response {
        let line = lines.line_of(index);
        // A thread that has run past its kernel's end is about to fault.
        let Some(cache) = cache.filter(|_| line < lines.count()) else {
            self.fetched = 0..u32::MAX;
            return Response::At(now);
        };
        let ahead = cache.prefetch.0.div_ceil(LINE as u32);
        let remembered = REMEMBERED_LINES.min(cache.size.0 / LINE as u32 / 8);
        if !(self.arrived.start..=self.arrived.end).contains(&line) {
            (self.arrived, self.asked) = (line..line, line);
        }
        let mut response = Response::At(now);
        if line == self.arrived.end {
            response = path.fetch_code(lines.line(line), now, tag);
            self.arrived.end += 1;
        }
        self.arrived.start = self.arrived.start.max(line.saturating_sub(remembered));
        let horizon = (line + 1 + ahead).min(lines.count());
        while self.arrived.end < (horizon + remembered).min(lines.count())
            && path.has_code(lines.line(self.arrived.end), now)
        {
            self.arrived.end += 1;
        }
        tag.purpose = Purpose::Prefetch;
        for number in self.asked.max(self.arrived.end)..horizon {
            path.prefetch_code(lines.line(number), now, tag);
        }
        self.asked = self.asked.max(horizon);
        // The next look is at the first line from which the prefetch reaches one that has not arrived.
        let next_look = match self.arrived.end {
            end if end == lines.count() => end,
            end => end.saturating_sub(ahead).max(line + 1),
        };
        self.fetched = lines.starts[self.arrived.start as usize]..lines.starts[next_look as usize];
        response
    }
}
