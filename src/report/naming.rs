//! The names that a driver's kernel has beside the `name` by which results know it.
//!
//! | JSON key | Holds |
//! |---|---|
//! | `id` | The stage and the code's checksum, such as `fs-8df2367b` |
//! | `name` | The function's name on Intel's runtime, or else the ID. Findings, sweeps and `--stalls` use it. |
//! | `label`; `program`, `module`, `entry_point` | The label, and its parts |
//! | `source_hash`, `assembly_hash` | Mesa's `src_hash`, and the file's name for `INTEL_SHADER_ASM_READ_PATH` |
//! | `origin` | `program`, `generated` or `driver` |

use eusim_run::record::{Identity, Kernel, KernelOrigin};
use serde::Serialize;

use super::text::list;

#[derive(Clone, Serialize)]
pub struct Naming {
    /// What the terminal and the page call the kernel.
    pub label: String,
    pub id: String,
    origin: KernelOrigin,
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    module: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry_point: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_hash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    assembly_hash: Option<String>,
    #[serde(skip)]
    pub heading: String,
}

impl Naming {
    /// Gives `None` for a scenario's kernel, which has only its name.
    pub fn new(kernel: &Kernel) -> Option<Self> {
        let Identity {
            origin,
            label,
            module,
            entry_point,
            source_hash,
            assembly_hash,
        } = kernel.identity.clone();
        Some(Self {
            label: kernel.label(),
            id: kernel.id.clone()?,
            origin,
            program: label.filter(|_| origin == KernelOrigin::Program),
            module,
            entry_point,
            source_hash,
            assembly_hash,
            heading: kernel.heading(),
        })
    }

    /// What Mesa calls the kernel, if it is known to be Mesa's.
    pub fn in_mesa(&self) -> Option<String> {
        let assembly = format!("assembly {}", self.assembly_hash.as_ref()?);
        let entry = self.entry_point.iter();
        let entry = entry.map(|own| format!("entry point {}", own.escape_debug()));
        let source = self.source_hash.iter().map(|own| format!("src_hash {own}"));
        let names = list([self.id.clone()].into_iter().chain(entry).chain(source));
        Some(format!("{names}\n{assembly}"))
    }
}
