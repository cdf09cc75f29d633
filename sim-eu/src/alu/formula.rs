//! What an operation does to a 32-bit lane, as data from which [host code](super::native) is made.
//!
//! A formula is recorded by running the operation's own expression on symbols in place of numbers,
//! so [`words!`] and [`floats!`] state a meaning once, for both the lane loops and the host code.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Sub};

use super::lane::Word;

/// An operation that the host has for vectors of dwords. A comparison gives all ones or all zeros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    And,
    /// The second operand without the bits of the first.
    AndNot,
    Or,
    Xor,
    Add,
    Subtract,
    Multiply,
    /// The high dword of an unsigned product.
    MultiplyHigh,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    Equal,
    GreaterSigned,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    /// The product of the first two operands plus the third, rounded once.
    FloatFused,
    FloatEqual,
    FloatLess,
    FloatAtMost,
    FloatUnordered,
    SquareRoot,
    RoundToEven,
    RoundDown,
    RoundUp,
    RoundTowardZero,
    FloatFromSigned,
    /// Truncates a float. A NaN, or a value out of range, gives the least integer.
    SignedFromFloat,
    /// The second operand where the first has its top bit set, and otherwise the third.
    Select,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Node {
    Source(usize),
    Constant(u32),
    /// A lane whose top bit is the lane's bit of [`CHOICE`](crate::registers::CHOICE).
    Choice,
    /// The operands are earlier nodes. An operator with fewer than three repeats its last.
    Apply(Operator, [usize; 3]),
}

#[derive(Clone, Debug)]
pub(super) struct Formula {
    pub nodes: Vec<Node>,
    /// The index of the node that is the result.
    pub result: usize,
}

impl Formula {
    pub fn of<const K: usize>(meaning: impl for<'a> FnOnce([Symbol<'a>; K]) -> Symbol<'a>) -> Self {
        let nodes = RefCell::new(Vec::from_iter((0..K).map(Node::Source)));
        let symbol = |index| Symbol {
            nodes: &nodes,
            index,
        };
        let result = meaning(std::array::from_fn(symbol)).index;
        Self {
            nodes: nodes.into_inner(),
            result,
        }
    }

    /// Like [`Self::of`], where the sources are singles.
    pub fn of_singles<const K: usize>(
        meaning: impl for<'a> FnOnce([Single<'a>; K]) -> Single<'a>,
    ) -> Self {
        Self::of(|sources| meaning(sources.map(Single)).0)
    }

    /// This formula with `before` applied to each source, and `after` to the result.
    pub fn between(
        &self,
        before: impl Fn(Symbol) -> Symbol,
        after: impl Fn(Symbol) -> Symbol,
    ) -> Self {
        Self::of(|[any]| {
            let mut renamed: Vec<Symbol> = Vec::new();
            for &node in &self.nodes {
                renamed.push(match node {
                    Node::Source(_) => before(any.record(node)),
                    Node::Apply(operator, operands) => {
                        any.record(Node::Apply(operator, operands.map(|at| renamed[at].index)))
                    }
                    _ => any.record(node),
                });
            }
            after(renamed[self.result])
        })
    }
}

/// Pairs a meaning for lanes of an integer type with its formula. The body may use only [`Word`].
macro_rules! words {
    ($ty:ty, |$($operand:ident),+| $meaning:expr) => {(
        move |[$($operand),+]: [$ty; _]| $meaning,
        $crate::alu::formula::Formula::of(|[$($operand),+]| $meaning),
    )};
}

/// Like [`words!`], for a floating-point type. The body may use only what [`Single`] has.
macro_rules! floats {
    ($ty:ty, |$($operand:ident),+| $meaning:expr) => {(
        move |[$($operand),+]: [$ty; _]| $meaning,
        $crate::alu::formula::Formula::of_singles(|[$($operand),+]| $meaning),
    )};
}

pub(super) use {floats, words};

/// An unknown dword. Each operation on it adds a node to a formula.
#[derive(Clone, Copy)]
pub(super) struct Symbol<'a> {
    nodes: &'a RefCell<Vec<Node>>,
    index: usize,
}

