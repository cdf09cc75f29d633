//! The value of each part of a packed field.

use eusim_core::dispatch::Scratch;
use eusim_core::layout::{Field, PartKind, PolygonOf};
use eusim_core::state::Stage;

use super::inputs::Inputs;
use super::pixels::{Half, PolygonSlot};
use super::thread::Thread;
use crate::work::polygon::{Surface, float_bits};

pub(super) type PerThread = Box<dyn Fn(&Thread) -> u32 + Send + Sync>;

pub(super) enum Value {
    /// A value that all threads of a job share.
    Shared(u32),
    PerThread(PerThread),
    /// A fragment thread's header has many of these, so each polygon is found only once.
    OfPolygon(PolygonSlot, Property),
}

/// An index into [`Property::values`].
#[derive(Clone, Copy)]
pub(super) enum Property {
    Topology,
    BackFacing,
    Layer,
    Viewport,
}

impl Property {
    pub const COUNT: usize = 4;

    #[inline(always)]
    pub fn values(surface: &Surface) -> [u32; Self::COUNT] {
        [
            surface.topology_code,
            surface.is_back.into(),
            surface.layer,
            surface.viewport,
        ]
    }
}

fn per_thread(value: impl Fn(&Thread) -> u32 + Send + Sync + 'static) -> Value {
    Value::PerThread(Box::new(value))
}

/// The shader type of what a spawn message calls. The ray-tracing unit starts the types below it.
const CALLABLE: u32 = 4;

const KIB: u32 = 1024;

/// The `index`th dword of a part of `field`.
pub(super) fn value(kind: PartKind, index: usize, field: &Field, inputs: &Inputs) -> Value {
    use Value::Shared;
    let half = Half::of(field);
    let dword_of = move |address: u64| (address >> (32 * index)) as u32;
    match kind {
        PartKind::Reserved => Shared(0),
        PartKind::SamplerStates => Shared(inputs.bindings.sampler_states.0 / 32),
        PartKind::BindingTable => Shared(inputs.bindings.binding_table.0 / 32),
        PartKind::ThreadId => per_thread(|thread| thread.position.hardware_thread),
        PartKind::Scratch => match inputs.scratch {
            Scratch::None => Shared(0),
            Scratch::Slots {
                base,
                per_thread: size,
            } => per_thread(move |thread| {
                let offset = size.0.wrapping_mul(thread.position.hardware_thread);
                (base as u32).wrapping_add(offset) / KIB
            }),
            Scratch::Surface(buffer) => Shared(buffer.value),
        },
        PartKind::ScratchSize => Shared(match inputs.scratch {
            Scratch::Slots { per_thread, .. } => (per_thread.0 / KIB).max(1).ilog2(),
            Scratch::None | Scratch::Surface(_) => 0,
        }),

        PartKind::IndirectData => Shared(inputs.indirect_data.0 / 64),
        PartKind::GroupId(axis) => per_thread(move |thread| thread.group_id()[axis as usize]),
        PartKind::GroupCount(axis) => {
            per_thread(move |thread| thread.invocations()[0].identity.group_counts[axis as usize])
        }
        PartKind::SubgroupId | PartKind::PatchInstance => {
            per_thread(|thread| thread.position.thread)
        }
        PartKind::BarrierId => per_thread(|thread| thread.position.group_slot),
        PartKind::BarrierIdHigh => per_thread(|thread| thread.position.group_slot >> 4),
        PartKind::BarrierProducers | PartKind::BarrierConsumers => Shared(inputs.threads_per_group),

        // A domain thread reads its patch's entry, which a tessellation control thread writes.
        PartKind::PatchHandle if inputs.stage == Stage::Tes => {
            per_thread(|thread| thread.inputs.handle(&thread.invocations()[0].urb.inputs[0]))
        }
        PartKind::PatchHandle | PartKind::OutputHandle => per_thread(move |thread| {
            thread
                .inputs
                .handle(&thread.invocations()[index].urb.output)
        }),
        PartKind::PrimitiveId | PartKind::GroupIndex => {
            per_thread(|thread| thread.invocations()[0].identity.primitive_id)
        }
        PartKind::InstanceId => {
            per_thread(move |thread| thread.invocations()[index].identity.instance)
        }
        PartKind::ExtendedParameter => Shared(inputs.extended_parameter),
        PartKind::TaskHandle => per_thread(|thread| {
            let task = thread.invocations()[0].urb.inputs.first();
            task.map_or(0, |entry| thread.inputs.handle(entry))
        }),

        PartKind::ShaderType => Shared(CALLABLE),
        PartKind::GlobalArguments => per_thread(move |thread| {
            let [_, global_arguments] = thread.spawn_target();
            dword_of(global_arguments)
        }),
        PartKind::LocalArguments => per_thread(move |thread| {
            let [record, _] = thread.spawn_target();
            dword_of(record.wrapping_add(thread.inputs.local_arguments.0.into()))
        }),

        // All subspans of a thread have one size.
        PartKind::CoarseSize => per_thread(move |thread| {
            let first = half.subspans(thread).next();
            first.map_or(0, |(_, subspan)| u16::from_le_bytes(subspan.size()).into())
        }),
        PartKind::SampleNumbers if !inputs.draw().pixel.per_sample => Shared(0),
        PartKind::SampleNumbers => per_thread(move |thread| {
            half.subspans(thread).fold(0, |numbers, (slot, subspan)| {
                numbers | u32::from(subspan.sample.unwrap_or(0)) << (4 * slot)
            })
        }),
        PartKind::SubspanOrigins => per_thread(move |thread| {
            let subspan = half.slots(thread)[index].as_ref();
            subspan.map_or(0, |subspan| subspan.origin[0] | subspan.origin[1] << 16)
        }),
        PartKind::PixelMask | PartKind::PixelMaskCopy => {
            per_thread(move |thread| half.lanes_of(thread.fragments().masks[0]))
        }
        PartKind::PolygonOrigin(axis) => {
            let polygon = PolygonSlot::new(inputs, 0);
            per_thread(move |thread| float_bits(polygon.of(thread).origin[axis as usize]))
        }
        PartKind::Topology(of) => of_polygon(of, half, inputs, Property::Topology),
        PartKind::BackFacing(of) => of_polygon(of, half, inputs, Property::BackFacing),
        PartKind::Layer(of) => of_polygon(of, half, inputs, Property::Layer),
        PartKind::Viewport(of) => of_polygon(of, half, inputs, Property::Viewport),
    }
}

/// A property of a polygon. A pair of subspans whose lanes are off gets zero.
fn of_polygon(polygon: PolygonOf, half: Half, inputs: &Inputs, property: Property) -> Value {
    match polygon {
        PolygonOf::Thread(number) => Value::OfPolygon(PolygonSlot::new(inputs, number), property),
        PolygonOf::SubspanPair(pair) => per_thread(move |thread| {
            let subspan = half.slots(thread)[2 * pair as usize].as_ref();
            subspan.map_or(0, |subspan| {
                Property::values(&subspan.polygon.surface)[property as usize]
            })
        }),
    }
}
