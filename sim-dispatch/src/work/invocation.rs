//! The invocations of the stages that write to the URB.

use eusim_units::UrbLane;

/// The work of one lane or, in single-patch mode and for a task or a mesh, of a whole group.
pub(crate) struct Invocation {
    pub urb: UrbLane,
    pub identity: Identity,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Identity {
    /// The primitive's ID, or the index of a task or mesh group.
    pub primitive_id: u32,
    pub group_counts: [u32; 3],
    pub instance: u32,
    pub tess_coord: [f32; 3],
}
