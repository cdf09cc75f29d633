//! Host code that moves an operand's elements between the register file and dword lanes.

use dynasmrt::{DynasmApi, DynasmLabelApi};

use super::assembler::{Assembler, CHUNK, SPARE, Vector, emit};
use crate::alu::form::Element;
use crate::alu::loops::Input;
use crate::registers::{CONTROL, FLAGS};

impl Assembler {
    /// Loads one chunk of a source. This may change `eax`.
    pub fn load(&mut self, to: Vector, (input, element): (Input, Element), chunk: usize) {
        let first = match (input, element) {
            (Input::Packed(first), _) => first,
            (Input::Constant(bits), _) => return self.constant(to, bits as u32 & element.bits()),
            (Input::Scalar(_), Element::Byte | Element::Word) => {
                self.load_scalar((input, element));
                return emit!(self; vmovd Rx(to), eax; vpbroadcastd Ry(to), Rx(to));
            }
            (Input::Scalar(at), _) => {
                let at = self.in_file(at + element.offset(), 4);
                return emit!(self; vpbroadcastd Ry(to), [rbx + at]);
            }
        };
        let length = CHUNK * element.stride();
        let at = self.in_file(first + chunk * length, length);
        match element {
            Element::Byte => emit!(self; vmovq Rx(to), QWORD [rbx + at]; vpmovzxbd Ry(to), Rx(to)),
            Element::Word => emit!(self; vpmovzxwd Ry(to), [rbx + at]),
            Element::Dword => emit!(self; vmovdqu Ry(to), [rbx + at]),
            Element::LowDword | Element::HighDword => {
                let half = element.offset() as u32 / 4;
                let picked = self.vector(std::array::from_fn(|lane| 2 * (lane as u32 % 4) + half));
                emit!(self; vmovdqa Ry(SPARE), [=>picked]; vpermd Ry(to), Ry(SPARE), [rbx + at]);
                emit!(self; vpermd Ry(SPARE), Ry(SPARE), [rbx + at + 32]);
                self.take_from_spare(to, |lane| lane >= 4);
            }
        }
    }

    pub fn constant(&mut self, to: Vector, bits: u32) {
        let lanes = self.vector([bits; CHUNK]);
        emit!(self; vmovdqa Ry(to), [=>lanes]);
    }

    /// Stores every lane of one chunk. This may change `from`.
    pub fn store(&mut self, from: Vector, (first, element): (usize, Element), chunk: usize) {
        let length = CHUNK * element.stride();
        let at = self.in_file(first + chunk * length, length);
        match element {
            Element::Dword => emit!(self; vmovdqu [rbx + at], Ry(from)),
            Element::Byte | Element::Word => {
                let bits = self.vector([element.bits(); CHUNK]);
                emit!(self; vpand Ry(from), Ry(from), [=>bits]);
                emit!(self; vextracti128 Rx(SPARE), Ry(from), 1);
                emit!(self; vpackusdw Rx(from), Rx(from), Rx(SPARE));
                if element == Element::Word {
                    return emit!(self; vmovdqu [rbx + at], Rx(from));
                }
                emit!(self; vpackuswb Rx(from), Rx(from), Rx(from));
                emit!(self; vmovq QWORD [rbx + at], Rx(from));
            }
            Element::LowDword | Element::HighDword => {
                let own = self.lane_mask(|lane| lane % 2 == element.offset() / 4);
                for (half, at) in [(0, at), (4, at + 32)] {
                    let doubled = self.vector(std::array::from_fn(|lane| half + lane as u32 / 2));
                    emit!(self; vmovdqa Ry(SPARE), [=>doubled]);
                    emit!(self; vpermd Ry(SPARE), Ry(SPARE), Ry(from));
                    emit!(self; vpxor Ry(SPARE), Ry(SPARE), [rbx + at]);
                    emit!(self; vpand Ry(SPARE), Ry(SPARE), [=>own]);
                    emit!(self; vpxor Ry(SPARE), Ry(SPARE), [rbx + at]);
                    emit!(self; vmovdqu [rbx + at], Ry(SPARE));
                }
            }
        }
    }

    /// Loads a source's first lane into `eax`.
    pub fn load_scalar(&mut self, (input, element): (Input, Element)) {
        let at = match input {
            Input::Packed(at) | Input::Scalar(at) => self.in_file(at + element.offset(), 4),
            Input::Constant(bits) => {
                return emit!(self; mov eax, (bits as u32 & element.bits()) as i32);
            }
        };
        match element {
            Element::Byte => emit!(self; movzx eax, BYTE [rbx + at]),
            Element::Word => emit!(self; movzx eax, WORD [rbx + at]),
            _ => emit!(self; mov eax, [rbx + at]),
        }
    }

    /// Stores `eax` as the element at `at`.
    pub fn store_scalar(&mut self, at: usize, element: Element) {
        // Flags are read as dwords, and the host stalls on a load that is wider than the last store.
        if (FLAGS..CONTROL).contains(&at) && element == Element::Word && at.is_multiple_of(2) {
            let (shift, at) = (8 * (at % 4), self.in_file(at & !3, 4));
            emit!(self; movzx eax, ax; shl eax, shift as i8; mov ecx, [rbx + at]);
            emit!(self; and ecx, !(0xffff << shift); or eax, ecx; mov [rbx + at], eax);
            return;
        }
        let at = self.in_file(at + element.offset(), 4);
        match element {
            Element::Byte => emit!(self; mov [rbx + at], al),
            Element::Word => emit!(self; mov [rbx + at], ax),
            _ => emit!(self; mov [rbx + at], eax),
        }
    }
}
