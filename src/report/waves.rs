//! What is said of a kernel on an AMD GPU: its launch layout, its code, its costs and its run.
//!
//! | JSON of a dispatch | Meaning |
//! |---|---|
//! | `sgprs`, `vgprs` | Registers used, as LLVM counts them, or the metadata's count if higher |
//! | `peak_sgprs`, `peak_vgprs` | The most that are `live`, and the `payload` among them. Any whole write ends a life, whatever EXEC is. An array that M0 indexes counts as one register. |
//! | `spilled_sgprs`, `spilled_vgprs` | The compiler's counts |
//! | `scratch_bytes`, `instructions` | What all waves moved and executed |
//! | `occupancy` | `waves_per_simd`, `wave_slots` and `limited_by`, by LLVM's rules. `inspect` assumes the largest workgroup. |

use std::fmt;

use eusim_amd::{
    Convention, Costs, Counters, Field, Function, Layout, Object, Occupancy, Pressure, Target,
};
use eusim_core::finding::Finding;
use eusim_core::layout::{LaneShape, RegisterFile};
use eusim_core::size::Bytes;
use eusim_core::state::Stage;
use eusim_run::Expectation;
use eusim_run::amd::{Code, Record};
use indicatif::{HumanBytes, HumanCount};
use serde::Serialize;
use serde_json::{Value, json};

use super::assumed::MadeUp;
use super::finding::write_finding;
use super::run::verdict;
use super::text::{Columns, Site, address, count, list};

#[derive(Serialize)]
struct FieldRow {
    name: &'static str,
    file: RegisterFile,
    register: u32,
    registers: u32,
    size: u32,
    shape: LaneShape,
    #[serde(skip)]
    place: String,
}

impl FieldRow {
    fn new(layout: &Layout, field: &Field) -> Self {
        let spec = field.kind.spec();
        Self {
            name: spec.name,
            file: spec.file,
            register: field.first,
            registers: field.count,
            size: layout.bytes(field),
            shape: spec.shape,
            place: field.to_string(),
        }
    }
}

#[derive(Serialize)]
pub struct WaveLayout {
    platform: &'static str,
    stage: Stage,
    simd: u32,
    payload_bytes: u32,
    first_free_sgpr: u32,
    first_free_vgpr: u32,
    fields: Vec<FieldRow>,
}

impl WaveLayout {
    pub fn new(target: Target, layout: &Layout) -> Self {
        Self {
            platform: target.name(),
            stage: Stage::Cs,
            simd: layout.lanes,
            payload_bytes: layout.size(),
            first_free_sgpr: layout.first_free(RegisterFile::Scalar),
            first_free_vgpr: layout.first_free(RegisterFile::Vector),
            fields: Vec::from_iter(layout.fields.iter().map(|own| FieldRow::new(layout, own))),
        }
    }

    /// The register map, with each field's last use if those are known.
    fn table(&self, last_uses: Option<&[Option<u32>]>) -> Columns {
        let mut table = Columns::new();
        table.row(
            ["Register", "Preloaded", "Bytes"]
                .into_iter()
                .chain(last_uses.map(|_| "Last use")),
        );
        for (at, own) in self.fields.iter().enumerate() {
            let last_use =
                last_uses.map(|all| all[at].map_or("never read".into(), |own| address(Bytes(own))));
            table.row(
                [own.place.clone(), own.name.into(), own.size.to_string()]
                    .into_iter()
                    .chain(last_use),
            );
        }
        table
    }
}

impl fmt::Display for WaveLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut facts = Columns::new();
        facts.fact("EXEC", "a bit for each work-item, from lane 0 on");
        facts.fact(
            "First free",
            format!(
                "s{} and v{}; from there on, garbage",
                self.first_free_sgpr, self.first_free_vgpr
            ),
        );
        write!(
            f,
            "{}, cs, wave{}\n\n{}\n{facts}",
            self.platform,
            self.simd,
            self.table(None)
        )
    }
}

#[derive(Serialize)]
pub struct WaveKernel<'a> {
    name: &'a str,
    convention: Convention,
    #[serde(flatten)]
    layout: WaveLayout,
    #[serde(flatten)]
    costs: &'a Costs,
    /// These two are as for Intel's code, so that `eusim diff` takes both. The peak is of VGPRs.
    pressure: Value,
    usage: Value,
    allocated_vgprs: u32,
    spilled_sgprs: Option<u32>,
    spilled_vgprs: Option<u32>,
    private_segment_size: u32,
    group_segment_size: u32,
    occupancy: &'a Occupancy,
}

