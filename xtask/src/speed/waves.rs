//! Times the benchmark's kernels on AMD's GPUs.

use std::time::Instant;

use anyhow::{Context, Result, bail};
use eusim_run::amd::Scenario;
use eusim_run::{Mode, Options, Origin};

use crate::conformance::repository;

/// The least seconds that a functional run takes, with the making of its buffers. `words` are those
/// for `benches/hosts/launch.c`.
pub fn seconds(platform: &str, (kernel, words): (&str, &str), runs: u32) -> Result<f64> {
    let origin = Origin::Shader(repository(&format!("scenarios/{kernel}/{kernel}.cl")));
    let load = |settings: &[String]| {
        Scenario::new(&origin, Some(platform), settings, &[])?.context("it is not an AMD GPU")
    };
    let (compiled, mut words) = (load(&[])?, words.split(' '));
    let sizes = ["global", "local"].into_iter().zip(&mut words);
    let mut settings =
        Vec::from_iter(sizes.map(|(key, size)| format!("work.{key}=[{}]", size.replace('x', ","))));
    for (argument, word) in compiled.object.kernels[0]
        .metadata
        .arguments
        .iter()
        .zip(words)
    {
        let name = argument.name.as_ref().context("an argument has no name")?;
        let buffer = |count, keys| format!("buffers.{name}={{ count = {count}, {keys} }}");
        settings.push(match word.split_once('=') {
            Some(("zeros", count)) => buffer(count, "type = 'u32'"),
            Some(("words", count)) => buffer(
                count,
                "type = 'u32', random = { min = 0, max = 0xffffffff, seed = 1 }",
            ),
            Some(("floats", count)) => buffer(
                count,
                "type = 'f32', random = { min = 1, max = 2, seed = 1 }",
            ),
            Some(("local", bytes)) => format!("arguments.{name}={{ local = {bytes} }}"),
            Some((_, values)) => format!("arguments.{name}=[{values}]"),
            None => bail!("`{word}` is no argument"),
        });
    }
    let (scenario, mut least) = (load(&settings)?, f64::INFINITY);
    for _ in 0..runs {
        let start = Instant::now();
        scenario.run_to_end(
            &Options {
                mode: Mode::Functional,
                host_threads: 1,
            }
            .into(),
        )?;
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least)
}
