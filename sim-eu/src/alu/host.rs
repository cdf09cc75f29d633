//! Compiles a lane loop for each width, with and without AVX2, and picks one at run time. Debug
//! builds leave out AVX2, which would double the time to compile.

/// One pass over an instruction's lanes, given the register file and the lanes that are on.
pub(crate) type Step = Box<dyn Fn(&mut [u8], u32) + Send + Sync>;

pub(super) trait LaneLoop: Send + Sync + 'static {
    /// Runs the loop over `N` lanes. An implementation must be `#[inline(always)]`, or it is
    /// compiled without its caller's vector extensions.
    fn run<const N: usize>(&self, file: &mut [u8], mask: u32);
}

/// The width of the loop that runs `lanes` lanes. Two and four run as eight, the rest masked off.
pub(super) const fn padded(lanes: usize) -> usize {
    match lanes {
        2..8 => 8,
        _ => lanes,
    }
}

pub(super) fn specialise(body: impl LaneLoop, lanes: usize) -> Step {
    match padded(lanes) {
        1 => for_host::<1>(body),
        8 => for_host::<8>(body),
        16 => for_host::<16>(body),
        _ => for_host::<32>(body),
    }
}

fn for_host<const N: usize>(body: impl LaneLoop) -> Step {
    #[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
    if eusim_core::host::has_wide_vectors() {
        // SAFETY: the host has AVX2 and FMA, which the function enables.
        return unsafe { avx2::<N>(body) };
    }
    Box::new(move |file, mask| body.run::<N>(file, mask))
}

// A closure inherits the extensions of the function that it is written in.
#[cfg(all(target_arch = "x86_64", not(debug_assertions)))]
#[target_feature(enable = "avx2,fma")]
fn avx2<const N: usize>(body: impl LaneLoop) -> Step {
    Box::new(move |file, mask| body.run::<N>(file, mask))
}

/// Packs lanes that are each all ones or all zeros into a mask, with a bit for each lane.
#[inline(always)]
pub(super) fn as_bits<const N: usize>(lanes: [u32; N]) -> u32 {
    let mut bits = 0;
    // The compiler does not find the host's instruction for this, and takes the lanes one by one.
    #[cfg(target_arch = "x86_64")]
    if N > 1 {
        use std::arch::x86_64::_mm_movemask_ps;
        for (index, &four) in lanes.as_chunks::<4>().0.iter().enumerate() {
            // SAFETY: every x86-64 has SSE.
            bits |= (unsafe { _mm_movemask_ps(bytemuck::cast(four)) } as u32) << (4 * index);
        }
        return bits;
    }
    for (lane, ones) in lanes.into_iter().enumerate() {
        bits |= ones & 1 << lane;
    }
    bits
}
