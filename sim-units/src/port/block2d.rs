//! Serves the untyped 2D block messages.
//!
//! From Xe2 on, an untyped 2D block message loads up to 16 blocks of a matrix into up to 32
//! registers: plain, transposed, VNNI or both. It stores one plain block. Elements have 1, 2, 4 or
//! 8 bytes. Padding and elements outside the matrix load as zero, and are not stored. Prefetches
//! never fault. eusim does not enforce the hardware's limits on alignment or block shapes.

use eusim_isa::message::{Block2d, Block2dKind};

use super::request::{Request, Requester};
use super::storage::{Global, Storage};
use super::{DataPort, Progress};
use crate::UnitError;
use crate::memory::split;
use crate::surface::Extent;

/// The bytes of a block's longest row: 256 quadwords.
const LONGEST_ROW: usize = 2048;

impl DataPort {
    pub fn serve_block2d(
        &mut self,
        request: &Request<Block2d>,
        from: &Requester,
        grfs: &mut [u8],
    ) -> Result<Progress, UnitError> {
        let message = request.access;
        self.take_payload(&request.payload, grfs);
        self.touched.clear();
        let blocks = message.blocks(bytemuck::pod_read_unaligned(&self.payload[..32]));
        let lines = blocks
            .rows()
            .flat_map(|row| split(row.address, row.bytes).map(|(line, _, _)| line));
        if message.kind == Block2dKind::Prefetch {
            // A prefetch moves lines into the caches, and does not fault.
            self.touched.extend(lines);
            self.texel_bytes = 0;
            return Ok(Progress::Done);
        }
        let writes = message.kind == Block2dKind::Store;
        let data_at = usize::from(message.grf_size);
        let (needed, given) = match writes {
            true => (blocks.register_bytes(), self.payload.len() - data_at),
            false => (blocks.register_bytes(), request.response.len()),
        };
        if needed > given {
            return Err(UnitError::BlocksBeyondRegisters {
                shape: [blocks.count, blocks.width, blocks.height],
                needed,
                given,
            });
        }
        if writes && blocks.count > 1 {
            return Err(UnitError::NotModelled(
                "a 2D block store of several blocks".into(),
            ));
        }
        if self.awaits_atomic(lines.map(|line| line.start())) {
            return Ok(Progress::Blocked);
        }
        let mut global = Global::new(
            Extent::unbounded(0),
            from.memory,
            &mut self.writes,
            &mut self.touched,
        );
        let (mut buffer, mut moved) = ([0; LONGEST_ROW], 0);
        let registers = match writes {
            true => &mut self.payload[data_at..],
            false => &mut grfs[request.response.start..][..needed],
        };
        if !writes {
            registers.fill(0);
        }
        for row in blocks.rows() {
            let bytes = &mut buffer[..row.bytes];
            if !writes {
                global.read(row.address, bytes)?;
            }
            let elements = bytes.chunks_exact_mut(message.element_size.into());
            for (element, place) in elements.zip(blocks.elements(&row)) {
                match writes {
                    true => element.copy_from_slice(&registers[place]),
                    false => registers[place].copy_from_slice(element),
                }
            }
            if writes {
                global.write(row.address, bytes)?;
            }
            moved += row.bytes as u64;
        }
        // For timing, the whole blocks cross the port, including their zero padding.
        self.texel_bytes = needed as u32;
        match writes {
            true => self.counters.bytes_written += moved,
            false => self.counters.bytes_read += moved,
        }
        Ok(Progress::Done)
    }
}
