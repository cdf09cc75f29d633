//! The order in which a workgroup's items are numbered.

use eusim_core::dispatch::WalkOrder;

use super::error::StateError;

/// The orders and their names, in the order of the walker's codes.
const WALK_ORDERS: [(WalkOrder, &str); 7] = [
    (WalkOrder::Xyz, "xyz"),
    (WalkOrder::Xzy, "xzy"),
    (WalkOrder::Yxz, "yxz"),
    (WalkOrder::Yzx, "yzx"),
    (WalkOrder::Zxy, "zxy"),
    (WalkOrder::Zyx, "zyx"),
    (WalkOrder::TileY, "tiley"),
];

#[derive(Clone, Copy, Debug)]
pub struct Walk {
    pub order: WalkOrder,
}

impl Walk {
    pub fn all() -> impl Iterator<Item = Self> {
        WALK_ORDERS.into_iter().map(|(order, _)| Self { order })
    }

    pub fn named(name: &str) -> Result<Self, StateError> {
        let names = WALK_ORDERS.map(|(_, name)| name);
        let found = Self::all().zip(names).find(|&(_, known)| known == name);
        let unknown = || StateError::WalkOrder(name.to_owned(), names.join(", "));
        found.map(|(walk, _)| walk).ok_or_else(unknown)
    }

    /// `.ze_info` pads an order of fewer than three dimensions with zeros.
    pub fn required(axes: [u8; 3]) -> Option<Self> {
        let mut named = Vec::new();
        for axis in axes.map(usize::from) {
            if !named.contains(&axis) {
                named.push(axis);
            }
        }
        Self::all().find(|walk| walk.order.axes().starts_with(&named))
    }

    /// Whether the two take the dimensions that are `used` in the same order.
    pub fn agrees_with(self, other: Self, used: [bool; 3]) -> bool {
        let axes = |walk: Self| walk.order.axes().into_iter().filter(|&axis| used[axis]);
        axes(self).eq(axes(other))
    }

    /// The walker makes local IDs by cutting a counter into bit fields.
    pub fn suits_hardware(self, local: [u32; 3]) -> bool {
        self.order.axes()[..2]
            .iter()
            .all(|&axis| local[axis].is_power_of_two())
    }
}
