//! The source line of each of a kernel's instructions.

use std::sync::Arc;

use eusim_core::finding::SourceLocation;
use eusim_core::size::Bytes;
use eusim_isa::InstIndex;
use eusim_isa::container::{LineTable, SourceLine};

use super::kernel::Kernel;

#[derive(Clone, Debug, PartialEq)]
pub struct SourceMap {
    pub table: Arc<LineTable>,
    /// What an offset in the compiled program needs added, with wrapping, to count from the kernel's
    /// start as the table does.
    pub shift: u32,
    /// For rebound code, each instruction's offset in the compiled program. An added one has none.
    pub origins: Option<Arc<[Option<Bytes>]>>,
}

impl SourceMap {
    pub fn locate(&self, line: SourceLine) -> SourceLocation {
        let file = &self.table.files[line.file];
        SourceLocation {
            file: file.name.clone(),
            line: line.number,
            text: file.line(line.number).map(|text| text.trim().to_owned()),
        }
    }
}

impl Kernel {
    pub fn line(&self, index: InstIndex) -> Option<SourceLine> {
        let source = self.source.as_ref()?;
        let offset = match &source.origins {
            Some(origins) => (*origins.get(index.get())?)?,
            None => self.program.instructions.get(index.get())?.0,
        };
        source
            .table
            .line_at(Bytes(offset.0.wrapping_add(source.shift)))
    }

    /// Where the instruction at `offset` came from.
    pub fn locate(&self, offset: Bytes) -> Option<SourceLocation> {
        let line = self.line(self.program.index_at(offset)?)?;
        Some(self.source.as_ref()?.locate(line))
    }
}
