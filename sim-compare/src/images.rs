//! Compares what two dispatches leave in their render targets, depth, stencil and storage images.
//! It goes pixel by pixel, so that addresses and tiling do not matter.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::hash::Hash;

use eusim_core::dispatch::GpuAddress;
use eusim_isa::message::Message;
use eusim_units::{Attachment, Channels, DepthStencilBuffers, Dimension, Format, PAGE, Plane};
use itertools::{Itertools, iproduct};

use super::comparison::Output;
use super::operands::surface_state;
use super::output::{Target, Verdict};
use super::pair::Pair;
use super::tolerance::{Agreement, Tolerance};
use super::trace::Trace;
use crate::dispatch::{ADDRESS_MASK, Changes, Executed, Work};
use crate::target;

/// The bytes of the largest texel.
const TEXEL: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Name {
    Colour(u8),
    Depth,
    Stencil,
    /// Storage images are numbered by their shapes, and then by their first use.
    Storage(usize),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Colour(index) => write!(f, "render target {index}"),
            Self::Depth => f.write_str("the depth buffer"),
            Self::Stencil => f.write_str("the stencil buffer"),
            Self::Storage(number) => write!(f, "storage image {number}"),
        }
    }
}

/// One sample of one layer of an image.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SliceId {
    pub image: Name,
    pub layer: u32,
    pub sample: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Slice {
    plane: Plane,
    size: [u32; 2],
    pub format: Format,
}

impl Slice {
    pub fn address(&self, [x, y]: [u32; 2]) -> GpuAddress {
        self.plane.address(x, y) & ADDRESS_MASK
    }

    pub fn pixels(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        iproduct!(0..self.size[1], 0..self.size[0]).map(|(y, x)| [x, y])
    }

    /// Tiles lie in rows, and none is larger than a page, so the corners bound the slice's pages.
    fn may_have(&self, changes: &Changes) -> bool {
        let corners = [[0; 2], self.size.map(|side| side.saturating_sub(1))];
        let [first, last] = corners.map(|corner| self.address(corner));
        let margin = 2 * PAGE as u64;
        let pages = first.saturating_sub(margin)..last.max(first) + margin;
        changes.0.range(pages).next().is_some()
    }

    fn describe(&self, texel: Channels) -> String {
        let channels = texel.into_iter().zip(self.format.widths());
        let channels = channels.filter(|&(_, width)| width > 0);
        let texts = channels.map(|(bits, _)| match self.format.is_integer() {
            true => bits.to_string(),
            false if self.format.widths()[0] <= 8 => format!("{:.3}", f32::from_bits(bits)),
            false => format!("{:?}", f32::from_bits(bits)),
        });
        format!("({})", texts.format(", "))
    }
}

/// The images that a dispatch draws to.
pub(super) struct Images<'a> {
    dispatch: &'a Executed,
    attachments: BTreeMap<Name, Attachment>,
}

impl<'a> Images<'a> {
    /// An image whose state cannot be read is left out, and its bytes are compared as a buffer's.
    pub fn new(dispatch: &'a Executed) -> Self {
        let mut attachments = BTreeMap::new();
        if let (Work::Draw(draw), Some(first)) = (&dispatch.work, dispatch.kernels.first()) {
            for (shader, kernel) in draw.shaders.iter().zip(&dispatch.kernels) {
                let targets =
                    target::attachments(&dispatch.memory, &kernel.program, &shader.bindings);
                let targets = targets.into_iter().flatten();
                attachments.extend(targets.map(|(index, own)| (Name::Colour(index), own)));
            }
            let (generation, samples) = (first.layout.generation, draw.raster.samples.len() as u32);
            if let Ok(buffers) = DepthStencilBuffers::new(generation, &draw.depth_stencil, samples)
            {
                attachments.extend(buffers.depth.map(|own| (Name::Depth, own)));
                attachments.extend(buffers.stencil.map(|own| (Name::Stencil, own)));
            }
        }
        Self {
            dispatch,
            attachments,
        }
    }

