//! Spawns a ray generation shader's lanes with no compute shader before them.

use eusim_core::bindless::Bindless;
use eusim_core::counters::DrawCounters;
use eusim_core::dispatch::GpuAddress;
use eusim_core::draw::Shader;
use eusim_dispatch::{Callee, DispatchError, Gpu, Roots};
use eusim_eu::{Kernel, Observer};
use eusim_units::Memory;

/// Each stack has this many bytes below the stacks' address: its top, and the lane's launch ID.
pub const HOT_ZONE: u64 = 16;
/// The bindless dispatcher's timeout, as ANV programs it.
const TIMEOUT: u32 = 64;

#[derive(Clone)]
pub struct Launch {
    pub size: [u32; 3],
    pub record: GpuAddress,
    pub globals: GpuAddress,
    pub hot_zones: GpuAddress,
}

impl Launch {
    pub(super) fn run(
        &self,
        gpu: &mut Gpu,
        memory: &mut Memory,
        shader: &Shader,
        code: (&Kernel, &dyn Observer),
    ) -> Result<DrawCounters, DispatchError> {
        let [width, height, depth] = self.size.map(u64::from);
        let prepare = |memory: &mut Memory, lane: u64, subslice: u32, stack: u16| {
            let stack = u64::from(subslice) * u64::from(Bindless::STACKS) + u64::from(stack);
            let zone = [
                0,
                lane % width,
                lane / width % height,
                lane / width / height,
            ];
            let zone = zone.map(|dword| (dword as u32).to_le_bytes());
            memory.write(self.hot_zones + HOT_ZONE * stack, zone.as_flattened())
        };
        let roots = Roots::Lanes {
            count: (width * height).saturating_mul(depth),
            record: self.record,
            global_arguments: self.globals,
            prepare: &prepare,
        };
        let state = Bindless {
            bindings: shader.bindings,
            scratch: shader.scratch,
            grfs: shader.grfs,
            timeout: TIMEOUT,
        };
        let mut only = Some(Callee {
            shader: shader.clone(),
            code,
        });
        gpu.spawn(memory, roots, &state, &mut |_, _| {
            only.take()
                .ok_or("a scenario has one shader, and it spawns another".into())
        })
    }
}
