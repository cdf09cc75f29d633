//! Checks the decoder and the reader of iga's syntax against each other, on all the text that
//! Intel's tools print for a kernel: it must read back to the instructions that its bytes decode to.
//!
//! `cargo xtask iga` reads back Intel's listings of the 13 OpenCL examples. None of these
//! instructions differs from its bytes, apart from bits that the hardware ignores. ocloc 22.43 does
//! not disassemble a zebin, and Debian 12's `iga64` is run only up to dg2 and pvc.
//!
//! | ocloc | Listing | skl | icl | tgl | dg2 | pvc | mtl | lnl, bmg | ptl |
//! |---|---|--:|--:|--:|--:|--:|--:|--:|--:|
//! | 22.43 | IGC's dumps | 2,133 | 1,903 | 2,217 | 2,261 | 1,464 ||||
//! | | `iga64` | 3,342 | 2,844 | 3,404 | 3,542 | 2,928 ||||
//! | 26.27 | IGC's dumps |||| 2,397 | 1,782 | 3,628 | 1,543 | 1,541 |
//! | | `ocloc disasm` |||| 1,898 | 1,782 | 3,123 | 1,543 | 1,541 |
//! | | `iga64` |||| 3,796 | 3,564 ||||

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use eusim_core::machine::Machine;
use eusim_isa::{Instruction, Opcode, Program, container};
use object::{Object, ObjectSection};

#[derive(clap::Args)]
pub struct Args {
    /// Zebins, OpenCL C files, or folders to search for zebins [default: the scenarios]
    paths: Vec<PathBuf>,
    /// The compiler to run
    #[arg(long, default_value = "ocloc")]
    ocloc: PathBuf,
    /// Compiles only for these platforms
    #[arg(long, value_delimiter = ',')]
    platform: Vec<String>,
}

/// Each built-in platform, with its name for ocloc and for `iga64`, which knows only Gfx12.5 and earlier.
const DEVICES: [(&str, &str, Option<&str>); 9] = [
    ("skl", "skl", Some("9")),
    ("icl", "icllp", Some("11")),
    ("tgl", "tgllp", Some("12p1")),
    ("dg2", "dg2", Some("12p71")),
    ("pvc", "pvc", Some("12p72")),
    ("mtl", "mtl-h", None),
    ("lnl", "lnl", None),
    ("bmg", "bmg-g21", None),
    ("ptl", "ptl-h", None),
];

/// Two sets of options that together make `iga64` print each of its forms.
const IGA_OPTIONS: [&[&str]; 2] = [
    &["-Xprint-pc", "-Xprint-ldst", "-Xprint-deps"],
    &[
        "-n",
        "-Xprint-hex-floats",
        "-Xno-print-bfnexprs",
        "-Xsyntax-exts",
    ],
];

#[derive(Default)]
struct Tally {
    listings: usize,
    instructions: usize,
    mismatches: usize,
}

struct Check<'a> {
    args: &'a Args,
    /// The counts by platform, and by the tool that printed the text.
    tallies: BTreeMap<(&'static str, &'static str), Tally>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut check = Check {
        args,
        tallies: BTreeMap::new(),
    };
    if args.paths.is_empty() {
        check.path(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../scenarios"))?;
    }
    for path in &args.paths {
        check.path(path)?;
    }
    ensure!(!check.tallies.is_empty(), "found no kernel to check");
    for ((platform, tool), tally) in &check.tallies {
        println!(
            "{platform}, {tool}: {} listings, {} instructions, {} mismatches",
            tally.listings, tally.instructions, tally.mismatches
        );
    }
    let agreed = check.tallies.values().all(|tally| tally.mismatches == 0);
    ensure!(agreed, "the text and the bytes disagree");
    Ok(())
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|it| it == wanted)
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    entries.collect()
}

