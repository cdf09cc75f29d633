//! What `eusim inspect` finds without running a shader.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use eusim_core::layout::{Field, FieldKind, Layout};
use eusim_core::size::{Bytes, Grfs};
use eusim_isa::analysis::{Analysis, Entry, SurfaceUse, Usage};
use eusim_isa::container::Shader;
use eusim_isa::container::ze_info::{KernelInfo, MemoryKind};
use eusim_run::record::Kernel;
use serde::Serialize;

use super::listing::Title;
use super::payload::Region;
use super::shader::CodeReport;
use super::text::{Columns, count, list};

#[derive(Serialize)]
pub struct InspectReport {
    shaders: Vec<Inspection>,
}

#[derive(Serialize)]
struct Inspection {
    #[serde(flatten)]
    title: Title,
    #[serde(flatten)]
    code: CodeReport,
    /// What the dispatcher delivers, if the dispatch state is known.
    payload_bytes: Option<Bytes>,
    /// What a zebin's metadata declares. Everything else comes from the code.
    declared: Option<Declared>,
}

#[derive(Serialize)]
struct Declared {
    grfs: Grfs,
    slm: Bytes,
    barriers: u32,
    scratch: u64,
    surfaces: BTreeMap<u8, String>,
}

impl InspectReport {
    pub fn of_kernels(kernels: &[Arc<Kernel>]) -> Self {
        let shaders = kernels.iter().map(|kernel| Inspection {
            title: Title::of_kernel(kernel),
            code: CodeReport::of_kernel(kernel),
            payload_bytes: Some(kernel.layout.size()),
            declared: kernel.info.as_ref().map(Declared::new),
        });
        Self {
            shaders: shaders.collect(),
        }
    }

    pub(super) fn code(&self) -> impl Iterator<Item = &CodeReport> {
        self.shaders.iter().map(|shader| &shader.code)
    }

    /// A shader's layout, where it is given, names its payload.
    pub fn new(shaders: &[(Shader, Option<Layout>)]) -> Self {
        let shaders = shaders
            .iter()
            .map(|(shader, layout)| Inspection::new(shader, layout.as_ref()));
        Self {
            shaders: shaders.collect(),
        }
    }
}

impl Inspection {
    fn new(shader: &Shader, layout: Option<&Layout>) -> Self {
        let (program, info) = (&shader.program, shader.info.as_ref());
        let generation = program.isa.generation;
        let declared = info.map(|info| Region::declared(generation, info));
        let entry = entry(shader, layout, declared.as_deref().unwrap_or_default());
        let analysis = Analysis::new(program, &entry);
        let payload = match layout {
            Some(layout) => Region::of_dispatch(layout, &entry.loaded, info),
            None => {
                let rest =
                    declared.unwrap_or_else(|| Region::inputs(generation, &analysis.pressure));
                std::iter::once(Region::header(shader))
                    .chain(rest)
                    .collect()
            }
        };
        Self {
            title: Title::of(shader),
            code: CodeReport::new(program, analysis, &payload),
            payload_bytes: layout.map(Layout::size),
            declared: info.map(Declared::new),
        }
    }

    fn memory(&self) -> String {
        let usage = &self.code.usage;
        let declared = self.declared.as_ref();
        let mut lines = Vec::new();
        for (index, &used) in &usage.surfaces {
            let name = declared.and_then(|declared| declared.surfaces.get(index));
            let name = name.map_or_else(String::new, |name| format!(" ({name})"));
            lines.push(format!("surface {index}{name}: {}", accesses(used)));
        }
        for (name, used) in [
            ("computed surfaces", usage.computed_surfaces),
            ("by address", usage.stateless),
            ("SLM", usage.slm),
        ] {
            lines.extend(used.map(|used| format!("{name}: {}", accesses(used))));
        }
        if lines.is_empty() {
            "none".to_owned()
        } else {
            lines.join("\n")
        }
    }
}

fn entry(shader: &Shader, layout: Option<&Layout>, declared: &[Region]) -> Entry {
    let loaded = declared.iter().filter(|block| block.loaded);
    let mut entry = Entry {
        loaded: loaded.map(|block| block.bytes.clone()).collect(),
        ..Entry::default()
    };
    let Some(layout) = layout else {
        return entry;
    };
    entry.delivered = Entry::of_layout(entry.start, layout).delivered;
    // Where the walker makes the local IDs, a driver skips the code that loads them.
    let is_local_id = |field: &Field| matches!(field.kind, FieldKind::LocalId(_));
    if let Some(info) = &shader.info
        && layout.fields.iter().any(is_local_id)
        && let Some(start) = shader
            .program
            .index_at(info.execution_env.offset_to_skip_per_thread_data_load)
    {
        entry.start = start;
        for bytes in &mut entry.loaded {
            bytes.start = layout
                .first_free
                .bytes(layout.generation)
                .clamp(bytes.start, bytes.end);
        }
    }
    entry
}

fn accesses(used: SurfaceUse) -> String {
    let kinds = [
        (used.read, "read"),
        (used.written, "written"),
        (used.atomic, "atomics"),
    ];
    list(
        kinds
            .into_iter()
            .filter_map(|(happens, name)| happens.then_some(name)),
    )
}

impl Declared {
    fn new(info: &KernelInfo) -> Self {
        let scratch = info
            .per_thread_memory_buffers
            .iter()
            .filter(|buffer| buffer.kind == MemoryKind::Scratch);
        let surfaces = info.binding_table_indices.iter();
        Self {
            grfs: info.execution_env.grf_count,
            slm: info.execution_env.slm_size,
            barriers: info.execution_env.barrier_count,
            scratch: scratch.map(|buffer| u64::from(buffer.size.0)).sum(),
            surfaces: surfaces
                .map(|entry| (entry.bti_value, info.argument_name(entry.arg_index)))
                .collect(),
        }
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Usage {
            instructions,
            registers,
            register_extent,
            messages,
            header_dwords,
            system_values,
            ..
        } = &self.code.usage;
        let mut facts = Columns::new();
        let instructions = count(*instructions, "instruction");
        let registers = count(registers.0, "register");
        facts.fact(
            "Code",
            format!(
                "{instructions}, naming {registers} below g{}",
                register_extent.0
            ),
        );
        self.code.describe_pressure(
            self.declared.as_ref().map(|declared| declared.grfs),
            &mut facts,
        );
        facts.fact("Spills", list(self.code.spills()));
        facts.fact("Memory", self.memory());
        let counted = |(kind, number)| format!("{number} {kind}");
        facts.fact("Messages", list(messages.iter().map(counted)));
        let header = header_dwords.iter().map(|dword| format!("g0.{dword}"));
        facts.fact(
            "System values",
            list(header.chain(system_values.iter().map(|&name| name.to_owned()))),
        );
        if let Some(declared) = &self.declared {
            let slm = count(declared.slm.0, "byte");
            let barriers = count(declared.barriers, "barrier");
            let scratch = count(declared.scratch, "byte");
            facts.fact(
                "Declared",
                format!("{slm} of SLM, {barriers}, {scratch} of scratch"),
            );
        }
        write!(f, "{}\n\n{}\n{facts}", self.title, self.code.payload)
    }
}

impl fmt::Display for InspectReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shaders: Vec<_> = self.shaders.iter().map(Inspection::to_string).collect();
        f.write_str(&shaders.join("\n"))
    }
}
