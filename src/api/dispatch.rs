//! Building a dispatch, and running it.

use std::fmt::Display;
use std::path::PathBuf;

use eusim_run::{GivenBuffer, Input, Options, Origin, Plan, amd};

use crate::{Element, Error, Outcome};

/// How much a run finds out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Results and counts, without cycles.
    Functional,
    /// Results, counts and cycles.
    Timed,
    /// Results, counts, cycles and findings.
    Checked,
}

/// A shader with its work and its data: a scenario, built by a program. Or the work of a capture.
///
/// Nothing is read or checked before [`run`](Self::run).
#[derive(Clone, Debug)]
#[must_use]
pub struct Dispatch {
    origin: Origin,
    platform: Option<String>,
    settings: Vec<String>,
    buffers: Vec<GivenBuffer>,
    host_threads: usize,
}

impl Dispatch {
    /// Starts from a shader file alone: a zebin, a Mesa log, raw code, assembly or OpenCL C. Paths
    /// in later settings are relative to its folder.
    pub fn new(shader: impl Into<PathBuf>, platform: &str) -> Self {
        Self::starting_from(Origin::Shader(shader.into())).platform(platform)
    }

    /// Starts from a scenario file.
    pub fn from_scenario(path: impl Into<PathBuf>) -> Self {
        Self::starting_from(Origin::File(path.into()))
    }

    /// Starts from a capture or an AUB file. `set("dispatch", N)` chooses one of its dispatches.
    pub fn from_capture(path: impl Into<PathBuf>) -> Self {
        Self::from_scenario(path)
    }

    fn starting_from(origin: Origin) -> Self {
        Self {
            origin,
            platform: None,
            settings: Vec::new(),
            buffers: Vec::new(),
            host_threads: 1,
        }
    }

    /// Chooses a platform, a named device, or a machine file that ends in `.toml`.
    pub fn platform(mut self, platform: &str) -> Self {
        self.platform = Some(platform.to_owned());
        self
    }

    /// Sets any key of a scenario, as `--set` does. The value prints as TOML, or as a bare word.
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        self.settings.push(format!("{key}={value}"));
        self
    }

    /// Adds a buffer, in the place of any other with its name.
    pub fn buffer<T: Element>(mut self, name: &str, elements: &[T]) -> Self {
        self.buffers.push(GivenBuffer {
            name: name.to_owned(),
            element: T::NAME,
            bytes: bytemuck::cast_slice(elements).to_vec().into(),
        });
        self
    }

    /// Simulates on this many threads of the host, and not on one. No result depends on it.
    pub fn host_threads(mut self, count: usize) -> Self {
        self.host_threads = count.max(1);
        self
    }

    /// Simulates it. Each run starts from the buffers as they were given.
    ///
    /// # Errors
    ///
    /// If the input is bad or asks for what is not modelled, or if the GPU stops before the end.
    pub fn run(&self, mode: Mode) -> Result<Outcome, Error> {
        let options = Options {
            mode: match mode {
                Mode::Functional => eusim_run::Mode::Functional,
                Mode::Timed => eusim_run::Mode::Timed,
                Mode::Checked => eusim_run::Mode::Checked,
            },
            host_threads: self.host_threads,
        };
        let platform = self.platform.as_deref();
        let plan = Plan {
            keeps_buffers: true,
            compares_results: true,
            ..options.into()
        };
        let for_amd = amd::Scenario::new(&self.origin, platform, &self.settings, &self.buffers);
        if let Some(scenario) = for_amd.map_err(Error::new)? {
            return scenario
                .run_to_end(&plan)
                .map(Outcome::of_waves)
                .map_err(Error::new);
        }
        Input::new(&self.origin, platform, &self.settings, &self.buffers)
            .and_then(|input| input.run_to_end(plan))
            .map(Outcome::new)
            .map_err(Error::new)
    }
}
