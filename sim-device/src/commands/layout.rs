//! How a command or a piece of state is described: its fields, and what eusim does with each.

use std::ops::Range;

use eusim_core::platform::Generation;

/// A set of generations, with a bit for each.
pub(crate) type Generations = u8;

pub(super) const GEN9: Generations = only(Generation::Gen9);
pub(super) const GEN11: Generations = only(Generation::Gen11);
pub(super) const GEN12: Generations = only(Generation::Gen12);
pub(super) const XE_HPG: Generations = only(Generation::XeHpg);
pub(super) const XE_HPC: Generations = only(Generation::XeHpc);
/// The generations of Mesa's gen125.xml.
pub(super) const GFX125: Generations = XE_HPG | XE_HPC;
pub(super) const XE2: Generations = only(Generation::Xe2);
pub(super) const XE3: Generations = only(Generation::Xe3);
pub(super) const TO_GEN11: Generations = GEN9 | GEN11;
pub(super) const TO_GEN12: Generations = TO_GEN11 | GEN12;
pub(super) const TO_GFX125: Generations = TO_GEN12 | GFX125;
pub(super) const FROM_XE2: Generations = XE2 | XE3;
pub(super) const FROM_GFX125: Generations = GFX125 | FROM_XE2;
pub(super) const FROM_GEN12: Generations = GEN12 | FROM_GFX125;
pub(super) const FROM_GEN11: Generations = GEN11 | FROM_GEN12;
pub(super) const ALL: Generations = GEN9 | FROM_GEN11;

/// The end of an array that fills the rest of its command.
pub(super) const REST: usize = usize::MAX;

pub(super) const fn only(generation: Generation) -> Generations {
    1 << generation as u8
}

/// The upper word of a command's header, without the flags that some commands have there.
pub(crate) type Opcode = u16;

/// A command, or a structure that lies within one or in memory.
#[derive(Debug)]
pub(crate) struct Layout {
    /// The genxml name. A `*` here or in a field's name stands for the name of the variant.
    pub name: &'static str,
    /// The opcodes and names of the commands that share these fields, such as one for each stage. A
    /// structure has none.
    pub variants: &'static [(Opcode, &'static str)],
    pub generations: Generations,
    pub fields: &'static [(Field, Treatment)],
}

impl Layout {
    pub fn is_on(&self, generation: Generation) -> bool {
        self.generations & only(generation) != 0
    }
}

/// Where a field lies on some generations.
#[derive(Clone, Copy, Debug)]
pub(super) struct Position {
    /// The field's lowest bit, counted from the first bit of the layout.
    pub first_bit: usize,
    pub width: usize,
    pub generations: Generations,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    /// The name of the layout that the field belongs to.
    pub(super) owner: &'static str,
    /// The genxml name. A `#` stands for the index of an array's element.
    pub(super) name: &'static str,
    pub(super) positions: &'static [Position],
    /// The index of an array's first element, and one past its last. A lone field has 0 and 1.
    pub(super) indices: (usize, usize),
    /// The bits from one element to the next.
    pub(super) stride: isize,
    pub(super) index: usize,
    /// The layout of each element, if the field is a nested structure.
    pub(super) inner: Option<&'static Layout>,
}

impl Field {
    /// An element of an array.
    pub const fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    /// The bits of the chosen element, unless the generation lacks the field.
    pub(super) fn bits(&self, generation: Generation) -> Option<Range<usize>> {
        let mut positions = self.positions.iter();
        let position = positions.find(|position| position.generations & only(generation) != 0)?;
        let steps = (self.index - self.indices.0) as isize;
        let first = (position.first_bit).wrapping_add_signed(steps * self.stride);
        Some(first..first + position.width)
    }
}

/// What eusim does with a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Treatment {
    Read,
    /// The field is ignored, for the given reason.
    Ignored(&'static str),
    /// Only this value is modelled, and any other is an error.
    Fixed(u64),
}

