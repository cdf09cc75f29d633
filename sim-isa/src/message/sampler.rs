//! The sampler's messages, and the order of their parameters.

use eusim_core::bits::{Bits, bit, bits};

use super::Lod::{Gradients, Implicit, Zero};
use super::Parameter::{self, *};
use super::SamplerFunction::{self, *};
use super::decoded::{Decoded, Message};
use super::request::Request;
use super::{TexelAccess, TexelOp, hdc};

const SAMPLER_INDEX: Bits = bits(11, 8);
const MESSAGE_TYPE: Bits = bits(16, 12);
const SIMD_MODE: Bits = bits(18, 17);
const HALF_PARAMETERS: Bits = bit(29);
const HALF_RESULTS: Bits = bit(30);
/// The sixth bit of the message type, from Xe2 on.
const PROGRAMMABLE_OFFSETS: Bits = bit(31);

pub(super) fn decode(request: Request) -> Decoded {
    let narrowest = request.generation.grf_size().0 as u8 / 4;
    let lanes = match request.field(SIMD_MODE) {
        1 => narrowest,
        2 => 2 * narrowest,
        _ => return Err("a SIMD4x2, SIMD8D or SIMD32/64 sampler message"),
    };
    let (function, parameters) = signature(request)?;
    let operation = TexelOp::Sampler {
        function,
        index: request.field(SAMPLER_INDEX) as u8,
    };
    let access = TexelAccess {
        parameters,
        parameter_size: 4 >> request.field(HALF_PARAMETERS),
        channel_size: 4 >> request.field(HALF_RESULTS),
        ..hdc::texel_access(request, operation, lanes)?
    };
    Ok(Message::Texels(access.with_results(request)))
}

fn signature(request: Request) -> Result<(SamplerFunction, &'static [Parameter]), &'static str> {
    let caps = request.generation.caps();
    let packs = caps.has_packed_sampler_parameters && request.field(HALF_PARAMETERS) == 0;
    // Each list starts with the reference, which only the comparing messages have.
    let with_lod: &[_] = if packs {
        &[Ref, LodAi, U, V, R, MinLod]
    } else {
        &[Ref, Lod, U, V, R, Ai, MinLod]
    };
    let gradients: &[_] = match caps.has_volume_gradients {
        true => &[Ref, U, Dudx, Dudy, V, Dvdx, Dvdy, R, Drdx, Drdy, Ai, MinLod],
        false => &[Ref, U, Dudx, Dudy, V, Dvdx, Dvdy, R, MinLod],
    };
    let plain: &[_] = &[Ref, U, V, R, Ai, MinLod];
    let offsets: &[_] = &[Ref, U, V, OffU, OffV, R];
    let lod_offsets: &[_] = &[Ref, LodOffsets, U, V, R];
    let short_lod_offsets: &[_] = &[Ref, LodShortOffsets, U, V, R, MinLod];
    let upper = if caps.has_packed_sampler_parameters {
        request.field(PROGRAMMABLE_OFFSETS) << 5
    } else {
        0
    };
    Ok(match upper | request.field(MESSAGE_TYPE) {
        0 => (Sample(Implicit), &plain[1..]),
        1 => (Sample(Implicit), &with_lod[1..]),
        2 => (Sample(Zero), &with_lod[1..]),
        3 => (Sample(Implicit), plain),
        4 => (Sample(Gradients), &gradients[1..]),
        5 => (Sample(Implicit), with_lod),
        6 => (Sample(Zero), with_lod),
        7 => (Fetch, &[U, V, Lod, R]),
        8 => (Gather(Zero), &plain[1..]),
        9 => (QueryLod, &plain[1..]),
        10 => (ResInfo, &[Lod]),
        11 => (SampleInfo, &[]),
        13 if caps.has_packed_sampler_parameters => (Gather(Zero), &with_lod[1..]),
        14 if caps.has_packed_sampler_parameters => (Gather(Implicit), &with_lod[1..]),
        15 if caps.has_packed_sampler_parameters => (Gather(Implicit), &plain[1..]),
        16 => (Gather(Zero), plain),
        17 if !caps.has_packed_sampler_parameters => (Gather(Zero), &offsets[1..]),
        18 if !caps.has_packed_sampler_parameters => (Gather(Zero), offsets),
        18 => (Sample(Implicit), &[MinLod, U, V, R, Ai]),
        19 if caps.has_packed_sampler_parameters => (Sample(Implicit), &[MinLod, Ref, U, V, R, Ai]),
        20 => (Sample(Gradients), gradients),
        21 if caps.has_packed_sampler_parameters => (Gather(Implicit), plain),
        23 if caps.has_packed_sampler_parameters => (Gather(Zero), with_lod),
        24 => (Sample(Zero), &plain[1..]),
        25 => (Sample(Zero), plain),
        26 => (Fetch, &[U, V, R]),
        28 if request.field(HALF_PARAMETERS) != 0 => {
            (Fetch, &[SampleIndex, Mcs, Mcs, Mcs, Mcs, U, V, R, Lod])
        }
        28 => (Fetch, &[SampleIndex, Mcs, Mcs, U, V, R, Lod]),
        29 => (FetchMcs, &[U, V, R, Lod]),
        30 if caps.has_ld2dms => (Fetch, &[SampleIndex, Mcs, U, V, R, Lod]),
        32.. if !packs => return Err("a sampler message with programmable offsets in 16 bits"),
        32 => (Sample(Implicit), &[U, V, R, ShortOffsets, MinLod]),
        33 => (Sample(Implicit), &short_lod_offsets[1..]),
        34 => (Sample(Zero), &short_lod_offsets[1..]),
        35 => (Sample(Implicit), &[Ref, U, V, ShortOffsetsR, MinLod]),
        36 => (
            Sample(Gradients),
            &[U, Dudx, Dudy, V, Dvdx, Dvdy, ShortOffsetsR, MinLod],
        ),
        38 => (Sample(Zero), short_lod_offsets),
        40 => (Gather(Zero), &[U, V, R, Offsets]),
        45 => (Gather(Zero), &lod_offsets[1..]),
        46 => (Gather(Implicit), &lod_offsets[1..]),
        47 => (Gather(Implicit), &[U, V, R, Offsets]),
        48 => (Gather(Zero), &[Ref, U, V, OffsetsR]),
        53 => (Gather(Implicit), &[Ref, U, V, OffsetsR]),
        55 => (Gather(Zero), lod_offsets),
        56 => (Sample(Zero), &[U, V, R, ShortOffsets]),
        57 => (Sample(Zero), &[Ref, U, V, ShortOffsetsR]),
        _ => return Err("a sampler message of this type"),
    })
}
