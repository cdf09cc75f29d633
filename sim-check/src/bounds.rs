//! Holds each access against the buffer of the argument that it goes through, or the group's SLM.
//!
//! Only kernels with metadata have buffers here. OpenGL and Vulkan may allow an access past the end
//! of theirs.
//!
//! A message to a surface is held within that surface's argument. An address that is computed from
//! pointer arguments is held within those, even if it lands in another's buffer. Any other address
//! must only avoid the rest of the cache line in which an argument ends. SLM that is reached
//! through no argument is held within what the metadata declares, which IGC rounds up to 64 bytes,
//! or for a Mesa shader within the group's allocation.

use std::ops::Range;
use std::sync::Arc;

use eusim_core::finding::Finding;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::message::{Operation, Shape, Space};
use smallvec::SmallVec;

use crate::buffers::{ADDRESS_BITS, Buffer};
use crate::contract::Contract;
use crate::lanes::each;
use crate::plan::Plan;
use crate::reach::Reach;
use crate::report::at;
use crate::scratch::element;
use crate::shadow::Taint;
use crate::step::Step;

/// No allocation starts within a cache line, so the rest of a buffer's last line belongs to nothing.
const LINE: u64 = 64;
/// The smallest page that a driver maps.
const PAGE: u64 = 4096;

/// The buffers that a message may mean.
struct Candidates<'a> {
    buffers: SmallVec<[&'a Buffer; 4]>,
    /// Whether the message may also mean memory that is no argument's.
    is_open: bool,
}

impl<'a> Candidates<'a> {
    fn hold(&self, bytes: &Range<u64>) -> bool {
        self.buffers.iter().any(|buffer| buffer.holds(bytes))
    }

    /// The buffer that an access to `bytes` overruns.
    fn overrun(&self, bytes: &Range<u64>) -> Option<&'a Buffer> {
        let is_just_past = |buffer: &&Buffer| {
            let end = buffer.bytes.end;
            (buffer.bytes.start..end.next_multiple_of(LINE)).contains(&bytes.start)
        };
        let buffers = self.buffers.iter().copied();
        let blamed = buffers.filter(|buffer| !self.is_open || is_just_past(buffer));
        let nearest = blamed.min_by_key(|buffer| buffer.distance(bytes));
        nearest.filter(|_| !self.hold(bytes))
    }
}

