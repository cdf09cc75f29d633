//! Names the texture, image or block at each index of a shader's binding table.
//!
//! ANV leaves each surface's descriptor set and binding in the NIR. iris leaves only the index. It
//! lays its table out by groups and drops the unused entries, and prints it for `INTEL_DEBUG=bt`.

use std::collections::{BTreeMap, BTreeSet};

use super::variables::{Group, Variable};
use super::{Instruction, Nir};

/// The members that name a block which has no name of its own.
const MOST_MEMBERS: usize = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SurfaceName {
    /// The name in the shader's source.
    Source(String),
    /// What the surface is, as in `set 0, binding 2`.
    Role(String),
}

/// The name of each surface that has one. `text` is a shader's final NIR, which iris's binding
/// table may follow.
pub fn surface_names(text: &str) -> BTreeMap<u8, SurfaceName> {
    let Some(nir) = Nir::parse(text) else {
        return BTreeMap::new();
    };
    let variables = nir.variables();
    if nir.instructions.iter().any(is_descriptor) {
        return nir.descriptor_names(&variables);
    }
    let Some((_, table)) = text.split_once("\nBinding table for ") else {
        let entries = nir.deduced_table(&variables).into_iter();
        let name = |(index, entry)| (index, nir.entry_name(&variables, entry));
        return entries.map(name).collect();
    };
    let entry = |line: &str| {
        let (index, rest) = line.trim().strip_prefix('[')?.split_once("] ")?;
        let (group, number) = rest.split_once(" #")?;
        let named = |group| Some(nir.entry_name(&variables, (group, number.parse().ok()?)));
        let name = match group {
            "texture" => named(Group::Texture)?,
            "image" => named(Group::Image)?,
            "ubo" => named(Group::Ubo)?,
            "ssbo" => named(Group::Ssbo)?,
            other => SurfaceName::Role(other.to_owned()),
        };
        Some((index.parse().ok()?, name))
    };
    table.lines().filter_map(entry).collect()
}

fn is_descriptor(instruction: &Instruction) -> bool {
    instruction.name == "resource_intel"
}

/// The group of the surface that an instruction reaches, and which source of an intrinsic has it.
fn surface_of(instruction: &Instruction) -> Option<(Group, usize)> {
    let name = instruction.name;
    match instruction.is_intrinsic {
        false => (instruction.operands.contains(" (texture")).then_some((Group::Texture, 0)),
        true if name.starts_with("image_") => Some((Group::Image, 0)),
        true if name.starts_with("load_ubo") => Some((Group::Ubo, 0)),
        true if name.starts_with("store_ssbo") => Some((Group::Ssbo, 1)),
        true => name.contains("ssbo").then_some((Group::Ssbo, 0)),
    }
}

/// The buffer that Mesa makes of a binding's atomic counters. Its `binding` is its number.
fn holds_counters(variable: &Variable) -> bool {
    let number = variable.name.and_then(|name| name.strip_prefix("counter"));
    variable.group == Group::Ssbo
        && variable.ty == "uint"
        && variable.sizes.is_empty()
        && number.is_some_and(|number| number.parse::<u32>().is_ok())
}

/// The number of a variable's first surface within its group of iris's table.
fn first_number(variable: &Variable) -> u32 {
    match variable.group {
        Group::Ubo | Group::Ssbo if !holds_counters(variable) => variable.driver_location,
        _ => variable.binding,
    }
}

