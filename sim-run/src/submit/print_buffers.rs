//! The buffers in which a kernel records its calls of `printf` and its failed assertions.

use eusim_core::dispatch::GpuAddress;
use eusim_data::little_endian;
use eusim_units::Memory;
use sprintf::{Printf, vsprintf};

use super::heap::{Heap, Placed, Zone};
use crate::record::Printed;

/// The sizes in Intel's runtime. The compiler builds the first into the code.
const PRINTF_BUFFER: u32 = 4 << 20;
const ASSERT_BUFFER: u32 = 64 << 10;
/// An assert buffer starts with its size and a flag. Its records are then as for `printf`.
const ASSERT_FLAG: u64 = 4;
const ASSERT_RECORDS: u64 = 8;
/// Intel's runtime cuts a string off here.
const LONGEST_STRING: u64 = 16 << 10;
const CONVERSIONS: &str = "diouxXfFeEgGaAcsp";

/// A kernel's `printf` and assert buffers. Each is made when the kernel first turns out to need it.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrintBuffers {
    printf: Option<Placed>,
    assert: Option<Placed>,
}

fn with_header(heap: &mut Heap, size: u32, header: &[u32]) -> Placed {
    let mut bytes = Vec::from_iter(header.iter().flat_map(|dword| dword.to_le_bytes()));
    bytes.resize(size as usize, 0);
    heap.place(Zone::High, bytes)
}

impl PrintBuffers {
    pub fn printf(&mut self, heap: &mut Heap) -> GpuAddress {
        let make = || with_header(heap, PRINTF_BUFFER, &[4]);
        self.printf.get_or_insert_with(make).address
    }

    pub fn assert(&mut self, heap: &mut Heap) -> GpuAddress {
        let make = || with_header(heap, ASSERT_BUFFER, &[ASSERT_BUFFER, 0, 12]);
        self.assert.get_or_insert_with(make).address
    }

    pub fn read(self, memory: &Memory) -> Printed {
        let mut text = String::new();
        for (buffer, start) in [(self.printf, 0), (self.assert, ASSERT_RECORDS)] {
            if let Some(buffer) = buffer
                && Records::print(memory, buffer, start, &mut text).is_none()
            {
                text += "\n[the rest did not fit in the buffer, or was overwritten]\n";
            }
        }
        let flag = |buffer: Placed| memory.get::<u32>(buffer.address + ASSERT_FLAG).ok();
        Printed {
            text,
            assertion_failed: self.assert.and_then(flag).is_some_and(|flag| flag != 0),
        }
    }
}

/// A record is the address of a format, then a type and a value for each conversion in it.
struct Records<'a> {
    memory: &'a Memory,
    next: GpuAddress,
    end: GpuAddress,
}

impl<'a> Records<'a> {
    /// The dword at `start` holds the offset at which the records after it end.
    fn print(memory: &'a Memory, buffer: Placed, start: u64, text: &mut String) -> Option<()> {
        let used = u64::from(memory.get::<u32>(buffer.address + start).ok()?);
        let mut records = Self {
            memory,
            next: buffer.address + start + 4,
            end: buffer.address + used.min(buffer.size),
        };
        while records.next < records.end {
            // A lane that is off may leave a record of zeros.
            match records.take(8.min(records.end - records.next))? {
                0 => {}
                address => records.print_one(&records.string(address)?, text)?,
            }
        }
        (used <= buffer.size).then_some(())
    }

    fn take(&mut self, size: u64) -> Option<u64> {
        let bytes = &mut [0; 8][..size as usize];
        self.memory.read(self.next, bytes).ok()?;
        self.next += size;
        (self.next <= self.end).then(|| little_endian(bytes))
    }

    fn string(&self, address: GpuAddress) -> Option<String> {
        let bytes = (0..LONGEST_STRING)
            .map(|index| self.memory.get::<u8>(address.wrapping_add(index)).ok());
        let bytes: Option<Vec<_>> = bytes.take_while(|&byte| byte != Some(0)).collect();
        Some(String::from_utf8_lossy(&bytes?).into_owned())
    }

    fn print_one(&mut self, mut format: &str, text: &mut String) -> Option<()> {
        while let Some((plain, rest)) = format.split_once('%') {
            *text += plain;
            let end = rest.find(|letter| letter == '%' || CONVERSIONS.contains(letter))?;
            let conversion;
            (conversion, format) = rest.split_at(end + 1);
            *text += &match conversion {
                "%" => "%".to_owned(),
                _ => self.argument(conversion)?,
            };
        }
        *text += format;
        Some(())
    }

    /// `conversion` is what follows a `%`, as in `5.2v4hlf`.
    fn argument(&mut self, conversion: &str) -> Option<String> {
        let (modifiers, letter) = conversion.split_at(conversion.len() - 1);
        // The record itself says how long a value is, and whether it is a vector.
        let shape = modifiers.split(['v', 'h', 'l', 'z', 't']).next()?;
        let kind = self.take(4)?;
        let (size, is_float) = match kind {
            1 | 9 => (1, false),
            2 | 10 => (2, false),
            3 | 11 => (4, false),
            4 | 13 => (4, true),
            5..=7 | 12 => (8, false),
            8 | 14 => (8, true),
            _ => return None,
        };
        let count = if kind >= 9 { self.take(4)? } else { 1 };
        let mut parts = Vec::new();
        for _ in 0..count {
            let bits = self.take(size)?;
            let spare = 64 - 8 * size;
            let signed = (bits << spare) as i64 >> spare;
            parts.push(match letter {
                _ if is_float && size == 4 => {
                    formatted(shape, letter, f64::from(f32::from_bits(bits as u32)))
                }
                _ if is_float => formatted(shape, letter, f64::from_bits(bits)),
                "s" => formatted(shape, letter, self.string(bits)?),
                "c" => formatted(shape, letter, char::from(bits as u8)),
                "p" => formatted(&format!("#{shape}"), "x", bits),
                "d" | "i" => formatted_integer(shape, letter, signed),
                _ => formatted_integer(shape, letter, bits),
            });
        }
        // Each element has room for at least a dword.
        self.next += count * 4u64.saturating_sub(size);
        Some(parts.join(","))
    }
}

/// Formats one value. A conversion that `sprintf` lacks, such as `%a`, shows the value plainly.
fn formatted(shape: &str, letter: &str, value: impl Printf + ToString) -> String {
    let mut numbers = shape.split(|letter: char| !letter.is_ascii_digit());
    let is_modest = numbers.all(|number| number.len() <= 4);
    let text = is_modest.then(|| vsprintf(&format!("%{shape}{letter}"), &[&value]).ok());
    text.flatten().unwrap_or_else(|| value.to_string())
}

/// An integer's precision, which the library ignores, is its least number of digits.
fn formatted_integer(shape: &str, letter: &str, value: impl Printf + ToString) -> String {
    let Some((field, digits)) = shape.split_once('.') else {
        return formatted(shape, letter, value);
    };
    let width = field.trim_start_matches(['-', '+', ' ', '#', '0']);
    let flags = &field[..field.len() - width.len()];
    let bare = formatted(&flags.replace(['-', '0'], ""), letter, value);
    let prefix = bare.rfind(['-', '+', ' ', 'x', 'X']).map_or(0, |at| at + 1);
    let digits = digits.parse::<u8>().unwrap_or(0).into();
    let number = format!("{}{:0>digits$}", &bare[..prefix], &bare[prefix..]);
    let side = if flags.contains('-') { "-" } else { "" };
    formatted(&format!("{side}{width}"), "s", number)
}
