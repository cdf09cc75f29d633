//! Runs the project's own Vulkan, GL, OpenCL and Level Zero programs, and compares their results with the
//! software drivers' or the host's.
//!
//! Each shader runs at every SIMD width of the platform, and fails unless the report shows that
//! width. Vulkan asks for the width as a subgroup size. GL and the scenes set Mesa's debug
//! variables. Each host in `conformance/programs` says at its top what it covers.
//!
//! | Programs | Must match |
//! |---|---|
//! | Compute shaders | lavapipe or llvmpipe, bit for bit |
//! | Their float functions | The same, within 1/4096 |
//! | Their doubles on iris | The same, within a last place |
//! | Their filtered textures | The same, within 3/255 |
//! | Subgroup operations and cooperative matrices | The host, bit for bit |
//! | Scenes and meshes | lavapipe, but for a few stray pixels |
//! | Pictures, callable shaders, OpenCL and Level Zero | The host, bit for bit |
//! | A window | The triangle that the X server shows, bit for bit |
//!
//! In the scene of small triangles, some thread must really hold two polygons from tgl on, and
//! four from lnl on. rusticl and Level Zero run only on today's drivers.
//!
//! With `--drivers current`, these pass:
//!
//! | skl | icl | tgl | dg2 | mtl | lnl, bmg, ptl | pvc, with `--mode check` |
//! |--:|--:|--:|--:|--:|--:|--:|
//! | 125/125 | 126/126 | 140/140 | 187/188 | 181/181 | 142/145 | 12/12 |

mod judge;

use anyhow::{Context, Result};
use eusim_core::machine::Machine;

use super::build;
use super::drivers::{Drivers, REFERENCE};
use super::expected::{self, Factor};
use super::launch::{Launcher, Options, Run, Variables};
use super::results::run_all;
use judge::Judge;
pub use judge::{stopped, words};

const VULKAN: &[&str] = &["vulkan"];
const BOTH: &[&str] = &["vulkan", "gl"];

/// Each compute shader, the mode to run it in, the host programs that can run it, and what it must
/// write.
const SHADERS: [(&str, &str, &[&str], Expected); 22] = [
    ("atomics", "direct", BOTH, Expected::Near(0)),
    (
        "ballot",
        "direct",
        &["gl"],
        Expected::Computed(expected::ballot),
    ),
    ("constants", "direct", BOTH, Expected::Near(0)),
    ("doubles", "direct", VULKAN, Expected::Near(0)),
    // Where iris emulates doubles, its sums are not always rounded to the nearest.
    ("doubles", "direct", &["gl"], Expected::Near(1)),
    ("float-add", "direct", VULKAN, Expected::Near(0)),
    ("floats", "direct", BOTH, Expected::Near(1)),
    ("flow", "direct", BOTH, Expected::Near(0)),
    ("ids", "direct", BOTH, Expected::Near(0)),
    ("images", "images", BOTH, Expected::Near(0)),
    ("indirect", "indirect", BOTH, Expected::Near(0)),
    ("integers", "direct", BOTH, Expected::Near(0)),
    ("longs", "direct", BOTH, Expected::Near(0)),
    ("narrow", "direct", VULKAN, Expected::Near(0)),
    ("passes", "queues", BOTH, Expected::Near(0)),
    ("passes", "threads", BOTH, Expected::Near(0)),
    ("pointers", "direct", VULKAN, Expected::Near(0)),
    ("shared", "direct", BOTH, Expected::Near(0)),
    ("spill", "direct", BOTH, Expected::Near(0)),
    (
        "subgroups",
        "direct",
        VULKAN,
        Expected::Computed(expected::subgroups),
    ),
    ("textures", "images", BOTH, Expected::Near(3)),
    ("wide-atomics", "direct", VULKAN, Expected::Near(0)),
];

/// The modes of `opencl.c` that check their own results.
const OPENCL: [&str; 10] = [
    "direct", "pointers", "copies", "images", "queues", "threads", "child", "matrices", "blocks",
    "media",
];

