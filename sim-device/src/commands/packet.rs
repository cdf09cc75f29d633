//! Reads the dwords of a command or a structure through its layout.

use std::ops::Range;

use eusim_core::dispatch::GpuAddress;
use eusim_core::platform::Generation;

use super::header::Header;
use super::layout::{Field, Layout, Opcode, Treatment};
use crate::CommandError;

const ADDRESS_BITS: GpuAddress = (1 << 48) - 1;

/// A command or a structure, with its layout. A field that the generation lacks reads as zero, as
/// does a field past the end of the dwords.
#[derive(Clone, Copy)]
pub(crate) struct Packet<'a> {
    pub layout: &'static Layout,
    /// An index into the layout's variants.
    pub variant: usize,
    generation: Generation,
    dwords: &'a [u32],
    /// Where a nested structure starts within the dwords.
    first_bit: usize,
}

/// One field of a command: its value, and what eusim does with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldReading {
    pub name: String,
    /// The field's bits, counted from the command's first bit.
    pub bits: Range<usize>,
    pub value: u64,
    pub treatment: Treatment,
}

impl<'a> Packet<'a> {
    pub fn new(layout: &'static Layout, generation: Generation, dwords: &'a [u32]) -> Self {
        Self {
            layout,
            variant: 0,
            generation,
            dwords,
            first_bit: 0,
        }
    }

    /// The opcode of the layout's first variant.
    pub fn opcode(self) -> Opcode {
        self.layout.variants[0].0
    }

    pub fn name(self) -> String {
        self.with_variant(self.layout.name)
    }

