//! What is known of the bytes in a thread's scratch slot.
//!
//! Thousands of threads may each have a slot of 256 KiB, so a byte that is defined costs one bit.

use std::ops::Range;

use crate::trail::TrailId;

/// A byte's undefined bits, and the trail that says where they came from.
type ByteTaint = (u8, TrailId);

const LINE: usize = u64::BITS as usize;
const DEFINED: ByteTaint = (0, TrailId::DISPATCHED);

#[derive(Default)]
struct Line {
    /// A bit for each byte that has been written.
    written: u64,
    /// A bit for each byte that has an entry in `taints`.
    undefined: u64,
    taints: Option<Box<[ByteTaint; LINE]>>,
}

/// The definedness of a scratch slot, in lines of 64 bytes, up to the last line written.
#[derive(Default)]
pub(crate) struct ScratchShadow(Vec<Line>);

/// The lines that `bytes` lie in, each with a bit for those of its bytes.
fn lines(bytes: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (bytes.start / LINE..bytes.end.div_ceil(LINE)).map(move |line| {
        let below = bytes.start.saturating_sub(LINE * line);
        let above = (LINE * (line + 1)).saturating_sub(bytes.end);
        (line, u64::MAX << below & u64::MAX >> above)
    })
}

impl ScratchShadow {
    fn line_mut(&mut self, line: usize) -> &mut Line {
        if self.0.len() <= line {
            self.0.resize_with(line + 1, Line::default);
        }
        &mut self.0[line]
    }

    pub fn is_defined(&self, bytes: Range<usize>) -> bool {
        lines(bytes).all(|(line, bits)| {
            (self.0.get(line)).is_some_and(|line| line.written & !line.undefined & bits == bits)
        })
    }

    pub fn define(&mut self, bytes: Range<usize>) {
        for (line, bits) in lines(bytes) {
            let line = self.line_mut(line);
            line.written |= bits;
            line.undefined &= !bits;
        }
    }

    /// The taint of a byte, or `None` if it was never written.
    pub fn get(&self, byte: usize) -> Option<ByteTaint> {
        let (line, bit) = (self.0.get(byte / LINE)?, 1 << (byte % LINE));
        let taints = line.taints.as_ref().filter(|_| line.undefined & bit != 0);
        (line.written & bit != 0).then(|| taints.map_or(DEFINED, |taints| taints[byte % LINE]))
    }

    pub fn set(&mut self, byte: usize, taint: ByteTaint) {
        self.define(byte..byte + 1);
        if taint.0 != 0 {
            let line = self.line_mut(byte / LINE);
            line.undefined |= 1 << (byte % LINE);
            line.taints.get_or_insert_with(|| Box::new([DEFINED; LINE]))[byte % LINE] = taint;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_is_unwritten_undefined_or_defined_across_lines() {
        let mut shadow = ScratchShadow::default();
        let bits =
            |shadow: &ScratchShadow| [59, 60, 64, 130].map(|at| shadow.get(at).map(|own| own.0));
        shadow.define(60..130);
        assert!(shadow.is_defined(60..130) && !shadow.is_defined(60..131));
        shadow.set(64, (0x0f, TrailId::DISPATCHED));
        assert!(shadow.is_defined(60..64) && !shadow.is_defined(60..65));
        assert_eq!(bits(&shadow), [None, Some(0), Some(0x0f), None]);
        shadow.define(64..68);
        assert_eq!(bits(&shadow), [None, Some(0), Some(0), None]);
    }
}
