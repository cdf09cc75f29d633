//! Compares eusim's decoder, printer and reader with Mesa on every shader of a piglit list.
//!
//! The job fails unless:
//!
//! 1. each instruction's bytes decode;
//! 2. the program prints as Mesa printed it, with any run of spaces counted as one;
//! 3. Mesa's text, without the bytes, reads back to the decoded instruction in every field;
//! 4. the whole log loads as it stands, and gives the same programs.
//!
//! For a release other than 25.0, check 2 is skipped, and check 3 allows differences that mean
//! nothing. `--batches` makes checks 3 and 4 on the code that batches list.
//!
//! `--fixtures sim-isa/tests/data/mesa`, or a release's folder in it, renews the lines that
//! `cargo test` checks without a driver.
//!
//! ```text
//! cargo xtask mesa-isa LIST WRAPPER [--mesa RELEASE]
//! ```
//!
//! No instruction differs in these runs, nor in the 2,855 instructions that test Mesa 25.0's own
//! assembler.
//!
//! | Mesa 25.0.7, on 986 piglit tests | skl | icl | tgl | dg2 | mtl | lnl, bmg | ptl |
//! |---|--:|--:|--:|--:|--:|--:|--:|
//! | Shaders | 3,108 | 3,115 | 3,117 | 3,120 | 3,107 | 2,232 | 2,198 |
//! | Instructions | 98,035 | 862,784 | 886,388 | 882,781 | 127,467 | 104,440 | 104,689 |
//!
//! icl, tgl and dg2 have more instructions because Mesa emulates doubles there. Other releases ran
//! about 200 piglit tests, and some of the project's shaders:
//!
//! | Mesa | Platforms | Shaders | Instructions |
//! |---|---|--:|--:|
//! | 22.3.6 | skl, icl, tgl, dg2 | 1,285 | 69,306 |
//! | 26.1.6 | icl, dg2, lnl, ptl | 802 | 52,687 |
//! | 26.2.6 | All eight | 2,190 | 149,892 |
//!
//! With 25.0.7 the job fails on icl, where Mesa prints `null` for g0 to g15 in 2,263 lines. Those
//! load only with their hex.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use eusim_core::machine::Machine;
use eusim_core::platform::Isa;
use eusim_isa::text::{read_batches, read_dump};
use eusim_isa::{Instruction, Program};
use rayon::prelude::*;

/// The tests that share one process, because Mesa takes seconds to set up its software doubles.
const BATCH: usize = 64;
/// The release of Mesa whose syntax eusim prints.
const PRINTED: &str = "25.0";
const HEADER: &str = "Native code for ";

