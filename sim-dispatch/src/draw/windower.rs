//! Packs subspans into fragment threads, and has their pixels merged in order.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use eusim_core::bits::set_bits;
use eusim_core::draw::{Draw, Location, Raster};
use eusim_core::platform::Generation;
use eusim_core::state::PayloadState;
use eusim_eu::Kernel;
use eusim_isa::{Location as Operand, Opcode, Register};
use eusim_units::Quad;
use eusim_units::timing::{Cycle, Throttle};

use super::coarse::{self, Coarse, Coarsener};
use super::front::Turn;
use super::merger::Merger;
use super::messages::Write;
use super::polygon::Polygon;
use super::scan::{CENTRE, Coverage, Scan, Shape, tested_at};
use super::{Work, fragment_payloads};
use crate::DispatchError;
use crate::job::{Group, Program};

/// The subspans of a SIMD32 thread.
const SLOTS: usize = 8;

#[derive(Clone)]
pub(super) struct Subspan {
    pub polygon: Arc<Polygon>,
    pub origin: [u32; 2],
    /// In per-sample dispatch, the one sample that it shades.
    pub sample: Option<u8>,
    /// What the shader is told is covered.
    pub covered: Coverage,
    /// What it may still write.
    pub live: Coverage,
    /// Present in dispatch per coarse pixel. Then `live` has a bit for each coarse pixel, and the
    /// samples are in the parts.
    pub coarse: Option<Box<Coarse>>,
}

impl Subspan {
    /// Where in a pixel `location` is, in sixteenths.
    #[inline(always)]
    pub fn offset(&self, raster: &Raster, pixel: usize, location: Location) -> [u8; 2] {
        if let Some(coarse) = &self.coarse {
            return match location {
                Location::Centroid => coarse.centroid(raster, pixel),
                _ => coarse.centre(),
            };
        }
        match (location, self.sample) {
            (Location::Centre, _) | (Location::Sample, None) => CENTRE,
            (_, Some(sample)) => tested_at(raster, sample.into()),
            (Location::Centroid, None) => match self.covered.of_pixel(pixel) {
                mask if mask == 0 || mask.count_ones() as usize == raster.samples.len() => CENTRE,
                mask => tested_at(raster, mask.trailing_zeros() as usize),
            },
        }
    }

    /// The width and height of what a lane shades, in pixels.
    #[inline(always)]
    pub fn size(&self) -> [u8; 2] {
        self.coarse.as_ref().map_or([1; 2], |coarse| coarse.size)
    }

    /// Where a place lies from the polygon's origin: `offset` sixteenths into what a lane shades.
    #[inline(always)]
    pub fn point(&self, pixel: usize, offset: [u8; 2]) -> [f64; 2] {
        let size = self.size();
        let along = |axis: usize| {
            let corner = self.origin[axis] + (pixel as u32 >> axis & 1) * u32::from(size[axis]);
            f64::from(16 * corner + u32::from(offset[axis])) / 16.0 - self.polygon.origin[axis]
        };
        [along(0), along(1)]
    }

    /// Where `location` is in each pixel, from the polygon's origin.
    #[inline(always)]
    pub fn points(&self, raster: &Raster, location: Location) -> [[f64; 2]; 4] {
        let mut offsets = [self.offset(raster, 0, location); 4];
        for pixel in (1..4).filter(|_| location == Location::Centroid) {
            offsets[pixel] = self.offset(raster, pixel, location);
        }
        let mut points = [[0.0; 2]; 4];
        for (pixel, point) in points.iter_mut().enumerate() {
            *point = self.point(pixel, offsets[pixel]);
        }
        points
    }

    #[inline]
    pub fn quad(&self, sample: u32, mask: u32) -> Quad {
        Quad {
            origin: self.origin,
            layer: self.polygon.surface.layer,
            sample,
            mask,
        }
    }

    #[inline]
    pub fn pixel(&self, pixel: usize) -> [u32; 2] {
        [0, 1].map(|axis| self.origin[axis] + (pixel as u32 >> axis & 1))
    }

    /// Two subspans have one of these in common if one must wait for the other.
    fn places(&self, order: Order) -> impl Iterator<Item = [u32; 4]> {
        let sample = self
            .sample
            .filter(|_| order == Order::BySample)
            .unwrap_or(0);
        let parts = (self.coarse.as_ref()).map_or(std::slice::from_ref(self), |own| &own.parts);
        let layer = self.polygon.surface.layer;
        (parts.iter()).map(move |part| [part.origin[0], part.origin[1], layer, sample.into()])
    }
}

/// The work of a fragment thread.
#[derive(Default)]
pub(super) struct Fragments {
    /// Each has four lanes. A polygon that does not fill its share of them leaves gaps.
    pub subspans: [Option<Subspan>; SLOTS],
    pub writes: Vec<Write>,
}

