//! The descriptors, push constants and addressed buffers that some entry points use.
//!
//! A buffer device address leads to a buffer that is filled as any block is. An integer member gets such
//! an address if the code casts it to a pointer.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Dim, Op, StorageClass};

use super::blocks::{Flattened, flatten};
use super::module::{DAMAGED, Id, Instruction, Module, Type, Variable};
use super::uses::{MemberKey, Uses};
use crate::error::{Result, bail, ensure};
use crate::program::format::Format;
use crate::program::interface::{
    ArrayDimension, Block, Class, Dimension, Image, Kind, Resource, Scalar,
};
use crate::program::vulkan::{Binding, Pointer, Route};

/// The length of an array of descriptors that the shader leaves open.
const UNBOUNDED: u32 = 1024;
const MOST_DESCRIPTORS: u32 = 1 << 20;
const MOST_RESOURCES: usize = 4096;
/// The largest value that a computed pointer is taken to point to an array of.
const MOST_STEPPED_BYTES: u32 = 256;

struct Resources<'a> {
    module: &'a Module<'a>,
    uses: &'a Uses<'a>,
    addresses: HashMap<MemberKey, Id>,
    compared: HashSet<Id>,
    atomic: HashSet<Id>,
    unfiltered: HashSet<Id>,
    lists: HashSet<Id>,
    found: Vec<(Resource, Binding)>,
    /// The buffers that only addresses reach, which follow the others in this order. Each has a name,
    /// and is shared by the pointers of one type at one offset.
    pointees: Vec<((Id, u32), String)>,
}

/// `takes_payload` is for a mesh shader with no task shader, whose payload then needs values.
pub fn reflect(
    module: &Module,
    uses: &Uses,
    takes_payload: bool,
) -> Result<(Vec<Resource>, Vec<Binding>)> {
    let mut all = Resources {
        module,
        uses,
        addresses: uses.addresses(),
        compared: uses.compared(),
        atomic: uses.atomic(),
        unfiltered: uses.unfiltered(),
        lists: uses.lists(),
        found: Vec::new(),
        pointees: Vec::new(),
    };
    let used = uses.pointers();
    for variable in module.variables().filter(|own| used.contains(&own.id)) {
        use StorageClass::*;
        match variable.class {
            Uniform | UniformConstant | StorageBuffer | PushConstant => all.declare(variable)?,
            TaskPayloadWorkgroupEXT if takes_payload => all.declare(variable)?,
            _ => {}
        }
    }
    all.found
        .sort_by_key(|(own, binding)| (!binding.route.is_descriptor(), own.set, own.binding));
    let declared = all.found.len();
    while let Some(((pointer, _), name)) = all.pointees.get(all.found.len() - declared).cloned() {
        let pointee = all.pointee(pointer, name)?;
        all.push(pointee)?;
    }
    let mut names = HashSet::new();
    for (index, (resource, binding)) in all.found.iter_mut().enumerate() {
        while !names.insert(resource.name.clone()) {
            resource.name += &format!("_{index}");
        }
        for pointer in &mut binding.pointers {
            pointer.target += declared;
        }
    }
    Ok(all.found.into_iter().unzip())
}

