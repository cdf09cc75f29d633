//! A SPIR-V module's instructions, with its names, decorations, types and constants.
//!
//! Only the framing of instructions is checked. An instruction that is unknown here is the driver's
//! business, and an operand that is missing reads as 0, which is no ID.

use std::collections::{HashMap, HashSet};

use spirv::{Capability, Decoration, Op, StorageClass};

use crate::error::{Result, bail, ensure, invalid};
use crate::program::interface::{Scalar, Shape};

pub type Id = u32;

const HEADER_WORDS: usize = 5;
pub const DAMAGED: &str = "the SPIR-V module is cut short or corrupt";

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    pub operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn word(self, index: usize) -> u32 {
        self.operands.get(index).copied().unwrap_or(0)
    }

    pub fn words_from(self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    pub fn string(self, index: usize) -> String {
        let words = self.words_from(index).iter();
        let bytes = words.flat_map(|word| word.to_le_bytes());
        let bytes: Vec<_> = bytes.take_while(|&byte| byte != 0).collect();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// The ID that the instruction defines, if reflection ever looks such an ID up.
    fn result(self) -> Option<Id> {
        use Op::*;
        match self.op {
            TypeForwardPointer => None,
            op if op.is_type() => Some(self.word(0)),
            op if op.is_constant() => Some(self.word(1)),
            Variable | ArrayLength | FunctionParameter | FunctionCall | Load | AccessChain
            | InBoundsAccessChain | PtrAccessChain | CompositeExtract | CompositeConstruct
            | CopyObject | CopyLogical | ConvertUToPtr | ConvertPtrToU | Bitcast | Phi | Select => {
                Some(self.word(1))
            }
            _ => None,
        }
    }
}

/// What a name or a decoration is given to: an ID, or a member of a structure.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target(pub Id, pub Option<u32>);

impl From<Id> for Target {
    fn from(id: Id) -> Self {
        Self(id, None)
    }
}

#[derive(Clone, Copy)]
pub enum Type<'a> {
    Numeric(Shape),
    /// The element, and the length unless it is a runtime array.
    Array(Id, Option<u32>),
    Struct(&'a [Id]),
    Pointer(Option<StorageClass>, Id),
    /// An image, a sampler or the like.
    Opaque(Instruction<'a>),
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub id: Id,
    pub class: StorageClass,
    /// The type that the variable holds.
    pub held: Id,
}

#[derive(Default)]
pub struct Module<'a> {
    pub instructions: Vec<Instruction<'a>>,
    definitions: HashMap<Id, Instruction<'a>>,
    names: HashMap<Target, String>,
    decorations: HashMap<(Target, u32), u32>,
    /// The bits of each scalar constant, once [`Self::specialise`] has run.
    pub(super) values: HashMap<Id, u64>,
}

/// A module's words, in either byte order.
pub fn words(bytes: &[u8]) -> Option<Vec<u32>> {
    let words = bytes.as_chunks().0.iter();
    let words: Vec<_> = words.map(|&word| u32::from_le_bytes(word)).collect();
    match *words.first()? {
        spirv::MAGIC_NUMBER => Some(words),
        magic if magic.swap_bytes() == spirv::MAGIC_NUMBER => {
            Some(words.into_iter().map(u32::swap_bytes).collect())
        }
        _ => None,
    }
}

impl<'a> Module<'a> {
    pub fn read(words: &'a [u32]) -> Result<Self> {
        let mut rest = words.get(HEADER_WORDS..).ok_or(DAMAGED)?;
        let mut module = Self::default();
        while let Some(&first) = rest.first() {
            let (whole, after) = rest.split_at_checked(first as usize >> 16).ok_or(DAMAGED)?;
            let operands = whole.get(1..).ok_or(DAMAGED)?;
            let op = Op::from_u32(first & 0xffff).unwrap_or(Op::Nop);
            module.add(Instruction { op, operands });
            rest = after;
        }
        let functions: HashSet<_> = module.all(Op::Function).map(|own| own.word(1)).collect();
        let entries = module.all(Op::EntryPoint).map(|own| own.word(1));
        let mut called = entries.chain(module.all(Op::FunctionCall).map(|own| own.word(2)));
        let are_ended = functions.len() == module.all(Op::FunctionEnd).count();
        let are_defined = called.all(|id| functions.contains(&id));
        ensure!(are_ended && are_defined, "{DAMAGED}");
        drop(called);
        Ok(module)
    }

    fn add(&mut self, instruction: Instruction<'a>) {
        let [id, second, third, fourth] = [0, 1, 2, 3].map(|index| instruction.word(index));
        let member = Target(id, Some(second));
        match instruction.op {
            Op::Name => drop(self.names.insert(id.into(), instruction.string(1))),
            Op::MemberName => drop(self.names.insert(member, instruction.string(2))),
            Op::Decorate => drop(self.decorations.insert((id.into(), second), third)),
            Op::MemberDecorate => drop(self.decorations.insert((member, third), fourth)),
            _ => {}
        }
        let defined = instruction.result().map(|id| (id, instruction));
        self.definitions.extend(defined);
        self.instructions.push(instruction);
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = Instruction<'a>> {
        let all = self.instructions.iter().copied();
        all.filter(move |instruction| instruction.op == op)
    }

    pub fn definition(&self, id: Id) -> Option<Instruction<'a>> {
        self.definitions.get(&id).copied()
    }

    pub fn has(&self, capability: Capability) -> bool {
        (self.all(Op::Capability)).any(|own| own.word(0) == capability as u32)
    }

    /// The name, with `_` for each letter that a scenario's key cannot have. DXC's prefixes are dropped.
    pub fn name(&self, target: impl Into<Target>) -> Option<String> {
        let name = self.names.get(&target.into())?;
        let prefixes = ["in.var.", "out.var.", "type."].iter();
        let name = prefixes.fold(&**name, |name, prefix| name.trim_start_matches(prefix));
        let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        (!name.is_empty()).then_some(name)
    }

    /// The decoration's first operand, or 0 if it has none.
    pub fn decoration(&self, target: impl Into<Target>, decoration: Decoration) -> Option<u32> {
        let key = (target.into(), decoration as u32);
        self.decorations.get(&key).copied()
    }

    pub fn is(&self, target: impl Into<Target>, decoration: Decoration) -> bool {
        self.decoration(target, decoration).is_some()
    }

    /// The variables outside functions.
    pub fn variables(&self) -> impl Iterator<Item = Variable> {
        self.instructions.iter().filter_map(|variable| {
            let held = match variable.op {
                Op::Variable => self.definition(variable.word(0))?.word(2),
                Op::UntypedVariableKHR => *variable.operands.get(3)?,
                _ => return None,
            };
            let class = StorageClass::from_u32(variable.word(2))?;
            let id = variable.word(1);
            (class != StorageClass::Function).then_some(Variable { id, class, held })
        })
    }

    /// The value of an integer constant that fits a dword.
    pub fn integer(&self, id: Id) -> Option<u32> {
        (*self.values.get(&id)?).try_into().ok()
    }

    pub fn type_of(&self, value: Id) -> Option<Id> {
        Some(self.definition(value)?.word(0))
    }

    pub fn scalar(&self, id: Id) -> Result<Scalar> {
        let own = self.definition(id).ok_or(DAMAGED)?;
        let size = (own.word(1) / 8) as u8;
        Ok(match (own.op, own.word(1), own.operands.get(2)) {
            (Op::TypeBool, ..) => Scalar::Bool,
            (Op::TypeInt, 8 | 16 | 32 | 64, Some(1)) => Scalar::Signed(size),
            (Op::TypeFloat, 16 | 32 | 64, None) => Scalar::Float(size),
            // A float in another encoding than IEEE's, such as bfloat16, is given as its bits.
            (Op::TypeInt | Op::TypeFloat, 8 | 16 | 32 | 64, _) => Scalar::Unsigned(size),
            _ => bail!("{DAMAGED}"),
        })
    }

    pub fn ty(&self, id: Id) -> Result<Type<'a>> {
        let own = self.definition(id).ok_or(DAMAGED)?;
        let numeric = |scalar, rows, columns| {
            let is_sound = (1..=4).contains(&rows) && (1..=4).contains(&columns);
            ensure!(is_sound, "{DAMAGED}");
            let scalar = self.scalar(scalar)?;
            Ok(Type::Numeric(Shape {
                scalar,
                rows,
                columns,
            }))
        };
        Ok(match own.op {
            Op::TypeBool | Op::TypeInt | Op::TypeFloat => numeric(id, 1, 1)?,
            Op::TypeVector => numeric(own.word(1), own.word(2), 1)?,
            Op::TypeMatrix => {
                let column = self.definition(own.word(1)).ok_or(DAMAGED)?;
                numeric(column.word(1), column.word(2), own.word(2))?
            }
            Op::TypeArray => {
                let length = self.integer(own.word(2)).filter(|&length| length > 0);
                let length = length.ok_or_else(|| {
                    invalid!("an array's length is not positive; if a specialisation constant decides it, set that in `shader.defines`")
                })?;
                Type::Array(own.word(1), Some(length))
            }
            Op::TypeRuntimeArray => Type::Array(own.word(1), None),
            Op::TypeStruct => Type::Struct(own.words_from(1)),
            Op::TypePointer => Type::Pointer(StorageClass::from_u32(own.word(1)), own.word(2)),
            _ => Type::Opaque(own),
        })
    }

    /// The type inside any arrays, and their lengths, the outermost first.
    pub fn innermost(&self, mut id: Id) -> Result<(Id, Vec<Option<u32>>)> {
        let mut lengths = Vec::new();
        while let Type::Array(element, length) = self.ty(id)? {
            ensure!(lengths.len() < MOST_NESTED, "{DAMAGED}");
            lengths.push(length);
            id = element;
        }
        Ok((id, lengths))
    }
}

/// The deepest that types may nest. It stops a walk through a damaged type that contains itself.
pub const MOST_NESTED: usize = 64;
