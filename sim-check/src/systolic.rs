//! Carries definedness through `dpas`, element by element: a tile at the edge of a matrix has rows
//! and columns of garbage, which spoil no others.

use eusim_isa::Systolic;
use eusim_isa::analysis::footprint::{Piece, Role};

use crate::lanes::applies;
use crate::shadow::Taint;
use crate::step::Step;

impl Step<'_> {
    pub fn systolic(&mut self, shape: Systolic, pieces: &[Piece], on: u32) {
        let of = |role| Vec::from_iter(pieces.iter().filter(|piece| piece.role == role));
        // Each list has one row's lanes, and then the next row's.
        let [sums, weights, results] = [Role::Source(0), Role::Source(1), Role::Result].map(of);
        let lanes = usize::from(self.instruction.exec_size);
        let row_bytes =
            usize::from(shape.depth) * shape.terms_per_stage() * usize::from(shape.element_bits[1])
                / 8;
        // In a pair of threads that runs `dpasw`, the odd one holds the later rows. The rows that
        // the other thread holds count as defined.
        let is_second = shape.is_shared && self.thread.witness.thread % 2 == 1;
        let first_byte = if is_second {
            shape.activation_bytes()
        } else {
            0
        };
        let activations = of(Role::Source(2)).first().copied();
        let mut taints = Vec::new();
        for (element, result) in results
            .iter()
            .enumerate()
            .filter(|(_, result)| applies(result, on))
        {
            let start = (element / lanes * row_bytes).checked_sub(first_byte);
            let row = activations.zip(start).and_then(|(all, start)| {
                (start + row_bytes <= all.bytes().len()).then(|| all.part(start..start + row_bytes))
            });
            let column = weights.iter().copied().skip(element % lanes).step_by(lanes);
            let mut taint = sums
                .get(element)
                .map_or(Taint::DEFINED, |sum| self.read(sum));
            for factor in column.clone().chain(&row) {
                taint = taint.or(match row {
                    Some(row)
                        if shape.element_bits == [8, 8]
                            && !self.thread.shadow.is_defined(factor.bytes()) =>
                    {
                        self.byte_products(column.clone(), &row)
                    }
                    _ => self.read(factor),
                });
                if !taint.is_defined() {
                    break;
                }
            }
            taints.push((result.bytes(), taint.smeared()));
        }
        for (bytes, taint) in taints {
            self.thread.shadow.write(bytes, taint);
        }
    }

    /// Any byte times a defined zero is defined, so a kernel need clear only one side of a term.
    fn byte_products<'a>(&mut self, column: impl Iterator<Item = &'a Piece>, row: &Piece) -> Taint {
        let weights =
            column.flat_map(|dword| (0..dword.bytes().len()).map(|at| dword.part(at..at + 1)));
        for (weight, at) in weights.zip(0..row.bytes().len()) {
            let factors = [weight, row.part(at..at + 1)];
            let is_zero = |factor: &Piece| {
                self.thread.shadow.is_defined(factor.bytes())
                    && self.registers.stored(factor.bytes()) == 0
            };
            if !factors.iter().any(is_zero) {
                let taint = self.read(&factors[0]).or(self.read(&factors[1]));
                if !taint.is_defined() {
                    return taint;
                }
            }
        }
        Taint::DEFINED
    }
}
