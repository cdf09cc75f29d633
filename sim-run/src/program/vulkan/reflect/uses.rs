//! What the code of some entry points does with a module's variables, where their types do not say.

use std::collections::{HashMap, HashSet};

use spirv::{Op, StorageClass};

use super::module::{Id, Instruction, Module, Target, Type};
use crate::program::interface::Scalar;

pub struct Uses<'a> {
    module: &'a Module<'a>,
    /// The instructions of every function that the entry points reach.
    code: Vec<Instruction<'a>>,
    /// For each value or variable, those that it may have been made from, in the operands' order.
    sources: HashMap<Id, Vec<Id>>,
}

/// A member of a structure. A compiler repeats a structure for each layout, under the same name.
#[derive(PartialEq, Eq, Hash)]
pub struct MemberKey(String, Option<u32>);

impl MemberKey {
    pub fn new(module: &Module, Target(structure, index): Target) -> Self {
        Self(
            module.name(structure).unwrap_or(structure.to_string()),
            index,
        )
    }
}

impl<'a> Uses<'a> {
    pub fn new(module: &'a Module<'a>, entries: impl IntoIterator<Item = Id>) -> Self {
        let bodies = module
            .instructions
            .chunk_by(|_, next| next.op != Op::Function);
        let bodies = bodies.filter(|body| body[0].op == Op::Function);
        let functions: HashMap<_, _> = bodies.map(|body| (body[0].word(1), body)).collect();
        let mut uses = Self {
            module,
            code: Vec::new(),
            sources: HashMap::new(),
        };
        let (mut pending, mut seen) = (Vec::from_iter(entries), HashSet::new());
        while let Some(function) = pending.pop() {
            let body = functions.get(&function).filter(|_| seen.insert(function));
            for &own in body.copied().unwrap_or_default() {
                uses.add(function, own);
                if own.op == Op::FunctionCall {
                    pending.push(own.word(2));
                    let callee = functions.get(&own.word(2)).copied().unwrap_or_default();
                    let parameters = callee.iter().filter(|own| own.op == Op::FunctionParameter);
                    for (parameter, &argument) in parameters.zip(own.words_from(3)) {
                        uses.flow(parameter.word(1), &[argument]);
                    }
                }
            }
        }
        uses
    }

    fn add(&mut self, function: Id, own: Instruction<'a>) {
        use Op::*;
        match own.op {
            Load | AccessChain | InBoundsAccessChain | CopyObject | Image | Bitcast
            | FunctionCall => self.flow(own.word(1), &[own.word(2)]),
            SampledImage | IAdd | Phi => self.flow(own.word(1), own.words_from(2)),
            Select => self.flow(own.word(1), own.words_from(3)),
            Store => self.flow(own.word(0), &[own.word(1)]),
            ReturnValue => self.flow(function, &[own.word(0)]),
            _ => {}
        }
        self.code.push(own);
    }

    fn flow(&mut self, to: Id, from: &[Id]) {
        self.sources.entry(to).or_default().extend(from);
    }

    /// Some values and all that they may come from, depth first.
    fn upstream(&self, values: impl IntoIterator<Item = Id>) -> impl Iterator<Item = Id> {
        let (mut pending, mut seen) = (Vec::from_iter(values), HashSet::new());
        std::iter::from_fn(move || {
            let id = std::iter::from_fn(|| pending.pop()).find(|&id| seen.insert(id))?;
            pending.extend(self.sources.get(&id).into_iter().flatten().rev());
            Some(id)
        })
    }

    /// Every ID that the code may use as a pointer.
    pub fn pointers(&self) -> HashSet<Id> {
        use Op::*;
        let pointers = self.code.iter().flat_map(|own| match own.op {
            // These have literals among their operands, which could be mistaken for IDs.
            Line | CompositeExtract | CompositeInsert | VectorShuffle | Switch | LoopMerge
            | SelectionMerge | Function | Variable => &[],
            Load => own.operands.get(2..3).unwrap_or_default(),
            Store => own.operands.get(..2).unwrap_or_default(),
            ExtInst => own.words_from(4),
            _ => own.operands,
        });
        pointers.copied().collect()
    }

    /// The sources of the images and samplers that any of `ops` takes.
    fn taken_by(&self, ops: &[Op]) -> HashSet<Id> {
        let takers = self.code.iter().filter(|own| ops.contains(&own.op));
        self.upstream(takers.map(|own| own.word(2))).collect()
    }

    /// The images and samplers with which depths are compared. HLSL's types do not show that.
    pub fn compared(&self) -> HashSet<Id> {
        use Op::*;
        self.taken_by(&[
            ImageSampleDrefImplicitLod,
            ImageSampleDrefExplicitLod,
            ImageSampleProjDrefImplicitLod,
            ImageSampleProjDrefExplicitLod,
            ImageDrefGather,
            ImageSparseSampleDrefImplicitLod,
            ImageSparseSampleDrefExplicitLod,
            ImageSparseDrefGather,
        ])
    }

    /// The images that atomics work on.
    pub fn atomic(&self) -> HashSet<Id> {
        self.taken_by(&[Op::ImageTexelPointer])
    }

