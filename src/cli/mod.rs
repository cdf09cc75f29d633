//! The command line.

mod against;
#[cfg(target_os = "linux")]
mod calibrate;
mod delivery;
mod destination;
mod diff;
mod examples;
#[cfg(target_os = "linux")]
mod exec;
mod extract;
mod files;
mod folder;
mod help;
mod layout;
mod output;
mod progress;
mod ranges;
mod results;
mod run;
mod shaders;
#[cfg(target_os = "linux")]
mod shown;
mod signals;
mod simulation;
mod status;
mod sweep;
mod tune;
mod waves;

use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{ArgAction, CommandFactory, Parser, Subcommand};
use eusim_run::Mode;
use eusim_run::compile::mesa;
use tracing::Level;

use output::Output;
use status::{Status, complain};

/// Simulates Intel GPU execution units and their thread dispatcher, cycle by cycle.
#[derive(Parser)]
#[command(version, after_help = help::EUSIM)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: Output,
    /// Log to standard error; repeat for more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate a shader, a scenario, a capture or an AUB file, and report payload, pressure and time
    #[command(after_help = help::RUN)]
    Run {
        #[command(flatten)]
        arguments: run::Arguments,
        /// Skip timing
        #[arg(long)]
        functional: bool,
        /// Estimate a large compute dispatch from a part of it, which leaves its outputs incomplete
        #[arg(long, conflicts_with = "functional")]
        sample: bool,
    },
    /// Simulate the same, and report faults of the payload, scratch space and annotations
    #[command(after_help = help::CHECK)]
    Check {
        #[command(flatten)]
        arguments: run::Arguments,
        #[command(flatten)]
        against: against::Against,
    },
    /// Run an unmodified OpenCL, Vulkan or OpenGL program on the simulated GPU
    #[cfg(target_os = "linux")]
    #[command(after_help = help::EXEC)]
    Exec(exec::Arguments),
    /// Write one dispatch of a capture or an AUB file as a small capture that stands alone
    #[command(after_help = help::EXTRACT)]
    Extract(extract::Arguments),
    /// Run a shader, a scenario or a capture at each point of a grid, and compare the points
    #[command(after_help = help::SWEEP)]
    Sweep(sweep::Arguments),
    /// Search a shader's widths, layouts and register budgets for the fastest, and say why it wins
    #[command(after_help = help::TUNE)]
    Tune(tune::Arguments),
    /// Compare two results, or two folders of them: totals, helped and hurt
    #[command(after_help = help::DIFF)]
    Diff(diff::Arguments),
    /// Measure this machine's Intel GPU, and write a machine file that behaves like it
    #[cfg(target_os = "linux")]
    #[command(after_help = help::CALIBRATE)]
    Calibrate(calibrate::Arguments),
    /// Print the registers that a thread starts with
    #[command(after_help = format!("{}\n\n{}", layout::words(), help::LAYOUT))]
    Layout(layout::Arguments),
    /// Print machine code in Mesa's syntax
    #[command(after_help = help::DISASM)]
    Disasm(shaders::DisasmArguments),
    /// Say what a shader reads and writes, and its register pressure
    #[command(after_help = help::INSPECT)]
    Inspect(shaders::InspectArguments),
    /// List the scenarios that come with eusim, or copy one out to start from
    #[command(after_help = help::EXAMPLES)]
    Examples(examples::Arguments),
    /// Print a shell's completions for eusim
    #[command(after_help = help::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
    /// The two processes in which Mesa compiles a scenario's source.
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    MesaHost,
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    MesaGuest,
    /// The two processes in which a driver runs a scenario's `[program]`.
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    ProgramHost,
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    ProgramGuest,
    /// The process in which `calibrate` times its probes.
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    CalibrateGuest,
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Status> {
    let (all, mut script) = (Arguments::command(), Vec::new());
    // The generators would offer the hidden commands too.
    let shown = all.get_subcommands().filter(|own| !own.is_hide_set());
    let mut command = clap::Command::new("eusim")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(shown);
    clap_complete::generate(shell, &mut command, "eusim", &mut script);
    output::write(&script)?;
    Ok(Status::FINE)
}

pub fn main() -> ExitCode {
    let Arguments {
        command,
        output,
        verbose,
    } = Arguments::parse();
    let level = match verbose {
        0 => Level::WARN,
        1 => Level::INFO,
        2 => Level::DEBUG,
        _ => Level::TRACE,
    };
    tracing_subscriber::fmt()
        .with_max_level(level)
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .log_internal_errors(false)
        .without_time()
        .with_target(verbose > 0)
        .init();
    mesa::use_this_program();

    #[cfg(target_os = "linux")]
    let caught = match command {
        Command::Run { .. }
        | Command::Check { .. }
        | Command::Sweep(_)
        | Command::Tune(_)
        | Command::Extract(_)
        | Command::Disasm(_)
        | Command::Inspect(_) => signals::interrupt_work(),
        Command::Exec(_) => signals::end_at_second(),
        _ => Ok(()),
    };
    #[cfg(target_os = "linux")]
    if let Err(error) = caught {
        tracing::warn!("signals cannot be caught: {error}");
    }

    let result = match command {
        Command::Run {
            arguments,
            functional,
            sample,
        } => {
            let mode = match (functional, sample) {
                (true, _) => Mode::Functional,
                (_, true) => Mode::Sampled,
                _ => Mode::Timed,
            };
            run::run(&arguments, mode, &Default::default(), output)
        }
        Command::Check { arguments, against } => {
            run::run(&arguments, Mode::Checked, &against, output)
        }
        #[cfg(target_os = "linux")]
        Command::Exec(arguments) => exec::exec(&arguments, output),
        Command::Extract(arguments) => extract::extract(&arguments, output),
        Command::Sweep(arguments) => sweep::sweep(&arguments, output),
        Command::Tune(arguments) => tune::tune(&arguments, output),
        Command::Diff(arguments) => diff::diff(&arguments, output),
        #[cfg(target_os = "linux")]
        Command::Calibrate(arguments) => calibrate::calibrate(&arguments, output),
        Command::Layout(arguments) => layout::layout(&arguments, output),
        Command::Disasm(arguments) => shaders::disasm(&arguments, output),
        Command::Inspect(arguments) => shaders::inspect(&arguments, output),
        Command::Examples(arguments) => examples::examples(&arguments, output),
        Command::Completions { shell } => completions(shell),
        #[cfg(target_os = "linux")]
        Command::MesaHost => mesa::host()
            .map(|()| Status::FINE)
            .map_err(anyhow::Error::from_boxed),
        #[cfg(target_os = "linux")]
        Command::MesaGuest => mesa::guest().map(|()| Status::FINE).map_err(Into::into),
        #[cfg(target_os = "linux")]
        Command::ProgramHost => eusim_run::program::host()
            .map(|()| Status::FINE)
            .map_err(anyhow::Error::from_boxed),
        #[cfg(target_os = "linux")]
        Command::ProgramGuest => eusim_run::program::guest()
            .map(|()| Status::FINE)
            .map_err(anyhow::Error::from_boxed),
        #[cfg(target_os = "linux")]
        Command::CalibrateGuest => eusim_run::calibrate::guest()
            .map(|()| Status::FINE)
            .map_err(Into::into),
    };
    let Status(status) = result.unwrap_or_else(|error| {
        complain(&error);
        Status::BAD_INPUT
    });
    #[cfg(target_os = "linux")]
    signals::end_if_caught();
    ExitCode::from(status)
}
