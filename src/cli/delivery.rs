//! Writes a command's outputs, so that one that fails costs none of the others.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::{Context, Result};
use eusim_device::write_whole;

use super::status::{Status, complain};

#[derive(Default)]
pub struct Delivery {
    has_failed: Cell<bool>,
    keeps_earlier: bool,
}

pub fn note_kept(path: &Path) {
    // A closed standard error is no reason to fail.
    let _ = writeln!(io::stderr(), "eusim: {} is left as it was", path.display());
}

impl Delivery {
    /// A delivery for a run whose outputs are empty, which writes only files that do not exist.
    #[cfg(target_os = "linux")]
    pub fn replacing_nothing() -> Self {
        Self {
            keeps_earlier: true,
            ..Self::default()
        }
    }

    /// Reports a failure at once, and remembers it for the exit status.
    pub fn note(&self, result: Result<()>) {
        if let Err(error) = result {
            complain(&error);
            self.has_failed.set(true);
        }
    }

    pub fn file(&self, path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) {
        if self.keeps_earlier
            && path
                .metadata()
                .is_ok_and(|old| old.is_file() && old.len() > 0)
        {
            return note_kept(path);
        }
        self.note(write_whole(path, write).with_context(|| path.display().to_string()));
    }

    pub fn buffered(&self, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) {
        self.file(path, |file| {
            let mut file = BufWriter::new(file);
            write(&mut file)?;
            file.flush()
        });
    }

    /// `text` is the file's contents, or why they could not be made.
    pub fn text(&self, path: &Path, text: Result<String>) {
        match text {
            Ok(text) => self.file(path, |file| file.write_all(text.as_bytes())),
            Err(error) => self.note(Err(error.context(path.display().to_string()))),
        }
    }

    pub fn is_whole(&self) -> bool {
        !self.has_failed.get()
    }

    /// The command's own status, unless an output has failed.
    pub fn status(&self, own: Status) -> Status {
        match self.is_whole() {
            true => own,
            false => Status::BAD_INPUT,
        }
    }
}
