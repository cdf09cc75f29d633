//! The place of each part: in r0, in a fragment thread's r1, and in the two other packed fields.

use std::ops::Range;

use crate::bits::{Bits, bit, bits};
use crate::fields::Dimension::{X, Y, Z};
use crate::fields::PartKind::{self, *};
use crate::fields::{FieldKind, Part, PolygonOf};
use crate::platform::{Capabilities, GroupHeader, PolygonInfo};
use crate::size::Bytes;
use crate::state::{FragmentPayload, PatchMode, PayloadState};

const WHOLE: Bits = bits(31, 0);

/// Room for any header's parts, so that each draw's layouts allocate once for each header.
const MOST_PARTS: usize = 20;

struct Parts(Vec<Part>);

/// The parts of a field of this `size`, in order. Most fields have none.
pub(super) fn parts(
    kind: FieldKind,
    size: Bytes,
    half: Option<u32>,
    caps: &Capabilities,
    state: &PayloadState,
) -> Vec<Part> {
    let (mut parts, dwords) = (Parts(Vec::new()), 0..size.0 / 4);
    match (kind, state) {
        (FieldKind::Header, _) => parts.header(caps, state),
        (FieldKind::SubspanCoordinates, PayloadState::Fs(payload)) => {
            parts.subspans(caps, payload, half)
        }
        (FieldKind::OutputHandles, PayloadState::Gs(_)) => {
            let handle = bits(if caps.has_byte_urb_handles { 23 } else { 15 }, 0);
            parts.span(OutputHandle, dwords.clone(), handle);
            parts.span(InstanceId, dwords.clone(), bits(31, 27));
        }
        (FieldKind::InlineData, PayloadState::Bs(_)) => {
            parts.span(GlobalArguments, 0..2, WHOLE);
            parts.span(LocalArguments, 2..4, WHOLE);
        }
        _ => return Vec::new(),
    }
    let defined = parts.0.iter().flat_map(|part| part.dwords.clone());
    let defined = defined.fold(0u32, |mask, dword| mask | 1 << dword);
    for dword in dwords.filter(|dword| defined >> dword & 1 == 0) {
        parts.add(Reserved, dword, WHOLE);
    }
    parts.0.sort_by_key(|part| part.dwords.start);
    parts.0
}

impl Parts {
    fn span(&mut self, kind: PartKind, dwords: Range<u32>, bits: Bits) -> &mut Part {
        let index = self.0.len();
        self.0.push(Part {
            kind,
            dwords,
            bits,
            is_withheld: false,
        });
        &mut self.0[index]
    }

    fn add(&mut self, kind: PartKind, dword: u32, bits: Bits) -> &mut Part {
        self.span(kind, dword..dword + 1, bits)
    }

    fn header(&mut self, caps: &Capabilities, state: &PayloadState) {
        self.0.reserve(MOST_PARTS);
        // Task and mesh threads have other uses for dwords 3 and 4.
        if !state.stage().is_task_or_mesh() {
            self.add(SamplerStates, 3, bits(31, 5));
            self.add(BindingTable, 4, bits(31, 5));
        }
        if !caps.has_scratch_surface {
            self.add(ScratchSize, 3, bits(3, 0));
        }
        self.add(ThreadId, 5, bits(9, 0));
        self.add(Scratch, 5, bits(31, 10));
        match state {
            PayloadState::Vs(_) | PayloadState::Gs(_) => {}
            PayloadState::Tcs(payload) => {
                if payload.mode == PatchMode::Single {
                    self.add(PatchHandle, 0, WHOLE);
                    self.add(PrimitiveId, 1, WHOLE);
                }
                self.add(PatchInstance, 2, caps.tcs_instance);
                self.barrier(caps, &[(BarrierId, bits(16, 13))]);
            }
            PayloadState::Tes(payload) => {
                self.add(PatchHandle, 0, WHOLE);
                self.add(PrimitiveId, 1, WHOLE).is_withheld = !payload.primitive_id;
            }
            PayloadState::Fs(_) => {
                if caps.polygon_info == PolygonInfo::InHeader {
                    self.polygon(0, 0);
                }
            }
            PayloadState::Cs(_) => {
                self.group(caps);
                self.add(GroupId(X), 1, WHOLE);
                self.add(GroupId(Y), 6, WHOLE);
                self.add(GroupId(Z), 7, WHOLE);
            }
            PayloadState::Task(_) | PayloadState::Mesh(_) => {
                self.group(caps);
                self.add(GroupIndex, 1, WHOLE);
                self.add(ExtendedParameter, 3, WHOLE);
                self.add(GroupCount(Y), 4, bits(15, 0));
                self.add(GroupCount(Z), 4, bits(31, 16));
                self.add(GroupCount(X), 6, bits(31, 16));
                let handle = if caps.has_byte_urb_handles {
                    WHOLE
                } else {
                    bits(15, 0)
                };
                self.add(OutputHandle, caps.mesh_handle_dword.into(), handle);
                if matches!(state, PayloadState::Mesh(_)) {
                    self.add(TaskHandle, 7, WHOLE);
                }
            }
            PayloadState::Bs(_) => {
                self.add(ShaderType, 3, bits(3, 0));
            }
        }
    }