impl Symbol<'_> {
    fn record(self, node: Node) -> Self {
        let mut nodes = self.nodes.borrow_mut();
        // A constant is loaded again for each use, which leaves host registers free.
        let known =
            (nodes.iter()).position(|&own| own == node && !matches!(own, Node::Constant(_)));
        let index = known.unwrap_or(nodes.len());
        nodes.extend(known.is_none().then_some(node));
        Self { index, ..self }
    }

    fn apply(self, operator: Operator, [second, third]: [Self; 2]) -> Self {
        self.record(Node::Apply(
            operator,
            [self.index, second.index, third.index],
        ))
    }

    fn binary(self, operator: Operator, other: Self) -> Self {
        use Operator::*;
        match (operator, self.known(), other.known()) {
            (And, Some(a), Some(b)) => self.constant((a & b).into()),
            (Xor, Some(a), Some(b)) => self.constant((a ^ b).into()),
            (And, _, Some(0)) => other,
            (And, _, Some(u32::MAX))
            | (Or | Xor | Subtract | ShiftLeft | ShiftRight, _, Some(0)) => self,
            _ => self.apply(operator, [other; 2]),
        }
    }

    fn known(self) -> Option<u32> {
        match self.nodes.borrow()[self.index] {
            Node::Constant(bits) => Some(bits),
            _ => None,
        }
    }

    /// The lanes' bits of [`CHOICE`](crate::registers::CHOICE), for [`Self::select`].
    pub fn choice(self) -> Self {
        self.record(Node::Choice)
    }

    pub fn select(self, set: Self, clear: Self) -> Self {
        self.apply(Operator::Select, [set, clear])
    }

    pub fn float_from_signed(self) -> Self {
        self.binary(Operator::FloatFromSigned, self)
    }

    /// The single of these bits, or a zero of its sign if it is denormal.
    pub fn flushed(self) -> Self {
        let exponent = self & self.constant(f32::INFINITY.to_bits().into());
        let lost = exponent.is_equal(self.constant(0)) & self.constant(i32::MAX as u64);
        lost.binary(Operator::AndNot, self)
    }

    /// The single of these bits, with every NaN made the same.
    pub fn canonical(self) -> Self {
        let is_nan = Single(self).is_unordered(Single(self)).0;
        is_nan.select(self.constant(0x7fc0_0000), self)
    }
}

macro_rules! operators {
    ($ty:ident: $($trait:ident $method:ident $operator:ident,)+) => {$(
        impl $trait for $ty<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Operator::$operator, other)
            }
        }
    )+};
}

operators!(Symbol: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,);
operators!(Single: Add add FloatAdd, Sub sub FloatSubtract, Mul mul FloatMultiply,);
operators!(Single: Div div FloatDivide, BitOr bitor Or,);

impl Not for Symbol<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ self.constant(u64::MAX)
    }
}

impl Word for Symbol<'_> {
    fn constant(self, bits: u64) -> Self {
        self.record(Node::Constant(bits as u32))
    }

    fn plus(self, other: Self) -> Self {
        self.binary(Operator::Add, other)
    }

    fn minus(self, other: Self) -> Self {
        self.binary(Operator::Subtract, other)
    }

    fn times(self, other: Self) -> Self {
        self.binary(Operator::Multiply, other)
    }

    fn high_product(self, other: Self) -> Self {
        self.binary(Operator::MultiplyHigh, other)
    }

    fn shifted_left(self, count: Self) -> Self {
        self.binary(Operator::ShiftLeft, count)
    }

    fn shifted_right(self, count: Self) -> Self {
        self.binary(Operator::ShiftRight, count)
    }

    fn shifted_right_signed(self, count: Self) -> Self {
        self.binary(Operator::ShiftRightSigned, count)
    }

    fn is_equal(self, other: Self) -> Self {
        self.binary(Operator::Equal, other)
    }

    fn is_less_signed(self, other: Self) -> Self {
        other.binary(Operator::GreaterSigned, self)
    }
}

/// An unknown single, or the outcome of comparing two. Its methods are named as those of
/// [`Float`](super::lane::Float).
#[derive(Clone, Copy)]
pub(super) struct Single<'a>(pub Symbol<'a>);

macro_rules! methods {
    ($($method:ident($($other:ident)?) $operator:ident,)+) => {$(
        pub fn $method(self $(, $other: Self)?) -> Self {
            let operands = [self $(, $other)?];
            self.binary(Operator::$operator, operands[operands.len() - 1])
        }
    )+};
}

impl Single<'_> {
    fn binary(self, operator: Operator, other: Self) -> Self {
        Self(self.0.binary(operator, other.0))
    }

    methods! {
        floor() RoundDown,
        ceil() RoundUp,
        trunc() RoundTowardZero,
        round_to_even() RoundToEven,
        sqrt() SquareRoot,
        signed_from_float() SignedFromFloat,
        is_equal(other) FloatEqual,
        is_less(other) FloatLess,
        is_at_most(other) FloatAtMost,
        is_unordered(other) FloatUnordered,
    }

    pub fn constant(self, value: f32) -> Self {
        Self(self.0.constant(value.to_bits().into()))
    }

    pub fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self(self.0.apply(Operator::FloatFused, [factor.0, addend.0]))
    }

    /// This value where `condition` holds, and otherwise `other`.
    pub fn or_unless(self, condition: Self, other: Self) -> Self {
        Self(condition.0.select(self.0, other.0))
    }
}
