//! Sees where Mesa puts the code that it has compiled.
//!
//! Two programs may compile to the same bytes, so only its place tells whose some code is. Each
//! driver copies code to a buffer with `memcpy`, on the thread that has compiled it.

use std::cell::{Cell, RefCell};

use super::code::Dump;
use super::heading;
use crate::labels::{CREATING, Compiled, Handle, Program, Upload, objects};
use crate::protocol::{PLACEHOLDER, origin};
use crate::{opengl, vulkan};

/// Code that is never uploaded is forgotten after this many later compilations.
const MOST_PENDING: usize = 64;
/// The size of the smallest instruction. Each width of a shader starts at a multiple of it.
const ALIGNMENT: usize = 8;

/// Code that has been compiled and not yet uploaded.
struct Pending {
    /// The file that Mesa writes the code to, until that has been read.
    dump: Option<Dump>,
    code: Vec<u8>,
    compiled: Compiled,
    /// The number of the OpenGL program that the code is of.
    program: Option<u32>,
}

thread_local! {
    /// Oldest first.
    static PENDING: RefCell<Vec<Pending>> = const { RefCell::new(Vec::new()) };
    /// Whether [`PENDING`] has anything. Mesa copies often, and this is cheaper to ask.
    static IS_WATCHING: Cell<bool> = const { Cell::new(false) };
}

fn change<T>(change: impl FnOnce(&mut Vec<Pending>) -> Option<T>) -> Option<T> {
    let changed = PENDING.try_with(|pending| {
        let mut pending = pending.try_borrow_mut().ok()?;
        let result = change(&mut pending);
        IS_WATCHING.set(!pending.is_empty());
        result
    });
    changed.ok()?
}

/// Takes the file to which Mesa is about to write some code. Mesa writes every shader's, but lists
/// none of those that it has made itself.
pub fn expect(dump: Dump) {
    let compiled = Compiled {
        origin: origin::GENERATED,
        assembly_hash: dump.hash.clone(),
        ..Compiled::default()
    };
    change(|pending| {
        pending.last_mut().map(Pending::load);
        pending.drain(..(pending.len() + 1).saturating_sub(MOST_PENDING));
        pending.push(Pending {
            dump: Some(dump),
            code: Vec::new(),
            compiled,
            program: None,
        });
        Some(())
    });
}

/// Takes the line that starts a listing of the latest code, and its NIR. Gives the code.
pub fn listed(line: &str, nir: &str) -> Option<Vec<u8>> {
    change(|pending| {
        let latest = pending.last_mut()?;
        (latest.compiled, latest.program) = heading::read(line, nir);
        latest.load();
        Some(latest.code.clone())
    })
}

/// Takes the user's code, which Mesa uploads in place of the latest.
pub fn replaced(code: &[u8]) {
    change(|pending| {
        let latest = pending.last_mut()?;
        (latest.dump, latest.code) = (None, code.to_vec());
        Some(())
    });
}

/// Stands in for `memcpy` in Mesa's libraries.
pub unsafe extern "C" fn copy<const IS_ANV: bool>(
    to: *mut u8,
    from: *const u8,
    size: usize,
) -> *mut u8 {
    unsafe { std::ptr::copy(from, to, size) };
    if size >= ALIGNMENT && IS_WATCHING.get() {
        let errno = unsafe { *crate::__errno_location() };
        let block = unsafe { std::slice::from_raw_parts(from, size) };
        change(|pending| find_uploads(pending, (to.addr(), block), IS_ANV));
        unsafe { *crate::__errno_location() = errno };
    }
    to
}

/// Announces the code in a block that was copied to `address`: one shader, in one or more widths.
fn find_uploads(
    pending: &mut Vec<Pending>,
    (address, block): (usize, &[u8]),
    is_anv: bool,
) -> Option<()> {
    pending.last_mut()?.load();
    let latest_at = |pending: &[Pending], offset: usize| {
        let index = pending.iter().rposition(|own| own.starts(&block[offset..]));
        Some((offset, index?))
    };
    let (mut offset, mut index) = latest_at(pending, 0)?;
    loop {
        pending[index].announce(address + offset, is_anv)?;
        let end = offset + pending.remove(index).code.len();
        let mut places = (end..block.len()).step_by(ALIGNMENT);
        (offset, index) = places.find_map(|offset| latest_at(pending, offset))?;
    }
}

impl Pending {
    fn load(&mut self) {
        if let Some(code) = self.dump.as_mut().and_then(Dump::read) {
            (self.dump, self.code) = (None, code);
        }
    }

    /// Whether `block` starts with this code, whose relocations the driver may have filled in.
    fn starts(&self, block: &[u8]) -> bool {
        let mut dwords = self.code.chunks(4).zip(block.chunks(4));
        (1..=block.len()).contains(&self.code.len())
            && dwords.all(|(compiled, copied)| compiled == copied || compiled == PLACEHOLDER)
    }

    /// Gives `None` if `address` is in no buffer.
    fn announce(&self, address: usize, is_anv: bool) -> Option<()> {
        let mut upload = Upload {
            address,
            size: self.code.len(),
            compiled: self.compiled.clone(),
        };
        let is_in_buffer = CREATING.with_borrow_mut(|creating| match (creating, self.program) {
            (Some(pipeline), _) => pipeline.add(upload),
            (_, Some(named)) => {
                let number = opengl::owner(named, &upload.compiled.source_hash);
                if upload.compiled.label.is_empty() {
                    upload.compiled.label = format!("program {number}");
                }
                let mut objects = objects();
                let program = objects.programs.entry(Handle::OpenGl(number));
                program.or_default().add(upload)
            }
            (None, None) => {
                // ANV lists the shaders with which it builds acceleration structures.
                if is_anv && vulkan::is_followed() {
                    upload.compiled.origin = origin::DRIVER;
                }
                upload.announce(&Program::default())
            }
        });
        is_in_buffer.then_some(())
    }
}
