//! Runs LLVM's tools, and compares what they say of a code object with what eusim says.

use std::collections::BTreeMap;
use std::fmt;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use eusim_amd::{Costs, Object, Occupancy};

use crate::conformance::repository;

/// Each platform with a wave size. The first two are the usual ones.
pub const TARGETS: [(&str, u32); 3] = [("gfx906", 64), ("gfx1030", 32), ("gfx1030", 64)];
const VERSION: &str = "19";
const HSA: &str = "amdgcn-amd-amdhsa";

#[derive(Clone, Hash)]
pub struct Build {
    pub source: PathBuf,
    pub target: (&'static str, u32),
    pub level: u8,
    pub triple: &'static str,
    pub options: Vec<String>,
}

pub struct Compiled {
    pub object: PathBuf,
    lanes: u32,
    /// LLVM's remarks on each kernel's resources.
    remarks: String,
}

impl fmt::Display for Build {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, (platform, lanes)) = (self.source.file_name().unwrap_or_default(), self.target);
        write!(
            f,
            "{} on {platform} wave{lanes} -O{}",
            name.display(),
            self.level
        )?;
        if self.triple == HSA {
            Ok(())
        } else {
            write!(f, " for {}", self.triple)
        }
    }
}

/// Gives what the tool wrote to its standard output and to its standard error.
fn output(command: &mut Command) -> Result<[String; 2]> {
    let name = command.get_program().display().to_string();
    let output = command
        .output()
        .with_context(|| format!("cannot run {name}; conformance/install gets it"))?;
    let texts =
        [output.stdout, output.stderr].map(|own| String::from_utf8_lossy(&own).into_owned());
    let cause = texts[1]
        .lines()
        .find(|line| line.contains("error"))
        .unwrap_or("");
    ensure!(output.status.success(), "{name} fails: {cause}");
    Ok(texts)
}

impl Build {
    /// A build for HSA, with the device libraries and with the arguments' names.
    pub fn named(source: PathBuf, target: (&'static str, u32), level: u8) -> Self {
        let libraries = format!(
            "--rocm-device-lib-path=/usr/lib/{}-linux-gnu/amdgcn/bitcode",
            std::env::consts::ARCH
        );
        Self {
            source,
            target,
            level,
            triple: HSA,
            options: vec![libraries, "-cl-kernel-arg-info".into()],
        }
    }

    fn clang(&self) -> Command {
        let mut command = Command::new(format!("clang-{VERSION}"));
        command.args([
            "-w",
            "-target",
            self.triple,
            &format!("-mcpu={}", self.target.0),
            &format!("-O{}", self.level),
        ]);
        command
            .args((self.target.1 == 64).then_some("-mwavefrontsize64"))
            .args(&self.options);
        command
    }

    /// The code object stays in `target/amd`, for the next run of a job.
    pub fn compile(&self) -> Result<Compiled> {
        let mut key = DefaultHasher::new();
        (self, fs::read(&self.source)?).hash(&mut key);
        let object = repository(&format!("target/amd/{:016x}.o", key.finish()));
        let (remarks, lanes) = (object.with_extension("remarks"), self.target.1);
        if !remarks.exists() {
            fs::create_dir_all(repository("target/amd"))?;
            let mut clang = self.clang();
            clang
                .args((self.triple != HSA).then_some("-c"))
                .arg("-Rpass-analysis=kernel-resource-usage");
            let [_, said] = output(clang.arg(&self.source).arg("-o").arg(&object))?;
            fs::write(&remarks, said)?;
        }
        Ok(Compiled {
            object,
            lanes,
            remarks: fs::read_to_string(remarks)?,
        })
    }

    pub fn assembly(&self) -> Result<String> {
        let [text, _] = output(self.clang().arg("-S").arg(&self.source).args(["-o", "-"]))?;
        Ok(text)
    }

    pub fn assemble(&self, assembly: &str, object: &Path) -> Result<()> {
        let source = object.with_extension("s");
        fs::write(&source, assembly)?;
        let mut command = Command::new(format!("llvm-mc-{VERSION}"));
        command.args([
            "-filetype=obj",
            "-triple",
            self.triple,
            "-mcpu",
            self.target.0,
        ]);
        command.args((self.target.1 == 64).then_some("-mattr=+wavefrontsize64"));
        output(command.arg(source).arg("-o").arg(object)).map(drop)
    }
}

/// How often eusim and LLVM were compared on one thing, and where they differed.
#[derive(Default)]
struct Tally {
    compared: usize,
    differences: Vec<String>,
}

impl Tally {
    fn compare<T: PartialEq + fmt::Debug>(&mut self, what: &str, ours: T, theirs: T) {
        self.compared += 1;
        self.differences
            .extend((ours != theirs).then(|| format!("{what}: {ours:?}, and LLVM has {theirs:?}")));
    }
}

#[derive(Default)]
pub struct Agreement {
    /// The tallies of instructions, SGPR counts, VGPR counts and occupancies.
    tallies: [Tally; 4],
    /// The kernels whose counts of registers come from the metadata, since the code names fewer.
    stated: usize,
}

impl Agreement {
    /// Adds a build's comparisons, and prints its first differences.
    pub fn add(&mut self, build: &Build, other: Self) {
        self.stated += other.stated;
        for (own, other) in self.tallies.iter_mut().zip(other.tallies) {
            other
                .differences
                .iter()
                .take(2)
                .for_each(|text| println!("DIFFERS: {build}: {text}"));
            own.compared += other.compared;
            own.differences.extend(other.differences);
        }
    }

