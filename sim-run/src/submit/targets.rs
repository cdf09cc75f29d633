//! Names what a scenario's messages go to after its buffers.

use std::collections::BTreeMap;

use eusim_compare::rebound::TypedBuffer;
use eusim_core::traffic::Target;
use eusim_isa::container::{Section, Shader};

use super::heap::Placed;
use crate::record::Argument;
use crate::scenario::Scenario;
use crate::scenario::graphics::Surface;
use crate::scenario::schema::Schema;

/// Each buffer's name, by its address and by each index that `[surfaces]` binds it to.
pub(super) fn of_buffers<'a>(
    schema: &'a Schema,
    buffers: &'a BTreeMap<String, Placed>,
) -> impl Iterator<Item = (Target, Argument)> {
    let placed = (buffers.iter()).map(|(name, place)| (Target::Memory(place.address), name));
    let bound = schema.surfaces.iter().filter_map(|(key, surface)| {
        let (Surface::Buffer(name)
        | Surface::Image { image: name, .. }
        | Surface::Shaped { image: name, .. }) = surface;
        Some((Target::BindingTable(key.parse().ok()?), name))
    });
    let named = |(target, name): (_, &String)| match target {
        Target::BindingTable(index) if only_numbers(name, index) => {
            (target, Argument::Described(name.as_str().into()))
        }
        _ => (target, Argument::Named(name.as_str().into())),
    };
    placed.chain(bound).map(named)
}

/// Each buffer with the type in which a difference in it is told.
pub(super) fn typed(scenario: &Scenario, places: &BTreeMap<String, Placed>) -> Vec<TypedBuffer> {
    let typed = places.iter().filter_map(|(name, place)| {
        Some(TypedBuffer {
            name: name.clone(),
            bytes: place.address..place.address + place.size,
            element: scenario.buffers.get(name)?.element,
            is_unordered: (scenario.expected.get(name)).is_some_and(|own| own.unordered.is_some()),
        })
    });
    typed.collect()
}

/// Whether a buffer's name says no more than its surface's index, as the names do that eusim makes up.
fn only_numbers(name: &str, index: u8) -> bool {
    let kind = name.strip_suffix(&index.to_string());
    kind.is_some_and(|kind| ["buffer", "image", "texture", "mesa-surface"].contains(&kind))
}

/// What each of a zebin's sections of data holds, by its address.
pub(super) fn of_sections<'a>(
    shader: &'a Shader,
    places: &'a [Placed],
) -> impl Iterator<Item = (Target, Argument)> {
    shader.sections.iter().zip(places).map(|(section, place)| {
        let role = match section.name.as_str() {
            Section::GLOBALS => "globals",
            _ => "constants",
        };
        (
            Target::Memory(place.address),
            Argument::Described(role.into()),
        )
    })
}
