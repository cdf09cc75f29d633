//! Makes up the keys of an OpenCL kernel.

use super::{Brief, Invention};
use crate::error::Result;

pub(super) fn invent(_: &Brief) -> Result<Invention> {
    Err("this file needs a scenario".into())
}
