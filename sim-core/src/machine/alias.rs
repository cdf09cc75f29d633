//! The names that people, ocloc, Mesa and `lspci` give to the built-in machines.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::Machine;

/// Words of a marketing name that tell no two products apart.
const FILLER: [&str; 11] = [
    "intel",
    "mesa",
    "r",
    "tm",
    "arc",
    "pro",
    "graphics",
    "gpu",
    "8086",
    "corporation",
    "core",
];
/// The steppings that ocloc puts after a name.
const STEPPINGS: [&str; 5] = ["a0", "a1", "b0", "b1", "c0"];

/// A row of `aliases.toml`. Each list has spaces between its entries.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Row {
    machine: String,
    product: Option<String>,
    names: String,
    ip: String,
    pci: String,
}

/// Each machine under its own name, and then the aliases.
static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct File {
        aliases: Vec<Row>,
    }
    let text = include_str!("../../machines/aliases.toml");
    let file: File = toml::from_str(text).expect("the file has the shape of a row");
    let own = Machine::NAMES.map(str::to_owned).into_iter();
    let own = own.chain(Machine::devices()).map(|machine| Row {
        names: machine.clone(),
        machine,
        ..Row::default()
    });
    own.chain(file.aliases).collect()
});

/// The built-in machine that a name leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Alias {
    pub machine: &'static str,
    /// What the name means, where the machine only stands in for that product.
    pub product: Option<&'static str>,
}

impl Alias {
    /// Looks a name up. A product name wins over a PCI ID, since `b580` could be either.
    pub fn find(name: &str) -> Option<Self> {
        // A platform's own name is the usual case, and needs no table.
        if let Some(machine) = Machine::NAMES.into_iter().find(|&own| own == name) {
            return Some(Self {
                machine,
                product: None,
            });
        }
        let name = name.trim().to_lowercase();
        // A renderer's name ends with its chip, as in `Intel(R) Xe Graphics (TGL GT2)`.
        let parts = name
            .strip_suffix(')')
            .and_then(|name| name.rsplit_once('('));
        let parts = parts
            .into_iter()
            .flat_map(|(product, chip)| [product, chip]);
        let row = by_ip_version(&name)
            .or_else(|| std::iter::once(&*name).chain(parts).find_map(by_name))
            .or_else(|| by_pci_id(&name))
            .or_else(|| by_brackets(&name))?;
        Some(Self {
            machine: &row.machine,
            product: row.product.as_deref(),
        })
    }
}

/// A name in lower case, without what varies between its spellings.
fn essence(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric());
    let mut words: Vec<_> = words.filter(|word| !FILLER.contains(word)).collect();
    words.pop_if(|word| STEPPINGS.contains(word));
    let joined = words.concat();
    joined.strip_prefix("arc").unwrap_or(&joined).to_owned()
}

fn by_name(name: &str) -> Option<&'static Row> {
    static BY_ESSENCE: LazyLock<HashMap<String, &Row>> = LazyLock::new(|| {
        // Of two rows with one name, the first wins.
        let rows = ROWS.iter().rev();
        let names = |row: &'static Row| {
            row.names
                .split_whitespace()
                .map(move |own| (essence(own), row))
        };
        rows.flat_map(names).collect()
    });
    BY_ESSENCE.get(&essence(name)).copied()
}

/// Reads `lspci`'s `DG2 [Arc A770] [8086:56a0]`, or `clinfo`'s `Intel(R) Graphics [0x56a0]`. An ID
/// says more than a product's name, and that more than a chip's.
fn by_brackets(name: &str) -> Option<&'static Row> {
    // A whole line of `lspci` starts with the slot and the class.
    let device = name.rsplit(": ").next()?;
    let (chip, rest) = device.split_once('[')?;
    let mut parts = rest.split(['[', ']']);
    let is_id = |part: &&str| part.starts_with("0x") || part.starts_with("8086:");
    // Other vendors have an A40 too.
    let is_intel = chip.contains("intel") || chip.contains("lake") || by_name(chip).is_some();
    (parts.clone().filter(is_id).find_map(by_pci_id))
        .or_else(|| parts.find_map(by_name).filter(|_| is_intel))
        .or_else(|| by_name(chip))
}

