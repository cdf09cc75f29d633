//! Reads the shim's note about a launch, whose words `protocol.rs` lists.
//!
//! On Intel's runtime, eusim gives the checker each kernel's metadata, and each launch's sizes and
//! arguments. If one thread uses one in-order OpenCL queue, and no launch has failed, eusim knows
//! which launch a dispatch is. Otherwise it accepts any of the latest 64 launches that fit. A wrong
//! argument then goes unnoticed, and each buffer is taken to be as large as in any of those
//! launches. Programs that use Level Zero's function tables, as SYCL does, are checked with the
//! metadata alone.

use std::collections::BTreeMap;

use eusim_core::enqueue::{Argument, Enqueue};

use super::protocol::argument;

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u64; N]> {
    let (words, _) = rest.split_off(..8 * N)?.as_chunks();
    Some(words.first_chunk()?.map(u64::from_le_bytes))
}

pub(super) fn read(mut content: &[u8]) -> Option<Enqueue> {
    let rest = &mut content;
    let [dimensions, global_size @ ..] = take::<4>(rest)?;
    let [has_size, local_size @ ..] = take::<4>(rest)?;
    let [has_offset, global_offset @ ..] = take::<4>(rest)?;
    let mut arguments = BTreeMap::new();
    while !rest.is_empty() {
        let [index, kind, size] = take(rest)?;
        let own = match kind {
            argument::BUFFER => Argument::Buffer { size },
            argument::LOCAL => Argument::Local { size },
            argument::POINTER => take(rest).map(|[address, base]| Argument::Pointer {
                address,
                base,
                size,
            })?,
            argument::VALUE => {
                let padded = rest.split_off(..size.checked_next_multiple_of(8)? as usize)?;
                Argument::Value(padded[..size as usize].to_vec())
            }
            _ => return None,
        };
        arguments.insert(index as u32, own);
    }
    Some(Enqueue {
        dimensions: (dimensions != 0).then_some(dimensions as u32),
        global_size,
        local_size: (has_size != 0).then_some(local_size),
        global_offset: (has_offset != 0).then_some(global_offset),
        arguments,
    })
}
