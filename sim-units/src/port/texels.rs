//! Messages that name texels: typed loads, stores and atomics, media blocks, and the sampler's.
//!
//! Typed reads, writes and atomics ignore channel selects. From Xe2 on, reads and writes can name a
//! sample. Out of bounds, nothing is written and results are zero, or 1 for an alpha that the
//! format lacks. A read gives the raw bits of a normalised format before Gen11, and of a packed one
//! before Xe-HPG. A media block read repeats the texels at the edge, and Xe2's typed 2D block is
//! assumed to do the same.

use eusim_core::bits::{Bits, bits, set_bits};
use eusim_core::dispatch::GpuAddress;
use eusim_isa::message::{Operation, Parameter, TexelAccess, TexelOp};

use super::atomic::{Atomic, element};
use super::request::{Request, Requester};
use super::storage::{Global, Reader, Storage};
use super::{DataPort, PendingAtomic, Progress, set_element};
use crate::memory::{LineAddress, Window};
use crate::sampler::SamplerMessage;
use crate::surface::Extent;
use crate::{Dimension, UnitError, View};

/// Where a block message's header has its fields: the dword of X, which Y and the size follow, and
/// the bits in the size of the width and the height, each less one.
const MEDIA_BLOCK: (usize, [Bits; 2]) = (0, [bits(5, 0), bits(21, 16)]);
const TYPED_2D_BLOCK: (usize, [Bits; 2]) = (5, [bits(7, 0), bits(15, 8)]);

const PIXEL_MASK: usize = 7;
/// In dword 2 of a sampler message's header, as Mesa sets it for a sparse residency query.
const PIXEL_NULL_MASK_ENABLE: Bits = bits(23, 23);

impl DataPort {
    pub fn serve_texels(
        &mut self,
        request: &Request<TexelAccess>,
        from: &Requester,
        grfs: &mut [u8],
    ) -> Result<Progress, UnitError> {
        let access = request.access;
        self.touched.clear();
        let state = from.surface_key(access.surface);
        let view = self.views.get(state, || {
            from.surface_state(access.surface)?.view(access.generation)
        })?;
        // The sampler needs only the parameters, which mostly lie whole in one of the two sources.
        let sources = request.payload.clone().map(|part| &grfs[part]);
        let is_sampled = matches!(access.operation, TexelOp::Sampler { .. });
        if !is_sampled || self.parameters.load(access, sources).is_none() {
            self.payload.clear();
            sources
                .iter()
                .for_each(|part| self.payload.extend_from_slice(part));
            self.parameters.load_whole(access, &self.payload);
        }
        let parameters = &self.parameters;
        let mask = request.mask & u32::MAX >> (32 - access.lanes.max(1));
        let format = &view.image.layout().format;
        self.texel_bytes = mask.count_ones() * format.bytes() as u32;
        let progress = match access.operation {
            TexelOp::Sampler { function, index } => {
                let window = (self.mapping_cache).window(from.memory, view.image.layout().base);
                let (memory, touched) = ((from.memory, window), &mut self.touched);
                let mut reader = Reader::new(memory, &self.writes, touched, self.is_timed);
                let message = SamplerMessage {
                    access,
                    function,
                    index,
                    mask,
                    parameters,
                    view,
                    view_key: state,
                    is_timed: self.is_timed,
                };
                self.sampler.serve(
                    &message,
                    from,
                    &mut reader,
                    &mut grfs[request.response.clone()],
                )?;
                reader.outcome?;
                if PIXEL_NULL_MASK_ENABLE.is_set(parameters.header(2).unwrap_or(0)) {
                    // eusim has no null pages, so the last register says that every lane is resident.
                    let size = access.generation.grf_size().get();
                    let resident = u32::MAX >> (32 - access.lanes.max(1));
                    if let Some(last) = grfs[request.response.clone()]
                        .rchunks_exact_mut(size)
                        .next()
                    {
                        last[..4].copy_from_slice(&resident.to_le_bytes());
                    }
                }
                Progress::Done
            }
            _ => {
                let view = *view;
                self.serve_typed(
                    &Request {
                        mask,
                        ..request.clone()
                    },
                    &view,
                    from,
                    grfs,
                )?
            }
        };
        let moved = if progress == Progress::Blocked {
            0
        } else {
            self.texel_bytes.into()
        };
        match access.effect() {
            Operation::Load => self.counters.bytes_read += moved,
            _ => self.counters.bytes_written += moved,
        }
        Ok(progress)
    }

