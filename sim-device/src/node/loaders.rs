//! Shows each API's loader Intel's drivers and no other, so that nothing runs on a software one.
//!
//! The choice is made as the loader would make it, and is handed over in the weakest of the loader's
//! variables. So a script that runs under `exec` can still name a driver of its own.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{self, Path, PathBuf};
use std::process::Command;

use eusim_core::machine::Machine;

use super::protocol::ON_X11;
use super::root::Root;

pub(super) const ANV: &str = "libvulkan_intel.so";

/// Parts of the names of the libraries that can drive the node.
pub(super) const DRIVER_LIBRARIES: [&str; 6] = [
    ANV,
    "libgallium",
    "iris_dri",
    "libigdrcl",
    "libRusticlOpenCL",
    "libze_intel_gpu",
];

/// Parts of the names of software drivers' libraries, and of other GPUs'.
const FOREIGN_LIBRARIES: [&str; 14] = [
    "libvulkan_lvp",
    "libvulkan_radeon",
    "libvulkan_nouveau",
    "libvulkan_virtio",
    "libvulkan_intel_hasvk",
    "swiftshader",
    "amdvlk",
    "libamdocl",
    "_nvidia",
    "libnvidia",
    "libpocl",
    "liboclgrind",
    "libintelocl",
    "libMesaOpenCL",
];

/// The variables that the program must not inherit. A Wayland compositor would hand it a real GPU,
/// and the others choose another driver.
const REMOVED: [&str; 6] = [
    "WAYLAND_DISPLAY",
    "DRI_PRIME",
    "LIBGL_ALWAYS_SOFTWARE",
    "LIBGL_ALWAYS_INDIRECT",
    "VK_LOADER_DRIVERS_SELECT",
    "VK_LOADER_DRIVERS_DISABLE",
];

/// Variables with their values off screen and for an X11 client. If the user has set one to either
/// value, that choice stands.
const DISPLAY_SETTINGS: [(&str, &str, &str); 2] = [
    ("MESA_LOADER_DRIVER_OVERRIDE", "iris", "zink"),
    ("EGL_PLATFORM", "surfaceless", "x11"),
];

struct Loader {
    api: &'static str,
    packages: &'static str,
    /// The libraries of Intel's drivers, in the order in which a program is to see them.
    libraries: &'static [&'static str],
    /// The file extension of the loader's manifests.
    extension: &'static str,
    /// The variables that list manifests, their folders or libraries. The first one set decides.
    variables: &'static [&'static str],
    /// Where the loader looks if none of `variables` is set.
    folders: fn() -> Vec<PathBuf>,
    /// The variable that is given the folder of chosen manifests.
    handover: &'static str,
}

const LOADERS: [Loader; 3] = [
    Loader {
        api: "OpenCL",
        packages: "intel-opencl-icd or mesa-opencl-icd",
        libraries: &["libigdrcl", "libRusticlOpenCL"],
        extension: "icd",
        variables: &["OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"],
        folders: || listed("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors"),
        handover: "OCL_ICD_VENDORS",
    },
    Loader {
        api: "Vulkan",
        packages: "mesa-vulkan-drivers",
        libraries: &[ANV],
        extension: "json",
        variables: &["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES"],
        folders: vulkan_folders,
        handover: "VK_ICD_FILENAMES",
    },
    Loader {
        api: "OpenGL",
        packages: "libegl-mesa0 and libgl1-mesa-dri",
        libraries: &["libEGL_mesa"],
        extension: "json",
        variables: &[
            "__EGL_VENDOR_LIBRARY_FILENAMES",
            "__EGL_VENDOR_LIBRARY_DIRS",
        ],
        folders: || {
            let roots = ["/etc", "/usr/local/share", "/usr/share"];
            Vec::from(roots.map(|root| Path::new(root).join("glvnd/egl_vendor.d")))
        },
        handover: "__EGL_VENDOR_LIBRARY_DIRS",
    },
];

