//! A folder in which to run the command.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

/// A copy of the `saxpy` example with two captures, and with its own cache and temporary folder.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        let example = fs::read_dir("scenarios/saxpy").unwrap();
        let captures =
            ["squares", "floor"].map(|name| format!("tests/data/v1/{name}.eusim").into());
        for path in example.map(|entry| entry.unwrap().path()).chain(captures) {
            let name = path.file_name().unwrap().to_str().unwrap();
            folder.write(name, fs::read(&path).unwrap());
        }
        fs::create_dir(folder.path("tmp")).unwrap();
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn eusim(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_eusim"));
        command.args(arguments.split_whitespace());
        command.current_dir(&self.0);
        command.env("TMPDIR", self.path("tmp"));
        command.env("XDG_CACHE_HOME", self.path("cache"));
        command
    }

    /// Gives standard output and standard error, joined.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> String {
        let output = self.eusim(arguments).output().unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{arguments}: {output:?}"
        );
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }
}
