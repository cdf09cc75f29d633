//! Finds and reads the proposed layout that `rebind.layout` names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use eusim_data::Digest;
use eusim_rebind::Choices;
use eusim_rebind::proposal::{BUNDLED, Proposal};
use itertools::Itertools;

use super::origin::read_text;
use crate::error::{Error, InputError, Locate, Location, Result, bail};

/// The text of a bundled proposal.
pub fn bundled_proposal(name: &str) -> Option<&'static str> {
    let found = BUNDLED.iter().find(|(own, _)| *own == name);
    found.map(|&(_, text)| text)
}

/// The files that `name` may be: one beside the scenario in `folder`, and one in the current folder,
/// since a layout is most often named on the command line.
pub(crate) fn files(name: &str, folder: &Path) -> Vec<PathBuf> {
    let paths = [folder.join(name), name.into()].into_iter();
    Vec::from_iter(
        paths
            .filter(|path| bundled_proposal(name).is_none() && path.exists())
            .dedup(),
    )
}

/// A proposal, with a digest of its text.
fn read(name: &str, folder: &Path) -> Result<(Proposal, String)> {
    let files = files(name, folder);
    let place = |path: &PathBuf| Location::File(path.clone());
    let texts: Vec<_> = (files.iter().map(|path| read_text(path).at(place(path)))).try_collect()?;
    let text = match (bundled_proposal(name), &texts[..]) {
        (Some(text), _) => text,
        (None, [one, other]) if one != other => {
            let [one, other] = [0, 1].map(|at| files[at].display());
            bail!("both {one} and ./{other} are there, and differ; give the whole path");
        }
        (None, [text, ..]) => text,
        (None, []) => {
            let names = BUNDLED.iter().map(|(name, _)| name).join(", ");
            bail!("there is no file `{name}`, and the bundled layouts are {names}");
        }
    };
    let proposal = toml::from_str(text).map_err(|error| {
        let line = (error.span()).map(|span| text[..span.start].matches('\n').count() + 1);
        let locations = files
            .first()
            .map(place)
            .into_iter()
            .chain(line.map(Location::Line));
        InputError {
            locations: locations.collect(),
            ..error.into()
        }
    })?;
    Ok((proposal, Digest::of(text)))
}

/// Gives `choices` the proposal that they name, if any, and returns its name with its digest.
pub(crate) fn attach(
    choices: &mut Option<Choices>,
    folder: &Path,
) -> Result<Option<(String, String)>> {
    let Some((name, choices)) = choices
        .as_mut()
        .and_then(|own| Some((own.layout.clone()?, own)))
    else {
        return Ok(None);
    };
    let (proposal, digest) = read(&name, folder).at(Location::Key("rebind.layout".into()))?;
    choices.proposal = Some(Arc::new(proposal));
    Ok(Some((name, digest)))
}

/// A bundled proposal by its name, or one from a file.
pub fn load_proposal(name: &str) -> Result<Proposal, Error> {
    Ok(read(name, Path::new("")).map_err(Error::Settings)?.0)
}
