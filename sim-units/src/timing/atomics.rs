//! The cycles that a message's atomics take, in SLM or in the L3's banks. Lanes run side by side,
//! but those of one address one after another.

use eusim_core::dispatch::GpuAddress;
use eusim_core::machine::Atomics;
use eusim_isa::message::AtomicOp;

use super::l3::LineRequest;
use crate::memory::LineAddress;

/// The lanes' worth of an atomic unit that one lane takes. Skylake's PRM gives a compare and
/// exchange half the rate of an increment.
pub(super) fn weight(op: AtomicOp) -> u32 {
    match op {
        AtomicOp::CmpXchg | AtomicOp::FcmpXchg => 2,
        _ => 1,
    }
}

/// How many lanes follow the first on the most shared of some sorted addresses.
fn repeats(sorted: &[u64]) -> u32 {
    let sharers = sorted.chunk_by(|a, b| a == b).map(<[_]>::len);
    sharers.fold(1, usize::max) as u32 - 1
}

/// Adds a request for each line that `addresses` touch.
pub(super) fn request_lines(
    addresses: impl Iterator<Item = GpuAddress>,
    op: AtomicOp,
    rates: &Atomics,
    requests: &mut Vec<LineRequest>,
) {
    let request = |lanes: &[u64]| {
        let repeats = repeats(lanes);
        let at_once = lanes.len() as u32 / (repeats + 1) * weight(op);
        let first = rates.l3_line_cycles + (at_once - 1) / rates.l3_lanes_per_cycle;
        LineRequest {
            line: LineAddress::of(lanes[0]),
            cycles: first + repeats * rates.l3_repeat_cycles,
        }
    };
    let (mut all, mut count) = ([0; 32], 0);
    for (slot, address) in all.iter_mut().zip(addresses) {
        (*slot, count) = (address, count + 1);
    }
    all[..count].sort_unstable();
    let lines = all[..count].chunk_by(|&a, &b| LineAddress::of(a) == LineAddress::of(b));
    requests.extend(lines.map(request));
}

#[cfg(test)]
mod tests {
    use eusim_core::machine::Machine;

    use super::*;

    /// Epiphron measures the lanes that the A770's 32 banks run in a cycle. A message has 16.
    #[test]
    fn a_banks_cycles_give_the_rates_of_an_a770() {
        let rates = Machine::builtin("a770").unwrap().atomics;
        for (sharers, stride, measured) in
            [(1, 4, 95.0), (1, 16, 54.0), (1, 64, 13.3), (16, 4, 3.9)]
        {
            let (addresses, mut requests) =
                ((0..16).map(|lane| lane / sharers * stride), Vec::new());
            request_lines(addresses, AtomicOp::Add, &rates, &mut requests);
            let cycles: u32 = requests.iter().map(|own| own.cycles).sum();
            let ratio = 32.0 * 16.0 / f64::from(cycles) / measured;
            assert!((0.8..1.25).contains(&ratio), "{sharers} {stride}: {ratio}");
        }
    }
}
