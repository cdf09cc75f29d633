//! Holds rebinding against real compilers. Where Mesa or IGC can be made to compile the other
//! choice itself, the rebound code should take the recompiled code's cycles.
//!
//! ```text
//! cargo xtask recompile --outside FOLDER
//! ```
//!
//! The trials use Mesa and IGC 26.27. All are held out, and run on one subslice. 41 shaders pull
//! their constants, and 26 kernels change their budget. They come from shader-db, Rodinia and
//! PolyBench.
//!
//! | Choice | Trials | Median error | Within 5% | Same winner | Same winner, where one leads by over 2% |
//! |---|--:|--:|--:|--:|--:|
//! | Pulled constants | 41 | 0.6% | 90% | 66% | 80% of 15 |
//! | Fewer registers | 51 | 1.9% | 76% | 82% | 92% of 36 |
//! | More registers | 51 | 2.3% | 69% | 75% | 81% of 36 |
//! | All | 143 | 1.7% | 78% | 75% | 85% of 87 |
//!
//! Of 141 cases, 49 gave no trial. In 40 of those, Mesa had nothing to pull, or could not pull
//! everything.

mod pulling;
mod score;
mod trial;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use rayon::prelude::*;

use self::trial::Runner;
use crate::conformance::built_eusim;
use crate::limiter::cases::Selection;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// The folder with the checkouts that a list's inputs under `outside/` are in
    #[arg(long, value_name = "FOLDER")]
    outside: Option<PathBuf>,
    /// The command to test [default: build it]
    #[arg(long)]
    eusim: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut cases = args
        .selection
        .cases("validation/recompile/held-out.cases")?;
    for case in &mut cases {
        let parts = case.input.iter().skip_while(|&own| own != "outside");
        let within = PathBuf::from_iter(parts.skip(1));
        if let (Some(outside), Some(_)) = (&args.outside, within.file_name()) {
            case.input = outside.join(within);
        }
    }
    let eusim = args.eusim.clone().map_or_else(built_eusim, Ok)?;
    let results = cases
        .par_iter()
        .map(|case| Runner::new(&eusim, case)?.trials());
    let (mut trials, mut left_out) = (Vec::new(), 0);
    for (case, result) in cases.iter().zip(results.collect::<Vec<_>>()) {
        match result {
            Ok(own) => trials.extend(own),
            Err(error) => {
                let error = format!("{error:#}");
                println!("left out: {case}: {}", error.lines().next().unwrap_or(""));
                left_out += 1;
            }
        }
    }
    ensure!(!trials.is_empty(), "no input ran");
    score::print(&trials);
    println!("\nOf {} cases, {left_out} were left out.", cases.len());
    Ok(())
}
