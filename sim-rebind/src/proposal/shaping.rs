//! What a rule makes of one field, or why it cannot work there.

use std::collections::BTreeSet;
use std::slice::Chunks;

use eusim_core::layout::{
    Component, Element, Field, FieldKind, LaneShape, Narrowed, PartKind, plane_dwords,
};
use eusim_core::platform::Capabilities;

use super::rule::{Align, Class, Item, Keep, Lanes, Rule, Source, Type};
use crate::Refusal;
use crate::shape::FieldShape;

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

/// Whether a dword of a hardware's field holds anything but a fixed zero.
pub fn has_value(field: &Field, dword: usize, caps: &Capabilities) -> bool {
    match field.kind {
        FieldKind::Zeros => false,
        FieldKind::Setup { .. } => plane_dwords(caps).contains(&dword),
        _ => !parts_at(field, dword).any(|kind| kind == PartKind::Reserved),
    }
}

/// Whether a field is an input that a thread could also read from a URB entry.
pub fn is_in_urb(kind: FieldKind) -> bool {
    use FieldKind::{Attribute, PatchAttribute, VertexAttribute};
    matches!(
        kind,
        Attribute { .. } | VertexAttribute { .. } | PatchAttribute { .. }
    )
}

fn parts_at(field: &Field, dword: usize) -> impl Iterator<Item = PartKind> {
    let parts = field.parts.iter();
    (parts.filter(move |part| part.dwords.contains(&(dword as u32)))).map(|part| part.kind)
}

impl Rule {
    /// Applies the rule to a field. `lanes` has its values in each thread, if those are known.
    pub fn shape(
        &self,
        shape: FieldShape,
        lanes: Option<Chunks<u16>>,
        caps: &Capabilities,
    ) -> Result<FieldShape, Refusal> {
        match self.apply(&shape, lanes, caps) {
            Err(_) if self.is_optional() => Ok(shape),
            result => result.map_err(|reason| Refusal::Field(shape.field.kind, reason)),
        }
    }

    pub fn keeps_what_is_read(&self) -> bool {
        let is_delivered = self.source.is_none_or(|own| own == Source::Delivered);
        is_delivered && self.keep == Some(Keep::Class(Class::Read))
    }

    fn apply(
        &self,
        shape: &FieldShape,
        lanes: Option<Chunks<u16>>,
        caps: &Capabilities,
    ) -> Result<FieldShape, String> {
        let mut shape = shape.clone();
        let was_kept = shape.is_kept.clone();
        shape.align = self.align.unwrap_or(Align::Hardware);
        match self.source.unwrap_or(Source::Delivered) {
            Source::Delivered => {
                let keeps = self.keeps(&shape, caps)?;
                shape.retain(|element| keeps[element]);
                shape.narrowed = self.narrowed(&shape.field)?;
                shape.is_once = self.is_once(&shape.field)?;
            }
            Source::Pulled if !shape.field.kind.is_constant() && !is_in_urb(shape.field.kind) => {
                return Err(
                    "only constants and the inputs of a vs, tes or gs thread can be pulled".into(),
                );
            }
            Source::Pulled | Source::Computed | Source::None => shape.retain(|_| false),
        }
        // Constants that `keep` leaves out are pulled.
        let is_pulled = match self.source {
            Some(Source::Pulled) => true,
            Some(Source::None) => false,
            _ => shape.field.kind.is_constant(),
        };
        let unit = shape.field.whole_element().get();
        let lost = (0..was_kept.len()).find(|&at| {
            let is_lost = was_kept[at] && shape.is_read[at] && !shape.is_kept[at];
            is_lost && has_value(&shape.field, at * unit / 4, caps)
        });
        if let Some(element) = lost.filter(|_| !is_pulled) {
            let what = describe(&shape, element, caps);
            return Err(format!("the shader reads {what}, which is left out"));
        }
        let mut threads = lanes.filter(|_| shape.is_delivered()).into_iter().flatten();
        let differs = |thread: &[u16]| thread.iter().any(|&own| own != thread[0]);
        let is_byte = shape.narrowed == Some(Narrowed::Byte);
        if shape.is_once && threads.clone().any(differs) {
            return Err("a thread's lanes have different values, so it cannot come once".into());
        } else if is_byte && threads.any(|thread| thread.iter().any(|&own| own > 0xff)) {
            return Err("it has values that do not fit in a byte".into());
        }
        Ok(shape)
    }

