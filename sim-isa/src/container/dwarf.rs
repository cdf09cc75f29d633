//! Reads the line tables that IGC writes for `-g` and `-gline-tables-only`.
//!
//! A zebin has one DWARF unit for each section of code. The older format of patch tokens has an ELF
//! file for each kernel, in a section of its own. A table that is damaged counts as absent.

use gimli::{DebugLine, DebugLineOffset, EndianSlice, LineProgramHeader};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationTarget, SymbolKind};

use super::lines::{LineTable, SourceFile};

type Elf<'a> = ElfFile64<'a, LittleEndian>;
type Slice<'a> = EndianSlice<'a, gimli::LittleEndian>;
/// Where an address is in `.debug_line`, and the name of the section that it counts from.
type Address<'a> = (usize, &'a str);

const PATCH_TOKEN_DEBUG_SECTION: &str = "Intel(R) OpenCL Device Debug";
/// The size of `SProgramDebugDataHeaderIGC`. Each kernel's `SKernelDebugDataHeaderIGC` follows, with
/// the sizes of the three parts after it: its name, its ELF file, and IGC's own debug data.
const PROGRAM_HEADER: usize = 28;
/// A unit with more files than this is taken for damaged.
const MOST_FILES: usize = 4096;

/// The line table of `kernel` in a program's binary of either format.
pub fn line_table(binary: &[u8], kernel: &str) -> Option<LineTable> {
    let outer = Elf::parse(binary).ok()?;
    match outer.section_by_name(PATCH_TOKEN_DEBUG_SECTION) {
        Some(all) => table_of(&kernel_elf(all.data().ok()?, kernel)?, ".text"),
        None => table_of(&outer, &format!(".text.{kernel}")),
    }
}

/// The line table and the code in the ELF file that IGC makes of one kernel, if that names `kernel`.
pub fn unlinked_line_table<'a>(elf: &'a [u8], kernel: &str) -> Option<(LineTable, &'a [u8])> {
    let elf = Elf::parse(elf).ok()?;
    let (name, info) = (format!("{kernel}\0"), elf.section_by_name(".debug_info")?);
    (info.data().ok()?.windows(name.len())).find(|bytes| *bytes == name.as_bytes())?;
    let (section, table) = line_tables(&elf).pop()?;
    Some((table, elf.section_by_name(section)?.data().ok()?))
}

fn table_of(elf: &Elf, section: &str) -> Option<LineTable> {
    let mut tables = line_tables(elf).into_iter();
    tables.find_map(|(name, table)| (name == section).then_some(table))
}

fn kernel_elf<'a>(debug_data: &'a [u8], kernel: &str) -> Option<Elf<'a>> {
    let mut rest = debug_data.get(PROGRAM_HEADER..)?;
    loop {
        let (sizes, after) = rest.split_first_chunk::<12>()?;
        let size = |part: usize| u32::from_le_bytes(sizes.as_chunks().0[part]) as usize;
        let (name, after) = after.split_at_checked(size(0).checked_next_multiple_of(4)?)?;
        let (elf, after) = after.split_at_checked(size(1))?;
        if name.split(|&byte| byte == 0).next() == Some(kernel.as_bytes()) {
            return Elf::parse(elf).ok();
        }
        rest = after.get(size(2)..)?;
    }
}

/// The table of each section of code that has one, with the section's name.
pub(super) fn line_tables<'a>(elf: &Elf<'a>) -> Vec<(&'a str, LineTable)> {
    let Some((bytes, symbols)) = relocated_lines(elf) else {
        return Vec::new();
    };
    let mut sections = code_sections(elf);
    let (mut tables, mut start) = (Vec::new(), 0);
    while let Some((table, end)) = unit(&bytes, start) {
        let symbol = symbols.iter().find(|(at, _)| (start..end).contains(at));
        let size = table.rows().last().map(|(offset, _)| u64::from(offset));
        // With `-gline-tables-only`, only the first unit's symbol has its section's name. The units
        // come in the order of the sections, and each ends where its section's code does.
        let named =
            (sections.iter()).position(|own| symbol.is_some_and(|(_, name)| own.0 == *name));
        let found = named.or_else(|| sections.iter().position(|own| Some(own.1) == size));
        tables.extend(found.map(|index| (sections.remove(index).0, table)));
        start = end;
    }
    tables
}

