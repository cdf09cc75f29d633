//! The choices that apply to an input.

use eusim_core::layout::Layout;
use eusim_core::machine::{Allocation, Machine};
use eusim_core::size::Grfs;
use eusim_core::state::{PayloadState, SimdWidth, Stage};
use eusim_rebind::{Choices, PushBy};
use itertools::{Itertools, iproduct};

use super::choice::{Choice, Compilation, Rebinding};
use super::result::{KernelCosts, Run};
use crate::input::Input;
use crate::scenario::Chosen;

/// Of more amounts to push than this, this many are taken, evenly spaced.
const MOST_AMOUNTS: u32 = 8;
/// Beside the costliest stage, any that takes this share of the time is rebound.
const LEAST_STAGE_SHARE: f64 = 0.25;
/// Makes Mesa compile SIMD32 beside the other widths, even where it expects no gain.
pub(super) const MESA_SIMD32: &str = "do32";
/// Keeps IGC from scheduling before it allocates registers, which lowers the pressure.
pub(super) const IGC_LATE_SCHEDULING: &str = "-cl-intel-no-prera-scheduling";

#[derive(Clone, Copy, PartialEq)]
enum Compiler {
    Mesa,
    Igc,
}

/// What the user has fixed, and what the input leaves open.
pub(super) struct Space {
    machine: Machine,
    /// The user's `--set`, as keys and values.
    fixed: Vec<(String, String)>,
    /// The input's own `[rebind]`, whose keys are fixed too.
    rebind: Option<Choices>,
    compiler: Option<Compiler>,
    /// The compiler's options in the input itself.
    options: Option<String>,
    pub is_scenario: bool,
    is_capture: bool,
    layouts: Vec<String>,
}

/// The values that the keys of `[rebind]` can take for one stage of one compilation.
pub(super) struct Axes {
    /// The least rebinding, which drops unread fields if there are any.
    pub least: Rebinding,
    /// Numbers of registers of constants to push, the most first.
    pub push: Vec<u32>,
    pub may_push_by_use: bool,
    /// Whether the kernel's prologue loads pushed data itself.
    pub has_prologue: bool,
    pub inputs: Vec<u32>,
    /// Other allocations, the smallest first, and the largest that costs the EU no thread.
    pub registers: Vec<u32>,
    pub free_registers: u32,
    pub layouts: Vec<String>,
}

impl Space {
    pub fn new(input: &Input, settings: &[String], layouts: Vec<String>) -> Self {
        let fixed = settings.iter().filter_map(|own| own.split_once('='));
        let fixed = fixed.map(|(key, value)| (key.trim().to_owned(), value.trim().to_owned()));
        let (rebind, compiler, options) = match input {
            Input::Scenario(scenario) => {
                let source = scenario.shaders.first().filter(|own| own.is_from_source);
                let compiler = source.map(|own| match own.shader.info {
                    Some(_) => Compiler::Igc,
                    None => Compiler::Mesa,
                });
                let schema = &scenario.schema;
                (&schema.rebind, compiler, schema.shader.options.clone())
            }
            Input::Replay(replay) => {
                let program = replay.program.as_ref();
                let options = program.and_then(|own| own.options.clone());
                (
                    &replay.settings.rebind,
                    program.map(|_| Compiler::Mesa),
                    options,
                )
            }
        };
        let is_scenario = matches!(input, Input::Scenario(_));
        Self {
            machine: input.machine().clone(),
            fixed: fixed.collect(),
            rebind: rebind.clone(),
            compiler,
            options,
            is_scenario,
            is_capture: !is_scenario && compiler.is_none(),
            layouts,
        }
    }

    /// Whether each of [`Self::compilations`] can be had. A file of machine code may lack a width.
    pub fn knows_widths(&self) -> bool {
        self.compiler.is_some() || self.is_capture
    }

    pub fn has_layouts(&self) -> bool {
        !self.layouts.is_empty()
    }

    fn is_open(&self, key: &str) -> bool {
        self.fixed.iter().all(|(own, _)| own != key)
    }

    /// The settings of a choice. The stage is named where another would be rebound too, or where
    /// nothing else would turn rebinding on.
    pub fn settings(&self, choice: &Choice) -> Vec<String> {
        let mut settings = choice.compilation.settings();
        if let Some(rebinding) = &choice.rebinding {
            let own = rebinding.settings();
            let has_stages = !self.is_scenario && rebinding.stage != Stage::Cs;
            if self.rebind.is_none() && (has_stages || own.is_empty()) {
                settings.push(format!("rebind.stage={}", rebinding.stage));
            }
            settings.extend(own);
        }
        settings
    }

