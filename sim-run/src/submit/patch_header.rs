//! Keeps the tessellation levels of a scenario with source in one order.
//!
//! Mesa 25.0 has them in the legacy layout, and Mesa 26.2 in a reversed one from Gen12 on. Whoever
//! gives source does not see which, so the scenario's buffers always have the legacy layout.
//!
//! The legacy layout runs from dword 7 down, outer levels first. The reversed one runs from dword 0
//! up, with a triangle's inner level in dword 4.

use eusim_core::draw::{Declaration, Domain, Draw, PatchHeader, Tessellation};

use super::driver::Driver;
use super::heap::Zone;

const HEADER_DWORDS: u32 = 8;

/// Where `state` has what the legacy layout has in `dword` of a patch.
fn moved(state: Tessellation, dword: u32) -> u32 {
    match (state.header, state.domain, dword) {
        (PatchHeader::Legacy, ..)
        | (_, _, HEADER_DWORDS..)
        | (PatchHeader::ReversedTriangleInsideSeparate, Domain::Triangle, 3 | 4) => dword,
        _ => HEADER_DWORDS - 1 - dword,
    }
}

/// Has a tessellation evaluation shader's patches fetched from a copy in the driver's layout.
pub(super) fn convert_input(driver: &mut Driver, input: &[u8], draw: &mut Draw) {
    let pitch = draw.fetch.elements[0].pitch as usize;
    let converted = input.chunks(pitch).flat_map(|patch| {
        let dwords = patch.as_chunks::<4>().0;
        // Each layout is its own inverse.
        let of = |dword| dwords.get(moved(draw.tessellation, dword) as usize);
        (0..dwords.len() as u32).flat_map(move |dword| of(dword).copied().unwrap_or_default())
    });
    let copy = driver.heap.place(Zone::High, converted.collect());
    for element in &mut draw.fetch.elements {
        element.buffer = copy.into();
    }
}

/// Has a tessellation control shader's levels streamed out in the legacy layout.
pub(super) fn convert_output(draw: &mut Draw) {
    let state = draw.tessellation;
    for declarations in draw.stream_output.declarations.iter_mut().flatten() {
        let by_dword = declarations.iter().flat_map(|&whole| {
            (0..4).map(move |component| {
                let dword = whole.slot.map(|slot| moved(state, 4 * slot + component));
                Declaration {
                    slot: dword.map(|dword| dword / 4),
                    components: 1 << (dword.unwrap_or(0) % 4),
                    ..whole
                }
            })
        });
        *declarations = by_dword.collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_level_moves_to_where_the_tessellator_reads_it() {
        use PatchHeader::{Legacy, Reversed, ReversedTriangleInsideSeparate};
        for domain in [Domain::Quad, Domain::Triangle, Domain::Isoline] {
            let of = |header| Tessellation {
                domain,
                header,
                ..Tessellation::default()
            };
            let (outer, inner) = of(Legacy).factor_dwords();
            for state in [Legacy, Reversed, ReversedTriangleInsideSeparate].map(of) {
                let moved = |dword| moved(state, dword);
                assert_eq!((outer.map(moved), inner.map(moved)), state.factor_dwords());
                assert!((0..12).all(|dword| moved(moved(dword)) == dword));
            }
        }
    }
}
