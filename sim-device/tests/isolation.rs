//! A dispatch that stands alone does what it does in the whole recording.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use eusim_core::bindless::Bindless;
use eusim_core::counters::Statistics;
use eusim_core::dispatch::{ComputeDispatch, GpuAddress};
use eusim_core::draw::{Draw, Shader};
use eusim_core::machine::Machine;
use eusim_device::{DeviceError, Engine, EngineError, KernelFinder, LoadedKernel, Recorded};
use eusim_dispatch::{Callee, DispatchError, Gpu, Options, Roots};
use eusim_eu::{Fault, Observer};
use eusim_units::Memory;
use eusim_units::timing::Cycle;

/// What one dispatch did.
#[derive(Clone, Debug, PartialEq)]
struct Effect {
    names: Vec<Option<String>>,
    instructions: u64,
    /// The address of each page that the dispatch wrote to, and a checksum of the bits that changed.
    pages: Vec<(GpuAddress, u32)>,
}

/// Runs dispatches functionally, and notes their effects.
struct EffectRecorder {
    machine: Machine,
    /// Whether to fail each compute dispatch after running it.
    fails_at_the_end: bool,
    effects: Vec<Effect>,
}

impl EffectRecorder {
    fn new(machine: &Machine) -> Self {
        Self {
            machine: machine.clone(),
            fails_at_the_end: false,
            effects: Vec::new(),
        }
    }

    /// Calls `run`, which returns a count of instructions, and records its effect. Memory is left
    /// as it was if `run` fails.
    fn watch(
        &mut self,
        memory: &mut Memory,
        kernels: &[Arc<LoadedKernel>],
        run: impl FnOnce(&mut Gpu, &mut Memory) -> Result<u64, DispatchError>,
    ) -> Result<Cycle, DispatchError> {
        let options = Options {
            timed: false,
            ..Options::default()
        };
        let before = Arc::new(std::mem::take(memory));
        let mut after = Memory::over(&before);
        let result = run(&mut Gpu::new(self.machine.clone(), options), &mut after);
        let written = Vec::from_iter(after.written().map(|(at, page)| (at, page.to_vec())));
        drop(after);
        *memory = Arc::into_inner(before).unwrap();
        let instructions = result?;
        let pages = written.into_iter().map(|(address, page)| {
            // A CRC is linear, so whatever both pages hold cancels out.
            let old = crc32fast::hash(&memory.peek_page(address).unwrap());
            memory.write(address, &page).unwrap();
            (address, old ^ crc32fast::hash(&page))
        });
        self.effects.push(Effect {
            names: kernels.iter().map(|kernel| kernel.name.clone()).collect(),
            instructions,
            pages: pages.collect(),
        });
        Ok(0)
    }
}

impl Engine for EffectRecorder {
    fn dispatch(
        &mut self,
        memory: &mut Memory,
        loaded: &Arc<LoadedKernel>,
        state: ComputeDispatch,
    ) -> Result<Cycle, EngineError> {
        let mut known = loaded.with_known_targets(memory);
        loop {
            let result = self.watch(memory, std::slice::from_ref(loaded), |gpu, memory| {
                Ok(gpu
                    .dispatch(memory, &known.kernel, &state, &())?
                    .instructions())
            });
            if self.fails_at_the_end {
                return Err("a fault".into());
            }
            let Err(DispatchError::Fault { fault, .. }) = &result else {
                return Ok(result?);
            };
            let Fault::WildJump(offset) = **fault else {
                return Ok(result?);
            };
            known = (loaded.add_target(&self.machine, memory, offset)).ok_or("a wild jump")?;
        }
    }

    fn spawn(
        &mut self,
        memory: &mut Memory,
        (root, walker): (&Arc<LoadedKernel>, ComputeDispatch),
        state: Bindless,
        find: KernelFinder,
    ) -> Result<Cycle, EngineError> {
        let callees = boxcar::Vec::new();
        let mut load = |memory: &mut Memory, shader: Shader| {
            let callee = callees.push(find(memory, shader.kernel_start).unwrap());
            Ok(Callee {
                shader,
                code: (&callees[callee].kernel, &()),
            })
        };
        let roots = Roots::Walker {
            code: (&root.kernel, &()),
            state: &walker,
        };
        Ok(
            self.watch(memory, std::slice::from_ref(root), |gpu, memory| {
                Ok(gpu.spawn(memory, roots, &state, &mut load)?.instructions())
            })?,
        )
    }

