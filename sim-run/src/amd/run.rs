//! Runs a scenario on an AMD GPU, and keeps what came of it.

use std::sync::Arc;

use eusim_amd::{
    BUFFERS, Costs, Counters, Descriptor, Fault, Kernel, Launch, Layout, Occupancy, Outcome,
    Target, Value,
};
use eusim_core::finding::Finding;
use eusim_data::Expectation;
use eusim_dispatch::Progress;
use eusim_units::{Memory, PAGE};

use super::arguments::{Places, encode};
use super::{Scenario, chosen};
use crate::bare::Assumed;
use crate::error::{Cause, Error, Locate, Result, ensure};
use crate::record::{Buffers, Placed, Stop, StopKind, failure};
use crate::simulator::{Mode, Plan};
use crate::submit::{Filled, Grid};

/// What is known of a kernel without its run.
pub struct Code {
    pub target: Target,
    pub kernel: Kernel,
    pub descriptor: Descriptor,
    pub layout: Layout,
    pub costs: Costs,
    /// For the run's workgroups, or without a run for the largest that the kernel allows.
    pub occupancy: Occupancy,
}

pub struct Record {
    pub code: Code,
    pub is_checked: bool,
    pub counters: Counters,
    /// The bytes of LDS that each workgroup had.
    pub lds: u32,
    pub findings: Vec<Finding>,
    pub advice: Vec<Finding>,
    pub expectations: Vec<Expectation>,
    pub buffers: Buffers,
    pub assumed: Option<Assumed>,
    pub stopped: Option<Stop>,
}

impl Record {
    /// The first reason why the run has not passed, in words.
    pub fn failure(&self) -> Option<String> {
        failure(&self.findings, &self.expectations)
    }
}

fn dwords(arguments: &[Value]) -> u32 {
    let each = arguments.iter().map(|own| match own {
        Value::Bytes(bytes) => bytes.len().div_ceil(4) as u32,
        Value::Local(_) => 1,
    });
    each.sum()
}

/// libclc takes the hidden arguments' second dword for the global offset, as Mesa lays them out.
fn libclc_advice(kernel: &Kernel, outcome: &Outcome) -> Option<Finding> {
    let reads = |name: &str| outcome.hidden_read.iter().any(|own| own == name);
    let is_misled = kernel.metadata.language == "OpenCL C"
        && reads("hidden_block_count_y")
        && !reads("hidden_global_offset_x")
        && !reads("hidden_group_size_x");
    is_misled.then(|| {
        let message = "the kernel reads hidden_block_count_y and no global offset; libclc takes the one for the other, so `get_global_id` would be off";
        let help = "link rocm-device-libs, or give `--set arguments.hidden_block_count_y=0` and the same for z";
        Finding::new("hidden-arguments", message, help).in_kernel(&kernel.name)
    })
}

impl Scenario {
    fn places(&self) -> Places {
        let mut next = BUFFERS;
        let places = self.buffers.iter().map(|(name, buffer)| {
            let (address, size) = (next, buffer.size);
            next += (size + PAGE as u64).next_multiple_of(PAGE as u64);
            (name.clone(), Placed { address, size })
        });
        places.collect()
    }

    fn code(
        &self,
        kernel: &Kernel,
        descriptor: Descriptor,
        (items, lds): (u32, u32),
    ) -> Result<Code> {
        let (target, costs) = (
            self.object.target,
            Costs::new(&self.object, kernel, &descriptor)?,
        );
        Ok(Code {
            target,
            kernel: kernel.clone(),
            layout: Layout::new(&descriptor),
            occupancy: Occupancy::new(target, &descriptor, [costs.sgprs, costs.vgprs], items, lds),
            descriptor,
            costs,
        })
    }

    /// Describes one of the object's kernels, with `words` after the scenario's own.
    pub fn inspect(&self, kernel: &Kernel, words: &str) -> Result<Code, Error> {
        let inspect = || {
            let arguments = kernel
                .is_shader
                .then(|| self.arguments(kernel, &self.places()))
                .transpose()?;
            let (mut descriptor, _) =
                self.descriptors(kernel, dwords(&arguments.unwrap_or_default()))?;
            descriptor.change(self.object.target, words)?;
            let group = (
                kernel.metadata.most_items.unwrap_or(1024).min(1024),
                descriptor.group_segment_size,
            );
            self.code(kernel, descriptor, group)
        };
        inspect().map_err(|cause| Error::input(&self.path, cause))
    }

