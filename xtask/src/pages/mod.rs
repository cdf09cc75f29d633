//! Opens each kind of page in Chromium, on a wide screen and a narrow one, and looks for faults of
//! layout, links and escaping.

mod browser;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::conformance::{built_eusim, repository};
use browser::Browser;

const INSPECT: &str = include_str!("inspect.js");
const SCREENS: [(u32, &str); 3] = [(1280, "light"), (900, "dark"), (400, "light")];
/// A name full of markup, to test escaping. A shader, a buffer and a point of a sweep all get it.
const NAME: &str = r#""><marquee>&lt;<img/src=x/onerror=f()>"#;

struct Page {
    file: &'static str,
    /// eusim's arguments. `NAMED` stands for a scenario that uses [`NAME`].
    command: &'static str,
    status: i32,
    /// CSS selectors, each with text that one of its elements must show.
    shows: &'static [(&'static str, &'static str)],
}

const GRID: &str = "sweep scenarios/floor/floor.toml --axis machine.subslices=0..3";

const PAGES: [Page; 15] = [
    Page {
        file: "compute.html",
        command: "run scenarios/reduce/reduce.toml",
        status: 0,
        shows: &[
            (".registers .filled", "1"),
            (".payload", "local-id.x"),
            (".chart", "Register pressure"),
            (".chart", "Occupancy"),
            (".legend", "SyncStall"),
            (".code .text", "barrier"),
            (".code .share", "%"),
        ],
    },
    Page {
        file: "fragment.html",
        command: "run scenarios/sphere/sphere.toml --platform dg2",
        status: 0,
        shows: &[
            ("img", ""),
            (".figures a", "SIMD32"),
            (".figures .fastest", "fastest"),
            (".payload a", "0x"),
            (".facts a", "0x"),
            (".chart a", "peak"),
        ],
    },
    Page {
        file: "finding.html",
        command: "check scenarios/terrain/terrain.toml --set state.tes.urb_read_offset=1",
        status: 1,
        shows: &[(".card", "wrong-field"), (".code .found", "wrong-field")],
    },
    Page {
        file: "assumed.html",
        command: "check scenarios/floor/floor.toml --set shader.simd=8 --set state.fs.grf_start=7",
        status: 1,
        shows: &[
            (".contract th", "Assumed"),
            (".contract .differs", "attribute[0].x"),
            (".contract .read", ""),
            (".contract .faults a", "undelivered-read"),
            (".code .found", "register map"),
        ],
    },
    Page {
        file: "against.html",
        command: "check tests/data/v1/floor.eusim --dispatch 1 --set state.vs.urb_read_offset=1 \
            --against tests/data/v1/floor.eusim",
        status: 1,
        shows: &[
            (".card", "differs-from-good"),
            (".against", "vs.urb_read_offset"),
            (".contract .read", ""),
        ],
    },
    Page {
        file: "rebound.html",
        command: "run scenarios/sphere/sphere.toml --set shader.simd=16 --set rebind.order=reverse \
            --set rebind.push=1 --set rebind.registers=32",
        status: 0,
        shows: &[
            (".rebinding", "HYPOTHETICAL"),
            (".rebinding", "Delivery"),
            (".tiles .bad", "SLOWER"),
            (".contract th", "As compiled"),
        ],
    },
    Page {
        file: "stopped.html",
        command: "run scenarios/spill/spill.toml --set instruction_limit=100",
        status: 2,
        shows: &[(".card", "stopped early"), (".code", "send")],
    },
    Page {
        file: "capture.html",
        command: "run tests/data/v1/squares.eusim",
        status: 0,
        shows: &[(".figures a", "squares"), ("summary", "doubles")],
    },
    Page {
        file: "sweep.html",
        command: GRID,
        status: 0,
        shows: &[(".chart", "Cycles against"), (".points .best", "best")],
    },
    Page {
        file: "plot.svg",
        command: GRID,
        status: 0,
        shows: &[("text", "width=32"), ("circle", "cycles")],
    },
    Page {
        file: "tune.html",
        command: "tune tests/data/v1/floor.eusim --proposals",
        status: 0,
        shows: &[
            (".facts", "Source Depth"),
            (".chart", "Cycles against pressure"),
            (".points .best", "best"),
            (".ranges", "the baseline"),
            ("pre", "eusim run"),
        ],
    },
    Page {
        file: "names-tune.html",
        command: "tune NAMED --set expect=none --points 4",
        status: 0,
        shows: &[(".facts", "Verdict"), (".chart", "baseline")],
    },
    Page {
        file: "names.html",
        command: "run NAMED --functional",
        status: 0,
        shows: &[("h2", NAME), ("li", NAME)],
    },
    Page {
        file: "names-sweep.html",
        command: "sweep NAMED --functional",
        status: 0,
        shows: &[(".points td", NAME)],
    },
    Page {
        file: "names-plot.svg",
        command: "sweep NAMED --functional --plot-x width",
        status: 0,
        shows: &[("text", NAME)],
    },
];

