//! What a driver would change to get from one run to another, in the terms of its state.

use eusim_core::layout::FieldKind;
use eusim_core::state::{Enable, Stage};
use eusim_run::tune::{KernelCosts, Run};

use crate::report::text::{count, list};

fn has_widths(kernel: &&KernelCosts) -> bool {
    matches!(kernel.stage, Stage::Fs | Stage::Cs)
}

fn width(kernel: &KernelCosts) -> String {
    match kernel.polygons {
        1 => format!("SIMD{}", kernel.simd),
        polygons => format!("SIMD{} with {polygons} polygons", kernel.simd),
    }
}

/// The widths that are enabled, as in `SIMD8 and SIMD16`.
pub fn widths(run: &Run) -> String {
    let mut kernels = Vec::from_iter(run.kernels.iter().filter(has_widths));
    if kernels.is_empty() {
        kernels.extend(run.main_of(run.stage));
    }
    kernels.sort_by_key(|own| (own.simd, own.polygons));
    match Vec::from_iter(kernels.into_iter().map(width)).split_last() {
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
        None => String::new(),
    }
}

/// The name that Mesa's genxml has for the state that asks for a field.
fn state_bit(enable: Enable) -> &'static str {
    use Enable::*;
    match enable {
        PerspPixel | PerspCentroid | PerspSample | LinearPixel | LinearCentroid | LinearSample => {
            "its bit of Barycentric Interpolation Mode"
        }
        SourceDepth => "Pixel Shader Uses Source Depth",
        SourceW => "Pixel Shader Uses Source W",
        PositionOffsets => "Position XY Offset Select",
        SampleMask => "Input Coverage Mask State",
        DepthWPlanes => "Pixel Shader Requires Source Depth and/or W Plane Coefficients",
        PerspPlanes => "Pixel Shader Requires Perspective Bary Plane Coefficients",
        LinearPlanes => "Pixel Shader Requires Non-Perspective Bary Plane Coefficients",
        SampleOffsets => "Pixel Shader Requires Subpixel Sample Offsets",
        RequestedCoarseSize => "Pixel Shader Requires Requested Coarse Pixel Shading Size",
        PrimitiveId => "Include Primitive ID",
        VertexHandles => "Include Vertex Handles",
        LocalIdX | LocalIdY | LocalIdZ => "its bit of Emit Local",
        StackIds => "BTD mode",
        InlineData => "Emit Inline Parameter",
    }
}

fn value_of<'a>(set: &'a [String], key: &str) -> Option<&'a str> {
    (set.iter()).find_map(|own| own.strip_prefix(key)?.strip_prefix('='))
}

/// A sentence for each change. `set` has the settings that give `best`.
pub fn of(baseline: &Run, best: &Run, set: &[String]) -> Vec<String> {
    let mut lines = Vec::new();
    if best.cycles == baseline.cycles {
        return lines;
    }
    let (before, after) = (widths(baseline), widths(best));
    if before != after {
        lines.push(match best.kernels.iter().filter(has_widths).count() {
            _ if best.stage == Stage::Cs => format!("Compile at {after}, in place of {before}."),
            1 => format!("Enable only {after} dispatch, in place of {before}."),
            _ => format!("Enable {after} dispatch, in place of {before}."),
        });
    }
    lines.extend(value_of(set, "shader.large_grf").map(|is_on| match is_on {
        "true" => "Compile in large-register mode, with 256 registers a thread.".to_owned(),
        _ => "Compile without large-register mode.".to_owned(),
    }));
    let options = value_of(set, "shader.options");
    lines.extend(options.map(|own| format!("Give the compiler the option {own}.")));
    let is_rebound = set.iter().any(|own| own.starts_with("rebind."));
    let rebound = best
        .kernels
        .iter()
        .filter(|own| is_rebound && own.added.is_some());
    if let Some(kernel) = rebound.max_by_key(|own| own.own_cycles) {
        let mut own = of_rebinding(kernel, set);
        if own.is_empty() {
            own.push("Allocate and annotate the code afresh, for the same layout.".to_owned());
        }
        let has_stages = best.kernels.iter().any(|other| other.stage != kernel.stage);
        let stage = has_stages.then(|| format!("{}: ", kernel.stage.name().to_uppercase()));
        lines.extend(
            own.iter()
                .map(|line| format!("{}{line}", stage.as_deref().unwrap_or(""))),
        );
    }
    lines
}

