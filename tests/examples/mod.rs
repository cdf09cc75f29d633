//! The scenarios that come with eusim.

use std::path::Path;

use eusim_run::Scenario;

pub const PLATFORMS: [&str; 3] = ["skl", "tgl", "dg2"];

pub fn load(name: &str, platform: &str, settings: &[&str]) -> Scenario {
    let path = format!("scenarios/{name}/{name}.toml");
    // Garbage can make a loop endless.
    let settings = ["instruction_limit=5000000"].iter().chain(settings);
    let settings: Vec<_> = settings.map(ToString::to_string).collect();
    Scenario::load(path.as_ref(), Some(platform), &settings).unwrap()
}

/// Each scenario on each platform that it has a shader for, with a name for the two.
pub fn all() -> impl Iterator<Item = (String, Scenario)> {
    let loaded = |(name, p): (String, &str)| (format!("{name} on {p}"), load(&name, p, &[]));
    names().into_iter().map(loaded)
}

/// Each scenario's name, with each platform that it has a shader for.
pub fn names() -> Vec<(String, &'static str)> {
    let names = |folder: &Path| {
        let entries = folder.read_dir().into_iter().flatten();
        let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.collect::<Vec<_>>()
    };
    let mut all = Vec::new();
    for name in names("scenarios".as_ref()) {
        let files = names(&Path::new("scenarios").join(&name));
        let has = |platform: &&str| files.iter().any(|file| file.starts_with(platform));
        let platforms = PLATFORMS.into_iter().chain(["lnl", "ptl", "pvc"]);
        all.extend(platforms.filter(has).map(|p| (name.clone(), p)));
    }
    assert!(all.len() >= 8 * PLATFORMS.len());
    all
}