    /// The images of both dispatches, with the storage images that `traces` write, if those are of
    /// the same shapes on both sides.
    pub fn with_storage(dispatches: Pair<&'a Executed>, traces: Pair<&[Trace]>) -> Pair<Self> {
        let shape = |own: &Attachment| (own.size, own.layers, own.image.layout().format.bytes());
        let storage = traces.map(|traces| {
            let all = traces.iter().flat_map(storage_images);
            let all = all.unique_by(|own| (own.image.layout().base, own.level, own.first_layer));
            Vec::from_iter(all.sorted_by_key(shape))
        });
        let are_alike = storage
            .good
            .iter()
            .map(shape)
            .eq(storage.bad.iter().map(shape));
        dispatches.zip(storage).map(|(dispatch, storage)| {
            let mut images = Self::new(dispatch);
            let named = (0..).map(Name::Storage).zip(storage);
            images.attachments.extend(named.filter(|_| are_alike));
            images
        })
    }

    /// The size and the channels of each image.
    pub fn shapes(&self) -> Vec<impl Hash + use<>> {
        let shapes = self.attachments.values().map(|own| {
            let format = own.image.layout().format;
            (own.size, format.widths(), format.is_integer())
        });
        shapes.collect()
    }

    fn slice(&self, id: SliceId) -> Option<Slice> {
        let own = self.attachments.get(&id.image)?;
        let layout = own.image.layout();
        let exists = id.layer < own.layers.max(1) && id.sample < layout.samples;
        (exists && !layout.format.is_compressed()).then(|| Slice {
            plane: (own.image).plane(own.level, own.first_layer + id.layer, id.sample),
            size: own.size,
            format: layout.format,
        })
    }

    /// The slices that the dispatch may have changed.
    pub fn changed(&self) -> impl Iterator<Item = (SliceId, Slice)> {
        let ids = self.attachments.iter().flat_map(|(&image, own)| {
            let all = iproduct!(0..own.layers.max(1), 0..own.image.layout().samples);
            all.map(move |(layer, sample)| SliceId {
                image,
                layer,
                sample,
            })
        });
        let slices = ids.filter_map(|id| Some((id, self.slice(id)?)));
        slices.filter(|(_, slice)| slice.may_have(&self.dispatch.changes))
    }

    /// A pixel as `changes` leave it, and whether they change it.
    pub fn texel(
        &self,
        changes: &Changes,
        slice: &Slice,
        pixel: [u32; 2],
    ) -> Option<(Channels, bool)> {
        (pixel[0] < slice.size[0] && pixel[1] < slice.size[1]).then_some(())?;
        let mut bytes = [0; TEXEL];
        let bytes = bytes.get_mut(..slice.format.bytes())?;
        let is_changed = changes.read(self.dispatch, slice.address(pixel), bytes)?;
        Some((slice.format.decode(bytes), is_changed))
    }

    /// The channels of a slice that any of `variants` leaves otherwise than the dispatch does.
    pub fn garbage_channels(&self, slice: &Slice, variants: &[Changes]) -> [bool; 4] {
        let (mut garbage, own) = ([false; 4], &self.dispatch.changes);
        for variant in variants.iter().filter(|variant| variant.0 != own.0) {
            for pixel in slice.pixels() {
                let [own, other] = [own, variant].map(|changes| self.texel(changes, slice, pixel));
                if let Some(((own, _), (other, _))) = own.zip(other) {
                    (0..4).for_each(|channel| garbage[channel] |= own[channel] != other[channel]);
                }
            }
        }
        garbage
    }

    /// The dispatch's changes to memory that is no pixel of its images.
    pub fn other_changes(&self) -> Changes {
        let mut rest = self.dispatch.changes.clone();
        for (_, slice) in self.changed() {
            for address in slice.pixels().map(|pixel| slice.address(pixel)) {
                if let Some((start, [before, after])) = rest.0.range_mut(..=address).next_back() {
                    let within = (address - start) as usize;
                    let bytes = within..within + slice.format.bytes();
                    if let Some(after) = after.get(bytes.clone()) {
                        before[bytes].copy_from_slice(after);
                    }
                }
            }
        }
        rest.0.retain(|_, [before, after]| before != after);
        rest
    }
}

