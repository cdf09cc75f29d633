//! Compares the points of a sweep: which agree in their results, and which are the best.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::measure::{WIDTH, width};
use super::result::{Axis, Changes, Point, Status, Sweep};

impl Sweep {
    /// Draws the conclusions anew, so that merged shards get those of the whole sweep.
    pub(super) fn judge(&mut self) {
        self.points.sort_by_key(|point| point.number);
        for point in &mut self.points {
            if point.status == Status::Differs {
                (point.status, point.reason) = (Status::Ok, None);
            }
            (point.best, point.tied, point.pareto) = (false, false, false);
        }
        self.add_widths();
        self.compare(Changes::Nothing);
        self.compare(Changes::Code);
        self.rank();
    }

    /// Whether no point is wrong. A refused point never ran, and so does not count as wrong.
    pub fn passed(&self) -> bool {
        let is_fine = |point: &Point| matches!(point.status, Status::Ok | Status::Refused);
        self.points.iter().all(is_fine)
    }

    /// The axes that the user gave, without that of a fragment shader's widths.
    pub fn grid_axes(&self) -> &[Axis] {
        match self.axes.split_last() {
            Some((last, others)) if last.name == WIDTH => others,
            _ => &self.axes,
        }
    }

    fn add_widths(&mut self) {
        if !self.points.iter().any(|p| p.values.contains_key(WIDTH)) {
            return;
        }
        let mut values = Vec::new();
        for point in &mut self.points {
            let own = point.measures.as_ref().map(|m| width(m.simd, m.polygons));
            let value = point.values.entry(WIDTH.into()).or_insert(own.into());
            if !value.is_null() && !values.contains(value) {
                values.push(value.clone());
            }
        }
        self.axes.retain(|axis| axis.name != WIDTH);
        self.axes.push(Axis {
            name: WIDTH.to_owned(),
            values,
            changes: Changes::Code,
        });
    }

    /// The sound points, in groups within which only axes that change at most `most` vary.
    fn groups(&self, most: Changes) -> Vec<Vec<usize>> {
        let mut groups = BTreeMap::<Vec<String>, Vec<usize>>::new();
        for (index, point) in self.points.iter().enumerate() {
            if point.status == Status::Ok {
                let fixed = self.axes.iter().filter(|axis| axis.changes > most);
                let place = fixed.map(|axis| point.label(axis)).collect();
                groups.entry(place).or_default().push(index);
            }
        }
        groups.into_values().collect()
    }

    fn compare(&mut self, across: Changes) {
        let mut different = Vec::new();
        for group in self.groups(across) {
            let points = || group.iter().map(|&index| (index, &self.points[index]));
            let points = || points().filter(|(_, point)| !point.inexact);
            let names: BTreeSet<_> = points().flat_map(|(_, p)| p.buffers.keys()).collect();
            for name in names.into_iter().filter(|n| !self.ignored.contains(n)) {
                // Where an expectation makes room for this change, it has been the judge.
                let held = points().filter_map(|(index, p)| Some((index, p.buffers.get(name)?)));
                let held: Vec<_> = held.filter(|(_, own)| own.varies_with > across).collect();
                let mut votes = BTreeMap::new();
                for &(index, own) in &held {
                    votes.entry(&own.checksum).or_insert((0, Reverse(index))).0 += 1;
                }
                let Some((usual, (_, Reverse(first)))) = votes.into_iter().max_by_key(|v| v.1)
                else {
                    continue;
                };
                let other = self.points[first].title(&self.axes);
                for (index, own) in held.into_iter().filter(|(_, own)| own.checksum != *usual) {
                    let mend = match across == Changes::Code && own.is_float {
                        true => format!(
                            "; other code may round otherwise, so give [expect.{name}] a `tolerance`"
                        ),
                        false => String::new(),
                    };
                    different.push((index, format!("`{name}` is not as at {other}{mend}")));
                }
            }
        }
        for (index, reason) in different {
            self.points[index].status = Status::Differs;
            self.points[index].reason.get_or_insert(reason);
        }
    }

    /// The timed points in sets of rivals, each with the best first. Points are rivals if no axis
    /// between them changes the results, or if none did after all.
    pub(super) fn rivals(&self) -> Vec<Vec<usize>> {
        let mut rivals = BTreeMap::<_, Vec<_>>::new();
        for group in self.groups(Changes::Code) {
            let exact = group.iter().find(|&&index| !self.points[index].inexact);
            let results = self.points[*exact.unwrap_or(&group[0])].buffers.iter();
            let results = results.filter(|(name, _)| !self.ignored.contains(name));
            let results: Vec<_> = results.map(|(_, own)| own.checksum.clone()).collect();
            for index in group.into_iter().filter(|&own| self.cost(own).is_some()) {
                // In a capture, each stage that is rebound has another kernel's registers.
                let point = &self.points[index];
                let stage = (point.kernel.as_ref()).and(point.values.get("rebind.stage"));
                let key = (results.clone(), stage.map(ToString::to_string));
                rivals.entry(key).or_default().push(index);
            }
        }
        let mut rivals = Vec::from_iter(rivals.into_values());
        (rivals.iter_mut()).for_each(|all| all.sort_by_key(|&index| (self.cost(index), index)));
        rivals
    }

    /// A point's time and its peak registers. The bits of positive floats are in the order of their values.
    fn cost(&self, index: usize) -> Option<(u64, u32)> {
        let measures = self.points[index].measures.as_ref()?;
        Some((measures.seconds?.to_bits(), measures.peak_registers))
    }

    fn rank(&mut self) {
        for rivals in self.rivals() {
            let costs = Vec::from_iter(rivals.iter().filter_map(|&index| self.cost(index)));
            let (least, mut fewest) = (costs[0].0, u32::MAX);
            for (rank, (index, (time, registers))) in rivals.into_iter().zip(costs).enumerate() {
                let point = &mut self.points[index];
                (point.best, point.pareto) = (rank == 0, registers < fewest);
                point.tied = rank > 0 && time == least;
                fewest = fewest.min(registers);
            }
        }
    }
}
