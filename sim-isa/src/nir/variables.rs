//! The variables that NIR declares for a shader's textures, images and blocks.

use super::Nir;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    Texture,
    Image,
    Ubo,
    Ssbo,
}

/// A line such as `decl_var ubo INTERP_MODE_NONE none Light[2] lights (0, 1, 3)`.
pub(super) struct Variable<'a> {
    pub group: Group,
    /// The type, without its array sizes.
    pub ty: &'a str,
    /// The size of each dimension of an array. An unsized one is left out.
    pub sizes: Vec<u32>,
    /// `None` if the source gives no name, as for a Vulkan block with no instance.
    pub name: Option<&'a str>,
    pub location: Option<u32>,
    pub driver_location: u32,
    pub binding: u32,
}

impl<'a> Variable<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (head, places) = line.trim().strip_prefix("decl_var ")?.split_once(" (")?;
        let mut places = places.split([',', ')']).map(|own| own.trim().parse().ok());
        let words = Vec::from_iter(head.split_whitespace());
        // A log that has been squeezed has lost the space that stands for an empty name.
        let is_qualifier = |word: &str| QUALIFIERS.contains(&word) || word.contains('|');
        let (ty, name) = match words[..] {
            [.., before, ty] if is_qualifier(before) => (ty, None),
            [.., ty, name] => (ty, Some(name).filter(|name| !name.starts_with('#'))),
            _ => return None,
        };
        let mut parts = ty.split(['[', ']']);
        let ty = parts.next()?;
        let group = match *words.iter().find(|word| **word != "bindless")? {
            "uniform" if ty.contains("sampler") || ty.contains("texture") => Group::Texture,
            "image" => Group::Image,
            "ubo" => Group::Ubo,
            "ssbo" => Group::Ssbo,
            _ => return None,
        };
        Some(Self {
            group,
            ty,
            sizes: parts.filter_map(|size| size.parse().ok()).collect(),
            // Mesa marks a sampler that it has taken out of a structure.
            name: name.map(|name| name.trim_start_matches("lower@")),
            location: places.next()?,
            driver_location: places.next()??,
            binding: places.next()??,
        })
    }

    pub fn elements(&self) -> u32 {
        self.sizes.iter().copied().fold(1, u32::saturating_mul)
    }

    /// The subscripts of an array's `element`, as in `[1][0]`.
    pub fn subscripts(&self, mut element: u32) -> String {
        let mut text = String::new();
        for &size in self.sizes.iter().rev().filter(|&&size| size > 0) {
            text.insert_str(0, &format!("[{}]", element % size));
            element /= size;
        }
        text
    }

    /// Whether the type is a block or a structure, and so none of GLSL's numbers, vectors or matrices.
    pub fn is_aggregate(&self) -> bool {
        let stem = self
            .ty
            .trim_end_matches(|own: char| own.is_ascii_digit() || own == 'x');
        let is_vector =
            stem.len() < self.ty.len() && (stem.ends_with("vec") || stem.ends_with("mat"));
        !is_vector && !self.ty.ends_with("_t") && !SCALARS.contains(&self.ty)
    }
}

const SCALARS: [&str; 5] = ["float", "double", "int", "uint", "bool"];
/// The words that can stand last before a block's type.
const QUALIFIERS: [&str; 11] = [
    "none",
    "restrict",
    "readonly",
    "writeonly",
    "coherent",
    "volatile",
    "reorderable",
    "speculatable",
    "highp",
    "mediump",
    "lowp",
];

impl<'a> Nir<'a> {
    pub(super) fn variables(&self) -> Vec<Variable<'a>> {
        self.header.lines().filter_map(Variable::parse).collect()
    }
}