/// The paths in a variable, or in `default` if it is unset or empty.
fn listed(variable: &str, default: impl Into<OsString>) -> Vec<PathBuf> {
    let list = env::var_os(variable).filter(|list| !list.is_empty());
    let list = list.unwrap_or_else(|| default.into());
    let paths = env::split_paths(&list).filter(|path| !path.as_os_str().is_empty());
    paths.collect()
}

fn vulkan_folders() -> Vec<PathBuf> {
    let home = env::home_dir().unwrap_or_default();
    let roots = [
        listed("XDG_CONFIG_HOME", home.join(".config")),
        listed("XDG_CONFIG_DIRS", "/etc/xdg"),
        vec!["/etc".into()],
        listed("XDG_DATA_HOME", home.join(".local/share")),
        listed("XDG_DATA_DIRS", "/usr/local/share:/usr/share"),
    ];
    let roots = roots.into_iter().flatten();
    roots.map(|root| root.join("vulkan/icd.d")).collect()
}

struct Manifest {
    /// The manifest's file, or `None` for a library that the user named directly.
    path: Option<PathBuf>,
    text: String,
}

impl Manifest {
    fn names(&self, library: &str) -> bool {
        self.text.contains(library)
    }
}

impl Loader {
    /// The manifests that one entry of a variable names. A bare name is looked for in the loader's
    /// folders.
    fn manifests(&self, entry: &Path) -> io::Result<Vec<Manifest>> {
        let is_manifest = |path: &Path| path.extension() == Some(self.extension.as_ref());
        let read = |path: PathBuf| {
            let text = String::from_utf8_lossy(&fs::read(&path)?).into_owned();
            let path = Some(path::absolute(path)?);
            io::Result::Ok(Manifest { path, text })
        };
        if entry.is_dir() {
            let files = fs::read_dir(entry)?.flatten().map(|file| file.path());
            let mut files = Vec::from_iter(files.filter(|file| is_manifest(file)));
            files.sort();
            return Ok(files.into_iter().flat_map(read).collect());
        }
        let is_bare = entry.file_name() == Some(entry.as_os_str());
        if self.extension == "icd" && !is_manifest(entry) {
            let library = match is_bare {
                true => entry.to_owned(),
                false => entry.metadata().and_then(|_| path::absolute(entry))?,
            };
            let text = format!("{}\n", library.display());
            return Ok(vec![Manifest { path: None, text }]);
        }
        let folders = (self.folders)().into_iter().filter(|_| is_bare);
        let mut installed = folders.map(|folder| folder.join(entry));
        let path = installed.find(|path| path.exists());
        Ok(vec![read(path.unwrap_or_else(|| entry.to_owned()))?])
    }

    /// The first manifest of each of Intel's drivers that is installed.
    fn installed(&self) -> Vec<Manifest> {
        let first = |library: &&str| {
            let folders = (self.folders)().into_iter().filter(|path| path.is_dir());
            let mut all = folders.flat_map(|folder| self.manifests(&folder).unwrap_or_default());
            // A 32-bit driver's manifest may lie beside the 64-bit one's.
            all.find(|own| own.names(library) && !own.names("i386") && !own.names("/lib32/"))
        };
        self.libraries.iter().filter_map(first).collect()
    }

    /// Chooses the drivers to show. A driver that the user names is never replaced, unless it is
    /// known not to be Intel's.
    fn choose(&self, advice: &mut Vec<String>) -> Vec<Manifest> {
        for variable in self.variables {
            let (mut named, mut is_broken) = (Vec::new(), false);
            let entries = listed(variable, "");
            for entry in &entries {
                match self.manifests(entry) {
                    Ok(manifests) => named.extend(manifests),
                    Err(error) => {
                        is_broken = true;
                        tracing::warn!("{variable} names {}: {error}", entry.display());
                    }
                }
            }
            let rank = |own: &Manifest| self.libraries.iter().position(|name| own.names(name));
            let had_any = !named.is_empty();
            if named.iter().any(|own| rank(own).is_some()) {
                named.retain(|own| rank(own).is_some());
                named.sort_by_key(rank);
            }
            named.retain(|own| !FOREIGN_LIBRARIES.iter().any(|name| own.names(name)));
            if !named.is_empty() {
                advice.push(format!(
                    "the {} driver that {variable} names never opened the GPU; if the program asked \
                     for it, `ldd` on its library may show why it did not load",
                    self.api
                ));
                return named;
            } else if had_any && !is_broken {
                tracing::warn!("{variable} is ignored, as it names no driver for an Intel GPU");
            } else if !entries.is_empty() {
                advice.push(format!("{variable} names no {} driver", self.api));
                return named;
            }
        }
        let installed = self.installed();
        if installed.is_empty() {
            advice.push(format!(
                "Intel's {} driver is not installed; on Debian, install {}",
                self.api, self.packages
            ));
        }
        installed
    }

