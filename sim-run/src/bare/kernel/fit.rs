//! Fits made-up sizes to a kernel, by checking its first and its last workgroup.
//!
//! A kernel does not say how large a group its local arrays allow, nor how far it reaches into a
//! buffer. An overrun would be blamed on its code, so the sizes give way first.
//!
//! If SLM overruns, local pointers grow, and then the group shrinks. If a buffer overruns, the buffers
//! grow, and then the work starts at 1.

use toml::{Table, toml};

use crate::bare::assumed::drop_given;
use crate::bare::work::Work;
use crate::bare::{Brief, Invention};
use crate::scenario::Scenario;
use crate::simulator::{Mode, Options};
use crate::submit;

/// A workgroup that takes more instructions than this has shown what it will.
const PROBE_LIMIT: i64 = 300_000;
/// The work-items of the groups that are tried, in order. Every platform takes the first.
const GROUPS: [u32; 6] = [256, 128, 64, 32, 16, 4];
/// The elements for each work-item of a group that a local pointer may get.
const LOCAL_SHARES: [u32; 3] = [1, 4, 16];

/// The sizes that a kernel leaves open.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Room {
    group: usize,
    local_share: usize,
    /// Whether buffers are as large as they can be.
    pub is_generous: bool,
    /// Whether the work starts at 1, as that of a stencil that reads its neighbours does.
    pub is_offset: bool,
}

impl Room {
    pub fn group(self, dimensions: usize) -> [u32; 3] {
        let (bits, count) = (GROUPS[self.group].ilog2(), dimensions as u32);
        // A tile is square.
        let bits = if dimensions == 2 { bits / 2 * 2 } else { bits };
        [0, 1, 2].map(|axis| {
            if axis < count {
                1 << ((bits + count - 1 - axis) / count)
            } else {
                1
            }
        })
    }

    pub fn local_share(self) -> u32 {
        LOCAL_SHARES[self.local_share]
    }

    /// The sizes to try after these have led to an overrun.
    fn after(self, overrun: Overrun) -> Option<Self> {
        let mut next = self;
        match overrun {
            Overrun::Slm if self.local_share + 1 < LOCAL_SHARES.len() => next.local_share += 1,
            Overrun::Slm => next.group = Some(self.group + 1).filter(|&own| own < GROUPS.len())?,
            Overrun::Buffer if !self.is_generous => next.is_generous = true,
            Overrun::Buffer if !self.is_offset => next.is_offset = true,
            Overrun::Buffer => return None,
        }
        Some(next)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Overrun {
    Slm,
    Buffer,
}

/// Checks one workgroup. What keeps the scenario from running at all is reported by its real run.
fn probe(brief: &Brief, keys: &Table, group: [u32; 3]) -> Option<Overrun> {
    let (first, end) = (group.to_vec(), group.map(|own| own + 1).to_vec());
    let mut keys = keys.clone();
    drop_given(&mut keys, brief.given);
    keys.extend(toml! {
        instruction_limit = PROBE_LIMIT
        state = { first_group = first, end_group = end }
    });
    // The sizes must not depend on a fault that is put in, or on another layout or machine.
    let mut draft = brief.draft.above(&keys);
    draft.document = (draft.document).without_settings(&["state", "push", "rebind", "machine"]);
    let scenario = Scenario::read(&draft, &[]).ok()?;
    let options = Options {
        mode: Mode::Checked,
        host_threads: 1,
    };
    let findings = submit::run(&scenario, options.into()).ok()?.findings;
    findings.iter().find_map(|finding| match finding.code {
        "slm-overrun" => Some(Overrun::Slm),
        "buffer-overrun" | "stray-address" => Some(Overrun::Buffer),
        _ => None,
    })
}

/// The first invention that stays within its memory. If none does, the one that came nearest, and a
/// note that says so.
pub fn fitted(
    brief: &Brief,
    invent: impl Fn(Room) -> (Work, Invention),
) -> (Invention, Option<String>) {
    let (mut room, mut tried) = (Some(Room::default()), Vec::<(Invention, Overrun)>::new());
    while let Some(own) = room {
        let (work, invention) = invent(own);
        let last =
            std::array::from_fn(|axis| (work.global[axis] / work.local[axis].max(1)).max(1) - 1);
        let known = tried.iter().find(|own| own.0 == invention).map(|own| own.1);
        let mut groups = [[0; 3], last].into_iter();
        let Some(overrun) =
            known.or_else(|| groups.find_map(|own| probe(brief, &invention.keys, own)))
        else {
            return (invention, None);
        };
        tried.push((invention, overrun));
        room = own.after(overrun);
    }
    let last = tried[tried.len() - 1].1;
    let nearest = tried
        .into_iter()
        .find(|own| own.1 == last)
        .expect("the last is one");
    let note = "The kernel reaches outside its memory with every size that was tried, which the made-up arguments may cause.";
    (nearest.0, Some(note.to_owned()))
}