impl<'a> WaveKernel<'a> {
    pub fn new(code: &'a Code) -> Self {
        let spills = code.kernel.metadata.spills();
        Self {
            name: &code.kernel.name,
            convention: code.kernel.convention,
            layout: WaveLayout::new(code.target, &code.layout),
            costs: &code.costs,
            pressure: json!({ "peak": code.costs.peak_vgprs.live }),
            usage: json!({ "instructions": code.costs.code_instructions, "spills": spills, "fills": spills }),
            allocated_vgprs: code.descriptor.vgprs(),
            spilled_sgprs: code.kernel.metadata.spilled_sgprs,
            spilled_vgprs: code.kernel.metadata.spilled_vgprs,
            private_segment_size: code.descriptor.private_segment_size,
            group_segment_size: code.descriptor.group_segment_size,
            occupancy: &code.occupancy,
        }
    }

    pub(super) fn title(&self) -> String {
        let convention = format!("{:?}", self.convention).to_lowercase();
        format!(
            "{}, cs, wave{} on {}, for {convention}",
            self.name, self.layout.simd, self.layout.platform
        )
    }

    pub(super) fn registers(&self) -> Columns {
        self.layout.table(Some(&self.costs.last_uses))
    }

    fn facts(&self) -> Columns {
        let (mut facts, costs) = (Columns::new(), self.costs);
        let peak = |own: Pressure| {
            format!(
                "peak of {} live, {} of them payload, at {}",
                own.live,
                own.payload,
                address(Bytes(own.offset))
            )
        };
        facts.fact("Code", count(costs.code_instructions, "instruction"));
        facts.fact(
            "SGPRs",
            format!("{} used; {}", costs.sgprs, peak(costs.peak_sgprs)),
        );
        facts.fact(
            "VGPRs",
            format!("{} used; {}", costs.vgprs, peak(costs.peak_vgprs)),
        );
        let spills = match self.spilled_sgprs.zip(self.spilled_vgprs) {
            Some((0, 0)) => "none".to_owned(),
            Some((sgprs, vgprs)) => format!(
                "{} and {}, as the compiler counts them",
                count(sgprs, "SGPR"),
                count(vgprs, "VGPR")
            ),
            None => "not stated in the code object".to_owned(),
        };
        facts.fact("Spills", spills);
        let (private, group) = (
            count(self.private_segment_size, "byte"),
            count(self.group_segment_size, "byte"),
        );
        facts.fact(
            "Segments",
            format!("{private} of scratch space for each lane, {group} of LDS for each workgroup"),
        );
        let Occupancy {
            waves_per_simd,
            wave_slots,
            limited_by,
        } = self.occupancy;
        let limits = limited_by.iter().map(|own| match *own {
            "workgroups" => "the workgroups that fit".to_owned(),
            other => other.to_uppercase().replace("RS", "Rs"),
        });
        let limit = if limited_by.is_empty() {
            String::new()
        } else {
            format!(", limited by {}", list(limits))
        };
        facts.fact(
            "Occupancy",
            format!("{waves_per_simd} of {wave_slots} waves for each SIMD{limit}"),
        );
        facts
    }
}

#[derive(Serialize)]
pub struct WaveInspection<'a> {
    pub shaders: Vec<WaveKernel<'a>>,
}

impl fmt::Display for WaveInspection<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self
            .shaders
            .iter()
            .map(|own| format!("{}\n\n{}\n{}", own.title(), own.registers(), own.facts()));
        f.write_str(&Vec::from_iter(each).join("\n"))
    }
}

#[derive(Serialize)]
pub(super) struct Dispatch<'a> {
    #[serde(flatten)]
    pub kernel: WaveKernel<'a>,
    #[serde(flatten)]
    counters: &'a Counters,
    cycles: Option<u64>,
}

#[derive(Serialize)]
pub struct WaveRun<'a> {
    platform: &'static str,
    /// There is no cycle model for AMD's GPUs, so this is always absent.
    cycles: Option<u64>,
    instructions: Option<u64>,
    checked: bool,
    findings: &'a [Finding],
    advice: &'a [Finding],
    expectations: &'a [Expectation],
    pub(super) dispatches: [Dispatch<'a>; 1],
    #[serde(flatten)]
    pub(super) made_up: Option<MadeUp<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stopped: Option<&'a str>,
}

