use std::collections::HashSet;

use eusim_core::platform::Generation::{self, *};

use super::*;

fn refusal(generation: Generation, dwords: &[u32]) -> String {
    read_command(generation, dwords).unwrap_err().to_string()
}

fn value(generation: Generation, dwords: &[u32], name: &str) -> Option<u64> {
    let Ok(CommandReading::Fields { fields, .. }) = read_command(generation, dwords) else {
        panic!("{dwords:08x?} has no fields");
    };
    let mut fields = fields.into_iter();
    fields.find_map(|field| (field.name == name).then_some(field.value))
}

#[test]
fn an_opcode_has_one_meaning_on_a_generation() {
    for generation in Generation::ALL {
        let own = layouts().filter(|layout| layout.is_on(generation));
        let mut seen = HashSet::new();
        for &(opcode, _) in own.flat_map(|layout| layout.variants) {
            assert!(seen.insert(opcode), "{opcode:#x} on {generation}");
            assert_eq!(unread::find(opcode), None);
            assert_eq!(Header(u32::from(opcode) << 16).opcode(), opcode);
        }
    }
}

#[test]
fn a_field_has_one_position_on_a_generation_and_fits_two_dwords() {
    for (field, _) in layouts().flat_map(|layout| layout.fields) {
        let mut covered = 0;
        for position in field.positions {
            assert_eq!(covered & position.generations, 0, "{field:?}");
            covered |= position.generations;
            let end = position.first_bit % 32 + position.width;
            assert!(field.inner.is_some() || end <= 64, "{field:?}");
        }
    }
}

#[test]
fn a_field_moves_with_the_generation() {
    let depth_buffer = [0x7805_0006, 0, 0, 0, 0x0000_0ff0, 0, 0, 0];
    assert_eq!(value(Gen9, &depth_buffer, "Width"), Some(0xff));
    assert_eq!(value(Gen12, &depth_buffer, "Width"), Some(0x7f8));
    assert_eq!(value(Gen9, &depth_buffer, "Corner Texel Mode"), None);
}

#[test]
fn variants_arrays_and_nested_structures_have_their_own_names() {
    assert_eq!(
        value(Gen9, &[0x7832_0000, 7], "DS Number of URB Entries"),
        Some(7)
    );
    let elements = [0x7809_0001, 0x0200_0010, 0x1234_0000];
    assert_eq!(value(Xe2, &elements, "Source Element Offset"), Some(16));
    assert_eq!(value(Xe2, &elements, "Component 0 Control"), Some(1));
    assert_eq!(value(Xe2, &elements, "Component 3 Control"), Some(4));
}

#[test]
fn a_field_that_is_not_modelled_must_hold_its_default() {
    assert_eq!(
        refusal(Gen12, &[0x781c_0003, 1 << 20, 0, 0, 0]),
        "3DSTATE_TE with Tessellation Factor Format = 1 is not modelled"
    );
    assert_eq!(
        refusal(Gen11, &[0x781c_0002, 1 << 20, 0, 0]),
        "3DSTATE_TE sets bit 20 of its dword 1, where eusim knows no field on Gen11"
    );
}

#[test]
fn a_command_that_is_not_modelled_is_named() {
    assert_eq!(
        refusal(Gen9, &[0x791d_0000, 0]),
        "3DSTATE_URB_CLEAR is not modelled"
    );
    assert_eq!(
        refusal(Gen9, &[0x78ee_0000, 0]),
        "the command 0x78ee is not modelled"
    );
    assert_eq!(refusal(Xe2, &[0x7105_000d]), "Xe2 has no GPGPU_WALKER");
}

#[test]
fn no_command_panics() {
    let mut random = 1u32;
    for generation in Generation::ALL {
        for &(opcode, _) in layouts().flat_map(|layout| layout.variants) {
            for length in [1, 2, 5, 48] {
                let mut dwords = Vec::from_iter((0..length).map(|_| {
                    random = random.wrapping_mul(747_796_405).wrapping_add(1);
                    random
                }));
                dwords[0] = u32::from(opcode) << 16 | 63;
                let reading = read_command(generation, &dwords);
                assert!(reading.is_ok() || !refusal(generation, &dwords).is_empty());
            }
        }
    }
}
