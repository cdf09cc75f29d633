//! Host code for one instruction: which of its lanes are on, and then each of its steps.

use dynasmrt::{DynamicLabel, DynasmApi, DynasmLabelApi};

use super::assembler::{Assembler, CHUNK, Vector, emit};
use super::vectors::Allocation;
use crate::alu::Step;
use crate::alu::form::{Element, Form, LaneForm, Modes, Sink};
use crate::alu::formula::{Formula, Node, Symbol};
use crate::alu::loops::{Input, Output};
use crate::alu::steps::{Part, in_turn};
use crate::block::LaneEnables;
use crate::flags::{FlagBits, PredicateForm, Predication};
use crate::registers::{
    ALTERNATE_FLOATS, CHOICE, CONTROL, RETAIN_SINGLE_DENORMALS, ROUNDING_MODE, first_lanes,
};

/// The way round a step's host code, for a thread whose cr0 is not the one that was compiled for.
pub(super) struct Detour {
    from: DynamicLabel,
    back: DynamicLabel,
    step: Step,
    /// The lanes to work out first, unless they are in `ebp`.
    enables: Option<LaneEnables>,
}

/// An instruction's lanes, and whether `ebp` has those that are on.
#[derive(Clone, Copy)]
struct Lanes {
    enables: LaneEnables,
    are_in_ebp: bool,
}

/// Where a store finds which lanes to write.
#[derive(Clone, Copy)]
enum StoreMask {
    All,
    /// The execution mask, from this chunk of it on.
    Execution(usize),
    Ebp,
}

fn store_mask(enables: &LaneEnables, lanes: usize, output: Output) -> StoreMask {
    let is_whole = enables.predicate.is_none() && enables.lanes == first_lanes(lanes);
    match usize::from(enables.shift) {
        // A step of one lane is reached only if that lane is on.
        _ if lanes == 1 || output.forced != 0 => StoreMask::All,
        _ if is_whole && enables.shift == LaneEnables::NO_MASK => StoreMask::All,
        shift if is_whole && shift % CHUNK == 0 => StoreMask::Execution(shift / CHUNK),
        _ => StoreMask::Ebp,
    }
}

fn is_compilable(predicate: &Predication) -> bool {
    !matches!(predicate.form, PredicateForm::Combined(_))
}

impl Assembler {
    pub fn instruction(&mut self, enables: LaneEnables, parts: Vec<Part>) {
        if !enables.predicate.as_ref().is_none_or(is_compilable) {
            let step = in_turn(parts);
            emit!(self; mov ebp, r12d);
            return self.call(Box::new(move |file, active| {
                if let mask @ 1.. = enables.enabled(active, file) {
                    step(file, mask);
                }
            }));
        }
        let done = self.code.new_dynamic_label();
        // An instruction with no lane on must change nothing. A lone masked store sees to that with
        // no branch, which the host would often predict wrongly.
        let lone_store = match &parts[..] {
            [(_, Some(Form::Lanes(form)))] if form.lanes > 1 => match form.sink {
                Sink::Registers(output, _) if output.forced == 0 => {
                    Some(store_mask(&enables, form.lanes, output))
                }
                _ => None,
            },
            _ => None,
        };
        let are_in_ebp = matches!(lone_store, None | Some(StoreMask::Ebp));
        if are_in_ebp {
            self.lanes_on(&enables);
        }
        let is_always_on = enables.predicate.is_none() && enables.on(0) != 0;
        if lone_store.is_none() && !is_always_on {
            emit!(self; test ebp, ebp; jz =>done);
        }
        let lanes = Lanes {
            enables,
            are_in_ebp,
        };
        parts.into_iter().for_each(|part| self.step(lanes, part));
        emit!(self; =>done);
    }

    /// Sets `ebp` as [`LaneEnables::enabled`] would.
    fn lanes_on(&mut self, enables: &LaneEnables) {
        let lanes = enables.lanes as i32;
        match enables.shift {
            LaneEnables::NO_MASK => emit!(self; mov ebp, lanes),
            0 => emit!(self; mov ebp, r12d; and ebp, lanes),
            shift => emit!(self; mov ebp, r12d; shr ebp, shift as i8; and ebp, lanes),
        }
        if let Some(predicate) = &enables.predicate {
            self.holding(predicate);
            emit!(self; and ebp, eax);
        }
    }

    /// Sets `eax` as [`Predication::lanes`] would.
    fn holding(&mut self, predicate: &Predication) {
        let at = self.in_file(predicate.flag.at, 4);
        emit!(self; mov eax, [rbx + at]);
        match predicate.form {
            PredicateForm::Any { bits, unlike } => {
                emit!(self; and eax, bits as i32; xor eax, unlike as i32; neg eax; sbb eax, eax)
            }
            _ if predicate.flag.shift == 0 => {}
            _ => emit!(self; shr eax, predicate.flag.shift as i8),
        }
        if predicate.inversion != 0 {
            emit!(self; not eax);
        }
    }

