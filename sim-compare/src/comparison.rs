//! What a comparison of two runs comes to.
//!
//! In JSON this is the `against` object. A *pair* is an object with `good` and `bad`.
//!
//! | Object | Keys |
//! |---|---|
//! | `against` | `compared`, a count; `difference`; `unpaired`, a pair of lists; the dispatches `missing` and `rounded`, or null |
//! | `difference` | The pairs `dispatch` and `kernel`; `stage`, `output`, `state`, `payload`, `code`, `first` |
//! | `output` | `kind`: `stop` with `message`; `pixel` with `image`, `pixel`, `layer`, `sample`, `values`, `count`; or `memory` with `address`, `offset`, `values`, `count` |
//! | `state`, `payload` | Lists of `name`, `good`, `bad` |
//! | `code` | Pairs of `offset` and `instruction`, null on a side that lacks one. Null if the kernel was compiled differently. |
//! | `first` | `cause`, `thread`, `at`, `good_at`; `values`, a pair of `bits`, `type` and `text`; `sources`, a pair of lists of fields |
//!
//! `cause` says what the instruction does:
//!
//! - `other-source`, `other-destination`, `other-operation`: it differs in that part.
//! - `other-payload`, `other-input`: it gets another value from the same field, or from memory, a
//!   sampler or the thread's state.
//! - `overwrite`: it destroys a needed value.
//! - `other-path`, `stop`: the thread then diverges, or it faults or hangs.

use std::fmt;

use eusim_core::finding::{Hop, PayloadBytes, Witness};
use eusim_core::size::Bytes;
use eusim_core::state::Stage;
use eusim_isa::{DataType, InstIndex, Program};
use serde::Serialize;

use super::pair::Pair;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    /// The pairs of dispatches that were compared, the differing one included.
    pub compared: u64,
    pub difference: Option<Difference>,
    /// The program's first dispatch in the good run that comes after the bad run's end.
    pub missing: Option<u64>,
    /// The dispatches before the difference that change memory, and that the other run lacks.
    pub unpaired: Pair<Vec<u64>>,
    /// The bad run's first dispatch whose output differs by rounding alone.
    pub rounded: Option<u64>,
    /// The instruction limit, if the bad run reached it.
    #[serde(skip)]
    pub hang_limit: Option<u64>,
}

/// The first dispatch whose output differs, and why.
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub dispatch: Pair<u64>,
    pub output: Output,
    /// The kernel that goes wrong first. Failing a first value, one whose code differs, or else
    /// the last stage's. Absent if the draw has no shader.
    pub kernel: Option<Pair<String>>,
    pub stage: Option<Stage>,
    /// The dispatch state that differs, less any addresses.
    pub state: Vec<Setting>,
    /// The kernel's payload fields that have another place, and its constants that differ.
    pub payload: Vec<Setting>,
    /// The kernel's instructions that differ. Absent if it was compiled so differently that its
    /// instructions do not correspond.
    pub code: Option<Vec<CodeChange>>,
    pub first: Option<FirstValue>,
}

/// The first part of a dispatch's output that differs.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Output {
    /// The bad dispatch faults or hangs.
    Stop { message: String },
    Pixel {
        /// As in `render target 0` or `the depth buffer`.
        image: String,
        pixel: [u32; 2],
        layer: u32,
        sample: u32,
        /// The channels. Absent on a side that lacks the image or the pixel.
        values: Pair<Option<String>>,
        /// The samples of the image that differ.
        count: u64,
    },
    Memory {
        /// The dword's address. Absent on a side that changes no such buffer.
        address: Pair<Option<u64>>,
        /// The dword's offset in its buffer.
        offset: u64,
        values: Pair<Option<u32>>,
        /// The dwords of the buffer that differ.
        count: u64,
    },
}

/// A named value that differs. It is absent on a side that lacks it.
#[derive(Clone, Debug, Serialize)]
pub struct Setting {
    pub name: String,
    #[serde(flatten)]
    pub values: Pair<Option<String>>,
}

/// An instruction that is changed, or that only one side has.
pub type CodeChange = Pair<Option<Line>>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    pub offset: Bytes,
    pub instruction: String,
}

impl Line {
    pub(super) fn new(program: &Program, index: InstIndex) -> Self {
        let (offset, instruction) = &program.instructions[index.get()];
        Self {
            offset: *offset,
            instruction: format!("{:#}", instruction.display(program.isa)),
        }
    }
}

