//! Packs subspans into fragment threads, and has their pixels merged in order.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use eusim_core::draw::Draw;
use eusim_core::machine::Pipeline;
use eusim_core::platform::Generation;
use eusim_core::state::PayloadState;
use eusim_eu::Kernel;
use eusim_isa::{Location as Operand, Opcode, Register};
use eusim_units::timing::{Cycle, Throttle};

use super::coarse::{self, Coarsener};
use super::merger::Merger;
use super::pending::Pending;
use super::scan::{Scan, Shape};
use super::shaders::fragment_payloads;
use super::turn::Turn;
use crate::DispatchError;
use crate::index::ProgramIndex;
use crate::job::{Group, Program};
use crate::work::coverage::Coverage;
use crate::work::{Fragments, SLOTS, Subspan, Work, Write};

/// The units in which the rasterizer's rate counts one drawn pixel, and a drawn subspan.
const RATE_STEPS: u32 = 16;
const DRAWN_COST: u32 = 4 * RATE_STEPS;

/// An enabled dispatch mode of the fragment shader: a SIMD width and a number of polygons.
struct Width {
    program: ProgramIndex,
    polygons: usize,
    /// The subspans that each polygon gets in a thread.
    subspans: usize,
}

pub(super) struct Windower<'a> {
    draw: &'a Draw,
    /// The enabled dispatch modes, narrowest first.
    widths: Vec<Width>,
    pub merger: Merger<'a>,
    /// The scan of the current shape, and the subspan that it has reached.
    scan: Option<(Scan<'a>, Subspan)>,
    /// Present if the shader is dispatched per coarse pixel.
    coarsener: Option<Coarsener<'a>>,
    pending: Pending,
    /// The pixel scoreboard, if the shader must see earlier primitives' results: the keys of the
    /// subspans in flight.
    scoreboard: Option<(Order, HashSet<[u32; 4]>)>,
    /// The subspans that wait on the pixel scoreboard.
    held: VecDeque<Subspan>,
    /// The threads that have not been merged, oldest first. An entry is `None` until its thread
    /// ends.
    unmerged: VecDeque<Option<Box<Fragments>>>,
    most_unmerged: usize,
    /// The work of merged threads, for new ones to reuse.
    spare: VecDeque<Box<Fragments>>,
    merged: u64,
    /// The rate of the rasterizer and the output merger, in units of which a subspan takes
    /// [`DRAWN_COST`] for each render target, or `rejected_cost` if it fails the early tests.
    pub rate: Throttle,
    rejected_cost: u32,
    /// When the shape left setup, and when its latest subspan was found.
    set_up: Cycle,
    ready: Cycle,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    /// Ordered sample by sample, for a kernel that reads its render target.
    BySample,
    /// Ordered pixel by pixel, for a kernel with an interlock: a `sendc` to another unit.
    ByPixel,
}