    /// Serves a message that does not go to the sampler, once its parameters are loaded.
    #[inline(never)]
    fn serve_typed(
        &mut self,
        request: &Request<TexelAccess>,
        view: &View,
        from: &Requester,
        grfs: &mut [u8],
    ) -> Result<Progress, UnitError> {
        let (access, parameters, format) =
            (request.access, &self.parameters, view.image.layout().format);
        Ok(match access.operation {
            TexelOp::Sampler { .. } => unreachable!("the sampler has served it"),
            _ if format.is_compressed() || format.bytes() > 16 => {
                return Err(UnitError::NotModelled(
                    "a typed access to a compressed or vertex format".into(),
                ));
            }
            TexelOp::Typed {
                operation,
                channels,
                first_slot,
            } => {
                let mask = request.mask
                    & parameters
                        .header(PIXEL_MASK)
                        .map_or(!0, |pixels| pixels >> first_slot);
                let (mut addresses, mut locator) = ([None; 32], view.locator());
                for lane in set_bits(mask) {
                    let place = locator.locate(
                        parameters.coordinates(lane),
                        parameters.integer(Parameter::Lod, lane),
                        parameters.integer(Parameter::SampleIndex, lane),
                    );
                    addresses[lane] = place.map(|(plane, [x, y])| plane.address(x, y));
                }
                self.typed(
                    &Request {
                        mask,
                        ..request.clone()
                    },
                    (operation, channels),
                    view,
                    &addresses,
                    from,
                    grfs,
                )?
            }
            TexelOp::MediaBlock { writes } => {
                let (first, sizes) = match access.generation.caps().has_typed_block2d {
                    true => TYPED_2D_BLOCK,
                    false => MEDIA_BLOCK,
                };
                let [x, y, size] =
                    [0, 1, 2].map(|dword| parameters.header(first + dword).unwrap_or(0));
                self.media_block(
                    ([x, y], sizes.map(|field| field.of(size) as usize + 1)),
                    writes.then_some(access.header.into()),
                    view,
                    from,
                    &mut grfs[request.response.clone()],
                )?
            }
        })
    }

    pub(super) fn awaits_atomic(&self, mut addresses: impl Iterator<Item = GpuAddress>) -> bool {
        let waits = |address| {
            self.writes
                .get(LineAddress::of(address))
                .is_some_and(|line| line.awaits_atomic)
        };
        !self.atomics.is_empty() && addresses.any(waits)
    }

