//! Mutates real drivers' shaders as a wrong compiler would, and replays their captures.
//!
//! A mutant has one shader's instructions changed, and keeps the original's NIR or `.ze_info`. A
//! shader counts if it is the test's own, ran threads, and its test has no finding. Each SIMD
//! width is a shader of its own.
//!
//! Each test is captured once. Empty the corpus after a change to the drivers, or to what a
//! capture holds.
//!
//! ```text
//! cargo xtask mutate --code --shader-db FOLDER
//! ```
//!
//! A *mutant* is a capture of a piglit, shader-db or mesh program, on either set of drivers, with
//! one made-up mistake in a shader. `mutation` has the five kinds.
//! A mutant is *named* if a finding names the field, and
//! *located* if `--against` points to a changed instruction.
//!
//! | Options | Shaders | Mutants that change a result | Any finding | Named | Located |
//! |---|--:|--:|--:|--:|--:|
//! | `--platform icl,ptl --per-shader 4 --seed 23`: held out | 340 | 1,020 | 99.5% | 96.9% | 100% |
//! | `--seed 17`: new mutants of the shaders used for tuning | 725 | 4,156 | 99.6% | 98.1% | 99.95% |
//!
//! The held-out run names an overwritten r0 in only 8 of 17 mutants. It lacks icl's tessellation
//! tests, which then had a false finding. The other run names 95% of overwritten r0s, and 94% of
//! OpenCL mutants. A mutant differs from the good run only in its mistake, which is the easiest
//! case for `--against`.

mod corpus;
mod judge;
mod mutation;
mod operands;
mod replay;
mod report;
mod shaders;

use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_pcg::Pcg64Mcg;
use rayon::prelude::*;

use self::corpus::Test;
use self::judge::Mutant;
use self::mutation::{Kind, Mutation};
use self::shaders::{Shader, Survey};
use super::Args;
use crate::conformance::repository;

/// The most shaders of one stage that one test gives. An OpenCL test may have dozens of kernels, which
/// differ only in a type.
const MOST_OF_A_STAGE: usize = 3;

#[derive(clap::Args)]
#[command(next_help_heading = "Code")]
#[group(id = "of-code", multiple = true, requires = "code")]
pub struct Options {
    /// The folder of the tests' captures. Those that it lacks are made. [default: target/corpus]
    #[arg(long, value_name = "FOLDER")]
    corpus: Option<PathBuf>,
    /// A copy of shader-db, whose shaders are then mutated too.
    #[arg(long, value_name = "FOLDER")]
    shader_db: Option<PathBuf>,
    /// The most mutants of each shader. With 0, only false findings are looked for.
    #[arg(long, value_name = "COUNT", default_value_t = 8)]
    per_shader: usize,
    /// Chooses among each shader's mutants.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Mutates only these stages, such as `fs` or `OpenCL`.
    #[arg(long, value_delimiter = ',')]
    stage: Vec<String>,
    /// Repeats one mutant that --verbose has listed, and prints its code and its findings.
    #[arg(long, value_name = "NAME")]
    mutant: Option<String>,
}

/// A generator that depends on nothing but the seed and the name, so that no filter changes it.
fn seeded(seed: u64, name: &str) -> Pcg64Mcg {
    let mut hasher = DefaultHasher::new();
    (seed, name).hash(&mut hasher);
    Pcg64Mcg::seed_from_u64(hasher.finish())
}

