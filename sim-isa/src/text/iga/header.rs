//! What the comments of one of IGC's dumps say about its kernel.

use std::ops::Range;

use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::SimdWidth;

use crate::relocation::{AddressPart, CROSS_THREAD_OFFSET, Relocation, Target};
use crate::text::line::lines;
use crate::{Opcode, Program, Source};

/// The comment that starts each kernel's dump.
pub(super) const KERNEL: &str = "//.kernel";
const INPUTS: &str = "// .inputs";
/// What IGC 1.0 puts in a `mov` that the driver patches. Later releases name the symbol.
const PLACEHOLDER: u64 = 0x6e10_ca2e;

/// IGC's names, by the built-in platform that has their instruction set.
const PLATFORMS: [(&str, &[&str]); 8] = [
    ("skl", &["SKL", "BXT"]),
    ("icl", &["ICLLP", "ICL"]),
    ("tgl", &["TGLLP"]),
    ("dg2", &["DG2"]),
    ("pvc", &["PVCXT"]),
    ("mtl", &["MTL", "ARL"]),
    ("lnl", &["XE2"]),
    ("ptl", &["XE3"]),
];

/// What a kernel asks of its driver. A dump does not say which argument each input is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    pub grfs: Option<Grfs>,
    /// Each thread's spills, and the private memory that lies before them.
    pub scratch: Bytes,
    /// How many local IDs each thread gets, over all dimensions. `None` if the dump has no table of
    /// inputs, which leaves the payload unknown.
    pub local_ids: Option<u32>,
    pub inline_data: bool,
    /// The offset at which the prologue continues after it has loaded the local IDs.
    pub entry_with_local_ids: Option<Bytes>,
}

/// The text of one kernel.
#[derive(Clone, Copy)]
pub(crate) struct Dump<'a>(pub &'a str);

/// Each kernel's part of a text that has IGC's headers.
pub(crate) fn kernels(text: &str) -> Vec<Range<usize>> {
    let starts = lines(text).filter(|(_, line)| line.starts_with(KERNEL));
    let mut starts: Vec<_> = starts.map(|(offset, _)| offset).collect();
    if let Some(first) = starts.first_mut() {
        *first = 0;
    }
    let ends = starts.iter().skip(1).copied().chain([text.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(&start, end)| start..end)
        .collect()
}

impl<'a> Dump<'a> {
    /// What follows `//.KEY`.
    fn value(self, key: &str) -> Option<&'a str> {
        let mut lines = self.0.lines();
        lines.find_map(|line| Some(line.strip_prefix("//.")?.strip_prefix(key)?.trim()))
    }

    pub fn name(self) -> &'a str {
        self.value("kernel").unwrap_or("")
    }

    /// The built-in platform, or else IGC's name for one that eusim lacks.
    pub fn platform(self) -> Option<Result<&'static str, &'a str>> {
        let name = self.value("platform")?;
        let is_named = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let known = PLATFORMS.iter().find(|(_, names)| is_named(names));
        Some(known.map(|(platform, _)| *platform).ok_or(name))
    }

    /// The words in each of the first rows of the table of inputs, which are the local IDs:
    /// `// | V0040 | :w x 16 | 32 | r1 | general |`.
    fn local_id_rows(self) -> Vec<u32> {
        let table = self.0.lines().skip_while(|line| *line != INPUTS);
        let rows = table.filter_map(|line| line.strip_prefix("// |")).skip(1);
        rows.map_while(|row| {
            let columns: Vec<_> = row.split('|').map(str::trim).collect();
            let words = columns.get(1)?.strip_prefix(":w x ")?.parse().ok()?;
            let from = *columns.get(4)?;
            (from == "general" || from.starts_with("pti")).then_some(words)
        })
        .collect()
    }

    /// The SIMD width that the rows of local IDs imply. Where a register holds 16 words, each half
    /// of a SIMD32 thread's local IDs has a row.
    pub fn simd(self) -> Option<SimdWidth> {
        match self.local_id_rows()[..] {
            // Two rows of 16 are ambiguous: two dimensions of SIMD16, or one of SIMD32.
            [] | [16, 16] => None,
            [16, _, _, _, ..] => Some(SimdWidth::Simd32),
            [words, ..] => SimdWidth::from_lanes(words),
        }
    }

    /// Each line with the number of instructions before it. IGC prints one to a line.
    fn numbered_lines(self) -> impl Iterator<Item = (usize, &'a str)> {
        self.0.lines().scan(0, |count, line| {
            let code = line.split("//").next().unwrap_or(line).trim();
            let before = *count;
            *count += usize::from(!code.is_empty() && !code.ends_with(':'));
            Some((before, line))
        })
    }

    pub fn header(self, program: &Program) -> Header {
        let number = |text: Option<&str>| text?.split(',').next()?.parse().ok();
        let size = |key| number(self.value(key)).unwrap_or(0u32);
        let has_inputs = self.0.lines().any(|line| line == INPUTS);
        let mut lines = self.numbered_lines();
        let entry =
            lines.find(|(_, line)| line.trim_start_matches("// ") == "cross_thread_prolog:");
        let entry = entry.and_then(|(index, _)| program.instructions.get(index));
        Header {
            grfs: number(self.value("thread_config numGRF=")).map(Grfs),
            scratch: Bytes(size("spill size").saturating_add(size("private memory size"))),
            local_ids: has_inputs.then(|| {
                self.local_id_rows()
                    .into_iter()
                    .fold(0, u32::saturating_add)
            }),
            inline_data: self
                .value("full_options")
                .is_some_and(|all| all.contains("-useInlineData")),
            entry_with_local_ids: entry.map(|(offset, _)| *offset).filter(|&at| at > Bytes(0)),
        }
    }

    /// The immediates that the driver patches, as in `// R_SYM_ADDR_32_HI: table;`. With no
    /// implicit arguments before it, the cross-thread data's offset is 0, as the dump has it.
    pub fn relocations(self, program: &Program) -> Vec<Relocation> {
        let kinds = [
            ("R_SYM_ADDR: ", AddressPart::Whole),
            ("R_SYM_ADDR_32: ", AddressPart::Low),
            ("R_SYM_ADDR_32_HI: ", AddressPart::High),
        ];
        let named = self.numbered_lines().filter_map(|(index, line)| {
            let (part, rest) = kinds
                .iter()
                .find_map(|&(kind, part)| Some((part, line.split_once(kind)?.1)))?;
            let name = rest
                .split([';', ' '])
                .next()
                .filter(|&name| name != CROSS_THREAD_OFFSET)?;
            Some((program.instructions.get(index)?.0, part, name.to_owned()))
        });
        let named: Vec<_> = named.collect();
        let unnamed = program.instructions.iter().filter(|(offset, instruction)| {
            instruction.opcode == Opcode::Mov
                && matches!(
                    instruction.src[0],
                    Some(Source::Immediate {
                        bits: PLACEHOLDER,
                        ..
                    })
                )
                && named.iter().all(|(at, ..)| at != offset)
        });
        let unnamed = unnamed.enumerate().map(|(number, (offset, instruction))| {
            let is_whole = instruction.src[0].is_some_and(|source| source.ty().size() == 8);
            let part = if is_whole {
                AddressPart::Whole
            } else {
                AddressPart::Low
            };
            (*offset, part, format!("placeholder{number}"))
        });
        let all = named.iter().cloned().chain(unnamed);
        all.map(|(offset, part, name)| Relocation {
            section: None,
            offset,
            part,
            target: Target::External(name),
            addend: 0,
        })
        .collect()
    }
}
