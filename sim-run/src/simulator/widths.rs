//! The widths of a fragment shader must draw the same picture, but for rounding.

use std::collections::BTreeMap;

use eusim_core::finding::Finding;
use eusim_core::layout::{Field, FieldKind};
use eusim_core::size::Bytes;
use eusim_data::Picture;
use eusim_isa::analysis::{Analysis, Pressure};

use crate::record::{Detail, Kernel};

/// A fragment shader as it was compiled for one width.
pub(super) struct Width<'a> {
    kernel: &'a Kernel,
    pressure: Pressure,
}

impl<'a> Width<'a> {
    /// Gives nothing if the picture may depend on the order of threads, or on their lanes.
    pub fn new(kernel: &'a Kernel) -> Option<Self> {
        let Analysis { pressure, usage } = kernel.analysis();
        let others = [&usage.computed_surfaces, &usage.stateless];
        let mut surfaces = usage.surfaces.values().chain(others.into_iter().flatten());
        let writes = surfaces.any(|used| used.written || used.atomic);
        (!writes && usage.system_values.is_empty()).then_some(Self { kernel, pressure })
    }

    /// The parts of a field that mean the same at every width: each dword of what all lanes share,
    /// or the whole of what each lane has for itself.
    fn parts(field: &Field) -> impl Iterator<Item = std::ops::Range<Bytes>> {
        let size = match field.kind.spec().shape.elements_per_lane() {
            0 => 4,
            _ => field.size().0,
        };
        let starts = (field.bytes.start.0..field.bytes.end.0).step_by(size as usize);
        starts.map(move |start| Bytes(start)..Bytes(start + size))
    }

    /// Adds the first part of the payload that this width reads, and `other` does not.
    fn explain(&self, other: &Self, finding: &Finding) -> Option<Finding> {
        let is_alike = |field: &&Field| {
            !matches!(
                field.kind,
                FieldKind::Header | FieldKind::SubspanCoordinates
            )
        };
        let pairs = self
            .kernel
            .layout
            .fields
            .iter()
            .filter(is_alike)
            .flat_map(|own| {
                let theirs = other
                    .kernel
                    .layout
                    .fields
                    .iter()
                    .filter(|theirs| theirs.kind == own.kind);
                theirs.map(move |theirs| (own, theirs))
            });
        let mut parts = pairs.flat_map(|(own, theirs)| {
            Self::parts(own)
                .zip(Self::parts(theirs))
                .map(move |parts| (own, theirs, parts))
        });
        parts.find_map(|(field, theirs, (own_bytes, their_bytes))| {
            let byte = own_bytes.start.0 - field.bytes.start.0;
            let reader = self
                .pressure
                .last_use(own_bytes)
                .filter(|_| other.pressure.last_use(their_bytes).is_none())?;
            let (offset, instruction) = &self.kernel.program.instructions[reader.get()];
            let which = match (theirs.half, theirs.polygon) {
                (Some(1..), _) => " for its upper half".to_owned(),
                (_, Some(polygon @ 1..)) => format!(" for polygon {polygon}"),
                _ => String::new(),
            };
            Some(Finding {
                message: format!(
                    "{}; {} reads byte {byte} of {}, and {} never does{which}",
                    finding.message, self.kernel.layout.simd, field.kind, other.kernel.layout.simd
                ),
                offset: Some(*offset),
                instruction: Some(format!(
                    "{:#}",
                    instruction.display(self.kernel.program.isa)
                )),
                field: Some(field.kind.to_string()),
                help:
                    "compare each width's start register and fields with what it was compiled for"
                        .into(),
                ..finding.clone().in_kernel(&self.kernel.name)
            })
        })
    }
}

/// `targets` has what each of the two widths drew, by binding table index. The finding names a
/// field if the two also read different parts of the payload.
pub(super) fn disagreement(
    widths: [&Width; 2],
    targets: [&BTreeMap<u8, Picture>; 2],
) -> Option<Finding> {
    let first_in = |channels: &[usize]| {
        targets[0].iter().find_map(|(index, picture)| {
            let theirs = targets[1].get(index)?.rgba.chunks(4);
            let at = picture
                .rgba
                .chunks(4)
                .zip(theirs)
                .position(|(own, theirs)| {
                    channels.iter().any(|&at| own[at].abs_diff(theirs[at]) > 1)
                })? as u32;
            Some((index, [at % picture.size[0], at / picture.size[0]]))
        })
    };
    let in_colour = first_in(&[0, 1, 2]);
    let (index, [x, y]) = in_colour.or_else(|| first_in(&[3]))?;
    let finding = Finding::new(
        "width-disagreement",
        format!(
            "{} and {} give pixel ({x}, {y}) of render target {index} different colours",
            widths[0].kernel.layout.simd, widths[1].kernel.layout.simd
        ),
        "both read the same payload; look for an output that is never set, a subgroup operation, or a fault in one width's code",
    );
    // Shaders often leave alpha unset, and it is then whatever the width had in that register.
    let explained = match in_colour {
        Some(_) => (0..2).find_map(|reader| widths[reader].explain(widths[1 - reader], &finding)),
        None => {
            let help = "only alpha differs; look for an output whose alpha is never set".into();
            Some(Finding {
                help,
                ..finding.clone().in_kernel(&widths[0].kernel.name)
            })
        }
    };
    explained.or(Some(finding.in_kernel(&widths[0].kernel.name)))
}

/// Compares a scenario's widths, each of which has run by itself.
pub(super) fn of_details(details: &[Detail]) -> Option<Finding> {
    let (first, others) = details
        .split_first()
        .filter(|(_, others)| !others.is_empty())?;
    let width = Width::new(&first.kernel)?;
    others.iter().find_map(|other| {
        disagreement(
            [&width, &Width::new(&other.kernel)?],
            [&first.targets, &other.targets],
        )
    })
}
