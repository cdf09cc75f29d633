//! Gives some libraries their own version of a symbol, by changing their global offset tables.
//!
//! A shared library reaches another's variable or function through an entry of its table, which holds
//! the address. The program and every other library keep theirs.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::ops::Range;
use std::ptr::with_exposed_provenance_mut;
use std::slice::from_raw_parts;

const PT_DYNAMIC: u32 = 2;
const PT_GNU_RELRO: u32 = 0x6474_e552;
const DT_NULL: usize = 0;
const DT_PLTRELSZ: usize = 2;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_RELA: usize = 7;
const DT_RELASZ: usize = 8;
const DT_JMPREL: usize = 23;
const DT_RELACOUNT: usize = 0x6fff_fff9;
const PROT_READ: c_int = 1;
const PROT_WRITE: c_int = 2;

/// The start of `struct dl_phdr_info`.
#[repr(C)]
struct Library {
    base: usize,
    name: *const c_char,
    segments: *const Segment,
    segment_count: u16,
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    alignment: usize,
}

/// `Elf64_Rela`.
#[repr(C)]
struct Relocation {
    offset: usize,
    info: u64,
    addend: i64,
}

/// `Elf64_Sym`.
#[repr(C)]
struct Symbol {
    name: u32,
    rest: [u32; 5],
}

/// Gives a symbol's new address. It is called only if a library is found.
type Replacement<'a> = &'a dyn Fn() -> Option<usize>;

struct Request<'a> {
    names: &'a [&'a str],
    symbol: &'a CStr,
    replacement: Replacement<'a>,
    /// Whether each library that was found has been redirected, if any was found.
    succeeded: Option<bool>,
}

unsafe extern "C" {
    fn dl_iterate_phdr(
        visit: unsafe extern "C" fn(&Library, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn mprotect(address: *mut c_void, size: usize, protection: c_int) -> c_int;
    safe fn getpagesize() -> c_int;
}

/// Makes each loaded library whose file name holds one of `names` take `replacement` for `symbol`.
/// Returns whether there is such a library, and all of them now do.
pub fn redirect(names: &[&str], symbol: &CStr, replacement: Replacement) -> bool {
    let mut request = Request {
        names,
        symbol,
        replacement,
        succeeded: None,
    };
    // The loader's lock is held meanwhile, so two threads never change a page's protection at once.
    unsafe { dl_iterate_phdr(visit, (&raw mut request).cast()) };
    request.succeeded == Some(true)
}

unsafe extern "C" fn visit(library: &Library, _: usize, request: *mut c_void) -> c_int {
    let request = unsafe { &mut *request.cast::<Request>() };
    let path = unsafe { CStr::from_ptr(library.name) }.to_string_lossy();
    let file = path.rsplit('/').next().unwrap_or_default();
    if request.names.iter().any(|name| file.contains(name)) {
        let to = (request.replacement)();
        let done = to.and_then(|to| unsafe { library.redirect(request.symbol, to) });
        *request.succeeded.get_or_insert(true) &= done.is_some();
    }
    0
}

impl Library {
    unsafe fn segment(&self, kind: u32) -> Option<Range<usize>> {
        let segments = unsafe { from_raw_parts(self.segments, self.segment_count.into()) };
        let segment = segments.iter().find(|segment| segment.kind == kind)?;
        let start = self.base + segment.address;
        Some(start..start + segment.size)
    }

    /// The entries of the table that hold the address of `symbol`.
    unsafe fn entries(&self, symbol: &CStr) -> Option<Vec<*mut usize>> {
        let dynamic = unsafe { self.segment(PT_DYNAMIC) }?;
        let entries: &[[usize; 2]] = unsafe {
            from_raw_parts(
                with_exposed_provenance_mut(dynamic.start),
                dynamic.len() / size_of::<[usize; 2]>(),
            )
        };
        let value = |wanted| {
            let mut entries = entries.iter().take_while(|[tag, _]| *tag != DT_NULL);
            entries.find_map(|&[tag, value]| (tag == wanted).then_some(value))
        };
        // glibc adds the base to these addresses, unless the dynamic segment is read-only.
        let address = |tag| value(tag).map(|own| own + if own < self.base { self.base } else { 0 });
        let table = |start, size| -> Option<&[Relocation]> {
            let (start, count) = (address(start)?, value(size)? / size_of::<Relocation>());
            Some(unsafe { from_raw_parts(with_exposed_provenance_mut(start), count) })
        };
        // Relative relocations come first, and name no symbol.
        let data = table(DT_RELA, DT_RELASZ)?.get(value(DT_RELACOUNT).unwrap_or(0)..)?;
        let calls = table(DT_JMPREL, DT_PLTRELSZ).unwrap_or_default();
        let symbols = with_exposed_provenance_mut::<Symbol>(address(DT_SYMTAB)?);
        let names = with_exposed_provenance_mut::<c_char>(address(DT_STRTAB)?);
        let named = data.iter().chain(calls).filter(|own| unsafe {
            let name = (*symbols.add((own.info >> 32) as usize)).name;
            CStr::from_ptr(names.add(name as usize)) == symbol
        });
        let entries = named.map(|own| with_exposed_provenance_mut(self.base + own.offset));
        Some(entries.collect())
    }

    unsafe fn redirect(&self, symbol: &CStr, to: usize) -> Option<()> {
        let entries = unsafe { self.entries(symbol) }.filter(|own| !own.is_empty())?;
        (entries.into_iter()).try_for_each(|entry| unsafe { self.overwrite(entry, to) })
    }

    unsafe fn overwrite(&self, entry: *mut usize, to: usize) -> Option<()> {
        // The loader has made the whole pages of this segment read-only.
        let size = getpagesize() as usize;
        let page = entry.map_addr(|address| address - address % size).cast();
        let is_protected = unsafe { self.segment(PT_GNU_RELRO) }.is_some_and(|relro| {
            (relro.start / size..relro.end / size).contains(&(entry.addr() / size))
        });
        unsafe {
            (!is_protected || mprotect(page, size, PROT_READ | PROT_WRITE) == 0).then_some(())?;
            entry.write_unaligned(to);
            if is_protected {
                mprotect(page, size, PROT_READ);
            }
        }
        Some(())
    }
}
