//! Nothing is lost to a slip of the user's, or to an interrupt.

#![cfg(target_os = "linux")]

#[path = "../folder/mod.rs"]
mod folder;
mod interrupts;
mod outputs;

use folder::Folder;
