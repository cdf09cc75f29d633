//! Which register bytes may still matter, with channels diverging.
//!
//! Going backwards, each byte records who *wants* it. A masked read wants it for the lane's
//! channel. That want follows the channel's own paths, and ends at a write by the same channel.
//! A NoMask read wants it for the thread. That want follows the instruction pointer. A write that
//! always happens ends both kinds.
//!
//! A byte is live if it is wanted here, or by a channel that waits elsewhere, and if anything can
//! have put a value in it.
//!
//! A predicated write ends no want, except for `sel`, whose predicate only picks a source. A NoMask
//! computation wants a lane's sources only if that lane's result is wanted. A `send` wants only
//! what its unit consumes: the header fields in effect, and each lane's address and data.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use eusim_core::size::Bytes;

use super::ByteSet;
use super::entry::Entry;
use super::flow::{Block, Flow};
use super::footprint::{Piece, Role, is_predicated, writes_accumulator, writes_flag};
use super::sites::Sites;
use super::storage::{self, ACCUMULATORS, GRF};
use super::want_table::{Want, WantTable};
use crate::message::{Access, Message, Shape, Space};

const THREAD: Want = 0x80;
const ANY_CHANNEL: Want = 0x7f;

/// The want of each channel. Each has its own three of the low seven bits, so that the union of two
/// is never mistaken for a third.
const CHANNEL: [Want; 32] = {
    let mut codes = [0; 32];
    let (mut channel, mut code) = (0, 0u8);
    while channel < codes.len() {
        code += 1;
        if code.count_ones() == 3 {
            codes[channel] = code;
            channel += 1;
        }
    }
    codes
};

/// A block with more exits than this has its wants cached. A return has an exit for every call in
/// the program, too many to visit at each change.
const FEW_EXITS: usize = 8;

/// The state of the forward pass: which bytes can hold a value.
#[derive(Clone, PartialEq)]
struct Contents {
    /// Bytes that were delivered or may have been written.
    filled: ByteSet,
    /// Bytes that may still hold payload.
    payload: ByteSet,
}

pub(super) struct Liveness<'a> {
    flow: &'a Flow,
    pub sites: &'a Sites<'a>,
    wants: WantTable,
    /// The wants at the end of each block that has more than [`FEW_EXITS`], gathered as they grow.
    gathered: BTreeMap<usize, Vec<Want>>,
    /// The forward state at the start of each block. Most blocks change nothing, and share their
    /// predecessor's.
    contents: Vec<Rc<Contents>>,
    loaded: ByteSet,
    /// The first instruction after the prologue, which may be empty.
    body_start: usize,
}

/// A bit for each of the 64 register bytes of `word`, set if any of `whom` wants the byte.
fn wanted_word(wants: &[Want], word: usize, whom: Want) -> u64 {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    let mut flags = [0; 64];
    for (flag, want) in flags.iter_mut().zip(&wants[GRF.start + word * 64..][..64]) {
        *flag = u8::from(want & whom != 0);
    }
    // A register is mostly wanted whole or not at all.
    match bytemuck::cast::<_, [u64; 8]>(flags)
        .into_iter()
        .fold((0, ONES), |(any, all), own| (any | own, all & own))
    {
        (0, _) => return 0,
        (_, ONES) => return u64::MAX,
        _ => {}
    }
    flags.as_chunks().0.iter().rfold(0, |bits, &eight| {
        let nonzero = u64::from_le_bytes(eight);
        // The product gathers the low bit of each byte in its top byte.
        bits << 8 | nonzero.wrapping_mul(0x0102_0408_1020_4080) >> 56
    })
}

fn wanted(wants: &[Want], whom: Want) -> ByteSet {
    let words = 0..(wants.len() - GRF.start) / 64;
    ByteSet {
        words: words.map(|word| wanted_word(wants, word, whom)).collect(),
    }
}

