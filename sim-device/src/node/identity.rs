//! What the kernel driver says of itself and of the GPU.

use std::ops::RangeInclusive;

use eusim_core::machine::Machine;
use rustix::io::Errno;

use super::client::{Answer, Call, arguments};
use super::hwconfig;
use crate::streamer::TIMESTAMP_HZ;

const VERSION: u32 = 0x00;
const GET_CAP: u32 = 0x0c;
const GETPARAM: u32 = 0x46;
const GET_APERTURE: u32 = 0x63;
const QUERY: u32 = 0x79;

/// The reported size of system memory, and of a discrete GPU's local memory.
const MEMORY: u64 = 16 << 30;

/// The `I915_GETPARAM` parameters that drivers probe and can do without, as on many real kernels:
/// PERF_REVISION, OA_TIMESTAMP_FREQUENCY, PXP_STATUS and HAS_CONTEXT_FREQ_HINT.
const ABSENT_PARAMETERS: [u32; 4] = [54, 57, 58, 59];
/// The `I915_QUERY` items that drivers probe and can do without: performance counters, the
/// firmware's version, and the queries of Intel's own Linux kernels.
const ABSENT_QUERIES: [RangeInclusive<u64>; 3] = [3..=3, 7..=7, 1 << 16..=2 << 16];

arguments! {
    Text { length: u64, address: u64 }
    Version { numbers: [u32; 4], name: Text, date: Text, description: Text }
    Capability { which: u64, value: u64 }
    Parameter { which: u32, pad: u32, address: u64 }
    Query { count: u32, flags: u32, items: u64 }
    QueryItem { which: u64, length: i32, flags: u32, address: u64 }
    Engine { class: u16, instance: u16, rest: [u32; 13] }
    Region { class: u16, instance: u16, pad: u32, sizes: [u64; 4], rest: [u64; 6] }
}

/// Whether the call is `DRM_IOCTL_VERSION`, which a driver makes first.
pub(super) fn is_version_query(call: &Call) -> bool {
    call.number() == VERSION
}

/// Serves the ioctls that identify the GPU, and returns `None` for any other.
pub(super) fn ioctl(call: &Call, machine: &Machine) -> Option<Answer> {
    let client = &call.client;
    Some(match call.number() {
        VERSION => call.with(
            |Version {
                 numbers,
                 name,
                 date,
                 description,
             }| {
                *numbers = [1, 6, 0, 0];
                for (place, text) in [(name, "i915"), (date, "0"), (description, "eusim")] {
                    client.write(
                        place.address,
                        &text.as_bytes()[..text.len().min(place.length as usize)],
                    )?;
                    place.length = text.len() as u64;
                }
                Ok(())
            },
        ),
        GET_CAP => call.with(|capability: &mut Capability| {
            capability.value = match capability.which {
                // PRIME, for import and export.
                0x5 => 3,
                // SYNCOBJ and SYNCOBJ_TIMELINE.
                0x13 | 0x14 => 1,
                _ => 0,
            };
            Ok(())
        }),
        GETPARAM => call.with(|asked: &mut Parameter| {
            client.write(asked.address, &[parameter(call, machine, asked.which)?])
        }),
        GET_APERTURE => call.with(|sizes: &mut [u64; 2]| {
            *sizes = [4 << 30; 2];
            Ok(())
        }),
        QUERY => call.with(|query: &mut Query| {
            call.driver_log.accepted(client.pid);
            let mut items: Vec<QueryItem> = client.array(query.items, query.count)?;
            for item in &mut items {
                item.length = match answer(call, machine, item.which) {
                    Some(bytes) if item.length == 0 => bytes.len() as i32,
                    Some(bytes) if item.length >= bytes.len() as i32 => client
                        .write(item.address, &bytes)
                        .map(|()| bytes.len() as i32)?,
                    _ => -Errno::INVAL.raw_os_error(),
                };
            }
            client.write(query.items, &items)
        }),
        _ => return None,
    })
}

