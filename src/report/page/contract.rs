//! The register map: the delivered payload beside the one that the code assumes, or that it had
//! before it was rebound, with each fault marked.

use std::collections::BTreeMap;
use std::ops::Range;

use eusim_core::finding::{Finding, PayloadBytes};
use eusim_core::size::{Bytes, Grfs};
use eusim_run::record::{Kernel, Profile};
use serde::Serialize;

use super::palette::{self, Colour};
use super::registers::{Registers, family};
use crate::report::as_compiled;
use crate::report::payload::Region;
use crate::report::text::address;

/// A finding about some bytes of a kernel's payload.
#[derive(Clone, Serialize)]
pub struct Fault {
    /// The finding's place on the page.
    number: usize,
    code: &'static str,
    /// The offset of the finding's instruction, if the kernel has that.
    offset: Option<String>,
    #[serde(skip)]
    bytes: PayloadBytes,
}

impl Fault {
    /// `None` unless the finding marks bytes of this kernel. A scenario's widths share one name, so
    /// a finding at an instruction belongs only to a kernel that `has_instruction`.
    pub fn new(
        number: usize,
        finding: &Finding,
        kernel: &Kernel,
        has_instruction: bool,
    ) -> Option<Self> {
        let bytes = finding.payload.clone()?;
        let is_own = (bytes.stage, bytes.simd) == (kernel.layout.stage, kernel.layout.simd)
            && (has_instruction || finding.offset.is_none() && finding.kernel == kernel.name);
        let fault = Self {
            number,
            code: finding.code,
            offset: finding.offset.map(address),
            bytes,
        };
        (is_own && fault.first_byte().is_some()).then_some(fault)
    }

    fn first_byte(&self) -> Option<Bytes> {
        let bytes = self.bytes.read.as_ref().or(self.bytes.meant.as_ref());
        bytes.map(|bytes| bytes.start)
    }
}

#[derive(Serialize)]
pub struct Contract {
    title: &'static str,
    /// The heading of each strip of a row.
    columns: &'static [&'static str],
    rows: Vec<Row>,
    /// The numbers of the findings that are marked.
    findings: Vec<usize>,
}

#[derive(Serialize)]
struct Row {
    name: String,
    /// The register as it is assumed, if that is known, and then as it is delivered.
    strips: Vec<Strip>,
    differs: bool,
    faults: Vec<Fault>,
}

#[derive(Serialize)]
struct Strip {
    spans: Vec<Span>,
    marks: Vec<Mark>,
}

#[derive(PartialEq, Serialize)]
struct Span {
    name: String,
    bytes: usize,
    colour: Option<Colour>,
}

/// A box over some of a register, in hundredths of its width.
#[derive(Serialize)]
struct Mark {
    kind: &'static str,
    finding: usize,
    left: f64,
    width: f64,
}

impl Mark {
    fn new(
        kind: &'static str,
        fault: &Fault,
        bytes: Option<&Range<Bytes>>,
        register: &Range<Bytes>,
    ) -> Option<Self> {
        let start = bytes?.start.max(register.start).0;
        let length = bytes?.end.min(register.end).0.checked_sub(start)?;
        let share = |bytes| 100.0 * f64::from(bytes) / f64::from(register.end.0 - register.start.0);
        (length > 0).then(|| Self {
            kind,
            finding: fault.number,
            left: share(start - register.start.0),
            width: share(length),
        })
    }
}

/// A register's runs of bytes. A later region covers an earlier one.
fn spans(
    regions: &[Region],
    register: &Range<Bytes>,
    colours: &BTreeMap<&str, Colour>,
) -> Vec<Span> {
    let owner = |byte| {
        regions
            .iter()
            .rposition(|own| own.bytes.contains(&Bytes(byte)))
    };
    let owners = Vec::from_iter((register.start.0..register.end.0).map(owner));
    let spans = owners.chunk_by(PartialEq::eq).map(|run| {
        let name = run[0].map_or("", |at| &regions[at].name);
        Span {
            name: name.to_owned(),
            bytes: run.len(),
            colour: colours.get(family(name)).copied(),
        }
    });
    spans.collect()
}

impl Contract {
    /// `None` if there is neither another layout nor a fault to show. `compiled` is the kernel as it
    /// was before rebinding.
    pub fn new(
        profile: &Profile,
        compiled: Option<&Kernel>,
        registers: &Registers,
        faults: &[Fault],
    ) -> Option<Self> {
        let (kernel, delivered) = (&profile.kernel, &registers.regions);
        let assumed = (profile.assumed.as_ref())
            .map(|layout| Region::of_dispatch(layout, &kernel.entry.loaded, kernel.info.as_ref()));
        let (title, columns): (_, &[_]) = match (&assumed, compiled) {
            (Some(_), _) => (
                "The payload as assumed and as delivered",
                &["Assumed by the code", "Delivered"],
            ),
            (_, Some(_)) => (
                "The payload before and after rebinding",
                &["As compiled", "Rebound"],
            ),
            _ => ("The faults in the payload", &["Delivered"]),
        };
        let assumed = assumed.or_else(|| compiled.map(as_compiled::regions));
        if assumed.is_none() && faults.is_empty() {
            return None;
        }
        let families = delivered.iter().map(|own| family(&own.name));
        let mut colours = BTreeMap::from_iter(families.zip(registers.colours.iter().copied()));
        for region in assumed.iter().flatten() {
            let next = palette::nth(colours.len());
            colours.entry(family(&region.name)).or_insert(next);
        }
        let generation = kernel.layout.generation;
        let rows = (0..Grfs::MOST.0).filter_map(|number| {
            let register = Grfs(number).bytes(generation)..Grfs(number + 1).bytes(generation);
            let strip = |regions: &[Region], is_assumed: bool| {
                let marks = faults.iter().flat_map(|fault| {
                    let PayloadBytes { read, meant, .. } = &fault.bytes;
                    // The code assumes that what it means is in the bytes that it reads.
                    let (read, meant) = match is_assumed {
                        true => (None, read.as_ref().filter(|_| profile.assumed.is_some())),
                        false => (read.as_ref(), meant.as_ref()),
                    };
                    [("read", read), ("meant", meant)]
                        .map(|(kind, bytes)| Mark::new(kind, fault, bytes, &register))
                });
                Strip {
                    spans: spans(regions, &register, &colours),
                    marks: marks.flatten().collect(),
                }
            };
            let strips = assumed.iter().map(|regions| strip(regions, true));
            let strips = Vec::from_iter(strips.chain([strip(delivered, false)]));
            let starts_here =
                |own: &&Fault| own.first_byte().is_some_and(|at| register.contains(&at));
            let faults = Vec::from_iter(faults.iter().filter(starts_here).cloned());
            let is_used = |own: &Strip| {
                !own.marks.is_empty() || own.spans.iter().any(|own| !own.name.is_empty())
            };
            (!faults.is_empty() || strips.iter().any(is_used)).then(|| Row {
                name: format!("g{number}"),
                differs: strips.iter().any(|own| own.spans != strips[0].spans),
                strips,
                faults,
            })
        });
        let rows = Vec::from_iter(rows);
        let marked = rows.iter().flat_map(|row| &row.faults);
        Some(Self {
            title,
            columns,
            findings: marked.map(|own| own.number).collect(),
            rows,
        })
    }
}