impl Check<'_> {
    fn path(&mut self, path: &Path) -> Result<()> {
        if path.is_dir() {
            let mut inner = files_in(path)?.into_iter();
            return inner.try_for_each(|path| {
                match path.is_dir() || has_extension(&path, "zebin") {
                    true => self.path(&path),
                    false => Ok(()),
                }
            });
        }
        let place = path.display().to_string();
        match has_extension(path, "cl") {
            true => self.source(path, &place),
            false => self.zebin(path, &place),
        }
        .context(place)
    }

    fn ocloc(&self, action: &str, file: &Path, device: &str) -> Command {
        let mut command = Command::new(&self.args.ocloc);
        command.args([action, "-device", device, "-file"]).arg(file);
        command
    }

    /// Compiles and checks OpenCL C for each device. A failure to compile is only noted: no ocloc
    /// knows every device, and not every device compiles every kernel.
    fn source(&mut self, path: &Path, place: &str) -> Result<()> {
        for (platform, device, _) in DEVICES {
            let chosen = &self.args.platform;
            if !chosen.is_empty() && !chosen.iter().any(|name| name == platform) {
                continue;
            }
            let folder = tempfile::tempdir()?;
            let folder = folder.path();
            let output = self
                .ocloc("compile", path, device)
                .args([
                    "-q",
                    "--format",
                    "zebin",
                    "-output",
                    "kernel",
                    "-output_no_suffix",
                ])
                .arg("-out_dir")
                .arg(folder)
                .env("IGC_ShaderDumpEnable", "1")
                .env("IGC_DumpToCustomDir", folder)
                .output()
                .context("cannot run ocloc")?;
            let mut zebins = ["kernel", "kernel.bin"]
                .into_iter()
                .map(|name| folder.join(name));
            let Some(zebin) = zebins.find(|zebin| output.status.success() && zebin.exists()) else {
                println!("{place}: ocloc does not compile it for {device}");
                continue;
            };
            // IGC writes the machine code of each `.asm` dump to a `.dat` file beside it.
            for dump in files_in(folder)?
                .iter()
                .filter(|it| has_extension(it, "asm"))
            {
                let code = fs::read(dump.with_extension("dat"))?;
                self.compare((platform, "IGC's dump"), place, &code, &fs::read(dump)?)?;
            }
            self.zebin(&zebin, place)?;
        }
        Ok(())
    }

    fn zebin(&mut self, path: &Path, place: &str) -> Result<()> {
        let bytes = fs::read(path)?;
        let named = container::platform(&bytes)?.context("not a zebin")?;
        let known = DEVICES
            .into_iter()
            .find(|(platform, ..)| *platform == named);
        let (platform, device, iga) = known.with_context(|| format!("{named} has no device"))?;
        let folder = tempfile::tempdir()?;
        let folder = folder.path();
        // ocloc 22.43 disassembles only its older container, and leaves nothing here.
        let mut disassemble = self.ocloc("disasm", path, device);
        disassemble
            .arg("-dump")
            .arg(folder)
            .output()
            .context("cannot run ocloc")?;
        for section in object::File::parse(&*bytes)?.sections() {
            let (name, code) = (section.name()?, section.data()?);
            if !name.starts_with(".text") {
                continue;
            }
            let place = format!("{place} {name}");
            if let Ok(text) = fs::read(folder.join(format!("{name}.asm"))) {
                self.compare((platform, "ocloc disasm"), &place, code, &text)?;
            }
            let Some(iga) = iga else { continue };
            let file = folder.join("code");
            fs::write(&file, code)?;
            for options in IGA_OPTIONS {
                let mut command = Command::new("iga64");
                command.arg("-d").arg(format!("-p={iga}")).args(options);
                let output = command.arg(&file).output().context("cannot run iga64")?;
                let complaint = String::from_utf8_lossy(&output.stderr);
                ensure!(output.status.success(), "iga64: {complaint}");
                self.compare((platform, "iga64"), &place, code, &output.stdout)?;
            }
        }
        Ok(())
    }

    fn compare(
        &mut self,
        key @ (platform, tool): (&'static str, &'static str),
        place: &str,
        code: &[u8],
        text: &[u8],
    ) -> Result<()> {
        let isa = Machine::builtin(platform)?.isa;
        let tally = self.tallies.entry(key).or_default();
        tally.listings += 1;
        let mut mismatch = |what: String| {
            println!("{place}, {platform}, {tool}: {what}");
            tally.mismatches += 1;
        };
        let decoded = Program::decode(code, isa).map_err(container::ContainerError::from);
        let (decoded, read) = match (decoded, container::load(text, Some(isa))) {
            (Ok(decoded), Ok(mut read)) => (decoded, read.swap_remove(0).program),
            (Err(error), _) | (_, Err(error)) => {
                mismatch(error.to_string());
                return Ok(());
            }
        };
        let [decoded, read] = [&decoded, &read].map(without_padding);
        if decoded.len() != read.len() {
            mismatch(format!(
                "{} instructions, but {} in the text",
                decoded.len(),
                read.len()
            ));
        }
        for ((offset, decoded), (_, read)) in decoded.iter().zip(read) {
            if !decoded.is_equivalent(read) {
                let [decoded, read] = [decoded, read].map(|it| it.display(isa));
                mismatch(format!(
                    "at {:#x}\n  bytes: {decoded:#}\n  text:  {read:#}",
                    offset.0
                ));
            }
        }
        tally.instructions += decoded.len();
        Ok(())
    }
}

fn without_padding(program: &Program) -> &[(eusim_core::size::Bytes, Instruction)] {
    let all = &program.instructions;
    let last = all.iter().rposition(|(_, it)| it.opcode != Opcode::Illegal);
    &all[..last.map_or(0, |last| last + 1)]
}
