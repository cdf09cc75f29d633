//! Makes faults on purpose, in state or in code, and counts those that eusim catches.
//!
//! `cargo xtask mutate` makes one wrong change to the state of each example, on skl, tgl, dg2 and
//! lnl. Of 832 mutants, 38 are refused as impossible, and 581 change a result. One of those is
//! *caught* if it gets a finding at an instruction.
//!
//! | The state that the shader assumes | Caught, of 581 | Findings in the 213 whose result is unchanged |
//! |---|--:|--:|
//! | Known | 581 | 2, both true |
//! | Withheld, as under a live driver | 570 | 102, of which 99 are a `start-overlap` in `sphere` |
//!
//! Three of the misses are bare assembly, which has no witness. Four move a ray generation shader's
//! local arguments. Four withhold the draw's ID from a task or mesh shader, and get a finding at no
//! instruction.

mod code;
mod state;

use anyhow::Result;

#[derive(clap::Args)]
pub struct Args {
    /// The scenarios whose state is mutated, or with --code, parts of the names of the tests whose
    /// code is. The default is all.
    names: Vec<String>,
    #[arg(long, short, value_delimiter = ',', default_values = ["skl", "tgl", "dg2", "lnl"])]
    platform: Vec<String>,
    /// Lists each mutant that is missed. Of state, also those with a finding and the right result.
    #[arg(long, short)]
    verbose: bool,
    /// Mutates the code of real drivers' shaders, and not the scenarios' state.
    #[arg(long)]
    code: bool,
    #[command(flatten)]
    of_code: code::Options,
}

pub fn run(args: &Args) -> Result<()> {
    match args.code {
        true => code::run(args),
        false => state::run(args),
    }
}
