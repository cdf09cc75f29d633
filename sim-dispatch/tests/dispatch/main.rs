//! Handwritten kernels, dispatched on a whole GPU.

mod bindless;
mod dispatcher;
mod execution;
mod fusion;
mod instruction_cache;
mod occupancy;
mod parameters;
mod sampling;
mod timeline;
mod timing;

use std::sync::Arc;

use eusim_core::counters::DispatchCounters;
use eusim_core::dispatch::{Bindings, ComputeDispatch, Scratch, WalkOrder};
use eusim_core::machine::Machine;
use eusim_core::size::{Bytes, Grfs, Units32};
use eusim_core::state::{ComputePayload, PushSource, SimdWidth};
use eusim_dispatch::{DispatchError, Gpu, Options, Recorder};
use eusim_eu::Kernel;
use eusim_isa::Program;
use eusim_units::{Memory, SurfaceState};

const PUSHED: u64 = 0x1000;
const BUFFER: u64 = 0x10_0000;
const BUFFER_SIZE: usize = 1 << 20;

/// SIMD8 threads on a platform with the legacy data port. g1 holds the first byte offset of the
/// thread in its group, the kernel starts with each lane's own in g2, and surface 0 is a buffer.
struct Rig {
    machine: Machine,
    options: Options,
    state: ComputeDispatch,
    memory: Memory,
    recorder: Option<Recorder>,
}

const PROLOGUE: &str = "
    mov(8) g2<1>UW 0x76543210V { WE_all };
    shl(8) g2<1>UD g2<8,8,1>UW 2UW
    add(8) g2<1>UD g2<8,8,1>UD g1<0,1,0>UD
";

impl Rig {
    fn new(platform: &str, groups: u32, threads: u32) -> Self {
        let mut memory = Memory::default();
        memory.map(
            0,
            [
                [64u8].as_slice(),
                &[0; 63],
                &SurfaceState::buffer(BUFFER, BUFFER_SIZE as u64).encode(),
            ]
            .concat(),
        );
        memory.map(
            PUSHED,
            (0..threads)
                .flat_map(|thread| bytemuck::cast::<_, [u8; 32]>([32 * thread; 8]))
                .collect(),
        );
        memory.map(BUFFER, vec![0; BUFFER_SIZE]);
        let payload = ComputePayload {
            simd: SimdWidth::Simd8,
            emit_local_id: [false; 3],
            stack_ids: false,
            inline_data: false,
            push_source: PushSource::Curbe,
            cross_thread_read_length: Units32(0),
            per_thread_read_length: Units32((platform != "dg2").into()),
        };
        let state = ComputeDispatch {
            payload,
            kernel_start: Bytes(0),
            grfs: Grfs(128),
            retain_denormals: false,
            bindings: Bindings::default(),
            scratch: Scratch::None,
            preferred_slm: None,
            slm: Bytes(0),
            barriers: 0,
            threads_per_group: threads,
            fusion_disabled: false,
            right_mask: !0,
            local_size: [8 * threads, 1, 1],
            walk_order: WalkOrder::Xyz,
            first_group: [0; 3],
            end_group: [groups, 1, 1],
            indirect_data: PUSHED,
            indirect_length: Bytes(32 * threads),
            inline_data: [0; 64],
            proposed: None,
        };
        // Most tests take the time of one more instruction, which should not include its fetch.
        let mut machine = Machine::builtin(platform).unwrap();
        machine.instruction_cache = None;
        Self {
            machine,
            options: Options::default(),
            state,
            memory,
            recorder: None,
        }
    }

    /// `load D A S`, `store A D S`, `add D A V`, `barrier` and `end` stand for their messages. `S`
    /// is a binding table index, in hex.
    fn expand(&self, line: &str) -> String {
        let send = if self.machine.name == "skl" {
            "sends"
        } else {
            "send"
        };
        let (line, options) = line.split_once('{').map_or((line, ""), |(line, rest)| {
            (line, rest.trim_end_matches(['}', ';', ' ']))
        });
        let message = match *line.split_whitespace().collect::<Vec<_>>() {
            ["load", data, address, surface] => {
                format!("{data}UD {address}UD nullUD 0x02106e{surface} 0x0 dp data 1")
            }
            ["store", address, data, surface] => {
                format!("nullUD {address}UD {data}UD 0x02026e{surface} 0x40 dp data 1")
            }
            ["add", old, address, value] => {
                format!("{old}UD {address}UD {value}UD 0x0210b700 0x40 dp data 1")
            }
            ["barrier"] => "nullUD g0UD nullUD 0x02000004 0x0 gateway".into(),
            ["end"] if self.machine.l1.is_some() => {
                return "send(8) nullUD g0UD nullUD 0x02000000 0x0 gateway { WE_all EOT };\n"
                    .into();
            }
            ["end"] => {
                return format!(
                    "{send}(8) nullUD g0UD nullUD 0x02000000 0x0 thread_spawner {{ WE_all EOT }};\n"
                );
            }
            [] => return String::new(),
            _ if line.trim_end().ends_with(':') => return format!("{line}\n"),
            _ => return format!("{line} {{ {options} }};\n"),
        };
        format!("{send}(8) {message} {{ {options} }};\n")
    }

    fn kernel(&self, body: &str) -> Kernel {
        let text: String = [PROLOGUE, body, "end"]
            .into_iter()
            .flat_map(str::lines)
            .map(|line| self.expand(line))
            .collect();
        let program =
            Program::parse(&text, self.machine.isa).unwrap_or_else(|error| panic!("{error}"));
        Kernel::new(Arc::new(program), Bytes(0), &self.machine)
    }

    fn try_run(&mut self, body: &str) -> Result<DispatchCounters, DispatchError> {
        let kernel = self.kernel(body);
        let mut gpu = Gpu::new(self.machine.clone(), self.options);
        gpu.record(self.recorder.clone());
        gpu.dispatch(&mut self.memory, &kernel, &self.state, &())
    }

    fn run(&mut self, body: &str) -> DispatchCounters {
        self.try_run(body).unwrap_or_else(|error| panic!("{error}"))
    }

    fn cycles(&mut self, body: &str) -> u64 {
        self.run(body).timing.unwrap().cycles
    }

    /// What 64 more repeats of `body` add, for each repeat. `#` stands for its number.
    fn cycles_each(&mut self, body: &str) -> u32 {
        let mut repeated = |count| {
            let lines = (0..count).map(|number| body.replace('#', &number.to_string()) + "\n");
            self.cycles(&String::from_iter(lines))
        };
        ((repeated(128) - repeated(64) + 32) / 64) as u32
    }

    fn dwords(&self, count: usize) -> Vec<u32> {
        (0..count as u64)
            .map(|index| self.memory.get(BUFFER + 4 * index).unwrap())
            .collect()
    }
}
