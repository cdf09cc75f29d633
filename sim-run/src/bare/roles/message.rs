//! What a `send` says about the memory that it reaches, and about its address and descriptors.

use std::rc::Rc;

use eusim_isa::analysis::footprint::{self, Piece};
use eusim_isa::message::{
    Access, Graphics, Lengths, Message, Operation, Parameter, Purpose, SamplerFunction, Shape,
    Space, TexelAccess, TexelOp,
};
use eusim_isa::{Descriptor, Instruction};

use super::value::{Path, Traced, Value};
use super::walk::Walk;
use super::{Handle, Input, Memory, Place, Role, Texels, Usage};

/// A `send`, with the register bytes that it touches.
struct Sent<'a> {
    instruction: &'a Instruction,
    pieces: &'a [Piece],
    /// All that its descriptors in a0 are computed from.
    descriptors: Traced,
}

impl Sent<'_> {
    fn with_role(&self, role: footprint::Role) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().filter(move |piece| piece.role == role)
    }

    fn payload(&self, purpose: Purpose) -> impl Iterator<Item = &Piece> {
        self.with_role(footprint::Role::Payload(purpose))
    }
}

/// What the dwords of a response hold, by their number among those of a lane or of a block.
type Response = Box<dyn Fn(u32) -> Option<Input>>;

