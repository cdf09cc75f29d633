//! The variables that may be spilled, ranked by cost and indexed by where they live.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::analysis::Analysis;
use crate::variables::{Point, VariableId, Variables, reading};

/// The trip count assumed for every loop.
const TRIPS: f64 = 8.0;
/// How many points share a list of candidates.
const BUCKET: Point = 256;

pub struct Candidates {
    /// The candidates, cheapest first, each with the span from its first point to its last.
    ranked: Vec<(VariableId, Range<Point>)>,
    /// For each [`BUCKET`] points, the ranks of the candidates whose hulls reach there, rising.
    buckets: Vec<Vec<usize>>,
}

/// Estimates how many times each instruction runs, from its loop depth.
pub fn runs(analysis: &Analysis) -> Vec<f64> {
    let back_edges = analysis.jumps().filter(|(from, to)| to <= from);
    let ends = BTreeMap::from_iter(back_edges.map(|(from, to)| (to, from)));
    let mut entered = vec![0; analysis.operands.len() + 1];
    for (head, end) in ends {
        entered[head] += 1;
        entered[end + 1] -= 1;
    }
    let nest = |depth: &mut i32, entered: i32| {
        *depth += entered;
        Some(TRIPS.powi(*depth))
    };
    entered.into_iter().scan(0, nest).collect()
}

fn buckets_of(points: &Range<Point>) -> Range<usize> {
    (points.start / BUCKET) as usize..points.end.div_ceil(BUCKET) as usize
}

impl Candidates {
    /// A variable is cheap to spill if it takes much room for each time that it is used. `header`
    /// is never spilled.
    pub fn new(analysis: &Analysis, variables: &Variables, header: Option<VariableId>) -> Self {
        let runs = runs(analysis);
        let all = (0..).map(VariableId).zip(&variables.all);
        let mut costs: Vec<_> = all
            .filter(|(id, variable)| !variable.is_link && Some(*id) != header)
            .map(|(id, variable)| {
                let uses: f64 = variable.uses.iter().map(|&at| runs[at]).sum();
                let messages = uses + variable.initial.len() as f64;
                (messages / variable.shape.area() as f64, id)
            })
            .collect();
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let with_hull = |(_, id): (f64, VariableId)| (id, variables.all[id.0].shape.hull());
        let ranked: Vec<_> = costs.into_iter().map(with_hull).collect();
        let mut buckets = vec![Vec::new(); buckets_of(&(0..reading(analysis.operands.len()))).end];
        for (rank, (_, hull)) in ranked.iter().enumerate() {
            (buckets[buckets_of(hull)].iter_mut()).for_each(|bucket| bucket.push(rank));
        }
        Self { ranked, buckets }
    }

    pub fn all(&self) -> impl Iterator<Item = VariableId> {
        self.ranked.iter().map(|&(id, _)| id)
    }

    /// The cheapest candidate whose hull meets `points`, and whose spilling `helps`.
    pub fn cheapest(
        &self,
        points: Range<Point>,
        helps: impl Fn(VariableId) -> bool,
    ) -> Option<VariableId> {
        let will_do = |&rank: &usize| {
            let (id, hull) = &self.ranked[rank];
            hull.start < points.end && points.start < hull.end && helps(*id)
        };
        let mut best = self.ranked.len();
        for bucket in &self.buckets[buckets_of(&points)] {
            let mut cheaper = bucket.iter().copied().take_while(|&rank| rank < best);
            best = cheaper.find(will_do).unwrap_or(best);
        }
        self.ranked.get(best).map(|&(id, _)| id)
    }
}
