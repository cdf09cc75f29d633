//! Has a host and its guest reflect or run a program, unless the cache has what came of that.

use std::borrow::Cow;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Output;

use eusim_core::state::Stage;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::code::{Code, Program};
use super::data::Data;
use super::interface::Interface;
use crate::bare::rehearsal::Rehearsal;
use crate::compile::mesa::{self, FAILURE, Failure};
use crate::compile::store::Job;
use crate::compile::{Source, Text};
use crate::error::{Cause, Result, bail};

/// The files through which the three processes talk.
pub const ORDER: &str = "order";
pub const REQUEST: &str = "request";
pub const REPLY: &str = "reply.json";
pub const CAPTURE: &str = "capture.eusim";

/// The lines of a compiler's message that are shown. Later errors mostly follow from the first.
const MOST_LINES: usize = 8;

/// What the host is to do.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub platform: String,
    pub grid: Option<u32>,
    /// The stages of the user's file, which alone are judged.
    pub stages: Vec<Stage>,
    /// Absent if the guest only reflects.
    pub limit: Option<Limit>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Limit {
    /// That of a rehearsal.
    Budget,
    /// The scenario's `instruction_limit`.
    Instructions(Option<u64>),
}

/// What the guest is to do.
#[derive(Serialize, Deserialize)]
pub struct Request<'a> {
    pub code: Cow<'a, Code>,
    /// The name that the driver is told.
    pub label: String,
    /// Absent if the guest is to find the interface, and write it as the reply.
    pub run: Option<(Cow<'a, Interface>, Cow<'a, Data>)>,
}

/// The host's reply to an order to run.
#[derive(Serialize, Deserialize)]
pub struct Ran {
    pub uploads: u64,
    pub rehearsal: Rehearsal,
    /// A digest of the machine code. A capture has addresses that differ from run to run.
    pub code_digest: String,
}

pub struct Capture {
    pub path: PathBuf,
    pub uploads: u64,
    pub rehearsal: Rehearsal,
    /// A digest of the machine code and of its data.
    pub digest: String,
}

fn job(order: &Order, request: &Request, extension: &'static str) -> Result<Job> {
    let encoded = "each list has a length";
    Ok(Job {
        program: mesa::command()?,
        arguments: vec!["program-host".to_owned()],
        variables: vec![
            // iris would otherwise compile each shader a second time, for a state that it guesses.
            ("shader_precompile", "false".to_owned()),
            // Mesa allows this to the games that need it, which it knows by their programs' names.
            (
                "allow_glsl_extension_directive_midshader",
                "true".to_owned(),
            ),
        ],
        files: vec![
            (ORDER, postcard::to_stdvec(order).expect(encoded)),
            (REQUEST, postcard::to_stdvec(request).expect(encoded)),
        ],
        extension,
    })
}

/// `texts` are those of the request's shaders, by which a message gets the user's lines.
fn reply<T: DeserializeOwned>(folder: &Path, output: &Output, texts: &[Text]) -> Result<T> {
    let read = |name| fs::read(folder.join(name)).unwrap_or_default();
    if let Ok(Failure { shader, message }) = serde_json::from_slice(&read(FAILURE)) {
        let Some(index) = shader else {
            bail!(CompilerFailed, "{message}");
        };
        let located = texts.get(index).map(|text| text.locate(&message));
        let message = located.unwrap_or(message);
        let more = message.lines().count().checked_sub(MOST_LINES + 1);
        let more = more.map(|count| format!("and {} more lines", count + 1));
        let message = message
            .lines()
            .take(MOST_LINES)
            .chain(more.as_deref())
            .join("\n");
        bail!(CompilerFailed, "Mesa cannot compile it:\n{message}");
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said.trim().trim_start_matches("error: ");
    Ok(serde_json::from_slice(&read(REPLY)).map_err(|_| Cause::CompilerFailed(said.to_owned()))?)
}

pub fn reflect(source: &Source, code: &Code, texts: &[Text]) -> Result<Interface> {
    let order = Order {
        platform: source.machine.name.clone(),
        grid: None,
        stages: Vec::new(),
        limit: None,
    };
    let request = Request {
        code: Cow::Borrowed(code),
        label: String::new(),
        run: None,
    };
    let collect = |folder: &Path, output| Ok((Vec::new(), reply(folder, &output, texts)?));
    Ok(job(&order, &request, "none")?.product(collect)?.about)
}

pub fn capture(
    source: &Source,
    program: &Program,
    (data, grid): (&Data, Option<u32>),
    limit: Limit,
) -> Result<Capture> {
    let order = Order {
        platform: source.machine.name.clone(),
        grid,
        stages: program.interface.stages.clone(),
        limit: Some(limit),
    };
    let label = source.path.file_name().unwrap_or_default();
    let request = Request {
        code: Cow::Borrowed(&program.code),
        label: label.to_string_lossy().into_owned(),
        run: Some((Cow::Borrowed(&program.interface), Cow::Borrowed(data))),
    };
    let mut job = job(&order, &request, "eusim")?;
    (job.variables).extend(mesa::tuning(source.choice, program.last_stage(), &[]));
    let product = job.product(|folder, output| {
        let ran: Ran = reply(folder, &output, &[])?;
        Ok((fs::read(folder.join(CAPTURE))?, ran))
    })?;
    let mut digest = eusim_data::Digest::new();
    digest.add(&product.about.code_digest);
    digest.add(&job.files[1].1);
    Ok(Capture {
        path: product.path,
        uploads: product.about.uploads,
        rehearsal: product.about.rehearsal,
        digest: digest.finish(),
    })
}
