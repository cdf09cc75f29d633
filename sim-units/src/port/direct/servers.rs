//! The functions that serve [`Direct`] messages, one for each shape.

use eusim_core::bits::set_bits;
use eusim_isa::message::{AtomicOp, Operation};

use super::Direct;
use super::addresses::Addressing;
use super::elements::{all_narrowed, all_widened, gather, get, scatter, set, widened};
use super::storage::{LineReader, LineWriter, Sink, Source};
use crate::port::{DataPort, Requester};
use crate::surface::Extent;

/// Takes the lanes that are on, and the thread's registers.
pub(super) type Server = fn(&Direct, &mut DataPort, u32, &mut Requester, &mut [u8]) -> Option<()>;

/// What each lane of a message does: the operation, an element's bytes, and the mask of components.
type Element = (Operation, u8, u8);

/// Gives `None` if the message has no server, or if the host is an x86-64 without AVX2.
pub(super) fn server_of(lanes: u8, is_slm: bool, element: Element) -> Option<Server> {
    #[cfg(target_arch = "x86_64")]
    if !eusim_core::host::has_wide_vectors() {
        return None;
    }
    let of_lanes: unsafe fn(Element) -> Option<Server> = match (lanes, is_slm) {
        (8, true) => of_lanes::<8, true>,
        (16, true) => of_lanes::<16, true>,
        (32, true) => of_lanes::<32, true>,
        (8, false) => of_lanes::<8, false>,
        (16, false) => of_lanes::<16, false>,
        (32, false) => of_lanes::<32, false>,
        _ => return None,
    };
    // SAFETY: the host has each extension that the function enables.
    unsafe { of_lanes(element) }
}

// A closure inherits the extensions of the function that it is written in.
#[cfg_attr(
    target_arch = "x86_64",
    target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")
)]
fn of_lanes<const N: usize, const IS_SLM: bool>(element: Element) -> Option<Server> {
    macro_rules! server {
        ($is_load:literal, $size:literal, $count:literal) => {
            |message, port, mask, from, file| {
                let by_lane: Server = |message, port, mask, from, file| {
                    Transfer::<N, IS_SLM, $is_load, $size, $count>::by_lane(
                        message, port, mask, from, file,
                    )
                };
                match Transfer::<N, IS_SLM, $is_load, $size, $count>::run_of(message, mask, file) {
                    Some(run) => Transfer::<N, IS_SLM, $is_load, $size, $count>::at_once(
                        message, port, run, from, file,
                    ),
                    // Keeping this a call spares the usual case its stack frame.
                    None => std::hint::black_box(by_lane)(message, port, mask, from, file),
                }
            }
        };
    }
    Some(match element {
        (Operation::Load, 1, 1) => server!(true, 1, 1),
        (Operation::Load, 2, 1) => server!(true, 2, 1),
        (Operation::Load, 4, 0x1) => server!(true, 4, 1),
        (Operation::Load, 4, 0x3) => server!(true, 4, 2),
        (Operation::Load, 4, 0xf) => server!(true, 4, 4),
        (Operation::Store, 1, 1) => server!(false, 1, 1),
        (Operation::Store, 2, 1) => server!(false, 2, 1),
        (Operation::Store, 4, 0x1) => server!(false, 4, 1),
        (Operation::Store, 4, 0x3) => server!(false, 4, 2),
        (Operation::Store, 4, 0xf) => server!(false, 4, 4),
        (Operation::Atomic(AtomicOp::Inc | AtomicOp::Add), 4, 1) if IS_SLM => {
            |message, port, mask, from, file| add_in_slm::<N>(message, port, mask, from, file)
        }
        _ => return None,
    })
}

const fn all_of<const N: usize>() -> u32 {
    u32::MAX >> (32 - N)
}

/// Lanes that are all on, and whose addresses are `step` apart: either 0, or an element's size.
#[derive(Clone, Copy)]
struct Run {
    addressing: Addressing,
    first: u32,
    step: u8,
}

impl Run {
    /// Leaves the timing model what the general path would have.
    #[inline(always)]
    fn describe(self, port: &mut DataPort, on: u32, bytes: u32) {
        let lanes = &mut port.lanes;
        (lanes.on, lanes.step, lanes.bytes) = (on, Some(self.step), bytes);
        lanes.consecutive = self.step == 4;
        lanes.offsets[0] = self.addressing.origin.wrapping_add(self.first.into());
    }
}