/// The images that a thread writes with typed messages.
fn storage_images(trace: &Trace) -> Vec<Attachment> {
    let writes = trace.steps.iter().filter(|step| step.footprint.is_output());
    let spaces = writes.filter_map(|step| match step.footprint.message? {
        Message::Texels(access) => Some(access.surface),
        _ => None,
    });
    let (dispatch, generation) = (trace.dispatch, trace.described().layout.generation);
    let images = spaces.dedup().filter_map(|space| {
        let state = surface_state(&dispatch.memory, dispatch.bindings(trace.kernel), space)?;
        let view = state.view(generation).ok()?;
        let is_image = !matches!(
            view.image.layout().dimension,
            Dimension::Null | Dimension::Buffer
        );
        is_image.then(|| Attachment::new(view.image, view.mip_count, view.first_layer, view.layers))
    });
    images.collect()
}

/// `variants` are the good dispatch's changes under other garbage.
pub(super) fn compare(
    images: Pair<&Images>,
    variants: &[Changes],
    tolerance: Tolerance,
) -> Verdict {
    let changed = images.good.changed().chain(images.bad.changed());
    let ids = BTreeSet::from_iter(changed.map(|(id, _)| id));
    ids.into_iter().fold(Verdict::Same, |verdict, id| {
        verdict.or_else(|| compare_slices(images, id, variants, tolerance))
    })
}

/// A pixel that neither draw changes is not compared, since an image starts with any contents.
fn compare_slices(
    images: Pair<&Images>,
    id: SliceId,
    variants: &[Changes],
    tolerance: Tolerance,
) -> Verdict {
    let mut slices = images.map(|own| own.slice(id));
    // A driver may write a storage image through a plainer format than its own.
    if let (Name::Storage(_), Some(good), Some(bad)) = (id.image, slices.good, &mut slices.bad) {
        bad.format = good.format;
    }
    let Some(whole) = slices.good.or(slices.bad) else {
        return Verdict::Same;
    };
    let garbage = (slices.good).map_or([false; 4], |own| {
        images.good.garbage_channels(&own, variants)
    });
    let tolerance = match slices.map(|own| Some(own?.format.is_integer())).differs() {
        true => Tolerance::Exact,
        false => tolerance,
    };
    let (mut first, mut count, mut verdict) = (None, 0, Verdict::Same);
    for pixel in whole.pixels() {
        let texels = (images.zip(slices))
            .map(|(own, slice)| own.texel(&own.dispatch.changes, &slice?, pixel));
        let is_changed = texels.map(|own| own.is_some_and(|(_, is_changed)| is_changed));
        if !is_changed.good && !is_changed.bad {
            continue;
        }
        let texels = texels.map(|own| own.map(|(texel, _)| texel));
        let agreement = texels
            .both()
            .map_or(Agreement::Different, |Pair { good, bad }| {
                let channels = (0..4).filter(|&channel| !garbage[channel]);
                let each =
                    channels.map(|at| tolerance.channels([good[at], bad[at]], whole.format, at));
                each.max().unwrap_or(Agreement::Same)
            });
        match agreement {
            Agreement::Same => {}
            Agreement::Rounded => verdict = Verdict::Rounded,
            Agreement::Different => (first, count) = (first.or(Some((pixel, texels))), count + 1),
        }
    }
    first.map_or(verdict, |(pixel, texels)| {
        let output = Output::Pixel {
            image: id.image.to_string(),
            pixel,
            layer: id.layer,
            sample: id.sample,
            values: (slices.zip(texels)).map(|(slice, texel)| Some(slice?.describe(texel?))),
            count,
        };
        let target = (!matches!(id.image, Name::Storage(_))).then_some(Target::Pixel(pixel));
        Verdict::Differs(output, images.map(|_| target))
    })
}