fn of_rebinding(kernel: &KernelCosts, set: &[String]) -> Vec<String> {
    let (mut lines, before) = (Vec::new(), &kernel.as_compiled);
    let loads = count(kernel.added.map_or(0, |own| own.loads), "load");
    let layout = value_of(set, "rebind.layout");
    let has_key = |key| value_of(set, key).is_some();
    // A proposed layout may pack what is read into fewer registers, which no driver can.
    let is_trimmed = has_key("rebind.drop_unread") && layout.is_none();
    let mut dropped = Vec::from_iter(
        before
            .fields
            .iter()
            .filter(|own| !kernel.payload.fields.contains(own)),
    );
    dropped.dedup();
    let switched = dropped
        .iter()
        .filter(|_| layout.is_none() || has_key("rebind.drop_unread"));
    let switched = switched.filter_map(|field: &&FieldKind| {
        let enable = *field.enables().first().filter(|_| !field.is_constant())?;
        Some(format!("{} ({field})", state_bit(enable)))
    });
    let mut switched = Vec::from_iter(switched);
    switched.sort();
    switched.dedup();
    if !switched.is_empty() {
        lines.push(format!(
            "Clear the state for what is never read: {}.",
            list(switched)
        ));
    }
    let (pushed, all) = (
        kernel.payload.constants,
        count(before.constants, "register"),
    );
    match (has_key("rebind.push"), pushed) {
        (true, _) if before.loaded > 0 => lines.push(format!(
            "Start with {} of constants, as inline data or from the prologue, and pull the rest with {loads}.",
            count(value_of(set, "rebind.push").and_then(|own| own.parse().ok()).unwrap_or(pushed), "register")
        )),
        _ if kernel.payload.loaded < before.loaded => lines.push(format!(
            "Load {} of the prologue's {} bytes, since the rest are never read.",
            kernel.payload.loaded, before.loaded
        )),
        (true, 0) => lines.push(format!(
            "Push no constants, in place of {all}, and pull them with {loads}."
        )),
        (true, _) => lines.push(format!(
            "Push the {} {pushed} of the {all} of constants, and pull the rest with {loads}.",
            if has_key("rebind.push_by") {
                "most used"
            } else {
                "first"
            }
        )),
        _ if pushed < before.constants && is_trimmed => lines.push(format!(
            "Push {pushed} of the {all} of constants, since the rest are never read."
        )),
        _ => {}
    }
    let (inputs, all) = (kernel.payload.inputs, count(before.inputs, "attribute"));
    if has_key("rebind.inputs") {
        lines.push(format!(
            "Push {inputs} of the {all}, and read the rest from the URB."
        ));
    } else if inputs < before.inputs && is_trimmed {
        lines.push(format!(
            "Deliver {inputs} of the {all}, since the rest are never read."
        ));
    }
    if lines.is_empty() && has_key("rebind.drop_unread") {
        lines.push("Deliver no part of the payload that is never read.".to_owned());
    }
    if has_key("rebind.registers") {
        let spills = match kernel.added.map_or(0, |own| own.spills) {
            0 if kernel.added.is_some_and(|own| own.unspilled > 0) => ", and spill less".to_owned(),
            0 => String::new(),
            spills => format!(", at the price of {}", count(spills, "spill")),
        };
        lines.push(format!(
            "Allocate {} registers a thread, so that an EU holds {} threads{spills}.",
            kernel.thread_registers, kernel.threads_per_eu
        ));
    }
    lines.extend(layout.map(|name| format!("Deliver the proposed layout {name}.")));
    lines
}
