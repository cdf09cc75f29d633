//! Payload that costs time and is never read.

use eusim_core::finding::Finding;
use eusim_core::layout::{Component, Field, FieldKind, Layout, Presence};
use eusim_core::machine::Machine;
use eusim_isa::analysis::Pressure;

/// Reports the optional fields that are never read. The finding is advice, and not a fault.
pub fn waste(layout: &Layout, pressure: &Pressure, machine: &Machine) -> Option<Finding> {
    let is_unread = |kind| {
        layout
            .fields
            .iter()
            .filter(|field| field.kind == kind)
            .all(|field| pressure.last_use(field.bytes.clone()).is_none())
    };
    let is_optional = |field: &&Field| match field.kind {
        // An attribute's four planes come together.
        FieldKind::Setup { slot, .. } => Component::ALL
            .into_iter()
            .all(|component| is_unread(FieldKind::Setup { slot, component })),
        kind => kind.spec().presence != Presence::Always,
    };
    let unread: Vec<_> = layout
        .fields
        .iter()
        .filter(is_optional)
        .filter(|field| is_unread(field.kind))
        .collect();
    let mut names: Vec<String> = Vec::new();
    for name in unread.iter().map(|field| field.kind.to_string()) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    let bytes: u32 = unread.iter().map(|field| field.size().0).sum();
    let cycles = f64::from(bytes) / f64::from(machine.dispatcher.payload_bytes_per_cycle);
    let message = format!(
        "never read: {}; that is {bytes} of each thread's {} bytes, and {cycles:.1} cycles of delivery",
        names.join(", "),
        layout.size().0
    );
    (bytes > 0).then(|| {
        Finding::new(
            "unread-payload",
            message,
            "leave them out of the dispatch state, and compile the shader for that",
        )
    })
}
