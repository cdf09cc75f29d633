//! What a run gives a program.

use eusim_isa::analysis::Analysis;
use eusim_run::DispatchOutcome;

use crate::Element;

/// A run that has reached its end.
#[derive(Clone, Debug)]
pub struct Outcome {
    whole: eusim_run::Outcome,
    counters: Vec<Counters>,
    findings: Vec<Finding>,
}

impl Outcome {
    pub(crate) fn new(whole: eusim_run::Outcome) -> Self {
        Self {
            counters: whole.dispatches.iter().map(Counters::new).collect(),
            findings: whole.findings.iter().map(Finding::new).collect(),
            whole,
        }
    }

    /// Of the dispatch, or of each width of a fragment shader. There is always one.
    pub fn counters(&self) -> &[Counters] {
        &self.counters
    }

    /// What a buffer holds at the end, if there is one of that name and it holds whole elements.
    pub fn buffer<T: Element>(&self, name: &str) -> Option<Vec<T>> {
        let bytes = self.whole.buffer(name)?;
        (bytes.len().is_multiple_of(size_of::<T>())).then(|| bytemuck::pod_collect_to_vec(&bytes))
    }

    /// What a zebin's kernel wrote with `printf`.
    pub fn printed(&self) -> &str {
        &self.whole.printed.text
    }

    /// Only a checked run has any.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// There is no finding, and all that the scenario expects has held.
    pub fn passed(&self) -> bool {
        self.whole.passed()
    }
}

/// What a dispatch cost.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// The lanes in each thread.
    pub simd: u32,
    /// What the dispatcher delivers to each thread.
    pub payload_bytes: u32,
    /// The most that are live at once, in the platform's own registers.
    pub peak_registers: u32,
    /// Hardware threads.
    pub threads: u64,
    /// The lanes that had work of their own.
    pub invocations: u64,
    /// One for each instruction that a thread executes, whatever its width.
    pub instructions: u64,
    /// Absent from a functional run.
    pub cycles: Option<u64>,
    /// By messages, from memory.
    pub bytes_read: u64,
    /// By messages, to memory.
    pub bytes_written: u64,
}

impl Counters {
    fn new(dispatch: &DispatchOutcome) -> Self {
        let (layout, counters) = (&dispatch.layout, &dispatch.counters);
        let pressure = Analysis::new(&dispatch.shader.program, &dispatch.entry).pressure;
        Self {
            simd: layout.simd.lanes(),
            payload_bytes: layout.size().0,
            peak_registers: pressure.peak.live.0,
            threads: counters.threads,
            invocations: counters.invocations,
            instructions: counters.instructions(),
            cycles: counters.timing.map(|timing| timing.cycles),
            bytes_read: counters.memory.bytes_read,
            bytes_written: counters.memory.bytes_written,
        }
    }
}

/// A fault of the shader or of its state.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind, which keeps its name in every release.
    pub code: &'static str,
    /// What went wrong.
    pub message: String,
    /// Of the instruction, in bytes. A fault of the state alone has none.
    pub offset: Option<u32>,
    /// Of the payload.
    pub field: Option<String>,
    /// The likely mend.
    pub help: String,
}

impl Finding {
    fn new(finding: &eusim_core::finding::Finding) -> Self {
        Self {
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
