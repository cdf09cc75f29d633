//! The interface from a thread to the fixed-function stage that dispatched it.

use eusim_isa::message::Graphics;
use eusim_units::Requester;

use crate::Fault;

/// A message to the 3D pipeline, with its payload and its response as dwords.
pub struct Call<'a> {
    pub message: &'a Graphics,
    /// The instruction's lanes that are on.
    pub mask: u32,
    pub payload: &'a [u32],
    pub response: &'a mut [u32],
}

pub trait Pipeline {
    /// Serves a thread's message. `group` is the thread's [`Launch::group`](crate::Launch::group).
    fn serve(&mut self, group: usize, call: Call, from: &Requester) -> Result<(), Fault>;
}

/// The pipeline of a thread that is not part of a draw: every message is a fault.
impl Pipeline for () {
    fn serve(&mut self, _: usize, call: Call, _: &Requester) -> Result<(), Fault> {
        Err(Fault::WrongStage(*call.message))
    }
}
