//! Runs a compiler, unless the cache has what it would give.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::sync::Once;
use std::time::{Duration, SystemTime};

use eusim_core::interrupt;
use eusim_data::Digest;
use eusim_device::write_whole;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Compiled, Interface};
use crate::cache::{self, Stamp};
use crate::error::{Result, invalid};
use crate::launcher::{Launcher, absolute_paths};

/// The prefixes of the environment variables that tune a compiler, or that choose another.
const VARIABLES: [&str; 11] = [
    "INTEL_", "GBM_", "IGC_", "NEO", "MESA_", "NIR_", "LIBGL_", "__EGL_", "LD_", "VK_", "ANV_",
];
/// The variables that list where a driver is. A compiler runs in a folder of its own, where a
/// relative path would miss that driver and leave it the system's.
const SEARCH_PATHS: [&str; 5] = [
    "LD_LIBRARY_PATH",
    "LIBGL_DRIVERS_PATH",
    "GBM_BACKENDS_PATH",
    "__EGL_VENDOR_LIBRARY_DIRS",
    "__EGL_VENDOR_LIBRARY_FILENAMES",
];
/// The stem of the files in which glibc's loader lists the libraries that it loads.
const LIBRARIES: &str = "libraries";

/// The bytes that the cache may hold. Most are the captures of bare programs.
const MOST_CACHED: u64 = 2 << 30;

/// How often a running compiler is looked at.
const POLL: Duration = Duration::from_millis(2);

/// One run of a compiler, in a folder that holds nothing but `files`.
pub struct Job {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    pub files: Vec<(&'static str, Vec<u8>)>,
    /// The extension of the code's file in the cache.
    pub extension: &'static str,
}

/// What lies beside the code in the cache.
#[derive(Serialize, Deserialize)]
struct Entry<T> {
    /// The libraries that the compiler loaded, which tell even two builds of one version apart.
    libraries: Vec<Stamp>,
    /// A digest of the code.
    code: String,
    /// Never left out, so that an entry of another shape is not taken for one with nothing.
    #[serde(
        deserialize_with = "T::deserialize",
        bound(deserialize = "T: Deserialize<'de>")
    )]
    about: T,
}

/// What a job made, and its file in the cache.
pub struct Product<T> {
    pub path: PathBuf,
    pub code: Vec<u8>,
    pub about: T,
}

impl Job {
    /// `collect` gets the folder once the compiler has ended.
    pub fn run(
        &self,
        collect: impl FnOnce(&Path, Output) -> Result<(Vec<u8>, Option<Interface>)>,
    ) -> Result<Compiled> {
        let Product { code, about, .. } = self.product(collect)?;
        Ok(Compiled {
            code,
            interface: about,
            text: None,
        })
    }

    /// Does as [`Self::run`], for code that comes with any other description.
    pub fn product<T: Serialize + DeserializeOwned>(
        &self,
        collect: impl FnOnce(&Path, Output) -> Result<(Vec<u8>, T)>,
    ) -> Result<Product<T>> {
        let program = self.program.display();
        let unstartable = |error: io::Error| match error.kind() {
            io::ErrorKind::Interrupted => {
                invalid!("interrupted while it was being compiled or rehearsed")
            }
            _ => invalid!(CompilerFailed, "cannot run {program}: {error}"),
        };
        let folder = cache::folder("shaders");
        let unusable = |error: io::Error| {
            let folder = folder.display();
            invalid!("the cache in {folder} cannot be used: {error}; set XDG_CACHE_HOME to move it")
        };
        let stem = folder.join(self.key().map_err(unstartable)?);
        let [code_path, entry_path, lock_path] =
            [self.extension, "json", "lock"].map(|end| stem.with_extension(end));
        // Whoever wants the same code waits, and then finds it.
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(lock_path));
        let lock = lock.map_err(unusable)?;
        lock.lock().map_err(unusable)?;
        if let Some(product) = cached(&code_path, &entry_path) {
            // A file that is in use is the last to be trimmed. A cache that cannot be written still serves.
            let _ = File::open(&code_path).and_then(|file| file.set_modified(SystemTime::now()));
            tracing::info!("the shader is cached as {}", code_path.display());
            return Ok(product);
        }

