//! Adds to what is made up for any program: what a module suggests, and what the guest decides.

use eusim_core::state::Stage;
use itertools::{Itertools, izip};

use super::{Binding, Pipeline, Primitive, Route};
use crate::bare::Invention;
use crate::program::interface::{Interface, Kind, Resource};
use crate::program::invent::LIST_LENGTH;
use crate::program::names::Names;

const MESH_BUG: &str = "On Mesa 25.0, a task or mesh shader looks for its push constants and descriptor sets in registers that ANV never fills. If this run faults or has findings, use a later Mesa.";

impl Pipeline {
    pub fn amend(&self, interface: &Interface, names: &Names, made: &mut Invention) {
        if let Some(id) = self.unset_width {
            made.set(
                &["shader", "defines", &id.to_string()],
                super::reflect::USUAL_WIDTH,
            );
        }
        if self.primitive == Primitive::Patch {
            made.set(&["shader", "patch_vertices"], self.patch_vertices);
        }
        for (resource, binding, keys) in
            izip!(&interface.resources, &self.bindings, &names.resources)
        {
            let (Kind::Block(block), true) = (&resource.kind, binding.is_list) else {
                continue;
            };
            for (member, key) in block.members.iter().zip(keys) {
                if made
                    .keys
                    .get("buffers")
                    .is_some_and(|all| all.get(key).is_some())
                {
                    made.set(
                        &["buffers", key, "count"],
                        member.components(LIST_LENGTH) as i64,
                    );
                }
            }
        }
        let mut note = |sentence: &str, is_meant: fn(&Resource, &Binding) -> bool| {
            let all = interface.resources.iter().zip(&self.bindings);
            let meant = all.filter(|(resource, binding)| is_meant(resource, binding));
            let meant = meant.map(|(own, _)| format!("`{}`", own.name)).join(", ");
            made.notes
                .extend((!meant.is_empty()).then(|| format!("{sentence}: {meant}.")));
        };
        note("All the descriptors of an array are the same", |own, _| {
            own.count > 1
        });
        note(
            "All the addresses in a member point to one buffer",
            |_, own| own.route == Route::Address,
        );
        let has_resources = self
            .bindings
            .iter()
            .any(|own| own.route != Route::TaskPayload);
        if has_resources && (self.has(Stage::Task) || self.has(Stage::Mesh)) {
            made.notes.push(MESH_BUG.to_owned());
        }
    }
}
