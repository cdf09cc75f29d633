//! The options that choose a thread to show.

use anyhow::{Context, Result, bail, ensure};
use eusim_check::trace::{Choice, ChosenThread, ThreadNumber};

/// What `--follow` takes for the thread that `--pixel` chooses.
const OF_PIXEL: &str = "pixel";

#[derive(clap::Args)]
pub struct Shown {
    /// Show the registers with which a thread starts: GROUP[,Y,Z][/THREAD]
    #[arg(long, value_name = "THREAD", value_parser = thread, conflicts_with_all = ["follow", "pixel"])]
    dump: Option<ThreadNumber>,
    /// Show those, and then each instruction with what it wrote; with --pixel, give no THREAD
    #[arg(long, value_name = "THREAD", value_parser = followed, num_args = 0..=1, default_missing_value = OF_PIXEL)]
    follow: Option<Followed>,
    /// Show the thread and lane that last wrote a pixel, counted from the top left of what --save writes
    #[arg(long, value_name = "X,Y", value_parser = pixel, allow_hyphen_values = true)]
    pixel: Option<[u32; 2]>,
}

#[derive(Clone, Copy)]
enum Followed {
    Numbered(ThreadNumber),
    OfPixel,
}

fn thread(text: &str) -> Result<ThreadNumber> {
    let (group, thread) = text.split_once('/').unwrap_or((text, "0"));
    let ids: Vec<u32> = group.split(',').map(str::parse).collect::<Result<_, _>>()?;
    ensure!(ids.len() <= 3, "a group has at most three IDs");
    Ok(ThreadNumber {
        group: [0, 1, 2].map(|axis| ids.get(axis).copied()),
        thread: thread.parse()?,
    })
}

fn followed(text: &str) -> Result<Followed> {
    match text {
        OF_PIXEL => Ok(Followed::OfPixel),
        _ => (thread(text).map(Followed::Numbered)).context(
            "a thread is GROUP[,Y,Z][/THREAD]; for that of --pixel, put --follow last or write `--follow pixel`",
        ),
    }
}

fn pixel(text: &str) -> Result<[u32; 2]> {
    let both = text.split_once(',');
    let both = both.and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    both.context("a pixel is its column and its row, whole numbers from 0, as in `--pixel 12,7`")
}

impl Shown {
    pub fn check(&self) -> Result<()> {
        match (self.follow, self.pixel) {
            (Some(Followed::OfPixel), None) => {
                bail!("--follow needs a thread, as in `--follow 0`, or `--pixel X,Y` beside it")
            }
            (Some(Followed::Numbered(_)), Some(_)) => {
                bail!("--pixel chooses the thread, so --follow takes none beside it")
            }
            _ => Ok(()),
        }
    }

    pub fn choice(&self) -> Option<Choice> {
        let thread = match (self.pixel, self.follow) {
            (Some(pixel), _) => ChosenThread::AtPixel(pixel),
            (_, Some(Followed::Numbered(number))) => ChosenThread::Numbered(number),
            _ => ChosenThread::Numbered(self.dump?),
        };
        let with_steps = self.follow.is_some();
        Some(Choice { thread, with_steps })
    }
}