impl<'a> Liveness<'a> {
    pub fn new(flow: &'a Flow, sites: &'a Sites<'a>, entry: &Entry) -> Self {
        let nothing = Contents {
            filled: ByteSet::new(sites.extent),
            payload: ByteSet::new(sites.extent),
        };
        let mut this = Self {
            flow,
            sites,
            wants: WantTable::new(flow.blocks.len(), GRF.start + sites.extent),
            gathered: BTreeMap::new(),
            contents: std::iter::repeat_n(Rc::new(nothing), flow.blocks.len()).collect(),
            loaded: ByteSet::of(sites.extent, &entry.loaded),
            body_start: entry.start.get(),
        };
        if let Some(first) = flow.entry {
            this.find_prologue(&flow.blocks[first]);
            this.solve_contents(first, entry);
            this.solve_wants();
        }
        this
    }

    /// Finds the end of the prologue that loads the payload: the last stateless block load that
    /// writes payload bytes not yet loaded.
    fn find_prologue(&mut self, first: &Block) {
        let mut missing = self.loaded.clone();
        for at in first.instructions.clone() {
            let before = missing.clone();
            for piece in self.sites.merged_writes(at) {
                missing.remove(storage::in_grf(piece.bytes()));
            }
            let message = self.sites.sent(at).and_then(|sent| sent.message);
            if let Some(Message::Memory(Access {
                space: Space::Stateless,
                shape: Shape::Block { .. },
                ..
            })) = message
                && before != missing
            {
                self.body_start = at + 1;
            }
        }
    }

    fn solve_contents(&mut self, first: usize, entry: &Entry) {
        let mut delivered = ByteSet::new(self.sites.extent);
        match &entry.delivered {
            Some(ranges) => delivered = ByteSet::of(self.sites.extent, ranges),
            None => delivered.insert(0..self.sites.extent),
        }
        self.contents[first] = Rc::new(Contents {
            filled: delivered.clone(),
            payload: delivered,
        });
        let blocks = &self.flow.blocks;
        let mut work: BTreeSet<_> = (0..blocks.len()).filter(|&b| blocks[b].reachable).collect();
        while let Some(from) = work.pop_first() {
            let mut contents = Contents::clone(&self.contents[from]);
            for at in blocks[from].instructions.clone() {
                self.step_forward(at, &mut contents);
            }
            let exits = &blocks[from].exits;
            if exits.unknown {
                contents.filled.insert(0..self.sites.extent);
            }
            let mut latest = self.contents[from].clone();
            let by_channel = exits.channel.iter().map(|&to| (to, true));
            for (to, is_channel) in by_channel.chain(exits.thread.iter().map(|&to| (to, false))) {
                let mut next = Contents::clone(&self.contents[to]);
                let payload = is_channel && next.payload.unite(&contents.payload);
                if next.filled.unite(&contents.filled) || payload {
                    if next != *latest {
                        latest = Rc::new(next);
                    }
                    self.contents[to] = latest.clone();
                    work.insert(to);
                }
            }
        }
    }

    fn step_forward(&self, at: usize, contents: &mut Contents) {
        let predicated = is_predicated(self.sites.sites[at].instruction);
        for piece in self.sites.merged_writes(at) {
            let bytes = storage::in_grf(piece.bytes());
            contents.filled.insert(bytes.clone());
            if piece.certain && !predicated {
                contents.payload.remove(bytes.clone());
            }
            if at < self.body_start {
                let mut loaded = ByteSet::new(self.sites.extent);
                loaded.insert(bytes);
                loaded.intersect(&self.loaded);
                contents.payload.unite(&loaded);
            }
        }
    }

    fn solve_wants(&mut self) {
        let blocks = &self.flow.blocks;
        let mut dependents = vec![Vec::new(); blocks.len()];
        let mut work = BTreeSet::new();
        for (index, block) in blocks.iter().enumerate().filter(|(_, b)| b.reachable) {
            let channel = block.exits.channel.iter().map(|&to| (to, ANY_CHANNEL));
            let thread = block.exits.thread.iter().map(|&to| (to, THREAD));
            // Each dependent is listed with the wants that flow from `to` into its end.
            for (to, whom) in channel
                .chain(thread)
                .chain(block.waiting.iter().map(|&to| (to, 0)))
            {
                dependents[to].push((index, whom));
            }
            if block.exits.channel.len() > FEW_EXITS {
                self.gathered.insert(index, self.wants_at_end(index));
            }
            work.insert(index);
        }
        while let Some(index) = work.pop_last() {
            let block = &blocks[index];
            let mut wants = self.wants_at_end(index);
            for at in block.instructions.clone().rev() {
                self.step_back(block, at, &mut wants, |_| {});
            }
            if !self.wants.add(index, &wants) {
                continue;
            }
            for &(dependent, whom) in &dependents[index] {
                if let Some(gathered) = self.gathered.get_mut(&dependent) {
                    self.wants.merge_into(gathered, index, whom);
                }
                work.insert(dependent);
            }
        }
    }

