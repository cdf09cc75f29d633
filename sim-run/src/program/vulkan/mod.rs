//! Programs for Vulkan.

use serde::{Deserialize, Serialize};

use super::data::Data;
use super::interface::Interface;
use crate::compile::Source;
use crate::error::Result;

#[derive(Clone, Serialize, Deserialize)]
pub struct Pipeline;

pub fn is_for_vulkan(_: &Source) -> bool {
    false
}

pub fn reflect(_: &Source) -> Result<(Pipeline, Interface)> {
    Err("run a Vulkan shader's program with `eusim exec`".into())
}

pub fn run(_: &Pipeline, _: &Interface, _: &Data, _: &str) -> Result<(), String> {
    unreachable!("no pipeline is made")
}
