//! Divides a draw's cycles among its kernels.
//!
//! The stages of a draw run at the same time, so none has a duration of its own. Each is charged in
//! proportion to the time for which its threads held thread slots, payload delivery included.

use super::{Counters, Profile};

/// Sets the [`Counters::own_cycles`] of the kernels of one dispatch.
pub(crate) fn share_cycles(kernels: &mut [Counters]) {
    let timings: Option<Vec<_>> = kernels.iter().map(|own| own.timing).collect();
    let Some(timings @ [whole, ..]) = timings.as_deref() else {
        return;
    };
    let weights = (timings.iter()).map(|own| own.thread_cycles.saturating_add(own.payload_cycles));
    let shares = divide(whole.cycles, &Vec::from_iter(weights));
    (kernels.iter_mut().zip(shares)).for_each(|(kernel, share)| kernel.own_cycles = Some(share));
}

/// Parts in the proportions of `weights`, which add up to `whole`. If no weight is above zero, the
/// last part has it all.
fn divide(whole: u64, weights: &[u64]) -> Vec<u64> {
    let all: u128 = weights.iter().copied().map(u128::from).sum();
    let (mut weight, mut given) = (0, 0);
    let parts = weights.iter().enumerate().map(|(index, &own)| {
        weight += u128::from(own);
        let reached = (u128::from(whole).saturating_mul(weight) + all / 2).checked_div(all);
        let reached = match index + 1 == weights.len() {
            true => whole,
            false => reached.unwrap_or(0) as u64,
        };
        reached - std::mem::replace(&mut given, reached)
    });
    parts.collect()
}

impl Profile {
    /// What kernels are sorted by: their own cycles, or in a functional run their instructions; and
    /// then their instructions.
    pub fn cost(&self) -> (u64, u64) {
        let sum = self.sum.as_ref();
        let instructions = sum.map_or(0, Counters::instructions);
        let cycles = sum.and_then(|sum| sum.own_cycles);
        (cycles.unwrap_or(instructions), instructions)
    }
}

#[cfg(test)]
mod tests {
    use super::divide;

    #[test]
    fn shares_are_in_proportion_and_add_up() {
        assert_eq!(divide(1000, &[1, 0, 3]), [250, 0, 750]);
        assert_eq!(divide(10, &[1, 1, 1, 0]), [3, 4, 3, 0]);
        assert_eq!(divide(7, &[0]), [7]);
    }
}
