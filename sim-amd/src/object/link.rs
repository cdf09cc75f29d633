//! Applies a code object's relocations, as a loader does.

use std::collections::BTreeMap;

use object::{
    Object as _, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget,
};

use super::{Object, Sections, damaged};
use crate::Error;
use crate::runtime::CODE;

/// The symbols that Mesa gives the first two words of the scratch descriptor.
pub const SCRATCH_SYMBOLS: [&str; 2] = ["SCRATCH_RSRC_DWORD0", "SCRATCH_RSRC_DWORD1"];

#[derive(Clone, Debug)]
enum Symbol {
    /// A place in the image.
    Own(u64),
    External(String),
}

#[derive(Clone, Debug)]
pub(super) struct Relocation {
    place: u64,
    /// One of `R_AMDGPU_*`.
    ty: u32,
    symbol: Symbol,
    /// Absent if the addend is in the place itself.
    addend: Option<i64>,
}

pub struct Linked {
    /// The image, and then the table of addresses that its code asks for.
    pub image: Vec<u8>,
    /// The places that got a word of the scratch descriptor, and which word.
    pub descriptor_words: BTreeMap<u32, u8>,
}

pub(super) fn relocations(sections: &Sections) -> Result<Vec<Relocation>, Error> {
    let (elf, mut all) = (&sections.elf, Vec::new());
    let dynamic = elf.dynamic_relocations().into_iter().flatten();
    let dynamic = dynamic.map(|(place, own)| (Some(place), own, elf.dynamic_symbol_table()));
    let unlinked = elf
        .sections()
        .filter(|_| elf.kind() == object::ObjectKind::Relocatable);
    let unlinked = unlinked.flat_map(|section| {
        let index = Some(section.index());
        let place = move |at| sections.place(index, at);
        section
            .relocations()
            .map(move |(at, own)| (place(at), own, elf.symbol_table()))
    });
    for (place, own, table) in dynamic.chain(unlinked) {
        let (Some(place), RelocationFlags::Elf { r_type }) = (place, own.flags()) else {
            continue;
        };
        let symbol = match own.target() {
            RelocationTarget::Symbol(index) => {
                let symbol = table
                    .ok_or_else(|| damaged("it has no symbols"))?
                    .symbol_by_index(index)?;
                let own = sections.place(symbol.section_index(), symbol.address());
                own.map_or(Symbol::External(symbol.name()?.to_owned()), Symbol::Own)
            }
            _ => Symbol::Own(0),
        };
        let addend = (!own.has_implicit_addend()).then(|| own.addend());
        all.push(Relocation {
            place,
            ty: r_type.0,
            symbol,
            addend,
        });
    }
    Ok(all)
}

impl Object {
    /// The symbols that the object leaves to its loader.
    pub fn externals(&self) -> impl Iterator<Item = &str> {
        self.relocations.iter().filter_map(|own| match &own.symbol {
            Symbol::External(name) => Some(name.as_str()),
            Symbol::Own(_) => None,
        })
    }

    pub(crate) fn link(&self, external: impl Fn(&str) -> Option<u64>) -> Result<Linked, Error> {
        let (mut image, mut descriptor_words) = (self.image.clone(), BTreeMap::new());
        image.resize(image.len().next_multiple_of(8), 0);
        for Relocation {
            place,
            ty,
            symbol,
            addend,
        } in &self.relocations
        {
            // Whether the value counts from the place, whether it is the address of a slot that
            // has the symbol's, the bit that it starts at, and its bytes.
            let (is_relative, is_indirect, shift, size) = match ty {
                0 => continue,
                1 | 6 => (false, false, 0, 4),
                2 => (false, false, 32, 4),
                3 | 13 => (false, false, 0, 8),
                4 | 10 => (true, false, 0, 4),
                5 => (true, false, 0, 8),
                7 | 8 => (true, true, 0, 4),
                9 => (true, true, 32, 4),
                11 => (true, false, 32, 4),
                _ => return Err(Error::NotModelled(format!("the relocation of type {ty}"))),
            };
            let mut value = match symbol {
                Symbol::Own(place) => CODE.wrapping_add(*place),
                Symbol::External(name) => {
                    let word = SCRATCH_SYMBOLS.iter().position(|own| own == name);
                    descriptor_words.extend(word.map(|word| (*place as u32, word as u8)));
                    external(name).ok_or_else(|| Error::Undefined(name.clone()))?
                }
            };
            if is_indirect {
                image.extend(value.to_le_bytes());
                value = CODE + image.len() as u64 - 8;
            }
            let bytes = image
                .get_mut(*place as usize..)
                .and_then(|rest| rest.get_mut(..size));
            let bytes = bytes.ok_or_else(|| damaged("a relocation lies outside its sections"))?;
            let held = bytes
                .iter()
                .rfold(0, |word, &byte| word << 8 | i64::from(byte));
            let held = if size == 4 {
                (held as i32).into()
            } else {
                held
            };
            value = value.wrapping_add_signed(addend.unwrap_or(held));
            value = value.wrapping_sub(if is_relative { CODE + place } else { 0 });
            bytes.copy_from_slice(&(value >> shift).to_le_bytes()[..size]);
        }
        Ok(Linked {
            image,
            descriptor_words,
        })
    }
}
