//! Makes a kernel's line table of what the shim sends, with the text of its files, so that a capture
//! needs no file.

use std::path::Path;

use eusim_isa::container::{LineTable, SourceFile, line_table};

use crate::find_sources;

/// Reads a note of `kind::LINES`. The table is empty if the binary has none for the kernel.
pub(super) fn read(content: &[u8]) -> Option<LineTable> {
    let mut parts = content.splitn(3, |&byte| byte == 0);
    let (kernel, source, binary) = (parts.next()?, parts.next()?, parts.next()?);
    let kernel = String::from_utf8_lossy(kernel);
    let mut table = line_table(binary, &kernel).unwrap_or_default();
    let unnamed = (table.files.iter_mut()).find(|file| file.name == SourceFile::UNNAMED);
    if let Some(file) = unnamed.filter(|_| !source.is_empty()) {
        file.text = Some(String::from_utf8_lossy(source).into());
    }
    find_sources(&mut table, &kernel, &[Path::new("")]);
    Some(table)
}
