//! Pages, plots, timelines and stalls, through the command. `xtask pages` opens them in a browser.

mod causes;
mod pages;
mod plots;
mod timelines;
#[path = "../sweeps/workspace.rs"]
pub mod workspace;

use workspace::Workspace;

/// A shader's name that would be markup in HTML and in SVG, and a formula or two cells in CSV.
const NAME: &str = r#"=1+1,"><script>&amp;</script>"#;

/// The sphere, with a shader of that name.
fn named_sphere() -> Workspace {
    let workspace = Workspace::of("sphere");
    workspace.write("tgl.log", workspace.read("tgl.log").replace("GLSL3", NAME));
    workspace
}

fn with_capture() -> Workspace {
    let workspace = Workspace::of("saxpy");
    workspace.write("squares.eusim", include_bytes!("../data/v1/squares.eusim"));
    workspace
}
