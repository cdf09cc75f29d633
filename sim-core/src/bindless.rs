//! The state of the bindless thread dispatcher, which starts the shaders that spawn messages name.

use crate::bits::{Bits, bit, bits};
use crate::dispatch::{Bindings, Scratch};
use crate::draw::Shader;
use crate::platform::Generation;
use crate::size::{Bytes, Grfs};
use crate::state::{BindlessPayload, PayloadState, SimdWidth};

/// The fields of the first dword of `BINDLESS_SHADER_RECORD`.
const LOCAL_ARGUMENTS: Bits = bits(2, 0);
const IS_SIMD8: Bits = bit(4);
const KERNEL_START: Bits = bits(31, 6);
/// A field of the record's second dword, from Xe3 on.
const REGISTER_BLOCKS: Bits = bits(31, 28);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bindless {
    pub bindings: Bindings,
    pub scratch: Scratch,
    /// The registers of each thread slot. Before Xe3, all shaders have this many.
    pub grfs: Grfs,
    /// The cycles for which lanes wait for others to fill their thread.
    pub timeout: u32,
}

impl Bindless {
    /// The stack IDs that each subslice has.
    pub const STACKS: u16 = 2048;

    /// What a shader record describes.
    pub fn shader(&self, generation: Generation, [low, high]: [u32; 2]) -> Shader {
        let simd = match IS_SIMD8.is_set(low) {
            true => SimdWidth::Simd8,
            false => SimdWidth::Simd16,
        };
        Shader {
            kernel_start: Bytes(low & KERNEL_START.place(!0)),
            grfs: match generation.caps().has_variable_grfs {
                true => Grfs(32 * (REGISTER_BLOCKS.of(high) + 1)),
                false => self.grfs,
            },
            bindings: self.bindings,
            scratch: self.scratch,
            local_arguments: Bytes(8 * LOCAL_ARGUMENTS.of(low)),
            ..Shader::new(PayloadState::Bs(BindlessPayload { simd }))
        }
    }
}
