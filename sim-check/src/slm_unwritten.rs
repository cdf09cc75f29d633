//! Loads from the parts of a compute group's SLM that no thread has stored to.
//!
//! These give advice and no finding. A scan such as pyopencl's passes on what lies beyond its last
//! element, and only the host knows that nothing uses it.

use std::ops::Range;
use std::sync::Arc;

use eusim_core::finding::Finding;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::message::{AtomicOp, Operation, Purpose, Space};

use crate::lanes::applies;
use crate::lock::lock;
use crate::plan::Plan;
use crate::reach::Reach;
use crate::report::at;
use crate::scratch::element;
use crate::shadow::Taint;
use crate::step::Step;

pub(crate) const CODE: &str = "unwritten-slm";

impl Step<'_> {
    /// Notes what a store writes, and makes undefined what a load finds unwritten. An atomic that
    /// computes on the old value mends nothing.
    pub fn track_written_slm(
        &mut self,
        (reach, hull): (&Reach, Option<&Range<u64>>),
        plan: &Plan,
        on: u32,
    ) {
        let access = &reach.access;
        let Some(slm) = self
            .thread
            .slm
            .as_ref()
            .filter(|_| access.space == Space::Slm)
        else {
            return;
        };
        let mut written = lock(&slm.undefined.written);
        // An access beyond the group's SLM is an overrun, and is reported as that.
        let size = u64::from(self.contract.slm.0);
        let within = |start: u64, end: u64| start.min(size) as usize..end.min(size) as usize;
        if written.len() < size as usize {
            written.grow(size as usize);
        }
        if hull.is_some_and(|hull| written.contains_all_in_range(within(hull.start, hull.end))) {
            return;
        }
        let role = match access.operation {
            Operation::Store | Operation::Atomic(AtomicOp::Store) => Role::Payload(Purpose::Data),
            _ => Role::Result,
        };
        let payload = self.addressing(access, &plan.pieces);
        let on = access.enabled_lanes(&payload, on);
        let (mut numbers, mut unwritten) = ([0; 33], Vec::new());
        let is_moved = |piece: &&Piece| piece.role == role && applies(piece, on);
        for piece in plan.pieces.iter().filter(is_moved) {
            let number = &mut numbers[piece.lane.map_or(32, |lane| usize::from(lane % 32))];
            let (first, registers) = element(access, &payload, piece.lane, *number, piece.bytes());
            *number += 1;
            let bytes = within(first, first.saturating_add(registers.len() as u64));
            match role {
                Role::Result => {
                    unwritten.extend(bytes.zip(registers).filter(|own| !written[own.0]))
                }
                _ => written.insert_range(bytes),
            }
        }
        drop(written);
        if let Some(&(address, _)) = unwritten.first() {
            let taint = self.unwritten_taint(address);
            for (_, byte) in unwritten {
                self.thread.shadow.write(byte..byte + 1, taint);
            }
        }
    }

    fn unwritten_taint(&mut self, address: usize) -> Taint {
        let (program, index) = (self.program, self.index);
        let cause = self.thread.unwritten_loads.entry(index).or_insert_with(|| {
            let message =
                format!("loads byte {address} of SLM, which no thread of the group has written");
            let help = "set all of the local memory that is read, with a barrier between";
            Arc::new(at(program, index, Finding::new(CODE, message, help)))
        });
        Taint::whole(self.thread.shadow.trails.inherit(cause))
    }
}