#[derive(clap::Args)]
pub struct Args {
    /// A file of `.shader_test` paths under piglit's folder, one a line.
    list: PathBuf,
    /// A program that runs `WRAPPER PLATFORM COMMAND...` on Mesa with a stub GPU.
    wrapper: PathBuf,
    #[arg(long, default_value = crate::conformance::piglit::FOLDER)]
    piglit: PathBuf,
    /// The release of Mesa that the wrapper runs. eusim prints only 25.0's text, and reads all.
    #[arg(long, default_value = PRINTED)]
    mesa: String,
    /// Keeps the logs, in a folder for each release and platform. Every `.log` file there is checked.
    #[arg(long, default_value = "target/mesa-isa")]
    logs: PathBuf,
    /// Checks the logs that are there, and runs no test.
    #[arg(long)]
    cached: bool,
    /// Checks the code that `INTEL_DEBUG=bat` lists too. The logs are then far longer.
    #[arg(long)]
    batches: bool,
    /// Checks only these platforms.
    #[arg(long, value_delimiter = ',', default_values = crate::mesa_platforms())]
    platform: Vec<String>,
    /// Writes one instruction of each distinct form to `PLATFORM.txt` in this folder.
    #[arg(long)]
    fixtures: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let list = read(&args.list)?;
    let tests: Vec<&str> = list.split_whitespace().collect();
    ensure!(!tests.is_empty(), "{} lists no tests", args.list.display());
    println!(
        "| Platform | Shaders | Instructions | Not decoded | Printed otherwise | Read otherwise | Text refused |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let mut examples = BTreeMap::new();
    for platform in &args.platform {
        let isa = Machine::builtin(platform)?.isa;
        let folder = args.logs.join(&args.mesa).join(platform);
        fs::create_dir_all(&folder)?;
        if !args.cached {
            tests
                .par_chunks(BATCH)
                .try_for_each(|batch| collect(args, platform, batch, &folder))?;
        }
        let tally = check_folder(&folder, isa, args.mesa == PRINTED)?;
        ensure!(
            tally.shaders > 0,
            "no log in {} has a shader",
            folder.display()
        );
        let mut faults = tally.faults.map(|count| count.to_string());
        if !tally.compares_printing {
            faults[Fault::PrintedOtherwise as usize].clear();
        }
        let faults = faults.join(" | ");
        println!(
            "| {platform} | {} | {} | {faults} |",
            tally.shaders, tally.instructions
        );
        if let Some(fixtures) = &args.fixtures {
            let forms: String = tally.forms.into_values().collect();
            fs::write(fixtures.join(format!("{platform}.txt")), forms)?;
        }
        examples.extend(
            tally
                .examples
                .into_iter()
                .map(|(kind, example)| ((platform, kind), example)),
        );
    }
    for ((platform, (fault, _)), example) in &examples {
        eprintln!("{platform}: {fault:?}: {example}");
    }
    ensure!(examples.is_empty(), "eusim and Mesa differ");
    Ok(())
}

fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Runs a batch of tests, unless their log is already there.
fn collect(args: &Args, platform: &str, batch: &[&str], folder: &Path) -> Result<()> {
    let path = folder.join(format!(
        "{}+{}.log",
        batch[0].replace('/', "+"),
        batch.len()
    ));
    if path.exists() {
        return Ok(());
    }
    let partial = path.with_extension("part");
    // Mesa writes a word at a time, which is slow through a pipe.
    let log = fs::File::create(&partial)?;
    let mut rest = batch;
    let batches = if args.batches { ",bat" } else { "" };
    while !rest.is_empty() {
        let output = Command::new(&args.wrapper)
            .arg(platform)
            .arg(args.piglit.join("bin/shader_runner"))
            .args(rest.iter().map(|test| args.piglit.join(test)))
            .args(["-auto", "-fbo", "-report-subtests"])
            .env("INTEL_DEBUG", format!("vs,tcs,tes,gs,fs,cs,hex{batches}"))
            .env("MESA_SHADER_CACHE_DISABLE", "1")
            .stdin(Stdio::null())
            .stderr(log.try_clone()?)
            .output()
            .with_context(|| format!("cannot run {}", args.wrapper.display()))?;
        let results = String::from_utf8_lossy(&output.stdout);
        let finished = results.matches("PIGLIT: {\"subtest\"").count();
        ensure!(
            finished > 0 || results.contains("PIGLIT: {\"result\""),
            "{} gave no result on {platform}; see {}",
            rest[0],
            partial.display()
        );
        // A test can end the process. It then goes first in the next process, so it is skipped only
        // after it has run on its own too.
        rest = rest.get(finished.max(1)..).unwrap_or(&[]);
    }
    Ok(fs::rename(partial, path)?)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    NotDecoded,
    PrintedOtherwise,
    ReadOtherwise,
    TextRefused,
}

#[derive(Default)]
struct Tally {
    compares_printing: bool,
    shaders: usize,
    instructions: usize,
    faults: [usize; 4],
    /// An example for each kind of fault and opcode.
    examples: BTreeMap<(Fault, String), String>,
    /// A line of Mesa's for each feature of the syntax.
    forms: BTreeMap<String, String>,
}

/// An instruction of Mesa's listing, cut up without eusim's reader.
#[derive(Default)]
struct Listed {
    /// The `LABELn:` or `Ln:` before the instruction, if any.
    label: String,
    hex: String,
    text: String,
}

fn check_folder(folder: &Path, isa: Isa, compares_printing: bool) -> Result<Tally> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        paths.push(entry?.path());
    }
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "log"));
    paths.sort();
    let mut tally = Tally {
        compares_printing,
        ..Tally::default()
    };
    for path in paths {
        let log = read(&path)?;
        let mut programs = Vec::new();
        let mut nir = "";
        let parts: Vec<_> = log.split(HEADER).collect();
        for pair in parts.windows(2) {
            if let Some(start) = pair[0].rfind("NIR (") {
                nir = pair[0][start..].split("\nimpl ").next().unwrap_or("");
            }
            let header: String = pair[1].split_inclusive('\n').take(2).collect();
            let header = format!("{nir}\n{HEADER}{header}");
            let program = tally.check(&header, &listing(pair[1]), isa);
            programs.push(program.with_context(|| format!("in {}", path.display()))?);
        }
        if let Err(cause) = check_batches(&log, isa) {
            let example = format!("{}: {cause}", path.display());
            tally.fault(Fault::ReadOtherwise, "batch", example);
        }
        // The whole log, hex included, must load as it stands and give the same programs.
        if let Some(programs) = programs
            .into_iter()
            .collect::<Option<Vec<_>>>()
            .filter(|all| !all.is_empty())
        {
            let dump = read_dump(&log, isa)
                .map(|dump| dump.into_iter().map(|shader| shader.program).eq(programs));
            if dump != Ok(true) {
                tally.fault(
                    Fault::ReadOtherwise,
                    "log",
                    format!("{}: {dump:?}", path.display()),
                );
            }
        }
    }
    Ok(tally)
}

