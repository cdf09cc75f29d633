//! Tests of message decoding, on descriptors that Mesa and IGC emit. The expected layouts come from
//! Intel's manuals.

use eusim_core::platform::Generation::{self, Gen9, Gen12, Xe2, Xe3, XeHpg};

use super::*;

fn access(generation: Generation, sfid: u8, descriptor: u32, extended: u32, lanes: u8) -> Access {
    match Message::decode(generation, sfid, descriptor, extended, lanes, false) {
        Ok(Message::Memory(access)) => access,
        other => panic!("{other:?}"),
    }
}

fn payload(dwords: &[u32]) -> Vec<u8> {
    dwords.iter().flat_map(|d| d.to_le_bytes()).collect()
}

#[test]
fn an_untyped_write_has_its_data_after_the_addresses() {
    let write = access(Gen9, 12, 0x0402_5c01, 0, 16);
    assert_eq!(write.space, Space::BindingTable(1));
    assert_eq!(
        write.lane_payload(3).collect::<Vec<_>>(),
        [
            (Purpose::Address, 12..16),
            (Purpose::Data, 76..80),
            (Purpose::Data, 140..144)
        ]
    );
    assert_eq!((write.payload_size(), write.response_size()), (192, 0));
}

#[test]
fn a_scalar_atomic_in_the_wide_mode_has_one_register_of_addresses_on_pvc() {
    let atomic = access(Generation::XeHpc, 12, 0x0200_87fe, 0x40, 1);
    assert_eq!(
        (atomic.space, atomic.lanes(), atomic.data_at),
        (Space::Slm, 1, 64)
    );
}

#[test]
fn a_gathered_store_has_its_data_in_src0() {
    let store = access(Xe3, 14, 0x0a00_3504, 0, 16);
    assert_eq!(store.lane_payload(1).nth(1), Some((Purpose::Data, 68..72)));
    assert_eq!(store.payload_size(), 320);
}

#[test]
fn an_operand_in_src1_follows_all_of_src0_though_one_lane_needs_less() {
    assert_eq!(access(Xe3, 15, 0x0400_058c, 0x40, 1).data_at, 128);
}

#[test]
fn a_byte_gather_fills_a_dword_for_each_lane() {
    let read = access(Gen12, 12, 0x0824_10ff, 0, 16);
    assert_eq!(read.space, Space::Flat);
    assert!(read.lane_payload(2).eq([(Purpose::Address, 16..24)]));
    assert_eq!(read.lane_response(2).next(), Some(8..12));
    assert_eq!(read.response_size(), 64);
}

#[test]
fn an_oword_spill_counts_owords_from_the_scratch_base() {
    let spill = access(Gen9, 10, 0x020a_03fd, 0x80, 16);
    let header = payload(&[0, 0, 6, 0, 0, 0x2400 | 0x17, 0, 0]);
    assert_eq!(spill.lane_address(&header, 0), 0x2400 + 96);
    assert!(spill.lane_payload(9).eq([(Purpose::Data, 68..72)]));
}

#[test]
fn an_xehpg_scratch_block_finds_its_surface_in_the_header() {
    let spill = access(XeHpg, 10, 0x020f_1002, 0x80, 16);
    let header = payload(&[9, 9, 9, 9, 9, 0x3000 | 0x17, 9, 9]);
    assert_eq!(spill.space_for(&header), Space::SurfaceState(0x300));
    assert_eq!(spill.lane_address(&header, 0), 64);
}

#[test]
fn an_slm_address_loses_the_compilers_tag() {
    let store = access(Gen9, 12, 0x0402_5efe, 0x80, 16);
    assert_eq!(store.lane_address(&payload(&[0x1000_0024]), 0), 0x24);
}

#[test]
fn a_scratch_block_takes_its_offset_from_the_descriptor() {
    let fill = access(Gen9, 10, 0x024d_2003, 0, 16);
    let header = payload(&[9, 9, 9, 9, 9, 0x800, 9, 9]);
    assert_eq!(fill.lane_address(&header, 0), 0x800 + 96);
    assert!(fill.lane_response(1).eq([4..8, 68..72]));
}

#[test]
fn a_compare_and_exchange_has_two_operands() {
    let atomic = access(Gen9, 12, 0x0424_befd, 0, 8);
    assert_eq!(atomic.operation, Operation::Atomic(AtomicOp::CmpXchg));
    let bytes = atomic.lane_payload(1).map(|(_, bytes)| bytes);
    assert!(bytes.eq([8..16, 72..80, 136..144]));
}

#[test]
fn the_payload_prologue_loads_a_stateless_block() {
    let load = access(XeHpg, 15, 0x6228_d500, 0xff00_0000, 1);
    assert_eq!(load.space, Space::Stateless);
    assert_eq!(load.shared_response(), 0..64);
    assert!(load.shared_payload().eq([(Purpose::Address, 0..4)]));
}

#[test]
fn a_scratch_surface_offset_is_shifted_unless_ex_bso_holds() {
    let space = |generation| access(generation, 15, 0x4420_0500, 0x4_0000, 16).space;
    assert_eq!(space(XeHpg), Space::SurfaceState(0x1000));
    assert_eq!(space(Xe2), Space::SurfaceState(0x4_0000));
}

#[test]
fn xe2_adds_a_signed_immediate_offset() {
    let load = access(Xe2, 14, 0x0210_0500, 0xffff_c000, 16);
    assert_eq!(load.lane_address(&payload(&[0, 64]), 1), 60);
}

#[test]
fn an_aligned_a64_block_read_obeys_the_mask() {
    let aligned = access(XeHpg, 12, 0x022d_03ff, 0, 16);
    assert!(aligned.lane_response(9).eq(std::iter::once(36..40)));
    assert_eq!(aligned.shared_response(), 0..0);
    assert_eq!(
        access(XeHpg, 12, 0x022d_0bff, 0, 16).shared_response(),
        0..64
    );
}

#[test]
fn no_descriptor_panics() {
    let mut descriptor = 1u32;
    for round in 0..40_000u32 {
        descriptor = descriptor.wrapping_mul(747_796_405).wrapping_add(1);
        let generation = [Gen9, Gen12, XeHpg, Xe2][(round >> 4) as usize % 4];
        let (sfid, lanes) = (round as u8 % 16, 1 << (round / 64 % 6));
        let decoded = Message::decode(generation, sfid, descriptor, !descriptor, lanes, false);
        if let Ok(Message::Memory(access)) = decoded {
            let payload = vec![0xff; access.payload_size()];
            access.lane_address(&payload, 0);
            assert!(access.response_size() <= 2048);
        }
    }
}