        let work_folder = tempfile::tempdir().map_err(unstartable)?;
        let output = self.launch(work_folder.path()).map_err(unstartable)?;
        let (code, about) = collect(work_folder.path(), output)?;
        let entry = Entry {
            libraries: libraries(work_folder.path()).map_err(unstartable)?,
            code: Digest::of(&code),
            about,
        };
        write_whole(&code_path, |file| file.write_all(&code)).map_err(unusable)?;
        let json = serde_json::to_vec(&entry).map_err(|error| unusable(error.into()))?;
        write_whole(&entry_path, |file| file.write_all(&json)).map_err(unusable)?;
        static TRIMMED: Once = Once::new();
        TRIMMED.call_once(|| cache::trim(&folder, MOST_CACHED));
        tracing::info!("compiled the shader to {}", code_path.display());
        Ok(Product {
            path: code_path,
            code,
            about: entry.about,
        })
    }

    fn key(&self) -> io::Result<String> {
        let mut inherited: Vec<(OsString, OsString)> = std::env::vars_os().collect();
        inherited.retain(|(name, _)| {
            let name = name.to_string_lossy();
            VARIABLES.iter().any(|start| name.starts_with(start))
        });
        inherited.sort();
        let inherited = (inherited, search_paths()?, self.launcher()?.loader);
        let mut key = Digest::new();
        key.add_debug(&(Stamp::of(&self.program)?, &self.arguments));
        key.add_debug(&(inherited, &self.variables));
        for (_, contents) in &self.files {
            key.add(contents);
        }
        Ok(key.finish())
    }

    /// eusim starts itself as it was started. Another program has its own libraries.
    fn launcher(&self) -> io::Result<Launcher> {
        let mut launcher = Launcher::of_this_process()?;
        if launcher.program != self.program {
            (launcher.program, launcher.loader) = (self.program.clone(), Vec::new());
        }
        Ok(launcher)
    }

    fn launch(&self, folder: &Path) -> io::Result<Output> {
        for (name, contents) in &self.files {
            fs::write(folder.join(name), contents)?;
        }
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| folder.join(name));
        let mut child = self
            .launcher()?
            .command()
            .args(&self.arguments)
            .envs(search_paths()?)
            .envs(self.variables.iter().cloned())
            .envs([("LD_DEBUG", "libs"), ("LD_DEBUG_OUTPUT", LIBRARIES)])
            // A compiler that is killed then leaves nothing outside its folder.
            .env("TMPDIR", folder)
            .current_dir(folder)
            .stdin(Stdio::null())
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()?;
        loop {
            let status = child.try_wait()?;
            if interrupt::is_requested() {
                child.kill()?;
                child.wait()?;
                return Err(io::ErrorKind::Interrupted.into());
            }
            if let Some(status) = status {
                return Ok(Output {
                    status,
                    stdout: fs::read(stdout)?,
                    stderr: fs::read(stderr)?,
                });
            }
            std::thread::sleep(POLL);
        }
    }
}

fn search_paths() -> io::Result<Vec<(&'static str, OsString)>> {
    let given = SEARCH_PATHS.iter().filter_map(|&name| {
        let list = std::env::var_os(name).filter(|list| !list.is_empty())?;
        Some(absolute_paths(&list).map(|list| (name, list)))
    });
    given.collect()
}

fn cached<T: DeserializeOwned>(path: &Path, entry: &Path) -> Option<Product<T>> {
    let entry: Entry<T> = serde_json::from_slice(&fs::read(entry).ok()?).ok()?;
    let code = fs::read(path).ok()?;
    let is_current = |stamp: &Stamp| Stamp::of(&stamp.path).is_ok_and(|now| now == *stamp);
    (entry.libraries.iter().all(is_current) && entry.code == Digest::of(&code)).then(|| Product {
        path: path.to_owned(),
        code,
        about: entry.about,
    })
}

fn libraries(folder: &Path) -> io::Result<Vec<Stamp>> {
    let mut stamps = Vec::new();
    for file in folder.read_dir()? {
        let path = file?.path();
        if path.file_stem().is_some_and(|stem| stem == LIBRARIES) {
            let listed = fs::read(path)?;
            let listed = String::from_utf8_lossy(&listed);
            let lines = listed.lines();
            let paths = lines.filter_map(|line| line.split_once("calling init: "));
            // The virtual render node's own library ends with its process.
            stamps.extend(paths.filter_map(|(_, path)| Stamp::of(path.as_ref()).ok()));
        }
    }
    Ok(stamps)
}

/// The first program of this name in `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    let mut paths = std::env::split_paths(&folders).map(|folder| folder.join(name));
    std::path::absolute(paths.find(|path| path.is_file())?).ok()
}