/// Like [`Run::describe`], for lanes that are no run.
#[inline(always)]
fn describe_lanes<const N: usize>(
    port: &mut DataPort,
    origin: u64,
    offsets: &[u32; N],
    on: u32,
    bytes: u32,
) {
    let lanes = &mut port.lanes;
    (lanes.on, lanes.step, lanes.bytes, lanes.consecutive) = (on, None, bytes, false);
    for (wide, &offset) in lanes.offsets.iter_mut().zip(offsets) {
        *wide = origin.wrapping_add(offset.into());
    }
}

/// A load or a store of `N` lanes, each with `COUNT` elements of `SIZE` bytes.
struct Transfer<
    const N: usize,
    const IS_SLM: bool,
    const IS_LOAD: bool,
    const SIZE: usize,
    const COUNT: usize,
>;

impl<const N: usize, const IS_SLM: bool, const IS_LOAD: bool, const SIZE: usize, const COUNT: usize>
    Transfer<N, IS_SLM, IS_LOAD, SIZE, COUNT>
{
    const LANE_BYTES: u32 = (SIZE * COUNT) as u32;

    #[inline(always)]
    fn run_of(message: &Direct, mask: u32, file: &[u8]) -> Option<Run> {
        if mask & all_of::<N>() != all_of::<N>() {
            return None;
        }
        let addressing = Addressing::new::<IS_SLM>(message, 0, file);
        // The second lane's address says which step there can be.
        let step = addressing.first_step(message, file);
        if step != 0 && (COUNT > 1 || step != SIZE as u32) {
            return None;
        }
        let (first, step) = (
            addressing.start_of_run::<N>(message, file, step)?,
            step as u8,
        );
        Some(Run {
            addressing,
            first,
            step,
        })
    }

    #[inline(always)]
    fn at_once(
        message: &Direct,
        port: &mut DataPort,
        run: Run,
        from: &mut Requester,
        file: &mut [u8],
    ) -> Option<()> {
        let bytes = N as u32 * Self::LANE_BYTES;
        if IS_SLM {
            match IS_LOAD {
                true => Self::load_run(message, run, &*from.slm, file)?,
                false => Self::store_run(message, run, &mut *from.slm, file)?,
            }
            port.counters.slm_bytes += u64::from(bytes);
        } else {
            let (extent, is_scratch) = surface(message, port, run.addressing, from)?;
            match IS_LOAD {
                true => Self::load_run(
                    message,
                    run,
                    LineReader::new(extent, from.memory, port),
                    file,
                )?,
                false if !port.atomics.is_empty() => return None,
                false => Self::store_run(
                    message,
                    run,
                    LineWriter::new(extent, from.memory, port),
                    file,
                )?,
            }
            port.count_access(IS_LOAD, bytes, is_scratch);
        }
        run.describe(port, all_of::<N>(), bytes);
        Some(())
    }

    #[inline(always)]
    fn load_run(
        message: &Direct,
        run: Run,
        mut source: impl Source,
        file: &mut [u8],
    ) -> Option<()> {
        let at = usize::from(message.response?);
        if COUNT == 1 && run.step > 0 {
            set(file, at, all_widened::<SIZE, N>(source.read(run.first)?));
            return Some(());
        }
        let elements: [[u8; SIZE]; COUNT] = source.read(run.first)?;
        for (index, element) in elements.into_iter().enumerate() {
            set(
                file,
                at + index * usize::from(message.stride),
                [widened(element); N],
            );
        }
        Some(())
    }

    #[inline(always)]
    fn store_run(message: &Direct, run: Run, mut sink: impl Sink, file: &[u8]) -> Option<()> {
        let at = usize::from(message.data);
        if COUNT == 1 && run.step > 0 {
            return sink.write(run.first, all_narrowed::<SIZE, N>(get(file, at)));
        }
        // Of the lanes that store to one address, the last wins.
        let mut elements = [[0u8; SIZE]; COUNT];
        for (index, element) in elements.iter_mut().enumerate() {
            *element = get(file, at + index * usize::from(message.stride) + 4 * (N - 1));
        }
        sink.write(run.first, elements)
    }

    /// What is stored before a lane declines is only stored again.
    #[inline(always)]
    fn by_lane(
        message: &Direct,
        port: &mut DataPort,
        mask: u32,
        from: &mut Requester,
        file: &mut [u8],
    ) -> Option<()> {
        let on = mask & all_of::<N>();
        // A message that meets an atomic must do nothing, which these lanes would learn too late.
        if on == 0 || !IS_SLM && !port.atomics.is_empty() {
            return None;
        }
        let addressing = Addressing::new::<IS_SLM>(message, on.trailing_zeros() as usize, file);
        let lows = addressing.low_dwords::<N>(message, on, file)?;
        let (offsets, bytes) = (addressing.offsets(lows), on.count_ones() * Self::LANE_BYTES);
        let (lanes, stride) = ((&offsets[..], on), message.stride.into());
        let (extent, is_scratch) = match IS_SLM {
            true => (Extent::unbounded(0), false),
            false => surface(message, port, addressing, from)?,
        };
        if IS_LOAD {
            let rows = &mut file[message.response?.into()..];
            let served = match IS_SLM {
                true => gather::<SIZE, COUNT>(lanes, &*from.slm, rows, stride),
                false => gather::<SIZE, COUNT>(
                    lanes,
                    LineReader::new(extent, from.memory, port),
                    rows,
                    stride,
                ),
            };
            if served.is_none() {
                addressing.restore(message, (&lows, on), file);
                return None;
            }
        } else {
            let rows = &file[message.data.into()..];
            match IS_SLM {
                true => scatter::<SIZE, COUNT>(lanes, &mut *from.slm, rows, stride),
                false => scatter::<SIZE, COUNT>(
                    lanes,
                    LineWriter::new(extent, from.memory, port),
                    rows,
                    stride,
                ),
            }?;
        }
        match IS_SLM {
            true => port.counters.slm_bytes += u64::from(bytes),
            false => port.count_access(IS_LOAD, bytes, is_scratch),
        }
        if port.is_timed {
            describe_lanes(port, addressing.origin, &offsets, on, bytes);
        }
        Some(())
    }
}