impl<'a> Step<'a> {
    fn candidates(&self, space: Space) -> Candidates<'a> {
        let contract: &'a Contract = self.contract;
        let all = (contract.buffers.iter()).filter(move |buffer| buffer.space == space);
        if let (Space::Flat | Space::Slm, Some(verdict)) = (space, &contract.verdict)
            && let Some(pointers) = verdict.pointers(self.index)
        {
            let own = pointers.map(|index| all.clone().find(|own| own.argument == Some(index)));
            if let Some(buffers) = own.collect() {
                let is_open = false;
                return Candidates { buffers, is_open };
            }
        }
        // IGC knows where the kernel's own arrays and its first local pointer start, and puts those
        // addresses in the code.
        let local = all
            .clone()
            .filter(|own| space == Space::Slm && own.argument.is_some());
        if let Some(first) = local.min_by_key(|own| own.argument)
            && let Some(own) = &contract.own_slm
            && contract
                .verdict
                .as_ref()
                .is_some_and(|own| own.is_pointerless(self.index))
        {
            let buffers = [first, own].into_iter().filter(|own| !own.bytes.is_empty());
            return Candidates {
                buffers: buffers.collect(),
                is_open: false,
            };
        }
        let is_meant = |buffer: &&Buffer| space != Space::Slm || buffer.argument.is_none();
        Candidates {
            buffers: all.filter(is_meant).collect(),
            is_open: space == Space::Flat,
        }
    }

    /// The buffer that holds `address`, among those that the instruction may mean.
    pub fn buffer_at(&self, space: Space, address: u64) -> Option<&'a Buffer> {
        let mut buffers = self.candidates(space).buffers.into_iter();
        buffers.find(|buffer| buffer.bytes.contains(&address))
    }

    /// Checks a message with the lanes `on`. `hull` is its [`Reach::hull`]. The response must have
    /// been marked as defined.
    #[inline(never)]
    pub fn check_reach(
        &mut self,
        (reach, hull): (&Reach, Option<&Range<u64>>),
        plan: &Plan,
        on: u32,
    ) {
        if let Some(finding) = hull.and_then(|hull| self.stray(hull.start)) {
            return self.report(self.index, finding.code, None, |_| finding.clone());
        }
        let space = reach.access.space;
        if plan.is_fixed {
            let bytes_of = |candidates: Candidates| {
                candidates
                    .buffers
                    .iter()
                    .map(|own| own.bytes.clone())
                    .collect()
            };
            let meant = self.contract.meant[self.index.get()]
                .get_or_init(|| bytes_of(self.candidates(space)));
            let holds = |own: &Range<u64>| {
                hull.is_some_and(|hull| own.start <= hull.start && hull.end <= own.end)
            };
            if meant.is_empty() || meant.iter().any(holds) {
                return;
            }
        }
        let candidates = self.candidates(space);
        if candidates.buffers.is_empty() {
            return;
        }
        let is_clear = hull.is_some_and(|hull| {
            let is_far = |buffer: &&Buffer| buffer.distance(hull) >= LINE;
            candidates.hold(hull) || candidates.is_open && candidates.buffers.iter().all(is_far)
        });
        if !is_clear {
            self.check_each_lane(reach, plan, on, &candidates);
        }
    }

    /// The finding that explains the message, if there is one and its first `address` is in no buffer.
    fn stray(&self, address: u64) -> Option<&'a Finding> {
        let contract: &'a Contract = self.contract;
        let finding = contract.verdict.as_ref()?.strays.get(&self.index)?;
        let next = contract.mapped.partition_point(|own| own.end <= address);
        let is_mapped = (contract.mapped.get(next)).is_some_and(|own| own.contains(&address));
        (!is_mapped).then_some(finding)
    }

    fn check_each_lane(&mut self, reach: &Reach, plan: &Plan, on: u32, candidates: &Candidates) {
        let (access, payload) = (&reach.access, self.addressing(&reach.access, &plan.pieces));
        let on = access.enabled_lanes(&payload, on);
        let lanes = each(on).filter(|&lane| usize::from(lane) < access.lanes());
        let start = |lane: u8| access.lane_address(&payload, lane.into()) & ADDRESS_BITS;
        let spans: Vec<(Option<u8>, Range<u64>)> = match access.shape {
            Shape::Scattered { .. } => {
                let span = |lane| (Some(lane), start(lane)..start(lane) + reach.length);
                lanes.map(span).collect()
            }
            Shape::Block {
                mask_lanes: Some(count),
                ..
            } => {
                let offsets =
                    |lane| (4 * u64::from(lane)..reach.length).step_by(4 * usize::from(count));
                let dword = |lane, offset| (Some(lane), start(0) + offset..start(0) + offset + 4);
                lanes
                    .flat_map(|lane| offsets(lane).map(move |offset| dword(lane, offset)))
                    .collect()
            }
            Shape::Block { .. } => vec![(None, start(0)..start(0) + reach.length)],
        };
        for (lane, bytes) in spans {
            let Some(buffer) = candidates.overrun(&bytes) else {
                continue;
            };
            let finding = |step: &Self| {
                let mut finding = overrun(buffer, access.operation, &bytes);
                let verdict = step.contract.verdict.as_ref();
                finding
                    .message
                    .extend(verdict.and_then(|own| own.hint.as_deref()));
                finding
            };
            if access.operation != Operation::Load || !self.may_be_widened(reach, buffer, &bytes) {
                self.report(self.index, code(buffer), lane, finding);
                continue;
            }
            let cause = match self.thread.overruns.get(&self.index) {
                Some(known) => Arc::clone(known),
                None => Arc::new(at(self.program, self.index, finding(self))),
            };
            let taint = Taint::whole(self.thread.shadow.trails.inherit(&cause));
            self.thread.overruns.insert(self.index, cause);
            let is_own = |piece: &&Piece| piece.role == Role::Result && piece.lane == lane;
            for (number, piece) in plan.pieces.iter().filter(is_own).enumerate() {
                let (first, registers) = element(access, &payload, lane, number, piece.bytes());
                for (address, at) in (first & ADDRESS_BITS..).zip(registers) {
                    if !buffer.bytes.contains(&address) {
                        self.thread.shadow.write(at..at + 1, taint);
                    }
                }
            }
        }
    }

    /// Whether the compiler may have made a load reach outside by itself. Compilers round a vector
    /// of three up, merge neighbouring loads, and fetch a uniform value with the block around it,
    /// on behalf of no lane in particular. Mesa may also load from SLM ahead of the test that guards
    /// it. The bytes from outside are then undefined, and are a fault only if they come to matter.
    fn may_be_widened(&self, reach: &Reach, buffer: &Buffer, bytes: &Range<u64>) -> bool {
        let overlaps = bytes.start < buffer.bytes.end && buffer.bytes.start < bytes.end;
        let is_uniform =
            self.instruction.no_mask || matches!(reach.access.shape, Shape::Block { .. });
        // A stateless load from another page may stop the run before its value is used.
        let pages = buffer.bytes.start / PAGE..buffer.bytes.end.div_ceil(PAGE);
        let is_mapped = |byte: u64| pages.contains(&(byte / PAGE));
        let is_safe =
            buffer.space != Space::Flat || is_mapped(bytes.start) && is_mapped(bytes.end - 1);
        (overlaps || is_uniform) && is_safe || self.contract.verdict.is_none()
    }
}

fn code(buffer: &Buffer) -> &'static str {
    match buffer.space {
        Space::Slm => "slm-overrun",
        _ => "buffer-overrun",
    }
}

fn overrun(buffer: &Buffer, operation: Operation, bytes: &Range<u64>) -> Finding {
    // An offset below zero wraps around in the bits that its space has.
    let unused_bits = match buffer.space {
        Space::Flat => 16,
        Space::Slm => 36,
        _ => 32,
    };
    let first = (bytes.start.wrapping_sub(buffer.bytes.start) << unused_bits) as i64 >> unused_bits;
    let last = first + (bytes.end - bytes.start) as i64 - 1;
    let verb = match operation {
        Operation::Load => "reads",
        Operation::Store => "writes",
        Operation::Atomic(_) => "updates",
    };
    let side = match first < 0 {
        true => "before the start",
        false => "past the end",
    };
    let message = format!(
        "{verb} {side} of {}: bytes {first} to {last}, of {} bytes",
        buffer.name,
        buffer.bytes.end - buffer.bytes.start
    );
    let help = match buffer.argument {
        Some(_) if buffer.bytes.is_empty() => "the argument is NULL, or has no size; test it first",
        Some(_) => "bound the index, or give the argument more memory",
        None => "bound the index, or declare as much shared memory as the code uses",
    };
    Finding::new(code(buffer), message, help)
}