    pub fn is_whole(&self) -> bool {
        self.tallies.iter().all(|own| own.differences.is_empty())
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [code, sgprs, vgprs, waves] = self.tallies.each_ref().map(|own| {
            format!(
                "{} of {}",
                own.compared - own.differences.len(),
                own.compared
            )
        });
        write!(
            f,
            "As LLVM has them: {code} instructions, {sgprs} SGPR counts, {vgprs} VGPR counts, {waves} occupancies.\n\
             In {} kernels, the code alone gives a lower count than the metadata.",
            self.stated
        )
    }
}

impl Compiled {
    /// `llvm-objdump`'s text of each instruction, by its offset.
    pub fn listing(&self) -> Result<BTreeMap<u32, String>> {
        let mut command = Command::new(format!("llvm-objdump-{VERSION}"));
        command
            .arg("-d")
            .args((self.lanes == 64).then_some("--mattr=+wavefrontsize64"));
        let [text, _] = output(command.arg(&self.object))?;
        let lines = text.lines().filter_map(|line| {
            let (instruction, comment) = line.split_once("//")?;
            let offset = u32::from_str_radix(comment.split(':').next()?.trim(), 16).ok()?;
            Some((offset, instruction.trim().to_owned()))
        });
        Ok(lines.collect())
    }

    /// A figure from the remarks on a kernel.
    fn remark(&self, kernel: &str, label: &str) -> Option<u32> {
        let (_, rest) = self
            .remarks
            .split_once(&format!("Function Name: {kernel} "))?;
        rest.split_once(&format!(" {label}: "))?
            .1
            .split(' ')
            .next()?
            .parse()
            .ok()
    }

    pub fn agreement(&self) -> Result<Agreement> {
        let object = Object::read(&fs::read(&self.object)?, Some(self.lanes))?;
        let mut agreement = Agreement::default();
        let [code, sgprs, vgprs, waves] = &mut agreement.tallies;
        let ours = BTreeMap::from_iter(object.functions.iter().flat_map(|own| object.listing(own)));
        for (offset, theirs) in self.listing()? {
            code.compare("an instruction", ours.get(&offset), Some(&theirs));
        }
        for kernel in &object.kernels {
            let (descriptor, name) = (&kernel.descriptor, &kernel.name);
            let costs = Costs::new(&object, kernel, descriptor)?;
            agreement.stated += usize::from(costs.named != [costs.sgprs, costs.vgprs]);
            let items = kernel.metadata.most_items.unwrap_or(1024);
            let occupancy = Occupancy::new(
                object.target,
                descriptor,
                [costs.sgprs, costs.vgprs],
                items,
                descriptor.group_segment_size,
            );
            sgprs.compare(
                &format!("{name}'s SGPRs"),
                Some(costs.sgprs),
                self.remark(name, "SGPRs"),
            );
            vgprs.compare(
                &format!("{name}'s VGPRs"),
                Some(costs.vgprs),
                self.remark(name, "VGPRs"),
            );
            let theirs = self.remark(name, "Occupancy [waves/SIMD]");
            waves.compare(
                &format!("{name}'s occupancy"),
                Some(occupancy.waves_per_simd),
                theirs,
            );
        }
        Ok(agreement)
    }
}
