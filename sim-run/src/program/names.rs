//! The keys of `[arguments]` that a program's uniforms, images and inputs go by.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;

use super::interface::{Interface, Kind, Shape};

pub struct Names {
    /// For each resource, the key of each member of a block, or the one key of an image.
    pub resources: Vec<Vec<String>>,
    pub inputs: Vec<String>,
}

/// A name that TOML takes without quotes: `lights[1].colour` becomes `lights_1_colour`.
pub fn plain(name: &str) -> String {
    let parts = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    parts.filter(|part| !part.is_empty()).join("_")
}

impl Names {
    /// Members that have one name and shape share a value. Any other that would clash gets its block's
    /// name in front, and an input gets `in`.
    pub fn new(interface: &Interface) -> Self {
        let mut taken = HashMap::<String, Option<(Shape, usize)>>::new();
        let mut take = |own: &str, owner: &str, shape: Option<(Shape, usize)>| {
            let numbered = (2..).map(|number| format!("{owner}_{own}_{number}"));
            let mut candidates = [own.to_owned(), format!("{owner}_{own}")]
                .into_iter()
                .chain(numbered)
                .map(|name| plain(&name));
            let is_free = |key: &String| match taken.get(key) {
                Some(known) => shape.is_some() && *known == shape,
                None => !key.is_empty(),
            };
            let key = candidates.find(is_free).expect("the numbers do not end");
            taken.insert(key.clone(), shape);
            key
        };
        let resources = interface.resources.iter().map(|own| match &own.kind {
            Kind::Block(block) => Vec::from_iter(block.members.iter().map(|member| {
                let shape = (member.shape, member.dimensions.len());
                take(&member.name, &own.name, Some(shape))
            })),
            Kind::Texture(_) | Kind::Image(_) => vec![take(&own.name, "image", None)],
            Kind::Sampler => Vec::new(),
        });
        let resources = resources.collect();
        let inputs = interface.inputs.iter();
        let inputs = inputs.map(|own| take(&own.name, "in", None)).collect();
        Self { resources, inputs }
    }

    pub fn all(&self) -> BTreeSet<&str> {
        let all = self.resources.iter().flatten().chain(&self.inputs);
        all.map(String::as_str).collect()
    }
}
