//! Compares eusim's reading of real batches with the one that Mesa prints for `INTEL_DEBUG=bat`.
//!
//! The job takes a list of piglit's tests for iris's batches, or `programs` for ANV's.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::Mutex;

use anyhow::Result;
use eusim_core::machine::Machine;
use eusim_core::platform::Generation;
use eusim_device::{CommandReading, FieldReading, read_command};

use super::launch::Launcher;
use super::outcome::Status;
use super::piglit::Args;
use super::printed_batch::{self, Printed};
use super::programs;
use super::results::run_all;

/// Pairs of Mesa's name and eusim's for a field, where they differ: in release 25.0, or for one
/// variant of a command.
const RENAMED: &[(&str, &str)] = &[
    ("DC Flush Enable", "Force Device Coherency"),
    ("CPCB Compression Enable", "Lossless Compression Enable"),
    ("MOCS", "MOCS Index"),
    (
        "MESH Number of URB Entries SliceN",
        "MESH Number of URB Entries Slice N",
    ),
    (
        "MESH URB Starting Address SliceN",
        "MESH URB Starting Address Slice N",
    ),
    (
        "TASK Number of URB Entries SliceN",
        "TASK Number of URB Entries Slice N",
    ),
    (
        "TASK URB Starting Address SliceN",
        "TASK URB Starting Address Slice N",
    ),
];

/// Mesa's fields that eusim need not have: parts of a header's opcode and length, and other views
/// of bits that are compared under another name.
const ALIASES: &[&str] = &[
    "Length",
    "CFE SubOpcode Variant",
    "Vertex Shader Update Enable",
    "Hull Shader Update Enable",
    "Domain Shader Update Enable",
    "Geometry Shader Update Enable",
    "Pixel Shader Update Enable",
    "Vertex Element Enables DW",
];

#[derive(Default)]
struct Tally {
    commands: u64,
    fields: u64,
    kinds: BTreeSet<String>,
    mismatches: BTreeSet<String>,
}

/// Whether Mesa's text is the field's value: as a flag, a number, a float, a fixed-point number, or
/// an address of which the field is the upper bits.
fn agrees(text: &str, field: &FieldReading) -> bool {
    let (text, value) = (text.split(' ').next().unwrap_or(text), field.value);
    let unused = 64 - field.bits.len();
    let signed = (value << unused) as i64 >> unused;
    let is_near = |number: f64| text == format!("{number:.6}");
    if let Some(Ok(address)) = (text.strip_prefix("0x")).map(|hex| u64::from_str_radix(hex, 16)) {
        // Mesa keeps 48 bits of some addresses.
        return address << 16 == value << (field.bits.start % 32) << 16;
    }
    text == value.to_string()
        || text == signed.to_string()
        || text == (value != 0).to_string() && field.bits.len() == 1
        || is_near(f32::from_bits(value as u32).into()) && field.bits.len() == 32
        || (1..=field.bits.len().min(30))
            .any(|point| is_near(signed as f64 / f64::from(1 << point)))
        || (1..=field.bits.len().min(30)).any(|point| is_near(value as f64 / f64::from(1 << point)))
}

impl Tally {
    fn compare(&mut self, generation: Generation, printed: &Printed) {
        let command = printed.name;
        self.commands += 1;
        self.kinds.insert(command.to_owned());
        let (name, fields) = match read_command(generation, &printed.dwords) {
            Ok(CommandReading::Fields { name, fields }) => (name, Some(fields)),
            Ok(CommandReading::Ignored { name, .. }) => (name.to_owned(), None),
            Err(error) => {
                self.mismatches.insert(error.to_string());
                return;
            }
        };
        if name != command.trim_end_matches("_EXTENDED") {
            self.mismatches
                .insert(format!("{command} is taken for {name}"));
        }
        let Some(fields) = fields else { return };
        // The elements of an array share a name, and both sides give them in order.
        let mut seen = HashMap::<&str, usize>::new();
        for &(name, text) in &printed.fields {
            let renamed = RENAMED.iter().find(|&&(old, _)| old == name);
            let is_named = |field: &&FieldReading| {
                field.name == name || renamed.is_some_and(|&(_, new)| field.name == new)
            };
            let count = seen.entry(name).or_default();
            let own = fields.iter().filter(is_named).nth(*count);
            *count += 1;
            let problem = match own {
                Some(field) if agrees(text, field) => {
                    self.fields += 1;
                    continue;
                }
                Some(field) => format!("is {text} for Mesa, and {} for eusim", field.value),
                None if ALIASES.contains(&name)
                    || name.ends_with(" Mask") && command == "STATE_COMPUTE_MODE" =>
                {
                    continue;
                }
                None => "is no field for eusim".into(),
            };
            self.mismatches
                .insert(format!("{command}'s {name} {problem}"));
        }
    }
}

/// Runs the comparison. The list `programs` means the project's own, which supply ANV's batches.
pub fn run(args: &Args) -> Result<()> {
    let (is_own, drivers) = (args.lists == [Path::new("programs")], args.options.drivers);
    let tests = if is_own { Vec::new() } else { args.tests()? };
    let launcher = Launcher::new(&args.options)?;
    let total = Mutex::new(Tally::default());
    let result = run_all(
        &args.options,
        |platform| match is_own {
            true => programs::names(drivers, platform),
            false => tests.clone(),
        },
        |test| test,
        |platform, test| {
            let mut variables = args.variables();
            variables.push(("INTEL_DEBUG".into(), "bat".into()));
            let command = match is_own {
                true => programs::command(drivers, platform, test)?,
                false => args.command(test)?,
            };
            let mut run = launcher.run(platform, &variables, &command)?;
            let (generation, mut tally) =
                (Machine::builtin(platform)?.isa.generation, Tally::default());
            for command in printed_batch::commands(&std::mem::take(&mut run.stderr)) {
                tally.compare(generation, &command);
            }
            let mut total = total.lock().expect("no test panics");
            total.commands += tally.commands;
            total.fields += tally.fields;
            total.kinds.extend(tally.kinds);
            let outcome = match tally.mismatches.first() {
                Some(first) => Status::Fail.because(first),
                None if tally.commands == 0 => Status::Skip.because(""),
                None => Status::Pass.because(""),
            };
            total.mismatches.extend(tally.mismatches);
            Ok((outcome, run))
        },
    );
    let total = total.into_inner().expect("no test panics");
    total
        .mismatches
        .iter()
        .for_each(|mismatch| println!("{mismatch}"));
    println!(
        "{} commands of {} kinds: {} fields agree; kinds of mismatch: {}",
        total.commands,
        total.kinds.len(),
        total.fields,
        total.mismatches.len()
    );
    result
}
