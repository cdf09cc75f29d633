//! Commands whose effect can be seen without a kernel. Their dwords follow Intel's headers.

use std::io;
use std::sync::Arc;

use eusim_core::counters::Statistics;
use eusim_core::dispatch::{ComputeDispatch, WalkOrder};
use eusim_core::draw::Draw;
use eusim_core::machine::Machine;
use eusim_core::platform::Generation;
use eusim_core::size::{Bytes, Grfs};
use eusim_units::Memory;

use super::*;
use crate::commands::{Packet, interface_descriptor_data, state_compute_mode};
use crate::kernels::Kernels;
use crate::{Engine, EngineError, LoadedKernel};

const BATCH: GpuAddress = 0x1_0000;
const DATA: u32 = 0x2_0000;

struct NoEngine;

impl Engine for NoEngine {
    fn dispatch(
        &mut self,
        _: &mut Memory,
        _: &Arc<LoadedKernel>,
        _: ComputeDispatch,
    ) -> Result<Cycle, EngineError> {
        Err("a dispatch".into())
    }

    fn draw(
        &mut self,
        _: &mut Memory,
        _: &[Arc<LoadedKernel>],
        _: Draw,
    ) -> Result<(Cycle, Statistics), EngineError> {
        Err("a draw".into())
    }
}

/// Runs a command on bytes that count up from zero, and gives the twelve from the 64th on.
fn run(platform: &str, command: &[u32]) -> Result<[u8; 12], String> {
    let mut memory = Memory::default();
    memory.map(
        BATCH,
        bytemuck::cast_slice(&[command, &[0x0500_0000]].concat()).to_vec(),
    );
    memory.map(DATA.into(), (0..=255).collect());
    let mut context = ExecutionContext {
        machine: &Machine::builtin(platform).unwrap(),
        memory: &mut memory,
        engine: &mut NoEngine,
        kernels: &mut Kernels::default(),
        clears: &mut Clears::default(),
        clock: &mut 0,
        scratch: &mut Vec::new(),
    };
    let progress = Streamer::default().run(Some(BATCH), &mut context);
    progress.map_err(|error| error.to_string())?;
    Ok(memory.get(u64::from(DATA) + 64).unwrap())
}

#[test]
fn xe2_copies_and_fills_rows_and_matrices() {
    // Three bytes in each of two rows, which are 16 bytes apart in the source and 4 in the target.
    let copy = |kind: u32| {
        [
            0x5680_0008 | kind << 17,
            2,
            1,
            15,
            3,
            DATA,
            0,
            DATA + 64,
            0,
            0,
        ]
    };
    assert_eq!(
        run("bmg", &copy(0)),
        Ok([0, 1, 2, 67, 68, 69, 70, 71, 72, 73, 74, 75])
    );
    assert_eq!(
        run("bmg", &copy(1)),
        Ok([0, 1, 2, 67, 16, 17, 18, 71, 72, 73, 74, 75])
    );
    let fill = |kind: u32| [0x56c0_0005 | kind << 17, 1, 2, 3, DATA + 64, 0, 9 << 24];
    assert_eq!(
        run("ptl", &fill(1)),
        Ok([9, 9, 66, 67, 9, 9, 70, 71, 9, 9, 74, 75])
    );
    assert!(
        run("ptl", &fill(2))
            .unwrap_err()
            .starts_with("MEM_SET with Fill Type = 2")
    );
    assert!(
        run("dg2", &copy(0))
            .unwrap_err()
            .starts_with("Xe-HPG has no MEM_COPY")
    );
}