/// The code in a log's batches must be the same with its hex and without.
fn check_batches(log: &str, isa: Isa) -> Result<()> {
    let plain = log
        .lines()
        .flat_map(|line| [split_hex(line).map_or(line, |(_, text)| text), "\n"]);
    let plain: String = plain.collect();
    for (decoded, read) in read_batches(log, isa)?
        .iter()
        .zip(read_batches(&plain, isa)?)
    {
        let [decoded_code, read_code] = [decoded, &read].map(|command| {
            command
                .kernels
                .iter()
                .flat_map(|kernel| &kernel.instructions)
        });
        for ((_, one), (_, other)) in decoded_code.zip(read_code) {
            ensure!(
                one.is_equivalent(other),
                "after line {}, `{:#}` reads as `{:#}`",
                decoded.line,
                one.display(isa),
                other.display(isa)
            );
        }
    }
    Ok(())
}

fn split_hex(line: &str) -> Option<(&str, &str)> {
    let is_byte = |word: &&str| word.len() == 2 && u8::from_str_radix(word, 16).is_ok();
    let has_hex = line.split(' ').take_while(is_byte).count() >= 8;
    line.split_at_checked(3 * 16).filter(|_| has_hex)
}

fn listing(shader: &str) -> Vec<Listed> {
    let mut listing: Vec<Listed> = Vec::new();
    let mut label = "";
    let is_own = |line: &&str| !line.starts_with("NIR (") && !line.starts_with("0x");
    for line in shader.lines().take_while(is_own) {
        if line.starts_with('L') && line.ends_with(':') {
            label = line;
        } else if let Some((hex, text)) = split_hex(line) {
            let label = std::mem::take(&mut label).into();
            listing.push(Listed {
                label,
                hex: hex.into(),
                text: squeeze(text),
            });
        } else if let Some(send) = listing.last_mut().filter(|_| line.contains("MsgDesc:")) {
            send.text = format!("{} {}", send.text, squeeze(line));
        }
    }
    listing
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

impl Listed {
    fn bytes(&self) -> impl Iterator<Item = u8> {
        self.hex
            .split_whitespace()
            .filter_map(|byte| u8::from_str_radix(byte, 16).ok())
    }

    /// The opcode, with any modifiers.
    fn mnemonic(&self) -> &str {
        let unpredicated = self
            .text
            .strip_prefix('(')
            .and_then(|text| text.split_once(") "));
        let text = unpredicated.map_or(self.text.as_str(), |(_, text)| text);
        text.split('(').next().unwrap_or(text).trim_end()
    }

    /// Whether the instruction cannot be parsed without the lines around it.
    fn needs_its_program(&self) -> bool {
        let is_label = |word: &str| {
            word.strip_prefix('L')
                .is_some_and(|rest| rest.parse::<u32>().is_ok())
        };
        self.text.contains("LABEL")
            || self.text.contains(" sr0<0> ")
            || self.text.split([' ', ':']).any(is_label)
    }

    /// The instruction's features of syntax: its mnemonic, and its words with the numbers taken
    /// out.
    fn features(&self) -> impl Iterator<Item = String> {
        let code = self.text.split("//").next().unwrap_or("");
        let words = code.split([' ', '{', '}']).map(|word| {
            let (word, region) = word.split_at(word.find('<').unwrap_or(word.len()));
            let hex = word.contains("0x");
            let is_number = |c: char| c.is_ascii_digit() || (hex && c.is_ascii_hexdigit());
            word.replace(is_number, "") + region
        });
        words.chain([self.mnemonic().to_owned()])
    }
}

impl Tally {
    fn fault(&mut self, fault: Fault, kind: &str, example: String) {
        self.faults[fault as usize] += 1;
        let opcode = kind.split('.').next().unwrap_or(kind);
        self.examples
            .entry((fault, opcode.into()))
            .or_insert(example);
    }

    /// Checks one shader's listing, and returns the program if it decodes.
    fn check(&mut self, header: &str, listing: &[Listed], isa: Isa) -> Result<Option<Program>> {
        ensure!(!listing.is_empty(), "a shader has no hex listing");
        self.shaders += 1;
        self.instructions += listing.len();
        let bytes: Vec<u8> = listing.iter().flat_map(Listed::bytes).collect();
        let Ok(program) = Program::decode(&bytes, isa) else {
            for line in listing {
                if let Err(error) = Instruction::decode(&line.bytes().collect::<Vec<_>>(), isa) {
                    self.fault(
                        Fault::NotDecoded,
                        line.mnemonic(),
                        format!("{}{}: {error}", line.hex, line.text),
                    );
                }
            }
            return Ok(None);
        };
        ensure!(
            program.instructions.len() == listing.len(),
            "instructions have other sizes than Mesa's"
        );
        if self.compares_printing {
            self.compare_printing(listing, &program);
        }
        let alone = listing.iter().filter(|line| !line.needs_its_program());
        alone.for_each(|line| self.note_form(line));
        let read = self.read_text(header, listing, isa)?;
        ensure!(
            read.instructions.len() == listing.len(),
            "the text has other instructions than its hex"
        );
        for ((line, decoded), read) in listing
            .iter()
            .zip(&program.instructions)
            .zip(&read.instructions)
        {
            // Mesa 25.0's text has every field, and later text only those that mean something.
            let agrees = match self.compares_printing {
                true => decoded == read,
                false => decoded.0 == read.0 && decoded.1.is_equivalent(&read.1),
            };
            if !agrees {
                self.fault(
                    Fault::ReadOtherwise,
                    line.mnemonic(),
                    format!(
                        "{}\n  {:#}\n  {:#}",
                        line.text,
                        decoded.1.display(isa),
                        read.1.display(isa)
                    ),
                );
            }
        }
        Ok(Some(program))
    }

    fn compare_printing(&mut self, listing: &[Listed], program: &Program) {
        for (line, printed) in listing.iter().zip(program.to_string().split_inclusive(';')) {
            let (expected, printed) = (format!("{} {}", line.label, line.text), squeeze(printed));
            if printed != expected.trim_start() {
                self.fault(
                    Fault::PrintedOtherwise,
                    line.mnemonic(),
                    format!("{}\n {expected}\n  {printed}", line.hex),
                );
            }
        }
    }

    /// Reads the shader without its hex. A refused line keeps its hex, so the rest is still
    /// checked.
    fn read_text(&mut self, header: &str, listing: &[Listed], isa: Isa) -> Result<Program> {
        let read = |hex: &mut dyn FnMut(&Listed) -> bool| {
            let lines = listing.iter().flat_map(|line| {
                let hex = if hex(line) { &line.hex } else { "" };
                [&line.label, hex, &line.text, "\n"]
            });
            let source: String = [header].into_iter().chain(lines).collect();
            read_dump(&source, isa).map(|mut shaders| shaders.remove(0).program)
        };
        let program = read(&mut |_| false).or_else(|whole| {
            let is_about_state = whole.cause.contains("sr0");
            read(&mut |line| {
                let error = match line.needs_its_program() {
                    true => (is_about_state && line.text.contains(" sr0")).then(|| whole.clone()),
                    false => Program::parse(&line.text, isa).err(),
                };
                if let Some(error) = &error {
                    let example = format!("{}: {error}", line.text);
                    self.fault(Fault::TextRefused, line.mnemonic(), example);
                }
                error.is_some()
            })
        });
        program.with_context(|| format!("in `{}`", header.lines().rev().nth(1).unwrap_or("")))
    }

    fn note_form(&mut self, line: &Listed) {
        let mut entry = Some(format!("{} {}\n", line.hex.trim_end(), line.text));
        for feature in line.features() {
            self.forms
                .entry(feature)
                .or_insert_with(|| entry.take().unwrap_or_default());
        }
    }
}
