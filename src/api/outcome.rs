//! What a run gives a program.

use std::sync::Arc;

use eusim_run::record::{Buffers, Printed, Profile};
use eusim_run::{Record, amd};

use crate::Element;

/// A run that has reached its end.
#[derive(Clone, Debug)]
pub struct Outcome {
    buffers: Arc<Buffers>,
    counters: Vec<Counters>,
    findings: Vec<Finding>,
    printed: Printed,
    has_passed: bool,
}

impl Outcome {
    pub(crate) fn new(record: Record) -> Self {
        Self {
            counters: record.profiles.iter().filter_map(Counters::new).collect(),
            findings: record.findings.iter().map(Finding::new).collect(),
            has_passed: record.passed(),
            buffers: Arc::new(record.buffers),
            printed: record.printed,
        }
    }

    pub(crate) fn of_waves(record: amd::Record) -> Self {
        let (code, counters) = (&record.code, &record.counters);
        Self {
            counters: vec![Counters {
                kernel: code.kernel.name.clone(),
                simd: code.layout.lanes,
                payload_bytes: code.layout.size(),
                peak_registers: code.costs.peak_vgprs.live,
                threads: counters.waves,
                invocations: counters.invocations,
                instructions: counters.instructions,
                cycles: None,
                bytes_read: counters.bytes_read,
                bytes_written: counters.bytes_written,
            }],
            findings: record.findings.iter().map(Finding::new).collect(),
            has_passed: record.failure().is_none(),
            buffers: Arc::new(record.buffers),
            printed: Printed::default(),
        }
    }

    /// The cost of a scenario's shader, or of each width of a fragment shader: there is always one.
    /// For a capture, the cost of each kernel in the chosen dispatch, or else over all dispatches.
    pub fn counters(&self) -> &[Counters] {
        &self.counters
    }

    /// A scenario's buffers; or those that the GPU wrote in a capture, each named `HANDLE-ADDRESS`.
    pub fn buffer_names(&self) -> impl Iterator<Item = &str> {
        self.buffers.names()
    }

    /// What a buffer holds at the end, if there is one of that name and it holds whole elements.
    pub fn buffer<T: Element>(&self, name: &str) -> Option<Vec<T>> {
        let bytes = self.buffers.get(name)?;
        (bytes.len().is_multiple_of(size_of::<T>())).then(|| bytemuck::pod_collect_to_vec(&bytes))
    }

    /// What a zebin's kernel wrote with `printf`.
    pub fn printed(&self) -> &str {
        &self.printed.text
    }

    /// The faults that a checked run found.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// There is no finding, and all that the scenario expects has held.
    pub fn passed(&self) -> bool {
        self.has_passed
    }
}

/// What a dispatch cost.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// The kernel's name, which is empty where its file gives none.
    pub kernel: String,
    /// The lanes in each thread.
    pub simd: u32,
    /// What the dispatcher delivers to each thread.
    pub payload_bytes: u32,
    /// The most registers that are live at once, in the platform's own size. On AMD's GPUs, VGPRs.
    pub peak_registers: u32,
    /// Hardware threads.
    pub threads: u64,
    /// The lanes that had work of their own.
    pub invocations: u64,
    /// The instructions that threads executed, each counted once whatever its width.
    pub instructions: u64,
    /// The cycles, unless the run was functional or the GPU is AMD's.
    pub cycles: Option<u64>,
    /// The bytes that messages read from memory.
    pub bytes_read: u64,
    /// The bytes that messages wrote to memory.
    pub bytes_written: u64,
}

impl Counters {
    fn new(Profile { kernel, sum, .. }: &Profile) -> Option<Self> {
        let (layout, counters) = (&kernel.layout, sum.as_ref()?);
        let pressure = kernel.analysis().pressure;
        Some(Self {
            kernel: kernel.name.clone(),
            simd: layout.simd.lanes(),
            payload_bytes: layout.size().0,
            peak_registers: pressure.peak.live.0,
            threads: counters.threads,
            invocations: counters.invocations,
            instructions: counters.instructions(),
            cycles: counters.timing.map(|timing| timing.cycles),
            bytes_read: counters.memory.bytes_read,
            bytes_written: counters.memory.bytes_written,
        })
    }
}

/// A fault of the shader or of its state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The name of the kernel that has it. Empty for a fault of the whole dispatch.
    pub kernel: String,
    /// The kind of fault, which keeps its name in every release.
    pub code: &'static str,
    /// What went wrong.
    pub message: String,
    /// The instruction's offset, in bytes. A fault of the state alone has none.
    pub offset: Option<u32>,
    /// The payload field that is at fault.
    pub field: Option<String>,
    /// The likely mend.
    pub help: String,
}

impl Finding {
    fn new(finding: &eusim_core::finding::Finding) -> Self {
        Self {
            kernel: finding.kernel.clone(),
            code: finding.code,
            message: finding.message.clone(),
            offset: finding.offset.map(|offset| offset.0),
            field: finding.field.clone(),
            help: finding.help.clone(),
        }
    }
}

/// Why a run has no outcome. It prints as the file, the place and the cause.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: String,
    findings: Vec<Finding>,
}

impl Error {
    pub(crate) fn new(error: eusim_run::Error) -> Self {
        let findings = match &error {
            eusim_run::Error::Run { findings, .. } => &findings[..],
            _ => &[],
        };
        Self {
            message: error.to_string(),
            findings: findings.iter().map(Finding::new).collect(),
        }
    }

    /// What a checked run had found when it stopped, which is often why it did.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}