#[test]
fn gen9_copies_and_fills_linear_rectangles() {
    // With 16-bit pixels, copy to (1, 0)..(2, 2) of the target from (3, 1) of the source.
    let (control, corners) = (
        |operation: u32| 1 << 24 | operation << 16 | 4,
        [1, 0x2_0002],
    );
    let copy = [
        0x54c0_0008,
        control(0xcc),
        corners[0],
        corners[1],
        DATA + 64,
        0,
        0x1_0003,
        16,
        DATA,
        0,
    ];
    assert_eq!(
        run("skl", &copy),
        Ok([64, 65, 22, 23, 68, 69, 38, 39, 72, 73, 74, 75])
    );
    let fill = |operation| {
        [
            0x5400_0005,
            control(operation),
            corners[0],
            corners[1],
            DATA + 64,
            0,
            0x0201,
        ]
    };
    assert_eq!(
        run("skl", &fill(0xf0)),
        Ok([64, 65, 1, 2, 68, 69, 1, 2, 72, 73, 74, 75])
    );
    assert!(
        run("skl", &fill(0x5a))
            .unwrap_err()
            .contains("Raster Operation = 90")
    );
}

#[test]
fn xe3_takes_a_threads_own_registers_only_in_the_variable_mode() {
    let dwords = [0, 0, 2 << 26];
    let descriptor = Packet::new(&interface_descriptor_data::LAYOUT, Generation::Xe3, &dwords);
    let mut mode = threads::RegisterMode::default();
    // A bit counts only with its mask, which lies 16 bits higher.
    for (bits, grfs) in [
        (0x400, 128),
        (0x8000_8000, 256),
        (0x400_0400, 96),
        (0x8400_0000, 128),
    ] {
        mode.set(Packet::new(
            &state_compute_mode::LAYOUT,
            Generation::Xe3,
            &[0, bits],
        ));
        let field = interface_descriptor_data::REGISTERS_PER_THREAD;
        assert_eq!(mode.compute_grfs(descriptor, field), Grfs(grfs));
    }
}

#[test]
fn the_preferred_slm_has_other_codes_on_xe_hpg() {
    use Generation::*;
    for (generation, dword, code, kib) in [
        (Gen12, 6, 11, None),
        (XeHpg, 6, 0, None),
        (XeHpg, 6, 11, Some(64)),
        (Xe2, 7, 0, Some(0)),
        (Xe3, 7, 7, Some(192)),
    ] {
        let mut dwords = [0; 8];
        dwords[dword] = code;
        let descriptor = Packet::new(&interface_descriptor_data::LAYOUT, generation, &dwords);
        let field = interface_descriptor_data::PREFERRED_SLM_ALLOCATION_SIZE;
        let size = threads::preferred_slm(descriptor, field, generation).unwrap();
        assert_eq!(size, kib.map(|kib| Bytes(kib << 10)));
    }
}

/// The formula is Mesa's, for the generations on which it makes local IDs in software.
#[test]
fn the_tiled_walk_has_columns_of_four_rows() {
    for item in 0..256 {
        let (x, y) = (item / 4 % 8, (item % 4 + item / 4 / 8 * 4) % 16);
        assert_eq!(
            WalkOrder::TileY.local_id([8, 16, 2], item),
            [x, y, item / 128]
        );
    }
    assert_eq!(WalkOrder::TileY.local_id([8, 2, 1], 5), [2, 1, 0]);
}

/// A ring at offset 0 and its semaphore at 0x1_0000, which a driver fills and signals just after
/// the GPU has read the first page of its second run.
struct Ring(std::sync::atomic::AtomicU32);

impl eusim_units::Backing for Ring {
    fn read(&self, offset: u64, page: &mut [u8]) -> io::Result<()> {
        let is_fed = self.0.fetch_add(1, std::sync::atomic::Ordering::Relaxed) >= 3;
        let (wait, end) = ([0x0e00_9003, 1, DATA, 0, 0], 0x0500_0000);
        let dwords = match offset {
            0 => [&wait[..], &[if is_fed { end } else { 0 }]].concat(),
            _ => vec![is_fed.into()],
        };
        page[..4 * dwords.len()].copy_from_slice(bytemuck::cast_slice(&dwords));
        Ok(())
    }
}

