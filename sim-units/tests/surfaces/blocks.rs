//! Untyped 2D blocks, against the arrangements that cl_intel_subgroup_2d_block_io defines.

use eusim_core::dispatch::Bindings;
use eusim_core::platform::Generation;
use eusim_isa::message::Message;
use eusim_units::{DataPort, Memory, Request, Requester, UnitError};

const LOAD: u32 = 0x03;
const STORE: u32 = 0x07;
const VNNI: u32 = 1 << 7;
const WORDS: u32 = 1 << 9;
const DWORDS: u32 = 2 << 9;
const TRANSPOSED: u32 = 1 << 15;

/// The address of a matrix of 6 rows of 64 bytes, which are 128 bytes apart.
const MATRIX: u32 = 0x1000;

/// The word at column `x` of row `y`, in the matrix and in the memory around it.
fn word(x: usize, y: usize) -> u16 {
    (100 * y + x + 1) as u16
}

/// Sends a 2D block message. Returns the four data registers, which start as words counting from
/// 5000, and the matrix's rows.
fn send(
    (descriptor, extended): (u32, u32),
    [x, y]: [i32; 2],
    [count, width, height]: [u32; 3],
) -> Result<([u16; 128], [[u16; 64]; 8]), UnitError> {
    let rows: [[u16; 64]; 8] = std::array::from_fn(|y| std::array::from_fn(|x| word(x, y)));
    let mut memory = Memory::default();
    memory.map(MATRIX.into(), bytemuck::cast_slice(&rows).to_vec());
    let shape = (count - 1) << 16 | (height - 1) << 8 | (width - 1);
    let mut file = [0u16; 160];
    let header = [MATRIX, 0, 63, 5, 127, x as u32, y as u32, shape];
    file[..16].copy_from_slice(bytemuck::cast_slice(&header));
    (5000..)
        .zip(&mut file[32..])
        .for_each(|(value, word)| *word = value);
    let is_store = descriptor & 0x3f == STORE;
    let descriptor = descriptor | 1 << 25 | if is_store { 0 } else { 4 << 20 };
    let Ok(Message::Block2d(block)) =
        Message::decode(Generation::Xe2, 15, descriptor, extended, 1, false)
    else {
        panic!("{descriptor:#x} is no 2D block");
    };
    let (data, none) = (64..320, 0..0);
    let (data, response) = if is_store { (data, none) } else { (none, data) };
    let request = Request {
        access: &block,
        mask: 1,
        payload: [0..64, data],
        response,
    };
    let from = Requester {
        memory: &memory,
        bindings: &Bindings::default(),
        slm: &mut [],
        hardware_thread: 0,
    };
    let mut port = DataPort::default();
    port.serve_block2d(&request, &from, bytemuck::cast_slice_mut(&mut file))?;
    port.commit(&mut memory, |_, _, _| {})?;
    let mut rows = rows;
    memory.read(MATRIX.into(), bytemuck::cast_slice_mut(&mut rows))?;
    Ok((*file.last_chunk().unwrap(), rows))
}

fn load(descriptor: u32, corner: [i32; 2], shape: [u32; 3]) -> [u16; 128] {
    send((LOAD | descriptor, 0), corner, shape).unwrap().0
}

#[test]
fn rows_are_padded_to_a_power_of_two_and_blocks_to_a_register() {
    let registers = load(WORDS, [2, 1], [2, 6, 2]);
    assert_eq!(registers[..8], [103, 104, 105, 106, 107, 108, 0, 0]);
    assert_eq!(registers[8..10], [203, 204]);
    assert_eq!(registers[16..32], [0; 16]);
    assert_eq!(
        [registers[32], registers[40], registers[64]],
        [109, 209, 5064]
    );
}

#[test]
fn what_is_outside_the_matrix_reads_as_zero() {
    assert_eq!(
        load(WORDS, [-2, -1], [1, 4, 2])[..8],
        [0, 0, 0, 0, 0, 0, 1, 2]
    );
    assert_eq!(
        load(WORDS, [30, 5], [1, 4, 2])[..8],
        [531, 532, 0, 0, 0, 0, 0, 0]
    );
    assert_eq!(load(WORDS, [i32::MAX, i32::MIN], [1, 4, 2])[..8], [0; 8]);
}

#[test]
fn a_transposed_block_has_a_column_in_each_row() {
    let registers = load(DWORDS | TRANSPOSED, [1, 0], [1, 2, 3]);
    assert_eq!(registers[..8], [3, 4, 103, 104, 203, 204, 0, 0]);
    assert_eq!(registers[8..16], [5, 6, 105, 106, 205, 206, 0, 0]);
}

#[test]
fn vnni_packs_rows_into_dwords() {
    assert_eq!(
        load(WORDS | VNNI, [0, 0], [1, 2, 4])[..8],
        [1, 101, 2, 102, 201, 301, 202, 302]
    );
    // The low bytes of 1, 101, 201 and 301, and then the high ones.
    assert_eq!(
        load(VNNI, [0, 0], [1, 4, 4])[..4],
        [101 << 8 | 1, 45 << 8 | 201, 0, 1 << 8]
    );
}

#[test]
fn immediate_offsets_are_signed() {
    let offsets = 3 << 22 | (-2i32 as u32 & 0x3ff) << 12;
    assert_eq!(
        send((LOAD | WORDS, offsets), [6, 1], [1, 2, 1]).unwrap().0[0],
        word(4, 4)
    );
}

#[test]
fn a_store_stops_at_the_edges() {
    let (_, rows) = send((STORE | WORDS, 0), [30, 4], [1, 4, 3]).unwrap();
    assert_eq!(rows[4][29..33], [430, 5000, 5001, 433]);
    assert_eq!(rows[5][29..33], [530, 5004, 5005, 533]);
    assert_eq!(rows[6][30], 631);
}

#[test]
fn blocks_must_fit_the_registers() {
    let error = send((LOAD | WORDS, 0), [0, 0], [2, 16, 8]).unwrap_err();
    assert!(error.to_string().contains("take 512 bytes"), "{error}");
}
