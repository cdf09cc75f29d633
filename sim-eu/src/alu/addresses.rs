//! Moves elements between an operand's region and packed lanes.

use std::marker::PhantomData;

use eusim_core::bits::set_bits;
use eusim_isa::{DataType, Region};

use super::form::{Element, Modes, Sink};
use super::formula::Formula;
use super::lane::{Int, Word};
use super::loops::{Gather, Input, Insert, Output};
use super::steps::{Computation, Steps};
use crate::registers::{ADDRESS, first_lanes, get, grfs_of, set};

/// Where each lane of an operand is in the register file.
#[derive(Clone)]
pub(super) enum LaneAddresses {
    Direct(Vec<usize>),
    /// Indirect addressing: each lane has the offset of a word of a0, and the bytes to add to the
    /// address in that word.
    Indirect(Vec<(usize, i32)>),
}

impl LaneAddresses {
    pub fn strided(first: usize, stride: usize, lanes: usize) -> Self {
        Self::Direct((0..lanes).map(|lane| first + lane * stride).collect())
    }

    pub fn indirect(address: u8, offset: i16, region: Region, size: usize, lanes: usize) -> Self {
        let lane = |lane: usize| {
            let row = if region.vertical.is_none() {
                lane / usize::from(region.width)
            } else {
                0
            };
            let word = ADDRESS + 2 * ((usize::from(address) + row) % 32);
            (
                word,
                i32::from(offset) + (region.element(lane) * size) as i32,
            )
        };
        Self::Indirect((0..lanes).map(lane).collect())
    }

    /// The first lane's offset and the bytes from lane to lane, if they are evenly spaced.
    fn even(&self) -> Option<(usize, usize)> {
        let Self::Direct(offsets) = self else {
            return None;
        };
        let stride = offsets
            .get(1)
            .map_or(Some(0), |second| second.checked_sub(offsets[0]))?;
        offsets
            .windows(2)
            .all(|pair| pair[1] == pair[0] + stride)
            .then_some((offsets[0], stride))
    }

    /// The bytes of `lane`'s element.
    #[inline(always)]
    fn resolve<'a>(&self, file: &'a mut [u8], lane: usize, size: usize) -> &'a mut [u8] {
        match self {
            Self::Direct(offsets) => &mut file[offsets[lane]..][..size],
            Self::Indirect(words) => {
                let (word, offset) = words[lane];
                let address = (i32::from(get::<u16>(file, word)) + offset) as usize;
                let grfs = grfs_of(file);
                // Address bits beyond the register file are ignored; its size is a power of two.
                let at = (address & (grfs.len() - 1)).min(grfs.len() - size);
                &mut grfs[at..][..size]
            }
        }
    }
}

/// An element as a bit field of the naturally aligned container that a lane has to itself.
struct Field {
    container: usize,
    container_size: usize,
    shift: u32,
}

impl Field {
    fn new(first: usize, stride: usize, size: usize) -> Option<Self> {
        let container_size = if stride == 0 { size } else { stride };
        let within = first % container_size;
        (matches!(container_size, 1 | 2 | 4 | 8) && within + size <= container_size).then_some(
            Self {
                container: first - within,
                container_size,
                shift: 8 * within as u32,
            },
        )
    }
}

const fn low_bytes(size: usize) -> u64 {
    u64::MAX >> (64 - 8 * size)
}

/// How the low bits of a lane, which hold an element of some type, extend to the whole lane: by
/// their sign, or by zeros.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    bits: u64,
    sign: u64,
}

impl Extension {
    pub fn of(ty: DataType) -> Self {
        Self {
            bits: low_bytes(ty.size()),
            sign: u64::from(ty.is_signed_int()) << (8 * ty.size() - 1),
        }
    }

    #[inline(always)]
    pub fn apply<W: Word>(self, lane: W) -> W {
        (lane.masked(self.bits).flipped(self.sign)).minus(lane.constant(self.sign))
    }
}

impl Steps {
    /// The elements at `place`, each extended to a `T`.
    pub fn read<T: Int>(&mut self, place: &LaneAddresses, ty: DataType) -> Input {
        let size = ty.size();
        let even = place
            .even()
            .and_then(|(first, stride)| Some((Field::new(first, stride, size)?, stride)));
        let Some((field, stride)) = even else {
            return self.gather::<T>(place.clone(), ty);
        };
        let containers = match stride {
            0 => Input::Scalar(field.container),
            _ => Input::Packed(field.container),
        };
        match field.container_size {
            whole if whole == size && size == size_of::<T>() => containers,
            1 => self.extract::<u8, T>(containers, field.shift, ty),
            2 => self.extract::<u16, T>(containers, field.shift, ty),
            4 => self.extract::<u32, T>(containers, field.shift, ty),
            _ => self.extract::<u64, T>(containers, field.shift, ty),
        }
    }

