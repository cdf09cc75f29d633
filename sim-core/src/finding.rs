//! Faults that a checked run finds in the simulated program or its state.

use std::fmt;
use std::ops::Range;

use serde::{Serialize, Serializer};

use crate::layout::Layout;
use crate::size::Bytes;
use crate::state::{SimdWidth, Stage};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The name of the code that `offset` is in. Empty for a fault of the whole dispatch.
    pub kernel: String,
    /// The code of the kind of fault, which is stable across releases.
    pub code: &'static str,
    pub message: String,
    /// The faulty instruction's offset in its program. A fault of the state alone has none.
    pub offset: Option<Bytes>,
    pub instruction: Option<String>,
    /// The instruction's line, if the kernel has a line table.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<SourceLocation>,
    /// The name of the payload field concerned.
    pub field: Option<String>,
    /// The bytes of the payload concerned, which a register map marks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub payload: Option<PayloadBytes>,
    /// The first thread in which the fault happened.
    pub thread: Option<Witness>,
    /// The instructions that the value went through, up to the one that consumed it.
    pub path: Vec<Hop>,
    pub help: String,
    /// How often the fault happened.
    pub count: u64,
}

impl Finding {
    pub fn new(code: &'static str, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            kernel: String::new(),
            code,
            message: message.into(),
            offset: None,
            instruction: None,
            source: None,
            field: None,
            payload: None,
            thread: None,
            path: Vec::new(),
            help: help.into(),
            count: 1,
        }
    }

    /// Names the kernel, unless the finding has come from another.
    pub fn or_in_kernel(self, name: &str) -> Self {
        match self.kernel.is_empty() {
            true => self.in_kernel(name),
            false => self,
        }
    }

    pub fn in_kernel(self, name: &str) -> Self {
        let kernel = name.to_owned();
        Self { kernel, ..self }
    }
}

/// A line of a kernel's source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SourceLocation {
    pub file: String,
    pub line: u32,
    /// The line without its indentation, if the file's text is known.
    pub text: Option<String>,
}

/// Prints `FILE:LINE`, without any control character that a stranger's binary has in the name.
impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}",
            self.file.replace(char::is_control, " "),
            self.line
        )
    }
}

/// Where a fault is in a thread's payload. Bytes count from the start of the register file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PayloadBytes {
    /// The stage and the width whose layout the bytes are in.
    pub stage: Stage,
    #[serde(serialize_with = "as_lanes")]
    pub simd: SimdWidth,
    /// The bytes that the code reads, or overwrites, by mistake.
    pub read: Option<Range<Bytes>>,
    /// The bytes in which the dispatcher delivers what the code was meant to read.
    pub meant: Option<Range<Bytes>>,
}

fn as_lanes<S: Serializer>(simd: &SimdWidth, serializer: S) -> Result<S::Ok, S::Error> {
    simd.lanes().serialize(serializer)
}

impl PayloadBytes {
    pub fn new(layout: &Layout, read: Option<Range<usize>>, meant: Option<Range<usize>>) -> Self {
        let bytes = |span: Range<usize>| Bytes(span.start as u32)..Bytes(span.end as u32);
        Self {
            stage: layout.stage,
            simd: layout.simd,
            read: read.map(bytes),
            meant: meant.map(bytes),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Hop {
    pub stage: Stage,
    pub offset: Bytes,
    pub instruction: String,
}

/// A thread, and perhaps one lane of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Witness {
    pub stage: Stage,
    /// A compute group's ID. In a draw, the group's number within its stage, and then for a
    /// fragment thread the X and Y of its first pixel.
    pub group: [u32; 3],
    /// The thread's number within its group.
    pub thread: u32,
    pub lane: Option<u8>,
}

impl fmt::Display for Witness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.group;
        if let Some(lane) = self.lane {
            write!(f, "lane {lane} of ")?;
        }
        match self.stage {
            Stage::Cs => write!(f, "thread {} of group ({x}, {y}, {z})", self.thread),
            Stage::Fs => write!(f, "fs thread {x}, which starts at pixel ({y}, {z})"),
            Stage::Task | Stage::Mesh => {
                write!(f, "thread {} of {} group {x}", self.thread, self.stage)
            }
            Stage::Tcs => write!(f, "instance {} of tcs thread {x}", self.thread),
            stage => write!(f, "{stage} thread {x}"),
        }
    }
}
