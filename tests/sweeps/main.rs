//! Sweeps, comparisons and scenarios with source, through the command.
//!
//! To test shaders from source on today's Mesa:
//!
//! ```text
//! EUSIM_TEST_WRAPPER=$PWD/conformance/with-current cargo test --test sweeps -- --ignored --skip names:: --skip pixels::
//! ```

#[cfg(target_os = "linux")]
mod calibration;
#[cfg(target_os = "linux")]
mod causes;
#[cfg(target_os = "linux")]
mod compilers;
mod diffs;
mod folders;
mod grids;
#[cfg(target_os = "linux")]
mod names;
#[cfg(target_os = "linux")]
mod pixels;
#[cfg(target_os = "linux")]
mod programs;
#[cfg(target_os = "linux")]
mod sampling;
#[cfg(unix)]
mod sources;
mod tuning;
#[cfg(target_os = "linux")]
mod vulkan;
mod workspace;
