//! A virtual i915 render node. A shim in the program forwards its ioctls, and one thread here
//! serves them, one at a time.
//!
//! The shim is in `LD_PRELOAD`. It redirects `/dev/dri` to a folder of eusim's, and sends each
//! ioctl over a socket. Buffers are ranges of one sparse file, which the program maps. Arguments
//! and user pointers are reached through `/proc/PID/mem`, which needs the right to trace.
//!
//! A batch runs before its submission returns, unless it waits for a semaphore or a fence. Ioctls
//! that change no result are ignored: caching and tiling hints, memory domains and placement,
//! buffers to capture after a hang, and context parameters such as priorities.
//!
//! The node differs from i915 in these ways:
//!
//! - A buffer stays bound until it is closed or replaced, even if a batch does not list it.
//! - Within a batch, two user pointers to the same memory do not see each other's writes. The GPU
//!   sees the program's writes only after waiting at a semaphore.
//! - From `dg2` on, drivers are told of four subslices to a slice, and of Xe-HPG's thread and URB
//!   limits for the 3D stages.

mod buffers;
mod client;
mod driver_log;
mod enqueue;
mod execbuffer;
mod exports;
mod hwconfig;
mod i915;
mod identity;
mod lines;
mod loaders;
mod maps;
mod notes;
mod program;
#[path = "../../shim/protocol.rs"]
mod protocol;
mod root;
mod scheduler;
mod server;
mod syncobjs;
mod timeline;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;

use eusim_core::interrupt;
use eusim_core::machine::Machine;

pub use self::program::ending_signals;
use self::program::{Ended, Supervisor};
pub(crate) use self::protocol::PLACEHOLDER;
use self::root::Root;
use self::scheduler::{Scheduler, SharedRecorder};
use self::server::Server;
use crate::capture::Recorder;
use crate::device::Device;
use crate::{Captured, DeviceError, Engine};

pub struct Ending {
    /// The program's exit status as a shell gives it, or why the simulator stopped the program.
    pub status: Result<u8, DeviceError>,
    /// The name of the signal that ended the program, if one did.
    pub signal: Option<String>,
    /// The outcome of the capture, or `None` if none was asked for.
    pub captured: Option<Captured>,
    /// Why the program may have found no GPU.
    pub advice: Vec<String>,
    /// The drivers' requests that the node refused, which may be why the program failed.
    pub refusals: Vec<String>,
}

/// Makes Mesa, in the program that [`run`] will start, give each kernel [its NIR](crate::Note::Nir).
pub fn ask_for_nir(command: &mut Command) {
    command.env(&*protocol::WANTS_NIR.to_string_lossy(), "1");
}

/// Makes Mesa, in the program that [`run`] will start, say [whose](crate::Identity) each kernel is.
pub fn ask_for_names(command: &mut Command) {
    command.env(&*protocol::WANTS_NAMES.to_string_lossy(), "1");
    // ggml, which llama.cpp and whisper.cpp are built on, labels its pipelines only if this is set.
    const GGML_LABELS: &str = "GGML_VK_DEBUG_MARKERS";
    command.env(
        GGML_LABELS,
        std::env::var_os(GGML_LABELS).unwrap_or("1".into()),
    );
}

/// Runs a program with `machine` as its only GPU.
///
/// This takes over the process's signals and children. It ends by [interrupting](interrupt) any
/// dispatch that the program has left behind, so the process can simulate nothing afterwards.
pub fn run(
    mut command: Command,
    machine: Machine,
    mut engine: Box<dyn Engine>,
    capture: Option<&Path>,
) -> Result<Ending, DeviceError> {
    let unprepared =
        |error| DeviceError::Host(format!("the virtual render node cannot be set up: {error}"));
    let recorder = capture
        .map(|path| Recorder::create(path, &machine))
        .transpose()?;
    let recorder = SharedRecorder::new(recorder);
    // Signals are caught before there is a folder that they could leave behind.
    let supervisor = Supervisor::new().map_err(unprepared)?;
    let (root, node, listener) = Root::new(&machine).map_err(unprepared)?;
    root.preload(&machine, &mut command);
    let no_driver = loaders::select(&root, &machine, &mut command).map_err(unprepared)?;
    let (clients, stop) = (client::Clients::default(), supervisor.stopper());
    let driver_log = driver_log::DriverLog::default();
    let served = (
        clients.clone(),
        driver_log.clone(),
        machine.clone(),
        recorder.clone(),
    );
    std::thread::spawn(move || {
        let (clients, driver_log, machine, recorder) = served;
        let scheduler = Scheduler::new(Device::new(machine, &mut *engine), recorder);
        let mut server = Server::new(
            listener,
            clients,
            driver_log,
            i915::I915::new(node, scheduler),
        );
        let error = catch_unwind(AssertUnwindSafe(|| server.serve()));
        stop(error.unwrap_or_else(|_| {
            DeviceError::Host("the simulator has a bug, as shown above".into())
        }));
        // Leak the server: closing an unanswered call would make the shim print an error before the
        // program is stopped.
        std::mem::forget(server);
    });
    let program = Supervisor::start(command)?;
    let ended = supervisor.watch(program, || clients.any_alive());
    let signal = ended.as_ref().ok().and_then(|own| own.signal_name());
    let status = ended.map(Ended::status);
    drop(root);
    interrupt::request();
    let recorder = recorder.lock().take();
    let captured = recorder.map(|recorder| recorder.finish(matches!(status, Ok(0) | Err(_))));
    let advice = match driver_log.any() {
        _ if !machine.isa.generation.caps().has_3d_pipeline => vec![format!(
            "{} has no 3D pipeline, and Mesa does not drive it; use OpenCL or Level Zero, from a \
             runtime later than 22.43, which crashes as it starts",
            machine.name
        )],
        true => driver_log.unsupported_drivers(&machine),
        false if matches!(status, Ok(0)) => no_driver,
        false => no_driver
            .into_iter()
            .chain(driver_log.window_recipe())
            .collect(),
    };
    Ok(Ending {
        status,
        signal,
        captured,
        advice,
        refusals: driver_log.refusals(),
    })
}