impl Fragments {
    #[inline]
    pub fn slots(&self) -> impl Iterator<Item = (usize, &Subspan)> {
        let slots = self.subspans.iter().enumerate();
        slots.filter_map(|(slot, subspan)| Some((slot, subspan.as_ref()?)))
    }

    /// The lanes that have a pixel to write, and those with their helpers.
    pub fn masks(&self) -> [u32; 2] {
        self.slots().fold([0; 2], |[lit, all], (slot, subspan)| {
            [
                lit | subspan.live.pixels() << (4 * slot),
                all | 0xf << (4 * slot),
            ]
        })
    }

    pub fn polygons(&self) -> usize {
        let polygons = || self.slots().map(|(_, subspan)| &subspan.polygon);
        1 + polygons()
            .zip(polygons().skip(1))
            .filter(|(a, b)| !Arc::ptr_eq(a, b))
            .count()
    }
}

/// One enabled way to dispatch.
struct Width {
    program: usize,
    polygons: usize,
    /// Of each polygon.
    subspans: usize,
}

pub(super) struct Windower<'a> {
    draw: &'a Draw,
    /// Narrowest first.
    widths: Vec<Width>,
    merger: Merger<'a>,
    scan: Option<Scan<'a>>,
    /// Present if the shader is dispatched per coarse pixel.
    coarsener: Option<Coarsener<'a>>,
    pending: VecDeque<Subspan>,
    /// If the shader must see earlier primitives' results: the places that are under way.
    scoreboard: Option<(Order, HashSet<[u32; 4]>)>,
    /// The subspans that wait for those.
    held: VecDeque<Subspan>,
    /// The threads that have not been merged, oldest first, each present once it has ended.
    unmerged: VecDeque<Option<Box<Fragments>>>,
    most_unmerged: usize,
    merged: u64,
    pub rate: Throttle,
    /// When the shape left setup, and when its latest subspan was found.
    set_up: Cycle,
    ready: Cycle,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    /// For a kernel that reads its render target.
    BySample,
    /// For one with an interlock: a `sendc` to another unit.
    ByPixel,
}

fn order(kernel: &Kernel) -> Option<Order> {
    const RENDER_CACHE: u8 = 5;
    let instructions = kernel.program().instructions.iter();
    let orders = instructions.filter_map(|(_, instruction)| {
        let is_conditional = matches!(instruction.opcode, Opcode::Sendc | Opcode::Sendsc);
        let send = instruction.send.filter(|_| is_conditional)?;
        match instruction.dst.map(|dst| dst.location) {
            _ if send.sfid != RENDER_CACHE => Some(Order::ByPixel),
            Some(Operand::Direct {
                register: Register::Grf(_),
                ..
            }) => Some(Order::BySample),
            _ => None,
        }
    });
    orders.max()
}

impl<'a> Windower<'a> {
    pub fn new(
        generation: Generation,
        draw: &'a Draw,
        programs: &[Program],
        most_unmerged: usize,
        rate: Throttle,
    ) -> Result<Self, DispatchError> {
        let mut widths = Vec::new();
        for (program, shader) in draw.shaders.iter().enumerate() {
            if let PayloadState::Fs(payload) = shader.payload {
                widths.push(Width {
                    program,
                    polygons: payload.polygons as usize,
                    subspans: (payload.simd.lanes() / payload.polygons / 4) as usize,
                });
            }
        }
        widths.sort_by_key(|width| (width.polygons * width.subspans, width.polygons));
        let orders = widths
            .iter()
            .filter_map(|width| order(programs[width.program].kernel));
        Ok(Self {
            draw,
            merger: Merger::new(generation, draw)?,
            scan: None,
            coarsener: (fragment_payloads(draw).any(|payload| payload.coarse))
                .then(|| Coarsener::new(generation, draw))
                .transpose()?,
            pending: VecDeque::new(),
            scoreboard: orders.max().map(|order| (order, HashSet::new())),
            widths,
            held: VecDeque::new(),
            unmerged: VecDeque::new(),
            most_unmerged,
            merged: 0,
            rate,
            set_up: 0,
            ready: 0,
        })
    }

    /// Whether it has room for a shape.
    pub fn is_hungry(&self) -> bool {
        self.scan.is_none() && self.held.is_empty() && self.pending.len() < SLOTS
    }

    pub fn is_empty(&self) -> bool {
        self.is_hungry() && self.pending.is_empty()
    }

    /// Setup has the shape ready at `ready`.
    pub fn start(&mut self, shape: Shape, ready: Cycle) {
        self.scan = Some(Scan::new(&self.draw.raster, shape));
        self.set_up = ready;
    }