    fn step(&mut self, lanes: Lanes, (step, form): Part) {
        let (form, allocation) = match form {
            Some(Form::Predicate(predicate)) if is_compilable(&predicate) => {
                self.holding(&predicate);
                let at = self.in_file(CHOICE, 4);
                return emit!(self; mov [rbx + at], eax);
            }
            Some(Form::Lanes(form)) => {
                let formula = in_modes(&form.formula, form.modes, self.control);
                (Some(form), formula.and_then(Allocation::of))
            }
            _ => (None, None),
        };
        let enables = (!lanes.are_in_ebp).then_some(lanes.enables);
        let Some((form, allocation)) = form.zip(allocation) else {
            return self.call_with(enables, step);
        };
        if form.modes == Modes::default() {
            return self.lanes(&lanes.enables, &form, &allocation);
        }
        let [from, back] = [(); 2].map(|()| self.code.new_dynamic_label());
        let (at, control) = (self.in_file(CONTROL, 4), self.control as i32);
        emit!(self; cmp DWORD [rbx + at], control; jne =>from);
        self.lanes(&lanes.enables, &form, &allocation);
        emit!(self; =>back);
        self.detours.push(Detour {
            from,
            back,
            step,
            enables,
        });
    }

    fn call_with(&mut self, enables: Option<LaneEnables>, step: Step) {
        if let Some(enables) = enables {
            self.lanes_on(&enables);
        }
        self.call(step);
    }

    pub(super) fn detour(&mut self, detour: Detour) {
        emit!(self; =>detour.from);
        self.call_with(detour.enables, detour.step);
        emit!(self; jmp =>detour.back);
    }

    /// Computes every chunk before it stores any, since a destination may overlap a source.
    fn lanes(&mut self, enables: &LaneEnables, form: &LaneForm, allocation: &Allocation) {
        let chunks = form.lanes.div_ceil(CHUNK);
        if let (1, Sink::Registers(output, element)) = (form.lanes, form.sink) {
            match allocation.lone_node() {
                Some(Node::Source(index)) => self.load_scalar(form.sources[index]),
                _ => {
                    self.evaluate(form, allocation, 0);
                    emit!(self; vmovd eax, xmm0);
                }
            }
            return self.store_scalar(output.at, element);
        }
        (0..chunks).for_each(|chunk| self.evaluate(form, allocation, chunk));
        match form.sink {
            Sink::Registers(output, element) => {
                let mask = store_mask(enables, form.lanes, output);
                self.store_chunks((output.at, element), chunks, mask);
            }
            Sink::Outcome { inversion, flag } => self.store_outcome(form.lanes, inversion, flag),
        }
    }

    fn store_chunks(&mut self, (at, element): (usize, Element), chunks: usize, mask: StoreMask) {
        let [old, lanes_on, own_mask] = [4, 5, 6].map(Vector);
        if let StoreMask::Ebp = mask {
            emit!(self; vmovd Rx(lanes_on), ebp; vpbroadcastd Ry(lanes_on), Rx(lanes_on));
        }
        for chunk in 0..chunks {
            let result = Vector::of_result(chunk);
            let mask = match mask {
                StoreMask::All => None,
                StoreMask::Execution(first) => Some(Vector::of_channels(first + chunk)),
                StoreMask::Ebp => {
                    self.spread(own_mask, lanes_on, chunk);
                    Some(own_mask)
                }
            };
            if let Some(mask) = mask {
                self.load(old, (Input::Packed(at), element), chunk);
                emit!(self; vblendvps Ry(result), Ry(old), Ry(result), Ry(mask));
            }
            self.store(result, (at, element), chunk);
        }
    }

    /// Packs a comparison's lanes into [`CHOICE`], and into the flag bits of the lanes that are on.
    fn store_outcome(&mut self, lanes: usize, inversion: u32, flag: Option<FlagBits>) {
        for chunk in 0..lanes.div_ceil(CHUNK) as u8 {
            // This is `vmovmskps ecx, Ry(chunk)`, which dynasm cannot encode.
            emit!(self; .bytes [0xc5, 0xfc, 0x50, 0xc8 | chunk]);
            match chunk {
                0 => emit!(self; mov eax, ecx),
                _ => emit!(self; shl ecx, chunk as i8 * CHUNK as i8; or eax, ecx),
            }
        }
        if lanes == 1 {
            emit!(self; and eax, 1);
        }
        if inversion != 0 {
            emit!(self; not eax);
        }
        let choice = self.in_file(CHOICE, 4);
        emit!(self; mov [rbx + choice], eax);
        if let Some(FlagBits { at, shift }) = flag {
            let at = self.in_file(at, 4);
            emit!(self; mov ecx, ebp; and eax, ecx);
            if shift > 0 {
                emit!(self; shl ecx, shift as i8; shl eax, shift as i8);
            }
            emit!(self; andn ecx, ecx, [rbx + at]; or eax, ecx; mov [rbx + at], eax);
        }
    }
}

/// A step's formula under the modes of `control`, or `None` if those are left to its lane loop.
fn in_modes(formula: &Formula, modes: Modes, control: u32) -> Option<Formula> {
    if modes.rounds && ROUNDING_MODE.is_set(control)
        || modes.is_arithmetic && ALTERNATE_FLOATS.is_set(control)
    {
        return None;
    }
    fn flushed_if(flushes: bool, value: Symbol) -> Symbol {
        if flushes { value.flushed() } else { value }
    }
    let flushes = !RETAIN_SINGLE_DENORMALS.is_set(control);
    Some(formula.between(
        |source| flushed_if(flushes && modes.of_sources, source),
        |result| match modes.of_result {
            true => flushed_if(flushes, result).canonical(),
            false => result,
        },
    ))
}