    /// Writes the chosen manifests to a folder, which is the value for the handover variable.
    fn hand_over(&self, root: &Root, chosen: &[Manifest]) -> io::Result<PathBuf> {
        let folder = root.place(&format!("/{}/manifest", self.api))?;
        let folder = folder.with_file_name("");
        // Some loaders take a folder's files in the order of its listing, and others sort them. So
        // the files are made empty first, and then filled in the order of the listing.
        for (index, manifest) in chosen.iter().enumerate() {
            let only = manifest.path.as_deref().filter(|_| chosen.len() == 1);
            let name = only
                .and_then(Path::file_stem)
                .map(|stem| stem.to_string_lossy());
            let name = name.unwrap_or_else(|| index.to_string().into());
            fs::write(folder.join(format!("{name}.{}", self.extension)), "")?;
        }
        let files = fs::read_dir(&folder)?.collect::<io::Result<Vec<_>>>()?;
        for (file, manifest) in files.iter().zip(chosen) {
            fs::write(file.path(), manifest.relocated())?;
        }
        Ok(folder)
    }
}

impl Manifest {
    /// The text, with a `library_path` that is relative to the manifest made absolute.
    fn relocated(&self) -> String {
        let relocate = || {
            let folder = self.path.as_deref()?.parent()?;
            let mut json: serde_json::Value = serde_json::from_str(&self.text).ok()?;
            let library = json.pointer_mut("/ICD/library_path")?;
            let relative = library.as_str().filter(|path| path.contains('/'))?;
            *library = folder.join(relative).to_str()?.into();
            Some(json.to_string())
        };
        relocate().unwrap_or_else(|| self.text.clone())
    }
}

/// Points each loader in `command`'s environment at Intel's drivers. Returns the reasons for which
/// the program might find no driver.
pub(super) fn select(
    root: &Root,
    machine: &Machine,
    command: &mut Command,
) -> io::Result<Vec<String>> {
    let mut advice = Vec::new();
    for loader in LOADERS {
        let folder = loader.hand_over(root, &loader.choose(&mut advice))?;
        for variable in loader.variables {
            command.env_remove(variable);
        }
        command.env(loader.handover, folder);
    }
    for variable in REMOVED {
        command.env_remove(variable);
    }
    let mut on_x11 = String::new();
    for (variable, off_screen, in_window) in DISPLAY_SETTINGS {
        let chosen = env::var(variable).unwrap_or_default();
        if ![off_screen, in_window].contains(&&*chosen) {
            command.env(variable, off_screen);
            on_x11 += &format!("{variable}={in_window} ");
        }
    }
    let presentation = env::var("MESA_VK_WSI_DEBUG").unwrap_or_default();
    command
        .env(ON_X11, on_x11)
        // No X server can read this GPU's buffers, so frames go to it as plain images, without DRI3.
        .env("MESA_VK_WSI_DEBUG", format!("sw,{presentation}"))
        .env("LIBGL_KOPPER_DRI2", "1")
        .env("LIBGL_DRI3_DISABLE", "1")
        .env("__GLX_VENDOR_LIBRARY_NAME", "mesa")
        // Mesa's software fallback fails when this names no software driver.
        .env("GALLIUM_DRIVER", "iris")
        .env("RUSTICL_ENABLE", "iris")
        .env("INTEL_FORCE_PROBE", format!("{:x}", machine.device.pci_id));
    Ok(advice)
}
