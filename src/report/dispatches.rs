//! The table of a driver's dispatches, with a row for each kernel of each.

use std::collections::BTreeMap;

use eusim_core::size::{Bytes, Grfs};
use eusim_core::state::Stage;
use eusim_run::Record;
use indicatif::HumanCount;
use serde::Serialize;

use super::lanes::Lanes;
use super::text::{Columns, percent};

/// A longer table has one row for each kernel.
const MOST_ROWS: usize = 40;

#[derive(Default, Serialize)]
pub struct Dispatches(pub Vec<Row>);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Kernel {
    name: String,
    stage: Stage,
    simd: u32,
    polygons: u32,
    payload_bytes: Bytes,
    peak_registers: Grfs,
}

#[derive(Clone, Serialize)]
pub struct Row {
    number: u64,
    #[serde(flatten)]
    kernel: Kernel,
    threads: u64,
    lanes: Lanes,
    instructions: u64,
    cycles: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sampled_groups: Option<u64>,
}

impl Dispatches {
    pub fn new(record: &Record) -> Self {
        let mut kernels = BTreeMap::new();
        let rows = record.rows.iter().map(|row| {
            let own = &record[row.kernel].kernel;
            let kernel = kernels.entry(row.kernel).or_insert_with(|| Kernel {
                name: own.name.clone(),
                stage: own.layout.stage,
                simd: own.layout.simd.lanes(),
                polygons: own.polygons(),
                payload_bytes: own.layout.size(),
                peak_registers: own.analysis().pressure.peak.live,
            });
            Row {
                number: row.dispatch,
                kernel: kernel.clone(),
                threads: row.threads,
                lanes: Lanes::new(&own.layout, row.threads, row.invocations, row.packing),
                instructions: row.instructions,
                cycles: row.cycles,
                sampled_groups: row.sampled_groups,
            }
        });
        Self(rows.collect())
    }

    /// Each kernel's first row with the sums of all, and how many there are.
    fn by_kernel(&self) -> Vec<(Row, u64)> {
        let mut sums = BTreeMap::<&Kernel, (Row, u64)>::new();
        for row in &self.0 {
            let empty = || {
                (
                    Row {
                        threads: 0,
                        lanes: Lanes::default(),
                        instructions: 0,
                        cycles: None,
                        ..row.clone()
                    },
                    0,
                )
            };
            let (sum, times) = sums.entry(&row.kernel).or_insert_with(empty);
            sum.threads += row.threads;
            sum.lanes.absorb(&row.lanes);
            sum.instructions += row.instructions;
            sum.cycles = [sum.cycles, row.cycles]
                .into_iter()
                .flatten()
                .reduce(u64::saturating_add);
            sum.sampled_groups = sum.sampled_groups.or(row.sampled_groups);
            *times += 1;
        }
        let mut sums: Vec<_> = sums.into_values().collect();
        sums.sort_by_key(|(row, _)| (row.number, row.kernel.stage));
        sums
    }

    pub fn table(&self) -> Columns {
        let rows = match self.0.len() > MOST_ROWS {
            true => self.by_kernel(),
            false => self.0.iter().map(|row| (row.clone(), 1)).collect(),
        };
        let mut table = Columns::new();
        table.row("Dispatch Kernel SIMD Payload Peak Threads Lanes Instructions Cycles".split(' '));
        for (row, times) in rows {
            let (kernel, about) = (row.kernel, row.sampled_groups.map_or("", |_| "~"));
            table.row([
                match times {
                    1 => row.number.to_string(),
                    _ => format!("{} and {} more", row.number, HumanCount(times - 1)),
                },
                kernel.name,
                match kernel.polygons {
                    1 => kernel.simd.to_string(),
                    polygons => format!("{polygons}x{}", kernel.simd / polygons),
                },
                format!("{} B", kernel.payload_bytes.0),
                kernel.peak_registers.0.to_string(),
                HumanCount(row.threads).to_string(),
                percent(row.lanes.useful_share()),
                format!("{about}{}", HumanCount(row.instructions)),
                (row.cycles).map_or("-".to_owned(), |cycles| {
                    format!("{about}{}", HumanCount(cycles))
                }),
            ]);
        }
        table
    }
}