impl<'a> WaveRun<'a> {
    pub fn new(record: &'a Record) -> Self {
        let kernel = WaveKernel {
            group_segment_size: record.lds,
            ..WaveKernel::new(&record.code)
        };
        Self {
            platform: record.code.target.name(),
            cycles: None,
            instructions: record
                .stopped
                .is_none()
                .then_some(record.counters.instructions),
            checked: record.is_checked,
            findings: &record.findings,
            advice: &record.advice,
            expectations: &record.expectations,
            dispatches: [Dispatch {
                kernel,
                counters: &record.counters,
                cycles: None,
            }],
            made_up: record.assumed.as_ref().map(MadeUp::of_values),
            stopped: record.stopped.as_ref().map(|own| &*own.message),
        }
    }

    pub(super) fn facts(&self) -> Columns {
        let [
            Dispatch {
                kernel, counters, ..
            },
        ] = &self.dispatches;
        let mut facts = kernel.facts();
        if self.stopped.is_none() {
            let [vector, scalar, memory] = [
                counters.vector_instructions,
                counters.scalar_instructions,
                counters.memory_instructions,
            ]
            .map(HumanCount);
            let [read, written, scratch, lds] = [
                counters.bytes_read,
                counters.bytes_written,
                counters.scratch_bytes,
                counters.lds_bytes,
            ]
            .map(HumanBytes);
            facts.fact(
                "Work",
                list([
                    count(counters.groups, "workgroup"),
                    count(counters.waves, "wave"),
                    count(counters.invocations, "work-item"),
                ]),
            );
            facts.fact(
                "Executed",
                format!(
                    "{}: {vector} vector, {scalar} scalar, {memory} memory",
                    count(counters.instructions, "instruction")
                ),
            );
            facts.fact("Memory", format!("{read} read and {written} written, {scratch} of that scratch space; {lds} in LDS"));
        }
        facts.fact("Time", "none: eusim has no cycle model for AMD's GPUs");
        facts
    }

    pub(super) fn write_findings(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let all = [("finding", self.findings), ("advice", self.advice)].into_iter();
        all.flat_map(|(kind, all)| all.iter().map(move |own| (kind, own)))
            .try_for_each(|(kind, own)| write_finding(f, kind, own, ""))
    }

    pub(super) fn results(&self) -> Columns {
        let (mut results, verdicts) = (
            Columns::new(),
            Vec::from_iter(self.expectations.iter().map(verdict)),
        );
        match self.stopped {
            Some(stop) => results.fact("Stopped", stop),
            None if verdicts.is_empty() => results.fact("Results", "none are expected"),
            None => results.fact("Results", verdicts.join("\n")),
        }
        if self.checked {
            results.fact("Findings", self.findings.len());
        }
        results
    }
}

impl fmt::Display for WaveRun<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kernel = &self.dispatches[0].kernel;
        writeln!(
            f,
            "{}\n\n{}\n{}",
            kernel.title(),
            kernel.registers(),
            self.facts()
        )?;
        self.write_findings(f)?;
        write!(f, "{}", self.results())?;
        self.made_up.iter().try_for_each(|own| own.write_assumed(f))
    }
}

#[derive(Serialize)]
pub struct WaveListing<'a> {
    shaders: Vec<FunctionListing<'a>>,
    #[serde(skip)]
    offsets: bool,
}

#[derive(Serialize)]
struct FunctionListing<'a> {
    name: &'a str,
    instructions: Vec<Site>,
}

impl<'a> WaveListing<'a> {
    pub fn new(
        object: &Object,
        functions: impl Iterator<Item = &'a Function>,
        offsets: bool,
    ) -> Self {
        let shaders = functions.map(|function| {
            let sites = object
                .listing(function)
                .into_iter()
                .map(|(offset, instruction)| Site {
                    offset: Bytes(offset),
                    instruction,
                });
            FunctionListing {
                name: &function.name,
                instructions: sites.collect(),
            }
        });
        Self {
            shaders: shaders.collect(),
            offsets,
        }
    }
}

impl fmt::Display for WaveListing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for function in &self.shaders {
            if self.shaders.len() > 1 {
                writeln!(f, "// {}", function.name)?;
            }
            for site in &function.instructions {
                match self.offsets {
                    true => writeln!(f, "{site}")?,
                    false => writeln!(f, "{}", site.instruction)?,
                }
            }
        }
        Ok(())
    }
}