    pub fn dwords(self) -> &'a [u32] {
        &self.dwords[self.dwords.len().min(self.first_bit / 32)..]
    }

    fn with_variant(self, name: &str) -> String {
        let variant = self.layout.variants.get(self.variant);
        name.replace('*', variant.map_or("", |&(_, name)| name))
    }

    fn field_name(self, field: &Field) -> String {
        (self.with_variant(field.name)).replace('#', &field.index.to_string())
    }

    fn bits(self, field: &Field) -> Option<Range<usize>> {
        debug_assert_eq!(field.owner, self.layout.name, "{}", field.name);
        let bits = field.bits(self.generation)?;
        Some(self.first_bit + bits.start..self.first_bit + bits.end)
    }

    fn value(self, bits: &Range<usize>) -> u64 {
        let dword = |index: usize| u64::from(self.dwords.get(index).copied().unwrap_or(0));
        let qword = dword(bits.start / 32) | dword(bits.start / 32 + 1) << 32;
        qword >> (bits.start % 32) & u64::MAX >> (64 - bits.len())
    }

    /// Whether the generation has the field.
    pub fn has(self, field: Field) -> bool {
        self.bits(&field).is_some()
    }

    pub fn qword(self, field: Field) -> u64 {
        self.bits(&field).map_or(0, |bits| self.value(&bits))
    }

    pub fn get(self, field: Field) -> u32 {
        self.qword(field) as u32
    }

    pub fn flag(self, field: Field) -> bool {
        self.qword(field) != 0
    }

    pub fn float(self, field: Field) -> f32 {
        f32::from_bits(self.get(field))
    }

    /// Reads a field that is the upper bits of an address, and returns the whole address.
    pub fn address(self, field: Field) -> GpuAddress {
        let in_place = |bits: Range<usize>| self.value(&bits) << (bits.start % 32);
        self.bits(&field).map_or(0, in_place) & ADDRESS_BITS
    }

    /// Like [`Self::address`], for an offset into a heap, which has at most 4 GiB.
    pub fn offset(self, field: Field) -> u32 {
        self.address(field) as u32
    }

    /// Sets a field in `dwords`, which are laid out as this packet's. A field that the generation
    /// lacks is left out, as is any part of one past the end of the dwords.
    pub fn write(self, field: Field, value: u64, dwords: &mut [u32]) {
        for (place, bit) in self.bits(&field).into_iter().flatten().enumerate() {
            if let Some(dword) = dwords.get_mut(bit / 32) {
                *dword = *dword & !(1 << (bit % 32)) | ((value >> place) as u32 & 1) << (bit % 32);
            }
        }
    }

    /// [`Self::write`], for a field that is the upper bits of an address.
    pub fn write_address(self, field: Field, address: GpuAddress, dwords: &mut [u32]) {
        let low_bits = self.bits(&field).map_or(0, |bits| bits.start % 32);
        self.write(field, address >> low_bits, dwords);
    }

    /// The first `N` elements of an array.
    pub fn array<const N: usize>(self, field: Field) -> [u32; N] {
        std::array::from_fn(|index| self.get(field.at(index)))
    }

    /// The elements of an array that start within the dwords.
    pub fn elements(self, field: Field) -> impl Iterator<Item = Field> {
        let elements = (field.indices.0..field.indices.1).map(move |index| field.at(index));
        elements.take_while(move |element| {
            (self.bits(element)).is_some_and(|bits| bits.start < 32 * self.dwords.len())
        })
    }

    /// The structure that is nested in `field`.
    pub fn nested(self, field: Field) -> Self {
        Self {
            first_bit: (self.bits(&field)).map_or(32 * self.dwords.len(), |bits| bits.start),
            layout: field.inner.unwrap_or(self.layout),
            variant: 0,
            ..self
        }
    }

    /// Decodes a field by using its value as an index into `meanings`. Other values are reserved.
    pub fn pick<T: Copy>(self, field: Field, meanings: &[T]) -> Result<T, CommandError> {
        let meaning = meanings.get(self.get(field) as usize);
        meaning.copied().ok_or_else(|| self.reserved(field))
    }

    pub fn reserved(self, field: Field) -> CommandError {
        let (command, name) = (self.name(), self.field_name(&field));
        let value = self.qword(field);
        CommandError::Invalid(format!("{command}'s {name} has the reserved value {value}"))
    }

    /// The error that says that a field's value in this packet is not modelled.
    pub fn not_modelled(self, field: Field) -> CommandError {
        let (command, name) = (self.name(), self.field_name(&field));
        let value = self.qword(field);
        CommandError::not_modelled(format!("{command} with {name} = {value}"))
    }

    /// Fails unless the field's value `is_modelled`.
    pub fn require(
        self,
        field: Field,
        is_modelled: impl FnOnce(u32) -> bool,
    ) -> Result<(), CommandError> {
        match is_modelled(self.get(field)) {
            true => Ok(()),
            false => Err(self.not_modelled(field)),
        }
    }

    /// Calls `visitor` with each field, descending into nested structures, and with the packet that
    /// holds the field.
    fn visit(self, visitor: &mut impl FnMut(Self, Field, Range<usize>, Treatment)) {
        for (field, treatment) in self.layout.fields {
            for element in self.elements(*field) {
                match (element.inner, self.bits(&element)) {
                    (None, Some(bits)) => visitor(self, element, bits, *treatment),
                    _ => self.nested(element).visit(visitor),
                }
            }
        }
    }

    /// Fails if a fixed field has another value, or if a bit is set that belongs to no field.
    pub fn check(self) -> Result<Self, CommandError> {
        let (mut unclaimed, mut failure) = (self.dwords.to_vec(), None);
        if let (Some(header), [_, ..]) = (unclaimed.first_mut(), self.layout.variants) {
            *header &= !Header(*header).own_bits();
        }
        self.visit(&mut |packet, field, bits, treatment| {
            let mask = u64::MAX >> (64 - bits.len()) << (bits.start % 32);
            let masks = [mask as u32, (mask >> 32) as u32];
            for (dword, mask) in unclaimed[bits.start / 32..].iter_mut().zip(masks) {
                *dword &= !mask;
            }
            if matches!(treatment, Treatment::Fixed(only) if only != packet.value(&bits)) {
                failure.get_or_insert_with(|| packet.not_modelled(field));
            }
        });
        let stray = unclaimed.iter().position(|&dword| dword != 0).map(|dword| {
            let (name, generation) = (self.name(), self.generation);
            let bit = unclaimed[dword].trailing_zeros();
            CommandError::Invalid(format!(
                "{name} sets bit {bit} of its dword {dword}, where eusim knows no field on {generation}"
            ))
        });
        failure.or(stray).map_or(Ok(self), Err)
    }

    pub(super) fn readings(self) -> Vec<FieldReading> {
        let mut readings = Vec::new();
        self.visit(&mut |packet, field, bits, treatment| {
            readings.push(FieldReading {
                name: packet.field_name(&field),
                value: packet.value(&bits),
                bits,
                treatment,
            })
        });
        readings.sort_by_key(|reading| reading.bits.start);
        readings
    }
}