impl Resources<'_> {
    fn push(&mut self, resource: (Resource, Binding)) -> Result<()> {
        self.found.push(resource);
        ensure!(
            self.found.len() <= MOST_RESOURCES,
            OverLimit,
            "it uses more than {MOST_RESOURCES} resources"
        );
        Ok(())
    }

    fn declare(&mut self, variable: Variable) -> Result<()> {
        let module = self.module;
        let decoration = |which| module.decoration(variable.id, which).unwrap_or(0);
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding].map(decoration);
        let (ty, lengths) = match variable.class {
            StorageClass::TaskPayloadWorkgroupEXT => (variable.held, Vec::new()),
            _ => module.innermost(variable.held)?,
        };
        let given = module.name(variable.id).or_else(|| module.name(ty));
        let name = given.unwrap_or_else(|| match variable.class {
            StorageClass::PushConstant => "push_constants".to_owned(),
            StorageClass::TaskPayloadWorkgroupEXT => "payload".to_owned(),
            _ => format!("set{set}_binding{binding}"),
        });
        let mut block = |class, route| {
            let block = flatten(module, &self.addresses, ty, &name)?;
            Result::<_>::Ok(self.block(block, class, route))
        };
        let (kind, mut supply) = match variable.class {
            StorageClass::PushConstant => block(Class::PushConstants, Route::PushConstants)?,
            StorageClass::TaskPayloadWorkgroupEXT => block(Class::Storage, Route::TaskPayload)?,
            StorageClass::Uniform if !module.is(ty, Decoration::BufferBlock) => {
                block(Class::Uniform, Route::UniformBuffer)?
            }
            StorageClass::UniformConstant => self.opaque(variable.id, ty)?,
            _ => block(Class::Storage, Route::StorageBuffer)?,
        };
        supply.is_list = self.lists.contains(&variable.id);
        let lengths = lengths.iter().map(|length| length.unwrap_or(UNBOUNDED));
        let count = lengths.fold(1, u32::saturating_mul);
        ensure!(
            count <= MOST_DESCRIPTORS && binding <= MOST_DESCRIPTORS,
            OverLimit,
            "the length or the binding of `{name}` is past the limit of {MOST_DESCRIPTORS}"
        );
        let resource = Resource {
            name,
            set,
            binding,
            count,
            kind,
        };
        let is_alias = |(own, other): &&mut (Resource, Binding)| match supply.route.is_descriptor()
        {
            true => other.route.is_descriptor() && (own.set, own.binding) == (set, binding),
            false => other.route == supply.route,
        };
        match self.found.iter_mut().find(is_alias) {
            Some(first) => merge(first, (resource, supply)),
            None => self.push((resource, supply)),
        }
    }

    /// The targets of the block's pointers are indices into `pointees` for now.
    fn block(&mut self, block: Flattened, class: Class, route: Route) -> (Kind, Binding) {
        let pointers = block.pointers.into_iter().map(|(member, ty)| {
            let place = (ty, member.offset);
            let known = self.pointees.iter().position(|own| own.0 == place);
            let pointee = (place, member.name.replace('.', "_"));
            let target = known.unwrap_or(self.pointees.len());
            self.pointees.extend(known.is_none().then_some(pointee));
            Pointer { member, target }
        });
        let binding = Binding {
            route,
            size: block.size,
            pointers: pointers.collect(),
            is_list: false,
        };
        let members = block.members;
        (Kind::Block(Block { class, members }), binding)
    }

    fn pointee(&mut self, pointer: Id, name: String) -> Result<(Resource, Binding)> {
        let Type::Pointer(_, ty) = self.module.ty(pointer)? else {
            bail!("{DAMAGED}");
        };
        let mut block = flatten(self.module, &self.addresses, ty, &name)?;
        let pointers = block.pointers.iter_mut().map(|(member, _)| member);
        let members: Vec<_> = block.members.iter_mut().chain(pointers).collect();
        let mut dimensions = members.iter().flat_map(|member| &member.dimensions);
        let is_small =
            dimensions.all(|own| own.length.is_some()) && block.size <= MOST_STEPPED_BYTES;
        if is_small && self.uses.is_stepped(pointer) {
            let stride = self.module.decoration(pointer, Decoration::ArrayStride);
            let (length, stride) = (None, stride.unwrap_or(0).max(block.size));
            for member in members {
                member
                    .dimensions
                    .insert(0, ArrayDimension { length, stride });
            }
        }
        let (kind, binding) = self.block(block, Class::Storage, Route::Address);
        let resource = Resource {
            name,
            set: 0,
            binding: 0,
            count: 1,
            kind,
        };
        Ok((resource, binding))
    }

    fn opaque(&self, variable: Id, ty: Id) -> Result<(Kind, Binding)> {
        let own = self.module.definition(ty).ok_or(DAMAGED)?;
        let (kind, route) = match own.op {
            Op::TypeSampler => {
                let route = Route::Sampler {
                    compares: self.compared.contains(&variable),
                    filters: !self.unfiltered.contains(&variable),
                };
                (Kind::Sampler, route)
            }
            Op::TypeImage => self.image(variable, own, Route::SampledImage)?,
            Op::TypeSampledImage => {
                let image = self.module.definition(own.word(1)).ok_or(DAMAGED)?;
                self.image(variable, image, Route::CombinedImageSampler)?
            }
            Op::TypeAccelerationStructureKHR => bail!(
                NotModelled,
                "it uses an acceleration structure (capability RayQueryKHR), and the ray tracing unit is not modelled"
            ),
            Op::TypeTensorARM => bail!("it uses a tensor (capability TensorsARM), which ANV lacks"),
            op => bail!(
                "it has a uniform of the type Op{op:?} outside any block, which Vulkan does not allow"
            ),
        };
        let binding = Binding {
            route,
            size: 0,
            pointers: Vec::new(),
            is_list: false,
        };
        Ok((kind, binding))
    }

    /// `sampled` is the route of an ordinary texture.
    fn image(&self, variable: Id, ty: Instruction, sampled: Route) -> Result<(Kind, Route)> {
        let [_, scalar, dim, depth, arrayed, samples, usage, format] =
            std::array::from_fn(|index| ty.word(index));
        let scalar = self.module.scalar(scalar)?;
        ensure!(
            scalar.size() < 8,
            NotModelled,
            "it has an image of 64-bit texels (capability Int64ImageEXT), for which eusim has no format"
        );
        let dimension = match Dim::from_u32(dim).ok_or(DAMAGED)? {
            Dim::Dim1D => Dimension::D1,
            Dim::Dim2D => Dimension::D2,
            Dim::Dim3D => Dimension::D3,
            Dim::DimCube => Dimension::Cube,
            Dim::DimBuffer => Dimension::Buffer,
            Dim::DimSubpassData => Dimension::Subpass,
            other => bail!("it has an image of the kind {other:?}, which ANV does not have"),
        };
        let declared = (format.checked_sub(1)).and_then(|index| Format::all().nth(index as usize));
        let for_atomics = Format::named(match scalar {
            Scalar::Float(_) => "r32f",
            Scalar::Signed(_) => "r32i",
            _ => "r32ui",
        });
        let is_storage = usage == 2 && dimension != Dimension::Subpass;
        let format = declared.or(for_atomics.filter(|_| self.atomic.contains(&variable)));
        let image = Image {
            dimension,
            is_array: arrayed == 1,
            is_multisampled: samples == 1,
            is_shadow: depth == 1 || self.compared.contains(&variable),
            scalar,
            format: format.filter(|_| is_storage),
        };
        let attachment = (self.module).decoration(variable, Decoration::InputAttachmentIndex);
        let route = match (dimension, is_storage) {
            (Dimension::Subpass, _) => Route::InputAttachment(attachment.unwrap_or(0)),
            (Dimension::Buffer, true) => Route::StorageTexelBuffer,
            (Dimension::Buffer, false) => Route::UniformTexelBuffer,
            (_, true) => Route::StorageImage,
            (_, false) => sampled,
        };
        let kind = if is_storage {
            Kind::Image
        } else {
            Kind::Texture
        };
        Ok((kind(image), route))
    }
}

