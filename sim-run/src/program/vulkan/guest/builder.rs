//! Writes a SPIR-V module with one entry point, `main`, whose code is one block.

use std::collections::HashMap;

use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel,
    Op, StorageClass,
};

use crate::program::interface::Scalar;

pub type Id = u32;

const VERSION_1_5: u32 = 0x0001_0500;
const MAIN: Id = 1;

#[derive(Default)]
pub struct Builder {
    /// The IDs that have been given out, beside that of `main`.
    ids: u32,
    capabilities: Vec<u32>,
    modes: Vec<u32>,
    decorations: Vec<u32>,
    globals: Vec<u32>,
    code: Vec<u32>,
    variables: Vec<Id>,
    /// The types and constants by their instructions, since a type may be declared only once.
    declared: HashMap<(Op, Vec<u32>), Id>,
}

fn instruction(op: Op, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | op as u32], operands].concat()
}

fn string(text: &str) -> Vec<u32> {
    let bytes = [text.as_bytes(), &[0; 4]].concat();
    Vec::from_iter(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes))
}

impl Builder {
    fn id(&mut self) -> Id {
        self.ids += 1;
        MAIN + self.ids
    }

    pub fn capability(&mut self, capability: u32) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    fn need(&mut self, capability: Capability) {
        self.capability(capability as u32);
    }

    pub fn mode(&mut self, mode: ExecutionMode, operands: &[u32]) {
        let operands = [&[MAIN, mode as u32], operands].concat();
        self.modes.extend(instruction(Op::ExecutionMode, &operands));
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        let operands = [&[id, decoration as u32], operands].concat();
        self.decorations
            .extend(instruction(Op::Decorate, &operands));
    }

    /// Declares a type, or a constant whose type is the first operand.
    fn declare(&mut self, op: Op, operands: &[u32]) -> Id {
        let key = (op, operands.to_vec());
        if let Some(&id) = self.declared.get(&key) {
            return id;
        }
        let (id, mut operands) = (self.id(), operands.to_vec());
        operands.insert(op.is_constant().into(), id);
        self.globals.extend(instruction(op, &operands));
        self.declared.insert(key, id);
        id
    }

    /// The type of a vector, or of a scalar if there is one row.
    pub fn vector(&mut self, scalar: Scalar, rows: u32) -> Id {
        let bits = 8 * scalar.size();
        match (scalar, bits) {
            (_, 32) => {}
            (Scalar::Float(_), 16) => self.need(Capability::Float16),
            (Scalar::Float(_), _) => self.need(Capability::Float64),
            (_, 8) => self.need(Capability::Int8),
            (_, 16) => self.need(Capability::Int16),
            _ => self.need(Capability::Int64),
        }
        if bits == 16 {
            self.need(Capability::StorageInputOutput16);
        }
        let component = match scalar {
            Scalar::Float(_) => self.declare(Op::TypeFloat, &[bits]),
            Scalar::Signed(_) => self.declare(Op::TypeInt, &[bits, 1]),
            Scalar::Unsigned(_) | Scalar::Bool => self.declare(Op::TypeInt, &[bits, 0]),
        };
        match rows {
            1 => component,
            _ => self.declare(Op::TypeVector, &[component, rows]),
        }
    }

    pub fn array(&mut self, element: Id, length: u32) -> Id {
        let length = self.unsigned(length);
        self.declare(Op::TypeArray, &[element, length])
    }

    pub fn unsigned(&mut self, value: u32) -> Id {
        let ty = self.vector(Scalar::Unsigned(4), 1);
        self.declare(Op::Constant, &[ty, value])
    }

    pub fn float(&mut self, value: f32) -> Id {
        let ty = self.vector(Scalar::FLOAT, 1);
        self.declare(Op::Constant, &[ty, value.to_bits()])
    }

    pub fn composite(&mut self, ty: Id, parts: &[Id]) -> Id {
        self.declare(Op::ConstantComposite, &[&[ty], parts].concat())
    }

    /// A variable of the type `ty`, or an array of `length` of them.
    pub fn variable(&mut self, class: StorageClass, ty: Id, length: Option<u32>) -> Variable {
        let whole = length.map_or(ty, |length| self.array(ty, length));
        let pointer = self.declare(Op::TypePointer, &[class as u32, whole]);
        let id = self.id();
        self.globals
            .extend(instruction(Op::Variable, &[pointer, id, class as u32]));
        self.variables.push(id);
        Variable { id, class, ty }
    }