    fn draw(
        &mut self,
        memory: &mut Memory,
        loaded: &[Arc<LoadedKernel>],
        draw: Draw,
    ) -> Result<(Cycle, Statistics), EngineError> {
        let kernels = loaded
            .iter()
            .map(|code| (&code.kernel, &() as &dyn Observer));
        let (kernels, mut statistics) = (Vec::from_iter(kernels), Statistics::default());
        let cycles = self.watch(memory, loaded, |gpu, memory| {
            let counters = gpu.draw(memory, &draw, &kernels)?;
            statistics = counters.statistics;
            Ok(counters.instructions())
        })?;
        Ok((cycles, statistics))
    }
}

fn data(name: &str) -> PathBuf {
    (Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/data")).join(name)
}

fn open(path: &Path) -> Recorded {
    Recorded::open(path).unwrap().unwrap()
}

fn assert_each_dispatch_stands_alone(path: &Path) {
    let machine = open(path).machine().clone();
    let recorder = || EffectRecorder::new(&machine);
    let (mut whole, folder) = (recorder(), tempfile::tempdir().unwrap());
    open(path)
        .replay(machine.clone(), &mut whole, None)
        .unwrap();
    assert!(!whole.effects.is_empty(), "{path:?}");
    for (number, effect) in whole.effects.iter().enumerate() {
        let (mut earlier, expected) = (recorder(), std::slice::from_ref(effect));
        let isolated = open(path).isolate(&mut earlier, number as u64).unwrap();
        assert_eq!(earlier.effects, whole.effects[..number]);
        let replay = || {
            let mut alone = recorder();
            isolated.replay(machine.clone(), &mut alone).unwrap();
            assert_eq!(alone.effects, expected, "{path:?}, dispatch {number}");
        };
        std::thread::scope(|scope| {
            scope.spawn(replay);
            replay();
        });

        let (extracted, mut alone) = (folder.path().join("alone.eusim"), recorder());
        isolated.write(&mut recorder(), &extracted).unwrap();
        let replayed = open(&extracted).replay(machine.clone(), &mut alone, None);
        let replayed = replayed.unwrap();
        assert_eq!(alone.effects, expected, "{path:?}, extracted {number}");
        assert_eq!((replayed.different, replayed.missing), (Some(0), 0));
    }
}

#[test]
fn each_dispatch_of_a_capture_stands_alone() {
    for folder in ["current", "v1"] {
        for entry in fs::read_dir(data(folder)).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|kind| kind == "eusim") {
                assert_each_dispatch_stands_alone(&path);
            }
        }
    }
}

#[test]
fn each_dispatch_of_an_aub_file_stands_alone() {
    for platform in ["skl", "dg2"] {
        let packed = File::open(data(&format!("squares-{platform}.aub.zst"))).unwrap();
        let unpacked = tempfile::NamedTempFile::new().unwrap();
        zstd::stream::copy_decode(packed, &unpacked).unwrap();
        assert_each_dispatch_stands_alone(unpacked.path());
    }
}

#[test]
fn a_number_past_the_end_is_answered_with_the_count() {
    let recorded = open(&data("v1/squares.eusim"));
    let mut recorder = EffectRecorder::new(recorded.machine());
    let Err(DeviceError::NoSuchDispatch { number, count }) = recorded.isolate(&mut recorder, 99)
    else {
        panic!("the capture has no dispatch 99");
    };
    assert_eq!((number, count), (99, recorder.effects.len() as u64));
}

#[test]
fn a_dispatch_that_fails_is_written_with_what_it_touched() {
    let recorded = open(&data("v1/squares.eusim"));
    let machine = recorded.machine().clone();
    let isolated = recorded
        .isolate(&mut EffectRecorder::new(&machine), 0)
        .unwrap();
    let mut failing = EffectRecorder::new(&machine);
    failing.fails_at_the_end = true;
    assert!(isolated.replay(machine.clone(), &mut failing).is_err());

    let folder = tempfile::tempdir().unwrap();
    let (extracted, mut alone) = (
        folder.path().join("alone.eusim"),
        EffectRecorder::new(&machine),
    );
    isolated.write(&mut failing, &extracted).unwrap();
    open(&extracted).replay(machine, &mut alone, None).unwrap();
    assert_eq!(alone.effects, failing.effects[..1]);
}