/// What a message's offsets count within, and whether that is scratch space.
#[inline(always)]
fn surface(
    message: &Direct,
    port: &mut DataPort,
    addressing: Addressing,
    from: &Requester,
) -> Option<(Extent, bool)> {
    let mut extent = port.known_extent(message.space, from)?.of_thread(from);
    port.base = extent.base;
    extent.base = extent.base.wrapping_add(addressing.origin);
    Some((
        extent,
        extent.is_scratch(message.space, addressing.has_base),
    ))
}

/// Serves an atomic increment or addition of `N` dwords in SLM.
#[inline(always)]
fn add_in_slm<const N: usize>(
    message: &Direct,
    port: &mut DataPort,
    mask: u32,
    from: &mut Requester,
    file: &mut [u8],
) -> Option<()> {
    let on = mask & all_of::<N>();
    if on == 0 {
        return None;
    }
    let (addressing, bytes) = (
        Addressing::new::<true>(message, 0, file),
        4 * on.count_ones(),
    );
    let offsets = addressing.offsets(addressing.low_dwords::<N>(message, on, file)?);
    if port.is_timed {
        match Transfer::<N, true, false, 4, 1>::run_of(message, mask, file) {
            Some(run) => run.describe(port, on, bytes),
            None => describe_lanes(port, 0, &offsets, on, bytes),
        }
    }
    let addends: [u32; N] = match message.has_operand {
        true => get(file, message.data.into()),
        false => [1; N],
    };
    let slm = &mut *from.slm;
    let mut add = |lane: usize| {
        let at = offsets[lane % N] as usize;
        let Some(element) = slm.get_mut(at..at + 4) else {
            return 0;
        };
        let old: u32 = get(element, 0);
        set(element, 0, old.wrapping_add(addends[lane % N]));
        old
    };
    match message.response.map(usize::from) {
        Some(at) => set_bits(on).for_each(|lane| set(file, at + 4 * lane, add(lane))),
        None if on == all_of::<N>() => (0..N).for_each(|lane| _ = add(lane)),
        None => set_bits(on).for_each(|lane| _ = add(lane)),
    }
    port.counters.slm_bytes += u64::from(bytes);
    Some(())
}
