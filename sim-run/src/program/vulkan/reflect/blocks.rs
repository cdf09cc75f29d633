//! Flattens a block's type into its members.

use std::collections::HashMap;

use spirv::Decoration;

use super::module::{DAMAGED, Id, MOST_NESTED, Module, Target, Type};
use super::uses::MemberKey;
use crate::error::{Result, bail, ensure};
use crate::program::interface::{ArrayDimension, Member, Scalar, Shape};

const MOST_MEMBERS: usize = 1 << 16;
const MOST_BYTES: u64 = 1 << 28;
const ADDRESS: Shape = Shape {
    scalar: Scalar::Unsigned(8),
    rows: 1,
    columns: 1,
};

#[derive(Default)]
pub struct Flattened {
    pub members: Vec<Member>,
    /// The members that hold buffer device addresses, each with the pointer's type.
    pub pointers: Vec<(Member, Id)>,
    /// The bytes up to the last member's end, with one element in a runtime array.
    pub size: u32,
}

struct Walk<'a> {
    module: &'a Module<'a>,
    addresses: &'a HashMap<MemberKey, Id>,
    visited: usize,
    block: Flattened,
}

/// `addresses` has the integer members that are to be taken for pointers. If the block's members have no
/// names, theirs start with `name`.
pub fn flatten(
    module: &Module,
    addresses: &HashMap<MemberKey, Id>,
    ty: Id,
    name: &str,
) -> Result<Flattened> {
    let mut walk = Walk {
        module,
        addresses,
        visited: 0,
        block: Flattened::default(),
    };
    let whole = Member {
        name: match module.name(Target(ty, Some(0))) {
            Some(_) => String::new(),
            None => name.to_owned(),
        },
        shape: ADDRESS,
        offset: 0,
        matrix_stride: 0,
        is_row_major: false,
        dimensions: Vec::new(),
    };
    walk.visit(ty, whole, None, 0)?;
    Ok(walk.block)
}

