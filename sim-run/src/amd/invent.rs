//! Makes up the work and the arguments of a kernel that comes with no scenario, from their types.

use eusim_amd::Kernel;
use eusim_data::Element;
use toml::{Table, Value};

use super::arguments::explicit;
use crate::bare::Invention;

/// The work-items of a group, which is also each integer argument and the bound of integer data.
const SIZE: u32 = 64;
const GROUPS: u32 = 16;
/// A buffer is made only where it is touched, so it can be long enough for most indices.
const ELEMENTS: i64 = 1 << 20;
const LOCAL_BYTES: u32 = 4096;

/// `given` has the user's own keys.
pub(super) fn keys(kernel: &Kernel, given: &Table) -> Invention {
    let (mut arguments, mut buffers) = (Table::new(), Table::new());
    for (seed, (name, argument)) in (1..).zip(explicit(kernel)) {
        let ty = argument
            .type_name
            .as_deref()
            .unwrap_or("")
            .trim_end_matches('*');
        let element = Element::from_opencl(ty);
        let is_given = given
            .get("arguments")
            .is_some_and(|own| own.get(&name).is_some());
        let value = match (argument.kind.as_str(), element) {
            ("global_buffer", _) if !is_given => {
                let (ty, max) = element.map_or(("u32".into(), 0), |own| {
                    (own.to_string(), if own.is_float() { 1 } else { SIZE - 1 })
                });
                buffers.insert(name, toml::toml! { type = ty count = ELEMENTS random = { min = 0, max = max, seed = seed } }.into());
                continue;
            }
            ("dynamic_shared_pointer", _) => toml::toml! { local = LOCAL_BYTES }.into(),
            ("by_value", Some(element)) => {
                let number = if element.is_float() {
                    Value::from(0.5)
                } else {
                    SIZE.into()
                };
                match argument.size as usize / element.size {
                    1 => number,
                    count => vec![number; count].into(),
                }
            }
            ("by_value", None) => Table::from_iter([(
                "u8".into(),
                vec![0; argument.size.min(4096) as usize].into(),
            )])
            .into(),
            _ => continue,
        };
        arguments.insert(name, value);
    }
    let most = kernel.metadata.most_items.unwrap_or(SIZE).clamp(1, SIZE);
    let local = kernel.metadata.required_size.unwrap_or([most, 1, 1]);
    let (global, local) = (
        vec![local[0].saturating_mul(GROUPS), local[1], local[2]],
        local.to_vec(),
    );
    Invention {
        keys: toml::toml! { work = { global = global, local = local } arguments = arguments buffers = buffers },
        notes: vec![
            "The values go by the arguments' types alone, and the work has one dimension.".into(),
        ],
    }
}
