//! Buffers of integers whose values stay in range for what the code does with them.

use std::collections::BTreeSet;

use toml::{Table, toml};

use super::roles::Role;
use super::values::Values;

/// The entries of a row in a sparse matrix, or the edges of a node in a graph.
const ROW_LENGTH: i64 = 4;
/// Indices into SLM, private arrays or registers stay below this.
const SMALL: i64 = 4;
/// Indices that are multiplied by a stride stay below this.
const ROWS: i64 = 64;

/// A buffer of `count` integers that have `roles`, in a dispatch of `items` invocations.
pub fn integer_buffer(
    values: &Values,
    key: &str,
    element: &str,
    count: u64,
    roles: &BTreeSet<Role>,
    items: u64,
) -> Table {
    let largest = match element {
        "u8" | "i8" => i8::MAX.into(),
        "u16" | "i16" => i16::MAX.into(),
        _ => i64::from(i32::MAX),
    };
    let is_scaled = (roles.iter()).any(|role| matches!(role, Role::Factor | Role::Stride(_)));
    let bounds_loop =
        (roles.iter()).any(|role| matches!(role, Role::Trips | Role::Bound { in_loop: true, .. }));
    let is_index = roles.contains(&Role::Index);
    let end = match () {
        () if roles.contains(&Role::SmallIndex) => SMALL,
        // Where one element starts a loop and the next ends it, they are the offsets of rows.
        () if bounds_loop
            && is_index
            && values.is_first_set()
            && ROW_LENGTH * (count as i64) < largest =>
        {
            let count = count as i64;
            return toml! { type = element  count = count  ramp = { start = 0, step = ROW_LENGTH } };
        }
        () if bounds_loop || !values.is_first_set() => return values.buffer(key, element, count),
        () if is_index && is_scaled => ROWS,
        () if is_index => items as i64,
        () => return values.buffer(key, element, count),
    };
    values.buffer_between(key, element, count, (0, end.clamp(1, largest) - 1))
}
