//! What a scenario names, found without reading or compiling any of it.

use std::path::{Path, PathBuf};

use eusim_amd::Target;
use eusim_core::machine::Machine;

use super::document::Document;
use super::draft::Draft;
use super::origin::Origin;
use super::proposal;
use super::schema::Schema;

/// The names that a run's outputs could collide with.
#[derive(Default)]
pub struct Named {
    /// The shader or the capture, the machine file, the layout, and the files of buffers and expected results.
    pub files: Vec<PathBuf>,
    pub buffers: Vec<String>,
}

impl Named {
    /// A scenario that cannot be read names nothing. Loading it will say why.
    pub fn by(path: &Path, platform: Option<&str>, settings: &[String]) -> Self {
        let find = || {
            let origin = Origin::File(path.to_owned());
            let (text, folder) = (origin.text().ok()?, path.parent()?);
            let document = Document::new(&text, settings).ok()?;
            let header = document.header().ok()?;
            let own_machine = header.platform.iter().map(|name| folder.join(name));
            let mut files = Vec::from_iter(own_machine.chain(platform.map(PathBuf::from)));
            let layout = header
                .rebind
                .as_ref()
                .and_then(|own| own.get("layout")?.as_str());
            files.extend(layout.iter().flat_map(|name| proposal::files(name, folder)));
            if let Some(capture) = &header.capture {
                files.push(folder.join(capture));
                let buffers = Vec::new();
                return Some(Self { files, buffers });
            }
            let amd = platform
                .or(header.platform.as_deref())
                .and_then(Target::named);
            let intel = || {
                Some(
                    Draft::new(&origin, document.clone(), platform)
                        .ok()?
                        .platform,
                )
            };
            let platform = amd.map(Target::name).or_else(intel)?;
            let schema: Schema<toml::Table> = document.resolve(platform).ok()?;
            let shader = schema.shader.file.replace("{platform}", platform);
            let arrays = schema.buffers.values().chain(schema.expect.values());
            let data = arrays.filter_map(|array| Some(folder.join(array.file.as_ref()?)));
            Some(Self {
                files: Vec::from_iter(data.chain([folder.join(shader)]).chain(files)),
                buffers: schema.buffers.into_keys().collect(),
            })
        };
        // A pipe can be read only once, and that is left for the run.
        path.is_file().then(find).flatten().unwrap_or_default()
    }

    /// The files that any scenario in the folder of `path` names, on any platform.
    pub fn files_nearby(path: &Path) -> Vec<PathBuf> {
        let folder = Path::new(".").join(path).with_file_name("");
        let entries = folder.read_dir().into_iter().flatten().flatten();
        let paths = entries.map(|entry| entry.path());
        let scenarios = paths.filter(|path| path.extension().is_some_and(|own| own == "toml"));
        let files = scenarios
            .flat_map(|path| Machine::NAMES.map(|name| Self::by(&path, Some(name), &[]).files));
        files.flatten().collect()
    }
}