    /// Scans until it has a thread's worth of subspans.
    pub fn feed(&mut self, turn: &mut Turn) -> Result<(), DispatchError> {
        self.release();
        while self.pending.len() < SLOTS
            && self.held.is_empty()
            && let Some(scan) = &mut self.scan
        {
            turn.moved = true;
            let Some((origin, covered)) = scan.next() else {
                self.scan = None;
                self.admit_coarse_row();
                break;
            };
            let now = turn.now.max(self.set_up);
            self.ready = self.rate.serve(now, now, 4);
            let mut subspan = Subspan {
                polygon: scan.shape.polygon.clone(),
                origin,
                sample: None,
                covered,
                live: covered,
                coarse: None,
            };
            self.merger.before_shading(&mut subspan, turn)?;
            if subspan.live.0 == 0 || self.widths.is_empty() {
                continue;
            }
            if let Some(outline) = &scan.shape.outline
                && self.draw.pixel.inner_coverage
            {
                let whole = (0..4).filter(|&pixel| outline.covers(subspan.pixel(pixel)));
                let whole = whole.fold(0, |pixels, pixel| pixels | 1 << pixel);
                subspan.covered = subspan.covered.within_pixels(whole);
            }
            if (self.coarsener.as_ref()).is_some_and(|own| own.is_past_row(origin)) {
                self.admit_coarse_row();
            }
            match &mut self.coarsener {
                Some(coarsener) => coarsener.add(subspan, turn.memory)?,
                None => self.admit(subspan),
            }
        }
        Ok(())
    }

    fn admit_coarse_row(&mut self) {
        if let Some(row) = self.coarsener.as_mut().map(Coarsener::finish_row) {
            row.for_each(|subspan| self.admit(subspan));
        }
    }

    #[inline]
    fn admit(&mut self, subspan: Subspan) {
        let queue = match self.scoreboard {
            Some(_) => &mut self.held,
            None => &mut self.pending,
        };
        if self.draw.pixel.per_sample {
            queue.extend(subspan.live.samples().map(|(sample, pixels)| Subspan {
                sample: Some(sample as u8),
                live: Coverage(u64::from(pixels) << (4 * sample)),
                ..subspan.clone()
            }));
        } else {
            queue.push_back(subspan);
        }
        self.release();
    }

    #[inline]
    fn release(&mut self) {
        while let Some((order, places)) = &mut self.scoreboard
            && let Some(subspan) = self.held.front()
            && !subspan.places(*order).any(|own| places.contains(&own))
        {
            places.extend(subspan.places(*order));
            self.pending.extend(self.held.pop_front());
        }
    }

    /// The slot that each of the pending subspans would get, as far as they fit. A thread has one
    /// size of coarse pixel.
    fn slots(&self, width: &Width) -> impl Iterator<Item = usize> {
        let (mut slot, mut previous) = (0, None);
        let size = self.pending.front().map(Subspan::size);
        self.pending.iter().map_while(move |subspan| {
            let polygon = Arc::as_ptr(&subspan.polygon);
            if previous.replace(polygon) != Some(polygon) {
                slot = usize::next_multiple_of(slot, width.subspans);
            }
            slot += 1;
            (slot <= width.polygons * width.subspans && Some(subspan.size()) == size)
                .then_some(slot - 1)
        })
    }

    /// The next thread: the narrowest of those that take the most subspans.
    pub fn group(&mut self, may_be_partial: bool) -> Option<Group<Work>> {
        let is_due = self.pending.len() >= SLOTS || may_be_partial || !self.held.is_empty();
        if !is_due || self.pending.is_empty() || self.unmerged.len() >= self.most_unmerged {
            return None;
        }
        let width = self
            .widths
            .iter()
            .rev()
            .max_by_key(|width| self.slots(width).count())?;
        let taken = self.slots(width).fold(0, |mask, slot| mask | 1 << slot);
        let mut fragments = Box::<Fragments>::default();
        for slot in set_bits(taken) {
            fragments.subspans[slot] = self.pending.pop_front();
        }
        self.unmerged.push_back(None);
        Some(Group {
            program: width.program,
            number: self.merged + self.unmerged.len() as u64 - 1,
            ready: self.ready,
            work: Work::Fragments(fragments),
        })
    }

    pub fn retire(
        &mut self,
        number: u64,
        fragments: Box<Fragments>,
        turn: &mut Turn,
    ) -> Result<(), DispatchError> {
        self.unmerged[(number - self.merged) as usize] = Some(fragments);
        while let Some(fragments) = self.unmerged.front_mut().and_then(Option::take) {
            self.unmerged.pop_front();
            self.merged += 1;
            match self.coarsener {
                Some(_) => coarse::spread(&fragments, self.draw.raster.samples.len())
                    .try_for_each(|fine| self.merger.merge(&fine, turn))?,
                None => self.merger.merge(&fragments, turn)?,
            }
            if let Some((order, places)) = &mut self.scoreboard {
                for place in fragments.slots().flat_map(|(_, own)| own.places(*order)) {
                    places.remove(&place);
                }
            }
        }
        Ok(())
    }
}