    pub fn built_in(&mut self, variable: Variable, which: BuiltIn) -> Variable {
        self.decorate(variable.id, Decoration::BuiltIn, &[which as u32]);
        variable
    }

    /// Adds an instruction that has no result.
    pub fn act(&mut self, op: Op, operands: &[Id]) {
        self.code.extend(instruction(op, operands));
    }

    pub fn compute(&mut self, op: Op, ty: Id, operands: &[Id]) -> Id {
        let id = self.id();
        self.act(op, &[&[ty, id], operands].concat());
        id
    }

    fn pointer(&mut self, variable: Variable, index: Option<Id>) -> Id {
        let Some(index) = index else {
            return variable.id;
        };
        let ty = self.declare(Op::TypePointer, &[variable.class as u32, variable.ty]);
        self.compute(Op::AccessChain, ty, &[variable.id, index])
    }

    pub fn load(&mut self, variable: Variable, index: Option<Id>) -> Id {
        let pointer = self.pointer(variable, index);
        self.compute(Op::Load, variable.ty, &[pointer])
    }

    pub fn store(&mut self, variable: Variable, index: Option<Id>, value: Id) {
        let pointer = self.pointer(variable, index);
        self.act(Op::Store, &[pointer, value]);
    }

    /// Loads from `base + index * stride`. An address in the code leaves the user's layout as it is.
    pub fn load_at(&mut self, ty: Id, base: u64, index: Id, stride: u32) -> Id {
        const ALIGNED: u32 = 2;
        self.need(Capability::PhysicalStorageBufferAddresses);
        let [narrow, wide] = [4, 8].map(|size| self.vector(Scalar::Unsigned(size), 1));
        let base = self.declare(Op::Constant, &[wide, base as u32, (base >> 32) as u32]);
        let stride = self.unsigned(stride);
        let offset = self.compute(Op::IMul, narrow, &[index, stride]);
        let offset = self.compute(Op::UConvert, wide, &[offset]);
        let address = self.compute(Op::IAdd, wide, &[base, offset]);
        let class = StorageClass::PhysicalStorageBuffer as u32;
        let pointer = self.declare(Op::TypePointer, &[class, ty]);
        let pointer = self.compute(Op::ConvertUToPtr, pointer, &[address]);
        self.compute(Op::Load, ty, &[pointer, ALIGNED, 4])
    }

    pub fn finish(mut self, model: ExecutionModel) -> Vec<u32> {
        self.need(Capability::Shader);
        let is_mesh = matches!(model, ExecutionModel::TaskEXT | ExecutionModel::MeshEXT);
        match model {
            ExecutionModel::Vertex | ExecutionModel::GLCompute => {}
            _ if is_mesh => self.need(Capability::MeshShadingEXT),
            _ => self.need(Capability::Tessellation),
        }
        // A task shader ends with the instruction that starts its mesh shaders.
        if model != ExecutionModel::TaskEXT {
            self.act(Op::Return, &[]);
        }
        let void = self.declare(Op::TypeVoid, &[]);
        let function = self.declare(Op::TypeFunction, &[void]);
        let label = self.id();
        let addresses = Capability::PhysicalStorageBufferAddresses as u32;
        let addressing = match self.capabilities.contains(&addresses) {
            true => AddressingModel::PhysicalStorageBuffer64,
            false => AddressingModel::Logical,
        };
        let mut words = vec![spirv::MAGIC_NUMBER, VERSION_1_5, 0, self.id(), 0];
        for capability in self.capabilities {
            words.extend(instruction(Op::Capability, &[capability]));
        }
        if is_mesh {
            words.extend(instruction(Op::Extension, &string("SPV_EXT_mesh_shader")));
        }
        let entry = [vec![model as u32, MAIN], string("main"), self.variables].concat();
        let parts = [
            words,
            instruction(
                Op::MemoryModel,
                &[addressing as u32, MemoryModel::GLSL450 as u32],
            ),
            instruction(Op::EntryPoint, &entry),
            self.modes,
            self.decorations,
            self.globals,
            instruction(Op::Function, &[void, MAIN, 0, function]),
            instruction(Op::Label, &[label]),
            self.code,
            instruction(Op::FunctionEnd, &[]),
        ];
        parts.concat()
    }
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub id: Id,
    class: StorageClass,
    /// The variable's type, or that of an element if the variable was made with a length.
    pub ty: Id,
}
