//! Makes up the keys of a log, raw code or assembly.

use super::{Brief, Invention};
use crate::error::Result;

pub(super) fn invent(_: &Brief) -> Result<Invention> {
    Err("this file needs a scenario".into())
}