    /// There are no cycles in any mode. A run that stops early still has a record, which says why.
    pub fn run(&self, plan: &Plan) -> Result<Record, Error> {
        self.launch(plan)
            .map_err(|cause| Error::input(&self.path, cause))
    }

    /// Runs the scenario, and takes a run that stops early for an error.
    pub fn run_to_end(&self, plan: &Plan) -> Result<Record, Error> {
        let record = self.run(plan)?;
        match record.stopped {
            Some(cause) => Err(Error::Run {
                file: self.path.clone(),
                cause,
                findings: record.findings,
            }),
            None => Ok(record),
        }
    }

    /// Each buffer's name, whether it holds floats, and the scenario's expectation of it.
    pub(crate) fn outputs(
        &self,
    ) -> impl Iterator<Item = (&String, bool, Option<&crate::scenario::schema::Array>)> {
        (self.buffers.iter())
            .map(|(name, own)| (name, own.element.is_float(), self.schema.expect.get(name)))
    }

    fn launch(&self, plan: &Plan) -> Result<Record> {
        let (schema, places, mut memory) = (&self.schema, self.places(), Memory::default());
        let (kernel, is_checked) = (
            chosen(&self.object, &schema.shader)?,
            plan.options.mode == Mode::Checked,
        );
        ensure!(
            !kernel.uses_printf,
            NotModelled,
            "`printf` is not modelled on {}",
            self.object.target
        );
        let work = schema
            .work
            .as_ref()
            .ok_or(Cause::MissingKey("work", String::new()))?;
        let grid = Grid::new(work, kernel.metadata.required_size)?;
        let grid = eusim_amd::Grid {
            dimensions: grid.dimensions,
            groups: grid.groups(),
            local: grid.local,
            offset: grid.offset,
        };
        let (items, most) = (grid.items(), kernel.metadata.most_items.unwrap_or(u32::MAX));
        ensure!(
            items <= most,
            "`work.local` makes {items} work-items, and the kernel was compiled for at most {most}; give it `reqd_work_group_size`"
        );
        for (name, buffer) in &self.buffers {
            let contents = Filled::new(
                &|datum| encode(datum, None, &places),
                buffer,
                schema.buffers.get(name),
            );
            memory.reserve_untracked(
                places[name].address,
                buffer.size,
                Arc::new(contents.at_key("buffers", name)?),
            );
        }
        let arguments = self.arguments(kernel, &places)?;
        let (descriptor, assumed) = self.descriptors(kernel, dwords(&arguments))?;
        let groups = grid
            .groups
            .iter()
            .try_fold(1u64, |all, &own| all.checked_mul(own.into()));
        let progress = |ended_groups, instructions| {
            let progress = Progress {
                instructions,
                ended_groups,
                groups,
                ..Progress::default()
            };
            plan.monitor.iter().for_each(|own| own.advanced(progress));
        };
        plan.monitor
            .iter()
            .for_each(|own| own.started(&kernel.name));
        let launch = Launch {
            object: &self.object,
            kernel,
            descriptor: &descriptor,
            assumed: assumed.as_ref(),
            grid,
            arguments: &arguments,
            externals: &self.externals(&places)?,
            seed: schema.seed,
            instruction_limit: schema
                .instruction_limit
                .unwrap_or(eusim_dispatch::Options::default().instruction_limit),
            is_checked,
            progress: &progress,
        };
        let outcome = launch.run(&mut memory)?;
        let buffers = Buffers::new(memory, places);
        let expected = self.expected.iter().filter(|_| outcome.stop.is_none());
        let expectations =
            expected.map(|(name, own)| own.compare(name, 0, &mut buffers.pages(name)));
        let advice = libclc_advice(kernel, &outcome)
            .filter(|_| !schema.arguments.contains_key("hidden_block_count_y"));
        Ok(Record {
            expectations: expectations.collect::<Result<_, _>>()?,
            code: self.code(kernel, descriptor, (items, outcome.lds))?,
            is_checked,
            counters: outcome.counters,
            lds: outcome.lds,
            findings: outcome.findings,
            advice: Vec::from_iter(advice),
            buffers,
            assumed: self.invented.as_ref().map(|own| own.assumed().clone()),
            stopped: outcome.stop.map(|stop| Stop {
                kind: if matches!(stop.fault, Fault::Interrupted) {
                    StopKind::Interrupted
                } else {
                    StopKind::Faulted
                },
                message: stop.to_string(),
                is_unmodelled: matches!(stop.fault, Fault::NotModelled(_)),
            }),
        })
    }
}