    fn wants_at_end(&self, index: usize) -> Vec<Want> {
        if let Some(gathered) = self.gathered.get(&index) {
            return gathered.clone();
        }
        let block = &self.flow.blocks[index];
        let unknown = if block.exits.unknown { THREAD } else { 0 };
        let mut wants = vec![unknown; GRF.start + self.sites.extent];
        for &to in &block.exits.channel {
            self.wants.merge_into(&mut wants, to, ANY_CHANNEL);
        }
        for &to in &block.exits.thread {
            self.wants.merge_into(&mut wants, to, THREAD);
        }
        wants
    }

    /// Turns the wants after instruction `at` into those before it. `across` gets the wants that
    /// the instruction's writes leave, before its reads add theirs.
    fn step_back(
        &self,
        block: &Block,
        at: usize,
        wants: &mut [Want],
        across: impl FnOnce(&[Want]),
    ) {
        let site = &self.sites.sites[at];
        let instruction = site.instruction;
        let channel = |lane| CHANNEL[usize::from(site.channel(lane))];
        let inherited = self.inherited_wants(block, at, wants);
        if !is_predicated(instruction) {
            self.sites.writes(at).for_each(|piece| {
                let bytes = &mut wants[piece.bytes()];
                if site.always_writes(&piece) {
                    bytes.fill(0);
                } else if let (Some(lane), true) = (piece.lane, piece.certain) {
                    let own = |want: &&mut Want| **want & ANY_CHANNEL == channel(lane);
                    bytes.iter_mut().filter(own).for_each(|w| *w &= THREAD);
                }
            });
        }
        across(wants);
        self.sites.reads(at).for_each(|piece| {
            let want = match (instruction.no_mask, piece.lane, piece.role, &inherited) {
                (true, Some(lane), Role::Source(_), Some(lanes)) => lanes[usize::from(lane % 32)],
                (true, ..) => THREAD,
                (false, Some(lane), ..) => channel(lane),
                (false, None, ..) => ANY_CHANNEL,
            };
            wants[piece.bytes()].iter_mut().for_each(|w| *w |= want);
        });
    }

    /// For a NoMask computation, who wants each lane's result, and so that lane's sources.
    /// Compilers copy and multiply under NoMask without meaning to read the channels that are off.
    /// `None` if the instruction does more than compute its results.
    fn inherited_wants(&self, block: &Block, at: usize, wants: &[Want]) -> Option<[Want; 32]> {
        let instruction = self.sites.sites[at].instruction;
        let results = self.sites.writes(at);
        let plain = instruction.no_mask
            && results.clone().next().is_some()
            && !writes_flag(instruction)
            && !writes_accumulator(instruction);
        if !plain {
            return None;
        }
        let mut lanes = [0; 32];
        for piece in results {
            let is_wanted_at = |&waiting: &usize| {
                (piece.bytes()).any(|byte| self.wants.get(waiting, byte) & ANY_CHANNEL != 0)
            };
            let mut want = wants[piece.bytes()].iter().fold(0, |all, want| all | want);
            // Flags and addresses have readers that the footprints leave out.
            let first = piece.bytes().start;
            let followed = GRF.contains(&first) || ACCUMULATORS.contains(&first) && want != 0;
            if !followed || block.waiting.iter().any(is_wanted_at) {
                want |= THREAD;
            }
            lanes[usize::from(piece.lane? % 32)] |= want;
        }
        Some(lanes)
    }

    /// Calls `visitor` for each instruction, with the bytes that are live before it, and the subset
    /// that holds payload.
    pub fn visit(&self, mut visitor: impl FnMut(usize, &ByteSet, &ByteSet)) {
        let mut payload = ByteSet::new(self.sites.extent);
        self.walk(|at, [live, ..], held| {
            payload.clone_from(live);
            payload.intersect(held);
            visitor(at, live, &payload);
        });
    }

