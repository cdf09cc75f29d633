//! Runs the programs in `benches/hosts`, each of which times its own work.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::conformance::repository;

/// The launches of a host program, which prints the least time of them.
const LAUNCHES: u32 = 3;

#[derive(Clone, Copy)]
pub enum Device {
    Pocl,
    Llvmpipe,
    Oclgrind(&'static [&'static str]),
    /// A platform, flags for `exec`, and host threads.
    Eusim(&'static str, &'static [&'static str], u32),
}

pub struct Run {
    pub seconds: f64,
    pub result: Computed,
}

/// What a run computed. `instructions` is eusim's count for the last launch.
#[derive(Default, PartialEq)]
pub struct Computed {
    checksum: String,
    pub instructions: u64,
}

pub struct Usage {
    pub processor_seconds: f64,
    /// The most memory that was resident.
    pub peak_megabytes: f64,
}

pub struct Runner {
    eusim: PathBuf,
    pub runs: u32,
    folder: TempDir,
}

fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    let errors = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{command:?} failed: {errors}");
    Ok(String::from_utf8(output.stdout)?)
}

impl Runner {
    pub fn new(eusim: PathBuf, runs: u32) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        Ok(Self {
            eusim,
            runs,
            folder,
        })
    }

    pub fn eusim(&self, words: &[&str]) -> Result<String> {
        output(Command::new(&self.eusim).args(words))
    }

    /// The time and memory of an eusim command, as GNU `time` reports them. This process's own
    /// `getrusage` would also count the compiler that built eusim.
    pub fn usage(&self, words: &[&str]) -> Result<Usage> {
        let report = self.folder.path().join("usage");
        let mut time = Command::new("time");
        time.args(["-f", "[%U, %S, %M]", "-o"]).arg(&report);
        output(time.arg(&self.eusim).args(words))?;
        let [user, system, kibibytes]: [f64; 3] = serde_json::from_slice(&std::fs::read(report)?)?;
        Ok(Usage {
            processor_seconds: user + system,
            peak_megabytes: kibibytes * 1024.0 / 1e6,
        })
    }

    /// The fastest run of each device. They take turns, since a shared host's speed drifts.
    pub fn in_turns(
        &self,
        devices: &[Device],
        run: impl Fn(Device) -> Result<Run>,
    ) -> Result<Vec<Run>> {
        let mut best = devices
            .iter()
            .copied()
            .map(&run)
            .collect::<Result<Vec<_>>>()?;
        for _ in 1..self.runs {
            for (best, &device) in best.iter_mut().zip(devices) {
                best.seconds = best.seconds.min(run(device)?.seconds);
            }
        }
        Ok(best)
    }

    pub fn launch(&self, device: Device, kernel: &str, words: &str) -> Result<Run> {
        let source = repository(&format!("scenarios/{kernel}/{kernel}.cl"));
        let source = source.display().to_string();
        let words = Vec::from_iter([&source, kernel].into_iter().chain(words.split(' ')));
        let mut run = self.run(device, self.host("launch", &["-lOpenCL"])?, &words)?;
        if let Device::Eusim(..) = device {
            let report = std::fs::read(self.folder.path().join("report.json"))?;
            let report: Value = serde_json::from_slice(&report)?;
            let mut rows = report["dispatches"].as_array().into_iter().flatten();
            let row = rows
                .rfind(|row| row["name"] == kernel)
                .context("the kernel did not run")?;
            run.result.instructions = row["instructions"].as_u64().context("no instructions")?;
        }
        Ok(run)
    }

    /// Whether a capture of the launch replays to the same report on one host thread and on two.
    /// Live runs cannot be compared: the runtime takes GPU addresses from the host's, and caches
    /// make cycles depend on addresses.
    pub fn replays_alike(&self, kernel: &str, words: &str) -> Result<bool> {
        let capturing = Device::Eusim("tgl", &["--functional", "--capture", "capture"], 2);
        self.launch(capturing, kernel, words)?;
        let capture = self.folder.path().join("capture").display().to_string();
        let replay = |threads| self.eusim(&["run", &capture, "--json", "--threads", threads]);
        Ok(replay("1")? == replay("2")?)
    }

    /// How many times as fast two processes get through replays of the last capture as one does.
    /// They share nothing but the host, so two threads can do no better.
    pub fn gain_of_two_processes(&self, flags: &[&str]) -> Result<f64> {
        let capture = self.folder.path().join("capture").display().to_string();
        let words = [&["run", &capture, "--threads", "1"], flags].concat();
        let mut least = [f64::INFINITY; 2];
        for _ in 0..self.runs * LAUNCHES {
            for (processes, least) in (1..).zip(&mut least) {
                let start = Instant::now();
                std::thread::scope(|scope| {
                    let replay = |_| scope.spawn(|| self.eusim(&words));
                    let running = Vec::from_iter((0..processes).map(replay));
                    (running.into_iter())
                        .try_for_each(|own| own.join().expect("a replay does not panic").map(drop))
                })?;
                *least = least.min(start.elapsed().as_secs_f64());
            }
        }
        Ok(2.0 * least[0] / least[1])
    }

    pub fn draw(&self, device: Device) -> Result<Run> {
        self.run(device, self.host("screen", &["-lEGL", "-lOpenGL"])?, &[])
    }

    fn host(&self, name: &str, libraries: &[&str]) -> Result<PathBuf> {
        let (source, program) = (
            repository(&format!("benches/hosts/{name}.c")),
            self.folder.path().join(name),
        );
        if !program.exists() {
            output(
                Command::new("gcc")
                    .arg(source)
                    .arg("-o")
                    .arg(&program)
                    .args(libraries),
            )?;
        }
        Ok(program)
    }

    fn run(&self, device: Device, host: PathBuf, words: &[&str]) -> Result<Run> {
        let mut command = Command::new("env");
        let mut launches = LAUNCHES;
        match device {
            // PoCL and llvmpipe compile at their first launch, so they get one more.
            Device::Pocl | Device::Llvmpipe => {
                launches += 1;
                command.args([
                    "OCL_ICD_VENDORS=pocl.icd",
                    "POCL_MAX_PTHREAD_COUNT=1",
                    "LIBGL_ALWAYS_SOFTWARE=1",
                    "GALLIUM_DRIVER=llvmpipe",
                    "LP_NUM_THREADS=0",
                ])
            }
            Device::Oclgrind(flags) => {
                launches = 1;
                command.args(["oclgrind", "--num-threads", "1"]).args(flags)
            }
            Device::Eusim(platform, flags, threads) => (command.arg(&self.eusim))
                .args(["exec", "--platform", platform, "--report", "report.json"])
                .args(["--threads", &threads.to_string()])
                .args(flags)
                .arg("--"),
        };
        command.arg(host).arg(launches.to_string()).args(words);
        let printed = output(command.current_dir(&self.folder))?;
        let (seconds, checksum) = printed.split_once(' ').context("no time was printed")?;
        Ok(Run {
            seconds: seconds.parse()?,
            result: Computed {
                checksum: checksum.to_owned(),
                ..Computed::default()
            },
        })
    }
}