fn parameter(call: &Call, machine: &Machine, which: u32) -> Answer<u32> {
    Ok(match which {
        4 => machine.device.pci_id.into(),
        32 => machine.device.revision.into(),
        33 => machine.subslices,
        34 => machine.subslices * machine.subslice.eus,
        // MMAP_GTT_VERSION. Version 4 is the first with mmap offsets.
        40 => 4,
        51 => TIMESTAMP_HZ,
        // GEM, EXECBUF2, BLT, WAIT_TIMEOUT, NO_RELOC, HANDLE_LUT, MMAP_VERSION, SOFTPIN, ASYNC,
        // BATCH_FIRST, FENCE_ARRAY and USERPTR_PROBE.
        5 | 9 | 11 | 19 | 25 | 26 | 30 | 37 | 43 | 48 | 49 | 56 => 1,
        // EXEC_FENCE, EXEC_CAPTURE and EXEC_TIMELINE_FENCES.
        44 | 45 | 55 => 1,
        // CONTEXT_ISOLATION, for each class of engine.
        50 => 0x1f,
        // POOLED_EU and SCHEDULER.
        38 | 41 => 0,
        _ if ABSENT_PARAMETERS.contains(&which) => return Err(Errno::INVAL),
        _ => {
            return Err(call.refuse(
                format!("the parameter {which} of I915_GETPARAM"),
                Errno::INVAL,
            ));
        }
    })
}

fn answer(call: &Call, machine: &Machine, query: u64) -> Option<Vec<u8>> {
    fn counted<T: bytemuck::Pod>(all: impl Iterator<Item = T>) -> Vec<u8> {
        let all: Vec<_> = all.collect();
        [
            bytemuck::cast_slice(&[all.len() as u32, 0, 0, 0]),
            bytemuck::cast_slice(&all),
        ]
        .concat()
    }
    const RENDER_COPY_COMPUTE: [u16; 3] = [0, 1, 4];
    let engines = if machine.isa.generation.caps().has_compute_engine {
        3
    } else {
        2
    };
    Some(match query {
        // TOPOLOGY_INFO and GEOMETRY_SUBSLICES.
        1 | 6 => topology(machine),
        2 => counted(RENDER_COPY_COMPUTE[..engines].iter().map(|&class| Engine {
            class,
            instance: 0,
            rest: [0; _],
        })),
        4 => counted((0..=machine.device.is_discrete.into()).map(|class| Region {
            class,
            instance: 0,
            pad: 0,
            sizes: [MEMORY; 4],
            rest: [0; _],
        })),
        5 => hwconfig::table(machine)?,
        _ => {
            if !ABSENT_QUERIES.iter().any(|range| range.contains(&query)) {
                call.refuse(format!("the item {query} of I915_QUERY"), Errno::INVAL);
            }
            return None;
        }
    })
}

/// The answer to a topology query: one slice, and then masks of its subslices and of the EUs of
/// each. From Xe-HPG on, i915 too reports a single slice, which drivers divide into slices of
/// [`Machine::SUBSLICES_PER_SLICE`].
fn topology(machine: &Machine) -> Vec<u8> {
    let mask = |count: u32| {
        (0..count.div_ceil(8))
            .map(|byte| !0xffu8.unbounded_shl(count - 8 * byte))
            .collect::<Vec<_>>()
    };
    let (subslices, eus) = (mask(machine.subslices), mask(machine.subslice.eus));
    let header = [
        0,
        1,
        machine.subslices as usize,
        machine.subslice.eus as usize,
        1,
        subslices.len(),
        1 + subslices.len(),
        eus.len(),
    ];
    [
        bytemuck::cast_slice(&header.map(|field| field as u16)),
        &[1][..],
        &subslices,
        &eus.repeat(machine.subslices as usize),
    ]
    .concat()
}
