//! The sets of drivers that the jobs run on.
//!
//! CI uses only the installed drivers, since the versions of today's drivers move. Reference
//! results always come from the installed software drivers.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::repository;

/// The platform name that stands for the software drivers: llvmpipe, lavapipe and PoCL.
pub const REFERENCE: &str = "reference";

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Drivers {
    /// The drivers that conformance/install installs.
    Installed,
    /// The drivers that conformance/install-current installs.
    Current,
}

impl Drivers {
    /// The script that runs a program on these drivers, if they need one.
    pub fn wrapper(self) -> Option<String> {
        let script = repository("conformance/with-current");
        (self == Self::Current).then(|| script.display().to_string())
    }

    /// Checks that the drivers run, so that there is one error and not the same in every test.
    pub fn check_present(self) -> Result<()> {
        if let Some(wrapper) = self.wrapper() {
            let status = std::process::Command::new(wrapper).arg("true").status()?;
            ensure!(status.success(), "today's drivers do not run");
        }
        Ok(())
    }

    /// Whether Intel's compute runtime runs on the platform's virtual node.
    pub fn has_runtime(self, platform: &str) -> bool {
        match self {
            Self::Installed => ["skl", "icl", "tgl", "dg2"].contains(&platform),
            Self::Current => !["skl", "icl", REFERENCE].contains(&platform),
        }
    }

    /// Whether that runtime writes AUB files for the platform. Debian's build of today's writes none.
    pub fn writes_aub(self, platform: &str) -> bool {
        self == Self::Installed && (self.has_runtime(platform) || platform == "pvc")
    }

    /// Where the logs of failures are, in the repository.
    pub fn logs(self) -> &'static str {
        match self {
            Self::Installed => "target/conformance",
            Self::Current => "target/conformance/current",
        }
    }
}