impl Walk<'_> {
    /// `place` is the member so far, and `pointer` the type that its integers stand for.
    fn visit(
        &mut self,
        ty: Id,
        mut place: Member,
        pointer: Option<Id>,
        depth: usize,
    ) -> Result<()> {
        let module = self.module;
        self.count(depth)?;
        match module.ty(ty)? {
            Type::Numeric(shape) => {
                place.shape = shape;
                if shape.columns > 1 && place.matrix_stride == 0 {
                    place.matrix_stride = vector_alignment(shape);
                }
                self.leaf(place, pointer)
            }
            Type::Pointer(..) => self.leaf(place, Some(ty)),
            Type::Array(element, length) => {
                let stride = match module.decoration(ty, Decoration::ArrayStride) {
                    Some(stride) => stride,
                    None => {
                        let (size, alignment) = self.natural(element, depth + 1)?;
                        align(size, alignment)
                    }
                };
                ensure!(stride > 0, "{DAMAGED}");
                place.dimensions.push(ArrayDimension { length, stride });
                self.visit(element, place, pointer, depth + 1)
            }
            Type::Struct(members) => match self.slang_matrix(ty, members) {
                Some((shape, stride)) => {
                    (place.shape, place.matrix_stride) = (shape, stride);
                    self.leaf(place, None)
                }
                None => self.structure(ty, members, &place, depth),
            },
            Type::Opaque(own) => bail!(NotModelled, "a block holds an Op{:?}", own.op),
        }
    }

    fn count(&mut self, depth: usize) -> Result<()> {
        self.visited += 1;
        ensure!(depth <= MOST_NESTED, "{DAMAGED}");
        ensure!(
            self.visited <= MOST_MEMBERS,
            OverLimit,
            "a block has more than {MOST_MEMBERS} members"
        );
        Ok(())
    }

    fn structure(&mut self, ty: Id, members: &[Id], outer: &Member, depth: usize) -> Result<()> {
        let module = self.module;
        // Slang wraps an array in a structure, which the user did not write.
        let is_wrapper = (module.name(ty)).is_some_and(|name| name.starts_with("_Array_"));
        let mut end = 0u32;
        for (index, &member) in (0..).zip(members) {
            let target = Target(ty, Some(index));
            let offset = match module.decoration(target, Decoration::Offset) {
                Some(offset) => offset,
                None => {
                    let (size, alignment) = self.natural(member, depth + 1)?;
                    let offset = align(end, alignment);
                    end = offset.saturating_add(size);
                    offset
                }
            };
            let name = module.name(target).unwrap_or(format!("member{index}"));
            let place = Member {
                name: match outer.name.as_str() {
                    "" => name,
                    outer if is_wrapper => outer.to_owned(),
                    outer => format!("{outer}.{name}"),
                },
                offset: outer.offset.saturating_add(offset),
                matrix_stride: (module.decoration(target, Decoration::MatrixStride)).unwrap_or(0),
                is_row_major: module.is(target, Decoration::RowMajor),
                ..outer.clone()
            };
            let pointer = self.addresses.get(&MemberKey::new(module, target));
            self.visit(member, place, pointer.copied(), depth + 1)?;
        }
        Ok(())
    }

    /// Slang stores a matrix as a structure with an array of vectors. Returns its shape and stride.
    fn slang_matrix(&self, ty: Id, members: &[Id]) -> Option<(Shape, u32)> {
        let module = self.module;
        let (name, &[array]) = (module.name(ty)?, members) else {
            return None;
        };
        let Ok(Type::Array(vector, Some(columns @ 2..=4))) = module.ty(array) else {
            return None;
        };
        let Ok(Type::Numeric(shape)) = module.ty(vector) else {
            return None;
        };
        let stride = module.decoration(array, Decoration::ArrayStride)?;
        (name.starts_with("_MatrixStorage_")).then_some((Shape { columns, ..shape }, stride))
    }

    /// The size and the alignment of a type with no layout of its own, as a task payload is. ANV lays
    /// such a type out by the rules of std430. The size of a vector of three leaves out its padding.
    fn natural(&mut self, ty: Id, depth: usize) -> Result<(u32, u32)> {
        self.count(depth)?;
        Ok(match self.module.ty(ty)? {
            Type::Numeric(shape) => {
                let alignment = vector_alignment(shape);
                match shape.columns {
                    1 => (shape.scalar.size() * shape.rows, alignment),
                    columns => (columns * alignment, alignment),
                }
            }
            Type::Array(element, length) => {
                let (size, alignment) = self.natural(element, depth + 1)?;
                let stride = align(size, alignment);
                (stride.saturating_mul(length.unwrap_or(1)), alignment)
            }
            Type::Struct(members) => {
                let (mut end, mut widest) = (0, 1);
                for &member in members {
                    let (size, alignment) = self.natural(member, depth + 1)?;
                    end = align(end, alignment).saturating_add(size);
                    widest = widest.max(alignment);
                }
                (align(end, widest), widest)
            }
            Type::Pointer(..) | Type::Opaque(_) => (8, 8),
        })
    }

    fn leaf(&mut self, member: Member, pointer: Option<Id>) -> Result<()> {
        let Shape { rows, columns, .. } = member.shape;
        let (vectors, components) = match member.is_row_major && columns > 1 {
            true => (rows, columns),
            false => (columns, rows),
        };
        let steps = member.dimensions.iter();
        let steps = steps.map(|own| (own.length.unwrap_or(1), own.stride));
        let steps = steps.chain([(vectors, member.matrix_stride)]);
        let start = u64::from(member.offset) + u64::from(components * member.shape.scalar.size());
        let end = steps.fold(start, |end, (length, stride)| {
            end.saturating_add(u64::from(length - 1) * u64::from(stride))
        });
        ensure!(
            end <= MOST_BYTES,
            OverLimit,
            "`{}` ends past the limit of {} MiB for a block",
            member.name,
            MOST_BYTES >> 20
        );
        self.block.size = self.block.size.max(end as u32);
        match pointer {
            Some(pointer) => self.block.pointers.push((member, pointer)),
            None => self.block.members.push(member),
        }
        Ok(())
    }
}

fn vector_alignment(shape: Shape) -> u32 {
    shape.scalar.size() * shape.rows.next_power_of_two()
}

fn align(offset: u32, alignment: u32) -> u32 {
    (offset.checked_next_multiple_of(alignment)).unwrap_or(u32::MAX)
}