#[test]
fn a_semaphore_never_releases_an_older_copy_of_its_ring() {
    use crate::device::{Binding, BufferId, Device, Queue, Run};

    let (ring, mut engine) = (Arc::new(Ring(0.into())), NoEngine);
    let mut device = Device::new(Machine::builtin("mtl").unwrap(), &mut engine);
    let progress = [Some(BATCH), None, None].map(|start| {
        let run = Run {
            queue: Queue {
                context: 0,
                engine: 0,
            },
            start,
            bindings: vec![Binding {
                buffer: BufferId(1),
                address: BATCH,
                size: 0x2_0000,
                name: None,
            }],
        };
        device.run(&run, |_| ring.clone()).0.unwrap()
    });
    assert_eq!(
        progress,
        [
            Progress::Waiting,
            Progress::StillWaiting,
            Progress::Finished
        ]
    );
}

/// An engine that keeps the draws that it is given, and stops the batch once it has `.1` of them.
struct Draws(Vec<Draw>, usize);

impl Engine for Draws {
    fn dispatch(
        &mut self,
        _: &mut Memory,
        _: &Arc<LoadedKernel>,
        _: ComputeDispatch,
    ) -> Result<Cycle, EngineError> {
        Err("a dispatch".into())
    }

    fn draw(
        &mut self,
        _: &mut Memory,
        _: &[Arc<LoadedKernel>],
        draw: Draw,
    ) -> Result<(Cycle, Statistics), EngineError> {
        self.0.push(draw);
        match self.0.len() == self.1 {
            true => Err(crate::EarlyStop.into()),
            false => Ok(Default::default()),
        }
    }
}

/// The first `most` draws of a batch on Xe2, and the batch that restores the last of them.
fn draws_of(batch: &[u32], most: usize) -> (Vec<Draw>, Vec<u32>) {
    let (mut memory, mut engine) = (Memory::default(), Draws(Vec::new(), most));
    memory.map(BATCH, bytemuck::cast_slice(batch).to_vec());
    memory.map(DATA.into(), (0..=255).collect());
    let mut context = ExecutionContext {
        machine: &Machine::builtin("lnl").unwrap(),
        memory: &mut memory,
        engine: &mut engine,
        kernels: &mut Kernels::default(),
        clears: &mut Clears::default(),
        clock: &mut 0,
        scratch: &mut Vec::new(),
    };
    let mut streamer = Streamer::new(true);
    if let Err(error) = streamer.run(Some(BATCH), &mut context) {
        assert!(error.is_early_stop(), "{error}");
    }
    (engine.0, streamer.restoring_batch().unwrap())
}

#[test]
fn the_journal_restores_one_of_many_draws_and_does_not_grow() {
    let points_with_draw_id_and_no_rendering = [
        &[0x784b_0000, 1][..],
        &[0x7856_0001, 0, 1 << 15],
        &[0x781e_0003, 1 << 30, 0, 0, 0],
    ];
    let mut batch = points_with_draw_id_and_no_rendering.concat();
    // One element reads vertex buffer 1, whose address only the first command sets.
    batch.extend([0x7809_0001, 1 << 26 | 1 << 25, 0]);
    batch.extend([0x7808_0003, 1 << 26 | 1 << 14, 0x5000, 0, 64]);
    for pitch in 0..50 {
        batch.extend([0x7808_0003, 1 << 26 | pitch, 0, 0, 64]);
        batch.extend([0x7c00_0004, 3, 0, 0, DATA, 0]);
    }
    let lengths = [2, 3, 149].map(|count| {
        let (draws, restoring) = draws_of(&batch, count);
        assert_eq!(draws[count - 1].fetch.elements[0].buffer.address, 0x5000);
        assert_eq!(draws_of(&restoring, usize::MAX).0, draws[count - 1..]);
        restoring.len()
    });
    assert_eq!(lengths, [lengths[0]; 3]);
}
