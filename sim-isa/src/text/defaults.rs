//! The defaults that assembly text leaves out. The printer omits just what the reader puts back.

use eusim_core::bits::{bit, bits};
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};

use super::message_names::{LSC_STORE_CMASK, LSC_VECTOR_SIZES};
use super::names::{Form, TERNARY};
use crate::{
    DataType, Descriptor, Destination, Instruction, Location, MathFunction, Opcode, Region,
    Register, RegisterSource, Select, Send, Source,
};

/// The region of a split `send`'s payloads, which are whole registers.
pub const PAYLOAD_REGION: Region = Region::new(8, 8, 1);

/// An empty message, to fill in.
pub const SEND: Send = Send {
    sfid: 0,
    descriptor: Descriptor::Immediate(0),
    extended: Descriptor::Immediate(0),
    extended_immediate: 0,
    src1_length: None,
    ex_bso: false,
    end_of_thread: false,
};

pub const NULL: Location = Location::Direct {
    register: Register::Null,
    byte: 0,
};

/// Completes an instruction as the decoder would give it.
pub fn fill_in(instruction: &mut Instruction, form: Form) {
    let whole_elements = element_bits(instruction);
    match (&mut instruction.opcode, instruction.src) {
        (Opcode::Sync(_), [None, ..]) => {
            instruction.src[0] = Some(Source::plain(NULL, DataType::Ub, Region::SCALAR));
        }
        (Opcode::Math(function), [Some(Source::Register(_)), None, _])
            if *function != MathFunction::Rsqrtm =>
        {
            instruction.src[1] = Some(Source::plain(NULL, DataType::F, Region::new(8, 8, 1)));
        }
        (Opcode::Dpas(shape), _) if shape.element_bits == [0; 2] => {
            shape.element_bits = whole_elements
        }
        _ => {}
    }
    if !instruction.options.align16 || !matches!(form, Form::Compute(_) | Form::Wait) {
        return;
    }
    if let Some(Destination {
        select: select @ Select::None,
        ..
    }) = &mut instruction.dst
    {
        *select = Select::WriteMask(0xf);
    }
    for source in instruction.src.iter_mut().flatten() {
        if let Source::Register(RegisterSource {
            select: select @ Select::None,
            region,
            ..
        }) = source
            && !(form == TERNARY && *region == Region::SCALAR)
        {
            *select = Select::Swizzle([0, 1, 2, 3]);
        }
    }
}

/// A `send` with one payload keeps its extended descriptor in the bits of src0's region, and
/// Mesa prints them as a region.
pub fn one_payload_extended(instruction: &Instruction) -> Descriptor {
    let Some(Source::Register(RegisterSource { region, .. })) = instruction.src[0] else {
        return Descriptor::Immediate(0);
    };
    let stride = |stride: u8| u8::BITS - stride.leading_zeros();
    Descriptor::Immediate(
        bits(27, 24).place(region.vertical.map_or(0xf, stride))
            | bits(23, 22).place(region.width.trailing_zeros())
            | bits(21, 20).place(stride(region.horizontal)),
    )
}

/// The default element sizes of a `dpas`: all the bits of src1's and src2's types.
pub fn element_bits(instruction: &Instruction) -> [u8; 2] {
    [1, 2].map(|index| instruction.src[index].map_or(0, |source| 8 * source.ty().size() as u8))
}

/// Whether a send has ExBSO without encoding it. From Xe2 on, an extended descriptor in a0 is
/// always a surface state's offset to `ugm`, and the bit of ExBSO belongs to the address offset.
pub fn implies_ex_bso(send: &Send, generation: Generation) -> bool {
    const UGM: u8 = 15;
    generation.caps().ugm_implies_ex_bso
        && send.sfid == UGM
        && matches!(send.extended, Descriptor::Address(_))
}

/// The length of src1 in a message that implies ExBSO. The instruction holds the length, but Mesa
/// does not print it before 26.2, so it is worked out from the data that the descriptor asks for.
pub fn src1_length(instruction: &Instruction, send: &Send, generation: Generation) -> Option<Grfs> {
    let (Descriptor::Immediate(descriptor), true) =
        (send.descriptor, implies_ex_bso(send, generation))
    else {
        return None;
    };
    match instruction.src[1] {
        Some(Source::Register(source)) if source.location != NULL => {}
        _ => return Some(Grfs(0)),
    }
    let element = [1, 2, 4, 8, 4, 4, 4, 4][bits(11, 9).of(descriptor) as usize];
    let vector = LSC_VECTOR_SIZES[bits(14, 12).of(descriptor) as usize];
    let values = match bits(5, 0).of(descriptor) {
        LSC_STORE_CMASK => bits(15, 12).of(descriptor).count_ones(),
        _ if bit(15).is_set(descriptor) => return Some(Bytes(element * vector).grfs(generation)),
        // Compare and exchange, of integers and of floats.
        18 | 23 => 2,
        _ => vector,
    };
    let row = Bytes(element * u32::from(instruction.exec_size)).grfs(generation);
    Some(Grfs(values * row.0))
}
