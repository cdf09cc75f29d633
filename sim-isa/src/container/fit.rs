//! Which platforms a file's code can be for, where the file does not name one.
//!
//! These rules were tried on 152 logs of shader-db and piglit shaders, from both Mesas and seven
//! platforms, cut down to their listings. Each went through `eusim disasm` on every platform but
//! `bmg`. Only the logs of `tgl` and `lnl` were held out. None was taken for foreign on its own
//! platform. On another, all were, except in these pairs:
//!
//! | Made for | Read as | Noticed |
//! |---|---|--:|
//! | skl | icl | 13 of 21 |
//! | icl | skl | 7 of 15 |
//! | dg2, mtl | Each other | 0 of 43 |
//! | dg2, mtl | lnl | 40 of 43 |
//! | lnl | dg2 or mtl | 25 of 26 |
//! | lnl | ptl | 22 of 26 |
//! | ptl | lnl | 14 of 22 |

use std::fmt;

use eusim_core::machine::Machine;
use eusim_core::platform::Isa;

use super::error::ContainerError;
use super::evidence::{Evidence, in_batches};
use super::load;
use super::shader::Shader;
use crate::text::{DUMP_WITH_HEX, DumpedShader, TextError, read_batches};

/// One platform for each instruction set. Of several that fit, the earlier is the likelier.
const CANDIDATES: [&str; 8] = ["tgl", "lnl", "dg2", "skl", "icl", "mtl", "ptl", "pvc"];

/// Code that is read for one platform, and is for another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Foreign {
    /// The platform that was asked for.
    pub asked: &'static str,
    /// The platforms that the code fits, the likeliest first. There is at least one.
    pub fitting: Vec<&'static str>,
    pub evidence: String,
    /// Whether a compiler made the code, and it cannot run as meant.
    pub is_certain: bool,
}

impl fmt::Display for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.is_certain { "is" } else { "seems to be" };
        write!(
            f,
            "the code {verb} for {}, and not for {}: {}; use `--platform {}`, or compile it again",
            self.fitting.join(" or "),
            self.asked,
            self.evidence,
            self.fitting[0]
        )
    }
}

fn builtin(name: &str) -> Machine {
    Machine::builtin(name).expect("the candidates are built-in platforms")
}

/// The file's shaders, or in a log that has only batches, the code that they list.
fn code(bytes: &[u8], isa: Isa) -> Result<Vec<Shader>, ContainerError> {
    load(bytes, Some(isa)).or_else(|error| {
        let commands = read_batches(&String::from_utf8_lossy(bytes), isa).unwrap_or_default();
        let programs = commands.into_iter().flat_map(|command| command.kernels);
        let unlisted = |program| DumpedShader {
            listing: None,
            program,
        };
        let shaders = Vec::from_iter(programs.map(unlisted).map(Shader::from));
        if shaders.is_empty() {
            Err(error)
        } else {
            Ok(shaders)
        }
    })
}

/// Whether a listing was read to its end, and lacks only what some releases of Mesa misprint.
fn is_misprint(error: &ContainerError) -> bool {
    matches!(error, ContainerError::Text(error) if error.mend.starts_with(DUMP_WITH_HEX))
}

/// The strongest evidence against `machine` in a file, all of whose shaders are for one platform,
/// and whether it is certain.
fn against(bytes: &[u8], shaders: &[Shader], machine: &Machine) -> Option<(String, bool)> {
    let mut weaker = None;
    for shader in shaders {
        match shader.evidence_against(machine) {
            Some(evidence) if evidence.is_proof && shader.is_compiled() => {
                return Some((describe(shader, &evidence), true));
            }
            Some(evidence) => weaker = weaker.or(Some((describe(shader, &evidence), false))),
            None => {}
        }
    }
    let (log, caps) = (
        String::from_utf8_lossy(bytes),
        machine.isa.generation.caps(),
    );
    let of_batches = in_batches(&log, caps).map(|what| (what.to_owned(), true));
    of_batches.or(weaker)
}

/// The built-in platforms that the file's code can be for, the likeliest first. `lnl` stands for
/// `bmg` too, unless the file names that. Each step of the iterator reads the file again.
pub fn platforms(bytes: &[u8]) -> impl Iterator<Item = &'static str> {
    let named = super::platform(bytes).ok().flatten();
    let fits = move |name: &&str| {
        let machine = builtin(name);
        match code(bytes, machine.isa) {
            // A fat binary has given its member for this platform.
            Ok(shaders) if shaders[0].info.is_some() => true,
            Ok(shaders) => against(bytes, &shaders, &machine).is_none(),
            Err(_) => false,
        }
    };
    let is_misprinted =
        |name: &&str| load(bytes, Some(builtin(name).isa)).is_err_and(|own| is_misprint(&own));
    let mut fitting = (CANDIDATES.into_iter().filter(move |_| named.is_none()))
        .filter(fits)
        .peekable();
    let is_unread = named.is_none() && fitting.peek().is_none();
    let misprinted = (CANDIDATES.into_iter().filter(move |_| is_unread)).filter(is_misprinted);
    named.into_iter().chain(fitting).chain(misprinted)
}

/// Whether the file's code is for another platform than `isa`, for which [`load`] gave `loaded`.
/// Code that fits no platform is not foreign but faulty, which is for the checker to find.
pub fn foreign(
    bytes: &[u8],
    isa: Isa,
    loaded: &Result<Vec<Shader>, ContainerError>,
) -> Option<Foreign> {
    let asked = (CANDIDATES.into_iter()).find(|name| builtin(name).isa == isa)?;
    let of_batches;
    let loaded = match loaded {
        Err(error) if is_misprint(error) => return None,
        Err(ContainerError::Text(_)) => {
            of_batches = code(bytes, isa);
            &of_batches
        }
        _ => loaded,
    };
    let names_platform = |shader: &Shader| shader.info.is_some() || shader.header.is_some();
    let (evidence, is_certain) = match loaded {
        Ok(shaders) if shaders.iter().any(names_platform) => return None,
        Ok(shaders) => against(bytes, shaders, &builtin(asked))?,
        Err(ContainerError::Text(TextError {
            line,
            column,
            cause,
            ..
        })) => (format!("line {line}, column {column}: {cause}"), true),
        Err(error @ ContainerError::Decode(_)) => (error.to_string(), true),
        Err(_) => return None,
    };
    let fitting = Vec::from_iter(platforms(bytes).filter(|&name| name != asked));
    (!fitting.is_empty()).then_some(Foreign {
        asked,
        fitting,
        evidence,
        is_certain,
    })
}

fn describe(shader: &Shader, evidence: &Evidence) -> String {
    let place = shader.listing.as_ref().map_or(String::new(), |listing| {
        format!("in the shader on line {}, ", listing.line)
    });
    let Some(index) = evidence.instruction else {
        return format!("{place}{}", evidence.what);
    };
    let (_, instruction) = &shader.program.instructions[index.get()];
    let text = format!("{:#}", instruction.display(shader.program.isa));
    format!("{place}`{text}` {}", evidence.what)
}