    /// Each width of a scenario that has several, or else the input as it is.
    pub fn baselines(&self, input: &Input) -> Vec<Compilation> {
        let shaders = match input {
            Input::Scenario(scenario) if scenario.shaders.len() > 1 => &scenario.shaders,
            _ => return vec![Compilation::default()],
        };
        let shape = |own: &Chosen| (own.shader.simd.map(SimdWidth::lanes), own.polygons());
        let shapes = Vec::from_iter(shaders.iter().map(shape));
        let each = shapes.iter().enumerate().map(|(place, own)| {
            let alike = |all: &[_]| all.iter().filter(|other| *other == own).count();
            let shares_lanes = shapes.iter().any(|other| other.0 == own.0 && other != own);
            Compilation {
                simd: own.0.filter(|_| self.is_open("shader.simd")),
                polygons: shares_lanes.then_some(own.1),
                index: (alike(&shapes) > 1).then(|| alike(&shapes[..place])),
                ..Compilation::default()
            }
        });
        each.collect()
    }

    /// The lanes and polygons that a thread of `stage` can have, as far as the user leaves them open.
    fn shapes(&self, stage: Stage) -> Vec<(u32, u32)> {
        let generation = self.machine.isa.generation;
        let exists = |&(lanes, polygons): &(u32, u32)| {
            let simd = SimdWidth::from_lanes(lanes).expect("these are widths");
            let mut payload = PayloadState::plain(generation, stage, simd);
            match &mut payload {
                PayloadState::Fs(fragment) => fragment.polygons = polygons,
                _ if polygons > 1 => return false,
                _ => {}
            }
            Layout::new(generation, &payload).is_ok()
        };
        let allows = |key: &str, value: u32| {
            let given = self.fixed.iter().rfind(|(own, _)| own == key);
            given.is_none_or(|(_, own)| own.parse() == Ok(value))
        };
        let all = iproduct!([1, 2, 4], [32, 16, 8]).map(|(polygons, lanes)| (lanes, polygons));
        let all = all.filter(exists).filter(|&(lanes, polygons)| {
            allows("shader.simd", lanes) && allows("shader.polygons", polygons)
        });
        all.collect()
    }

    /// The other widths, and with source the compiler's other choices.
    pub fn compilations(&self, baseline: &Run) -> Vec<Compilation> {
        let has_widths = |own: &&KernelCosts| matches!(own.stage, Stage::Fs | Stage::Cs);
        let kernels = Vec::from_iter(baseline.kernels.iter().filter(has_widths));
        let Some(&first) = kernels.first() else {
            return Vec::new();
        };
        let compiled = Vec::from_iter(kernels.iter().map(|own| (own.simd, own.polygons)));
        let mut shapes = self.shapes(first.stage);
        shapes.retain(|shape| !self.is_capture || compiled.contains(shape));
        let width = |&(lanes, polygons): &(u32, u32)| Compilation {
            simd: self.is_open("shader.simd").then_some(lanes),
            polygons: Some(polygons).filter(|&own| {
                let is_needed = own > 1 || compiled.iter().any(|shape| shape.1 > 1);
                is_needed && self.is_open("shader.polygons")
            }),
            ..Compilation::default()
        };
        let others = shapes.iter().filter(|&&shape| compiled != [shape]);
        let mut all = Vec::from_iter(others.map(width));

        let with_option = |word: &str, separator: &str| Compilation {
            options: Some(
                self.options
                    .iter()
                    .map(String::as_str)
                    .chain([word])
                    .join(separator),
            ),
            ..Compilation::default()
        };
        let takes_options = self.is_open("shader.options");
        match self.compiler {
            // A scenario would run each of the widths by itself.
            Some(Compiler::Mesa) if first.stage == Stage::Fs && !self.is_scenario => {
                let is_open = self.is_open("shader.simd") && self.is_open("shader.polygons");
                if takes_options && is_open && !compiled.contains(&(32, 1)) {
                    all.push(with_option(MESA_SIMD32, ","));
                }
            }
            Some(Compiler::Igc) => {
                let has_large = self.machine.eu.allocation(Grfs(256)).is_some();
                if has_large && self.is_open("shader.large_grf") {
                    all.extend(shapes.iter().map(|shape| Compilation {
                        large_grf: Some(first.thread_registers < 256),
                        ..width(shape)
                    }));
                }
                all.extend(takes_options.then(|| with_option(IGC_LATE_SCHEDULING, " ")));
            }
            _ => {}
        }
        all.retain(|own| *own != Compilation::default());
        all
    }

    /// The stages that are worth rebinding, the costliest first.
    pub fn stages(&self, baseline: &Run) -> Vec<Stage> {
        let time = |&stage: &Stage| {
            baseline
                .of_stage(stage)
                .map(|own| own.own_cycles)
                .sum::<u64>()
        };
        let stages = baseline.kernels.iter().map(|own| own.stage).unique();
        let stages = stages.filter(|&own| self.rebind.iter().all(|fixed| fixed.applies_to(own)));
        let stages = stages.sorted_by_key(|own| std::cmp::Reverse(time(own)));
        let least = LEAST_STAGE_SHARE * baseline.cycles as f64;
        let costly = stages.enumerate().filter(|(place, own)| {
            // The input's own `[rebind]` already says which stages are rebound.
            *place == 0 || self.rebind.is_none() && time(own) as f64 >= least
        });
        costly.map(|(_, own)| own).collect()
    }