#[derive(clap::Args)]
pub struct Args {
    /// Keeps the pages there, with a screenshot for each screen.
    #[arg(long, value_name = "FOLDER")]
    save: Option<PathBuf>,
    #[arg(long, value_name = "PROGRAM", default_value = "chromium")]
    browser: String,
    /// The command to test. The default is to build it in this job's own profile.
    #[arg(long, value_name = "PATH")]
    eusim: Option<PathBuf>,
}

fn write_named(folder: &Path) -> Result<PathBuf> {
    let sphere = repository("scenarios/sphere");
    let read = |name: &str| fs::read_to_string(sphere.join(name));
    let (log, expected) = (read("tgl.log")?, "picture.expected");
    fs::write(folder.join("tgl.log"), log.replace("GLSL3", NAME))?;
    fs::copy(sphere.join(expected), folder.join(expected))?;
    let scenario = read("sphere.toml")?
        .replace(".picture]", &format!(".'{NAME}']"))
        .replace("\"picture\"", &format!("'{NAME}'"));
    let axis = format!("[sweep.together.seeds]\nlabels = ['{NAME}', 'plain']\nseed = [1, 2]");
    let path = folder.join("named.toml");
    fs::write(&path, scenario + &axis)?;
    Ok(path)
}

impl Page {
    fn write(&self, eusim: &Path, named: &Path, path: &Path) -> Result<()> {
        let words = self.command.split(' ').map(|word| match word {
            "NAMED" => named,
            _ => word.as_ref(),
        });
        let is_plot = self.file.ends_with(".svg");
        let output = Command::new(eusim)
            .args(words)
            .arg(if is_plot { "--plot" } else { "--report" })
            .arg(path)
            .current_dir(repository("."))
            .output()?;
        let is_fine = output.status.code() == Some(self.status);
        ensure!(is_fine, "eusim {}: {output:?}", self.command);
        Ok(())
    }
}

pub fn run(args: &Args) -> Result<()> {
    let eusim = std::path::absolute(args.eusim.clone().map_or_else(built_eusim, Ok)?)?;
    let scratch = tempfile::tempdir()?;
    let folder = std::path::absolute(args.save.as_deref().unwrap_or(scratch.path()))?;
    let named = write_named(scratch.path())?;
    let mut browser = Browser::start(&args.browser, &scratch.path().join("profile"))?;
    let mut failures = 0;
    for page in PAGES {
        let path = folder.join(page.file);
        page.write(&eusim, &named, &path)?;
        browser.open(&path)?;
        let mut faults = Vec::new();
        for (width, scheme) in SCREENS {
            browser.set_screen(width, scheme)?;
            if args.save.is_some() {
                let shot = path.with_extension(format!("{width}.png"));
                fs::write(shot, browser.screenshot(width)?)?;
            }
            let found = browser.evaluate(&format!("({INSPECT})({})", json!(page.shows)))?;
            let found: Vec<String> = serde_json::from_value(found)?;
            faults.extend(found.iter().map(|fault| format!("at {width}: {fault}")));
        }
        faults.extend(browser.complaints());
        println!("{}: {} faults", page.file, faults.len());
        faults.iter().for_each(|fault| println!("  {fault}"));
        failures += usize::from(!faults.is_empty());
    }
    ensure!(failures == 0, "{failures} pages have faults");
    Ok(())
}
