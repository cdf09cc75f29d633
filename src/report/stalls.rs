//! The stalls of each instruction, in the columns of unitrace's stall sampling.

use std::collections::HashMap;
use std::io::{self, Write};

use eusim_core::counters::Stall;
use eusim_run::Record;
use eusim_run::record::Kernel;
use eusim_run::sweep::csv_text;

/// One row for each instruction that ran. An event is one cycle of one thread.
pub fn write_stalls(file: impl Write, record: &Record) -> io::Result<()> {
    let ran = (record.profiles.iter()).filter_map(|own| Some((&*own.kernel, own.sum.as_ref()?)));
    let (kernels, sums): (Vec<_>, Vec<_>) = ran.unzip();
    let mut csv = csv::Writer::from_writer(file);
    let columns = Stall::ALL.map(|stall| format!("{stall:?}[Events]"));
    let places = ["Kernel", "IP[Address]"].map(String::from);
    csv.write_record(places.iter().chain(&columns))?;
    for ((kernel, sum), name) in kernels.iter().zip(sums).zip(distinct_names(&kernels)) {
        let instructions = kernel.program.instructions.iter();
        for ((offset, _), counters) in instructions.zip(&sum.per_instruction) {
            if counters.executions > 0 {
                let place = [csv_text(&name), format!("{:#010x}", offset.0)];
                let events = counters.cycles.map(|cycles| cycles.to_string());
                csv.write_record(place.iter().chain(&events))?;
            }
        }
    }
    csv.flush()
}

/// Readers group the rows by name, so kernels that share one get their width, and then a number.
fn distinct_names(kernels: &[&Kernel]) -> Vec<String> {
    let (mut uses, mut seen) = (HashMap::<_, u32>::new(), HashMap::<_, u32>::new());
    for kernel in kernels {
        *uses.entry(&kernel.name).or_default() += 1;
    }
    let names = kernels.iter().map(|kernel| {
        let (name, lanes) = (&kernel.name, kernel.layout.simd.lanes());
        let times = seen.entry((name, lanes)).or_default();
        *times += 1;
        match (uses[name], *times) {
            (1, _) if name.is_empty() => kernel.layout.stage.to_string(),
            (1, _) => name.clone(),
            (_, 1) => format!("{name}[SIMD{lanes}]"),
            (_, times) => format!("{name}[SIMD{lanes} #{times}]"),
        }
    });
    names.collect()
}
