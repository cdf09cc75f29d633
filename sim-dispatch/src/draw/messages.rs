//! Serves a thread's messages to the URB, the render cache and the pixel interpolator.

use eusim_core::bits::set_bits;
use eusim_core::draw::{Draw, Location};
use eusim_core::layout::barycentric_dwords;
use eusim_core::platform::Generation;
use eusim_eu::{Call, Fault};
use eusim_isa::message::{Graphics, Interpolate, InterpolateAt, Lanes};
use eusim_units::{RenderTarget, Requester};

use crate::work::coverage::tested_at;
use crate::work::{Fragments, Subspan, Work, need};

pub(super) fn serve(
    generation: Generation,
    draw: &Draw,
    work: &mut Work,
    call: Call,
    from: &Requester,
) -> Result<(), Fault> {
    match (call.message, work) {
        (Graphics::Urb(access), Work::Vertices(invocations)) => {
            let last = invocations.len() - 1;
            for lane in set_bits(call.mask).take_while(|&lane| lane < access.stride.into()) {
                // The lanes of a single patch share an invocation. On Gen11, every lane of a domain
                // thread's last write names the first one's entry.
                let own = match invocations[0]
                    .urb
                    .is_written_by(access, call.payload.get(lane))
                {
                    true => 0,
                    false => lane.min(last),
                };
                (invocations[own].urb).serve(access, lane, call.payload, call.response)?;
            }
        }
        (Graphics::TargetWrite(message), Work::Fragments(fragments)) => {
            check_rate(fragments, message.coarse, call.message)?;
            // A loop cannot pile writes up without end.
            if fragments.writes().len() == 256 {
                return Err(Fault::NotModelled(
                    "a thread with over 256 render target writes".into(),
                ));
            }
            fragments
                .add_write()
                .set(generation, draw, message, &call)?;
        }
        (&Graphics::TargetRead { surface, lanes }, Work::Fragments(fragments)) => {
            check_rate(fragments, false, call.message)?;
            let count = usize::from(lanes.count);
            need("response", 4 * count, call.response)?;
            let Some(target) = RenderTarget::new(generation, from.memory, from.bindings, surface)?
            else {
                call.response.fill(0);
                return Ok(());
            };
            for (lane, subspan) in addressed(fragments, lanes, call.mask) {
                let quad = subspan.quad(subspan.sample.unwrap_or(0).into(), 1 << (lane % 4));
                let colour = target.read(from.memory, quad)?[lane % 4];
                (0..4).for_each(|channel| call.response[channel * count + lane] = colour[channel]);
            }
        }
        (Graphics::Interpolate(message), Work::Fragments(fragments)) => {
            // Mesa 26 leaves the coarse bit out, so only what a coarse pixel lacks needs the right rate.
            if message.coarse || matches!(message.at, InterpolateAt::Sample(_)) {
                check_rate(fragments, message.coarse, call.message)?;
            }
            interpolate(generation, draw, message, fragments, call)?
        }
        (message, _) => return Err(Fault::WrongStage(*message)),
    }
    Ok(())
}

/// Refuses a message whose shading rate is not the thread's. A thread of coarse pixels reaches
/// single pixels only in a pixel phase, which no Mesa driver has.
fn check_rate(fragments: &Fragments, is_coarse: bool, message: &Graphics) -> Result<(), Fault> {
    if fragments
        .slots()
        .take(1)
        .all(|(_, first)| first.coarse.is_some() == is_coarse)
    {
        return Ok(());
    }
    let [sent, dispatched] =
        [is_coarse, !is_coarse].map(|is| if is { "coarse pixel" } else { "pixel" });
    Err(Fault::NotModelled(format!(
        "a {message} message per {sent}, from a thread that is dispatched per {dispatched},"
    )))
}

/// A message's lanes that are on, each with its subspan.
fn addressed(
    fragments: &Fragments,
    lanes: Lanes,
    mask: u32,
) -> impl Iterator<Item = (usize, &Subspan)> {
    let on = set_bits(mask).take_while(move |&lane| lane < lanes.count.into());
    on.filter_map(move |lane| {
        Some((
            lane,
            fragments.subspans[(usize::from(lanes.first) + lane) / 4].as_ref()?,
        ))
    })
}

fn interpolate(
    generation: Generation,
    draw: &Draw,
    message: &Interpolate,
    fragments: &Fragments,
    call: Call,
) -> Result<(), Fault> {
    let count = usize::from(message.lanes.count);
    need("response", 2 * count, call.response)?;
    if message.at == InterpolateAt::LaneOffsets {
        need("payload", 2 * count, call.payload)?;
    }
    for (lane, subspan) in addressed(fragments, message.lanes, call.mask) {
        let from_centre = |offsets: [u8; 2]| {
            [0, 1].map(|axis| {
                let centre = 8 * subspan.size()[axis];
                let sign_bit = if message.coarse { centre } else { 8 };
                centre - sign_bit + (offsets[axis] & (2 * sign_bit - 1) ^ sign_bit)
            })
        };
        let offset = match message.at {
            InterpolateAt::Offset(offsets) => from_centre(offsets),
            InterpolateAt::LaneOffsets => {
                from_centre([lane, count + lane].map(|at| call.payload[at] as u8))
            }
            InterpolateAt::Sample(sample) => tested_at(&draw.raster, sample.into()),
            InterpolateAt::Centroid => subspan.offset(&draw.raster, lane % 4, Location::Centroid),
        };
        let point = subspan.point(lane % 4, offset);
        let [first, second] = barycentric_dwords(generation.caps(), lane);
        [[call.response[first]], [call.response[second]]] = subspan
            .polygon
            .barycentrics(point.map(|axis| [axis]), message.linear);
    }
    Ok(())
}