    /// Serves a typed load, store or atomic. A lane without an address is out of bounds: it reads a
    /// blank texel, and writes nothing.
    fn typed(
        &mut self,
        request: &Request<TexelAccess>,
        (operation, channels): (Operation, u8),
        view: &View,
        addresses: &[Option<GpuAddress>; 32],
        from: &Requester,
        grfs: &mut [u8],
    ) -> Result<Progress, UnitError> {
        let (access, layout) = (request.access, view.image.layout());
        let slots = |lane| {
            access
                .lane_response(lane)
                .map(|slot| request.response.start + slot.start..request.response.start + slot.end)
        };
        if let Operation::Atomic(op) = operation {
            let mut window = Window::default();
            for lane in set_bits(request.mask) {
                let slot = slots(lane).next().unwrap_or(0..0);
                let mut data = access
                    .lane_data(self.payload.len(), lane)
                    .map(|bytes| element(&self.payload[bytes]));
                let operands = [data.next().unwrap_or(0), data.next().unwrap_or(0)];
                match addresses[lane] {
                    Some(address) => {
                        let atomic = Atomic {
                            op,
                            size: access.channel_size,
                            operands,
                        };
                        let pending = PendingAtomic::new(atomic, address, slot, from);
                        self.touched.push(pending.claim(
                            &mut self.writes,
                            from.memory,
                            &mut window,
                        )?);
                        self.atomics.push(pending);
                    }
                    None => set_element(&mut grfs[slot], 0),
                }
            }
            return Ok(Progress::AwaitsCommit);
        }
        if self.awaits_atomic(addresses.iter().flatten().copied()) {
            return Ok(Progress::Blocked);
        }
        let format = match operation {
            Operation::Load => layout.format.in_typed_reads(access.generation),
            _ => layout.format,
        };
        let mut global = Global::new(
            Extent::unbounded(0),
            from.memory,
            &mut self.writes,
            &mut self.touched,
        );
        let mut bytes = [0; 16];
        let bytes = &mut bytes[..format.bytes()];
        for lane in set_bits(request.mask) {
            let mut texel = if layout.dimension == Dimension::Null {
                [0; 4]
            } else {
                format.blank()
            };
            match (operation, addresses[lane]) {
                (Operation::Store, Some(address)) => {
                    for (channel, data) in
                        set_bits(channels.into()).zip(access.lane_data(self.payload.len(), lane))
                    {
                        texel[channel] = element(&self.payload[data]) as u32;
                    }
                    if channels != 0xf {
                        global.read(address, bytes)?;
                    }
                    format.encode_masked(texel, channels, bytes);
                    global.write(address, bytes)?;
                }
                (_, Some(address)) => {
                    global.read(address, bytes)?;
                    texel = format.decode(bytes);
                }
                (_, None) => {}
            }
            for (channel, slot) in set_bits(channels.into()).zip(slots(lane)) {
                grfs[slot].copy_from_slice(&texel[channel].to_le_bytes());
            }
        }
        Ok(Progress::Done)
    }

    /// Serves a media block message. Reads repeat the texels at the surface's edges, and writes
    /// stop there. A write's data is at `data_at` in the payload.
    fn media_block(
        &mut self,
        ([x, y], [width, height]): ([u32; 2], [usize; 2]),
        data_at: Option<usize>,
        view: &View,
        from: &Requester,
        response: &mut [u8],
    ) -> Result<Progress, UnitError> {
        let layout = view.image.layout();
        let pitch = width.next_power_of_two().max(4);
        let plane = view.image.plane(view.min_lod, view.first_layer, 0);
        let [columns, rows, _] = layout.level_size(view.min_lod).map(i64::from);
        let texel_size = layout.format.bytes() as i64;
        // Each byte's offset in the registers, its clamped address, and whether it is in bounds.
        let bytes = (0..height)
            .flat_map(|row| (0..width).map(move |column| (row, column)))
            .map(|(row, column)| {
                let (byte, y) = (
                    i64::from(x as i32) + column as i64,
                    i64::from(y as i32) + row as i64,
                );
                let x = byte.div_euclid(texel_size);
                let near = (x.clamp(0, columns - 1), y.clamp(0, rows - 1));
                let address = plane
                    .address(near.0 as u32, near.1 as u32)
                    .wrapping_add(byte.rem_euclid(texel_size) as u64);
                (row * pitch + column, address, near == (x, y))
            });
        self.texel_bytes = (width * height) as u32;
        response.fill(0);
        if layout.dimension == Dimension::Null {
            return Ok(Progress::Done);
        }
        if self.awaits_atomic(bytes.clone().map(|(_, address, _)| address)) {
            return Ok(Progress::Blocked);
        }
        let mut global = Global::new(
            Extent::unbounded(0),
            from.memory,
            &mut self.writes,
            &mut self.touched,
        );
        let (writes, data) = (data_at.is_some(), &self.payload[data_at.unwrap_or(0)..]);
        for (at, address, is_inside) in bytes {
            let place = at..at + 1;
            match (writes, data.get(place.clone()), response.get_mut(place)) {
                (true, Some(byte), _) if is_inside => global.write(address, byte)?,
                (false, _, Some(byte)) => global.read(address, byte)?,
                _ => {}
            }
        }
        Ok(Progress::Done)
    }
}