    /// Calls `visitor` for each instruction, with the bytes that are live before, across and after
    /// it.
    pub fn visit_around(&self, mut visitor: impl FnMut(usize, [&ByteSet; 3])) {
        self.walk(|at, live, _| visitor(at, live));
    }

    fn walk(&self, mut visitor: impl FnMut(usize, [&ByteSet; 3], &ByteSet)) {
        let blocks = &self.flow.blocks;
        // The bytes that channels want, at each block where some wait while the current one runs.
        let mut for_channels = BTreeMap::new();
        let [mut before, mut across, mut after, mut payload] =
            std::array::from_fn(|_| ByteSet::new(self.sites.extent));
        // Each word of `now` that an instruction changes, with its values across and after it.
        let mut changes: Vec<(u32, u32, [u64; 2])> = Vec::new();
        for (index, (block, contents)) in blocks.iter().zip(&self.contents).enumerate() {
            let mut elsewhere = ByteSet::new(self.sites.extent);
            for_channels.retain(|waiting, _| block.waiting.contains(waiting));
            for &waiting in &block.waiting {
                elsewhere.unite(for_channels.entry(waiting).or_insert_with(|| {
                    let mut wants = vec![0; GRF.start + self.sites.extent];
                    self.wants.merge_into(&mut wants, waiting, ANY_CHANNEL);
                    wanted(&wants, ANY_CHANNEL)
                }));
            }
            let mut wants = self.wants_at_end(index);
            let mut now = wanted(&wants, Want::MAX);
            for at in block.instructions.clone().rev() {
                let first = changes.len();
                self.step_back(block, at, &mut wants, |wants| {
                    let values = |word| [wanted_word(wants, word, Want::MAX), now.words[word]];
                    changes.extend(
                        self.touched_words(at)
                            .map(|word| (at as u32, word as u32, values(word))),
                    );
                });
                for &(_, word, _) in &changes[first..] {
                    now.words[word as usize] = wanted_word(&wants, word as usize, Want::MAX);
                }
            }
            let mut contents = Contents::clone(contents);
            let settle = |live: &mut ByteSet, filled: &ByteSet| {
                live.unite(&elsewhere);
                live.intersect(filled);
            };
            for at in block.instructions.clone() {
                before.words.copy_from_slice(&now.words);
                across.words.copy_from_slice(&now.words);
                while let Some((_, word, values)) = changes.pop_if(|change| change.0 == at as u32) {
                    let word = word as usize;
                    [across.words[word], now.words[word]] = values;
                }
                after.words.copy_from_slice(&now.words);
                payload.words.copy_from_slice(&contents.payload.words);
                settle(&mut before, &contents.filled);
                settle(&mut across, &contents.filled);
                if block.reachable {
                    self.step_forward(at, &mut contents);
                }
                settle(&mut after, &contents.filled);
                visitor(at, [&before, &across, &after], &payload);
            }
        }
    }

    /// The words of a `ByteSet` that an instruction reads or writes in, each once.
    fn touched_words(&self, at: usize) -> impl Iterator<Item = usize> {
        let pieces = self.sites.merged_pieces(at);
        let words = |piece: Piece| {
            let bytes = storage::in_grf(piece.bytes());
            bytes.start / 64..bytes.end.div_ceil(64)
        };
        let mut seen = [false; (GRF.end - GRF.start) / 64];
        pieces
            .flat_map(words)
            .filter(move |&word| !std::mem::replace(&mut seen[word], true))
    }

    /// Whether instruction `at` is in the prologue, and `byte` is among those that it loads.
    pub fn is_still_to_load(&self, at: usize, byte: usize) -> bool {
        at < self.body_start && self.loaded.contains(Bytes(byte as u32))
    }

    pub fn is_exact(&self) -> bool {
        let unbounded = |piece: Piece| !piece.certain && piece.bytes().len() > 64;
        let sites = 0..self.sites.sites.len();
        let mut pieces = sites.flat_map(|at| self.sites.reads(at));
        !self.flow.has_unknown_targets && !pieces.any(unbounded)
    }
}