/// Where the first wrong value begins.
#[derive(Clone, Debug, Serialize)]
pub struct FirstValue {
    pub cause: Cause,
    /// The bad run's thread, with the lane if the value belongs to one.
    pub thread: Witness,
    /// The bad run's instruction.
    pub at: Line,
    /// The instruction that does the same job in the good run.
    pub good_at: Option<Line>,
    pub values: Option<Pair<Value>>,
    /// The payload fields or arguments that each value comes from.
    pub sources: Pair<Vec<String>>,
    /// The field that the good run reads there, or else the one that the bad run does.
    #[serde(skip)]
    pub(super) field: Option<String>,
    #[serde(skip)]
    pub(super) payload: Option<PayloadBytes>,
    #[serde(skip)]
    pub(super) path: Vec<Hop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The instruction reads another part of the payload, or another earlier result.
    OtherSource,
    /// The instruction reads the same part of the payload, which holds another value.
    OtherPayload,
    /// The instruction has another operation, type, modifier or immediate.
    OtherOperation,
    /// The instruction overwrites a value that a later one needs.
    Overwrite,
    /// The instruction leaves its result elsewhere than a later one looks for it.
    OtherDestination,
    /// The instruction gets another value from memory, or from the thread's state.
    OtherInput,
    /// After the instruction, the thread takes another path, or has other lanes on.
    OtherPath,
    /// The dispatch faults or hangs at the instruction.
    Stop,
}

/// A lane's value, in the type that the code gives it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Value {
    pub bits: u64,
    /// The type, as assembly spells it, or `flag` for one bit of a flag register.
    #[serde(rename = "type")]
    pub ty: String,
    pub text: String,
}

impl Value {
    /// `ty` is absent for a flag.
    pub(super) fn new(bits: u64, ty: Option<DataType>) -> Self {
        let text = match ty {
            None => (bits != 0).to_string(),
            Some(DataType::F) => format!("{:?}", f32::from_bits(bits as u32)),
            Some(DataType::Df) => format!("{:?}", f64::from_bits(bits)),
            Some(DataType::Hf) => format!("{:?}", half::f16::from_bits(bits as u16)),
            Some(DataType::Bf) => format!("{:?}", half::bf16::from_bits(bits as u16)),
            Some(ty) if ty.is_signed_int() => {
                let unused = 64 - 8 * ty.size();
                ((bits << unused) as i64 >> unused).to_string()
            }
            Some(_) if bits < 1 << 16 => bits.to_string(),
            Some(_) => format!("{bits:#x}"),
        };
        let ty = ty.map_or("flag".to_owned(), |ty| format!("{ty:?}").to_uppercase());
        Self { bits, ty, text }
    }

    /// A dword of unknown type, with the float that it would be, if that is plausible.
    pub(super) fn describe_dword(bits: u32) -> String {
        match super::tolerance::plausible_float(bits) {
            Some(float) => format!("{bits:#010x} ({float:?})"),
            None => format!("{bits:#010x}"),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.text, self.ty)
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (values, count, unit) = match self {
            Self::Stop { message } => return write!(f, "it stops: {message}"),
            Self::Pixel {
                image,
                pixel: [x, y],
                layer,
                sample,
                values,
                count,
            } => {
                if *sample > 0 {
                    write!(f, "sample {sample} of ")?;
                }
                write!(f, "pixel ({x}, {y}) of ")?;
                if *layer > 0 {
                    write!(f, "layer {layer} of ")?;
                }
                f.write_str(image)?;
                (values.clone(), count, "pixels")
            }
            Self::Memory {
                address,
                offset,
                values,
                count,
            } => {
                let start = address.bad.or(address.good).unwrap_or(*offset) - offset;
                write!(f, "the dword at byte {offset} of the buffer at {start:#x}")?;
                let values = values.map(|dword| dword.map(Value::describe_dword));
                (values, count, "dwords")
            }
        };
        let Pair { good, bad } = values.map(|own| own.unwrap_or("unwritten".to_owned()));
        write!(f, " is {bad}, and {good} in the good run")?;
        match count {
            1 => Ok(()),
            _ => write!(f, "; {count} {unit} differ"),
        }
    }
}
