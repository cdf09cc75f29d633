//! Sweeps, comparisons and scenarios with source, through the command.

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
