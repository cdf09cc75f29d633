//! The shaders that spawn messages call.

use std::error::Error;

use eusim_core::draw::Shader;
use eusim_eu::{Kernel, Observer};
use eusim_units::Memory;

use crate::job::{LoadedPrograms, Program};
use crate::payload::Filler;

/// What runs for a shader record.
pub struct Callee<'a> {
    pub shader: Shader,
    pub code: (&'a Kernel, &'a dyn Observer),
}

/// A callback that loads the code of a shader record. It is called once for each distinct record.
pub type Loader<'a, 'b> =
    &'b mut dyn FnMut(&mut Memory, Shader) -> Result<Callee<'a>, Box<dyn Error + Send + Sync>>;

/// The callees so far. Subslices read them while the dispatcher adds more.
pub(super) type Callees<'a> = boxcar::Vec<(Filler<'a>, Program<'a>)>;

impl LoadedPrograms for Callees<'_> {
    fn get(&self, index: usize) -> Option<&Program<'_>> {
        Some(&boxcar::Vec::get(self, index)?.1)
    }
}