    /// The samplers that are combined with images of integers, which may not be filtered.
    pub fn unfiltered(&self) -> HashSet<Id> {
        let module = self.module;
        let scalar = |sampled_image| {
            let image = module.definition(module.definition(sampled_image)?.word(1))?;
            module.scalar(image.word(1)).ok()
        };
        let pairs = self.code.iter().filter(|own| own.op == Op::SampledImage);
        let pairs = pairs.filter(|own| !matches!(scalar(own.word(0)), Some(Scalar::Float(_))));
        self.upstream(pairs.map(|own| own.word(3))).collect()
    }

    /// The blocks whose runtime array's length ends a loop that is the same in every invocation.
    pub fn lists(&self) -> HashSet<Id> {
        use Op::*;
        let definitions = |id| {
            self.upstream([id])
                .filter_map(|id| self.module.definition(id))
        };
        let is_from_itself = |id| {
            let sources = self.sources.get(&id).into_iter().flatten().copied();
            self.upstream(sources).any(|source| source == id)
        };
        // A loop that starts from an invocation's ID shares the array out.
        let varies = |own: Instruction| {
            own.op == CompositeExtract
                || own.op == Variable && own.word(2) == StorageClass::Input as u32
        };
        let is_counter =
            |id| self.upstream([id]).any(is_from_itself) && !definitions(id).any(varies);
        let comparisons = [
            SLessThan,
            ULessThan,
            SGreaterThanEqual,
            UGreaterThanEqual,
            INotEqual,
        ];
        let tests = self.code.iter().filter(|own| comparisons.contains(&own.op));
        let blocks = tests.filter_map(|test| {
            let length = definitions(test.word(3)).find(|own| own.op == ArrayLength)?;
            is_counter(test.word(2)).then_some(length.word(2))
        });
        self.upstream(blocks).collect()
    }

    pub fn has(&self, is_meant: impl Fn(Op) -> bool) -> bool {
        self.code.iter().any(|own| is_meant(own.op))
    }

    /// The instructions that make a pointer to a buffer from an integer or from another pointer.
    fn computed_pointers(&self) -> impl Iterator<Item = Instruction<'a>> {
        self.code.iter().copied().filter(|own| {
            let class = Some(StorageClass::PhysicalStorageBuffer);
            matches!(own.op, Op::ConvertUToPtr | Op::Bitcast | Op::PtrAccessChain)
                && matches!(self.module.ty(own.word(0)), Ok(Type::Pointer(to, _)) if to == class)
        })
    }

    /// Whether the code may step a pointer of this type past the one value that it points to.
    pub fn is_stepped(&self, pointer: Id) -> bool {
        self.computed_pointers().any(|own| own.word(0) == pointer)
    }

    /// The members that are declared as integers and hold addresses, each with the pointer's type.
    /// Of a sum, the first term that comes from such a member is taken for the address.
    pub fn addresses(&self) -> HashMap<MemberKey, Id> {
        let address = |cast: Instruction| {
            let sources = self.upstream([cast.word(2)]);
            let sources = sources.filter_map(|id| self.module.definition(id));
            let mut sources = sources.take_while(|own| own.op != Op::ConvertPtrToU);
            let member = sources.find_map(|own| self.wide_member(own))?;
            Some((MemberKey::new(self.module, member), cast.word(0)))
        };
        let casts = self.computed_pointers();
        let casts = casts.filter(|own| own.op != Op::PtrAccessChain);
        casts.filter_map(address).collect()
    }

    /// The member of a structure that an instruction selects, if that is 64 bits of integers.
    fn wide_member(&self, own: Instruction) -> Option<Target> {
        let module = self.module;
        let mut ty = module.type_of(own.word(2))?;
        let is_chain = matches!(own.op, Op::AccessChain | Op::InBoundsAccessChain);
        if is_chain {
            ty = module.definition(ty)?.word(2);
        } else if own.op != Op::CompositeExtract {
            return None;
        }
        let mut member = None;
        for &index in own.words_from(3) {
            ty = match module.ty(ty).ok()? {
                Type::Array(element, _) => element,
                Type::Struct(members) => {
                    let index = if is_chain {
                        module.integer(index)?
                    } else {
                        index
                    };
                    member = Some(Target(ty, Some(index)));
                    *members.get(index as usize)?
                }
                _ => return None,
            };
        }
        let Type::Numeric(shape) = module.ty(ty).ok()? else {
            return None;
        };
        let is_integer = matches!(shape.scalar, Scalar::Signed(_) | Scalar::Unsigned(_));
        member.filter(|_| is_integer && shape.scalar.size() * shape.components() == 8)
    }

    /// The first index of each access chain into a variable, where it is a constant.
    pub fn indices(&self, variable: Id) -> impl Iterator<Item = Option<u32>> {
        let chains = self.code.iter().filter(move |own| {
            matches!(own.op, Op::AccessChain | Op::InBoundsAccessChain) && own.word(2) == variable
        });
        chains.map(|chain| self.module.integer(chain.word(3)))
    }
}