impl Nir<'_> {
    fn descriptor_names(&self, variables: &[Variable]) -> BTreeMap<u8, SurfaceName> {
        let mut names = BTreeMap::new();
        for user in &self.instructions {
            let Some((group, _)) = surface_of(user) else {
                continue;
            };
            let sources = user.sources.iter().map(|&source| self.definition(source));
            for descriptor in sources.filter(|own| is_descriptor(own)) {
                self.name_descriptor(descriptor, group, variables, &mut names);
            }
        }
        names
    }

    /// The sources of `resource_intel` are the set's offset, the surface's index, and the element
    /// of an array.
    fn name_descriptor(
        &self,
        descriptor: &Instruction,
        group: Group,
        variables: &[Variable],
        names: &mut BTreeMap<u8, SurfaceName>,
    ) -> Option<()> {
        let flags = descriptor.index("resource_intel")?;
        if flags.contains("bindless") || flags.contains("sampler") {
            return None;
        }
        let (set, binding) = (
            descriptor.number("desc_set")?,
            descriptor.number("binding")?,
        );
        // A declaration does not show its set, so two with one binding cannot be told apart.
        let mut declared =
            (variables.iter()).filter(|own| (own.group, own.binding) == (group, binding));
        let variable = declared.next().filter(|_| declared.next().is_none());
        let (first, elements) = match self.constant(descriptor, 1) {
            Some(index) => {
                let element = self.constant(descriptor, 2).unwrap_or(0);
                (
                    index.checked_sub(element)?,
                    element..element.checked_add(1)?,
                )
            }
            None => {
                let sum = self.definition(*descriptor.sources.get(1)?);
                let first = (0..2).find_map(|source| self.constant(sum, source));
                (
                    first.filter(|_| sum.name == "iadd")?,
                    0..variable?.elements(),
                )
            }
        };
        for element in elements {
            let is_block = matches!(group, Group::Ubo | Group::Ssbo);
            let name = variable.and_then(|own| {
                let name = own
                    .name
                    .or((is_block && own.ty != "block").then_some(own.ty))?;
                Some(SurfaceName::Source(format!(
                    "{name}{}",
                    own.subscripts(element)
                )))
            });
            let name =
                name.unwrap_or_else(|| SurfaceName::Role(format!("set {set}, binding {binding}")));
            names.insert(u8::try_from(first.checked_add(element)?).ok()?, name);
        }
        Some(())
    }

    /// The name of a surface by its number within a group of iris's table.
    fn entry_name(&self, variables: &[Variable], (group, number): (Group, u32)) -> SurfaceName {
        let of_group = || variables.iter().filter(|own| own.group == group);
        let is_block = matches!(group, Group::Ubo | Group::Ssbo);
        // A block without an instance name is declared member by member.
        let mut members = Vec::from_iter(of_group().filter(|own| first_number(own) == number));
        members.sort_by_key(|own| own.location);
        let ubos = self.fact("num_ubos").and_then(|count| count.parse().ok());
        let role = |text: &str| SurfaceName::Role(text.to_owned());
        match members[..] {
            [only] if only.name == Some("uniform_0") => return role("uniforms"),
            [only] if holds_counters(only) => return role("atomic counters"),
            [] if group == Group::Ubo && number >= ubos.unwrap_or(0) => {
                return role("system values");
            }
            _ => {}
        }
        let names = Vec::from_iter(members.iter().filter_map(|own| own.name));
        if is_block && !names.is_empty() {
            let more = if names.len() > MOST_MEMBERS {
                "/..."
            } else {
                ""
            };
            return SurfaceName::Source(names[..names.len().min(MOST_MEMBERS)].join("/") + more);
        }
        let element = |own: &Variable| {
            let element = number.checked_sub(first_number(own))?;
            let holds = element < own.elements() && (!is_block || own.is_aggregate());
            let name = own.name.filter(|_| holds)?;
            Some((element, format!("{name}{}", own.subscripts(element))))
        };
        match of_group().filter_map(element).min() {
            Some((_, name)) => SurfaceName::Source(name),
            None => SurfaceName::Role(format!("{group:?} #{number}").to_lowercase()),
        }
    }

    /// The groups of iris's table for which the code reaches as many surfaces as the shader
    /// declares, so that the two pair off in order.
    fn deduced_table(&self, variables: &[Variable]) -> BTreeMap<u8, (Group, u32)> {
        let mut reached = BTreeMap::<Group, BTreeSet<Option<u32>>>::new();
        for instruction in &self.instructions {
            if let Some((group, source)) = surface_of(instruction) {
                let index = match group {
                    Group::Texture => texture_index(instruction),
                    _ => self.constant(instruction, source),
                };
                reached.entry(group).or_default().insert(index);
            }
        }
        let mut table = BTreeMap::new();
        for (group, indices) in reached {
            let declared: BTreeSet<u32> = match group {
                Group::Texture => self.bits("textures_used"),
                Group::Image => self.bits("images_used"),
                _ => (variables.iter().filter(|own| own.group == group))
                    .map(first_number)
                    .filter(|&number| number != u32::MAX)
                    .collect(),
            };
            let indices = indices.into_iter().map(|index| u8::try_from(index?).ok());
            let indices: Vec<u8> = indices.collect::<Option<_>>().unwrap_or_default();
            if indices.len() == declared.len() && indices.is_sorted_by(|a, b| b - a == 1) {
                let entries = declared.into_iter().map(|number| (group, number));
                table.extend(indices.into_iter().zip(entries));
            }
        }
        table
    }

    /// The members of a set of the header, which is written as in `0x00000000'00000005`.
    fn bits(&self, key: &str) -> BTreeSet<u32> {
        let digits = self.fact(key).unwrap_or_default().replace('\'', "");
        let set = u128::from_str_radix(digits.trim_start_matches("0x"), 16).unwrap_or(0);
        (0..u128::BITS).filter(|bit| set >> bit & 1 != 0).collect()
    }
}

