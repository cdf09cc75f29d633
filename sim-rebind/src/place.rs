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

#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    /// Round robin, so that a register rests between values and adds no false dependency.
    Spread,
    /// The widest first, each as low as it fits.
    Packed,
    /// Each claim where the compiler had it, if those registers are free.
    AsCompiled,
    /// Like `Packed`, but payload need not stay where it is delivered.
    PackedAnywhere,
}

/// A bit for each register at each point, set where the register is taken.
struct File {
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
    fn new(registers: usize, claims: &[Claim]) -> Self {
        let end = claims.iter().map(|claim| claim.shape.hull().end).max();
        let taken = vec![0; registers * end.unwrap_or(0).div_ceil(64) as usize];
        Self { registers, taken }
    }

    fn fits(&self, claim: &Claim, base: usize) -> bool {
        let Shape { registers, lives } = &claim.shape;
        claim.window.contains(&base)
            && lives.iter().all(|(register, life)| {
                let own = base + register - registers.start;
                words(life).all(|(word, bits)| self.taken[word * self.registers + own] & bits == 0)
            })
    }

    fn take(&mut self, shape: &Shape, base: usize) -> usize {
        for (register, life) in &shape.lives {
            let own = base + register - shape.registers.start;
            words(life).for_each(|(word, bits)| self.taken[word * self.registers + own] |= bits);
        }
        base
    }
}

fn attempt(claims: &[Claim], budget: usize, strategy: Strategy) -> Vec<Option<usize>> {
    let mut order: Vec<_> = (0..claims.len()).collect();
    order.sort_by_cached_key(|&index| {
        let Claim { shape, window, .. } = &claims[index];
        // Claims with few possible places go before those that can go anywhere.
        let choice = window.len() + shape.registers.len();
        match strategy {
            Strategy::Spread => (choice, Reverse((0, 0)), shape.hull().start),
            _ => (choice, Reverse((shape.registers.len(), shape.area())), 0),
        }
    });
    let mut file = File::new(budget, claims);
    let mut bases = vec![None; claims.len()];
    let wishes: [fn(&Claim, Strategy) -> Option<usize>; 3] = [
        |claim, _| (claim.window.len() == 1).then_some(claim.window.start),
        |claim, strategy| claim.home.filter(|_| strategy != Strategy::PackedAnywhere),
        |claim, strategy| (strategy == Strategy::AsCompiled).then_some(claim.shape.registers.start),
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
    for index in order {
        let claim = &claims[index];
        if bases[index].is_none() {
            let found = (next..budget)
                .chain(0..next)
                .find(|&base| file.fits(claim, base));
            bases[index] = found.map(|base| file.take(&claim.shape, base));
            if let (Some(base), Strategy::Spread) = (found, strategy) {
                next = base + claim.shape.registers.len();
            }
        }
    }
    bases
}

/// Gives each claim's first register, or else the claims that the best attempt left out.
pub fn place(claims: &[Claim], budget: usize) -> Result<Vec<usize>, Vec<usize>> {
    use Strategy::{AsCompiled, Packed, PackedAnywhere, Spread};
    let mut fewest: Vec<_> = (0..claims.len()).collect();
    for strategy in [Spread, Packed, AsCompiled, PackedAnywhere] {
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