    /// Whether `keep` keeps each element.
    fn keeps(&self, shape: &FieldShape, caps: &Capabilities) -> Result<Vec<bool>, String> {
        let field = &shape.field;
        let dword = |element: usize| element * field.whole_element().get() / 4;
        let elements = 0..shape.is_read.len();
        let keeps = match self.keep.as_ref().unwrap_or(&Keep::Class(Class::All)) {
            Keep::Class(Class::All) => elements.map(|_| true).collect(),
            Keep::Class(Class::Defined) => {
                Vec::from_iter(elements.map(|at| has_value(field, dword(at), caps)))
            }
            // A value that each lane has comes for all lanes or for none.
            Keep::Class(Class::Read) => {
                let value = |at| match field.kind.spec().shape.elements_per_lane() {
                    0 => dword(at),
                    _ => shape.component_of(at, caps),
                };
                let read = elements.clone().filter(|&at| shape.is_read[at]).map(value);
                let read = BTreeSet::from_iter(read);
                Vec::from_iter(elements.map(|at| read.contains(&value(at))))
            }
            Keep::Listed(items) => {
                let names = Vec::from_iter(elements.clone().map(|at| names(shape, at, caps)));
                let is_known = |name: &String| {
                    let has_components = names.iter().flatten().any(|name| is_component(name));
                    is_component(name) && has_components
                        || names.iter().flatten().any(|own| own == name)
                };
                let is_item = |item: &Item, at: usize| match item {
                    Item::Dword(number) => *number as usize == dword(at),
                    Item::Named(name) => names[at].contains(name),
                };
                for item in items {
                    match item {
                        Item::Named(name) if !is_known(name) => return Err(unknown(name, &names)),
                        _ => {}
                    }
                }
                Vec::from_iter(elements.map(|at| items.iter().any(|item| is_item(item, at))))
            }
        };
        Ok(keeps)
    }

    fn narrowed(&self, field: &Field) -> Result<Option<Narrowed>, String> {
        use Element::{Byte, BytePair, DriverData, Dword, Float, Word};
        let element = field.kind.spec().element;
        // Only the shader knows the type of an attribute or of a constant.
        let is_untyped = element == DriverData || element == Dword && field.kind.slot().is_some();
        let narrowed = match (self.element, element) {
            (None, _) | (Some(Type::Float), Float) | (Some(Type::Dword), Dword) => return Ok(None),
            (Some(Type::Word), Word | BytePair) | (Some(Type::Byte), Byte) => return Ok(None),
            (Some(Type::Float | Type::Dword), _) if is_untyped => return Ok(None),
            (Some(Type::Half), _) if is_untyped || element == Float => Narrowed::Half,
            (Some(Type::Word), Dword | DriverData) => Narrowed::Word,
            (Some(Type::Byte), Dword | DriverData | Word) => Narrowed::Byte,
            (_, Float) => return Err("it holds floats, so its `type` is float or half".into()),
            (_, Dword) => {
                return Err("it holds integers, so its `type` is dword, word or byte".into());
            }
            (_, Word) => return Err("it holds words, so its `type` is word or byte".into()),
            _ => return Err("its elements are bytes, which have no narrower `type`".into()),
        };
        match field.parts.is_empty() {
            true => Ok(Some(narrowed)),
            false => Err("its dwords pack several values; shorten it with `keep`".into()),
        }
    }

    fn is_once(&self, field: &Field) -> Result<bool, String> {
        match field.kind.spec().shape {
            _ if self.lanes != Some(Lanes::Once) => Ok(false),
            LaneShape::Uniform => Ok(false),
            shape if shape.elements_per_lane() > 0 && field.parts.is_empty() => Ok(true),
            _ => Err("it is not one value for each lane, so `lanes` does not apply".into()),
        }
    }
}

fn is_component(name: &str) -> bool {
    COMPONENTS.contains(&name)
}

/// The names by which `keep` can ask for an element.
fn names(shape: &FieldShape, element: usize, caps: &Capabilities) -> Vec<String> {
    use FieldKind::{Attribute, PatchAttribute, PrimitiveAttribute, VertexAttribute};
    let component = match shape.field.kind {
        FieldKind::Setup { component, .. } => component as usize,
        FieldKind::LocalId(axis) | FieldKind::TessCoord(axis) => axis as usize,
        Attribute { .. } | VertexAttribute { .. } => shape.component_of(element, caps),
        PatchAttribute { .. } | PrimitiveAttribute { .. } => element % Component::ALL.len(),
        _ => return Vec::from_iter(parts_at(&shape.field, element).map(|own| own.to_string())),
    };
    vec![COMPONENTS[component].to_owned()]
}

fn unknown(name: &str, names: &[Vec<String>]) -> String {
    let mut known = Vec::from_iter(names.iter().flatten().map(String::as_str));
    known.sort_unstable();
    known.dedup();
    match known[..] {
        [] => format!("`keep` names `{name}`, and its dwords have only numbers"),
        [only] if COMPONENTS.contains(&only) => {
            format!(
                "`keep` names `{name}`, and it has {}",
                COMPONENTS.join(", ")
            )
        }
        _ => format!("`keep` names `{name}`, and it has {}", known.join(", ")),
    }
}

/// An element that a shader reads, in the terms of `keep`.
fn describe(shape: &FieldShape, element: usize, caps: &Capabilities) -> String {
    let dword = element * shape.field.whole_element().get() / 4;
    let names = names(shape, element, caps);
    match shape.field.kind.spec().shape {
        _ if !shape.field.parts.is_empty() => format!("its dword {dword} ({})", names.join(", ")),
        _ if !shape.is_delivered() => "it".to_owned(),
        LaneShape::PerComponent => format!("its component {}", names[0]),
        _ => format!("its dword {dword}"),
    }
}
