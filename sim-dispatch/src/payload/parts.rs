//! The value of each part of a packed field.

use eusim_core::dispatch::Scratch;
use eusim_core::layout::PartKind;
use eusim_core::state::Stage;

use super::inputs::Inputs;
use super::thread::Thread;
use crate::work::polygon::float_bits;

/// The shader type of what a spawn message calls. The ray-tracing unit starts the types below it.
const CALLABLE: u32 = 4;

const KIB: u32 = 1024;

/// The `index`th dword of a part. With no `thread`, gives only what the job's threads share, which
/// the caller can then keep.
#[inline(always)]
pub(super) fn value(
    kind: PartKind,
    index: usize,
    inputs: &Inputs,
    thread: Option<&Thread>,
) -> Option<u32> {
    let dword_of = |address: u64| (address >> (32 * index)) as u32;
    Some(match kind {
        PartKind::Reserved => 0,
        PartKind::SamplerStates => inputs.bindings.sampler_states.0 / 32,
        PartKind::BindingTable => inputs.bindings.binding_table.0 / 32,
        PartKind::ThreadId => thread?.position.hardware_thread,
        PartKind::Scratch => match inputs.scratch {
            Scratch::None => 0,
            Scratch::Slots { base, per_thread } => {
                let offset = per_thread.0.wrapping_mul(thread?.position.hardware_thread);
                (base as u32).wrapping_add(offset) / KIB
            }
            Scratch::Surface(buffer) => buffer.value,
        },
        PartKind::ScratchSize => match inputs.scratch {
            Scratch::Slots { per_thread, .. } => (per_thread.0 / KIB).max(1).ilog2(),
            Scratch::None | Scratch::Surface(_) => 0,
        },

        PartKind::IndirectData => inputs.indirect_data.0 / 64,
        PartKind::GroupId(dimension) => thread?.group_id()[dimension as usize],
        PartKind::GroupCount(dimension) => {
            thread?.invocations()[0].identity.group_counts[dimension as usize]
        }
        PartKind::SubgroupId | PartKind::PatchInstance => thread?.position.thread,
        PartKind::BarrierId => thread?.position.place,
        PartKind::BarrierIdHigh => thread?.position.place >> 4,
        PartKind::BarrierProducers | PartKind::BarrierConsumers => inputs.threads_per_group,

        PartKind::PatchHandle => {
            // A tessellation control thread writes its patch's entry, and a domain thread reads it.
            let urb = &thread?.invocations()[0].urb;
            inputs.handle(if inputs.stage == Stage::Tcs {
                &urb.output
            } else {
                &urb.inputs[0]
            })
        }
        PartKind::PrimitiveId | PartKind::GroupIndex => {
            thread?.invocations()[0].identity.primitive_id
        }
        PartKind::OutputHandle => inputs.handle(&thread?.invocations()[index].urb.output),
        PartKind::InstanceId => thread?.invocations()[index].identity.instance,
        PartKind::ExtendedParameter => inputs.extended_parameter,
        PartKind::TaskHandle => {
            let task = thread?.invocations()[0].urb.inputs.first();
            task.map_or(0, |entry| inputs.handle(entry))
        }

        PartKind::ShaderType => CALLABLE,
        PartKind::GlobalArguments => {
            let [_, global_arguments] = thread?.spawn_target();
            dword_of(global_arguments)
        }
        PartKind::LocalArguments => {
            let [record, _] = thread?.spawn_target();
            dword_of(record.wrapping_add(inputs.local_arguments.0.into()))
        }

        // All subspans of a thread have one size.
        PartKind::CoarseSize => thread?
            .subspans()
            .next()
            .map_or(0, |(_, subspan)| u16::from_le_bytes(subspan.size()).into()),
        PartKind::SampleNumbers => thread?.subspans().fold(0, |numbers, (slot, subspan)| {
            numbers | u32::from(subspan.sample.unwrap_or(0)) << (4 * slot)
        }),
        PartKind::SubspanOrigins => (thread?.subspan(index))
            .map_or(0, |subspan| subspan.origin[0] | subspan.origin[1] << 16),
        PartKind::PixelMask | PartKind::PixelMaskCopy => {
            thread?.subspans().fold(0, |mask, (slot, subspan)| {
                mask | subspan.live.pixels() << (4 * slot)
            })
        }
        PartKind::PolygonOrigin(dimension) => {
            float_bits(thread?.polygon(inputs, 0).origin[dimension as usize])
        }
        PartKind::Topology(polygon) => thread?.of_polygon(inputs, polygon, |own| own.topology_code),
        PartKind::BackFacing(polygon) => {
            thread?.of_polygon(inputs, polygon, |own| own.is_back.into())
        }
        PartKind::Layer(polygon) => thread?.of_polygon(inputs, polygon, |own| own.layer),
        PartKind::Viewport(polygon) => thread?.of_polygon(inputs, polygon, |own| own.viewport),
    })
}