/// Joins two declarations of one binding. The first one says what the memory holds.
fn merge(first: &mut (Resource, Binding), mut second: (Resource, Binding)) -> Result<()> {
    if matches!(first.0.kind, Kind::Sampler) {
        std::mem::swap(first, &mut second);
    }
    let ((resource, binding), (alias, supply)) = (first, second);
    match (&mut resource.kind, alias.kind) {
        (Kind::Block(block), Kind::Block(other)) if block.class == other.class => {
            let mut dimensions = block.members.iter().flat_map(|own| &own.dimensions);
            if dimensions.all(|own| own.length.is_some()) {
                let beyond = other.members.into_iter();
                let beyond = beyond.filter(|own| own.offset >= binding.size);
                block.members.extend(beyond);
            }
            binding.size = binding.size.max(supply.size);
            binding.pointers.extend(supply.pointers);
        }
        _ if binding.route == supply.route => {}
        (Kind::Sampler, Kind::Sampler) => {}
        // HLSL declares a combined image sampler as a texture and a sampler with one binding.
        (Kind::Texture(image), Kind::Sampler | Kind::Texture(_))
            if !matches!(image.dimension, Dimension::Buffer | Dimension::Subpass) =>
        {
            binding.route = Route::CombinedImageSampler;
        }
        _ => bail!(
            "`{}` and `{}` are descriptors of different types, and both are binding {} of set {}",
            resource.name,
            alias.name,
            alias.binding,
            alias.set
        ),
    }
    resource.count = resource.count.max(alias.count);
    Ok(())
}