pub fn run(args: &Args) -> Result<()> {
    let options = &args.of_code;
    let corpus = (options.corpus.clone()).unwrap_or_else(|| repository("target/corpus"));
    if let Some(name) = &options.mutant {
        return repeat(&corpus, name);
    }
    let mut tests = Vec::new();
    for platform in &args.platform {
        tests.extend(corpus::tests(platform, options.shader_db.as_deref())?);
    }
    let has = |test: &Test| args.names.iter().any(|part| test.name.contains(part));
    tests.retain(|test| args.names.is_empty() || has(test));
    ensure!(!tests.is_empty(), "no test is chosen");
    corpus::complete(&corpus, &tests)?;

    let mut shaders = distinct_shaders(&corpus, &tests)?;
    let has = |shader: &Shader| options.stage.iter().any(|own| own == shader.stage().1);
    shaders.retain(|shader| options.stage.is_empty() || has(shader));
    let mutants = shaders.par_iter().flat_map(|shader| {
        let chosen = choose(shader, options).into_par_iter();
        chosen.map(move |mutation| Mutant { shader, mutation })
    });
    let judged = mutants.map(|mutant| {
        let verdict = mutant.judge().with_context(|| mutant.name())?;
        Ok((mutant, verdict))
    });
    let judged: Vec<_> = judged.collect::<Result<_>>()?;
    if args.verbose {
        report::misses(&judged);
    }
    let kind = |mutant: &Mutant| (mutant.mutation.kind, mutant.mutation.kind.title());
    report::table("Mutation", &judged, kind);
    report::table("Stage", &judged, |mutant| mutant.shader.stage());
    report::table("Platform", &judged, |mutant| ((), mutant.shader.platform()));
    Ok(())
}

/// The tests' shaders, each once for a platform. Prints the tests that give none.
fn distinct_shaders(corpus: &Path, tests: &[Test]) -> Result<Vec<Shader>> {
    let survey = |test: &Test| {
        let capture = corpus::capture(corpus, &test.name);
        shaders::survey(&test.name, &capture).with_context(|| test.name.clone())
    };
    let surveys: Vec<_> = tests.par_iter().map(survey).collect::<Result<_>>()?;
    let (mut all, mut left_out) = (Vec::new(), BTreeMap::<_, usize>::new());
    for (test, survey) in tests.iter().zip(surveys) {
        match survey {
            Survey::Shaders(shaders) => all.extend(shaders),
            Survey::LeftOut(reason) => *left_out.entry(reason).or_default() += 1,
            Survey::Findings(findings) => {
                *left_out
                    .entry("have a finding with no mutation")
                    .or_default() += 1;
                for finding in &findings {
                    println!("unmutated {}: {}", test.name, report::describe(finding));
                }
            }
        }
    }
    for (reason, count) in left_out {
        println!("left out: {count} of {} tests {reason}", tests.len());
    }
    let mut seen = HashSet::new();
    all.retain(|shader| seen.insert((shader.platform().to_owned(), shader.code.checksum)));
    let mut taken = BTreeMap::<_, usize>::new();
    all.retain(|shader| {
        let count = taken
            .entry((shader.capture.name.clone(), shader.stage()))
            .or_default();
        *count += 1;
        *count <= MOST_OF_A_STAGE
    });
    Ok(all)
}

/// Draws a shader's mutations from each kind in turn.
fn choose(shader: &Shader, options: &Options) -> Vec<Mutation> {
    let (mut all, random) = (
        shader.mutations(),
        &mut seeded(options.seed, &shader.name()),
    );
    all.shuffle(random);
    let mut drawn = BTreeMap::<Kind, usize>::new();
    all.sort_by_cached_key(|mutation| {
        let turn = drawn.entry(mutation.kind).or_default();
        *turn += 1;
        *turn
    });
    all.truncate(options.per_shader);
    all
}

fn repeat(corpus: &Path, name: &str) -> Result<()> {
    let unknown = || format!("there is no mutant `{name}`");
    let (test, _) = name.split_once(':').with_context(unknown)?;
    let capture = corpus::capture(corpus, test);
    let survey = shaders::survey(test, &capture).with_context(|| capture.display().to_string())?;
    let Survey::Shaders(shaders) = survey else {
        anyhow::bail!("{test} is left out; give its name without --mutant to see why");
    };
    let mut mutants = shaders.iter().flat_map(|shader| {
        let mutations = shader.mutations().into_iter();
        mutations.map(move |mutation| Mutant { shader, mutation })
    });
    let mutant = (mutants.find(|mutant| mutant.name() == name)).with_context(unknown)?;
    let verdict = mutant.judge()?;
    report::in_full(&(mutant, verdict));
    Ok(())
}
