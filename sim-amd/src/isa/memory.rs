//! The instructions that reach memory and LDS.

use std::sync::LazyLock;

use super::NO;
use super::vector::Half;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    /// Scalar loads from an address, and through a buffer's descriptor.
    Constant,
    ConstantBuffer,
    Lds,
    /// An address that may be in the apertures of LDS and of scratch space.
    Flat,
    /// Scratch space through FLAT_SCRATCH.
    Scratch,
    Global,
    /// Through a descriptor.
    Buffer,
}

/// Gives the new value from the old one, the data, and the value to compare with.
pub type Update = fn([u64; 3], Width) -> u64;

/// The bytes of an atomic's value.
#[derive(Clone, Copy)]
pub struct Width(pub u8);

impl Width {
    fn signed(self, value: u64) -> i64 {
        if self.0 == 4 {
            (value as i32).into()
        } else {
            value as i64
        }
    }
}

#[derive(Clone, Copy)]
pub enum Action {
    /// A load into a `half` leaves the other half of the register as it is.
    Load {
        is_signed: bool,
        half: Option<Half>,
    },
    Store(Half),
    Atomic {
        update: Update,
        compares: bool,
    },
    /// The crossbar of LDS moves values between lanes, and reaches no memory.
    Swizzle,
    Permute {
        pulls: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Access {
    pub space: Space,
    pub action: Action,
    /// The bytes at each address.
    pub bytes: u8,
    /// If LDS gets two addresses from each lane, the bytes in a unit of their offsets.
    pub pair_unit: Option<u16>,
    /// For a pair, the two offsets are in the lower two bytes.
    pub offset: i32,
    pub has_index: bool,
    pub has_offset: bool,
    /// `glc`, `slc` and `dlc`, which change no result.
    pub cache: [bool; 3],
}

impl Access {
    /// The dwords in each lane's registers for one address.
    pub fn dwords(&self) -> u8 {
        self.bytes.div_ceil(4)
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self.space, Space::Constant | Space::ConstantBuffer)
    }
}

pub struct MemoryOp {
    pub name: &'static str,
    pub codes: [u16; 2],
    pub access: Access,
    /// Whether an atomic on LDS returns the old value. Others do if they have `glc`.
    pub returns: bool,
}

const fn load(is_signed: bool, half: Option<Half>) -> Action {
    Action::Load { is_signed, half }
}

const LOAD: Action = load(false, None);
const STORE: Action = Action::Store(Half::Low);

/// Each transfer's action and bytes, its name and opcodes for memory, and those for LDS.
#[rustfmt::skip]
#[expect(clippy::type_complexity, reason = "a row of a table")]
const TRANSFERS: &[(Action, u8, &str, [u16; 2], &str, [u16; 2])] = &[
    (LOAD, 1, "load_ubyte", [0x10, 0x08], "read_u8", [0x3a, 0x3a]),
    (load(true, None), 1, "load_sbyte", [0x11, 0x09], "read_i8", [0x39, 0x39]),
    (LOAD, 2, "load_ushort", [0x12, 0x0a], "read_u16", [0x3c, 0x3c]),
    (load(true, None), 2, "load_sshort", [0x13, 0x0b], "read_i16", [0x3b, 0x3b]),
    (LOAD, 4, "load_dword", [0x14, 0x0c], "read_b32", [0x36, 0x36]),
    (LOAD, 8, "load_dwordx2", [0x15, 0x0d], "read_b64", [0x76, 0x76]),
    (LOAD, 12, "load_dwordx3", [0x16, 0x0f], "read_b96", [0xfe, 0xfe]),
    (LOAD, 16, "load_dwordx4", [0x17, 0x0e], "read_b128", [0xff, 0xff]),
    (load(false, Some(Half::Low)), 1, "load_ubyte_d16", [0x20, 0x20], "read_u8_d16", [0x56, 0xa2]),
    (load(false, Some(Half::High)), 1, "load_ubyte_d16_hi", [0x21, 0x21], "read_u8_d16_hi", [0x57, 0xa3]),
    (load(true, Some(Half::Low)), 1, "load_sbyte_d16", [0x22, 0x22], "read_i8_d16", [0x58, 0xa4]),
    (load(true, Some(Half::High)), 1, "load_sbyte_d16_hi", [0x23, 0x23], "read_i8_d16_hi", [0x59, 0xa5]),
    (load(false, Some(Half::Low)), 2, "load_short_d16", [0x24, 0x24], "read_u16_d16", [0x5a, 0xa6]),
    (load(false, Some(Half::High)), 2, "load_short_d16_hi", [0x25, 0x25], "read_u16_d16_hi", [0x5b, 0xa7]),
    (STORE, 1, "store_byte", [0x18, 0x18], "write_b8", [0x1e, 0x1e]),
    (Action::Store(Half::High), 1, "store_byte_d16_hi", [0x19, 0x19], "write_b8_d16_hi", [0x54, 0xa0]),
    (STORE, 2, "store_short", [0x1a, 0x1a], "write_b16", [0x1f, 0x1f]),
    (Action::Store(Half::High), 2, "store_short_d16_hi", [0x1b, 0x1b], "write_b16_d16_hi", [0x55, 0xa1]),
    (STORE, 4, "store_dword", [0x1c, 0x1c], "write_b32", [0x0d, 0x0d]),
    (STORE, 8, "store_dwordx2", [0x1d, 0x1d], "write_b64", [0x4d, 0x4d]),
    (STORE, 12, "store_dwordx3", [0x1e, 0x1f], "write_b96", [0xde, 0xde]),
    (STORE, 16, "store_dwordx4", [0x1f, 0x1e], "write_b128", [0xdf, 0xdf]),
];

/// Each atomic's name and opcodes for a dword of memory, and its name, type and opcode for one of
/// LDS. Those for two dwords are 0x20 and 0x40 further on.
#[rustfmt::skip]
#[expect(clippy::type_complexity, reason = "a row of a table")]
const ATOMICS: &[(&str, [u16; 2], &str, char, u16, Update)] = &[
    ("swap", [0x40, 0x30], "wrxchg", 'b', 0x0d, |[_, data, _], _| data),
    ("cmpswap", [0x41, 0x31], "cmpst", 'b', 0x10, |[old, data, wanted], _| if old == wanted { data } else { old }),
    ("add", [0x42, 0x32], "add", 'u', 0x00, |[old, data, _], _| old.wrapping_add(data)),
    ("sub", [0x43, 0x33], "sub", 'u', 0x01, |[old, data, _], _| old.wrapping_sub(data)),
    ("smin", [0x44, 0x35], "min", 'i', 0x05, |[old, data, _], w| w.signed(old).min(w.signed(data)) as u64),
    ("umin", [0x45, 0x36], "min", 'u', 0x07, |[old, data, _], _| old.min(data)),
    ("smax", [0x46, 0x37], "max", 'i', 0x06, |[old, data, _], w| w.signed(old).max(w.signed(data)) as u64),
    ("umax", [0x47, 0x38], "max", 'u', 0x08, |[old, data, _], _| old.max(data)),
    ("and", [0x48, 0x39], "and", 'b', 0x09, |[old, data, _], _| old & data),
    ("or", [0x49, 0x3a], "or", 'b', 0x0a, |[old, data, _], _| old | data),
    ("xor", [0x4a, 0x3b], "xor", 'b', 0x0b, |[old, data, _], _| old ^ data),
    ("inc", [0x4b, 0x3c], "inc", 'u', 0x03, |[old, most, _], _| if old >= most { 0 } else { old + 1 }),
    ("dec", [0x4c, 0x3d], "dec", 'u', 0x04, |[old, most, _], _| if old == 0 || old > most { most } else { old - 1 }),
];

const ADD_FLOAT: Action = Action::Atomic {
    update: |[old, data, _], _| {
        (f32::from_bits(old as u32) + f32::from_bits(data as u32))
            .to_bits()
            .into()
    },
    compares: false,
};

/// The rest of LDS's operations, with their bytes, and the unit of a pair's offsets.
#[rustfmt::skip]
#[expect(clippy::type_complexity, reason = "a row of a table")]
const OF_LDS: &[(&str, [u16; 2], Action, u8, Option<u16>)] = &[
    ("ds_read2_b32", [0x37, 0x37], LOAD, 4, Some(4)),
    ("ds_read2st64_b32", [0x38, 0x38], LOAD, 4, Some(256)),
    ("ds_read2_b64", [0x77, 0x77], LOAD, 8, Some(8)),
    ("ds_read2st64_b64", [0x78, 0x78], LOAD, 8, Some(512)),
    ("ds_write2_b32", [0x0e, 0x0e], STORE, 4, Some(4)),
    ("ds_write2st64_b32", [0x0f, 0x0f], STORE, 4, Some(256)),
    ("ds_write2_b64", [0x4e, 0x4e], STORE, 8, Some(8)),
    ("ds_write2st64_b64", [0x4f, 0x4f], STORE, 8, Some(512)),
    ("ds_add_f32", [0x15, 0x15], ADD_FLOAT, 4, None),
    ("ds_add_rtn_f32", [0x35, 0x55], ADD_FLOAT, 4, None),
    ("ds_swizzle_b32", [0x3d, 0x35], Action::Swizzle, 4, None),
    ("ds_permute_b32", [0x3e, 0xb2], Action::Permute { pulls: false }, 4, None),
    ("ds_bpermute_b32", [0x3f, 0xb3], Action::Permute { pulls: true }, 4, None),
];

/// The operations on caches, which change no result here.
pub const CACHE_OPERATIONS: &[(&str, Space, [u16; 2])] = &[
    ("s_dcache_inv", Space::Constant, [0x20, 0x20]),
    ("s_dcache_wb", Space::Constant, [0x21, NO]),
    ("s_dcache_inv_vol", Space::Constant, [0x22, NO]),
    ("s_gl1_inv", Space::Constant, [NO, 0x1f]),
    ("buffer_wbinvl1", Space::Buffer, [0x3e, NO]),
    ("buffer_wbinvl1_vol", Space::Buffer, [0x3f, NO]),
    ("buffer_gl0_inv", Space::Buffer, [NO, 0x71]),
    ("buffer_gl1_inv", Space::Buffer, [NO, 0x72]),
];

pub static ALL: LazyLock<Vec<MemoryOp>> = LazyLock::new(|| {
    let mut all = Vec::new();
    let mut add = |name: String, codes, space, (action, bytes, pair_unit)| {
        all.push(MemoryOp {
            returns: name.contains("_rtn_"),
            name: name.leak(),
            codes,
            access: Access {
                space,
                action,
                bytes,
                pair_unit,
                offset: 0,
                has_index: false,
                has_offset: false,
                cache: [false; 3],
            },
        });
    };
    let spaces = [
        ("flat", Space::Flat),
        ("global", Space::Global),
        ("buffer", Space::Buffer),
        ("scratch", Space::Scratch),
    ];
    for &(action, bytes, name, codes, of_lds, lds_codes) in TRANSFERS {
        let what = (action, bytes, None);
        for (prefix, space) in spaces {
            add(format!("{prefix}_{name}"), codes, space, what);
        }
        add(format!("ds_{of_lds}"), lds_codes, Space::Lds, what);
    }
    for &(name, codes, of_lds, ty, lds_code, update) in ATOMICS {
        for (bytes, suffix, step) in [(4, "", 0), (8, "_x2", 0x20)] {
            let compares = name == "cmpswap";
            let what = (Action::Atomic { update, compares }, bytes, None);
            for (prefix, space) in &spaces[..3] {
                let codes = codes.map(|own| own + step);
                add(
                    format!("{prefix}_atomic_{name}{suffix}"),
                    codes,
                    *space,
                    what,
                );
            }
            let (bits, code) = (8 * bytes, lds_code + 2 * step);
            add(
                format!("ds_{of_lds}_rtn_{ty}{bits}"),
                [code + 0x20; 2],
                Space::Lds,
                what,
            );
            if name != "swap" {
                add(
                    format!("ds_{of_lds}_{ty}{bits}"),
                    [code; 2],
                    Space::Lds,
                    what,
                );
            }
        }
    }
    for &(name, codes, action, bytes, pair_unit) in OF_LDS {
        add(
            name.to_owned(),
            codes,
            Space::Lds,
            (action, bytes, pair_unit),
        );
    }
    for (code, suffix) in (0..).zip(["", "x2", "x4", "x8", "x16"]) {
        let what = (LOAD, 4 << code, None);
        add(
            format!("s_load_dword{suffix}"),
            [code; 2],
            Space::Constant,
            what,
        );
        add(
            format!("s_buffer_load_dword{suffix}"),
            [code + 8; 2],
            Space::ConstantBuffer,
            what,
        );
    }
    all
});
