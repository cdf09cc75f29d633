//! Starts the program, and sees that it and the simulator end together.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

use crossbeam::channel::{Receiver, Sender, unbounded};
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::DeviceError;

/// How often to check whether processes that outlive the program still use the GPU.
const POLL: Duration = Duration::from_millis(50);

/// The signals by which a user ends a process, except any that this process was started with
/// ignored, as under `nohup`.
pub fn ending_signals() -> impl Iterator<Item = i32> {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let ignored = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    [SIGHUP, SIGINT, SIGQUIT, SIGTERM]
        .into_iter()
        .filter(move |signal| ignored.unwrap_or(0) >> (signal - 1) & 1 == 0)
}

#[derive(Clone, Copy)]
pub(super) enum Ended {
    Exited(u8),
    Signalled(i32),
}

impl Ended {
    /// The status as a shell gives it.
    pub fn status(self) -> u8 {
        match self {
            Self::Exited(status) => status,
            Self::Signalled(signal) => 128 + signal as u8,
        }
    }

    pub fn signal_name(self) -> Option<String> {
        let Self::Signalled(signal) = self else {
            return None;
        };
        let name = signal_hook::low_level::signal_name(signal);
        Some(name.map_or_else(|| format!("signal {signal}"), String::from))
    }
}

enum Event {
    Signal(i32),
    Stopped(DeviceError),
}

pub(super) struct Supervisor {
    sender: Sender<Event>,
    events: Receiver<Event>,
}

impl Supervisor {
    pub fn new() -> io::Result<Self> {
        // As a subreaper, eusim adopts the program's orphans, so it can still find and end them.
        process::set_child_subreaper(Some(process::getpid()))?;
        let mut signals = Signals::new(ending_signals().chain([SIGCHLD]))?;
        let (sender, events) = unbounded();
        let forward = sender.clone();
        std::thread::spawn(move || {
            signals
                .forever()
                .try_for_each(|signal| forward.send(Event::Signal(signal)).ok())
        });
        Ok(Self { sender, events })
    }

    pub fn stopper(&self) -> impl FnOnce(DeviceError) + use<> {
        let sender = self.sender.clone();
        move |error| drop(sender.send(Event::Stopped(error)))
    }

    pub fn start(mut command: Command) -> Result<Pid, DeviceError> {
        // SAFETY: between fork and exec, this makes one system call and allocates nothing.
        unsafe {
            command.pre_exec(|| {
                Ok(process::set_parent_process_death_signal(Some(
                    Signal::KILL,
                ))?)
            })
        };
        let program = command.spawn().map(|child| Pid::from_child(&child));
        program.map_err(|error| {
            DeviceError::Host(format!(
                "cannot run {}: {error}",
                command.get_program().display()
            ))
        })
    }

    /// Waits until the program has ended and nothing that it started uses the GPU.
    pub fn watch(
        self,
        program: Pid,
        gpu_is_in_use: impl Fn() -> bool,
    ) -> Result<Ended, DeviceError> {
        let mut exited = None;
        let outcome = 'watching: loop {
            match self.events.recv_timeout(POLL) {
                Ok(Event::Stopped(error)) => break Err(error),
                Ok(Event::Signal(signal)) if signal != SIGCHLD => break Ok(signal),
                _ => {}
            }
            while let Ok(Some((child, status))) = process::wait(WaitOptions::NOHANG) {
                match status.terminating_signal() {
                    _ if child != program => {}
                    Some(signal) => break 'watching Ok(signal),
                    None => exited = status.exit_status(),
                }
            }
            if let Some(status) = exited.filter(|_| !gpu_is_in_use()) {
                return Ok(Ended::Exited(status as u8));
            }
        };
        kill_descendants();
        outcome.map(Ended::Signalled)
    }
}

fn kill_descendants() {
    let own = format!("\nPPid:\t{}\n", std::process::id());
    loop {
        for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
            let pid = entry
                .file_name()
                .to_str()
                .and_then(|name| Pid::from_raw(name.parse().ok()?));
            let is_child = || {
                std::fs::read(entry.path().join("status"))
                    .is_ok_and(|status| String::from_utf8_lossy(&status).contains(&own))
            };
            if let Some(pid) = pid.filter(|_| is_child()) {
                // The child may have ended already.
                let _ = process::kill_process(pid, Signal::KILL);
            }
        }
        if process::wait(WaitOptions::empty()).is_err() {
            return;
        }
    }
}