/// The modes of `level-zero.c` that check their own results.
const LEVEL_ZERO: [&str; 5] = ["direct", "lists", "events", "shared", "copies"];

pub const TERRAIN: &[&str] = &[
    "patches.vert",
    "patches.tesc",
    "patches.tese",
    "terrain.frag",
];
const TRIANGLES: &[&str] = &["triangles.vert", "terrain.frag"];

/// A task shader or `-`, a mesh shader and a fragment shader.
pub type MeshShaders = [&'static str; 3];
pub const QUILT: MeshShaders = ["-", "quilt.mesh", "quilt.frag"];
pub const PATCHES: MeshShaders = ["patches.task", "patches.mesh", "quilt.frag"];
pub const FACETS: MeshShaders = ["-", "facets.mesh", "facets.frag"];
const MESHES: [(&str, MeshShaders, &str); 9] = [
    ("alone", QUILT, "direct"),
    ("alone", QUILT, "indirect"),
    ("tasks", PATCHES, "direct"),
    ("tasks", PATCHES, "counted"),
    ("per-primitive", FACETS, "direct"),
    ("per-primitive", FACETS, "indirect"),
    (
        "push-constants",
        ["-", "pushed.mesh", "quilt.frag"],
        "direct",
    ),
    ("lines", ["-", "strokes.mesh", "quilt.frag"], "direct"),
    ("points", ["-", "dots.mesh", "quilt.frag"], "direct"),
];
/// The programs that check their own pixels: a host program, its mode if any, and its shaders.
const PICTURES: [&str; 11] = [
    "packing packing.vert plain.frag",
    "views views.vert views.frag",
    "weights weights.vert weights.frag",
    "domains plain plain.vert domains.tesc plain.tese plain.frag",
    "domains numbered plain.vert domains.tesc numbered.tese plain.frag",
    "conservative plain.vert plain.frag",
    "rates pipeline plain.vert rates.frag",
    "rates multisampled plain.vert rates.frag",
    "rates offsets plain.vert offsets.frag",
    "rates combined rates.vert rates.frag",
    "rates combined rates.mesh rates.frag",
];
/// The modes of `callables.c`, and the size of each one's launch.
const CALLS: [(&str, [u32; 3]); 2] = [("direct", [37, 21, 2]), ("indirect", [160, 120, 1])];

#[derive(Clone, Copy)]
enum Expected {
    /// Each word must be within this much of the software driver's.
    Near(u32),
    /// The words are computed by this function of the SIMD width.
    Computed(fn(usize) -> Vec<u32>),
}

enum Kind {
    Shader {
        host: &'static str,
        shader: &'static str,
        mode: &'static str,
        expected: Expected,
    },
    Product {
        factor: Factor,
        columns: usize,
    },
    Scene(&'static [&'static str]),
    Meshes(MeshShaders, &'static str),
    /// A mesh draw with per-primitive attributes, whose [`Case::shape`] is the fragment shader's.
    Facets,
    /// An entry of [`PICTURES`].
    Picture(&'static str),
    Calls(&'static str, [u32; 3]),
    /// A host program of `kernels.cl`, and its mode.
    Kernels(&'static str, &'static str),
    /// A mode of `window.c`, or vkcube.
    Window(&'static str),
}

struct Case {
    name: String,
    kind: Kind,
    /// The SIMD width that must run, and the polygons that its fullest thread must hold.
    shape: Option<(u32, u32)>,
}

fn cases(drivers: Drivers, platform: &str) -> Vec<Case> {
    let caps = Machine::builtin(platform)
        .ok()
        .map(|machine| machine.isa.generation.caps());
    // The platform decides a matrix's columns, the SIMD widths, and the multi-polygon shapes.
    let columns = caps.map_or(8, |caps| caps.native_simd.lanes() as usize);
    let widths: &[u32] = match (caps, columns) {
        (None, _) => &[8],
        (_, 8) => &[8, 16, 32],
        _ => &[16, 32],
    };
    let packed: &[_] = match caps.map_or(1, |caps| caps.max_polygons) {
        1 => &[],
        2 => &[(16, 2)],
        _ => &[(16, 2), (32, 2), (32, 4)],
    };
    let mut cases = Vec::new();
    let mut add = |name, kind, shape| cases.push(Case { name, kind, shape });
    for &width in widths {
        let shape = Some((width, 1));
        for (shader, mode, hosts, expected) in SHADERS {
            for &host in hosts {
                let name = format!("{host} {shader} {mode} simd{width}");
                add(
                    name,
                    Kind::Shader {
                        host,
                        shader,
                        mode,
                        expected,
                    },
                    shape,
                );
            }
        }
        for (name, factor) in [
            ("f16", Factor::Half),
            ("i8", Factor::Signed),
            ("u8", Factor::Unsigned),
        ] {
            add(
                format!("vulkan matrices {name} simd{width}"),
                Kind::Product { factor, columns },
                shape,
            );
        }
        add(
            format!("scene terrain simd{width}"),
            Kind::Scene(TERRAIN),
            shape,
        );
        add(
            format!("scene triangles simd{width}"),
            Kind::Scene(TRIANGLES),
            shape,
        );
    }
    for &(width, polygons) in packed {
        let name = format!("scene triangles {polygons}x{}", width / polygons);
        add(name, Kind::Scene(TRIANGLES), Some((width, polygons)));
    }
    if caps.is_none_or(|caps| caps.has_mesh_shading) {
        for (&width, (name, shaders, mode)) in widths
            .iter()
            .flat_map(|width| MESHES.map(|own| (width, own)))
        {
            add(
                format!("meshes {name} {mode} simd{width}"),
                Kind::Meshes(shaders, mode),
                Some((width, 1)),
            );
        }
        for (width, polygons) in widths
            .iter()
            .map(|&width| (width, 1))
            .chain(packed.iter().copied())
        {
            let name = format!("meshes per-primitive fs {polygons}x{}", width / polygons);
            add(name, Kind::Facets, Some((width, polygons)));
        }
        // Mesa compiles bindless shaders for the narrowest width alone.
        for (mode, size) in CALLS {
            add(
                format!("callables {mode}"),
                Kind::Calls(mode, size),
                Some((widths[0], 1)),
            );
        }
    }
    for words in PICTURES {
        add(format!("picture {words}"), Kind::Picture(words), None);
    }
    for host in kernel_hosts(drivers, platform) {
        let modes: &[_] = match host {
            "level-zero" => &LEVEL_ZERO,
            _ => &OPENCL,
        };
        for &mode in modes {
            add(format!("{host} {mode}"), Kind::Kernels(host, mode), None);
        }
    }
    for mode in ["glx", "egl", "vkcube"] {
        add(format!("window {mode}"), Kind::Window(mode), None);
    }
    cases.retain(|case| crate::has_mesa(platform) || matches!(case.kind, Kind::Kernels(..)));
    cases
}

pub(super) fn names(drivers: Drivers, platform: &str) -> Vec<String> {
    cases(drivers, platform)
        .into_iter()
        .map(|case| case.name)
        .collect()
}

/// The command of one of [`names`], at whichever width the driver chooses.
pub(super) fn command(drivers: Drivers, platform: &str, name: &str) -> Result<Vec<String>> {
    let case = cases(drivers, platform)
        .into_iter()
        .find(|case| case.name == name);
    case.context("there is no such program")?.command()
}

/// The command that runs a compute shader.
pub fn shader_command(host: &str, shader: &str, mode: &str) -> Result<Vec<String>> {
    let compile = if host == "gl" {
        build::source
    } else {
        build::spirv
    };
    Ok(vec![
        build::host(host)?,
        build::inputs()?,
        compile(&format!("{shader}.comp"))?,
        mode.into(),
    ])
}

pub fn scene_command(shaders: &[&str]) -> Result<Vec<String>> {
    let shaders = shaders.iter().copied().map(build::spirv);
    [build::host("scene")].into_iter().chain(shaders).collect()
}

/// The command for a Vulkan host program with its mode and shaders. `-` stands for no shader.
fn staged_command(host: &str, mode: &str, shaders: [&str; 3]) -> Result<Vec<String>> {
    let shaders = shaders.map(|name| match name {
        "-" => Ok(name.into()),
        _ => build::spirv(name),
    });
    [build::host(host), Ok(mode.into())]
        .into_iter()
        .chain(shaders)
        .collect()
}

fn picture_command(words: &str) -> Result<Vec<String>> {
    let words = words.split(' ').enumerate();
    let command = words.map(|(index, word)| match index {
        0 => build::host(word),
        _ if word.contains('.') => build::spirv(word),
        _ => Ok(word.into()),
    });
    command.collect()
}

/// The variable that task and mesh shaders need to find their descriptors on Mesa 25.0.7. The cause
/// is the same as for the push constants' entry in `known-failures.toml`.
pub fn indirect_descriptors(drivers: Drivers) -> Option<(String, String)> {
    (drivers == Drivers::Installed).then(|| ("force_indirect_descriptors".into(), "true".into()))
}

pub fn meshes_command(shaders: MeshShaders, mode: &str) -> Result<Vec<String>> {
    staged_command("meshes", mode, shaders)
}

pub fn calls_command(mode: &str) -> Result<Vec<String>> {
    staged_command(
        "callables",
        mode,
        ["calls.rgen", "leaf.rcall", "branch.rcall"],
    )
}

/// The hosts of `kernels.cl` that have a driver. `rusticl` is the OpenCL host on Mesa.
pub fn kernel_hosts(drivers: Drivers, platform: &str) -> Vec<&'static str> {
    let (has_runtime, is_reference) = (drivers.has_runtime(platform), platform == REFERENCE);
    let hosts = [
        ("opencl", has_runtime || is_reference),
        ("level-zero", drivers == Drivers::Current && has_runtime),
        (
            "rusticl",
            drivers == Drivers::Current && !is_reference && crate::has_mesa(platform),
        ),
    ];
    let hosts = hosts.into_iter().filter(|&(_, has_driver)| has_driver);
    hosts.map(|(host, _)| host).collect()
}

pub fn kernels_command(host: &str, mode: &str) -> Result<Vec<String>> {
    let (program, kernels) = match host {
        "level-zero" => (host, build::kernel_spirv("kernels.cl")?),
        _ => ("opencl", build::source("kernels.cl")?),
    };
    // `--rusticl` is an option of `with-current`, the wrapper that precedes this command.
    let driver = (host == "rusticl").then(|| "--rusticl".into());
    let words = [build::host(program)?, kernels, mode.into()];
    Ok(driver.into_iter().chain(words).collect())
}

impl Case {
    fn width(&self) -> usize {
        self.shape.map_or(0, |(width, _)| width as usize)
    }

    /// The command for any driver, at any width.
    fn command(&self) -> Result<Vec<String>> {
        match self.kind {
            Kind::Shader {
                host, shader, mode, ..
            } => shader_command(host, shader, mode),
            Kind::Product { factor, columns } => {
                let shader = build::matrix_product(factor, columns, self.width())?;
                Ok(vec![
                    build::host("vulkan")?,
                    build::inputs()?,
                    shader,
                    "direct".into(),
                ])
            }
            Kind::Scene(shaders) => scene_command(shaders),
            Kind::Meshes(shaders, mode) => meshes_command(shaders, mode),
            Kind::Facets => meshes_command(FACETS, "direct"),
            Kind::Picture(words) => picture_command(words),
            Kind::Calls(mode, _) => calls_command(mode),
            Kind::Kernels(host, mode) => kernels_command(host, mode),
            Kind::Window("vkcube") => Ok(["vkcube", "--c", "2"].map(String::from).into()),
            Kind::Window(mode) => Ok(vec![build::host("window")?, mode.into()]),
        }
    }

    /// The extra argument, or the variables, that make the driver compile for the case's shape.
    fn forcing(&self, drivers: Drivers) -> (Option<String>, Variables) {
        let allow = |widths| (None, vec![("INTEL_SIMD_DEBUG".into(), widths)]);
        match (&self.kind, self.shape) {
            (_, None) | (Kind::Calls(..), _) => (None, Vec::new()),
            (Kind::Shader { host: "gl", .. }, Some((width, _))) => allow(format!("cs{width}")),
            // Without SIMD16, Mesa 25 has no shader for its clears on Xe3.
            (Kind::Scene(_) | Kind::Facets, Some((32, 1))) if drivers == Drivers::Installed => {
                (None, vec![("INTEL_DEBUG".into(), "no8,do32".into())])
            }
            (Kind::Scene(_) | Kind::Facets, Some((width, 1))) => allow(format!("fs{width}")),
            (Kind::Scene(_) | Kind::Facets, Some((width, polygons))) => {
                // Mesa 26 also needs a single-polygon width for its own clears and copies.
                let plain = if drivers == Drivers::Current {
                    "fs16,"
                } else {
                    ""
                };
                allow(format!("{plain}fs{polygons}x{}", width / polygons))
            }
            (_, Some((width, _))) => {
                // ANV offers a single queue unless it is told otherwise.
                (
                    Some(width.to_string()),
                    vec![("ANV_QUEUE_OVERRIDE".into(), "gc=3".into())],
                )
            }
        }
    }

    fn ran_as_asked(&self, run: &Run) -> bool {
        let Some((width, polygons)) = self.shape else {
            return !run.dispatches.is_empty();
        };
        let stages: &[_] = match self.kind {
            Kind::Scene(_) | Kind::Facets => &["fs"],
            Kind::Meshes(["-", ..], _) => &["mesh"],
            Kind::Meshes(..) => &["task", "mesh"],
            Kind::Calls(..) => &["bs"],
            _ => &["cs"],
        };
        stages.iter().all(|&stage| {
            let dispatches = run.dispatches.iter().filter(|own| own.stage == stage);
            let shapes = Vec::from_iter(dispatches.map(|own| (own.simd, own.polygons)));
            shapes.contains(&(width, polygons)) && (stage == "fs" || shapes.len() == 1)
        })
    }
}

pub fn run(options: &Options) -> Result<()> {
    let judge = Judge::new(Launcher::new(options)?);
    run_all(
        options,
        |platform| cases(options.drivers, platform),
        |case| &case.name,
        |platform, case| {
            let (width, mut variables) = case.forcing(options.drivers);
            if matches!(case.kind, Kind::Facets | Kind::Meshes(..))
                || matches!(case.kind, Kind::Picture(words) if words.contains(".mesh"))
            {
                variables.extend(indirect_descriptors(options.drivers));
            }
            // On some GPUs ANV turns per-primitive attributes into per-vertex ones. Only the
            // indirect case allows that.
            if matches!(case.kind, Kind::Facets | Kind::Meshes(FACETS, "direct")) {
                variables.push(("anv_mesh_conv_prim_attrs_to_vert_attrs".into(), "0".into()));
            }
            let mut command = case.command()?;
            command.extend(width);
            let mut run = match case.kind {
                Kind::Window(_) => judge.launcher.run_on_display(platform, &command)?,
                _ => judge.launcher.run(platform, &variables, &command)?,
            };
            let outcome = judge.outcome(platform, case, &run)?;
            // The printed result words would bury the rest of a failure's log.
            run.stdout.clear();
            Ok((outcome, run))
        },
    )
}
