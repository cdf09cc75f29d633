//! Surfaces and the messages that reach them, against values from the APIs' and the hardware's rules.

mod blocks;
mod formats;
mod layouts;
mod sampler;
mod typed;

use eusim_core::dispatch::Bindings;
use eusim_core::platform::Generation;
use eusim_core::size::Bytes;
use eusim_isa::message::Message;
use eusim_units::{DataPort, Memory, Progress, Request, Requester, SurfaceState, UnitError};

const R32G32B32A32_FLOAT: u32 = 0;
const R8G8B8A8_UNORM: u32 = 199;
const R32_UINT: u32 = 215;
const R32_FLOAT: u32 = 216;

// The binding table is at 0.
const SURFACE: u64 = 64;
const SAMPLER: u64 = 128;
const BORDER: u64 = 192;
const TEXELS: u64 = 0x1000;
const PITCH: u32 = 64;

/// A linear image at index 0 of the binding table, and a sampler at index 0 of its table.
struct Rig {
    generation: Generation,
    surface: [u32; 16],
    sampler: [u32; 4],
    memory: Memory,
}

impl Rig {
    fn new(format: u32, size: [u32; 2]) -> Self {
        let mut memory = Memory::default();
        memory.reserve(0, 1 << 16, None);
        memory.write(0, &[SURFACE as u8]).unwrap();
        Self {
            generation: Generation::Gen12,
            surface: bytemuck::cast(SurfaceState::image(TEXELS, format, size, PITCH).encode()),
            sampler: [0, 0, BORDER as u32, 0],
            memory,
        }
    }

    /// Makes the image an array, a volume or a cube, whose slices are four rows apart.
    fn slices(mut self, surface_type: u32, count: u32) -> Self {
        self.surface[0] = self.surface[0] & !(7 << 29) | surface_type << 29 | 1 << 28;
        self.surface[1] = 1;
        self.surface[3] |= (count - 1) << 21;
        self
    }

    /// Writes dwords from the start of a row of the whole surface.
    fn row<T: bytemuck::Pod>(&mut self, row: u32, dwords: &[T]) -> &mut Self {
        self.memory
            .write(
                TEXELS + u64::from(row * PITCH),
                bytemuck::cast_slice(dwords),
            )
            .unwrap();
        self
    }

    /// The lanes of the narrowest message.
    fn lanes(&self) -> usize {
        self.generation.grf_size().get() / 4
    }

    /// Sends a message whose payload is `registers`, each padded with zeros, and commits its
    /// writes. Returns four registers of response, which start as all ones.
    fn try_send(
        &mut self,
        sfid: u8,
        descriptor: u32,
        mask: u32,
        registers: &[&[u32]],
    ) -> Result<Vec<Vec<u32>>, UnitError> {
        self.memory
            .write(SURFACE, bytemuck::bytes_of(&self.surface))?;
        self.memory
            .write(SAMPLER, bytemuck::bytes_of(&self.sampler))?;
        let lanes = self.lanes();
        let descriptor = descriptor | (registers.len() as u32) << 25 | 4 << 20;
        let Ok(Message::Texels(access)) =
            Message::decode(self.generation, sfid, descriptor, 0, lanes as u8, false)
        else {
            panic!("{descriptor:#x} names no texels");
        };
        let mut file = vec![!0; 4 * lanes];
        for register in registers {
            file.extend((0..lanes).map(|lane| register.get(lane).unwrap_or(&0)));
        }
        let file: &mut [u8] = bytemuck::cast_slice_mut(&mut file);
        let request = Request {
            access: &access,
            mask,
            payload: [16 * lanes..file.len(), 0..0],
            response: 0..16 * lanes,
        };
        let bindings = Bindings {
            sampler_states: Bytes(SAMPLER as u32),
            ..Bindings::default()
        };
        let from = Requester {
            memory: &self.memory,
            bindings: &bindings,
            slm: &mut [],
            hardware_thread: 0,
        };
        let mut port = DataPort::default();
        assert_ne!(port.serve_texels(&request, &from, file)?, Progress::Blocked);
        port.commit(&mut self.memory, |_, at, bytes| {
            file[at..][..bytes.len()].copy_from_slice(bytes)
        })?;
        Ok(bytemuck::cast_slice(file)
            .chunks(lanes)
            .take(4)
            .map(<[u32]>::to_vec)
            .collect())
    }

    fn send(
        &mut self,
        sfid: u8,
        descriptor: u32,
        mask: u32,
        registers: &[&[u32]],
    ) -> Vec<Vec<u32>> {
        self.try_send(sfid, descriptor, mask, registers).unwrap()
    }
}
