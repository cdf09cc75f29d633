//! Strings lane loops together through temporaries.

use std::marker::PhantomData;

use super::host::{LaneLoop, Step, padded, specialise};
use super::lane::Lane;
use super::loops::{Arithmetic, Choose, Directed, Input, LaneFn, Map, Output, Test, each_lane};
use crate::flags::FlagBits;
use crate::registers::TEMPORARIES;

/// The newest step, not yet built: it can still write to the destination in place of a temporary.
struct Pending {
    result: Input,
    temporary: usize,
    element_size: usize,
    build: Box<dyn FnOnce(Output) -> Step>,
}

pub(super) struct Steps {
    pub lanes: usize,
    /// Whether the operation being built drops its sources' signs in the alternate floating-point
    /// mode, as `log`, `rsq` and `sqrt` do.
    pub takes_magnitudes: bool,
    built: Vec<Step>,
    pending: Option<Pending>,
    next_temporary: usize,
}

impl Steps {
    pub fn new(lanes: usize) -> Self {
        Self {
            lanes,
            takes_magnitudes: false,
            built: Vec::new(),
            pending: None,
            next_temporary: TEMPORARIES,
        }
    }

    /// Joins all the steps into one, or gives `None` if there are none.
    pub fn finish(mut self) -> Option<Step> {
        self.build_pending();
        fn in_turn<const N: usize>(steps: Vec<Step>) -> Step {
            let steps: [Step; N] = steps.try_into().ok().expect("they have been counted");
            Box::new(move |file, mask| steps.iter().for_each(|step| step(file, mask)))
        }
        let mut steps = self.built;
        Some(match steps.len() {
            0 => return None,
            1 => steps.remove(0),
            // A fixed count unrolls to one call site for each step, which the host predicts better.
            2 => in_turn::<2>(steps),
            3 => in_turn::<3>(steps),
            _ => Box::new(move |file, mask| steps.iter().for_each(|step| step(file, mask))),
        })
    }

    /// Allocates a temporary with `size` bytes for each lane, and returns its offset.
    pub fn temporary(&mut self, size: usize) -> usize {
        let at = self.next_temporary;
        self.next_temporary += (padded(self.lanes) * size).next_multiple_of(8);
        at
    }

    pub fn push(&mut self, step: impl Fn(&mut [u8], u32) + Send + Sync + 'static) {
        self.build_pending();
        self.built.push(Box::new(step));
    }

    pub fn push_loop(&mut self, body: impl LaneLoop) {
        self.build_pending();
        self.built.push(specialise(body, self.lanes));
    }

    fn build_pending(&mut self) {
        if let Some(Pending {
            temporary, build, ..
        }) = self.pending.take()
        {
            self.built.push(build(Output {
                at: temporary,
                forced: !0,
            }));
        }
    }

    /// Adds a step that yields a value. If the value is `uniform`, only one lane is computed.
    fn yielding<R: Lane>(
        &mut self,
        uniform: bool,
        build: impl FnOnce(Output, usize) -> Step + 'static,
    ) -> Input {
        self.build_pending();
        let temporary = self.temporary(size_of::<R>());
        let (lanes, result) = match uniform && self.lanes > 1 {
            true => (1, Input::Scalar(temporary)),
            false => (self.lanes, Input::Packed(temporary)),
        };
        let build = Box::new(move |output| build(output, lanes));
        self.pending = Some(Pending {
            result,
            temporary,
            element_size: size_of::<R>(),
            build,
        });
        result
    }

    pub fn map<A: Lane, R: Lane, const K: usize>(
        &mut self,
        inputs: [Input; K],
        meaning: impl Fn([A; K]) -> R + Send + Sync + 'static,
    ) -> Input {
        if inputs
            .iter()
            .all(|input| matches!(input, Input::Constant(_)))
        {
            return Input::Constant(meaning(inputs.map(|input| input.lane(&[], 0))).raw());
        }
        self.yielding::<R>(uniform(&inputs), move |output, lanes| {
            specialise(
                Map {
                    inputs: inputs.map(Into::into),
                    output,
                    meaning,
                    types: PhantomData,
                },
                lanes,
            )
        })
    }

    /// Like [`Self::map`], but obeys cr0's modes. An exact operation has no `directed` form.
    pub fn arithmetic<A: Lane, R: Lane, const K: usize>(
        &mut self,
        inputs: [Input; K],
        meaning: impl Fn([A; K]) -> R + Send + Sync + 'static,
        directed: Option<Directed<A, R, K>>,
    ) -> Input {
        let takes_magnitudes = self.takes_magnitudes;
        self.yielding::<R>(uniform(&inputs), move |output, lanes| {
            let map = Map {
                inputs: inputs.map(Into::into),
                output,
                meaning,
                types: PhantomData,
            };
            specialise(
                Arithmetic {
                    map,
                    directed,
                    takes_magnitudes,
                },
                lanes,
            )
        })
    }

    /// Like [`Self::arithmetic`], but lane by lane, for operations that are rare or do not
    /// vectorise.
    pub fn each_lane<A: Lane, R: Lane, const K: usize>(
        &mut self,
        inputs: [Input; K],
        meaning: impl Fn([A; K]) -> R + Send + Sync + 'static,
    ) -> Input {
        let takes_magnitudes = self.takes_magnitudes;
        self.yielding::<R>(uniform(&inputs), move |output, lanes| {
            Box::new(move |file, mask| {
                each_lane(
                    (&inputs, takes_magnitudes),
                    output,
                    lanes,
                    file,
                    mask,
                    &meaning,
                )
            })
        })
    }

    pub fn test<A: Lane>(
        &mut self,
        inputs: [Input; 2],
        inverted: bool,
        flag: Option<FlagBits>,
        holds: impl LaneFn<A, bool, 2>,
    ) {
        let inversion = if inverted { !0 } else { 0 };
        self.push_loop(Test {
            inputs: inputs.map(Into::into),
            holds,
            inversion,
            flag,
            types: PhantomData,
        });
    }

    /// Picks between two values in each lane, by the outcome of the last [`Self::test`].
    pub fn choose<T: Lane>(&mut self, inputs: [Input; 2]) -> Input {
        self.yielding::<T>(false, move |output, lanes| {
            specialise(
                Choose::<T> {
                    inputs: inputs.map(Into::into),
                    output,
                    types: PhantomData,
                },
                lanes,
            )
        })
    }

    /// Writes the lanes that are on, packed, to offset `at`. `value` cannot be read afterwards.
    pub fn store<T: Lane>(&mut self, value: Input, at: usize) {
        let output = Output { at, forced: 0 };
        let yields_value = |pending: &mut Pending| {
            pending.result == value
                && matches!(value, Input::Packed(_))
                && pending.element_size == size_of::<T>()
        };
        match self.pending.take_if(yields_value) {
            Some(pending) => self.built.push((pending.build)(output)),
            None => self.copy::<T>(value, output),
        }
    }

    pub fn copy<T: Lane>(&mut self, value: Input, output: Output) {
        let meaning = |[value]: [T; 1]| value;
        self.push_loop(Map {
            inputs: [value.into()],
            output,
            meaning,
            types: PhantomData,
        });
    }

    /// Keeps the newest value readable after a [`Self::store`] of it.
    pub fn keep(&mut self) {
        self.build_pending();
    }
}

fn uniform(inputs: &[Input]) -> bool {
    !inputs.iter().any(|input| matches!(input, Input::Packed(_)))
}
