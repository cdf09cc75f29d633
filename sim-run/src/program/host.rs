//! The bodies of `eusim program-host` and `eusim program-guest`, which run in the folder of a job.

use std::error::Error;
use std::fs::{self, File};

use eusim_core::state::Stage;
use eusim_data::Digest;
use itertools::Itertools;

use super::code::Code;
use super::job::{CAPTURE, Limit, ORDER, Order, REPLY, REQUEST, Ran, Request};
use super::{opengl, vulkan};
use crate::bare::rehearsal::Budget;
use crate::compile::mesa::{FAILURE, Failure};
use crate::launcher::Launcher;
use crate::record::Profile;
use crate::simulator::Plan;

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const LOG: &str = "log";
/// The lines of the guest's log that tell why a driver stopped.
const LAST_LINES: usize = 8;

pub fn host() -> Result<()> {
    let order: Order = postcard::from_bytes(&fs::read(ORDER)?)?;
    let mut guest = Launcher::of_this_process()?.command();
    guest.arg("program-guest").stderr(File::create(LOG)?);
    let budget = Budget::new(matches!(order.limit, Some(Limit::Budget)));
    let plan = Plan {
        grid: order.grid,
        instruction_limit: match order.limit {
            Some(Limit::Instructions(limit)) => limit,
            _ => None,
        },
        ..budget.plan()
    };
    let capture = order.limit.map(|_| CAPTURE.as_ref());
    let (mut record, ending) = crate::execute(guest, (&order.platform, &[]), plan, capture)?;
    if fs::exists(FAILURE)? || fs::exists(REPLY)? {
        return Ok(());
    }
    // The program's dispatch is the last, and a driver's own copies have only a fragment shader.
    let last = (record.dispatches + u64::from(record.stopped.is_some())).saturating_sub(1);
    let mut in_last = record.profiles.iter().filter(|own| own.first == Some(last));
    let is_users = in_last.any(|own| own.kernel.layout.stage != Stage::Fs);
    match ending.status {
        Err(error) if !is_users => return Err(error.into()),
        Ok(0) if !is_users => return Err("the driver gave the GPU nothing to run".into()),
        Ok(status @ 1..) => {
            let log = fs::read(LOG)?;
            let log = String::from_utf8_lossy(&log);
            let said = log.lines().tail(LAST_LINES).join("\n");
            let how = if status > 128 { "crashed" } else { "gave up" };
            return Err(format!("Mesa {how} on it, with status {status}\n{said}").into());
        }
        _ => {}
    }
    let mut code = Digest::new();
    for Profile { kernel, first, .. } in &mut record.profiles {
        *first = first.filter(|&own| own == last && order.stages.contains(&kernel.layout.stage));
        code.add_debug(&first.map(|_| (&kernel.program, &kernel.layout)));
    }
    let ran = Ran {
        uploads: last,
        rehearsal: budget.outcome(&record),
        code_digest: code.finish(),
    };
    Ok(fs::write(REPLY, serde_json::to_vec(&ran)?)?)
}

pub fn guest() -> Result<()> {
    let Request { code, label, run } = postcard::from_bytes(&fs::read(REQUEST)?)?;
    let done = match (&*code, run) {
        (Code::OpenGl(shaders), None) => match opengl::reflect(shaders) {
            Ok(interface) => return Ok(fs::write(REPLY, serde_json::to_vec(&interface)?)?),
            Err(failure) => Err(failure),
        },
        (Code::OpenGl(shaders), Some((interface, data))) => {
            opengl::run(shaders, &interface, &data, &label)
        }
        (Code::Vulkan(pipeline), Some((interface, data))) => {
            vulkan::run(pipeline, &interface, &data, &label).map_err(Failure::from)
        }
        (Code::Vulkan(_), None) => unreachable!("SPIR-V for Vulkan is reflected with no driver"),
    };
    match done {
        Ok(()) => Ok(()),
        Err(failure) => Ok(fs::write(FAILURE, serde_json::to_vec(&failure)?)?),
    }
}
