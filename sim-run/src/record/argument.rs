//! What a kernel's messages go to, under the names that its author knows.

use std::fmt;
use std::sync::Arc;

use eusim_core::traffic::Target;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Argument {
    /// A kernel's argument, a scenario's buffer, or a shader's block, texture or image.
    Named(Arc<str>),
    /// Memory that has no name in the source, as in `private memory` or `set 0, binding 2`.
    Described(Arc<str>),
    /// Only what the hardware sees is known.
    Unnamed(Target),
}

/// Prints a name bare.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Named(text) | Self::Described(text) => text,
            Self::Unnamed(target) => match target {
                Target::Memory(0) => "memory",
                Target::Memory(start) => return write!(f, "buffer {start:#x}"),
                Target::BindingTable(index) => return write!(f, "surface {index}"),
                Target::Bindless(offset) => return write!(f, "bindless surface {offset:#x}"),
                Target::Slm(_) => "SLM",
                Target::Scratch => "scratch",
                Target::Urb => "URB",
                Target::RenderTarget => "render target",
                Target::Interpolator => "interpolator",
                Target::Fence => "fence",
                Target::Control => "thread control",
                Target::None => "no message",
            },
        })
    }
}
