//! Finds each item's counterpart on the other side.

use std::collections::{HashMap, HashSet};

use super::items::Item;

fn by_place(items: &[Item]) -> HashMap<&[String], Vec<usize>> {
    let mut places = HashMap::<_, Vec<_>>::new();
    for (index, item) in items.iter().enumerate() {
        places.entry(item.place.as_slice()).or_default().push(index);
    }
    places
}

/// The indices of the items of one place, by their kernel's name.
fn by_kernel<'a>(items: &'a [Item], place: &[usize]) -> HashMap<&'a str, Vec<usize>> {
    let mut kernels = HashMap::<_, Vec<_>>::new();
    for &index in place {
        kernels
            .entry(&*items[index].kernel)
            .or_default()
            .push(index);
    }
    kernels
}

/// The fastest width on each side, for each shader that ran alone at several widths, and whose
/// sides do not have the same ones.
pub fn fastest_widths<'a>(before: &'a [Item], after: &'a [Item]) -> Vec<(&'a Item, &'a Item)> {
    let timed = |items: &'a [Item], place: &[usize]| {
        let items = place.iter().map(|&index| &items[index]);
        Vec::from_iter(items.filter(|own| own.cost.cycles.is_some()))
    };
    let widths = |items: &[&'a Item]| HashSet::<_>::from_iter(items.iter().map(|own| &own.width));
    let fastest = |items: Vec<&'a Item>| items.into_iter().min_by_key(|own| own.cost.cycles);
    let new_places = by_place(after);
    let pairs = by_place(before).into_iter().filter_map(|(place, old)| {
        let (old, new) = (timed(before, &old), timed(after, new_places.get(place)?));
        let differs = old.len().max(new.len()) > 1 && widths(&old) != widths(&new);
        fastest(old).zip(fastest(new)).filter(|_| differs)
    });
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_by_key(|(old, _)| &old.name);
    pairs
}

pub struct Pairing<'a> {
    /// The pairs, in the order of the earlier side.
    pub pairs: Vec<(&'a Item, &'a Item)>,
    pub lost: Vec<&'a str>,
    pub gained: Vec<&'a str>,
}

impl<'a> Pairing<'a> {
    pub fn new(before: &'a [Item], after: &'a [Item]) -> Self {
        let (new_places, mut counterparts) = (by_place(after), vec![None; before.len()]);
        for (place, old) in by_place(before) {
            let Some(new) = new_places.get(place) else {
                continue;
            };
            let (old, mut new) = (by_kernel(before, &old), by_kernel(after, new));
            // Where each side has one kernel, it may have been renamed.
            let only = (new.keys().next().copied()).filter(|_| old.len() == 1 && new.len() == 1);
            for (name, olds) in old {
                let mut news = new.remove(only.unwrap_or(name)).unwrap_or_default();
                // Where each side has one width, a change of it is just another change.
                let is_alone = olds.len() == 1 && news.len() == 1;
                for old in olds {
                    let fits = |&new: &usize| is_alone || after[new].width == before[old].width;
                    counterparts[old] = news.iter().position(fits).map(|at| news.remove(at));
                }
            }
        }
        let taken = HashSet::<usize>::from_iter(counterparts.iter().flatten().copied());
        let olds = || before.iter().zip(&counterparts);
        let news = after.iter().zip(0..);
        Self {
            pairs: Vec::from_iter(olds().filter_map(|(old, new)| Some((old, &after[(*new)?])))),
            lost: Vec::from_iter(olds().filter(|own| own.1.is_none()).map(|own| &*own.0.name)),
            gained: Vec::from_iter(
                news.filter(|own| !taken.contains(&own.1))
                    .map(|own| &*own.0.name),
            ),
        }
    }
}