/// The index of a texture operation's surface, unless the shader computes it.
fn texture_index(instruction: &Instruction) -> Option<u32> {
    let (before, _) = instruction.operands.split_once(" (texture)")?;
    let is_constant = !instruction.operands.contains("(texture_");
    before
        .rsplit(' ')
        .next()
        .filter(|_| is_constant)?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The names as `INDEX NAME`, with a role in parentheses.
    fn names(header: &str, body: &str, table: &str) -> String {
        let constants = (0..9).map(|own| format!("con 32 %{own} = load_const (0x{own:08x})\n"));
        let constants = String::from_iter(constants);
        let text = format!("{header}\nimpl main {{\n{constants}{body}\n}}{table}");
        let names = surface_names(&text)
            .into_iter()
            .map(|(index, name)| match name {
                SurfaceName::Source(name) => format!("{index} {name}"),
                SurfaceName::Role(role) => format!("{index} ({role})"),
            });
        Vec::from_iter(names).join(", ")
    }

    const IRIS: &str = "num_ubos: 5
        textures_used: 0x00000000'00000000'00000000'00000002
        decl_var uniform INTERP_MODE_NONE none sampler2D[2][2] maps (16, 0, 1)
        decl_var uniform INTERP_MODE_NONE none sampler2D lower@s.t (0, 0, 0)
        decl_var ubo INTERP_MODE_NONE none Mat[2] mats (3, 3, 1)
        decl_var ubo INTERP_MODE_NONE none vec4 last (2, 2, 1)
        decl_var ubo INTERP_MODE_NONE none vec4[256] lights (1, 2, 1)
        decl_var ubo INTERP_MODE_NONE none vec4 unused (0, 4294967295, 1)
        decl_var ubo INTERP_MODE_NONE none vec4[2] uniform_0 (0, 0, 0)
        decl_var ssbo INTERP_MODE_NONE none float[] sums (0, 0, 2)
        decl_var ssbo INTERP_MODE_NONE none uint[] counter0 (0, 0, 1)";

    #[test]
    fn iris_table_gives_each_entry_its_variable() {
        let table = "\n\nBinding table for MESA_SHADER_FRAGMENT (9 entries)
            [0] render target #0\n[1] texture #0\n[2] texture #3\n[3] ubo #0\n[4] ubo #2\n[5] ubo #4
            [6] ubo #5\n[7] ssbo #0\n[8] ssbo #1";
        assert_eq!(
            names(IRIS, "", table),
            "0 (render target), 1 s.t, 2 maps[1][0], 3 (uniforms), 4 lights/last, 5 mats[1], \
             6 (system values), 7 sums, 8 (atomic counters)"
        );
    }

    #[test]
    fn without_the_table_only_a_group_that_pairs_off_is_named() {
        let body = "div 32x4 %10 = (float32)tex %0 (coord), 1 (texture), 0 (sampler)
            div 32x4 %11 = @load_ubo (%2 (0x2), %0) (access=none)
            div 32 %12 = @ssbo_atomic (%6 (0x6), %0, %0) (atomic_op=iadd)
            @store_ssbo (%12, %5 (0x5), %0) (wrmask=x)";
        assert_eq!(
            names(IRIS, body, ""),
            "1 maps[0][0], 5 sums, 6 (atomic counters)"
        );
    }

    #[test]
    fn anvs_surfaces_are_named_by_their_bindings() {
        let header = "decl_var uniform INTERP_MODE_NONE restrict sampler2D[2] maps (~0, 0, 3)
            decl_var ssbo INTERP_MODE_NONE restrict writeonly Out  (~0, 0, 0)
            decl_var ubo INTERP_MODE_NONE none Near near (~0, 0, 2)
            decl_var ubo INTERP_MODE_NONE none Far far (~0, 0, 2)";
        let body = "con 32 %10 = @resource_intel (%0, %5, %1, %0) (desc_set=0, binding=3, resource_intel=0)
            con 32 %11 = @resource_intel (%0, %1, %1, %0) (desc_set=0, binding=3, resource_intel=sampler)
            div 32x4 %12 = (float32)txl %10 (texture_offset), %11 (sampler_offset), 0 (texture)
            con 32 %13 = @resource_intel (%0, %3, %0, %0) (desc_set=1, binding=2, resource_intel=pushable)
            div 32x4 %14 = @load_ubo (%13, %0) (access=none)
            con 32 %15 = @resource_intel (%0, %2, %0, %0) (desc_set=0, binding=0, resource_intel=0)
            @store_ssbo (%14, %15, %0) (wrmask=x)";
        assert_eq!(
            names(header, body, ""),
            "2 Out, 3 (set 1, binding 2), 5 maps[1]"
        );
    }
}
