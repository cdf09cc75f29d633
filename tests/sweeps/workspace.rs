//! A copy of a scenario's folder in which to run the command, with a cache of its own.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub struct Workspace(pub TempDir);

pub struct Printed {
    pub output: String,
    pub errors: String,
}

impl Workspace {
    pub fn of(scenario: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for entry in Path::new("scenarios").join(scenario).read_dir().unwrap() {
            let entry = entry.unwrap();
            fs::copy(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        Self(folder)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn append(&self, name: &str, text: &str) {
        let old = fs::read(self.0.path().join(name)).unwrap();
        self.write(name, [&old, text.as_bytes()].concat());
    }

    /// The only programs that it finds are those in `bin`. `EUSIM_TEST_WRAPPER` may have the whole
    /// path of one that starts eusim on other drivers.
    #[track_caller]
    pub fn run(&self, arguments: &str, status: i32) -> Printed {
        let eusim = env!("CARGO_BIN_EXE_eusim");
        let wrapper = std::env::var_os("EUSIM_TEST_WRAPPER");
        let output = Command::new(wrapper.as_deref().unwrap_or(eusim.as_ref()))
            .args(wrapper.is_some().then_some(eusim))
            .args(arguments.split_whitespace())
            .current_dir(&self.0)
            .env("XDG_CACHE_HOME", self.0.path().join("cache"))
            .env("PATH", self.0.path().join("bin"))
            .output()
            .unwrap();
        assert_eq!(
            output.status.code(),
            Some(status),
            "{arguments}: {output:?}"
        );
        Printed {
            output: String::from_utf8(output.stdout).unwrap(),
            errors: String::from_utf8(output.stderr).unwrap(),
        }
    }

    #[track_caller]
    pub fn text(&self, arguments: &str, status: i32) -> String {
        self.run(arguments, status).output
    }

    #[track_caller]
    pub fn json(&self, arguments: &str, status: i32) -> Value {
        serde_json::from_str(&self.text(&format!("{arguments} --json"), status)).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, arguments: &str, cause: &str) {
        let errors = self.run(arguments, 2).errors;
        assert!(errors.contains(cause), "{arguments}: {errors}");
    }
}