    /// The rebinding that drops unread fields, unless the user has decided that.
    pub fn dropping(&self, stage: Stage) -> Rebinding {
        let is_given = self.rebind.as_ref().is_some_and(|own| own.drop_unread);
        Rebinding {
            drop_unread: self.is_open("rebind.drop_unread") && !is_given,
            ..Rebinding::afresh(stage)
        }
    }

    /// `kernels` are those of the stage, under the rebinding `least`.
    pub fn axes(&self, least: Rebinding, kernels: &[&KernelCosts]) -> Axes {
        let own = self.rebind.clone().unwrap_or_default();
        let register = self.machine.isa.generation.grf_size().0;
        let most = |figure: &dyn Fn(&KernelCosts) -> u32, key: &str, is_given: bool| {
            let most = kernels.iter().map(|own| figure(own)).max();
            most.filter(|_| self.is_open(key) && !is_given).unwrap_or(0)
        };
        let constants = most(
            &|own| own.payload.constants + own.payload.loaded.div_ceil(register),
            "rebind.push",
            own.push.is_some(),
        );
        let inputs = match least.stage {
            Stage::Tes | Stage::Gs => most(
                &|own| own.payload.inputs,
                "rebind.inputs",
                own.inputs.is_some(),
            ),
            _ => 0,
        };
        let registers = most(
            &|own| own.thread_registers,
            "rebind.registers",
            own.registers.is_some(),
        );
        let has_spills = kernels.iter().any(|own| own.spills > 0);
        let (registers, free_registers) = self.allocations(least.stage, registers, has_spills);
        Axes {
            push: amounts_below(constants),
            has_prologue: kernels.iter().any(|own| own.payload.loaded > 0),
            may_push_by_use: self.is_open("rebind.push_by") && own.push_by == PushBy::Place,
            // Attributes are read in pairs.
            inputs: Vec::from_iter(amounts_below(inputs.div_ceil(2)).iter().map(|own| 2 * own)),
            registers,
            free_registers,
            layouts: match self.is_open("rebind.layout") && own.layout.is_none() {
                true => self.layouts.clone(),
                false => Vec::new(),
            },
            least,
        }
    }

    /// The largest allocation for each number of threads, down to the first with fewer than `own`
    /// registers allow, or for code that spills, to the last. Before Xe3, only a compute kernel has the large-register mode.
    fn allocations(&self, stage: Stage, own: u32, has_spills: bool) -> (Vec<u32>, u32) {
        let (eu, caps) = (&self.machine.eu, self.machine.isa.generation.caps());
        let has_choice = own > 0 && (caps.has_variable_grfs || stage == Stage::Cs);
        let Some(own) = eu.allocation(Grfs(own)).filter(|_| has_choice) else {
            return (Vec::new(), own);
        };
        let classes = eu.allocations.chunk_by(|a, b| a.threads == b.threads);
        let (free, costly): (Vec<&Allocation>, Vec<_>) =
            (classes.flat_map(<[_]>::last)).partition(|other| other.threads >= own.threads);
        let all = free
            .iter()
            .chain(costly.iter().take(if has_spills { usize::MAX } else { 1 }))
            .filter(|other| other.grfs != own.grfs);
        let most_free = free.last().map_or(own.grfs, |other| other.grfs);
        (all.map(|other| other.grfs.0).collect(), most_free.0)
    }
}

/// The numbers below `count`, the largest first.
fn amounts_below(count: u32) -> Vec<u32> {
    let steps = count.min(MOST_AMOUNTS);
    (0..steps).rev().map(|step| step * count / steps).collect()
}

impl Axes {
    /// Every combination of the values, the simplest first.
    pub fn grid(&self) -> Vec<Rebinding> {
        fn optional<T: Clone>(values: &[T]) -> Vec<Option<T>> {
            [None]
                .into_iter()
                .chain(values.iter().cloned().map(Some))
                .collect()
        }
        let all = iproduct!(
            optional(&self.layouts),
            optional(&self.registers),
            optional(&self.inputs),
            [false, true],
            optional(&self.push)
        );
        let all =
            all.filter(|&(.., by_use, push)| !by_use || self.may_push_by_use && push > Some(0));
        let all = all.map(
            |(layout, registers, inputs, pushes_by_use, push)| Rebinding {
                layout,
                registers,
                inputs,
                pushes_by_use,
                push,
                ..self.least.clone()
            },
        );
        let afresh = Rebinding::afresh(self.least.stage);
        [afresh].into_iter().chain(all).dedup().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_amounts_are_thinned_and_still_reach_zero() {
        assert_eq!(amounts_below(0), [0; 0]);
        assert_eq!(amounts_below(3), [2, 1, 0]);
        assert_eq!(amounts_below(20), [17, 15, 12, 10, 7, 5, 2, 0]);
    }
}
