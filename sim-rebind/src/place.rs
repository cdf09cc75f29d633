//! Fits shapes into a register file.

use std::cmp::Reverse;
use std::ops::Range;

use crate::variables::{Point, Shape};

#[derive(Clone)]
pub struct Claim {
    pub shape: Shape,
    /// The registers at which the shape may start.
    pub window: Range<usize>,
    /// The first register at which the shape would need no copy from the payload.
    pub home: Option<usize>,
}

impl Claim {
    fn with_rest(&self) -> Self {
        let mut claim = self.clone();
        for (_, life) in &mut claim.shape.lives {
            *life = life.start.saturating_sub(REST)..life.end + REST;
        }
        claim
    }

    /// The claim of two parts of one variable, which keep their places relative to one another.
    pub fn united(mut self, other: &Self) -> Self {
        let (own, theirs) = (&self.shape.registers, &other.shape.registers);
        let registers = own.start.min(theirs.start)..own.end.max(theirs.end);
        let [a, b] = [&self, other].map(|claim| {
            let by = claim.shape.registers.start - registers.start;
            claim.window.start.saturating_sub(by)..claim.window.end.saturating_sub(by)
        });
        let start = a.start.max(b.start);
        self.window = start..a.end.min(b.end).max(start);
        self.shape.registers = registers;
        self.shape.lives.extend_from_slice(&other.shape.lives);
        self
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    /// Each claim where the compiler had it, and the rest in turn. That keeps the
    /// compiler's care for banks and for false dependencies.
    Kept,
    /// Round robin, but only to places in the banks and bundles that the compiler chose.
    SameBanks,
    /// Round robin, so that a register rests between values and adds no false dependency.
    Spread,
    /// The widest first, each as low as it fits.
    Packed,
    /// Each claim where the compiler had it, if those registers are free.
    AsCompiled,
    /// Like `Packed`, but payload need not stay where it is delivered.
    PackedAnywhere,
}

impl Strategy {
    fn takes_turns(self) -> bool {
        matches!(self, Self::Kept | Self::SameBanks | Self::Spread)
    }
}

/// The points before and after a value for which its registers had best be unused.
const REST: Point = 64;
/// Registers that are this far apart share a bank and a bundle.
const BANK_PERIOD: usize = 16;

/// A bit for each register at each point, set where the register is taken.
pub struct File {
    registers: usize,
    /// The bitmap: a word for each register for points 0 to 63, then for 64 to 127, and so on.
    taken: Vec<u64>,
}

/// Splits `life` into words of 64 points: yields each word's index and the bits set in it.
fn words(life: &Range<Point>) -> impl Iterator<Item = (usize, u64)> {
    (life.start / 64..life.end.div_ceil(64)).map(|word| {
        let below = life.start.saturating_sub(64 * word);
        let above = (64 * word + 64).saturating_sub(life.end);
        (word as usize, u64::MAX << below & u64::MAX >> above)
    })
}

impl File {
    pub fn new(registers: usize, end: Point) -> Self {
        let taken = vec![0; registers * end.div_ceil(64) as usize];
        Self { registers, taken }
    }

    pub fn fits(&self, claim: &Claim, base: usize) -> bool {
        let Shape { registers, lives } = &claim.shape;
        claim.window.contains(&base)
            && lives.iter().all(|(register, life)| {
                let own = base + register - registers.start;
                words(life).all(|(word, bits)| self.taken[word * self.registers + own] & bits == 0)
            })
    }

    pub fn take(&mut self, shape: &Shape, base: usize) -> usize {
        for (register, life) in &shape.lives {
            let own = base + register - shape.registers.start;
            words(life).for_each(|(word, bits)| self.taken[word * self.registers + own] |= bits);
        }
        base
    }

    pub fn release(&mut self, shape: &Shape, base: usize) {
        for (register, life) in &shape.lives {
            let own = base + register - shape.registers.start;
            words(life).for_each(|(word, bits)| self.taken[word * self.registers + own] &= !bits);
        }
    }
}

fn attempt(claims: &[Claim], budget: usize, strategy: Strategy) -> Vec<Option<usize>> {
    let mut order: Vec<_> = (0..claims.len()).collect();
    order.sort_by_cached_key(|&index| {
        let Claim { shape, window, .. } = &claims[index];
        // Claims with few possible places go before those that can go anywhere.
        let choice = window.len() + shape.registers.len();
        match strategy {
            _ if strategy.takes_turns() => (choice, Reverse((0, 0)), shape.hull().start),
            _ => (choice, Reverse((shape.registers.len(), shape.area())), 0),
        }
    });
    let end = claims.iter().map(|claim| claim.shape.hull().end).max();
    let mut file = File::new(budget, end.unwrap_or(0) + REST);
    let mut bases = vec![None; claims.len()];
    let wishes: [fn(&Claim, Strategy) -> Option<usize>; 3] = [
        |claim, _| (claim.window.len() == 1).then_some(claim.window.start),
        |claim, strategy| claim.home.filter(|_| strategy != Strategy::PackedAnywhere),
        |claim, strategy| {
            matches!(strategy, Strategy::AsCompiled | Strategy::Kept)
                .then_some(claim.shape.registers.start)
        },
    ];
    for wish in wishes {
        for (claim, base) in claims
            .iter()
            .zip(&mut bases)
            .filter(|(_, base)| base.is_none())
        {
            let granted = wish(claim, strategy).filter(|&base| file.fits(claim, base));
            *base = granted.map(|base| file.take(&claim.shape, base));
        }
    }
    let mut next = 0;
    let periods: &[usize] = match strategy {
        Strategy::Kept | Strategy::SameBanks => &[BANK_PERIOD, 2, 1],
        _ => &[1],
    };
    for index in order {
        let claim = &claims[index];
        if bases[index].is_none() {
            let find = |wanted: &Claim| {
                periods.iter().find_map(|period| {
                    let is_alike =
                        |base: &usize| base % period == claim.shape.registers.start % period;
                    let mut places = (next..budget).chain(0..next).filter(is_alike);
                    places.find(|&base| file.fits(wanted, base))
                })
            };
            let rested = (strategy == Strategy::Kept).then(|| find(&claim.with_rest()));
            let found = rested.flatten().or_else(|| find(claim));
            bases[index] = found.map(|base| file.take(&claim.shape, base));
            if let (Some(base), true) = (found, strategy.takes_turns()) {
                next = base + claim.shape.registers.len();
            }
        }
    }
    bases
}

/// Gives each claim's first register, or else the claims that the best attempt left out.
pub fn place(claims: &[Claim], budget: usize) -> Result<Vec<usize>, Vec<usize>> {
    use Strategy::{AsCompiled, Kept, Packed, PackedAnywhere, SameBanks, Spread};
    let mut fewest: Vec<_> = (0..claims.len()).collect();
    let beyond = claims
        .iter()
        .filter(|claim| claim.shape.registers.end > budget);
    let first = if 4 * beyond.count() <= claims.len() {
        Kept
    } else {
        SameBanks
    };
    for strategy in [first, Spread, Packed, AsCompiled, PackedAnywhere] {
        let bases = attempt(claims, budget, strategy);
        let left: Vec<_> = (0..bases.len())
            .filter(|&index| bases[index].is_none())
            .collect();
        if left.is_empty() {
            return Ok(bases.into_iter().flatten().collect());
        } else if left.len() < fewest.len() {
            fewest = left;
        }
    }
    Err(fewest)
}
