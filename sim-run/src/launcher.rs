//! How this process was started.
//!
//! Drivers that need a newer C library than the system's are run as
//! `ld.so --library-path FOLDERS PROGRAM`. The kernel then names the loader as the executable, and
//! the folders are in no variable, so a child finds those drivers only if it is started likewise.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf, absolute};
use std::process::Command;

#[derive(Debug, PartialEq)]
pub struct Launcher {
    pub program: PathBuf,
    /// The dynamic loader and its options, if it was run by name.
    pub loader: Vec<OsString>,
}

impl Launcher {
    pub fn of_this_process() -> io::Result<Self> {
        let own = std::env::args_os().len();
        Self::new(std::env::current_exe()?, command_line(), own)
    }

    /// `words` is the whole command line. The program's own arguments are the last `own` words,
    /// and `--argv0` may have renamed the first of those.
    fn new(executable: PathBuf, mut words: Vec<OsString>, own: usize) -> io::Result<Self> {
        words.truncate((words.len() + 1).saturating_sub(own));
        let (Some(program), [_, ..]) = (words.pop(), &words[..]) else {
            return Ok(Self {
                program: executable,
                loader: Vec::new(),
            });
        };
        words[0] = executable.into();
        if let Some(at) = words.iter().position(|word| word == "--library-path")
            && let Some(folders) = words.get_mut(at + 1)
        {
            *folders = absolute_paths(folders)?;
        }
        Ok(Self {
            program: absolute(program)?,
            loader: words,
        })
    }

    pub fn command(&self) -> Command {
        let mut words = self.loader.iter().map(Path::new).chain([&*self.program]);
        let mut command = Command::new(words.next().expect("there is a program"));
        command.args(words);
        command
    }
}

/// Makes each entry of a list like `PATH` absolute, for a child that runs in another folder.
pub fn absolute_paths(list: &OsString) -> io::Result<OsString> {
    // `$ORIGIN` is the loader's, and an empty entry is the current folder.
    let paths =
        std::env::split_paths(list).map(|path| match path.to_string_lossy().starts_with('$') {
            true => Ok(path),
            false => absolute(PathBuf::from(".").join(path)),
        });
    std::env::join_paths(paths.collect::<io::Result<Vec<_>>>()?).map_err(io::Error::other)
}

#[cfg(target_os = "linux")]
fn command_line() -> Vec<OsString> {
    use std::os::unix::ffi::OsStringExt;
    let line = std::fs::read("/proc/self/cmdline").unwrap_or_default();
    let line = line.strip_suffix(&[0]).unwrap_or(&line);
    let word = |bytes: &[u8]| OsString::from_vec(bytes.to_vec());
    line.split(|&byte| byte == 0).map(word).collect()
}

#[cfg(not(target_os = "linux"))]
fn command_line() -> Vec<OsString> {
    Vec::new()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn launcher(executable: &str, line: &str, own: usize) -> Launcher {
        let words = line.split(' ').map(OsString::from).collect();
        Launcher::new(executable.into(), words, own).unwrap()
    }

    #[test]
    fn a_program_that_was_run_by_name_has_no_loader() {
        let found = launcher("/bin/eusim", "eusim run a.toml", 3);
        assert_eq!((found.program, found.loader), ("/bin/eusim".into(), vec![]));
    }

    #[test]
    fn a_child_keeps_the_loader_and_its_folders_wherever_it_runs() {
        let line = "ld.so --library-path /new:lib --argv0 eusim bin/eusim run a.toml";
        let command = launcher("/new/ld.so", line, 3).command();
        let here = std::env::current_dir().unwrap().display().to_string();
        let words: Vec<_> = command
            .get_args()
            .map(|word| word.to_string_lossy())
            .collect();
        assert_eq!(command.get_program(), "/new/ld.so");
        assert_eq!(
            words.join(" "),
            format!("--library-path /new:{here}/lib --argv0 eusim {here}/bin/eusim")
        );
    }
}