/// Declares a module for each layout, with `LAYOUT`, a command's `OPCODE`, and a constant for each
/// field that is read. So a field that is said to be read, and is not, is reported as dead code.
///
/// | A row starts with | The field |
/// |---|---|
/// | `read NAME` | Is read through that constant |
/// | `nest (NAME layout)` | Is a structure, which is read through that constant |
/// | `ignore REASON` | Is ignored |
/// | `fixed VALUE` | Must have that value |
///
/// Then come its name and its positions, each as `[DWORD HIGH:LOW, GENERATIONS]`. An array ends with
/// `each (FIRST, END) by STRIDE`.
macro_rules! layouts {
    ($(
        $(#[$doc:meta])*
        $module:ident: $name:literal $(= [$($opcode:literal $($variant:literal)?),+])?, $generations:expr => {$(
            $how:ident $what:tt $field:literal $([$($position:tt)+])+
            $(each ($first:literal, $end:expr) by $stride:literal)?;
        )*}
    )*) => {$(
        $(#[$doc])*
        pub(crate) mod $module {
            use $crate::commands::layout::*;
            #[allow(unused_imports, reason = "not every layout ignores a field")]
            use $crate::commands::reasons::*;

            pub const LAYOUT: Layout = Layout {
                name: $name,
                variants: &[$($(($opcode, concat!($($variant)?))),+)?],
                generations: $generations,
                fields: &[$((
                    layouts!(@field $how $what $name $field $([$($position)+])+ $(($first, $end, $stride))?),
                    layouts!(@treatment $how $what),
                )),*],
            };
            $(
                #[allow(dead_code, reason = "state commands are found by their layouts")]
                pub const OPCODE: Opcode = [$($opcode),+][0];
            )?
            $(layouts!(@constant $how $what layouts!(
                @field $how $what $name $field $([$($position)+])+ $(($first, $end, $stride))?
            ));)*
        }
    )*
        pub(super) const LAYOUTS: &[&$crate::commands::Layout] = &[$(&$module::LAYOUT),*];
    };
    (@field $how:ident $what:tt $owner:literal $name:literal $([$($position:tt)+])+) => {
        layouts!(@field $how $what $owner $name $([$($position)+])+ (0, 1, 0))
    };
    (@field $how:ident $what:tt $owner:literal $name:literal $([$($position:tt)+])+
        ($first:literal, $end:expr, $stride:literal)) => {
        Field {
            owner: $owner,
            name: $name,
            positions: &[$(layouts!(@position $($position)+)),+],
            indices: ($first, $end),
            stride: $stride,
            index: $first,
            inner: layouts!(@inner $what),
        }
    };
    (@position $dword:literal $bit:literal $(, $generations:expr)?) => {
        layouts!(@position $dword $bit:$bit $(, $generations)?)
    };
    (@position $dword:literal $high:literal:$low:literal) => {
        layouts!(@position $dword $high:$low, ALL)
    };
    (@position $dword:literal $high:literal:$low:literal, $generations:expr) => {
        Position::new($dword, $high, $low, $generations)
    };
    (@inner ($constant:ident $layout:ident)) => { Some(&super::$layout::LAYOUT) };
    (@inner $other:tt) => { None };
    (@treatment ignore $reason:tt) => { Treatment::Ignored($reason) };
    (@treatment fixed $value:tt) => { Treatment::Fixed($value) };
    (@treatment $read:ident $constant:tt) => { Treatment::Read };
    (@constant read $constant:ident $field:expr) => { pub const $constant: Field = $field; };
    (@constant nest ($constant:ident $layout:ident) $field:expr) => { pub const $constant: Field = $field; };
    (@constant $how:ident $what:tt $field:expr) => {};
}

pub(super) use layouts;

impl Position {
    pub const fn new(dword: usize, high: usize, low: usize, generations: Generations) -> Self {
        Self {
            first_bit: 32 * dword + low,
            width: high - low + 1,
            generations,
        }
    }
}
