//! Runs the tests of piglit's `cl-program-tester` under `check`, with this job as their host program.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use eusim_amd::Object;
use eusim_run::amd::Scenario;
use eusim_run::{GivenBuffer, Mode, Options, Origin};
use rayon::prelude::*;

use super::failure;
use super::llvm::{Agreement, Build, TARGETS};
use super::piglit_file::{self, Test};

#[derive(clap::Args)]
pub struct Args {
    /// A file with a test on each line, relative to piglit's folder
    list: PathBuf,
    /// Take every Nth test
    #[arg(long, value_name = "N", default_value_t = 1)]
    every: usize,
    /// The levels of optimisation
    #[arg(
        long,
        value_name = "LEVELS",
        value_delimiter = ',',
        default_value = "0,2"
    )]
    levels: Vec<u8>,
}

/// The work-items that a group gets where a test leaves that open, as far as they divide its work.
const MOST_ITEMS: u32 = 256;

fn run_test(build: &Build, (path, object): (&Path, &Object), test: &Test) -> Result<()> {
    let name = test.keys.get("kernel_name").context("it names no kernel")?;
    let kernel = object
        .kernels
        .iter()
        .find(|own| own.name == *name)
        .context("there is no such kernel")?;
    let (global, mut room) = (test.sizes("global_size").unwrap_or(vec![1]), MOST_ITEMS);
    let fitting = global.iter().map(|&size| {
        let local = (1..=room)
            .rfind(|own| size.is_multiple_of(*own))
            .unwrap_or(1);
        room /= local;
        local
    });
    let local = test.sizes("local_size").unwrap_or(fitting.collect());
    let mut settings = vec![
        format!("shader.name={name:?}"),
        format!("work.global={global:?}"),
        format!("work.local={local:?}"),
    ];
    settings.extend(
        test.sizes("global_offset")
            .map(|own| format!("work.offset={own:?}")),
    );
    let (arguments, mut buffers) = (test.arguments()?, Vec::new());
    for argument in &arguments {
        let declared = kernel
            .metadata
            .arguments
            .get(argument.index)
            .context("there is no such argument")?;
        let (name, size) = (format!("arg{}", argument.index), argument.bytes.len());
        let has_input = arguments
            .iter()
            .any(|own| own.index == argument.index && !own.is_output);
        match (declared.kind.as_str(), argument.is_output) {
            (_, true) if has_input => {}
            ("dynamic_shared_pointer", _) => {
                settings.push(format!("arguments.{name}={{ local = {size} }}"))
            }
            _ if !argument.is_buffer => {
                settings.push(format!("arguments.{name}={{ u8 = {:?} }}", argument.bytes))
            }
            (_, is_output) => {
                let bytes = if is_output {
                    vec![0; size]
                } else {
                    argument.bytes.clone()
                };
                buffers.push(GivenBuffer {
                    name,
                    element: "u8",
                    bytes: bytes.into(),
                });
            }
        }
    }
    let scenario = Scenario::new(
        &Origin::Shader(path.to_owned()),
        Some(build.target.0),
        &settings,
        &buffers,
    )?;
    let options = Options {
        mode: Mode::Checked,
        host_threads: 1,
    };
    let record = scenario
        .context("it is not for an AMD GPU")?
        .run(&options.into())?;
    if let Some(cause) = failure(&record) {
        let place = record
            .findings
            .first()
            .and_then(|own| own.offset.zip(own.instruction.as_ref()));
        bail!(
            "{cause}{}",
            place.map_or(String::new(), |(at, text)| format!(
                ", at {:#x}: {text}",
                at.0
            ))
        );
    }
    for output in arguments.iter().filter(|own| own.is_output) {
        output.check(
            &record
                .buffers
                .get(&format!("arg{}", output.index))
                .context("an output is no buffer")?,
        )?;
    }
    Ok(())
}

/// Gives the first test that fails, if any does. An error says why the file is left out.
fn run_file(build: &Build) -> Result<(Option<String>, Agreement)> {
    let text = fs::read_to_string(&build.source)?;
    let (config, tests) = piglit_file::read(&text)?;
    ensure!(
        !["image2d_t", "image3d_t", "sampler_t"]
            .iter()
            .any(|own| text.contains(own)),
        "it uses images"
    );
    let mut build = build.clone();
    // The arguments go by their numbers.
    build.options.retain(|own| own != "-cl-kernel-arg-info");
    build.options.extend(
        config
            .keys
            .get("build_options")
            .iter()
            .flat_map(|own| own.split_whitespace())
            .map(String::from),
    );
    build.options.extend(
        build
            .source
            .parent()
            .map(|own| format!("-I{}", own.display())),
    );
    let compiled = build.compile()?;
    let object = Object::read(&fs::read(&compiled.object)?, None)?;
    let failed = tests.iter().find_map(|test| {
        let cause = run_test(&build, (&compiled.object, &object), test).err()?;
        Some(format!(
            "{}: {cause:#}",
            test.keys.get("name").map_or("", String::as_str)
        ))
    });
    Ok((failed, compiled.agreement()?))
}

pub fn run(args: &Args) -> Result<()> {
    let (list, folder) = (
        fs::read_to_string(&args.list)?,
        format!("/usr/lib/{}-linux-gnu/piglit", std::env::consts::ARCH),
    );
    let files = Vec::from_iter(
        list.lines()
            .step_by(args.every.max(1))
            .map(|own| Path::new(&folder).join(own)),
    );
    let (mut rows, mut agreement, mut has_missed) = (Vec::new(), Agreement::default(), false);
    for (&level, target) in args
        .levels
        .iter()
        .flat_map(|level| TARGETS.map(|target| (level, target)))
    {
        let builds = Vec::from_iter(
            files
                .iter()
                .map(|own| Build::named(own.clone(), target, level)),
        );
        let (mut ran, mut passed) = (0, 0);
        for (build, outcome) in builds
            .iter()
            .zip(builds.par_iter().map(run_file).collect::<Vec<_>>())
        {
            match outcome {
                Ok((failure, own)) => {
                    (ran, passed) = (ran + 1, passed + usize::from(failure.is_none()));
                    failure
                        .iter()
                        .for_each(|cause| println!("FAILED: {build}: {cause}"));
                    agreement.add(build, own);
                }
                Err(cause) => println!("left out: {build}: {cause:#}"),
            }
        }
        has_missed |= ran == 0 || 10 * passed < 9 * ran;
        rows.push(format!(
            "| `{}` | {} | -O{level} | {ran} | {passed} |",
            target.0, target.1
        ));
    }
    println!(
        "\n| Platform | Lanes | Level | Files that compile | Pass |\n|---|--:|---|--:|--:|\n{}\n\n{agreement}",
        rows.join("\n")
    );
    ensure!(!has_missed, "fewer than 90% pass");
    Ok(())
}