impl Walk<'_> {
    pub(super) fn message(
        &mut self,
        instruction: &Instruction,
        message: Option<Message>,
        pieces: &[Piece],
    ) {
        let mut sent = Sent {
            instruction,
            pieces,
            descriptors: Traced::default(),
        };
        sent.descriptors = self.all_of(sent.with_role(footprint::Role::Descriptor));
        self.give(&sent.descriptors, Path::Other, Role::Descriptor);
        let is_payload = |own: &&Piece| matches!(own.role, footprint::Role::Payload(purpose) if purpose != Purpose::Header);
        let payload = self.all_of(pieces.iter().filter(is_payload));
        self.roles.ids = self.roles.ids.with(payload.ids);
        let response = match message {
            Some(Message::Memory(access)) => self.untyped(&sent, &access),
            Some(Message::Texels(access)) => self.texels(&sent, &access),
            Some(Message::Block2d(_)) => self.block2d(&sent),
            Some(Message::Graphics(message)) => self.graphics(&sent, message),
            _ => None,
        };
        self.respond(&sent, message, response);
    }

    fn all_of<'a>(&self, pieces: impl Iterator<Item = &'a Piece>) -> Traced {
        let dwords = pieces.flat_map(|piece| piece.bytes().step_by(4));
        let mut values = Vec::from_iter(dwords.map(|byte| self.value(byte)));
        values.dedup_by(|a, b| Rc::ptr_eq(a, b));
        Traced::from(&values, Path::Copy)
    }

    fn respond(&mut self, sent: &Sent, message: Option<Message>, response: Option<Response>) {
        let written = sent.with_role(footprint::Role::Result);
        let dwords = Vec::from_iter(written.flat_map(|piece| piece.bytes().step_by(4)));
        let Some(&first) = dwords.iter().min() else {
            return;
        };
        // The register bytes from one of a lane's elements to the next, and the dwords in each.
        let (stride, size) = match message {
            Some(Message::Memory(Access {
                shape:
                    Shape::Scattered {
                        stride,
                        register_size,
                        ..
                    },
                ..
            })) => (stride.into(), usize::from(register_size).div_ceil(4)),
            Some(Message::Graphics(Graphics::Urb(access))) => (4 * usize::from(access.stride), 1),
            _ => (4, 1),
        };
        let mut values: Vec<Value> = Vec::new();
        for byte in dwords {
            let number = (byte - first) / stride.max(1) * size + (byte - first) / 4 % size;
            while values.len() <= number {
                let input = response.as_ref().and_then(|own| own(values.len() as u32));
                // A value that is only passed on has no role, but it still has to be there.
                self.roles
                    .inputs
                    .extend(input.map(|own| (own, self.roles.of(own))));
                values.push(input.map(Traced::input).unwrap_or_default());
            }
            self.write(byte..byte + 4, &values[number], false);
        }
    }

    fn untyped(&mut self, sent: &Sent, access: &Access) -> Option<Response> {
        let bytes = sent.payload(Purpose::Address).next().map(Piece::bytes);
        let [low, high] = [0, 4].map(|skipped| match &bytes {
            Some(bytes) if skipped < bytes.len() => self.value(bytes.start + skipped),
            _ => Traced::constant(0),
        });
        let size = match access.shape {
            Shape::Block { bytes, .. } => bytes.into(),
            Shape::Scattered {
                memory_size,
                components,
                ..
            } => u32::from(memory_size) * (u8::BITS - components.leading_zeros()),
        };
        let offset = (low.bits.wrapping_mul(access.address.scale.into()))
            .wrapping_add_signed(access.address.offset);
        let header = self.all_of(sent.payload(Purpose::Header));
        let is_scratch = [&sent.descriptors, &header, &low]
            .iter()
            .any(|own| own.within(Path::Other).any(|own| own == Input::Scratch));
        let from_r0 = low.within(Path::Sum).any(|own| own == Input::IndirectData);
        let place = match access.space {
            Space::Slm => {
                let end = (offset & access.address_mask() as u32).saturating_add(size);
                self.roles.slm_reach = self.roles.slm_reach.max(end);
                None
            }
            _ if is_scratch => None,
            Space::Stateless | Space::Flat if from_r0 => {
                self.roles.loads_local_ids |=
                    low.ids.local != 0 && matches!(access.shape, Shape::Block { .. });
                let first = Some(self.inline_dwords + offset / 4).filter(|_| offset < 1 << 16)?;
                return Some(Box::new(move |dword| Some(Input::Pushed(first + dword))));
            }
            Space::Stateless | Space::Flat => Some(Place::Pointee(pointer(&low, &high)?)),
            space => self.surface(sent, space),
        };
        let Some(place) = place else {
            self.give(&low, Path::Other, Role::SmallIndex);
            return None;
        };
        let base = match place {
            Place::Pointee(base) => Some(base),
            _ => None,
        };
        let is_fixed = low.is_known && low.within(Path::Other).all(|own| Some(own) == base);
        let is_fixed = !self.has_changed([offset, 0]) && is_fixed && offset < 1 << 20;
        let memory = self.memory(sent, place, Usage::Untyped, is_fixed.then(|| offset + size));
        self.give(&low, Path::Other, Role::Index);
        if let Some(base) = base {
            self.point(base, &high, memory);
        }
        let first = is_fixed.then_some(offset / 4);
        Some(Box::new(move |dword| {
            let dword = first.map(|first| first + dword);
            Some(Input::Loaded { memory, dword })
        }))
    }

    fn block2d(&mut self, sent: &Sent) -> Option<Response> {
        let start = sent.payload(Purpose::Address).next()?.bytes().start;
        let (low, high) = (self.value(start), self.value(start + 4));
        let base = pointer(&low, &high)?;
        let memory = self.memory(sent, Place::Pointee(base), Usage::Untyped, None);
        self.point(base, &high, memory);
        Some(anywhere_in(memory))
    }

    fn point(&mut self, base: Input, high: &Traced, memory: usize) {
        self.give(&Traced::input(base), Path::Copy, Role::LowAddress(memory));
        let mut candidates = high.within(Path::Sum).filter(|&own| own != base);
        let upper = (candidates.clone().find(|&own| Some(own) == next(base))).or(candidates.next());
        if let Some(upper) = upper {
            self.give(&Traced::input(upper), Path::Copy, Role::HighAddress(memory));
        }
    }

    fn texels(&mut self, sent: &Sent, access: &TexelAccess) -> Option<Response> {
        let header = self.all_of(sent.payload(Purpose::Header));
        let address = self.all_of(sent.payload(Purpose::Address));
        let mut texels = Texels {
            coordinates: self.coordinates(sent, access),
            compares: access.compares(),
            has_atomics: matches!(access.effect(), Operation::Atomic(_)),
            ..Texels::default()
        };
        match access.operation {
            TexelOp::Sampler { function, index } => {
                self.give(&header, Path::Other, Role::Descriptor);
                use SamplerFunction::{Gather, QueryLod, Sample};
                texels.sampler =
                    matches!(function, Sample(_) | Gather(_) | QueryLod).then_some(index);
            }
            _ => texels.is_typed = true,
        }
        let role = texels.sampler.map_or(Role::Integer, |_| Role::Float(4));
        self.give(&address, Path::Copy, role);
        let place = self.surface(sent, access.surface)?;
        let memory = self.memory(sent, place, Usage::Texels(texels), None);
        (texels.coordinates > 0).then(|| anywhere_in(memory))
    }

    /// A payload has gaps for coordinates that the surface lacks, so only its last one counts.
    fn coordinates(&self, sent: &Sent, access: &TexelAccess) -> u8 {
        let Some(send) = sent.instruction.send else {
            return 0;
        };
        let mut in_a0 = sent.with_role(footprint::Role::Descriptor);
        let [descriptor, extended] = [send.descriptor, send.extended].map(|own| match own {
            Descriptor::Immediate(bits) => bits,
            Descriptor::Address(_) => in_a0.next().map_or(0, |own| self.bits(own.bytes())),
        });
        let lengths = Lengths::new(access.generation, &send, descriptor, extended);
        let length = (lengths.src0.0 + lengths.src1.0) * access.generation.grf_size().0;
        let given = Vec::from_iter(access.parameters(length as usize).map(|(own, _)| own));
        match given.last() {
            _ if matches!(access.operation, TexelOp::MediaBlock { .. }) => 2,
            _ if !given.contains(&Parameter::U) => 0,
            Some(Parameter::Ai) => 4,
            Some(Parameter::R | Parameter::Drdy) => 3,
            _ => 1 + u8::from(given.contains(&Parameter::V)),
        }
    }

    fn graphics(&mut self, sent: &Sent, message: Graphics) -> Option<Response> {
        let target = match message {
            Graphics::TargetWrite(write) => write.surface?,
            Graphics::TargetRead { surface, .. } => surface,
            Graphics::Urb(access) => {
                let address = self.all_of(sent.payload(Purpose::Address));
                self.give(&address, Path::Other, Role::SmallIndex);
                let first = u32::try_from(access.offset / 4).ok();
                let first = first.filter(|_| !access.is_write)?;
                self.roles.urb_slots = self.roles.urb_slots.max(first / 4 + 2);
                return Some(Box::new(move |dword| {
                    let (slot, component) = ((first + dword) / 4, (first + dword) % 4);
                    Some(Input::Attribute { slot, component })
                }));
            }
            _ => return None,
        };
        self.memory(sent, Place::BindingTable(target), Usage::Target, None);
        None
    }

    fn surface(&self, sent: &Sent, space: Space) -> Option<Place> {
        let (Space::Bindless(offset) | Space::SurfaceState(offset)) = space else {
            return match space {
                Space::BindingTable(index) => Some(Place::BindingTable(index)),
                _ => None,
            };
        };
        let (send, caps) = (sent.instruction.send?, self.layout.generation.caps());
        let is_in_bytes = send.ex_bso || caps.ugm_implies_ex_bso && send.sfid == UGM;
        let handle = sent
            .descriptors
            .within(Path::Sum)
            .next()
            .map(|input| Handle {
                input,
                shift: if is_in_bytes { 0 } else { 6 },
            });
        Some(Place::Bindless { handle, offset })
    }

    /// Notes an access that ends at `end`, and gives the memory's index.
    fn memory(&mut self, sent: &Sent, place: Place, usage: Usage, end: Option<u32>) -> usize {
        let memories = &mut self.roles.memories;
        let index = memories.iter().position(|own| own.place == place);
        let index = index.unwrap_or_else(|| {
            memories.push(Memory {
                place,
                usage,
                is_computed: false,
                extent: end,
            });
            memories.len() - 1
        });
        let memory = &mut memories[index];
        let handles = usize::from(matches!(
            place,
            Place::Bindless {
                handle: Some(_),
                ..
            }
        ));
        memory.is_computed |= !sent.descriptors.is_known || sent.descriptors.inputs.len() > handles;
        memory.extent = memory.extent.zip(end).map(|(old, new)| old.max(new));
        memory.usage = match (memory.usage, usage) {
            (Usage::Texels(old), Usage::Texels(new)) => Usage::Texels(Texels {
                coordinates: old.coordinates.max(new.coordinates),
                sampler: old.sampler.or(new.sampler),
                is_typed: old.is_typed || new.is_typed,
                compares: old.compares || new.compares,
                has_atomics: old.has_atomics || new.has_atomics,
                is_buffer: old.is_buffer,
            }),
            // Before Gen12, Mesa reads uniform buffers through the sampler too.
            (Usage::Texels(texels), Usage::Untyped) | (Usage::Untyped, Usage::Texels(texels)) => {
                let is_buffer = true;
                Usage::Texels(Texels {
                    is_buffer,
                    ..texels
                })
            }
            (old, _) => old,
        };
        index
    }
}

/// The shared function ID of untyped global memory.
const UGM: u8 = 15;

fn anywhere_in(memory: usize) -> Response {
    Box::new(move |_| {
        let dword = None;
        Some(Input::Loaded { memory, dword })
    })
}

/// The dword after `input`.
fn next(input: Input) -> Option<Input> {
    match input {
        Input::Pushed(dword) => Some(Input::Pushed(dword + 1)),
        Input::Loaded { memory, dword } => Some(Input::Loaded {
            memory,
            dword: Some(dword? + 1),
        }),
        _ => None,
    }
}

/// The lower half of the pointer that an address is computed from. An offset is added as the pointer
/// is, but has no upper half beside it.
fn pointer(low: &Traced, high: &Traced) -> Option<Input> {
    let has_upper = |own: &Input| {
        high.within(Path::Sum)
            .any(|upper| Some(upper) == next(*own))
    };
    let is_placeholder = |own: &Input| matches!(own, Input::Placeholder(_));
    let mut added = low.within(Path::Sum);
    (added.clone().find(has_upper))
        .or(added.clone().find(is_placeholder))
        .or(added.next())
}
