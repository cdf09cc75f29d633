//! Host code that works out a formula for one chunk of lanes.

use dynasmrt::DynasmApi;

use super::assembler::{Assembler, SPARE, Vector, emit};
use crate::alu::form::LaneForm;
use crate::alu::formula::{Formula, Node, Operator};
use crate::alu::loops::Input;
use crate::registers::CHOICE;

/// The numbers of the registers that nodes get.
const ALLOCATED: std::ops::Range<u8> = 4..SPARE.0;

/// A formula's nodes in the order of their evaluation, with a register for each.
pub(super) struct Allocation {
    formula: Formula,
    /// The indices of the nodes that the result needs. The result is the last.
    order: Vec<usize>,
    /// The register of each node, which is never that of one of its operands.
    registers: Vec<Vector>,
}

fn operands(node: Node) -> impl Iterator<Item = usize> {
    let operands = match node {
        Node::Apply(_, operands) => Some(operands),
        _ => None,
    };
    operands.into_iter().flatten()
}

impl Allocation {
    /// Gives `None` if the formula needs more registers than there are.
    pub fn of(formula: Formula) -> Option<Self> {
        fn visit(nodes: &[Node], index: usize, order: &mut Vec<usize>) {
            if !order.contains(&index) {
                operands(nodes[index]).for_each(|operand| visit(nodes, operand, order));
                order.push(index);
            }
        }
        let (nodes, mut order) = (&formula.nodes, Vec::new());
        visit(nodes, formula.result, &mut order);
        let (mut registers, mut live) = (vec![SPARE; nodes.len()], Vec::<usize>::new());
        for (turn, &index) in order.iter().enumerate() {
            let is_read = |own: usize| {
                (order[turn..].iter()).any(|&later| operands(nodes[later]).any(|at| at == own))
            };
            live.retain(|&own| is_read(own));
            let is_free = |register: &Vector| live.iter().all(|&own| registers[own] != *register);
            registers[index] = ALLOCATED.map(Vector).find(is_free)?;
            live.push(index);
        }
        Some(Self {
            formula,
            order,
            registers,
        })
    }

    /// The whole formula, if it is only one node.
    pub fn lone_node(&self) -> Option<Node> {
        (self.order.len() == 1).then(|| self.formula.nodes[self.formula.result])
    }
}

impl Assembler {
    /// Leaves a chunk's result in the register of the chunk's number.
    pub fn evaluate(&mut self, form: &LaneForm, allocation: &Allocation, chunk: usize) {
        for &index in &allocation.order {
            let to = match index == allocation.formula.result {
                true => Vector::of_result(chunk),
                false => allocation.registers[index],
            };
            match allocation.formula.nodes[index] {
                Node::Source(source) => match form.sources[source] {
                    // A load of one lane can take its value straight from a store of one lane.
                    (Input::Packed(at), element) if form.lanes == 1 => {
                        self.load(to, (Input::Scalar(at), element), 0)
                    }
                    source => self.load(to, source, chunk),
                },
                Node::Constant(bits) => self.constant(to, bits),
                Node::Choice => {
                    let at = self.in_file(CHOICE, 4);
                    emit!(self; vpbroadcastd Ry(to), [rbx + at]);
                    self.spread(to, to, chunk);
                }
                Node::Apply(operator, operands) => {
                    self.apply(operator, to, operands.map(|own| allocation.registers[own]))
                }
            }
        }
    }

    fn apply(&mut self, operator: Operator, to: Vector, [a, b, c]: [Vector; 3]) {
        macro_rules! binary {
            ($mnemonic:ident) => {
                emit!(self; $mnemonic Ry(to), Ry(a), Ry(b))
            };
        }
        match operator {
            Operator::And => binary!(vpand),
            Operator::AndNot => binary!(vpandn),
            Operator::Or => binary!(vpor),
            Operator::Xor => binary!(vpxor),
            Operator::Add => binary!(vpaddd),
            Operator::Subtract => binary!(vpsubd),
            Operator::Multiply => binary!(vpmulld),
            Operator::ShiftLeft => binary!(vpsllvd),
            Operator::ShiftRight => binary!(vpsrlvd),
            Operator::ShiftRightSigned => binary!(vpsravd),
            Operator::Equal => binary!(vpcmpeqd),
            Operator::GreaterSigned => binary!(vpcmpgtd),
            Operator::FloatAdd => binary!(vaddps),
            Operator::FloatSubtract => binary!(vsubps),
            Operator::FloatMultiply => binary!(vmulps),
            Operator::FloatDivide => binary!(vdivps),
            Operator::FloatEqual => binary!(vcmpeqps),
            Operator::FloatLess => binary!(vcmpltps),
            Operator::FloatAtMost => binary!(vcmpleps),
            Operator::FloatUnordered => binary!(vcmpunordps),
            Operator::SquareRoot => emit!(self; vsqrtps Ry(to), Ry(a)),
            Operator::RoundToEven => emit!(self; vroundps Ry(to), Ry(a), 0),
            Operator::RoundDown => emit!(self; vroundps Ry(to), Ry(a), 1),
            Operator::RoundUp => emit!(self; vroundps Ry(to), Ry(a), 2),
            Operator::RoundTowardZero => emit!(self; vroundps Ry(to), Ry(a), 3),
            Operator::FloatFromSigned => emit!(self; vcvtdq2ps Ry(to), Ry(a)),
            Operator::SignedFromFloat => emit!(self; vcvttps2dq Ry(to), Ry(a)),
            Operator::Select => emit!(self; vblendvps Ry(to), Ry(c), Ry(b), Ry(a)),
            Operator::FloatFused => {
                emit!(self; vmovaps Ry(to), Ry(c); vfmadd231ps Ry(to), Ry(a), Ry(b))
            }
            // The host multiplies only the even lanes into qwords, so the odd ones move there first.
            Operator::MultiplyHigh => {
                emit!(self; vmovshdup Ry(to), Ry(a); vmovshdup Ry(SPARE), Ry(b));
                emit!(self; vpmuludq Ry(to), Ry(to), Ry(SPARE));
                emit!(self; vpmuludq Ry(SPARE), Ry(a), Ry(b); vmovshdup Ry(SPARE), Ry(SPARE));
                self.take_from_spare(to, |lane| lane % 2 == 0);
            }
        }
    }
}
