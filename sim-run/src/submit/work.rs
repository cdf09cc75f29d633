//! The shape of the work, and each thread's share of a workgroup.

use eusim_compare::dispatch::PerThread;
use eusim_core::dispatch::WalkOrder;
use eusim_core::size::Bytes;
use eusim_core::state::SimdWidth;

use crate::error::{Cause, Result, bail, ensure};
use crate::scenario::schema::Work;

/// The most work-items in a group, on every platform.
const MAX_GROUP: u64 = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub dimensions: u32,
    pub global: [u32; 3],
    pub local: [u32; 3],
    pub offset: [u32; 3],
}

impl Grid {
    pub fn new(work: &Work, required: Option<[u32; 3]>) -> Result<Self> {
        let required = required.filter(|&size| size != [0; 3]);
        let local = work.local.map(|local| local.padded(1)).or(required);
        let advice = ", and the shader requires no workgroup size";
        let local = local.ok_or(Cause::MissingKey("work.local", advice.into()))?;
        let global = work.global.padded(1);
        if let Some(required) = required.filter(|&required| required != local) {
            bail!("`work.local` is {local:?}, and the kernel requires {required:?}");
        }
        let items = local
            .map(u64::from)
            .into_iter()
            .fold(1, u64::saturating_mul);
        ensure!(
            (1..=MAX_GROUP).contains(&items),
            "`work.local` makes {items} work-items, and a group has from 1 to {MAX_GROUP}"
        );
        if (0..3).any(|axis| global[axis] == 0 || !global[axis].is_multiple_of(local[axis])) {
            bail!(
                "`work.global` is {global:?}, and must be a positive multiple of the workgroup size, {local:?}"
            );
        }
        let offset = work.offset.map_or([0; 3], |offset| offset.padded(0));
        Ok(Self {
            dimensions: work.global.given().len() as u32,
            global,
            local,
            offset,
        })
    }

    pub fn groups(&self) -> [u32; 3] {
        std::array::from_fn(|axis| self.global[axis] / self.local[axis])
    }

    fn items(&self) -> u32 {
        self.local.iter().product()
    }

    pub fn threads(&self, simd: SimdWidth) -> u32 {
        self.items().div_ceil(simd.lanes())
    }

    pub fn right_mask(&self, simd: SimdWidth) -> u32 {
        u32::MAX >> (31 - (self.items() - 1) % simd.lanes())
    }

    /// One thread's block of per-thread data.
    pub fn per_thread(
        &self,
        fields: &[PerThread],
        thread: u32,
        simd: SimdWidth,
        walk: WalkOrder,
        grf_size: Bytes,
    ) -> Vec<u8> {
        let mut block = Vec::new();
        let ids = |axis: usize| {
            let items = thread * simd.lanes()..(thread + 1) * simd.lanes();
            items.flat_map(move |item| (walk.local_id(self.local, item)[axis] as u16).to_le_bytes())
        };
        for field in fields {
            match field {
                PerThread::LocalIdX => block.extend(ids(0)),
                PerThread::LocalIdY => block.extend(ids(1)),
                PerThread::LocalIdZ => block.extend(ids(2)),
                PerThread::SubgroupId => block.extend(thread.to_le_bytes()),
            }
            block.resize(block.len().next_multiple_of(grf_size.get()), 0);
        }
        block
    }
}
