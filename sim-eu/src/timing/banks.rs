//! Conflicts between an instruction's sources in the register file.

use eusim_core::machine::Banks;
use eusim_isa::analysis::footprint::{Piece, Role};
use eusim_isa::analysis::storage::GRF;

/// The cycles that reading the sources takes: one for each register of the longest source, and one
/// more for each conflict. Threads take turns, so no read is reused from the instruction before.
pub(super) fn read_cycles(pieces: &[Piece], sources: usize, banks: Banks, grf_size: usize) -> u32 {
    let registers = [0, 1, 2].map(|source| {
        let own = pieces.iter().filter(|piece| {
            piece.role == Role::Source(source)
                && piece.certain
                && GRF.contains(&piece.bytes().start)
        });
        let ends = own.flat_map(|piece| [piece.bytes().start, piece.bytes().end - 1]);
        let numbers = ends.map(|byte| ((byte - GRF.start) / grf_size) as u32);
        numbers.clone().min().zip(numbers.max())
    });
    let registers = || registers.iter().flatten();
    let passes = registers().map(|(first, last)| last - first + 1).max();
    let cycles = |pass: u32| {
        let mut read = Vec::from_iter(registers().map(|&(first, last)| last.min(first + pass)));
        read.sort_unstable();
        if banks.shares_reads || sources < 3 {
            read.dedup();
        }
        // Numbers each register's bundle so that the low bit is its bank.
        let bundles = || read.iter().map(|grf| grf / banks.run % (2 * banks.bundles));
        let in_bundle = bundles().map(|own| bundles().filter(|&other| other == own).count());
        let in_bank =
            [0, 1].map(|bank| bundles().filter(|own| own % 2 == bank).count().div_ceil(2));
        in_bundle.chain(in_bank).fold(1, usize::max) as u32
    };
    (0..passes.unwrap_or(0)).map(cycles).sum()
}