    /// Copies packed bytes or words in one loop. Returns false if the elements are wider, or do not
    /// lie so that one loop can copy them.
    pub fn copy_narrow(&mut self, from: &LaneAddresses, to: &LaneAddresses, size: usize) -> bool {
        let input = match from.even() {
            Some((first, 0)) => Input::Scalar(first),
            Some((first, stride)) if stride == size => Input::Packed(first),
            _ => return false,
        };
        let Some((at, _)) = to
            .even()
            .filter(|&(_, stride)| stride == size || self.lanes == 1)
        else {
            return false;
        };
        match size {
            _ if input == Input::Packed(at) => {}
            1 => self.copy::<u8>(input, Output { at, forced: 0 }),
            2 => self.copy::<u16>(input, Output { at, forced: 0 }),
            _ => return false,
        }
        true
    }

    fn extract<C: Int, T: Int>(&mut self, containers: Input, shift: u32, ty: DataType) -> Input {
        let extension = Extension::of(ty);
        let computation = (size_of::<T>() == 4 && ty.size() <= 4).then(|| Computation {
            sources: vec![(containers, Element::within::<C>(shift))],
            formula: Formula::of(|[dword]| {
                extension.apply(dword.shifted_right(dword.constant((shift % 32).into())))
            }),
            modes: Modes::default(),
        });
        let meaning = move |[container]: [C; 1]| {
            let moved = container.shifted_right(container.constant(shift.into()));
            extension.apply(T::from_raw(moved.raw()))
        };
        self.map_as([containers], meaning, computation)
    }

    fn gather<T: Int>(&mut self, place: LaneAddresses, ty: DataType) -> Input {
        let (lanes, at, extension) = (
            self.lanes,
            self.temporary(size_of::<T>()),
            Extension::of(ty),
        );
        let extend = move |lane: T| extension.apply(lane);
        // Derivatives and pixel coordinates often read uneven direct regions, hence this fast path.
        if let LaneAddresses::Direct(offsets) = place {
            let mut all = [0; 32];
            (all.iter_mut().zip(offsets)).for_each(|(own, offset)| *own = offset as u16);
            let body = Gather {
                offsets: all,
                at,
                extend,
                types: PhantomData,
            };
            self.push_loop(body, None);
            return Input::Packed(at);
        }
        self.push(move |file, _| {
            for lane in 0..lanes {
                let element = match *place.resolve(file, lane, ty.size()) {
                    [byte] => u64::from(byte),
                    ref word @ [_, _] => get::<u16>(word, 0).into(),
                    ref dword @ [_, _, _, _] => get::<u32>(dword, 0).into(),
                    ref qword => get(qword, 0),
                };
                set(
                    file,
                    at + lane * size_of::<T>(),
                    extend(T::from_raw(element)),
                );
            }
        });
        Input::Packed(at)
    }

    /// Writes the low `size` bytes of the lanes that are on to `place`. `value` cannot be read
    /// afterwards.
    pub fn write<T: Int>(&mut self, value: Input, place: &LaneAddresses, size: usize) {
        let Some(field) = place
            .even()
            .and_then(|(first, stride)| Field::new(first, stride, size))
        else {
            return self.scatter::<T>(value, place.clone(), size);
        };
        match field.container_size {
            whole if whole == size && size == size_of::<T>() => {
                self.store::<T>(value, field.container)
            }
            1 => self.insert::<T, u8>(value, &field, size),
            2 => self.insert::<T, u16>(value, &field, size),
            4 => self.insert::<T, u32>(value, &field, size),
            _ => self.insert::<T, u64>(value, &field, size),
        }
    }

    fn insert<T: Int, C: Int>(&mut self, input: Input, field: &Field, size: usize) {
        let (at, shift) = (field.container, field.shift);
        let (output, element) = (Output { at, forced: 0 }, Element::within::<C>(shift));
        let bits = low_bytes(size) << (shift % 32);
        let computation = (size_of::<T>() == 4 && bits <= u32::MAX.into()).then(|| Computation {
            sources: vec![(input, Element::Dword), (Input::Packed(at), element)],
            formula: Formula::of(|[value, old]| {
                let moved = value.shifted_left(value.constant((shift % 32).into()));
                match bits == element.bits().into() {
                    true => value,
                    false => old.masked(!bits) | moved.masked(bits),
                }
            }),
            modes: Modes::default(),
        });
        let body = Insert::<T, C> {
            input: input.into(),
            output,
            shift,
            field: C::from_raw(low_bytes(size) << shift),
            types: PhantomData,
        };
        self.push_loop(
            body,
            computation.zip(Some(Sink::Registers(output, element))),
        );
    }

    fn scatter<T: Int>(&mut self, value: Input, place: LaneAddresses, size: usize) {
        // Copy the value first: it can be a source that the destination overlaps.
        let (lanes, copy) = (self.lanes, self.temporary(size_of::<T>()));
        self.copy::<T>(
            value,
            Output {
                at: copy,
                forced: !0,
            },
        );
        self.push(move |file, mask| {
            for lane in set_bits(mask & first_lanes(lanes)) {
                let bytes = Input::Packed(copy)
                    .lane::<T>(file, lane)
                    .raw()
                    .to_le_bytes();
                match place.resolve(file, lane, size) {
                    dword @ [_, _, _, _] => dword.copy_from_slice(&bytes[..4]),
                    other => other.copy_from_slice(&bytes[..size]),
                }
            }
        });
    }
}
