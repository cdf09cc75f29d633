//! How far each process's driver got with the node, so that eusim can say why one gave up.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, Once, PoisonError};

use eusim_core::machine::Machine;
use rustix::process::Pid;

use super::loaders::{ANV, DRIVER_LIBRARIES};
use super::maps::Maps;

/// The limit on noted refusals, so that bad calls cannot fill eusim's memory or the terminal.
const MOST_REFUSALS: usize = 32;

#[derive(Default)]
struct Seen {
    /// The driver libraries in each process that has asked which GPU this is, and gone no further.
    probed_only: BTreeMap<i32, BTreeSet<String>>,
    /// The processes in which a driver has gone on to set the GPU up.
    accepted: BTreeSet<i32>,
    x11_clients: BTreeSet<i32>,
    refusals: Vec<String>,
}

#[derive(Clone, Default)]
pub(super) struct DriverLog(Arc<Mutex<Seen>>);

impl DriverLog {
    fn lock(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn probed(&self, pid: Pid, maps: &Maps) {
        let (pid, mut seen) = (pid.as_raw_nonzero().get(), self.lock());
        if seen.accepted.contains(&pid) {
            return;
        }
        let (paths, has) = (maps.paths(), |name| {
            maps.paths().any(|own| own.contains(name))
        });
        let drivers = paths.filter(|path| DRIVER_LIBRARIES.iter().any(|name| path.contains(name)));
        if seen.x11_clients.contains(&pid) && has("libgallium") && has(ANV) {
            static NOTED: Once = Once::new();
            NOTED.call_once(|| {
                tracing::warn!(
                    "OpenGL on X11 runs on Zink and ANV. For iris, draw off screen through EGL, \
                     with DISPLAY unset"
                )
            });
        }
        let libraries = seen.probed_only.entry(pid).or_default();
        libraries.extend(drivers.map(String::from));
    }

    pub fn accepted(&self, pid: Pid) {
        let (pid, mut seen) = (pid.as_raw_nonzero().get(), self.lock());
        seen.probed_only.remove(&pid);
        seen.accepted.insert(pid);
    }

    pub fn connected_to_x11(&self, pid: Pid) {
        self.lock().x11_clients.insert(pid.as_raw_nonzero().get());
    }

    /// What to try if a program that may want a window has failed before any driver opened the node.
    pub fn window_recipe(&self) -> Option<String> {
        let recipe = match self.lock().x11_clients.is_empty() {
            true if std::env::var_os("DISPLAY").is_some() => return None,
            true => {
                "if the program opens a window, it needs an X server: xvfb-run eusim exec -- PROGRAM"
            }
            false => {
                "OpenGL on X11 needs Mesa's Zink and Intel's Vulkan driver, from libglx-mesa0 and \
                 mesa-vulkan-drivers, with MESA_LOADER_DRIVER_OVERRIDE unset"
            }
        };
        Some(recipe.into())
    }

    pub fn refused(&self, what: String) {
        tracing::info!("refused {what}");
        let refusals = &mut self.lock().refusals;
        if refusals.len() < MOST_REFUSALS && !refusals.contains(&what) {
            refusals.push(what);
        }
    }

    /// Whether any driver has opened the node.
    pub fn any(&self) -> bool {
        let seen = self.lock();
        !seen.accepted.is_empty() || !seen.probed_only.is_empty()
    }

    pub fn refusals(&self) -> Vec<String> {
        let explain = |what| format!("the driver was refused {what}");
        self.lock().refusals.iter().map(explain).collect()
    }

    /// A message for each driver library that identified the GPU and gave up. Each names the file
    /// that was loaded, since other versions may be installed too.
    pub fn unsupported_drivers(&self, machine: &Machine) -> Vec<String> {
        let seen = self.lock();
        let libraries = BTreeSet::from_iter(seen.probed_only.values().flatten());
        let explain = |library| {
            format!(
                "{library} asked which GPU this is and went no further, so this version of it seems \
                 not to support {} (PCI ID {:#06x})",
                machine.name, machine.device.pci_id
            )
        };
        libraries.into_iter().map(explain).collect()
    }
}
