//! What the payloads of one kernel's threads have in common, gathered once for each job.

use eusim_core::dispatch::{Bindings, ComputeDispatch, Scratch};
use eusim_core::draw::{Draw, Shader};
use eusim_core::layout::Layout;
use eusim_core::platform::Capabilities;
use eusim_core::size::{Bytes, Units32};
use eusim_core::state::{PayloadState, Stage};
use eusim_units::{Memory, UrbEntry};

use crate::DispatchError;

pub(crate) struct Inputs<'a> {
    pub(super) caps: &'static Capabilities,
    pub(super) stage: Stage,
    pub(super) lanes: usize,
    pub(super) bindings: Bindings,
    pub(super) scratch: Scratch,
    pub(super) threads_per_group: u32,
    /// The push constants, or a compute thread's cross-thread data.
    pub(super) constants: Vec<u8>,
    pub(super) inline_data: [u8; 64],
    /// The offset of the data that the kernel loads, from the general state base.
    pub(super) indirect_data: Bytes,
    /// The inputs of each thread of a compute group.
    pub(super) compute_threads: Vec<ComputeThread>,
    pub(super) draw: Option<&'a Draw>,
    /// The first dword that is pushed of a URB entry.
    pub(super) read_offset: usize,
    pub(super) extended_parameter: u32,
    /// A fragment thread's subspans, divided by its polygons.
    pub(super) subspans_per_polygon: u32,
    /// The offset of a bindless shader's arguments in its record.
    pub(super) local_arguments: Bytes,
}

/// What a compute thread gets because of its number in its group.
pub(super) struct ComputeThread {
    /// The local IDs, by dimension and then by lane.
    pub local_ids: [[u16; 32]; 3],
    pub per_thread_data: Vec<u8>,
}

fn read_pushed(memory: &Memory, address: u64, length: Units32) -> Result<Vec<u8>, DispatchError> {
    let mut bytes = vec![0; length.bytes().get()];
    if !bytes.is_empty() {
        memory
            .read(address, &mut bytes)
            .map_err(DispatchError::PushedData)?;
    }
    Ok(bytes)
}

impl<'a> Inputs<'a> {
    fn new(layout: &Layout, bindings: Bindings, scratch: Scratch) -> Self {
        Self {
            caps: layout.generation.caps(),
            stage: layout.stage,
            lanes: layout.simd.lanes() as usize,
            bindings,
            scratch,
            threads_per_group: 1,
            constants: Vec::new(),
            inline_data: [0; 64],
            indirect_data: Bytes(0),
            compute_threads: Vec::new(),
            draw: None,
            read_offset: 0,
            extended_parameter: 0,
            subspans_per_polygon: 0,
            local_arguments: Bytes(0),
        }
    }

    pub fn of_dispatch(
        layout: &Layout,
        state: &ComputeDispatch,
        memory: &Memory,
    ) -> Result<Self, DispatchError> {
        let (payload, lanes) = (state.payload, layout.simd.lanes());
        let (shared, own) = (
            payload.cross_thread_read_length,
            payload.per_thread_read_length,
        );
        let pushed = |offset: Units32, length| {
            read_pushed(
                memory,
                state.indirect_data.wrapping_add(offset.bytes().0.into()),
                length,
            )
        };
        let compute_thread = |thread: u32| {
            let mut local_ids = [[0; 32]; 3];
            for lane in (0..lanes).filter(|_| payload.emit_local_id.contains(&true)) {
                let id = state
                    .walk_order
                    .local_id(state.local_size, thread * lanes + lane);
                for (axis, ids) in local_ids.iter_mut().enumerate() {
                    ids[lane as usize] = (id[axis] % state.local_size[axis].max(1)) as u16;
                }
            }
            Ok(ComputeThread {
                local_ids,
                per_thread_data: pushed(Units32(shared.0 + thread * own.0), own)?,
            })
        };
        let base = state.bindings.bases.general_state;
        Ok(Self {
            threads_per_group: state.threads_per_group,
            constants: pushed(Units32(0), shared)?,
            inline_data: state.inline_data,
            indirect_data: Bytes(state.indirect_data.wrapping_sub(base) as u32),
            compute_threads: (0..state.threads_per_group)
                .map(compute_thread)
                .collect::<Result<_, DispatchError>>()?,
            ..Self::new(layout, state.bindings, state.scratch)
        })
    }

    pub fn of_draw(
        layout: &Layout,
        draw: &'a Draw,
        shader: &Shader,
        threads_per_group: u32,
        memory: &Memory,
    ) -> Result<Self, DispatchError> {
        let mut constants = Vec::new();
        for buffer in &shader.constants {
            constants.append(&mut read_pushed(
                memory,
                buffer.address,
                buffer.length.min(Units32(64)),
            )?);
        }
        let (group, mut inline_data) = (&shader.group, [0; 64]);
        inline_data[..32].copy_from_slice(bytemuck::bytes_of(&group.inline_data));
        Ok(Self {
            threads_per_group,
            constants,
            inline_data,
            indirect_data: group.indirect_data,
            draw: Some(draw),
            read_offset: shader.urb_read_offset.bytes().get() / 4,
            extended_parameter: if group.takes_parameter {
                draw.meshes.extended_parameter
            } else {
                0
            },
            subspans_per_polygon: match shader.payload {
                PayloadState::Fs(payload) => payload.simd.lanes() / 4 / payload.polygons,
                _ => 0,
            },
            ..Self::new(layout, shader.bindings, shader.scratch)
        })
    }

    pub fn of_bindless(layout: &Layout, shader: &Shader) -> Self {
        Self {
            local_arguments: shader.local_arguments,
            ..Self::new(layout, shader.bindings, shader.scratch)
        }
    }

    #[inline]
    pub(super) fn draw(&self) -> &'a Draw {
        self.draw
            .expect("only a draw's layouts have a draw's fields")
    }

    /// The URB handle of an entry.
    #[inline]
    pub(super) fn handle(&self, entry: &UrbEntry) -> u32 {
        match self.caps.has_byte_urb_handles {
            true => entry.address,
            false => entry.address / 64,
        }
    }
}
