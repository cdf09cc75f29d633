//! Makes up the work and the pushed data of a compute shader's listing.

use eusim_core::state::{PayloadState, PushSource};

use super::Listed;
use super::payload::pushed_dwords;
use crate::bare::Invention;
use crate::bare::roles::{Input, Role, Roles};
use crate::bare::work::{Work, spanned};
use crate::error::{Result, bail};

/// The workgroups of a shader whose log does not give their size, by its dimensions.
const USUAL_GROUPS: [[u32; 3]; 3] = [[64, 1, 1], [8, 8, 1], [4, 4, 4]];

impl Listed<'_> {
    pub fn compute(&self, invention: &mut Invention) -> Result<()> {
        let PayloadState::Cs(payload) = self.payload else {
            unreachable!("the stage is compute");
        };
        let inline_dwords = u32::from(payload.inline_data) * self.needs.cross_thread_unit.0 / 4;
        let roles = self.roles(inline_dwords)?;
        if roles.loads_local_ids && self.is_inferred && self.brief.given(&["push"]).is_none() {
            bail!(
                "the code loads its local IDs as IGC's kernels do, and does not say where its arguments lie; run its zebin, or the `.asm` that IGC dumps"
            );
        }
        let required = self.needs.workgroup_size;
        let dimensions = roles.dimensions().max(required.map_or(1, spanned));
        let work = Work::new(
            self.brief,
            dimensions,
            required,
            USUAL_GROUPS[dimensions - 1],
            [None; 3],
        );
        work.write(required, invention);
        if self.needs.simd.is_none() {
            invention.set(&["state", "simd"], payload.simd.lanes());
        }
        if self.needs.slm.is_none() {
            invention.set(&["state", "slm"], self.slm(&roles));
        }
        if self.is_inferred && payload.emit_local_id[0] {
            invention.set(&["state", "emit_local_id"], payload.emit_local_id.to_vec());
        }
        if self.is_inferred && payload.inline_data {
            invention.set(&["state", "inline_data"], true);
        }

        let used = roles.inputs.keys().filter_map(|input| match input {
            Input::Pushed(dword) => Some(dword + 1),
            _ => None,
        });
        let delivered = if self.is_inferred {
            pushed_dwords(self.payload)
        } else {
            0
        };
        let mut end = used.chain([inline_dwords, delivered]).max().unwrap_or(0);
        let pushed_ids =
            payload.per_thread_read_length.bytes().0 / (2 * payload.simd.lanes()).max(32);
        match self.subgroup_id(&roles) {
            _ if self.is_inferred && pushed_ids > 0 => {
                let names = ["local_id_x", "local_id_y", "local_id_z"];
                invention.set(
                    &["push", "per_thread"],
                    names[..pushed_ids as usize].to_vec(),
                );
                if payload.push_source == PushSource::Indirect {
                    invention.set(&["state", "push_source"], "indirect");
                }
            }
            Some(dword) if dword % 8 == 0 => {
                invention.set(&["push", "per_thread"], vec!["subgroup_id"]);
                end = dword;
            }
            Some(dword) => invention.set(&["push", "subgroup_id_at"], 4 * dword),
            None => {}
        }
        let mut resources = self.resources(&roles, work.global, work.local);
        if end > 0 {
            invention.set(&["push", "cross_thread"], resources.pushed(0..end));
        }
        self.finish(resources, invention);
        Ok(())
    }

    /// Before Xe-HPG, Mesa pushes each thread its subgroup's ID after all other values.
    fn subgroup_id(&self, roles: &Roles) -> Option<u32> {
        let generation = self.chosen.shader.program.isa.generation;
        (self.is_inferred && generation.caps().has_compute_push).then_some(())?;
        let last =
            (self.reads.end(|_| true) / 4).checked_sub(1 + generation.grf_size().get() / 4)?;
        let is_scaled = roles
            .of(Input::Pushed(last as u32))
            .contains(&Role::TimesWidth);
        (is_scaled || self.source.has(&["load_subgroup_id"])).then_some(last as u32)
    }
}
