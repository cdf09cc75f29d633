//! Strings lane loops together through temporaries.

use std::marker::PhantomData;

use super::form::{Element, Form, LaneForm, Modes, Sink};
use super::formula::Formula;
use super::host::{LaneLoop, Step, padded, specialise};
use super::lane::{Lane, Truth};
use super::loops::{Arithmetic, Choose, Directed, Input, LaneFn, Map, Output, Test, each_lane};
use crate::flags::FlagBits;
use crate::registers::TEMPORARIES;

/// A step, with its form if it can be compiled to host code.
pub(super) type Part = (Step, Option<Form>);

/// Joins an instruction's steps into one.
pub(super) fn in_turn(parts: Vec<Part>) -> Step {
    let mut steps = Vec::from_iter(parts.into_iter().map(|(step, _)| step));
    match steps.len() {
        1 => steps.remove(0),
        _ => Box::new(move |file, mask| steps.iter().for_each(|step| step(file, mask))),
    }
}

/// A [`LaneForm`] that lacks only its lanes and its sink.
pub(super) struct Computation {
    pub sources: Vec<(Input, Element)>,
    pub formula: Formula,
    pub modes: Modes,
}

impl Computation {
    /// Describes a step from lanes of `A` to lanes of `R`. Formulas are only for dwords.
    fn of<A, R>(inputs: &[Input], formula: Option<Formula>, modes: Modes) -> Option<Self> {
        Some(Self {
            formula: formula.filter(|_| (size_of::<A>(), size_of::<R>()) == (4, 4))?,
            sources: Vec::from_iter(inputs.iter().map(|&input| (input, Element::Dword))),
            modes,
        })
    }

    fn into_form(self, lanes: usize, sink: Sink) -> Form {
        Form::Lanes(LaneForm {
            lanes: padded(lanes),
            sources: self.sources,
            formula: self.formula,
            modes: self.modes,
            sink,
        })
    }
}

/// The newest step, not yet built: it can still write to the destination in place of a temporary.
struct Pending {
    result: Input,
    temporary: usize,
    element_size: usize,
    build: Box<dyn FnOnce(Output) -> Part>,
}

pub(super) struct Steps {
    pub lanes: usize,
    /// Whether the operation being built drops its sources' signs in the alternate floating-point
    /// mode, as `log`, `rsq` and `sqrt` do.
    pub takes_magnitudes: bool,
    built: Vec<Part>,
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

    pub fn into_parts(mut self) -> Vec<Part> {
        self.build_pending();
        self.built
    }

    /// Allocates a temporary with `size` bytes for each lane, and returns its offset.
    pub fn temporary(&mut self, size: usize) -> usize {
        let at = self.next_temporary;
        self.next_temporary += (padded(self.lanes) * size).next_multiple_of(8);
        at
    }

    pub fn push(&mut self, step: impl Fn(&mut [u8], u32) + Send + Sync + 'static) {
        self.push_part((Box::new(step), None));
    }

    pub fn push_part(&mut self, part: Part) {
        self.build_pending();
        self.built.push(part);
    }

    pub fn push_loop(&mut self, body: impl LaneLoop, form: Option<(Computation, Sink)>) {
        let form = form.map(|(computation, sink)| computation.into_form(self.lanes, sink));
        self.push_part((specialise(body, self.lanes), form));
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
        computation: Option<Computation>,
        build: impl FnOnce(Output, usize) -> Step + 'static,
    ) -> Input {
        self.build_pending();
        let temporary = self.temporary(size_of::<R>());
        let (lanes, result) = match uniform && self.lanes > 1 {
            true => (1, Input::Scalar(temporary)),
            false => (self.lanes, Input::Packed(temporary)),
        };
        let build = Box::new(move |output| {
            let sink = Sink::Registers(output, Element::Dword);
            let form = computation.map(|own| own.into_form(lanes, sink));
            (build(output, lanes), form)
        });
        self.pending = Some(Pending {
            result,
            temporary,
            element_size: size_of::<R>(),
            build,
        });
        result
    }

    /// Adds a step that none of cr0's modes affects.
    pub fn map<A: Lane, R: Lane, const K: usize>(
        &mut self,
        inputs: [Input; K],
        (meaning, formula): (impl LaneFn<A, R, K>, impl Into<Option<Formula>>),
    ) -> Input {
        let computation = Computation::of::<A, R>(&inputs, formula.into(), Modes::default());
        self.map_as(inputs, meaning, computation)
    }

    /// Like [`Self::map`], where the sources need not be dwords.
    pub fn map_as<A: Lane, R: Lane, const K: usize>(
        &mut self,
        inputs: [Input; K],
        meaning: impl LaneFn<A, R, K>,
        computation: Option<Computation>,
    ) -> Input {
        if inputs
            .iter()
            .all(|input| matches!(input, Input::Constant(_)))
        {
            return Input::Constant(meaning(inputs.map(|input| input.lane(&[], 0))).raw());
        }
        self.yielding::<R>(uniform(&inputs), computation, move |output, lanes| {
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
        (meaning, formula): (impl LaneFn<A, R, K>, impl Into<Option<Formula>>),
        directed: Option<Directed<A, R, K>>,
    ) -> Input {
        let modes = Modes {
            of_sources: A::RETAIN_DENORMALS != 0,
            of_result: R::RETAIN_DENORMALS != 0,
            rounds: directed.is_some(),
            is_arithmetic: true,
        };
        let computation = Computation::of::<A, R>(&inputs, formula.into(), modes);
        let takes_magnitudes = self.takes_magnitudes;
        self.yielding::<R>(uniform(&inputs), computation, move |output, lanes| {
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
        self.yielding::<R>(uniform(&inputs), None, move |output, lanes| {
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

    pub fn test<A: Lane, R: Truth + 'static>(
        &mut self,
        inputs: [Input; 2],
        inverted: bool,
        flag: Option<FlagBits>,
        (holds, formula): (impl LaneFn<A, R, 2>, impl Into<Option<Formula>>),
    ) {
        let inversion = if inverted { !0 } else { 0 };
        let modes = Modes {
            of_sources: A::RETAIN_DENORMALS != 0,
            ..Modes::default()
        };
        let computation = Computation::of::<A, u32>(&inputs, formula.into(), modes);
        let body = Test {
            inputs: inputs.map(Into::into),
            holds,
            inversion,
            flag,
            types: PhantomData,
        };
        self.push_loop(
            body,
            computation.zip(Some(Sink::Outcome { inversion, flag })),
        );
    }

    /// Picks between two values in each lane, by the outcome of the last [`Self::test`].
    pub fn choose<T: Lane>(&mut self, inputs: [Input; 2]) -> Input {
        let formula = Formula::of(|[a, b]| a.choice().select(a, b));
        let computation = Computation::of::<T, T>(&inputs, Some(formula), Modes::default());
        self.yielding::<T>(false, computation, move |output, lanes| {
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
        let body = Map {
            inputs: [value.into()],
            output,
            meaning,
            types: PhantomData,
        };
        let element = Element::within::<T>(0);
        let computation = (size_of::<T>() <= 4).then(|| Computation {
            sources: vec![(value, element)],
            formula: Formula::of(|[value]| value),
            modes: Modes::default(),
        });
        self.push_loop(
            body,
            computation.zip(Some(Sink::Registers(output, element))),
        );
    }

    /// Keeps the newest value readable after a [`Self::store`] of it.
    pub fn keep(&mut self) {
        self.build_pending();
    }
}

fn uniform(inputs: &[Input]) -> bool {
    !inputs.iter().any(|input| matches!(input, Input::Packed(_)))
}
