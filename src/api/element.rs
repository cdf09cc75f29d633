//! The types that a buffer can hold.

/// An integer of 8 to 64 bits, `f32` or `f64`.
pub trait Element: sealed::Named {}

pub(crate) mod sealed {
    pub trait Named: bytemuck::Pod {
        /// The type's name in a scenario.
        const NAME: &str;
    }
}

macro_rules! elements {
    ($($type:ty),*) => {$(
        impl Element for $type {}

        impl sealed::Named for $type {
            const NAME: &str = stringify!($type);
        }
    )*};
}

elements!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);