/// Reads an IP version, such as `12.55` or `12.55.8`.
fn by_ip_version(name: &str) -> Option<&'static Row> {
    let is = |own: &str| match name.strip_prefix(own) {
        Some("") => true,
        Some(rest) => {
            (rest.strip_prefix('.')).is_some_and(|revision| revision.parse::<u8>().is_ok())
        }
        None => false,
    };
    ROWS.iter().find(|row| row.ip.split_whitespace().any(is))
}

/// Reads a PCI ID, such as `0x9a49`, `9a49` or `[8086:9a49]`.
fn by_pci_id(name: &str) -> Option<&'static Row> {
    let name = name.trim_matches(['[', ']']).replace("0x", "");
    let digits = name.strip_prefix("8086:").unwrap_or(&name);
    let number = |digits| u16::from_str_radix(digits, 16).ok();
    let id = Some(number(digits)?);
    let holds = |entry: &'static str| {
        let (first, last) = entry.split_once('-').unwrap_or((entry, entry));
        (number(first)..=number(last)).contains(&id)
    };
    ROWS.iter()
        .find(|row| row.pci.split_whitespace().any(holds))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_entry_leads_to_its_own_row() {
        for row in ROWS.iter() {
            assert_eq!(Machine::builtin(&row.machine).unwrap().name, row.machine);
            let ids = row.pci.split([' ', '-']).filter(|id| !id.is_empty());
            let names = row
                .names
                .split_whitespace()
                .chain(row.ip.split_whitespace());
            for name in names.chain(ids) {
                let found = Alias::find(name).map(|alias| (alias.machine, alias.product));
                assert_eq!(
                    found,
                    Some((&*row.machine, row.product.as_deref())),
                    "{name}"
                );
            }
        }
    }

    #[test]
    fn spellings_give_the_machine_and_say_when_it_stands_in() {
        for (name, machine, stands_in) in [
            ("TGL", "tgl", false),
            ("Tiger Lake", "tgl", false),
            ("Mesa Intel(R) Xe Graphics (TGL GT2)", "tgl", false),
            ("0x9A49", "tgl", false),
            ("8086:9a49", "tgl", false),
            ("Intel® Arc™ A770 Graphics", "a770", false),
            ("Arc Pro B60", "b60", false),
            ("UHD Graphics 620", "uhd620", false),
            ("Intel(R) Graphics [0x56a0]", "dg2", false),
            ("DG2 [Arc A770]", "a770", false),
            ("DG2 [Arc A310]", "a380", true),
            ("TigerLake-LP GT2 [Iris Xe Graphics]", "iris-xe", false),
            ("Meteor Lake-P [Intel Arc Graphics]", "mtl", false),
            (
                "03:00.0 VGA compatible controller [0300]: Intel Corporation DG2 [Arc A750] [8086:56a1] (rev 08)",
                "a750",
                false,
            ),
            ("xe_hpg_core", "dg2", false),
            ("XE2_HPG_CORE", "bmg", false),
            ("dg2-g10-c0", "dg2", false),
            ("12.55.8", "dg2", false),
            ("12.10.0", "iris-xe-max", false),
            ("12.1.0", "uhd-xe32", true),
            ("ADLP", "iris-xe", true),
            ("kbl", "skl", true),
            ("Xe2", "lnl", true),
        ] {
            let alias = Alias::find(name).expect(name);
            assert_eq!(
                (alias.machine, alias.product.is_some()),
                (machine, stands_in),
                "{name}"
            );
        }
        for name in [
            "",
            "xe",
            "Arc",
            "gfx12.5",
            "bdw",
            "12.5",
            "0xb580",
            "1002:9a49",
            "GA102GL [A40]",
            "Intel(R) Graphics [0x1616]",
        ] {
            assert_eq!(Alias::find(name), None, "{name}");
        }
    }
}
