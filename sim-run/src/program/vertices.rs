//! The vertices of the mesh that a program draws, and their attributes.

use eusim_dispatch::Grid;

use super::fill::Arguments;
use super::interface::Input;
use crate::error::{Result, bail, ensure};
use crate::scenario::Datum;

/// An attribute at the mesh's first corner, and what it gains across the mesh and down it.
pub const RAMP: [&str; 3] = ["corner", "across", "down"];
/// What an attribute has in the components that it is not given.
pub const ABSENT: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

/// Two triangles for each cell, which cover the viewport.
pub fn positions(cells: u32) -> Vec<[f64; 4]> {
    Vec::from_iter(Grid::new(cells).flatten().map(|own| own.map(f64::from)))
}

/// The value at each vertex, for each of the input's vectors.
pub fn of(
    value: &Datum,
    input: &Input,
    positions: &[[f64; 4]],
    arguments: &Arguments,
) -> Result<Vec<Vec<[f64; 4]>>> {
    let (rows, vectors) = (input.shape.rows as usize, input.vectors() as usize);
    let floats = |value| -> Result<Vec<f64>> {
        let numbers = arguments.numbers(value)?;
        let (given, all) = (numbers.len(), rows * vectors);
        ensure!(
            all % given == 0 || given % all == 0,
            "it has {all} components at each vertex, which {given} numbers do not fill evenly"
        );
        Ok(numbers.iter().map(|own| own.float()).collect())
    };
    let terms = match value {
        Datum::Tagged(table) if table.keys().all(|key| RAMP.contains(&&**key)) => {
            RAMP.map(|key| table.get(key).map_or(Ok(vec![0.0]), floats))
        }
        Datum::Tagged(_) => {
            bail!("give a list, a buffer's name, or a table of `corner`, `across` and `down`")
        }
        _ => [floats(value), Ok(vec![0.0]), Ok(vec![0.0])],
    };
    let [corner, across, down] = terms;
    let terms = [corner?, across?, down?];
    let vector = |index: usize| {
        let at_vertex = |(vertex, &[x, y, ..]): (usize, &[f64; 4])| {
            let weights = [1.0, (x + 1.0) / 2.0, (y + 1.0) / 2.0];
            let component = |row: usize| {
                let at = (vertex * vectors + index) * rows + row;
                let terms = terms.iter().zip(weights);
                terms
                    .map(|(term, weight)| weight * term[at % term.len()])
                    .sum()
            };
            std::array::from_fn(|row| {
                if row < rows {
                    component(row)
                } else {
                    ABSENT[row]
                }
            })
        };
        Vec::from_iter(positions.iter().enumerate().map(at_vertex))
    };
    Ok((0..vectors).map(vector).collect())
}