/// The name of each section of code, and where its last function ends.
fn code_sections<'a>(elf: &Elf<'a>) -> Vec<(&'a str, u64)> {
    let named = elf
        .sections()
        .filter_map(|own| Some((own.name().ok()?, own)));
    let code = named.filter(|(name, _)| name.starts_with(".text"));
    let sized = code.map(|(name, section)| {
        let symbols = (elf.symbols()).filter(|own| own.section_index() == Some(section.index()));
        let ends = symbols.map(|own| own.address().saturating_add(own.size()));
        (name, ends.max().unwrap_or(0))
    });
    sized.collect()
}

/// `.debug_line` with each address as an offset into its section, and a list of those addresses.
fn relocated_lines<'a>(elf: &Elf<'a>) -> Option<(Vec<u8>, Vec<Address<'a>>)> {
    let section = elf.section_by_name(".debug_line")?;
    let (mut bytes, mut symbols) = (section.data().ok()?.to_vec(), Vec::new());
    for (at, relocation) in section.relocations() {
        let RelocationTarget::Symbol(symbol) = relocation.target() else {
            continue;
        };
        let (at, symbol) = (usize::try_from(at).ok()?, elf.symbol_by_index(symbol).ok()?);
        let address = symbol.address().wrapping_add_signed(relocation.addend());
        *bytes.get_mut(at..)?.first_chunk_mut()? = address.to_le_bytes();
        // A zebin's symbol has its section's name, and a wrong index.
        let section = (symbol.section_index()).filter(|_| symbol.kind() == SymbolKind::Section);
        let name = match section {
            Some(index) => elf.section_by_index(index).ok()?.name(),
            None => symbol.name(),
        };
        symbols.push((at, name.ok()?));
    }
    Some((bytes, symbols))
}

/// The table of the unit at `start`, and where the next unit starts.
fn unit(bytes: &[u8], start: usize) -> Option<(LineTable, usize)> {
    let section = DebugLine::new(bytes, gimli::LittleEndian);
    let program = section
        .program(DebugLineOffset(start), 8, None, None)
        .ok()?;
    let header = program.header();
    let end = start + usize::from(header.format().initial_length_size()) + header.unit_length();
    // Files count from 1 up to DWARF 4, and from 0 after.
    let files = 0..=header.file_names().len().min(MOST_FILES) as u64;
    let files = Vec::from_iter(files.map(|index| file_name(header, index)));
    let (mut rows, mut ends, mut starts) = (program.rows(), Vec::new(), Vec::new());
    let mut body = None;
    while let Some((_, row)) = rows.next_row().ok()? {
        if row.prologue_end() && !row.end_sequence() {
            body.get_or_insert(starts.len());
        }
        let offset = u32::try_from(row.address()).ok()?;
        let file = files
            .get(row.file_index() as usize)
            .and_then(Option::as_deref);
        let number = row.line().and_then(|line| u32::try_from(line.get()).ok());
        match row.end_sequence() {
            true => ends.push((offset, None)),
            false => starts.push((offset, file.zip(number))),
        }
    }
    // IGC may end the prologue too early, and give the rest of it the line of the closing brace,
    // which is also the last row's. That code stays with the kernel's heading.
    let is_closing = |row: &usize| starts.last().is_some_and(|last| last.1 == starts[*row].1);
    if let Some(row) = body
        .filter(|&row| row > 0 && row + 1 < starts.len())
        .filter(is_closing)
    {
        starts.remove(row);
    }
    // One sequence may start where another ends, and the start then counts.
    Some((LineTable::new(ends.into_iter().chain(starts)), end))
}

fn file_name(header: &LineProgramHeader<Slice>, index: u64) -> Option<String> {
    let text = |value| match value {
        gimli::AttributeValue::String(text) => Some(Slice::to_string_lossy(&text).into_owned()),
        _ => None,
    };
    let file = header.file(index)?;
    let name = text(file.path_name())?;
    // The front end numbers the sources that it is given as strings.
    if name == "<stdin>" || name.bytes().all(|byte| byte.is_ascii_digit()) {
        return Some(SourceFile::UNNAMED.to_owned());
    }
    Some(match file.directory(header).and_then(text) {
        Some(folder) if !name.starts_with('/') => format!("{folder}/{name}").replace("/./", "/"),
        _ => name,
    })
}