/// A subspan's keys in the pixel scoreboard. A subspan waits for any other that shares a key.
fn scoreboard_keys(subspan: &Subspan, order: Order) -> impl Iterator<Item = [u32; 4]> {
    let sample = subspan
        .sample
        .filter(|_| order == Order::BySample)
        .unwrap_or(0);
    let parts = (subspan.coarse.as_ref()).map_or(std::slice::from_ref(subspan), |own| &own.parts);
    let layer = subspan.polygon.surface.layer;
    (parts.iter()).map(move |part| [part.origin[0], part.origin[1], layer, sample.into()])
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
        rates: &Pipeline,
    ) -> Result<Self, DispatchError> {
        let mut widths = Vec::new();
        for (program, shader) in draw.shaders.iter().enumerate() {
            if let PayloadState::Fs(payload) = shader.payload {
                widths.push(Width {
                    program: ProgramIndex(program),
                    polygons: payload.polygons as usize,
                    subspans: (payload.simd.lanes() / payload.polygons / 4) as usize,
                });
            }
        }
        widths.sort_by_key(|width| (width.polygons * width.subspans, width.polygons));
        let orders = widths
            .iter()
            .filter_map(|width| order(programs[width.program.0].kernel));
        Ok(Self {
            draw,
            merger: Merger::new(generation, draw)?,
            scan: None,
            coarsener: (fragment_payloads(draw).any(|payload| payload.coarse))
                .then(|| Coarsener::new(generation, draw))
                .transpose()?,
            pending: Pending::default(),
            scoreboard: orders.max().map(|order| (order, HashSet::new())),
            widths,
            held: VecDeque::new(),
            unmerged: VecDeque::new(),
            most_unmerged,
            spare: VecDeque::new(),
            merged: 0,
            rate: Throttle::new(RATE_STEPS * rates.pixels_per_cycle),
            rejected_cost: (DRAWN_COST * rates.pixels_per_cycle)
                .div_ceil(rates.rejected_pixels_per_cycle),
            set_up: 0,
            ready: 0,
        })
    }

    /// Whether the windower has room for another shape.
    pub fn wants_shape(&self) -> bool {
        self.scan.is_none() && self.held.is_empty() && self.pending.len() < SLOTS
    }

    /// Whether subspans wait for earlier threads: on the pixel scoreboard, or to be merged in order.
    pub fn awaits_earlier_pixels(&self) -> bool {
        !self.held.is_empty() || self.unmerged.len() >= self.most_unmerged
    }

    pub fn is_empty(&self) -> bool {
        self.wants_shape() && self.pending.is_empty()
    }

    /// Starts to scan a shape, which leaves setup at cycle `ready`.
    pub fn start(&mut self, shape: Shape, ready: Cycle) {
        let subspan = Subspan {
            polygon: shape.polygon.clone(),
            origin: [0; 2],
            sample: None,
            covered: Coverage(0),
            live: Coverage(0),
            coarse: None,
        };
        self.scan = Some((Scan::new(&self.draw.raster, shape), subspan));
        self.set_up = ready;
    }

    /// Scans until it has a thread's worth of subspans.
    pub fn feed(&mut self, turn: &mut Turn) -> Result<(), DispatchError> {
        self.release();
        let pixel = &self.draw.pixel;
        let is_direct = self.coarsener.is_none() && self.scoreboard.is_none() && !pixel.per_sample;
        let takes_rows = is_direct && !pixel.inner_coverage && self.merger.takes_rows();
        while self.pending.len() < SLOTS
            && self.held.is_empty()
            && let Some((scan, subspan)) = &mut self.scan
        {
            turn.moved = true;
            let most = if takes_rows {
                SLOTS - self.pending.len()
            } else {
                1
            };
            let Some(count) = scan.next_row(subspan, most) else {
                self.scan = None;
                self.admit_coarse_row();
                break;
            };
            self.merger.before_shading(subspan, count, turn)?;
            let now = turn.now.max(self.set_up);
            let cost = if subspan.live.0 == 0 {
                self.rejected_cost
            } else {
                DRAWN_COST
            };
            self.ready = self.rate.serve(now, now, cost * count as u32);
            if subspan.live.0 == 0 || self.widths.is_empty() {
                continue;
            }
            if let Some(outline) = &scan.shape.outline
                && pixel.inner_coverage
            {
                let whole = (0..4).filter(|&pixel| outline.covers(subspan.pixel(pixel)));
                let whole = whole.fold(0, |pixels, pixel| pixels | 1 << pixel);
                subspan.covered = subspan.covered.within_pixels(whole);
            }
            if is_direct {
                self.pending.push_row(subspan, count);
                continue;
            }
            let subspan = subspan.clone();
            if (self.coarsener.as_ref()).is_some_and(|own| own.is_past_row(subspan.origin)) {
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

    /// Admits a subspan through the pixel scoreboard, and for each sample, as the state asks.
    fn admit(&mut self, subspan: Subspan) {
        let mut queue = |subspan| match self.scoreboard {
            Some(_) => self.held.push_back(subspan),
            None => self.pending.push(subspan),
        };
        if self.draw.pixel.per_sample {
            for (sample, pixels) in subspan.live.samples() {
                queue(Subspan {
                    sample: Some(sample as u8),
                    live: Coverage(u64::from(pixels) << (4 * sample)),
                    ..subspan.clone()
                });
            }
        } else {
            queue(subspan);
        }
        self.release();
    }

    #[inline(always)]
    fn release(&mut self) {
        while let Some((order, places)) = &mut self.scoreboard
            && let Some(subspan) = self.held.front()
            && !scoreboard_keys(subspan, *order).any(|own| places.contains(&own))
        {
            places.extend(scoreboard_keys(subspan, *order));
            if let Some(subspan) = self.held.pop_front() {
                self.pending.push(subspan);
            }
        }
    }

    /// The slot that each of the pending subspans would get, as far as they fit. A thread has one
    /// size of coarse pixel.
    fn slots(&self, width: &Width) -> impl Iterator<Item = usize> {
        let (mut slot, mut previous) = (0, None);
        let size = self.pending.each().next().map(Subspan::size);
        self.pending.each().map_while(move |subspan| {
            let polygon = Arc::as_ptr(&subspan.polygon);
            if previous.replace(polygon) != Some(polygon) {
                slot = usize::next_multiple_of(slot, width.subspans);
            }
            slot += 1;
            (slot <= width.polygons * width.subspans && Some(subspan.size()) == size)
                .then_some(slot - 1)
        })
    }

    /// The narrowest of the widths that take the most subspans, and a mask of the slots they get.
    fn fullest_width(&self) -> Option<(&Width, u32)> {
        let count = self.pending.len().min(SLOTS);
        let widths = self.widths.iter().rev();
        // The subspans of one polygon, in which most threads lie, leave no gaps.
        if self.coarsener.is_none() && self.pending.has_one_polygon() {
            let taken = |width: &&Width| count.min(width.polygons * width.subspans);
            let width = widths.max_by_key(taken)?;
            return Some((width, (1 << taken(&width)) - 1));
        }
        let width = widths.max_by_key(|width| self.slots(width).count())?;
        Some((
            width,
            self.slots(width).fold(0, |mask, slot| mask | 1 << slot),
        ))
    }

    /// The next thread.
    #[inline(always)]
    pub fn group(&mut self, may_be_partial: bool) -> Option<Group<Work>> {
        let is_due = self.pending.len() >= SLOTS || may_be_partial || !self.held.is_empty();
        if !is_due || self.pending.is_empty() || self.unmerged.len() >= self.most_unmerged {
            return None;
        }
        let (width, taken) = self.fullest_width()?;
        let program = width.program;
        let mut fragments = self.spare.pop_back().unwrap_or_default();
        self.spare.back().inspect(|next| next.prefetch());
        fragments.reuse(taken);
        self.pending.fill(&mut fragments, taken);
        let number = self.merged + self.unmerged.len() as u64;
        self.unmerged.push_back(None);
        if let Some(probe) = &self.merger.probe {
            probe.dispatching(number, &fragments);
        }
        Some(Group {
            program,
            number,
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
            if let Some(Some(later)) = self.unmerged.get(1) {
                later.prefetch();
            }
            if let Some(Some(next)) = self.unmerged.front() {
                next.writes().iter().for_each(Write::prefetch);
            }
            if let Some(probe) = &mut self.merger.probe {
                probe.merging(self.merged, &fragments);
            }
            self.merged += 1;
            let further_writes = fragments.further_colour_writes();
            self.rate.serve(0, 0, further_writes * DRAWN_COST);
            match self.coarsener {
                Some(_) => coarse::spread(&fragments, self.draw.raster.samples.len())
                    .try_for_each(|fine| self.merger.merge(&fine, turn))?,
                None => self.merger.merge(&fragments, turn)?,
            }
            if let Some((order, places)) = &mut self.scoreboard {
                for place in fragments
                    .slots()
                    .flat_map(|(_, own)| scoreboard_keys(own, *order))
                {
                    places.remove(&place);
                }
            }
            self.spare.push_back(fragments);
        }
        Ok(())
    }
}
