//! Integer arguments that agree with the work's size.
//!
//! One that the code compares with a global ID is the work's size along that axis, and one that multiplies
//! an ID is the work's width. In one dimension, a multiplier is as small as a loop's bound. If it also
//! bounds the ID, work and memory grow with its square, so it is 2,048, with as many work-items.
//! Where the code does not decide, the argument's name does.

use std::collections::BTreeSet;

use super::Kernel;
use super::arguments::{Argument, Kind};
use crate::bare::roles::{Ids, Role};
use crate::bare::values::{Name, Values};
use crate::bare::work::{Work, along};

/// The trips of a loop whose bound is an argument, in each set of values. The first suffices for a
/// loop that is unrolled or goes by tiles. Nested loops, and the sides of a filter, start further on.
const TRIPS: [i64; 6] = [64, 16, 4, 2, 256, 1];
/// Where each of N work-items goes through N elements, N is this many times the attempt's side.
const QUADRATIC_SIDES: u32 = 4;
/// A loop that a group's work-items share has this many trips for each.
const SHARED_TRIPS: i64 = 4;

/// The IDs that an argument bounds, and whether a loop compares them with it.
fn bound(roles: &BTreeSet<Role>) -> Option<(Ids, bool)> {
    let bounds = roles.iter().filter_map(|role| match *role {
        Role::Bound { ids, in_loop } => Some((ids, in_loop)),
        _ => None,
    });
    // A bound on global IDs says the most, and one on a single axis more than one on several.
    bounds.min_by_key(|(ids, _)| (ids.group == 0, ids.axes().count_ones()))
}

fn stride(roles: &BTreeSet<Role>) -> Option<Ids> {
    roles.iter().find_map(|role| match *role {
        Role::Stride(ids) => Some(ids),
        _ => None,
    })
}

impl Argument {
    /// Whether a kernel of one dimension takes the argument for a side of a square of work.
    fn is_side(&self) -> bool {
        let has = |role| self.roles.contains(&role);
        let is_factor_of_bound =
            has(Role::Factor) && bound(&self.roles).is_some() && !has(Role::Comparand);
        is_factor_of_bound || has(Role::Divisor) && stride(&self.roles).is_some()
    }

    /// Whether work and memory grow with the square of the argument.
    fn is_quadratic(&self) -> bool {
        let is_global_bound =
            bound(&self.roles).is_some_and(|(ids, _)| ids.group != 0 && ids.local != 0);
        is_global_bound
            && !self.is_side()
            && (self.roles.contains(&Role::Trips) || stride(&self.roles).is_some())
    }
}

impl Kernel<'_> {
    fn integers(&self) -> impl Iterator<Item = &Argument> {
        let is_integer =
            |own: &&Argument| matches!(own.kind, Kind::Numbers(element, 1) if !element.is_float());
        self.arguments.iter().filter(is_integer)
    }

    pub(super) fn given_integer(&self, argument: &Argument) -> Option<i64> {
        let value = self.brief.given(&["arguments", &argument.name])?;
        value
            .as_integer()
            .or(value.as_float().map(|own| own as i64))
    }

    /// The work-items along each axis that the user's arguments ask for, or that keep the work in bounds.
    pub(super) fn wanted_size(&self, dimensions: usize) -> [Option<u32>; 3] {
        let mut wanted = [None; 3];
        if dimensions == 1 && self.integers().any(Argument::is_quadratic) {
            wanted[0] = Some(QUADRATIC_SIDES * self.brief.attempt.side());
        }
        let given = |own: &Argument| {
            u32::try_from(self.given_integer(own)?)
                .ok()
                .filter(|&own| own > 0)
        };
        for argument in self
            .integers()
            .filter(|own| dimensions > 1 || !own.is_side())
        {
            let axes = argument.roles.iter().filter_map(|role| match role {
                Role::Bound { ids, .. }
                    if ids.group == ids.local && ids.group.is_power_of_two() =>
                {
                    Some(ids.group.ilog2() as usize)
                }
                _ => None,
            });
            axes.for_each(|axis| wanted[axis] = given(argument).or(wanted[axis]));
        }
        // A kernel with no test of its IDs may still take a size by name.
        for argument in self.integers().filter(|own| bound(&own.roles).is_none()) {
            let is_size = Name::new(&argument.name).is(&["n", "size", "width"]);
            if let Some(size) =
                given(argument).filter(|_| is_size && dimensions == 2 && wanted == [None; 3])
            {
                wanted = [Some(size), Some(size), None];
            }
        }
        wanted
    }

    /// A value for an integer that `key` names.
    pub(super) fn integer(
        &self,
        key: &str,
        argument: &Argument,
        work: Work,
        values: &Values,
    ) -> i64 {
        let (roles, set) = (&argument.roles, self.brief.attempt.values as usize);
        let name = Name::new(key);
        let is_window = name.has(&["radius", "kernel", "filter", "window"]);
        let nesting = if is_window {
            3
        } else {
            self.roles.loop_depth.clamp(1, 3)
        };
        let trips = TRIPS[(set + nesting - 1) % TRIPS.len()];
        let groups = std::array::from_fn(|axis| work.global[axis] / work.local[axis].max(1));
        let side = i64::from(work.global[0].isqrt().max(1));
        let is_start = name.has(&["offset", "start", "begin", "base", "first"])
            || name.has_word(&["off", "ofs"]);
        let has = |role| roles.contains(&role);
        match (bound(roles), stride(roles)) {
            _ if is_start && set != 3 => (!has(Role::Index) && !has(Role::SmallIndex)).into(),
            _ if is_window && !roles.is_empty() => trips,
            _ if work.dimensions == 1 && argument.is_side() => side,
            // Later sets try what the name suggests, in case the code was misread.
            _ if set == 4 && !has(Role::Trips) => values.integers(key, 1)[0],
            (Some((ids, true)), _) if ids.group == 0 => SHARED_TRIPS * along(work.local, ids.local),
            (Some((ids, _)), _) if ids.group == 0 => along(work.local, ids.local),
            (Some((ids, _)), _) if ids.local == 0 => along(groups, ids.group),
            (Some((ids, _)), _) => along(work.global, ids.axes()),
            _ if has(Role::Trips) => trips,
            // A slice's stride is a number of rows, and any other a row's length.
            (_, Some(ids)) if work.dimensions == 3 && ids.axes() == 4 => work.global[1].into(),
            (_, Some(_)) if work.dimensions > 1 => work.global[0].into(),
            (_, Some(ids)) if ids.local == 0 => work.local[0].into(),
            (_, Some(_)) if name.has(&["inc", "stride", "step"]) => 1,
            (_, Some(_)) => trips,
            _ if has(Role::SmallIndex) => 1,
            _ if has(Role::Factor) && has(Role::Index) => along(work.global, 1).min(side.max(512)),
            _ if has(Role::Index) && !has(Role::Divisor) => values.integers(key, 1)[0].min(side),
            _ => values.integers(key, 1)[0].max(has(Role::Divisor).into()),
        }
    }
}
