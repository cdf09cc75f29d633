//! Runs a shader that comes with no scenario, by making up the keys that a scenario would have.
//!
//! A bare file stands for a scenario that names it and has an `[invent]` table. What is made up lies
//! beneath the user's own keys, so from there on it is an ordinary scenario.
//!
//! The made-up values were tried on three kinds of input.
//!
//! For OpenGL, the command was `eusim run FILES -o results`, on Mesa 25.0.7 with an empty cache, and
//! for piglit mostly with `--functional`. The made-up values were tuned on about 110 of shader-db's
//! files, and on other samples of piglit. `tgl` and `lnl` differ only where two figures are given.
//!
//! | Shaders | Ran with no warning | And ran half of each stage's code, on `tgl` and `lnl` | Mesa refuses |
//! |---|--:|--:|--:|
//! | All 508 of `karolherbst/shader-db` | 507 | 504, 507 | 1 |
//! | A random 200 of piglit's | 175 | 159, 175 | 22 |
//! | A random 200 without its generated tests | 169 | 166, 169 | 21 |
//!
//! Each file that does not run says why. shader-db takes five minutes on two cores. Its refused
//! file has a late `#extension`, which is now allowed. Ten of its fragment shaders have no effect,
//! so only their vertex shaders run. Mesa refuses piglit tests that are meant not to link, or need
//! what iris lacks. Most other misses are ARB programs. Less code runs on `tgl` because its
//! emulated doubles are mostly special cases.
//!
//! For Vulkan, the sample is a random 60 of the 819 shaders in Khronos's Vulkan-Samples that are not
//! for ray tracing. Most are short, and many are ports of Sascha Willems's examples, on which eusim
//! was tuned. Six use nothing of Vulkan's, and ran on iris. Of the other 54, `eusim run
//! --functional` ran 49 on `tgl` and 51 on `lnl` with no caution, on Mesa 25.0. In one more, a loop
//! never ran, and the rest need features that ANV lacks. `eusim check --set invent.shrink=3` had no
//! finding.
//!
//! Kernels with a path for each size of problem do worse: 4 of 13 from ggml left over half of their
//! code unrun.
//!
//! Kernels and logs are held out, and went through `eusim check --set invent.shrink=4`. The logs
//! are of random shader-db and piglit shaders, from Mesa 25.0.7 and 26.2.6 on `tgl` and `lnl`, with
//! no batches. The kernels are those of PolyBench-ACC and Rodinia that ocloc 22.43 compiles for
//! `tgl` with no defines.
//!
//! | Input | Files | Ran to the end | With no warning that the run says little | With no finding |
//! |---|--:|--:|--:|--:|
//! | Logs with NIR | 102 | 98 | 96 | 97 |
//! | Listings alone | 52 | 51 | 50 | 51 |
//! | OpenCL C | 21 | 20 | 19 | 20 |
//!
//! Five were stopped after 100 seconds in a debug build, and one listing needs `hex`. The one
//! finding, an unset alpha, is now advice.

mod assumed;
mod blame;
mod brief;
mod caution;
mod contents;
mod kernel;
mod kind;
mod listing;
pub(crate) mod rehearsal;
mod roles;
mod search;
pub(crate) mod values;
mod work;
mod written;

pub use assumed::{Assumed, Invented};
pub(crate) use brief::{Attempt, Brief, Invention, Pinned};
pub use caution::{Caution, CautionCode};
pub(crate) use kind::is_bare;
pub use kind::{is_shader, is_source};
pub(crate) use search::complete;
