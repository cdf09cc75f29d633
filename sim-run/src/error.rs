//! Why an input gave no record, or its run did not end.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use eusim_core::finding::Finding;
use eusim_device::DeviceError;
use itertools::Itertools;

use crate::record::Stop;

pub(crate) type Result<T, E = InputError> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An unknown platform, or a bad machine file.
    #[error("{0}")]
    Machine(InputError),
    /// A bad `KEY=VALUE` for a real driver's work.
    #[error("{0}")]
    Settings(InputError),
    /// The scenario, or a file that it names, is bad or asks for what is not modelled.
    #[error("{}: {cause}", file.display())]
    Input { file: PathBuf, cause: InputError },
    /// A capture or an AUB file is bad, or a program cannot be run on the virtual render node.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// The dispatch was refused, or stopped before its end.
    #[error("{}: {cause}", file.display())]
    Run {
        file: PathBuf,
        cause: Stop,
        /// What a checked run had found by then, which is often why it stopped.
        findings: Vec<Finding>,
    },
}

impl Error {
    pub(crate) fn input(file: &Path, cause: impl Into<InputError>) -> Self {
        let (file, cause) = (file.to_owned(), cause.into());
        Self::Input { file, cause }
    }
}

/// What is wrong with an input, and where in the input.
#[derive(Debug, thiserror::Error)]
#[error("{}{cause}", locations.iter().format(""))]
pub struct InputError {
    /// The locations that lead to the cause, the outermost first.
    pub locations: Vec<Location>,
    pub cause: Box<Cause>,
}

/// One step of the way to a cause. Each displays as the start of a message.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Location {
    #[error("{}: ", .0.display())]
    File(PathBuf),
    #[error("shader {}: ", .0.display())]
    ShaderFile(PathBuf),
    #[error("machine file {}: ", .0.display())]
    MachineFile(PathBuf),
    /// An `#include`, as `FILE:LINE`, and the header that it names.
    #[error("{0}: {header}: ", header = .1.display())]
    Include(String, PathBuf),
    #[error("in the compiler's output, ")]
    CompilerOutput,
    #[error("in the keys that eusim made up, ")]
    Invented,
    #[error("line {0}: ")]
    Line(usize),
    #[error("[{0}]: ")]
    Table(&'static str),
    #[error("`{0}`: ")]
    Key(String),
    /// An option of the command line, and its value.
    #[error("`--{0} {1}`: ")]
    Option(&'static str, String),
}

#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// A mistake that no other variant describes.
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    NotModelled(String),
    #[error("{0}")]
    OverLimit(String),
    #[error("the file is larger than the limit of {0} bytes")]
    FileTooLarge(u64),
    /// A key, and the rest of the sentence, which says what to write.
    #[error("`{0}` is missing{1}")]
    MissingKey(&'static str, String),
    #[error("there is no buffer `{name}`; [buffers] has {}", if known.is_empty() { "none".into() } else { known.join(", ") })]
    UnknownBuffer { name: String, known: Vec<String> },
    #[error("{0}")]
    CompilerMissing(&'static str),
    #[error("{0}")]
    CompilerFailed(String),
    #[error("{}", .0.message())]
    Toml(#[from] toml::de::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Machine(#[from] eusim_core::machine::MachineError),
    #[error(transparent)]
    Layout(#[from] eusim_core::layout::LayoutError),
    #[error(transparent)]
    Container(#[from] eusim_isa::container::ContainerError),
    #[error(transparent)]
    Assembly(#[from] eusim_rebind::symbolic::AssemblyError),
    #[error(transparent)]
    Amd(#[from] eusim_amd::Error),
    #[error(transparent)]
    Log(#[from] eusim_device::LogError),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    DataFile(#[from] eusim_data::file::DataFileError),
    #[error(transparent)]
    Element(#[from] eusim_data::ElementError),
    #[error(transparent)]
    State(#[from] crate::scenario::state::StateError),
    #[error(transparent)]
    CompilerOption(#[from] crate::compile::options::ForbiddenOption),
    #[error(transparent)]
    Simulation(#[from] crate::simulator::SimulationError),
    #[error(transparent)]
    Unmet(#[from] crate::driver::Unmet),
}

impl From<&str> for Cause {
    fn from(sentence: &str) -> Self {
        Self::Invalid(sentence.to_owned())
    }
}

impl<C: Into<Cause>> From<C> for InputError {
    fn from(cause: C) -> Self {
        let (locations, cause) = (Vec::new(), Box::new(cause.into()));
        Self { locations, cause }
    }
}

impl InputError {
    pub(crate) fn at(mut self, location: Location) -> Self {
        self.locations.insert(0, location);
        self
    }
}

/// Adds a location to a result's error.
pub(crate) trait Locate<T>: Sized {
    fn at(self, location: Location) -> Result<T>;

    fn at_key(self, table: &str, key: impl Display) -> Result<T> {
        self.at(Location::Key(format!("{table}.{key}")))
    }
}

impl<T, E: Into<InputError>> Locate<T> for Result<T, E> {
    fn at(self, location: Location) -> Result<T> {
        self.map_err(|error| error.into().at(location))
    }
}

/// Formats an [`InputError`]. The cause is `Invalid`, unless another variant's name comes first.
macro_rules! invalid {
    ($cause:ident, $($message:tt)+) => {
        $crate::error::InputError::from($crate::error::Cause::$cause(format!($($message)+)))
    };
    ($($message:tt)+) => { $crate::error::invalid!(Invalid, $($message)+) };
}

/// Returns the error that [`invalid`] makes.
macro_rules! bail {
    ($($error:tt)+) => { return Err($crate::error::invalid!($($error)+)) };
}

/// Returns the error that [`invalid`] makes, unless the condition holds.
macro_rules! ensure {
    ($holds:expr, $($error:tt)+) => { if !$holds { $crate::error::bail!($($error)+) } };
}

pub(crate) use {bail, ensure, invalid};
