//! The names by which a proposal's entries choose fields.

use eusim_core::layout::FieldKind;
use serde::Deserialize;

const EVERY: &str = "*";
const BARYCENTRICS: &str = "barycentrics";

/// A field's name, or its start up to a dot. `[N]` stands for any vertex or slot.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(String);

/// How closely a name fits a field. The more of the field's own name it spells out, the closer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Closeness(usize);

impl Closeness {
    pub const ANY: Self = Self(0);
}

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let name = text.replace("[*]", "[N]");
        let first = name.replace("[N]", "[0]");
        let is_field = |rest| format!("{first}{rest}").parse::<FieldKind>().is_ok();
        if [EVERY, BARYCENTRICS].contains(&&*name) || [".x", ".handles"].into_iter().any(is_field) {
            return Ok(Self(name));
        }
        match first.parse::<FieldKind>() {
            Ok(_) => Ok(Self(name)),
            Err(unknown) => Err(format!("{unknown}; or write `{BARYCENTRICS}` or `{EVERY}`")),
        }
    }
}

impl Name {
    pub fn closeness(&self, kind: FieldKind) -> Option<Closeness> {
        match &*self.0 {
            EVERY => Some(Closeness::ANY),
            BARYCENTRICS => matches!(kind, FieldKind::Barycentric(_)).then_some(Closeness(1)),
            own => {
                // From Xe2 on, one register holds what were two fields, and has both their names.
                let whole = kind.to_string();
                let names = whole.split('+').chain([&*whole]);
                names.filter_map(|name| closeness(own, name)).max()
            }
        }
    }
}

fn closeness(pattern: &str, name: &str) -> Option<Closeness> {
    let mut words = name.split('.');
    let scores = pattern.split('.').map(|own| {
        let word = words.next()?;
        match own.strip_suffix("N]") {
            Some(start) => word.starts_with(start).then_some(2),
            None => (own == word).then_some(2 + usize::from(own.ends_with(']'))),
        }
    });
    scores.sum::<Option<usize>>().map(Closeness)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_spells_more_out_is_closer() {
        let fit = |name: &str, field: &str| {
            let name = Name::try_from(name.to_owned()).unwrap();
            name.closeness(field.parse().unwrap())
        };
        let names = ["*", "attribute[N]", "attribute[1]", "attribute[1].y"];
        let all = names.map(|name| fit(name, "attribute[1].y").unwrap());
        assert!(all.is_sorted_by(|a, b| a < b));
        assert_eq!(fit("attribute[1]", "attribute[10].y"), None);
        assert_eq!(fit("attribute[N].x", "attribute[1]"), None);
        assert!(fit("persp-planes", "depth-w-planes+persp-planes").is_some());
        assert!(Name::try_from("persp".to_owned()).is_err());
    }
}
