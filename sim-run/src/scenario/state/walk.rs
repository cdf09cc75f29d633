//! The order in which a workgroup's items are numbered.

use eusim_core::dispatch::WalkOrder;

use super::error::StateError;

/// The orders and their names, in the order of the walker's codes.
pub const WALK_ORDERS: [(WalkOrder, &str); 7] = [
    (WalkOrder::Xyz, "xyz"),
    (WalkOrder::Xzy, "xzy"),
    (WalkOrder::Yxz, "yxz"),
    (WalkOrder::Yzx, "yzx"),
    (WalkOrder::Zxy, "zxy"),
    (WalkOrder::Zyx, "zyx"),
    (WalkOrder::TileY, "tiley"),
];

pub fn walk_order(name: &str) -> Result<WalkOrder, StateError> {
    let found = WALK_ORDERS.iter().find(|row| row.1 == name);
    let names = || WALK_ORDERS.map(|row| row.1).join(", ");
    (found.map(|row| row.0)).ok_or_else(|| StateError::WalkOrder(name.to_owned(), names()))
}