    /// What a walker tells each thread of a compute, task or mesh group.
    fn group(&mut self, caps: &Capabilities) {
        if !caps.has_compute_push {
            self.add(IndirectData, 0, bits(31, 6));
        }
        if caps.group_header == GroupHeader::Membership {
            self.add(SubgroupId, 2, bits(7, 0));
        }
        self.barrier(caps, &[(BarrierId, bits(27, 24)), (BarrierIdHigh, bit(31))]);
    }

    /// What a barrier message copies from dword 2. Gen9's `split` parts differ from stage to stage.
    fn barrier(&mut self, caps: &Capabilities, split: &[(PartKind, Bits)]) {
        let parts = match caps.group_header {
            GroupHeader::SplitBarrierId => split,
            GroupHeader::BarrierId => &[(BarrierId, bits(30, 24))],
            GroupHeader::Membership => &[
                (BarrierProducers, bits(23, 16)),
                (BarrierConsumers, bits(31, 24)),
            ],
        };
        for &(kind, bits) in parts {
            self.add(kind, 2, bits);
        }
    }

    /// Adds a polygon's dword. Mesa finds the facing by negating the dword's low word, so it needs
    /// the topology there too.
    fn polygon(&mut self, number: u32, dword: u32) {
        let polygon = PolygonOf::Thread(number);
        self.add(Topology(polygon), dword, bits(4, 0));
        self.add(BackFacing(polygon), dword, bit(15));
        self.add(Layer(polygon), dword, bits(26, 16));
        self.add(Viewport(polygon), dword, bits(30, 27));
    }

    fn subspans(&mut self, caps: &Capabilities, payload: &FragmentPayload, half: Option<u32>) {
        self.0.reserve(MOST_PARTS);
        self.add(
            if payload.coarse {
                CoarseSize
            } else {
                SampleNumbers
            },
            0,
            bits(15, 0),
        );
        self.span(SubspanOrigins, 2..6, WHOLE);
        self.add(PixelMask, 7, bits(15, 0));
        self.add(PixelMaskCopy, 7, bits(31, 16));
        match caps.polygon_info {
            PolygonInfo::InHeader => {
                self.add(PolygonOrigin(X), 1, WHOLE);
                self.add(PolygonOrigin(Y), 6, WHOLE);
            }
            PolygonInfo::PerPolygon => {
                let first = self.0.len();
                self.polygon(0, 1);
                self.polygon(payload.polygons - 1, 6);
                // Only r1 describes the polygons. Mesa's `lower_fb_read_logical_send` has to copy
                // r1.1 into the header that it builds from r2.
                for part in &mut self.0[first..] {
                    part.is_withheld = half > Some(0);
                }
            }
            PolygonInfo::PerSubspanPair => {
                for (pair, low) in [(0, 0), (1, 16)] {
                    let polygon = PolygonOf::SubspanPair(pair);
                    self.add(Layer(polygon), 1, bits(low + 10, low));
                    self.add(BackFacing(polygon), 1, bit(low + 11));
                    self.add(Viewport(polygon), 1, bits(low + 15, low + 12));
                }
            }
        }
    }
}
